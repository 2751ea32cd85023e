package lockfile

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"

	"skillpkg/internal/lazy"
)

// An item is a table header or a key with its value, and where it stands.
type item struct {
	path []string // in full, from the top of the file
	kind unstable.Kind
	// table is the path of the header or inline table that the key is under.
	table []string
	// inline is set for a key between braces.
	inline bool

	start, end int
	valueStart int
	valueKind  unstable.Kind
	// elements are the strings of a list.
	elements []element
}

type element struct {
	text  string
	start int
}

func (it item) texts() []string {
	var texts []string
	for _, element := range it.elements {
		texts = append(texts, element.text)
	}
	return texts
}

func (it item) isHeader() bool { return it.kind != unstable.KeyValue }

// outline lists the items of a TOML text, as far as it can be parsed.
func outline(text []byte) []item {
	var parser unstable.Parser
	parser.Reset(text)
	var items []item
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			items = appendKeyValue(items, text, node, table, false)
			continue
		}
		var start, end int
		table, start, end = keyOf(node)
		items = append(items, item{path: table, kind: node.Kind, start: start, end: end})
	}
	return items
}

func appendKeyValue(items []item, text []byte, node *unstable.Node, table []string, inline bool) []item {
	key, start, keyEnd := keyOf(node)
	it := item{
		path: slices.Concat(table, key), kind: node.Kind, table: table, inline: inline,
		start: start, end: int(node.Raw.Offset + node.Raw.Length),
		valueStart: len(text) - len(bytes.TrimLeft(text[keyEnd:], " \t=")), valueKind: node.Value().Kind,
	}
	for children := node.Value().Children(); it.valueKind == unstable.Array && children.Next(); {
		if child := children.Node(); child.Kind == unstable.String {
			it.elements = append(it.elements, element{string(child.Data), int(child.Raw.Offset)})
		}
	}
	items = append(items, it)
	for children := node.Value().Children(); it.valueKind == unstable.InlineTable && children.Next(); {
		items = appendKeyValue(items, text, children.Node(), it.path, true)
	}
	return items
}

func keyOf(node *unstable.Node) (key []string, start, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		if key == nil {
			start = int(part.Raw.Offset)
		}
		key, end = append(key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return key, start, end
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// lineOfKey returns the first line that sets path or something below it, or 0.
func lineOfKey(text []byte, path []string) int {
	for _, it := range outline(text) {
		if hasPrefix(it.path, path) {
			return lineAt(text, it.start)
		}
	}
	return 0
}

// lineOfElement returns the line of the n-th string of the list at path, counting from 0.
func lineOfElement(text []byte, n int, path ...string) int {
	for _, it := range outline(text) {
		if slices.Equal(it.path, path) && n < len(it.elements) {
			return lineAt(text, it.elements[n].start)
		}
	}
	return lineOfKey(text, path)
}

// lineOfBlock returns the line of the n-th [[name]], counting from 0.
func lineOfBlock(text []byte, name string, n int) int {
	if blocks := blocksOf(outline(text), name); n < len(blocks) {
		return lineAt(text, blocks[n][0])
	}
	return lineOfKey(text, []string{name})
}

// blocksOf returns the start of each [[name]] and the end of its last key.
func blocksOf(items []item, name string) [][2]int {
	var blocks [][2]int
	for _, it := range items {
		switch {
		case it.path[0] != name:
		case it.kind == unstable.ArrayTable:
			blocks = append(blocks, [2]int{it.start, it.end})
		case len(blocks) > 0:
			blocks[len(blocks)-1][1] = max(blocks[len(blocks)-1][1], it.end)
		}
	}
	return blocks
}

func lineStart(text []byte, offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns the offset after the line break that follows offset.
func lineEnd(text []byte, offset int) int {
	if at := bytes.IndexByte(text[offset:], '\n'); at >= 0 {
		return offset + at + 1
	}
	return len(text)
}

func indentAt(text []byte, offset int) string {
	line := text[lineStart(text, offset):]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// token finds what the parser gives no place for: commas and brackets. It takes
// strings and comments whole, since they may hold either.
var token = lazy.Pattern(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|\S`)

// significant returns the offset of the last byte of each token in a span,
// leaving out comments.
func significant(text []byte, start, end int) []int {
	var offsets []int
	for _, span := range token().FindAllIndex(text[start:end], -1) {
		if text[start+span[0]] != '#' {
			offsets = append(offsets, start+span[1]-1)
		}
	}
	return offsets
}

// lastSignificant is for a span that starts with a bracket or a brace.
func lastSignificant(text []byte, start, end int) int {
	return slices.Max(significant(text, start, end))
}
