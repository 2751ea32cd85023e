package cli

import (
	"fmt"
	"strings"
)

// narrowestColumn keeps some of the last cell, however wide the others are.
const narrowestColumn = 20

// table prints aligned rows. On a terminal the last column is cut to fit.
func (c *console) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
			widths[i] = max(widths[i], columnsOf(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line, last := "", row[len(row)-1]
		for i, cell := range row[:len(row)-1] {
			line += cell + strings.Repeat(" ", widths[i]-columnsOf(cell)+2)
		}
		if c.outWidth > 0 {
			last = shorten(last, max(c.outWidth-columnsOf(line), narrowestColumn))
		}
		text.WriteString(strings.TrimRight(line+last, " ") + "\n")
	}
	c.write(c.stdout, text.String())
}

// field prints a label and its value, unless that is empty.
func (c *console) field(label, value string) {
	if value != "" {
		start := fmt.Sprintf("  %-13s ", label)
		c.write(c.stdout, wrapLine(start+oneLine(value), c.outWidth, len(start))+"\n")
	}
}

// listed joins items, and leaves out all but the first few unless --verbose.
func (a *app) listed(items []string) string {
	const few = 8
	if len(items) > few+1 && !a.verbose {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}
