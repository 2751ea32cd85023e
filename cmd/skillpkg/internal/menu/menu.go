// Package menu is the picker, where a person chooses among rows. It shows the
// rows' text as it is, so the caller must have made that harmless.
package menu

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// A Row is one thing to choose. Rows of one group should stand together.
type Row struct {
	Name, Group, Description string
	// Details, if set, is called once the cursor is on the row, and for one row at a time.
	Details func(context.Context) []Detail
}

// A Detail is one line of the pane, below the description.
type Detail struct{ Label, Text string }

// A Terminal is where the picker is shown.
type Terminal struct {
	In      io.Reader
	Out     io.Writer
	Environ []string
	Colours bool
}

// The ways in which a person leaves without choosing: with Esc, and with Ctrl-C.
var (
	ErrLeft        = errors.New("nothing was chosen")
	ErrInterrupted = errors.New("interrupted")
)

// Run returns the indexes of the chosen rows, in order. There is at least one.
func Run(ctx context.Context, terminal Terminal, title string, rows []Row) ([]int, error) {
	lookups, cancel := context.WithCancel(ctx)
	m := newModel(title, rows)
	m.colours = terminal.Colours
	var busy sync.Mutex
	m.lookUp = func(row Row) []Detail {
		busy.Lock()
		defer busy.Unlock()
		if lookups.Err() != nil {
			return nil
		}
		return row.Details(lookups)
	}
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(terminal.In), tea.WithOutput(terminal.Out), tea.WithEnvironment(terminal.Environ))
	_, err := program.Run()
	// No look-up outlives the picker.
	cancel()
	busy.Lock()
	defer busy.Unlock()
	if err != nil {
		return nil, err
	}
	return m.chosen, m.err
}

type model struct {
	title         string
	rows          []Row
	colours       bool
	width, height int

	filter string
	// matches are the rows that the filter lets through, and cursor is a place among them.
	matches []int
	cursor  int
	// top is the first line of the list that is on the screen.
	top    int
	marked map[int]bool
	// moved is set once the person has put the cursor where it is. Only then does Enter take its row.
	moved bool
	// A space after a word marks a row. If a letter follows, it was meant for the filter.
	afterLetter, afterSpace bool
	// refused is set by an Enter that had nothing to take.
	refused bool

	lookUp    func(Row) []Detail
	details   map[int][]Detail
	lookingUp bool

	ended  bool
	chosen []int
	err    error
}

// lookedUp brings a row's details.
type lookedUp struct {
	row     int
	details []Detail
}

func newModel(title string, rows []Row) *model {
	m := &model{title: title, rows: rows, width: 80, height: 24, marked: map[int]bool{}, details: map[int][]Detail{}}
	m.setFilter("")
	return m
}

func (m *model) Init() tea.Cmd { return m.nextLookUp() }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	if m.ended {
		return m, nil
	}
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		if message.Width > 0 && message.Height > 0 {
			m.width, m.height = message.Width, message.Height
		}
	case tea.PasteMsg:
		m.setFilter(m.filter + message.Content)
	case tea.KeyPressMsg:
		m.press(message.String(), message.Text)
	case lookedUp:
		m.details[message.row], m.lookingUp = message.details, false
	}
	if m.ended {
		return m, tea.Quit
	}
	return m, m.nextLookUp()
}

func (m *model) nextLookUp() tea.Cmd {
	if m.lookingUp || len(m.matches) == 0 {
		return nil
	}
	at := m.matches[m.cursor]
	if _, known := m.details[at]; known || m.rows[at].Details == nil {
		return nil
	}
	m.lookingUp = true
	return func() tea.Msg { return lookedUp{at, m.lookUp(m.rows[at])} }
}

// press takes a key's name, and the text that it types, if any.
func (m *model) press(key, text string) {
	afterLetter, afterSpace := m.afterLetter, m.afterSpace
	m.afterLetter, m.afterSpace, m.refused = false, false, false
	switch key {
	case "ctrl+c":
		m.ended, m.err = true, ErrInterrupted
	case "esc":
		if m.filter == "" {
			m.ended, m.err = true, ErrLeft
		}
		m.setFilter("")
	case "enter":
		m.accept()
	case "up", "ctrl+p":
		m.move(-1)
	case "down", "ctrl+n":
		m.move(1)
	case "pgup":
		m.move(-m.listHeight())
	case "pgdown":
		m.move(m.listHeight())
	case "space", "tab":
		m.toggle()
		m.afterSpace = key == "space" && afterLetter
	case "ctrl+a":
		m.toggleAll()
	case "ctrl+u":
		m.setFilter("")
	case "backspace", "ctrl+h":
		letters := []rune(m.filter)
		m.setFilter(string(letters[:max(len(letters)-1, 0)]))
	default:
		if text == "" {
			return
		}
		if afterSpace {
			m.toggle()
			text = " " + text
		}
		m.setFilter(m.filter + text)
		m.afterLetter = m.filter != ""
	}
}

// setFilter keeps the rows that hold every word, those with all of them in their name first.
func (m *model) setFilter(text string) {
	// Other programs start a search with a slash.
	m.filter = strings.Map(printable, strings.TrimPrefix(text, "/"))
	words := strings.Fields(strings.ToLower(m.filter))
	holdsAll := func(text string) bool {
		text = strings.ToLower(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	var byName, others []int
	for i, row := range m.rows {
		if holdsAll(row.Name) {
			byName = append(byName, i)
		} else if holdsAll(row.Name + " " + row.Group + " " + row.Description) {
			others = append(others, i)
		}
	}
	m.matches = slices.Concat(byName, others)
	m.cursor, m.top, m.moved = 0, 0, false
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

func (m *model) move(by int) {
	if len(m.matches) > 0 {
		m.cursor, m.moved = min(max(m.cursor+by, 0), len(m.matches)-1), true
	}
}

func (m *model) toggle() {
	if len(m.matches) == 0 {
		return
	}
	at := m.matches[m.cursor]
	m.marked[at] = !m.marked[at]
	// Enter must not take a row whose mark was just taken away.
	m.moved = false
}

func (m *model) toggleAll() {
	anyUnmarked := slices.ContainsFunc(m.matches, func(at int) bool { return !m.marked[at] })
	for _, at := range m.matches {
		m.marked[at] = anyUnmarked
	}
	m.moved = false
}

func (m *model) marks() (marks []int) {
	for i := range m.rows {
		if m.marked[i] {
			marks = append(marks, i)
		}
	}
	return marks
}

func (m *model) accept() {
	m.chosen = m.marks()
	if len(m.chosen) == 0 && m.moved {
		m.chosen = []int{m.matches[m.cursor]}
	}
	m.ended = len(m.chosen) > 0
	m.refused = !m.ended
}
