package lockfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"skillpkg/skill"
)

// A change is one edit, not yet placed in the text.
type change struct {
	path []string
	// value is the TOML that the key gets. If it is empty, the key or table goes.
	value string
	// elements are the strings of a list value. Where they extend the list that
	// is there, only the new ones are written, and its comments stay.
	elements []string
	// block, if set, is a new [[table]] at path.
	block fields
	// keepsTable withdraws an earlier change that removed the table at path.
	keepsTable bool
}

func (c change) removes() bool { return c.value == "" && c.block == nil && !c.keepsTable }

// A splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       string
	placing    placing
}

// A placing says what must stand before a splice's text.
type placing int

const (
	inPlace placing = iota
	onNewLine
	afterBlankLine
)

// applySplices makes all the splices in one pass. Where two removals overlap,
// the bytes of both go.
func applySplices(text []byte, newline string, splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), cmp.Compare(a.placing, b.placing))
	})
	out := make([]byte, 0, len(text))
	copied := 0
	for _, s := range splices {
		if s.start > copied {
			out = append(out, text[copied:s.start]...)
		}
		copied = max(copied, s.end)
		if s.placing != inPlace && len(out) > 0 && !bytes.HasSuffix(out, []byte("\n")) {
			out = append(out, newline...)
		}
		if s.placing == afterBlankLine && len(out) > 0 && !bytes.HasSuffix(out, []byte(newline+newline)) {
			out = append(out, newline...)
		}
		out = append(out, strings.ReplaceAll(s.text, "\n", newline)...)
	}
	return append(out, text[copied:]...)
}

// A layout finds the items of a text by their paths.
type layout struct {
	text   []byte
	items  []item
	byPath map[string]int
	// lastIn holds the last item of each table, which is its header if it is
	// empty. The top level is the table with the empty path.
	lastIn map[string]int
}

func newLayout(text []byte) *layout {
	l := &layout{text: text, items: outline(text), byPath: map[string]int{}, lastIn: map[string]int{}}
	for i, it := range l.items {
		path := normalPath(it.path)
		l.byPath[pathKey(path)] = i
		if !it.isHeader() && len(it.table) == 0 {
			l.lastIn[""] = i
		}
		for length := 1; length <= len(path); length++ {
			l.lastIn[pathKey(path[:length])] = i
		}
	}
	return l
}

// normalPath spells a skill's name as [skill.ParseName] does, in whatever
// Unicode form it was typed.
func normalPath(path []string) []string {
	namesSkill := len(path) > 1 && slices.Contains([]string{"skills", "plugins", "options"}, path[0])
	if !namesSkill {
		return path
	}
	name, err := skill.ParseName(path[1])
	if err != nil {
		return path
	}
	return slices.Concat(path[:1], []string{string(name)}, path[2:])
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

func (l *layout) find(path ...string) (item, bool) { return l.lookUp(l.byPath, path) }

func (l *layout) lookUp(index map[string]int, path []string) (item, bool) {
	at, found := index[pathKey(path)]
	if !found {
		return item{}, false
	}
	return l.items[at], true
}

// applyChanges returns the text with the changes made.
func applyChanges(text []byte, newline string, changes []change) []byte {
	l := newLayout(text)
	// Keys between braces share their commas, so they go one at a time.
	for _, c := range changes {
		it, found := l.find(c.path...)
		if found && it.inline && c.removes() {
			l = newLayout(applySplices(l.text, newline, l.removeInline(it)))
		}
	}
	p := placer{layout: l, newTables: map[string]int{}, newLines: map[int][]string{}, appended: map[int][]string{}}
	for _, c := range changes {
		p.place(c)
	}
	return applySplices(l.text, newline, p.finish())
}

// removeInline takes a key out from between braces, with one of its commas.
func (l *layout) removeInline(it item) []splice {
	text := l.text
	table, _ := l.find(normalPath(it.table)...)
	next := significant(text, it.end, table.end)[0]
	previous := lastSignificant(text, table.valueStart, it.start)
	var comma splice
	switch {
	case text[next] == ',':
		comma = splice{start: next, end: len(text) - len(bytes.TrimLeft(text[next+1:], " \t"))}
	case text[previous] == ',' && len(bytes.Trim(text[previous+1:it.start], " \t")) == 0:
		comma = splice{start: previous, end: it.start}
	case text[previous] == ',':
		comma = splice{start: previous, end: previous + 1}
	}
	start, end := lineStart(text, it.start), lineEnd(text, it.end)
	stays := func(offset int) bool { return offset < comma.start || offset >= comma.end }
	firstOnLine := len(bytes.TrimSpace(text[start:it.start])) == 0
	if !firstOnLine || slices.ContainsFunc(significant(text, it.end, end), stays) {
		start, end = it.start, it.end
	}
	return []splice{comma, {start: start, end: end}}
}

// A placer turns changes into splices of one unchanged text.
type placer struct {
	*layout
	splices []splice
	// newTables holds the place in splices of each table that is being added.
	newTables map[string]int
	// newLines holds the keys of those tables, by the same place.
	newLines map[int][]string
	// appended holds the new elements of each list or inline table, by its place in items.
	appended map[int][]string
}

func (p *placer) place(c change) {
	it, found := p.find(c.path...)
	switch {
	case c.keepsTable, c.removes() && !found:
	case c.block != nil && it.valueKind == unstable.Array:
		p.appendTo(it, c.block.inline())
	case c.block != nil:
		p.appendBlock("[[" + c.path[0] + "]]\n" + strings.Join(c.block, "\n") + "\n")
	case c.removes() && it.isHeader():
		p.splices = append(p.splices, splice{start: blockStart(p.text, it.start), end: lineEnd(p.text, it.end)})
	case c.removes():
		p.splices = append(p.splices, splice{start: lineStart(p.text, it.start), end: lineEnd(p.text, it.end)})
	case !found:
		p.add(c.path[:len(c.path)-1], quoteKey(c.path[len(c.path)-1])+" = "+c.value)
	case c.elements != nil && hasPrefix(c.elements, it.texts()):
		for _, element := range c.elements[len(it.elements):] {
			p.appendTo(it, quote(element))
		}
	default:
		p.splices = append(p.splices, splice{start: it.valueStart, end: it.end, text: c.value})
	}
}

// add puts a new key into a table, in whichever way that table is written.
func (p *placer) add(table []string, line string) {
	last, hasItems := p.lookUp(p.lastIn, table)
	braces, inBraces := p.innermostBraces(table)
	typed := table
	if hasItems {
		typed = last.path[:len(table)]
	}
	switch {
	case inBraces:
		p.appendTo(braces, dotted(typed[len(braces.path):], line))
	case hasItems:
		if !last.isHeader() {
			line = dotted(typed[len(last.table):], line)
		}
		at := lineEnd(p.text, last.end)
		p.splices = append(p.splices, splice{at, at, indentAt(p.text, last.start) + line + "\n", onNewLine})
	case len(table) == 0:
		p.addFirst(line)
	default:
		p.addToNewTable(table, line)
	}
}

// innermostBraces finds the inline table that is, or that holds, the table.
func (p *placer) innermostBraces(table []string) (item, bool) {
	for length := len(table); length > 0; length-- {
		if it, found := p.find(table[:length]...); found && it.valueKind == unstable.InlineTable {
			return it, true
		}
	}
	return item{}, false
}

func dotted(prefix []string, rest string) string {
	for _, key := range slices.Backward(prefix) {
		rest = quoteKey(key) + "." + rest
	}
	return rest
}

// addFirst puts the first top-level key above the first table and the comment
// that introduces it.
func (p *placer) addFirst(line string) {
	if len(p.items) == 0 {
		p.splices = append(p.splices, splice{len(p.text), len(p.text), line + "\n", onNewLine})
		return
	}
	at := lineStart(p.text, p.items[0].start)
	for at > 0 && bytes.HasPrefix(bytes.TrimSpace(p.text[lineStart(p.text, at-1):at]), []byte("#")) {
		at = lineStart(p.text, at-1)
	}
	p.splices = append(p.splices, splice{at, at, line + "\n\n", onNewLine})
}

func (p *placer) addToNewTable(table []string, line string) {
	at, started := p.newTables[pathKey(table)]
	if !started {
		at = len(p.splices)
		p.newTables[pathKey(table)] = at
		p.appendBlock("[" + dotted(table[:len(table)-1], quoteKey(table[len(table)-1])) + "]\n")
	}
	p.newLines[at] = append(p.newLines[at], line)
}

func (p *placer) appendBlock(text string) {
	p.splices = append(p.splices, splice{len(p.text), len(p.text), text, afterBlankLine})
}

// appendTo adds an element to the list or inline table that is the value of it.
func (p *placer) appendTo(it item, element string) {
	at := p.byPath[pathKey(normalPath(it.path))]
	p.appended[at] = append(p.appended[at], element)
}

func (p *placer) finish() []splice {
	for at, lines := range p.newLines {
		p.splices[at].text += strings.Join(lines, "\n") + "\n"
	}
	for at, elements := range p.appended {
		p.splices = append(p.splices, appendElements(p.text, p.items[at], elements)...)
	}
	return p.splices
}

// appendElements follows the shape of the value: one element a line if its
// closing bracket has a line to itself, and otherwise all on the last line.
func appendElements(text []byte, it item, elements []string) []splice {
	last := lastSignificant(text, it.valueStart, it.end-1)
	comma, space, indent := ",", " ", indentAt(text, last)
	switch {
	case last == it.valueStart:
		comma, space, indent = "", "", indent+"  "
	case text[last] == ',':
		comma = ""
	}
	nextLine := lineEnd(text, last)
	if nextLine >= it.end {
		return []splice{{start: last + 1, end: last + 1, text: comma + space + strings.Join(elements, ", ")}}
	}
	lines := indent + strings.Join(elements, ",\n"+indent) + ",\n"
	return []splice{{start: last + 1, end: last + 1, text: comma}, {nextLine, nextLine, lines, onNewLine}}
}

// blockStart returns the start of a header's line, or of the blank line above it.
func blockStart(text []byte, header int) int {
	start := lineStart(text, header)
	if start == 0 {
		return 0
	}
	above := lineStart(text, start-1)
	if len(bytes.TrimRight(text[above:start], "\r\n")) == 0 {
		return above
	}
	return start
}
