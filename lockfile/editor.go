package lockfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"skillpkg/skill"
)

const utf8BOM = "\ufeff"

// An Editor changes a manifest by splicing its text, so that comments, order
// and line ends stay as the user left them.
type Editor struct {
	text    []byte
	before  []byte
	bom     string
	newline string
	err     error
}

// Edit starts from the bytes of a manifest, which are empty for a new one.
// A file in UTF-16 becomes UTF-8.
func Edit(data []byte) *Editor {
	e := &Editor{before: data, newline: "\n"}
	if e.text, e.err = asText(ManifestName, data); e.err == nil {
		_, e.err = decodeManifest(e.text)
	}
	if e.err != nil {
		// The edits assume that each key holds its type of value.
		e.text = nil
	}
	if bytes.HasPrefix(data, []byte(utf8BOM)) {
		e.bom = utf8BOM
	}
	if bytes.Contains(e.text, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	return e
}

// Bytes returns the edited manifest, after checking that it can be read.
func (e *Editor) Bytes() ([]byte, error) {
	if e.err != nil {
		return nil, e.err
	}
	if _, err := ParseUserManifest(e.text); err != nil {
		// An older fault is given with its line in the file as the user has it.
		_, older := ParseUserManifest(e.before)
		return nil, cmp.Or(older, err)
	}
	return append([]byte(e.bom), e.text...), nil
}

// SetSkill adds the skill ref.Name, or replaces its reference.
func (e *Editor) SetSkill(ref skill.Ref) {
	e.set([]string{"skills", e.keyOfSkill(ref.Name)}, quote(ref.Target()))
}

// RemoveSkill takes a skill out, together with the comment on its line.
func (e *Editor) RemoveSkill(name skill.Name) {
	it, found := find(outline(e.text), "skills", e.keyOfSkill(name))
	switch {
	case !found:
	case !it.inline:
		e.splice(lineStart(e.text, it.start), lineEnd(e.text, it.end), "")
	default:
		e.removeInline(it)
	}
}

// removeInline takes a key out from between braces, with one of its commas.
func (e *Editor) removeInline(it item) {
	table, _ := find(outline(e.text), it.table...)
	if next := significant(e.text, it.end, table.end)[0]; e.text[next] == ',' {
		e.splice(next, len(e.text)-len(bytes.TrimLeft(e.text[next+1:], " \t")), "")
	} else if before := bytes.TrimRight(e.text[:it.start], " \t"); bytes.HasSuffix(before, []byte(",")) {
		it.start = len(before) - 1
	} else if last := lastSignificant(e.text, table.valueStart, it.start); e.text[last] == ',' {
		e.splice(last, last+1, "")
		it.start, it.end = it.start-1, it.end-1
	}
	start, end := lineStart(e.text, it.start), lineEnd(e.text, it.end)
	if len(significant(e.text, it.end, end)) > 0 || len(bytes.TrimSpace(e.text[start:it.start])) > 0 {
		start, end = it.start, it.end
	}
	e.splice(start, end, "")
}

// keyOfSkill finds the key as it was typed, in whatever Unicode form.
func (e *Editor) keyOfSkill(name skill.Name) string {
	for _, it := range outline(e.text) {
		if len(it.path) == 2 && it.path[0] == "skills" {
			if typed, _ := skill.ParseName(it.path[1]); typed == name {
				return it.path[1]
			}
		}
	}
	return string(name)
}

// SetRegistry names a registry.
func (e *Editor) SetRegistry(name string, namespace skill.Namespace) {
	e.set([]string{"registries", name}, quote(string(namespace)))
}

// SetText sets a top-level string, such as workspace.
func (e *Editor) SetText(key, value string) { e.set([]string{key}, quote(value)) }

// AddToList appends to a top-level list, such as agents, creating it if need be.
func (e *Editor) AddToList(key string, values ...string) {
	it, found := find(outline(e.text), key)
	if !found {
		e.SetList(key, values)
		return
	}
	for _, value := range values {
		e.appendElement(it, quote(value))
		it, _ = find(outline(e.text), key)
	}
}

// SetList replaces a top-level list, such as channels.
func (e *Editor) SetList(key string, values []string) { e.set([]string{key}, quoteList(values)) }

// AddRule appends a trust rule.
func (e *Editor) AddRule(rule Rule) { e.addBlock("trust", rule.fields()) }

// RemoveRules takes out the trust rules for which drop is true.
func (e *Editor) RemoveRules(drop func(Rule) bool) {
	removeBlocks(e, "trust", func(m *Manifest) []Rule { return m.Trust }, drop)
}

// AddException appends an exception to a scan rule.
func (e *Editor) AddException(exception Exception) {
	var f fields
	f.text("skill", string(exception.Skill))
	f.text("rule", exception.Rule)
	f.text("tree", string(exception.Tree))
	e.addBlock("exception", f)
}

// RemoveExceptions takes out the exceptions for which drop is true.
func (e *Editor) RemoveExceptions(drop func(Exception) bool) {
	removeBlocks(e, "exception", func(m *Manifest) []Exception { return m.Exceptions }, drop)
}

func removeBlocks[T any](e *Editor, name string, list func(*Manifest) []T, drop func(T) bool) {
	manifest, err := ParseUserManifest(e.text)
	if err != nil {
		e.err = cmp.Or(e.err, err)
		return
	}
	blocks := blocksOf(outline(e.text), name)
	for i, value := range slices.Backward(list(manifest)) {
		if !drop(value) {
			continue
		}
		if i >= len(blocks) {
			e.err = &ParseError{ManifestName, lineOfKey(e.text, []string{name}),
				fmt.Errorf("an entry cannot be removed from the inline list %s: write each as a [[%s]] table", name, name)}
			return
		}
		start := lineStart(e.text, blocks[i][0])
		if bytes.HasSuffix(e.text[:start], []byte(e.newline+e.newline)) {
			start -= len(e.newline)
		}
		e.splice(start, lineEnd(e.text, blocks[i][1]), "")
	}
}

func find(items []item, path ...string) (item, bool) {
	at := slices.IndexFunc(items, func(it item) bool { return slices.Equal(it.path, path) })
	if at < 0 {
		return item{}, false
	}
	return items[at], true
}

// set writes a top-level key, or a key of a top-level table.
func (e *Editor) set(path []string, value string) {
	items := outline(e.text)
	if it, found := find(items, path...); found {
		e.splice(it.valueStart, it.end, value)
		return
	}
	table, line := path[:len(path)-1], quoteKey(path[len(path)-1])+" = "+value
	siblings := slices.DeleteFunc(slices.Clone(items), func(it item) bool {
		if len(table) == 0 {
			return it.isHeader() || len(it.table) > 0
		}
		return !hasPrefix(it.path, table)
	})
	switch {
	case len(siblings) == 0 && len(table) == 0:
		e.insertFirst(items, line)
	case len(siblings) == 0:
		e.appendBlock("["+table[0]+"]", line)
	case len(table) > 0 && len(siblings[0].path) == 1 && siblings[0].valueKind == unstable.InlineTable:
		e.appendElement(siblings[0], line)
	default:
		last := siblings[len(siblings)-1]
		if len(table) > len(last.table) && !last.isHeader() {
			line = table[0] + "." + line
		}
		e.insertLines(lineEnd(e.text, last.end), indentAt(e.text, last.start)+line)
	}
}

// insertFirst puts the first top-level key above the first table and the
// comment that introduces it.
func (e *Editor) insertFirst(items []item, line string) {
	if len(items) == 0 {
		e.insertLines(len(e.text), line)
		return
	}
	at := lineStart(e.text, items[0].start)
	for at > 0 && bytes.HasPrefix(bytes.TrimSpace(e.text[lineStart(e.text, at-1):at]), []byte("#")) {
		at = lineStart(e.text, at-1)
	}
	e.insertLines(at, line, "")
}

// appendElement adds to the array or inline table that is the value of it.
func (e *Editor) appendElement(it item, element string) {
	last := lastSignificant(e.text, it.valueStart, it.end-1)
	comma, space, indent := ",", " ", indentAt(e.text, last)
	switch {
	case last == it.valueStart:
		comma, space, indent = "", "", indent+"  "
	case e.text[last] == ',':
		comma = ""
	}
	if next := lineEnd(e.text, last); next < it.end {
		e.insertLines(next, indent+element+",")
		space, element = "", ""
	}
	e.splice(last+1, last+1, comma+space+element)
}

func (e *Editor) addBlock(name string, f fields) {
	if it, found := find(outline(e.text), name); found && it.valueKind == unstable.Array {
		e.appendElement(it, f.inline())
		return
	}
	e.appendBlock(append([]string{"[[" + name + "]]"}, f...)...)
}

func (e *Editor) appendBlock(lines ...string) {
	if len(e.text) > 0 && !bytes.HasSuffix(e.text, []byte(e.newline+e.newline)) {
		lines = append([]string{""}, lines...)
	}
	e.insertLines(len(e.text), lines...)
}

func (e *Editor) insertLines(at int, lines ...string) {
	if at > 0 && e.text[at-1] != '\n' {
		lines = append([]string{""}, lines...)
	}
	e.splice(at, at, strings.Join(lines, "\n")+"\n")
}

func (e *Editor) splice(start, end int, text string) {
	e.text = slices.Concat(e.text[:start], []byte(strings.ReplaceAll(text, "\n", e.newline)), e.text[end:])
}
