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
	listing := &Listing{Skills: []Skill{{Path: folder}}, Manifests: manifests}
	hasCopy := func(root string) bool { return root != "" && has(path.Join(root, "skills", path.Base(folder))) }
	// This runs for every skill, and few of a large marketplace's entries can concern it.
	mayHaveIt := func(e plugin.Entry) bool { return slash.Within(e.Folder, folder) || len(e.Skills) > 0 }
	mayHaveCopy := func(e plugin.Entry) bool { return mayHaveIt(e) || hasCopy(e.Folder) }

	near := deepestFirst(listing, mayHaveIt)
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return slices.Contains(p.listed, folder) }); at >= 0 {
		return near[at].asOwner()
	}
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return slices.Contains(p.Skills, folder) }); at >= 0 {
		return near[at].asOwner()
	}
	for _, p := range deepestFirst(listing, mayHaveCopy) {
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

func deepestFirst(listing *Listing, wanted func(plugin.Entry) bool) []*Plugin {
	all := findPluginsAmong(listing, wanted).all
	slices.SortStableFunc(all, func(a, b *Plugin) int { return len(b.folder) - len(a.folder) })
	return all
}

func (p *Plugin) asOwner() Owner { return Owner{Name: p.Name, Folder: p.folder, Entry: p.entry} }
