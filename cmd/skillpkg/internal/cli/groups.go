package cli

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/cmd/skillpkg/internal/typed"
	"skillpkg/install/query"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// groupHelp ends the help of each command that takes groups.
const groupHelp = `

In place of a name it takes a pattern in quotes, such as 'hook-*', or a source,
such as acme/skills.`

// group returns the project's skills that names, patterns and sources stand for. It uses no network.
func (p *openProject) group(args []string) ([]skill.Name, error) {
	return p.groupAmong(p.known(), args)
}

// lockedNames are sorted. A lock that cannot be read has none.
func (p *openProject) lockedNames() []string {
	return report.Strings(slices.Sorted(maps.Keys(p.Locked().Skills)))
}

// known returns the skills of the manifest and the lock.
func (p *openProject) known() []skill.Name {
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.Roots)), maps.Keys(p.Locked().Skills))
	slices.Sort(names)
	return slices.Compact(names)
}

// groupAmong lets patterns and sources match only the candidates. A name stands for
// itself, since each command knows best what to say of one that it cannot use.
func (p *openProject) groupAmong(candidates []skill.Name, args []string) (names []skill.Name, _ error) {
	seen := map[skill.Name]bool{}
	for _, arg := range args {
		matched, err := p.matching(candidates, arg)
		if err != nil {
			return nil, err
		}
		for _, name := range matched {
			if !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
	}
	return names, nil
}

func (p *openProject) matching(candidates []skill.Name, arg string) ([]skill.Name, error) {
	isSource := strings.ContainsAny(arg, `/\:`)
	isPattern := strings.ContainsAny(arg, "*?[") && !slices.Contains(candidates, skill.Name(arg))
	if !isSource && !isPattern {
		return parseNames([]string{arg})
	}
	matches, err := matchesPattern(arg)
	if isSource {
		matches, err = p.matchesSource(arg)
	}
	switch {
	case err != nil:
		return nil, usageError{err}
	case !p.Exists():
		_, err := p.ProjectLock()
		return nil, err
	}
	matched := slices.DeleteFunc(slices.Clone(candidates), func(name skill.Name) bool { return !matches(name) })
	if len(matched) == 0 {
		return nil, &noMatchError{arg}
	}
	return matched, nil
}

// A noMatchError reports a pattern or a source that stands for no skill.
type noMatchError struct{ arg string }

func (e *noMatchError) Error() string { return e.Unwrap().Error() }

func (e *noMatchError) Unwrap() error {
	// The address may hold a secret, since remove is how one is got rid of.
	shown := e.arg
	if skill.CheckAddress(shown) != nil {
		shown = "that address"
	}
	return report.Failure(report.NotInstalled, "no skill of this project matches "+shown, report.Run[string]("", "list").Then(" shows the skills that there are"))
}

func matchesPattern(pattern string) (func(skill.Name) bool, error) {
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, errors.New(pattern + " is no pattern: write one such as 'hook-*'")
	}
	return func(name skill.Name) bool {
		matched, _ := path.Match(pattern, string(name))
		return matched
	}, nil
}

// matchesSource takes a source as install does, or a namespace above several.
func (p *openProject) matchesSource(text string) (func(skill.Name) bool, error) {
	reading, err := typed.Parse(text, typed.Surroundings{Registries: p.registryNames()})
	ref := reading.Ref
	if err == nil {
		ref, err = p.Expand(ref)
	} else if namespace, prefixErr := skill.ParseSourcePrefix(text); prefixErr == nil {
		ref, err = skill.Ref{Source: skill.Source(namespace)}, nil
	}
	return func(name skill.Name) bool {
		entry, root := p.Locked().Skills[name], p.Roots[name]
		onRef := ref.GitRef == "" || ref.GitRef == cmp.Or(root.GitRef, entry.Ref)
		source := cmp.Or(entry.Source, root.Source)
		isFromThere := ref.Source.Same(source) || skill.Namespace(ref.Source).Contains(source)
		return isFromThere && onRef && selects(cmp.Or(ref.Skill, pageFolder(ref)), entry)
	}, err
}

// pageFolder returns what follows the branch in an address that was pasted from a forge.
func pageFolder(ref skill.Ref) string {
	_, folder, _ := strings.Cut(ref.GitPage, "/")
	return folder
}

// selects reports whether what follows a repository is an entry's name, or a folder that holds it.
func selects(selector string, entry lockfile.Entry) bool {
	isNamed, _ := path.Match(selector, entry.UpstreamName())
	return isNamed || slash.Within(strings.TrimSuffix(selector, "/"), entry.Path)
}

func (p *openProject) registryNames() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(p.Manifest.Registries)), maps.Keys(p.User.Registries))
}

// filter returns the test of whether a skill is in a group. With no arguments, each is.
func (p *openProject) filter(args []string) (func(skill.Name) bool, error) {
	names, err := p.group(args)
	isNamed := map[skill.Name]bool{}
	for _, name := range names {
		if _, listed := p.Roots[name]; !listed && p.Locked().Skills[name].Name == "" {
			return nil, query.NotInstalled(name)
		}
		isNamed[name] = true
	}
	return func(name skill.Name) bool { return len(args) == 0 || isNamed[name] }, err
}

// holderOf returns the user's own manifest for a name that only it has, and else the project.
func (a *app) holderOf(project *openProject, name string) *openProject {
	if a.options.Registry != "" || slices.Contains(project.known(), skill.Name(name)) {
		return project
	}
	own, err := a.openOwn()
	if err != nil || !slices.Contains(own.known(), skill.Name(name)) {
		return project
	}
	a.noteOwnSkill(name)
	return own
}

func (a *app) noteOwnSkill(name string) {
	a.console.note(name + " is not in this project, so your own (-g) is used.")
}

// withOwnSkills says where a project lacks a skill that the user's own manifest has.
// A command never changes those without -g.
func (a *app) withOwnSkills(err error, project *openProject) error {
	if project.IsGlobal() || !report.Is(err, report.NotInstalled) || flagOf(a.command, "-g") == nil {
		return err
	}
	own, openErr := a.openOwn()
	if openErr != nil {
		return err
	}
	failures := report.Split(err)
	for i, failure := range failures {
		note := report.Of(failure)
		isOwn := slices.Contains(own.known(), note.Skill) && !slices.Contains(project.known(), note.Skill)
		if unmatched, ok := errors.AsType[*noMatchError](failure); ok {
			_, missing := own.matching(own.known(), unmatched.arg)
			isOwn = missing == nil
		}
		if isOwn && note.Kind == report.NotInstalled {
			note.Message += ", but your own manifest has it"
			note.Fixes = []report.Fix{report.Pass("to work on your own skills,", "-g").Replacing("--local")}
			failures[i] = &note
		}
	}
	return errors.Join(failures...)
}
