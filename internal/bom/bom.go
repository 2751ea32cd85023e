// Package bom reads text as an editor or a shell saved it. Windows' tools start
// a file with a byte-order mark, and PowerShell 5 writes UTF-16.
package bom

import (
	"bytes"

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
