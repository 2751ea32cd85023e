package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Namespace returns the registry that text names: a namespace as the user typed it,
// or the name of a registry. Empty text gives the default one: [Search.Registry],
// else the manifest's, else SKILLPKG_REGISTRY, else the user's, else "local".
func (s *State) Namespace(text string) (skill.Namespace, error) {
	text = cmp.Or(text, s.ChosenRegistry)
	if text == "" {
		if namespace, ok := s.Manifest.Registries[lockfile.DefaultRegistry]; ok {
			return namespace, nil
		}
		text = s.Env.Get("SKILLPKG_REGISTRY")
	}
	if namespace, ok := s.named(cmp.Or(text, lockfile.DefaultRegistry)); ok {
		return namespace, nil
	}
	if text == "" {
		return skill.LocalRegistry, nil
	}
	if err := skill.CheckAddress(text); err != nil {
		return "", err
	}
	namespace, err := skill.ParseRegistry(text)
	return skill.Namespace(s.Rebased(skill.Source(namespace), s.WorkDir)), err
}

// Namespaces returns the default registry and every named one.
func (s *State) Namespaces() ([]skill.Namespace, error) {
	first, err := s.Namespace("")
	if err != nil || s.ChosenRegistry != "" {
		return []skill.Namespace{first}, err
	}
	all := slices.AppendSeq([]skill.Namespace{first}, maps.Values(s.Manifest.Registries))
	for _, namespace := range s.User.Registries {
		all = append(all, s.ofUser(namespace))
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (s *State) named(name string) (skill.Namespace, bool) {
	if namespace, ok := s.Manifest.Registries[name]; ok {
		return namespace, true
	}
	namespace, ok := s.User.Registries[name]
	return s.ofUser(namespace), ok
}

// ofUser rewrites a namespace of the user's own manifest as the project's would hold it.
func (s *State) ofUser(namespace skill.Namespace) skill.Namespace {
	return skill.Namespace(s.Rebased(skill.Source(namespace), s.Env.ConfigDir))
}

// Expand returns the full form of a reference that the user typed. A bare name is
// the project's skill of that name, if it has one.
func (s *State) Expand(ref skill.Ref) (skill.Ref, error) {
	ref.Source = s.Rebased(ref.Source, s.WorkDir)
	if !ref.IsBare() || s.ChosenRegistry != "" {
		return s.inFull(ref, "")
	}
	listed, isListed := s.Manifest.Skills[ref.Name]
	entry, isLocked := s.Locked().Skills[ref.Name]
	var known skill.Ref
	var err error
	switch {
	case isListed:
		known, err = s.ExpandListed(listed)
	case !isLocked:
		return s.inFull(ref, "")
	case origin.TraitsOf(entry.Source).Artifacts:
		ref.Source = entry.Source
		return s.inFull(ref, "")
	default:
		known = skill.Ref{Name: ref.Name, Source: entry.Source, Skill: entry.Path, GitRef: entry.Ref, Plugin: entry.Plugin}
		// The lock may be a stranger's, and a name is no consent to a folder.
		err = report.About(ref.Name, s.CheckSource(lockfile.Entry{Name: ref.Name, Source: entry.Source, Path: entry.Path}, s.Locked()))
	}
	if err != nil || !ref.NamesVersion() {
		return known, err
	}
	if ref.GitRef != "" && known.Source.Kind() == skill.Git {
		known.GitRef, known.Range = ref.GitRef, skill.Range{}
		return known, nil
	}
	traits := origin.TraitsOf(known.Source)
	if !traits.Ranges || !traits.Artifacts && ref.Range.IsZero() {
		return ref, fmt.Errorf("%s comes from %s, which has no such versions", ref.Name, known.Source)
	}
	known.Range, known.Tag, known.Digest, known.GitRef = ref.Range, ref.Tag, ref.Digest, ""
	return known, nil
}

// inFull expands a short reference, and never searches: there is one place to look.
func (s *State) inFull(ref skill.Ref, defaultRegistry skill.Namespace) (_ skill.Ref, err error) {
	if !ref.IsShort() {
		return ref, nil
	}
	name, below, named := strings.Cut(string(ref.Source), "/")
	if !named {
		if defaultRegistry == "" {
			defaultRegistry, err = s.Namespace("")
		}
		return ref.In(defaultRegistry), err
	}
	namespace, ok := s.named(name)
	if !ok {
		return ref, fmt.Errorf("no registry is named %q: add it under [registries], or write HOST/%s, github:%s or ./%s", name, ref.Source, ref.Source, ref.Source)
	}
	ref.Source = skill.Source(below)
	return ref.In(namespace), nil
}

// ExpandListed returns the full form of a reference of the manifest.
func (s *State) ExpandListed(ref skill.Ref) (skill.Ref, error) {
	return s.inFull(ref, s.Manifest.Registries[lockfile.DefaultRegistry])
}

func (s *State) expandRoots() map[skill.Name]skill.Ref {
	roots := make(map[skill.Name]skill.Ref, len(s.Manifest.Skills))
	for name, listed := range s.Manifest.Skills {
		// A reference that cannot be expanded is among the incomplete ones.
		roots[name], _ = s.ExpandListed(listed)
	}
	return roots
}

// Incomplete returns the skills of which the manifest alone does not say where they come from.
func (s *State) Incomplete() (names []skill.Name) {
	for name, ref := range s.Manifest.Skills {
		_, isNamed := s.Manifest.Registries[registryOf(ref)]
		if ref.IsShort() && !isNamed || ref.GitPage != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// registryOf returns the name of the registry that a short reference goes by.
func registryOf(short skill.Ref) string {
	name, _, named := strings.Cut(string(short.Source), "/")
	if !named {
		return lockfile.DefaultRegistry
	}
	return name
}

// SetRegistry names a registry, or with no namespace takes the name away. The
// short references that went by it are written in full, and so keep their source.
func (d *Draft) SetRegistry(name string, namespace skill.Namespace) {
	if current, named := d.Manifest.Registries[name]; named && current != namespace {
		for _, listed := range d.Stored.Manifest.Skills {
			if listed.IsShort() && registryOf(listed) == name {
				d.SetSkill(d.Roots[listed.Name])
			}
		}
	}
	if namespace == "" {
		delete(d.Manifest.Registries, name)
		d.manifestFile.add(func(e *lockfile.Editor) { e.RemoveRegistry(name) })
		return
	}
	d.Manifest.Registries[name] = namespace
	d.manifestFile.add(func(e *lockfile.Editor) { e.SetRegistry(name, namespace) })
}

// Agreed returns the test of whether the manifest names a source in any way.
func (s *State) Agreed() func(skill.Source) bool {
	ofRoots := Set[skill.Namespace]{}
	for _, root := range s.Roots {
		ofRoots[origin.NamespaceOf(root.Source)] = true
	}
	named := slices.Concat(s.Manifest.AcceptedSources, s.Manifest.AllowedSources, slices.Collect(maps.Values(s.Manifest.Registries)))
	for _, rule := range s.Manifest.Trust {
		named = append(named, skill.Namespace(rule.Namespace))
	}
	return func(source skill.Source) bool {
		return ofRoots[origin.NamespaceOf(source)] || trust.Covers(named, source)
	}
}

// NewSource reports that a skill leads to a namespace that is new to the project,
// and that has not been contacted.
func NewSource(by skill.Name, source skill.Source) error {
	namespace := origin.NamespaceOf(source)
	fix := report.Pass("to let skillpkg contact it,", "--accept-source", string(namespace)).Asking("Contact it?")
	message := fmt.Sprintf("%s requires %s, and %s is new to this project", by, source, namespace)
	return report.About(by, report.Refusal(report.NewSource, message, fix))
}

// SourceMoved reports a listed skill that would come from somewhere else.
func SourceMoved(name skill.Name, from, to skill.Source, more ...report.Fix) error {
	message := fmt.Sprintf("%s comes from %s, and would now come from %s", name, from, to)
	return report.About(name, report.Refusal(report.Moved, message, more...))
}

// UpstreamRef returns a root under the name that its source knows.
func (s *State) UpstreamRef(name skill.Name) skill.Ref {
	ref := s.Roots[name]
	ref.Name = cmp.Or(skill.Name(s.Manifest.Options[name].RenamedFrom), name)
	ref.Definition = s.Manifest.Options[name].Definition
	return ref
}
