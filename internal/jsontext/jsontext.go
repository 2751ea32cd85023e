// Package jsontext reads JSON that other people wrote, and words its faults for them.
package jsontext

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"skillpkg/internal/bom"
)

// Decode obeys a byte-order mark, adds the line to a fault of syntax, and keeps
// Go's type names out of any other.
func Decode(data []byte, into any) error {
	data = bom.Decode(data)
	err := json.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", LineAt(data, syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "it"), wrong.Value)
	}
	return err
}

// LineAt returns the line of the offset that an error of package json gives,
// which lies just after the faulty byte.
func LineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n"))
}

// Encode writes on one line, and leaves "<", ">" and "&" as people wrote them. It takes
// only text and what was decoded from JSON, which cannot fail.
func Encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}
