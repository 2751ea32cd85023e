package install

import (
	"maps"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// choices say which options hold for each skill of a lock: this person's, else
// the project's, else those of the sets that bring it.
type choices struct {
	manifest *lockfile.Manifest
	local    *lockfile.Local
	lock     *lockfile.Lock
	// parents is nil if no set has options to pass on.
	parents map[skill.Name][]skill.Name
}

func newChoices(manifest *lockfile.Manifest, local *lockfile.Local, lock *lockfile.Lock) choices {
	c := choices{manifest: manifest, local: local, lock: lock}
	chosen := slices.Collect(maps.Keys(manifest.Options))
	if local != nil {
		chosen = slices.AppendSeq(chosen, maps.Keys(local.Options))
	}
	if slices.ContainsFunc(chosen, func(name skill.Name) bool { return lock.Skills[name].Collection }) {
		c.parents = requirers(lock)
	}
	return c
}

func (c choices) of(name skill.Name) lockfile.Options {
	options := c.manifest.OptionsWith(c.local, name)
	if _, listed := c.manifest.Skills[name]; listed {
		return options
	}
	var sets []lockfile.Options
	for _, parent := range c.parents[name] {
		if c.lock.Skills[parent].Collection {
			sets = append(sets, c.manifest.OptionsWith(c.local, parent))
		}
	}
	if len(sets) == 0 {
		return options
	}
	// A member of several sets goes wherever any of them goes.
	if options.Enabled == nil && !slices.ContainsFunc(sets, func(set lockfile.Options) bool { return !set.Disabled() }) {
		options.Enabled = new(false)
	}
	if options.Agents == nil && !slices.ContainsFunc(sets, func(set lockfile.Options) bool { return set.Agents == nil }) {
		options.Agents = []string{}
		for _, set := range sets {
			options.Agents = append(options.Agents, set.Agents...)
		}
	}
	return options
}

// wantIn says what a directory should hold of a skill whose files have the hash
// installed. It reports false if the directory does not get the skill.
func wantIn(here place, dir agent.Target, entry lockfile.Entry, options lockfile.Options, installed skill.Sum) (target.Want, bool) {
	want := target.Want{Tree: installed, Source: entry.Source, Keep: options.Keep, Disabled: options.Disabled()}
	if entry.Editable && sourceFolder(here, entry) == confine.From(dir.Dir, string(entry.Name)) {
		want.InPlace, want.Disabled = true, false
		return want, true
	}
	return want, options.Agents == nil || servesAny(dir, options.Agents)
}

func servesAny(dir agent.Target, typed []string) bool {
	return slices.ContainsFunc(typed, func(text string) bool {
		known, err := agent.Lookup(text)
		return err == nil && slices.Contains(dir.Agents, known.ID)
	})
}

// sourceFolder returns the real path of a skill that comes from a folder.
func sourceFolder(here place, entry lockfile.Entry) string {
	return confine.Real(filepath.Join(here.path(entry.Source.Location()), filepath.FromSlash(entry.Path)))
}

// SkillOptions returns the options that hold for each skill of a lock: this
// person's, else the project's, else those of the sets that bring it.
func (p *Project) SkillOptions(lock *lockfile.Lock) func(skill.Name) lockfile.Options {
	return newChoices(p.settings.manifest, p.settings.local, lock).of
}

// EditableDirs returns the absolute paths of the editable skills' own folders.
func (p *Project) EditableDirs() ([]string, error) {
	old, err := p.stored()
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, entry := range old.lock.Sorted() {
		if entry.Editable {
			dirs = append(dirs, sourceFolder(p.place, entry))
		}
	}
	return dirs, nil
}

// KeepPatterns returns, by its absolute path, the keep patterns of each folder in
// which a skill is installed, or that is the source of an editable one.
func (p *Project) KeepPatterns() (map[string][]string, error) {
	if !p.Exists() {
		return nil, nil
	}
	lock, err := p.Lock()
	if err != nil {
		return nil, err
	}
	patterns := editableKeep(p.place, p.settings, lock)
	dirs, err := p.Dirs()
	for name, options := range p.settings.manifest.Options {
		for _, dir := range dirs {
			folder := filepath.Join(dir, string(name))
			patterns[folder] = append(patterns[folder], options.Keep...)
		}
	}
	return patterns, err
}

// editableKeep returns the keep patterns of the editable skills by their own folders.
func editableKeep(here place, settings *snapshot, lock *lockfile.Lock) map[string][]string {
	patterns := map[string][]string{}
	for name, options := range settings.manifest.Options {
		if entry := lock.Skills[name]; entry.Editable && len(options.Keep) > 0 {
			patterns[sourceFolder(here, entry)] = slices.Clone(options.Keep)
		}
	}
	return patterns
}
