// Package jsonedit reads, sets and removes one member of somebody else's JSON
// file, which may have comments and trailing commas. Every other byte stays.
//
// A key is the names that lead to the member from the top, at least one.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\uFEFF"
	whitespace    = " \t\r\n"
)

// A Document is a file whose top is an object.
type Document struct {
	mark string
	root hujson.Value
	// newline and indent are the file's own.
	newline, indent string
}

// Parse takes a blank file for an empty object.
func Parse(data []byte) (*Document, error) {
	d := &Document{newline: "\n", indent: "  "}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	if marked {
		d.mark = byteOrderMark
	}
	if strings.Trim(text, whitespace) == "" {
		text = "{\n}\n"
	}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	// The parser wants a line end after a comment on the last line.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return nil, err
	}
	top, isObject := root.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("it is not a JSON object")
	}
	if indent, _ := d.indentIn(top); len(top.Members) > 0 && indent != "" {
		d.indent = indent
	}
	d.root = root
	return d, nil
}

// Bytes returns the file.
func (d *Document) Bytes() []byte {
	return []byte(d.mark + strings.TrimSuffix(string(d.root.Pack()), "\n"))
}

// Get returns a member's value in the spelling of [Canonical], or nil if there is none.
func (d *Document) Get(key []string) []byte {
	value, depth := d.find(key)
	if depth < len(key) {
		return nil
	}
	written := hujson.Value{Value: value.Value}.Pack()
	// What was parsed once parses again.
	canonical, _ := Canonical(written)
	return canonical
}

// Canonical spells a value so that layout and the order of members make no
// difference. One with a comment stays as written, since that is somebody's work.
func Canonical(value []byte) ([]byte, error) {
	standard, err := hujson.Standardize(slices.Clone(value))
	if err != nil {
		return nil, err
	}
	hasComment := bytes.Count(standard, []byte("/")) != bytes.Count(value, []byte("/"))
	if hasComment {
		return value, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(standard))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		return nil, err
	}
	return json.Marshal(decoded)
}

// Depth says how many names of the key lead to something.
func (d *Document) Depth(key []string) int {
	_, depth := d.find(key)
	return depth
}

// IsEmpty reports whether a key leads to an object with neither members nor
// comments. No key stands for the whole file.
func (d *Document) IsEmpty(key []string) bool {
	value, depth := d.find(key)
	return depth == len(key) && strings.Join(strings.Fields(value.String()), "") == "{}"
}

// Set gives a member a value in standard JSON, and makes the objects above it.
func (d *Document) Set(key []string, value []byte) error {
	depth := min(d.Depth(key), len(key)-1)
	holder, _ := d.find(key[:depth])
	object, isObject := holder.Value.(*hujson.Object)
	if !isObject {
		return fmt.Errorf("%q is not an object", key[depth-1])
	}
	for _, name := range slices.Backward(key[depth+1:]) {
		value = fmt.Appendf(nil, "{%s:%s}", []byte(hujson.String(name)), value)
	}
	indent, multiline := d.indentIn(object)
	var text bytes.Buffer
	var err error
	lead := " "
	if multiline {
		lead = d.newline + indent
		err = json.Indent(&text, bytes.TrimSpace(value), indent, d.indent)
	} else {
		err = json.Compact(&text, value)
	}
	if err != nil {
		return err
	}
	parsed, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.newline)))
	if err != nil {
		return err
	}
	if at := indexOf(object, key[depth]); at >= 0 {
		object.Members[at].Value.Value = parsed.Value
	} else {
		appendMember(object, lead, key[depth], parsed)
	}
	return nil
}

// appendMember leaves the comments at the object's end with what they followed.
func appendMember(object *hujson.Object, lead, name string, value hujson.Value) {
	comments, space := splitSpace(string(object.AfterExtra))
	value.BeforeExtra = hujson.Extra(" ")
	if hasTrailingComma(object) {
		value.AfterExtra = hujson.Extra{}
	}
	member := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: hujson.Extra(comments + lead), Value: hujson.String(name)}, Value: value}
	object.Members = append(object.Members, member)
	object.AfterExtra = hujson.Extra(space)
}

// Remove takes a member out, if it is there. The comments around it stay.
func (d *Document) Remove(key []string) {
	if d.Depth(key) < len(key) {
		return
	}
	holder, _ := d.find(key[:len(key)-1])
	object := holder.Value.(*hujson.Object)
	at := indexOf(object, key[len(key)-1])
	gone, trailingComma := object.Members[at], hasTrailingComma(object)
	object.Members = slices.Delete(object.Members, at, at+1)

	next := &object.AfterExtra
	if at < len(object.Members) {
		next = &object.Members[at].Name.BeforeExtra
	}
	for _, extra := range []hujson.Extra{gone.Value.AfterExtra, gone.Value.BeforeExtra, gone.Name.AfterExtra, gone.Name.BeforeExtra} {
		*next = joinComments(string(extra), string(*next))
	}
	if at == 0 || at < len(object.Members) {
		return
	}
	last := &object.Members[at-1].Value
	if trailingComma {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else {
		object.AfterExtra, last.AfterExtra = slices.Concat(last.AfterExtra, object.AfterExtra), nil
	}
}

// joinComments drops the space between two runs of comments and space, but for a
// line end that closes a comment or keeps one off the line above.
func joinComments(first, second string) hujson.Extra {
	comments, space := splitSpace(first)
	rest := strings.TrimLeft(second, " \t")
	startsLine := strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n")
	hasComment := strings.Contains(first+second, "/")
	if hasComment && strings.Contains(space, "\n") && !startsLine {
		return hujson.Extra(first + rest)
	}
	return hujson.Extra(comments + second)
}

// splitSpace parts comments from the space after them. Spaces at the end of a
// comment's line stay with it.
func splitSpace(extra string) (comments, space string) {
	end := len(strings.TrimRight(extra, whitespace))
	end += max(strings.IndexAny(extra[end:], "\r\n"), 0)
	return extra[:end], extra[end:]
}

func hasTrailingComma(object *hujson.Object) bool {
	return len(object.Members) > 0 && object.Members[len(object.Members)-1].Value.AfterExtra != nil
}

// indentIn returns the indent for an object's next member, or false if the
// object is written on one line.
func (d *Document) indentIn(object *hujson.Object) (indent string, multiline bool) {
	for _, member := range slices.Backward(object.Members) {
		if indent, multiline = lastIndent(member.Name.BeforeExtra); multiline {
			return indent, true
		}
	}
	indent, multiline = lastIndent(object.AfterExtra)
	return indent + d.indent, multiline
}

func lastIndent(extra hujson.Extra) (indent string, found bool) {
	at := bytes.LastIndexByte(extra, '\n')
	line := string(extra[at+1:])
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t")), at >= 0
}

// find follows a key as far as it leads, and says how far that is.
func (d *Document) find(key []string) (value *hujson.Value, depth int) {
	value = &d.root
	for depth, name := range key {
		object, isObject := value.Value.(*hujson.Object)
		if !isObject || indexOf(object, name) < 0 {
			return value, depth
		}
		value = &object.Members[indexOf(object, name)].Value
	}
	return value, len(key)
}

// spells decodes only a string that is not written as it reads.
func spells(literal hujson.Literal, name string) bool {
	if bytes.ContainsRune(literal, '\\') || !utf8.Valid(literal) {
		return literal.String() == name
	}
	return string(literal[1:len(literal)-1]) == name
}

// indexOf finds the last member of a name, which is the one that programs read.
func indexOf(object *hujson.Object, name string) int {
	for i, member := range slices.Backward(object.Members) {
		if spells(member.Name.Value.(hujson.Literal), name) {
			return i
		}
	}
	return -1
}
