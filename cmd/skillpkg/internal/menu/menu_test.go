package menu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

var rows = []Row{
	{Name: "alpha", Group: "kit", Description: "Reviews code. " + strings.Repeat("It goes on. ", 40) + "Needle"},
	{Name: "tdd", Group: "kit", Description: "Tests first, with little mocking"},
	{Name: "code-review", Group: "other", Description: "读代码"},
}

// played presses keys by name. A word in quotes is typed.
func played(rows []Row, keys string) *model {
	m := newModel("Which?", rows)
	for key := range strings.FieldsSeq(keys) {
		word, isTyped := strings.CutPrefix(key, "'")
		if !isTyped {
			m.press(key, "")
			continue
		}
		for _, letter := range strings.TrimSuffix(word, "'") {
			m.press(string(letter), string(letter))
		}
	}
	return m
}

func TestEnterTakesOnlyWhatWasMarkedOrMovedTo(t *testing.T) {
	for keys, want := range map[string][]int{
		"enter enter":                         nil,
		"'/mocking' enter enter":              nil,
		"down 'a' enter":                      nil,
		"'zzz' down space enter":              nil,
		"down space space enter":              nil,
		"'reviews' space 'code' enter":        nil,
		"down enter":                          {1},
		"'/mocking' space enter":              {1},
		"'NEEDLE' up enter":                   {0},
		"'code' space enter":                  {2},
		"'little' space 'tests' space enter":  {1},
		"'kit' ctrl+a enter":                  {0, 1},
		"'tdd' tab esc space down down enter": {0, 1},
		"'读x' backspace space enter":          {2},
	} {
		if m := played(rows, keys); !slices.Equal(m.chosen, want) || m.ended != (want != nil) {
			t.Errorf("%s chooses %v, want %v", keys, m.chosen, want)
		}
	}
}

func TestScreenSaysWhereThingsStand(t *testing.T) {
	for keys, want := range map[string]string{
		"'zzz'":            `Nothing matches "zzz"`,
		"enter":            "Nothing is chosen yet",
		"space down space": "2 marked",
		"'tdd'":            "kit\n> ○ tdd",
	} {
		if screen := played(rows, keys).screen(); !strings.Contains(screen, want) {
			t.Errorf("after %s, %q is not in\n%s", keys, want, screen)
		}
	}
}

func TestScreenFitsAndShowsTheCursor(t *testing.T) {
	var many []Row
	for i := range 100 {
		many = append(many, Row{Name: fmt.Sprint("s", i), Group: fmt.Sprint("g", i/7), Description: strings.Repeat("很长 ", 90)})
	}
	for _, size := range [][2]int{{80, 24}, {20, 16}, {40, 6}} {
		m := played(many, "")
		m.width, m.height = size[0], size[1]
		for _, key := range strings.Fields("down pgdown pgdown pgdown up pgup") {
			m.press(key, "")
			screen := m.screen()
			lines := strings.Split(screen, "\n")
			tooWide := slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > m.width })
			if tooWide || len(lines) > m.height || !strings.Contains(screen, fmt.Sprintf("> ○ s%d ", m.cursor)) {
				t.Fatalf("at %v, after %s:\n%s", size, key, screen)
			}
		}
	}
}

func TestDetailsWithNoRoomAreNamed(t *testing.T) {
	got := fitted([]Detail{{"scripts", "a"}, {"hosts", "b"}, {"hook", "c"}, {"hook", "d"}}, 2)
	if want := []Detail{{"scripts", "a"}, {"and", "hosts, hook"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
