// Package bom reads text as an editor or a shell saved it. Windows' tools start
// a file with a byte-order mark, and PowerShell 5 writes UTF-16.
package bom

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 is the mark as UTF-8 spells it.
const UTF8 = "\ufeff"

// Has reports whether data starts with the mark of UTF-8 or UTF-16.
func Has(data []byte) bool {
	startsWith := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	return startsWith(UTF8) || startsWith("\xff\xfe") || startsWith("\xfe\xff")
}

// Decode obeys a mark and drops it, so that the text is UTF-8. Data that has
// none is returned itself, valid or not.
func Decode(data []byte) []byte {
	if !Has(data) {
		return data
	}
	// The decoder replaces what is invalid, so there is no error.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// InvalidLine returns the number of the first line that is not UTF-8, or 0. A
// NUL counts, as the sign of UTF-16 without its mark.
func InvalidLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return number
		}
	}
	return 0
}
