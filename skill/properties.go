package skill

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

// Properties returns the JSON that the reference library's read-properties
// prints, byte for byte, except that a nested metadata value is JSON text
// where the reference has Python's notation.
func (f *FrontMatter) Properties() []byte {
	fields := []string{
		`"name":` + asciiJSON(strings.TrimSpace(f.Get("name").Text())),
		`"description":` + asciiJSON(f.Description()),
	}
	for _, key := range []string{"license", "compatibility", "allowed-tools"} {
		if value := f.Get(key); value.Exists() {
			fields = append(fields, asciiJSON(key)+":"+value.json())
		}
	}
	switch metadata := f.Get("metadata"); {
	case len(metadata.Keys()) > 0:
		fields = append(fields, `"metadata":`+metadata.objectJSON(func(v Value) string { return asciiJSON(v.flat()) }))
	case metadata.Text() != "" || len(metadata.List()) > 0:
		fields = append(fields, `"metadata":`+metadata.json())
	}
	var out bytes.Buffer
	// The text is well formed by construction.
	_ = json.Indent(&out, []byte("{"+strings.Join(fields, ",")+"}\n"), "", "  ")
	return out.Bytes()
}

// Metadata returns the metadata map, with each list or map as JSON text.
func (f *FrontMatter) Metadata() map[string]string {
	flat := map[string]string{}
	for key, value := range f.Get("metadata").pairs() {
		flat[key.Text()] = value.flat()
	}
	return flat
}

func (v Value) flat() string {
	if v.is(yaml.ScalarNode) {
		return v.Text()
	}
	return v.json()
}

func (v Value) json() string {
	switch {
	case v.is(yaml.MappingNode):
		return v.objectJSON(Value.json)
	case v.is(yaml.SequenceNode):
		var items []string
		for _, item := range v.List() {
			items = append(items, item.json())
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return asciiJSON(v.Text())
}

func (v Value) objectJSON(encode func(Value) string) string {
	var fields []string
	for key, value := range v.pairs() {
		fields = append(fields, asciiJSON(key.Text())+":"+encode(value))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// asciiJSON quotes text as Python does: everything past ASCII is escaped, and
// HTML's characters are not. Go's encoder does the opposite on both counts.
func asciiJSON(text string) string {
	const special, escaped = "\"\\\n\r\t\b\f", `"\nrtbf`
	out := []byte{'"'}
	for _, r := range text {
		switch at := strings.IndexRune(special, r); {
		case at >= 0:
			out = append(out, '\\', escaped[at])
		case r >= ' ' && r <= '~':
			out = append(out, byte(r))
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return string(append(out, '"'))
}
