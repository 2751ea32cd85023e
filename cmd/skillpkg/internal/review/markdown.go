package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Whatever a skill or its source wrote goes through code or fenced. GitHub makes
// no mention, link, image or HTML of anything there.

const (
	maxInlineRunes = 300
	maxListItems   = 30
)

// code returns text as one code span.
func code(text string) string {
	text = visible(strings.Join(strings.Fields(text), " "))
	if runes := []rune(text); len(runes) > maxInlineRunes {
		text = string(runes[:maxInlineRunes]) + "..."
	}
	quote := backticksBeyond(text, 1)
	if len(quote) > 1 || text == "" {
		text = " " + text + " "
	}
	return quote + text + quote
}

func codes(texts []string) string {
	var spans []string
	for _, text := range texts[:min(len(texts), maxListItems)] {
		spans = append(spans, code(text))
	}
	if more := len(texts) - len(spans); more > 0 {
		spans = append(spans, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(spans, ", ")
}

// maxBackticks is the longest run of them that is shown as it is. GitHub's parser
// ends no code span longer than 80, and reads a fence as at most 255 long.
const maxBackticks = 16

// backticksBeyond returns a run of backticks that text cannot end.
func backticksBeyond(text string, shortest int) string {
	run := strings.Repeat("`", shortest)
	for strings.Contains(text, run) {
		run += "`"
	}
	return run
}

// visible spells out the characters that would hide or reorder text, and breaks
// up runs of backticks that no quoting could hold.
func visible(text string) string {
	var out strings.Builder
	backticks := 0
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		backticks++
		if r != '`' {
			backticks = 0
		}
		switch {
		case backticks > maxBackticks:
			out.WriteString(`\x60`)
		case r == '\n', r == '\t', unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// A fold is a block of a skill's text behind a title of our own.
type fold struct {
	title, language, text string
	open                  bool
}

// foldOverhead is more than a fold adds to its text.
const foldOverhead = 256

// render returns the fold in at most limit bytes, or "" if none of it fits.
func (f fold) render(limit int) string {
	text, title := f.text, f.title
	if room := limit - foldOverhead; len(text) > room {
		text = cutAtLine(text, room)
		title += fmt.Sprintf(" (cut to %d of %d lines)", strings.Count(text, "\n"), strings.Count(f.text, "\n"))
	}
	if text == "" {
		return ""
	}
	tag := "<details>"
	if f.open {
		tag = "<details open>"
	}
	fence := backticksBeyond(text, 3)
	return fmt.Sprintf("\n%s<summary>%s</summary>\n\n%s%s\n%s%s\n\n</details>\n", tag, title, fence, f.language, text, fence)
}

// cutAtLine returns the whole lines that fit in limit bytes.
func cutAtLine(text string, limit int) string {
	start := text[:max(0, min(len(text), limit))]
	return start[:strings.LastIndexByte(start, '\n')+1]
}

// bullets returns a list in about limit bytes, and counts what it leaves out.
func bullets(items []string, limit int) string {
	var list strings.Builder
	for i, item := range items {
		if list.Len()+len(item) > limit {
			fmt.Fprintf(&list, "- and %d more\n", len(items)-i)
			break
		}
		list.WriteString("- " + item + "\n")
	}
	return list.String()
}
