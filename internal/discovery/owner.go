package discovery

import (
	"path"
	"slices"

	"skillpkg/internal/plugin"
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
	all := findPlugins(&Listing{Skills: []Skill{{Path: folder}}, Manifests: manifests}).all
	slices.SortStableFunc(all, func(a, b *Plugin) int { return len(b.folder) - len(a.folder) })
	for _, owns := range []func(*Plugin) bool{
		func(p *Plugin) bool { return slices.Contains(p.listed, folder) },
		func(p *Plugin) bool { return slices.Contains(p.Skills, folder) },
		func(p *Plugin) bool { return p.folder != "" && has(path.Join(p.folder, "skills", path.Base(folder))) },
	} {
		if at := slices.IndexFunc(all, owns); at >= 0 {
			return Owner{Name: all[at].Name, Folder: all[at].folder, Entry: all[at].entry}
		}
	}
	// Only the manifests above the skill were read.
	if at := slices.IndexFunc(all, func(p *Plugin) bool { return p.hasManifest }); at >= 0 {
		return Owner{Name: all[at].Name, Folder: all[at].folder, Entry: all[at].entry, LeavesOut: true}
	}
	return Owner{}
}
