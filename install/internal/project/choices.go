package project

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"skillpkg/internal/agent"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Choices returns the options that hold for each skill of a lock: this person's,
// else the project's, else those of the sets that bring it.
func (s *State) Choices(lock *lockfile.Lock) func(skill.Name) lockfile.Options {
	setsOf := map[skill.Name][]skill.Name{}
	for _, entry := range lock.Skills {
		if !entry.Collection {
			continue
		}
		for _, member := range entry.Requirements() {
			setsOf[member.Name] = append(setsOf[member.Name], entry.Name)
		}
	}
	return func(name skill.Name) lockfile.Options {
		options := s.Manifest.OptionsWith(s.Local, name)
		if _, listed := s.Manifest.Skills[name]; listed || len(setsOf[name]) == 0 {
			return options
		}
		var sets []lockfile.Options
		for _, set := range slices.Sorted(slices.Values(setsOf[name])) {
			sets = append(sets, s.Manifest.OptionsWith(s.Local, set))
		}
		return inherit(options, sets)
	}
}

// inherit sends a member of several sets wherever any of them goes.
func inherit(options lockfile.Options, sets []lockfile.Options) lockfile.Options {
	anyEnabled := slices.ContainsFunc(sets, func(set lockfile.Options) bool { return !set.Disabled() })
	if options.Enabled == nil && !anyEnabled {
		options.Enabled = new(false)
	}
	anyForAll := slices.ContainsFunc(sets, func(set lockfile.Options) bool { return set.Agents == nil })
	if options.Agents == nil && !anyForAll {
		options.Agents = []string{}
		for _, set := range sets {
			options.Agents = append(options.Agents, set.Agents...)
		}
	}
	return options
}

// Shared returns the project as everyone has it, without this person's own choices.
func (s *State) Shared() *State {
	shared := *s
	shared.Local = &lockfile.Local{}
	return &shared
}

// CheckAgents finds a misspelt agent, which would get nothing in silence.
func (s *State) CheckAgents() error {
	_, err := AgentIDs(slices.Concat(s.Manifest.Agents, s.Local.Agents))
	errs := []error{err}
	for _, all := range []map[skill.Name]lockfile.Options{s.Manifest.Options, s.Local.Options} {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if _, err := AgentIDs(all[name].Agents); err != nil {
				errs = append(errs, fmt.Errorf("[options.%s]: %w", name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// AgentIDs returns the id of each agent that was typed, once.
func AgentIDs(typed []string) ([]string, error) {
	var ids []string
	for _, text := range typed {
		known, err := agent.Lookup(text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, known.ID)
	}
	return missing(ids, nil), nil
}

// EditableDirs returns the absolute paths of the editable skills' own folders.
func (s *State) EditableDirs() (dirs []string) {
	for _, entry := range s.Locked().Sorted() {
		if entry.Editable {
			dirs = append(dirs, s.SourceFolder(entry))
		}
	}
	return dirs
}

// A KeepChange holds, by skill, the keep patterns that come and those that go.
type KeepChange struct{ Add, Drop map[skill.Name][]string }

// Of returns a skill's patterns after the change.
func (c KeepChange) Of(name skill.Name, before []string) []string {
	after := slices.DeleteFunc(slices.Clone(before), func(pattern string) bool { return slices.Contains(c.Drop[name], pattern) })
	return append(after, missing(c.Add[name], after)...)
}

// KeepPatterns returns, by its absolute path, the keep patterns of each folder in
// which a skill is installed, or that is the source of an editable one.
func (s *State) KeepPatterns(change KeepChange) map[string][]string {
	patterns := map[string][]string{}
	// Directories that cannot be told have had nothing installed.
	dirs, _ := s.Dirs()
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(change.Add)), maps.Keys(s.Manifest.Options)) {
		keep := change.Of(name, s.Manifest.Options[name].Keep)
		if len(keep) == 0 {
			continue
		}
		if entry := s.Locked().Skills[name]; entry.Editable {
			patterns[s.SourceFolder(entry)] = keep
		}
		for _, dir := range dirs {
			patterns[filepath.Join(dir, string(name))] = keep
		}
	}
	return patterns
}
