package text

import (
	"strings"
	"unicode/utf8"

	"skillpkg/internal/bom"
)

// SniffLength is how much of a file decides whether it is text.
const SniffLength = 8000

// Decode gives the same text however an editor saved it.
func Decode(data []byte) string {
	// Shells skip NUL bytes. Dropping them also reads UTF-16 that has no mark.
	text := strings.ReplaceAll(string(bom.Decode(data)), "\x00", "")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// LooksLikeText reports whether the start of a file is text. It allows
// for a stray control byte, and for UTF-16 with no mark.
func LooksLikeText(head string) bool {
	controls, nuls := 0, 0
	for i := range len(head) {
		switch c := head[i]; {
		case c >= ' ' || c == '\n':
		case c == 0:
			nuls++
		case strings.IndexByte("\t\v\f\r\x1b", c) < 0:
			controls++
		}
	}
	if strings.HasPrefix(head, "%PDF-") || controls*50 > len(head) {
		return false
	}
	return nuls*50 <= len(head) || (controls == 0 && !strings.Contains(head, "\x00\x00\x00") && utf8.ValidString(head))
}
