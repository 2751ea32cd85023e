package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// references gives short references their full form.
type references struct {
	place          place
	manifest, user *lockfile.Manifest
	// chosen is [Options.Registry].
	chosen string
}

func (p *Project) references() references {
	return references{place: p.place, manifest: p.settings.manifest, user: p.settings.user, chosen: p.options.Registry}
}

// Namespace returns the registry that text names: a namespace as typed in
// Options.Dir, or the name of a registry. Empty text gives the default one:
// Options.Registry, else the manifest's, else SKILLPKG_REGISTRY, else the
// user's, else "local".
func (p *Project) Namespace(text string) (skill.Namespace, error) {
	return p.references().namespace(text)
}

// Namespaces returns the default registry and every named one.
func (p *Project) Namespaces() ([]skill.Namespace, error) {
	first, err := p.Namespace("")
	if err != nil || p.options.Registry != "" {
		return []skill.Namespace{first}, err
	}
	all := append([]skill.Namespace{first}, slices.Collect(maps.Values(p.settings.manifest.Registries))...)
	for _, namespace := range p.settings.user.Registries {
		all = append(all, p.references().ofUser(namespace))
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// Expand returns the full form of a reference as typed in Options.Dir. A bare
// name is the project's skill of that name, if it has one.
func (p *Project) Expand(ref skill.Ref) (skill.Ref, error) {
	lock, err := p.Lock()
	if err != nil {
		lock = emptyLock()
	}
	return p.references().typed(ref, lock)
}

func (r references) namespace(text string) (skill.Namespace, error) {
	text = cmp.Or(text, r.chosen)
	if text == "" {
		if namespace, ok := r.manifest.Registries[lockfile.DefaultRegistry]; ok {
			return namespace, nil
		}
		text = r.place.env.get("SKILLPKG_REGISTRY")
	}
	if namespace, ok := r.named(cmp.Or(text, lockfile.DefaultRegistry)); ok {
		return namespace, nil
	}
	if text == "" {
		return skill.LocalRegistry, nil
	}
	if err := skill.CheckAddress(text); err != nil {
		return "", err
	}
	namespace, err := skill.ParseRegistry(text)
	return skill.Namespace(r.place.rebased(skill.Source(namespace), r.place.workDir)), err
}

func (r references) named(name string) (skill.Namespace, bool) {
	if namespace, ok := r.manifest.Registries[name]; ok {
		return namespace, true
	}
	namespace, ok := r.user.Registries[name]
	return r.ofUser(namespace), ok
}

// ofUser rewrites a namespace of the user's own manifest as the project's would hold it.
func (r references) ofUser(namespace skill.Namespace) skill.Namespace {
	return skill.Namespace(r.place.rebased(skill.Source(namespace), r.place.env.configDir))
}

// typed expands a reference that the user typed.
func (r references) typed(ref skill.Ref, lock *lockfile.Lock) (skill.Ref, error) {
	ref.Source = r.place.rebased(ref.Source, r.place.workDir)
	if !isBare(ref) || r.chosen != "" {
		return r.short(ref, "")
	}
	listed, isListed := r.manifest.Skills[ref.Name]
	if !isListed {
		if entry, locked := lock.Skills[ref.Name]; locked && traitsOf(entry.Source).Artifacts {
			ref.Source = entry.Source
		}
		return r.short(ref, "")
	}
	known, _, err := r.listed(listed)
	if err != nil || !namesVersion(ref) {
		return known, err
	}
	traits := traitsOf(known.Source)
	if !traits.Ranges || !traits.Artifacts && ref.Range.IsZero() {
		return ref, fmt.Errorf("%s comes from %s, which has no such versions", ref.Name, known.Source)
	}
	known.Range, known.Tag, known.Digest, known.GitRef = ref.Range, ref.Tag, ref.Digest, ""
	return known, nil
}

func isBare(ref skill.Ref) bool { return ref.Name != "" && string(ref.Source) == ref.Name.Repository() }

func isShort(ref skill.Ref) bool { return ref.Source.Kind() == skill.Short }

// namesVersion reports whether a reference says which release it wants.
func namesVersion(ref skill.Ref) bool {
	return !ref.Range.IsZero() || ref.Tag != "" || ref.Digest != "" || ref.GitRef != ""
}

func traitsOf(source skill.Source) origin.Traits { return origin.KindOf(source).Traits() }

// short expands a short reference, and never searches: there is one place to look.
func (r references) short(ref skill.Ref, defaultRegistry skill.Namespace) (_ skill.Ref, err error) {
	if !isShort(ref) {
		return ref, nil
	}
	name, below, named := strings.Cut(string(ref.Source), "/")
	if !named {
		if defaultRegistry == "" {
			defaultRegistry, err = r.namespace("")
		}
		return ref.In(defaultRegistry), err
	}
	namespace, ok := r.named(name)
	if !ok {
		return ref, fmt.Errorf("no registry is named %q: add it under [registries], or write HOST/%s, github:%s or ./%s", name, ref.Source, ref.Source, ref.Source)
	}
	ref.Source = skill.Source(below)
	return ref.In(namespace), nil
}

// listed expands a reference of the manifest. It is portable if the manifest
// alone says what it means.
func (r references) listed(ref skill.Ref) (expanded skill.Ref, portable bool, err error) {
	if !isShort(ref) {
		return ref, true, nil
	}
	_, portable = r.manifest.Registries[registryOf(ref)]
	expanded, err = r.short(ref, r.manifest.Registries[lockfile.DefaultRegistry])
	return expanded, portable, err
}

// registryOf returns the name of the registry that a short reference goes by.
func registryOf(short skill.Ref) string {
	name, _, named := strings.Cut(string(short.Source), "/")
	if !named {
		return lockfile.DefaultRegistry
	}
	return name
}
