package report

import (
	"fmt"
	"strings"
)

// List puts items below a heading, each on a line of its own, and only counts
// those that would not fit a screen.
func List[T any](heading string, items []T) string {
	const longest = 20
	lines := append([]string{heading}, Strings(items[:min(len(items), longest)])...)
	if len(items) > longest {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-longest))
	}
	return strings.Join(lines, "\n  ")
}

// Some names the first few of many, on one line.
func Some(items []string) string {
	const few = 2
	if len(items) > few+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}

// Strings returns each item as it is printed.
func Strings[T any](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return texts
}
