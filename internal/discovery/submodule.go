package discovery

import (
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Submodule is a folder whose files are in another repository.
type Submodule struct {
	Path   string
	Commit string
	// Address is as .gitmodules gives it, or "" if that does not.
	Address string
}

// Reference returns the submodule's repository at its commit. An address that
// starts with a dot is relative to the repository that holds the submodule.
func (s Submodule) Reference(holder skill.Source) (skill.Ref, error) {
	address := s.Address
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		base := holder.Location()
		for strings.HasPrefix(address, "../") {
			address = address[len("../"):]
			base = base[:max(strings.LastIndexAny(strings.TrimSuffix(base, "/"), "/:")+1, 0)]
		}
		if !strings.HasSuffix(base, ":") {
			base = strings.TrimSuffix(base, "/") + "/"
		}
		address = base + path.Clean(address)
	} else if path.IsAbs(address) {
		address = "file://" + address
	}
	ref, err := skill.ParseRefFor("", "git+"+address)
	return skill.Ref{Source: ref.Source, GitRef: s.Commit}, err
}

// submodules returns every submodule, sorted by path.
func (l *Listing) submodules() []Submodule {
	addresses := submoduleAddresses(string(l.Manifests[modulesFile]))
	var list []Submodule
	for _, folder := range slices.Sorted(maps.Keys(l.Submodules)) {
		list = append(list, Submodule{folder, l.Submodules[folder], addresses[folder]})
	}
	return list
}

// submoduleAt returns the submodule that holds a path, and the path within it.
func (l *Listing) submoduleAt(name string) (module Submodule, inside string, found bool) {
	for _, module := range l.submodules() {
		if inside, ok := slash.Below(module.Path, name); ok {
			return module, inside, true
		}
	}
	return Submodule{}, "", false
}

// submoduleAddresses reads the path and the url of each section of .gitmodules.
func submoduleAddresses(text string) map[string]string {
	addresses := map[string]string{}
	section := map[string]string{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = map[string]string{}
		}
		key, value, _ := strings.Cut(line, "=")
		section[strings.ToLower(strings.TrimSpace(key))] = strings.Trim(strings.TrimSpace(value), `"`)
		if section["path"] != "" && section["url"] != "" {
			addresses[path.Clean(section["path"])] = section["url"]
		}
	}
	return addresses
}
