package discovery

import (
	"path"
	"slices"

	"skillpkg/internal/plugin"
	"skillpkg/internal/slash"
)

// An Owner is the plugin that a skill belongs to. Its name is "" if there is none.
type Owner struct {
	Name, Folder string
	// Entry is what a marketplace says of it.
	Entry plugin.Definition
	// LeavesOut is set where the skill lies in the plugin's folder, but is not one of its skills.
	LeavesOut bool
}

// OwnerOf returns the plugin that has the skill in a folder, or a copy of it, or else
// lies around it. The manifests are those above the skill, and has looks at the rest of its source.
func OwnerOf(folder string, manifests map[string][]byte, has func(name string) bool) Owner {
	hasCopy := func(root string) bool { return root != "" && has(path.Join(root, "skills", path.Base(folder))) }
	liesAbove := func(root string) bool { return slash.Within(root, folder) }

	near := candidates(folder, manifests, liesAbove)
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return slices.Contains(p.listed, folder) }); at >= 0 {
		return near[at].asOwner()
	}
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return slices.Contains(p.Skills, folder) }); at >= 0 {
		return near[at].asOwner()
	}
	for _, p := range candidates(folder, manifests, func(root string) bool { return liesAbove(root) || hasCopy(root) }) {
		if hasCopy(p.folder) {
			return p.asOwner()
		}
	}
	// Only the manifests above the skill were read.
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return p.hasManifest }); at >= 0 {
		around := near[at].asOwner()
		around.LeavesOut = true
		return around
	}
	return Owner{}
}

// candidates returns the plugins that list the skill in a folder or have a wanted root, the deepest
// first. It runs for every skill, so it passes over the entries of a marketplace that cannot come first.
func candidates(folder string, manifests map[string][]byte, wanted func(root string) bool) []*Plugin {
	// Entries that do not list the skill differ in nothing else that counts.
	type kind struct {
		root             string
		replacesManifest bool
	}
	seen := map[kind]bool{}
	isCandidate := func(entry plugin.Entry) bool {
		if !entry.IsLocal() {
			return false
		}
		for _, item := range entry.Skills {
			if listed, inside := plugin.ListedFolder(entry.Folder, item); inside && slash.Within(listed, folder) {
				return true
			}
		}
		this := kind{entry.Folder, replacesManifest(entry.Definition)}
		if seen[this] {
			return false
		}
		seen[this] = true
		return wanted(entry.Folder)
	}
	all := findPluginsAmong(&Listing{Skills: []Skill{{Path: folder}}, Manifests: manifests}, isCandidate).all
	slices.SortStableFunc(all, func(a, b *Plugin) int { return len(b.folder) - len(a.folder) })
	return all
}

func (p *Plugin) asOwner() Owner { return Owner{Name: p.Name, Folder: p.folder, Entry: p.entry} }
