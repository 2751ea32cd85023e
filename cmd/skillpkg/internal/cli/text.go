package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"skillpkg/skill"
)

// The formats in which a character is spelt out.
const inText, inJSON = `\x{%02x}`, `\u%04x`

// escape spells out whatever a terminal would act on, but for tabs and line ends.
func escape(text string) string { return escapeWith(text, inText) }

func escapeWith(text, format string) string {
	var safe strings.Builder
	for i, r := range text {
		endsLine := r == '\n' || strings.HasPrefix(text[i:], "\r\n")
		if unicode.IsControl(r) && r != '\t' && !endsLine || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&safe, format, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// harmless is escape for all but a skill's files: it also masks an address's secret.
func harmless(text string) string { return escape(skill.MaskSecrets(text)) }

// oneLine makes text fit for a cell of a table.
func oneLine(text string) string { return harmless(strings.Join(strings.Fields(text), " ")) }

// columnsOf counts the columns that text takes: two for a Chinese character.
func columnsOf(text string) int { return ansi.StringWidth(text) }

// shorten cuts text to a number of columns.
func shorten(text string, columns int) string { return ansi.Truncate(text, columns, "...") }

// wrap breaks lines that pass a width, and indents the rest of each.
func wrap(text string, columns int) string {
	if columns == 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		lines[i] = wrapLine(line, columns, indent+2)
	}
	return strings.Join(lines, "\n")
}

// wrapLine keeps a command in backticks whole, and a consent with its value, so that they can be copied.
// Chinese has no spaces, and breaks after any character.
func wrapLine(line string, columns, indent int) string {
	if columns == 0 || utf8.RuneCountInString(line)*2 <= columns {
		return line
	}
	var wrapped strings.Builder
	used := 0
	for _, word := range regexp.MustCompile("\\s*(?:\\p{Han}\\p{P}*|(?:`[^`]*`|--(?:allow-finding|allow-hooks|accept-source) |[^\\s\\p{Han}])+)").FindAllString(line, -1) {
		if used > indent && used+columnsOf(word) > columns {
			word, used = strings.Repeat(" ", indent)+strings.TrimLeft(word, " \t"), 0
			wrapped.WriteByte('\n')
		}
		wrapped.WriteString(word)
		used += columnsOf(word)
	}
	return wrapped.String()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// inWords joins items as a sentence does.
func inWords(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return inFull(items)
	}
	return inFull(items[:last]) + " and " + items[last]
}

func sizeText(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

// shellWord quotes text for a command that the user is invited to type.
func shellWord(text string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,:/@", r)
	}
	if text != "" && !strings.ContainsFunc(text, isSpecial) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// shownPath returns a path from the working directory, if it lies below it.
func shownPath(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
