package scan

import (
	"fmt"
	"sort"
	"strings"
	"unicode"
)

const mask = "[redacted]"

// Redact returns text with every secret that the scan knows of masked. It keeps
// the line breaks, so two redacted texts can be compared line by line. Give it
// whole files: a private key is known by its first line.
func Redact(text string) string {
	return masked(text, findSecrets(text), 0, len(text))
}

// masked returns text[from:to] without the parts that lie in a secret.
func masked(text string, secrets []secret, from, to int) string {
	var out strings.Builder
	first := sort.Search(len(secrets), func(i int) bool { return secrets[i].end > from })
	for _, s := range secrets[first:] {
		if s.start >= to {
			break
		}
		out.WriteString(text[from:max(from, s.start)])
		for line := range strings.Lines(text[max(from, s.start):min(s.end, to)]) {
			content := strings.TrimRight(line, "\r\n")
			if content != "" {
				out.WriteString(mask)
			}
			out.WriteString(line[len(content):])
		}
		from = min(s.end, to)
	}
	return out.String() + clip(text, from, to)
}

// printable makes a piece of a skill fit for a report. Beyond known secrets it
// masks whatever looks random: a key of no known shape, half a key, or an encoded one.
func printable(text string) string {
	const shortest = 12
	text = Redact(text)
	var out strings.Builder
	for at := 0; at < len(text); {
		end := max(at+1, skip(text, at, func(c byte) bool { return isAlnum(c) || c == '+' }))
		if word := text[at:end]; len(word) >= shortest && (len(word) >= 2*shortest || !all(word, isLetter) || all(word, isUpper)) && looksRandom(word) {
			out.WriteString(mask)
		} else {
			out.WriteString(word)
		}
		at = end
	}
	return visible(out.String())
}

// visible escapes what a terminal would obey or leave unseen.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t' || r == '\n':
			out.WriteByte(' ')
		case !unicode.IsGraphic(r) || isVariationSelector(r):
			fmt.Fprintf(&out, "<%U>", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
