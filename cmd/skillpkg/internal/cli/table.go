package cli

import (
	"fmt"
	"slices"
	"strings"
)

// narrowestColumn keeps some of the last cell, however wide the others are.
const narrowestColumn = 20

// gap is the space between two columns.
const gap = 2

// table prints aligned rows. On a terminal the last column is cut to fit.
func (c *console) table(rows [][]string) {
	c.write(c.stdout, strings.Join(aligned(rows, c.outWidth), ""))
}

// aligned returns the text of each row, within a number of columns unless that is zero.
func aligned(rows [][]string, columns int) (lines []string) {
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
		}
	}
	widths := widthsOf(rows, columns)
	for _, row := range rows {
		line, last, next := "", row[len(row)-1], 0
		for i, cell := range row[:len(row)-1] {
			line += cell
			next += widths[i] + gap
			line += strings.Repeat(" ", max(next-columnsOf(line), gap))
		}
		if columns > 0 {
			last = shorten(last, max(columns-columnsOf(line), narrowestColumn))
		}
		lines = append(lines, wrapLine(strings.TrimRight(line+last, " "), columns, 2*gap)+"\n")
	}
	return lines
}

// widthsOf narrows the widest columns until the table fits. A few long cells then
// stand out of line, which reads better than every row wrapping.
func widthsOf(rows [][]string, columns int) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], columnsOf(cell))
		}
	}
	last := len(widths) - 1
	needed := min(widths[last], narrowestColumn)
	for _, width := range widths[:last] {
		needed += width + gap
	}
	for ; columns > 0 && last > 0 && needed > columns; needed-- {
		widths[slices.Index(widths, slices.Max(widths[:last]))]--
	}
	return widths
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
