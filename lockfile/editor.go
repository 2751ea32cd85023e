package lockfile

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"skillpkg/internal/bom"
	"skillpkg/skill"
)

// An Editor changes a manifest by splicing its text, so that comments, order
// and line ends stay as the user left them.
//
// Changes to skills and options, and new rules and exceptions, are collected
// and spliced in together, so thousands of them cost one pass over the file.
// Each of the other methods reads the whole file.
type Editor struct {
	text    []byte
	before  []byte
	bom     string
	newline string
	err     error
	// validate reads the file as its users will.
	validate func([]byte) error

	options map[skill.Name]Options
	// pending holds the changes that are not yet in text, and pendingAt the
	// place among them of the change to each key.
	pending   []change
	pendingAt map[string]int
}

// Edit starts from the bytes of a manifest, which are empty for a new one.
// A file in UTF-16 becomes UTF-8.
func Edit(data []byte) *Editor {
	return newEditor(ManifestName, data, func(text []byte) error {
		_, err := ParseUserManifest(text)
		return err
	})
}

// EditLocal is [Edit] for a person's own choices, which [ParseLocal] reads.
func EditLocal(data []byte) *Editor {
	return newEditor(LocalName, data, func(text []byte) error {
		_, err := ParseLocal(text)
		return err
	})
}

func newEditor(file string, data []byte, validate func([]byte) error) *Editor {
	e := &Editor{before: data, newline: "\n", validate: validate, options: map[skill.Name]Options{}, pendingAt: map[string]int{}}
	var document manifestDocument
	text, err := decodeSettings(file, data, &document)
	if err != nil {
		// The edits assume that each key holds its type of value, so they get no text.
		e.err = err
		return e
	}
	e.text = bytes.Clone(text)
	for key, options := range document.Options {
		name, _ := skill.ParseName(key)
		e.options[name] = options
	}
	if bytes.HasPrefix(data, []byte(bom.UTF8)) {
		e.bom = bom.UTF8
	}
	if bytes.Contains(text, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	return e
}

// Bytes returns the edited manifest, after checking that it can be read.
func (e *Editor) Bytes() ([]byte, error) {
	if e.err != nil {
		return nil, e.err
	}
	e.flush()
	if err := e.validate(e.text); err != nil {
		// An older fault is given with its line in the file as the user has it.
		return nil, cmp.Or(e.validate(e.before), err)
	}
	return append([]byte(e.bom), e.text...), nil
}

// SetSkill adds the skill ref.Name, or replaces its reference.
func (e *Editor) SetSkill(ref skill.Ref) {
	e.queue(change{path: []string{tableOf(!ref.Plugin), string(ref.Name)}})
	e.queue(change{path: []string{tableOf(ref.Plugin), string(ref.Name)}, value: quote(ref.Target())})
}

// RemoveSkill takes a skill out, together with the comment on its line. Its
// options stay, since another skill may still require it.
func (e *Editor) RemoveSkill(name skill.Name) {
	e.queue(change{path: []string{"skills", string(name)}})
	e.queue(change{path: []string{"plugins", string(name)}})
}

// ChangeOptions lets edit change a skill's options. Only the keys that it
// changes are written, and a table that is left empty is removed.
func (e *Editor) ChangeOptions(name skill.Name, edit func(*Options)) {
	old := e.options[name]
	wanted := old.clone()
	edit(&wanted)
	e.options[name] = wanted

	oldValues, newValues := old.values(), wanted.values()
	if oldValues == newValues {
		return
	}
	for i, key := range optionKeys {
		if newValues[i] == oldValues[i] {
			continue
		}
		next := change{path: []string{"options", string(name), key}, value: newValues[i]}
		if key == "keep" {
			next.elements = wanted.Keep
		}
		e.queue(next)
	}
	e.queue(change{path: []string{"options", string(name)}, keepsTable: newValues != Options{}.values()})
}

// RemoveOptions takes out all of a skill's options.
func (e *Editor) RemoveOptions(name skill.Name) {
	e.ChangeOptions(name, func(options *Options) { *options = Options{} })
}

var optionKeys = [...]string{"renamed-from", "editable", "patch", "keep", "agents", "enabled", "allow-hooks", "definition", "marketplace"}

// values returns the TOML of each of optionKeys, which is empty for a key that is not set.
func (o Options) values() [len(optionKeys)]string {
	var editable, keep, agents, enabled string
	if o.Editable {
		editable = "true"
	}
	if len(o.Keep) > 0 {
		keep = quoteList(o.Keep)
	}
	if o.Agents != nil {
		agents = quoteList(o.Agents)
	}
	if o.Enabled != nil {
		enabled = strconv.FormatBool(*o.Enabled)
	}
	text := func(value string) string {
		if value == "" {
			return ""
		}
		return quote(value)
	}
	return [...]string{text(o.RenamedFrom), editable, text(o.Patch), keep, agents, enabled, text(o.AllowHooks), text(o.Definition), text(o.Marketplace)}
}

// SetRegistry names a registry, a git repository or a site.
func (e *Editor) SetRegistry(name string, namespace skill.Namespace) {
	e.queue(change{path: []string{"registries", name}, value: quote(string(namespace))})
}

// RemoveRegistry takes a name out of [registries].
func (e *Editor) RemoveRegistry(name string) {
	e.queue(change{path: []string{"registries", name}})
}

// SetText sets a top-level string, such as workspace.
func (e *Editor) SetText(key, value string) {
	e.applyAlone(change{path: []string{key}, value: quote(value)})
}

// SetTrue sets a top-level switch, such as gitignore.
func (e *Editor) SetTrue(key string) {
	e.applyAlone(change{path: []string{key}, value: "true"})
}

// SetList replaces a top-level list, such as channels.
func (e *Editor) SetList(key string, values []string) {
	e.applyAlone(change{path: []string{key}, value: quoteList(values)})
}

// AddToList appends to a top-level list, such as agents, creating it if need be.
func (e *Editor) AddToList(key string, values ...string) {
	e.flush()
	list, _ := newLayout(e.text).find(key)
	all := append(list.texts(), values...)
	e.applyAlone(change{path: []string{key}, value: quoteList(all), elements: all})
}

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
	f.text("files", exception.Files)
	e.addBlock("exception", f)
}

// RemoveExceptions takes out the exceptions for which drop is true.
func (e *Editor) RemoveExceptions(drop func(Exception) bool) {
	removeBlocks(e, "exception", func(m *Manifest) []Exception { return m.Exceptions }, drop)
}

func (e *Editor) addBlock(name string, f fields) {
	e.pending = append(e.pending, change{path: []string{name}, block: append(fields{}, f...)})
}

func removeBlocks[T any](e *Editor, name string, list func(*Manifest) []T, drop func(T) bool) {
	e.flush()
	manifest, err := ParseUserManifest(e.text)
	if err != nil {
		e.err = cmp.Or(e.err, err)
		return
	}
	blocks := blocksOf(outline(e.text), name)
	var splices []splice
	for i, value := range list(manifest) {
		if !drop(value) {
			continue
		}
		if i >= len(blocks) {
			e.err = &ParseError{ManifestName, lineOfKey(e.text, []string{name}),
				fmt.Errorf("an entry cannot be removed from the inline list %s: write each as a [[%s]] table", name, name)}
			return
		}
		splices = append(splices, splice{start: blockStart(e.text, blocks[i][0]), end: lineEnd(e.text, blocks[i][1])})
	}
	e.text = applySplices(e.text, e.newline, splices)
}

// queue records a change, in place of an earlier one to the same key.
func (e *Editor) queue(next change) {
	key := pathKey(next.path)
	if at, queued := e.pendingAt[key]; queued {
		e.pending[at] = next
		return
	}
	e.pendingAt[key] = len(e.pending)
	e.pending = append(e.pending, next)
}

// applyAlone is for top-level keys, whose place depends on the tables before them.
func (e *Editor) applyAlone(next change) {
	e.flush()
	e.queue(next)
	e.flush()
}

func (e *Editor) flush() {
	if len(e.pending) == 0 {
		return
	}
	e.text = applyChanges(e.text, e.newline, e.pending)
	e.pending = nil
	clear(e.pendingAt)
}
