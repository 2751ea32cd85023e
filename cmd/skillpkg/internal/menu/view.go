package menu

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	descriptionLines, detailLines = 3, 4
	// frameLines are the title, the filter and the keys.
	frameLines = 3
	// A screen with fewer lines than this has no room for the pane.
	shortestWithPane = 16
)

const bold, faint, green, yellow, cyan = "1", "2", "32", "33", "1;36"

func (m *model) paint(colour, text string) string {
	if !m.colours || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (m *model) View() tea.View { return tea.NewView(m.screen()) }

// screen keeps its height while the person types, so that nothing jumps.
func (m *model) screen() string {
	if m.ended {
		return ""
	}
	tally := fmt.Sprintf("  %d marked", len(m.marks()))
	filter := m.paint(faint, "type to filter")
	if m.filter != "" {
		filter = m.filter + m.paint(faint, fmt.Sprintf("  %d of %d", len(m.matches), len(m.rows)))
	}
	keys := m.paint(faint, "↑↓ move · space marks · ctrl+a marks all · enter accepts · esc leaves")
	if m.refused {
		keys = m.paint(yellow, "Nothing is chosen yet: mark a row with space, or move to one.")
	}
	head := []string{m.paint(bold, m.title) + m.paint(green, tally), m.paint(cyan, "Filter: ") + filter}
	lines := slices.Concat(head, padded(m.list(), m.listHeight()), padded(m.pane(), m.paneHeight()), []string{keys})
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width-1, "...")
	}
	return strings.Join(lines, "\n")
}

// padded cuts or fills lines to a height.
func padded(lines []string, height int) []string {
	return slices.Concat(lines, make([]string, height))[:height]
}

func (m *model) paneHeight() int {
	switch {
	case m.height < shortestWithPane:
		return 0
	case slices.ContainsFunc(m.rows, func(row Row) bool { return row.Details != nil }):
		return 1 + descriptionLines + detailLines
	}
	return 1 + descriptionLines
}

func (m *model) listHeight() int {
	needed, group := len(m.rows), ""
	for _, row := range m.rows {
		if row.Group != group {
			needed++
		}
		group = row.Group
	}
	// One line is left for the command that was typed.
	return max(min(needed, m.height-1-frameLines-m.paneHeight()), 1)
}

// list returns the rows and their groups' headings from the top of the screen on.
func (m *model) list() (lines []string) {
	if len(m.matches) == 0 {
		return []string{m.paint(yellow, fmt.Sprintf("  Nothing matches %q. Esc clears the filter.", m.filter))}
	}
	widest := 0
	for _, at := range m.matches {
		widest = max(widest, min(ansi.StringWidth(m.rows[at].Name), m.width/2))
	}
	group, cursorLine := "", 0
	for i, at := range m.matches {
		if next := m.rows[at].Group; next != group {
			lines, group = append(lines, m.paint(bold, next)), next
		}
		if i == m.cursor {
			cursorLine = len(lines)
		}
		lines = append(lines, m.line(at, i == m.cursor, widest))
	}
	// The line above the cursor stays in sight, since it may be the group's heading.
	m.top = max(min(m.top, cursorLine-1), cursorLine-m.listHeight()+1, 0)
	return lines[m.top:]
}

func (m *model) line(at int, hasCursor bool, widest int) string {
	row := m.rows[at]
	cursor, mark, name := "  ", "○ ", row.Name
	if m.marked[at] {
		mark = m.paint(green, "● ")
	}
	if hasCursor {
		cursor, name = m.paint(cyan, "> "), m.paint(cyan, name)
	}
	padding := strings.Repeat(" ", max(widest-ansi.StringWidth(row.Name), 0)+2)
	return cursor + mark + name + padding + m.paint(faint, row.Description)
}

// pane describes the row under the cursor.
func (m *model) pane() []string {
	rule := strings.Repeat("─", m.width)
	if len(m.matches) == 0 {
		return []string{m.paint(faint, ansi.Truncate(rule, m.width-1, ""))}
	}
	at := m.matches[m.cursor]
	row := m.rows[at]
	heading := fmt.Sprintf("── %s (%d/%d) %s", row.Name, m.cursor+1, len(m.matches), rule)
	lines := []string{m.paint(faint, ansi.Truncate(heading, m.width-1, ""))}
	description := strings.SplitN(ansi.Wrap(row.Description, m.width-1, ""), "\n", descriptionLines)
	for _, line := range description {
		// The last holds all the rest, and is cut like any long line.
		lines = append(lines, strings.ReplaceAll(line, "\n", " "))
	}
	details, known := m.details[at]
	if !known && row.Details != nil {
		return append(lines, m.paint(faint, "Reading what it can do..."))
	}
	for _, detail := range fitted(details, m.paneHeight()-len(lines)) {
		lines = append(lines, m.paint(yellow, fmt.Sprintf("%-10s ", detail.Label))+detail.Text)
	}
	return lines
}

// fitted still names the details that have no room.
func fitted(details []Detail, room int) []Detail {
	if len(details) <= room || room < 1 {
		return details
	}
	var labels []string
	for _, detail := range details[room-1:] {
		labels = append(labels, detail.Label)
	}
	return append(slices.Clone(details[:room-1]), Detail{"and", strings.Join(slices.Compact(labels), ", ")})
}
