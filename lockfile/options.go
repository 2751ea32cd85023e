package lockfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"skillpkg/skill"
)

// Options say how a project adapts one skill. They are the table
// [options.NAME], and the zero value changes nothing.
type Options struct {
	// Patch is the digest of the file at [PatchPath].
	Patch string `toml:"patch" json:"patch,omitempty"`
	// Keep names the files that belong to each machine, in .gitignore syntax.
	Keep []string `toml:"keep" json:"keep,omitempty"`
	// Agents, if not nil, are the only agents that get the skill.
	Agents []string `toml:"agents" json:"agents,omitempty"`
	// Enabled is nil when the key is absent. See [Options.Disabled].
	Enabled *bool `toml:"enabled" json:"enabled,omitempty"`
	// RenamedFrom is the name that the skill states upstream. It is no
	// [skill.Name], since it may be one that no folder can have.
	RenamedFrom string `toml:"renamed-from" json:"renamed_from,omitempty"`
	// Editable installs whatever the skill's folder holds at the time.
	Editable bool `toml:"editable" json:"editable,omitempty"`
	// AllowHooks is the digest of the hooks that were agreed to, and of what they can run.
	AllowHooks string `toml:"allow-hooks" json:"allow_hooks,omitempty"`
	// Definition is a plugin's entry in the marketplace that led to its source, in JSON.
	Definition string `toml:"definition" json:"definition,omitempty"`
	// Marketplace is the reference to that entry, which an update follows.
	Marketplace string `toml:"marketplace" json:"marketplace,omitempty"`
}

// Disabled reports whether the skill stays out of the skills directories.
func (o Options) Disabled() bool { return o.Enabled != nil && !*o.Enabled }

func (o Options) clone() Options {
	o.Keep = slices.Clone(o.Keep)
	o.Agents = slices.Clone(o.Agents)
	if o.Enabled != nil {
		o.Enabled = new(*o.Enabled)
	}
	return o
}

// PatchDir is the folder beside the manifest that holds the patches.
const PatchDir = "skillpkg.patches"

// PatchPath returns the slash-separated path of a skill's patch, from the
// manifest's folder.
func PatchPath(name skill.Name) string { return PatchDir + "/" + string(name) + ".patch" }

// Local holds one person's choices in a project, from the file [LocalName].
// None of them changes the lock.
type Local struct {
	// Agents are served as well as the manifest's.
	Agents []string
	// Options sets Enabled and Agents alone.
	Options map[skill.Name]Options
}

type localDocument struct {
	Agents  []string           `toml:"agents"`
	Options map[string]Options `toml:"options"`
}

// ParseLocal reads a person's choices. Empty data chooses nothing.
func ParseLocal(data []byte) (*Local, error) {
	var document localDocument
	text, err := decodeSettings(LocalName, data, &document)
	if err != nil {
		return nil, err
	}
	reader := manifestReader{file: LocalName, text: text}
	local := &Local{Agents: document.Agents, Options: reader.options(document.Options)}
	for _, it := range outline(text) {
		isOption := len(it.path) == 3 && it.path[0] == "options"
		if isOption && it.path[2] != "enabled" && it.path[2] != "agents" {
			reader.fail(lineAt(text, it.start), fmt.Errorf("%s holds for the whole project: set it in %s", it.path[2], ManifestName))
		}
	}
	if reader.first != nil {
		return nil, reader.first
	}
	return local, nil
}

// OptionsWith returns a skill's options, with a person's own choices in place
// of the project's. local may be nil.
func (m *Manifest) OptionsWith(local *Local, name skill.Name) Options {
	options := m.Options[name]
	if local == nil {
		return options
	}
	own := local.Options[name]
	if own.Enabled != nil {
		options.Enabled = own.Enabled
	}
	if own.Agents != nil {
		options.Agents = own.Agents
	}
	return options
}

// options returns nil for a file that has none.
func (r *manifestReader) options(tables map[string]Options) map[skill.Name]Options {
	if len(tables) == 0 {
		return nil
	}
	all := make(map[skill.Name]Options, len(tables))
	for _, key := range slices.Sorted(maps.Keys(tables)) {
		name, err := skill.ParseName(key)
		if _, repeated := all[name]; err == nil && repeated {
			err = fmt.Errorf("the options of %s are given twice", name)
		}
		r.check(err, "options", key)
		r.checkOptions(key, tables[key])
		all[name] = tables[key]
	}
	return all
}

func (r *manifestReader) checkOptions(key string, options Options) {
	if options.Patch != "" && !skill.IsDigest(options.Patch) {
		r.check(errors.New(`patch holds the digest of the patch file: "sha256:" and 64 hex digits`), "options", key, "patch")
	}
	if options.AllowHooks != "" && !skill.IsDigest(options.AllowHooks) {
		r.check(errors.New("allow-hooks holds a digest: delete the line, and `skillpkg install --allow-hooks NAME` writes it"), "options", key, "allow-hooks")
	}
	if options.Definition != "" && json.Unmarshal([]byte(options.Definition), new(map[string]any)) != nil {
		r.check(errors.New("definition holds a marketplace's entry, which is a JSON object"), "options", key, "definition")
	}
	if options.Marketplace != "" {
		_, err := skill.ParseRef(options.Marketplace)
		r.check(err, "options", key, "marketplace")
	}
	if options.Patch != "" && options.Editable {
		r.check(errors.New("an editable skill takes no patch: edit its own folder"), "options", key, "patch")
	}
	if strings.ContainsFunc(options.RenamedFrom, unicode.IsControl) {
		r.check(errors.New("renamed-from holds a control character"), "options", key, "renamed-from")
	}
	for i, pattern := range options.Keep {
		if strings.TrimSpace(pattern) == "" || strings.ContainsFunc(pattern, unicode.IsControl) {
			err := fmt.Errorf(`%q is no pattern: write one such as "data/" or ".env", with forward slashes`, pattern)
			r.fail(lineOfElement(r.text, i, "options", key, "keep"), err)
			return
		}
	}
}

// checkEditable refuses an editable skill that has no folder to edit.
func (r *manifestReader) checkEditable(m *Manifest, tables map[string]Options) {
	for key, options := range tables {
		name, _ := skill.ParseName(key)
		ref, wanted := m.Skills[name]
		if options.Editable && wanted && ref.Source.Kind() != skill.Path {
			r.check(fmt.Errorf("only a skill in a folder can be editable, and %s comes from %s", name, ref.Source), "options", key, "editable")
		}
	}
}
