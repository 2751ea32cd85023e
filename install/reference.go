package install

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Namespace returns the registry that text names: a namespace as typed in
// Options.Dir, or the name of a registry. Empty text gives the default one:
// Options.Registry, else the manifest's, else SKILLPKG_REGISTRY, else the
// user's, else "local".
func (p *Project) Namespace(text string) (skill.Namespace, error) {
	if text = cmp.Or(text, p.options.Registry); text == "" {
		if namespace, ok := p.manifest.Registries[lockfile.DefaultRegistry]; ok {
			return namespace, nil
		}
		text = p.env.get("SKILLPKG_REGISTRY")
	}
	if namespace, ok := p.namedRegistry(cmp.Or(text, lockfile.DefaultRegistry)); ok {
		return namespace, nil
	}
	if text == "" {
		return skill.LocalRegistry, nil
	}
	namespace, err := skill.ParseNamespace(text)
	return skill.Namespace(p.rebased(skill.Source(namespace), p.options.Dir)), err
}

// Namespaces returns the default registry and every named one.
func (p *Project) Namespaces() ([]skill.Namespace, error) {
	first, err := p.Namespace("")
	if err != nil || p.options.Registry != "" {
		return []skill.Namespace{first}, err
	}
	all := append([]skill.Namespace{first}, slices.Collect(maps.Values(p.manifest.Registries))...)
	for _, namespace := range p.user.Registries {
		all = append(all, skill.Namespace(p.rebased(skill.Source(namespace), p.env.configDir)))
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (p *Project) namedRegistry(name string) (skill.Namespace, bool) {
	if namespace, ok := p.manifest.Registries[name]; ok {
		return namespace, true
	}
	namespace, ok := p.user.Registries[name]
	return skill.Namespace(p.rebased(skill.Source(namespace), p.env.configDir)), ok
}

func (p *Project) mirrors() map[skill.Namespace]skill.Namespace {
	mirrors := map[skill.Namespace]skill.Namespace{}
	for from, to := range p.user.Mirrors {
		mirrors[from] = skill.Namespace(p.rebased(skill.Source(to), p.env.configDir))
	}
	return mirrors
}

// rebased rewrites a path or layout, given from the folder base, as the
// manifest holds it: from the manifest's folder.
func (p *Project) rebased(source skill.Source, base string) skill.Source {
	switch source.Kind() {
	case skill.Path:
		return skill.PathSource(p.portablePath(source.Location(), base))
	case skill.Layout:
		return skill.Source("oci:" + p.portablePath(source.Location(), base))
	}
	return source
}

// portablePath keeps a path absolute where a relative one would not survive
// moving the project.
func (p *Project) portablePath(path, base string) string {
	absolute := pathFrom(base, path)
	if filepath.IsAbs(filepath.FromSlash(path)) && within(p.dir, realPath(absolute)) {
		absolute = realPath(absolute)
	}
	fixed := filepath.IsAbs(filepath.FromSlash(path)) || p.isGlobal() || base == p.env.configDir
	relative, err := filepath.Rel(p.dir, absolute)
	if err != nil || fixed && !within(p.dir, absolute) {
		return filepath.ToSlash(absolute)
	}
	return filepath.ToSlash(relative)
}

// Expand returns the full form of a reference as typed in Options.Dir. A bare
// name is the project's skill of that name, if it has one.
func (p *Project) Expand(ref skill.Ref) (skill.Ref, error) {
	ref.Source = p.rebased(ref.Source, p.options.Dir)
	if !isBare(ref) || p.options.Registry != "" {
		return p.expandShort(ref, "")
	}
	known, ok := p.manifest.Skills[ref.Name]
	if !ok {
		if lock, err := p.Lock(); err == nil && lock.Skills[ref.Name].Source.IsOCI() {
			ref.Source = lock.Skills[ref.Name].Source
		}
		return p.expandShort(ref, "")
	}
	known, _, err := p.expandListed(known)
	if err != nil || ref.Range.IsZero() && ref.Tag == "" && ref.Digest == "" {
		return known, err
	}
	if kind := known.Source.Kind(); kind == skill.Path || kind == skill.Git && ref.Range.IsZero() {
		return ref, fmt.Errorf("%s comes from %s, which has no such versions", ref.Name, known.Source)
	}
	known.Range, known.Tag, known.Digest, known.GitRef = ref.Range, ref.Tag, ref.Digest, ""
	return known, nil
}

func isBare(ref skill.Ref) bool { return ref.Name != "" && string(ref.Source) == ref.Name.Repository() }

// expandShort abbreviates, and never searches: there is one place to look.
func (p *Project) expandShort(ref skill.Ref, defaultRegistry skill.Namespace) (_ skill.Ref, err error) {
	if ref.Source.Kind() != skill.Short {
		return ref, nil
	}
	name, below, named := strings.Cut(string(ref.Source), "/")
	if !named {
		if defaultRegistry == "" {
			defaultRegistry, err = p.Namespace("")
		}
		ref.Source = defaultRegistry.Join(name)
		return ref, err
	}
	namespace, ok := p.namedRegistry(name)
	if !ok {
		return ref, fmt.Errorf("no registry is named %q: add it under [registries], or write HOST/%s, github:%s or ./%s", name, ref.Source, ref.Source, ref.Source)
	}
	ref.Source = namespace.Join(below)
	return ref, nil
}

// expandListed expands a reference of the manifest. It is portable if the
// manifest alone says what it means.
func (p *Project) expandListed(ref skill.Ref) (expanded skill.Ref, portable bool, err error) {
	if ref.Source.Kind() != skill.Short {
		return ref, true, nil
	}
	name, _, named := strings.Cut(string(ref.Source), "/")
	if !named {
		name = lockfile.DefaultRegistry
	}
	_, portable = p.manifest.Registries[name]
	expanded, err = p.expandShort(ref, p.manifest.Registries[lockfile.DefaultRegistry])
	return expanded, portable, err
}

// shown returns a path as the user would type it.
func (p *Project) shown(path string) string {
	if relative, err := filepath.Rel(p.options.Dir, path); err == nil && within(p.dir, path) && !p.isGlobal() {
		return relative
	}
	return path
}
