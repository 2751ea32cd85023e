package discovery

import (
	"path"
	"slices"
)

// OwnerOf returns the name and the folder of the plugin that has the skill in a
// folder, or else a copy of it. The manifests are those above the skill, and has
// looks at the rest of its source. The name is "" if there is no such plugin.
func OwnerOf(folder string, manifests map[string][]byte, has func(name string) bool) (name, root string) {
	all := findPlugins(&Listing{Skills: []Skill{{Path: folder}}, Manifests: manifests}).all
	slices.SortStableFunc(all, func(a, b *Plugin) int { return len(b.folder) - len(a.folder) })
	for _, owns := range []func(*Plugin) bool{
		func(p *Plugin) bool { return slices.Contains(p.listed, folder) },
		func(p *Plugin) bool { return slices.Contains(p.Skills, folder) },
		func(p *Plugin) bool { return p.folder != "" && has(path.Join(p.folder, "skills", path.Base(folder))) },
	} {
		if at := slices.IndexFunc(all, owns); at >= 0 {
			return all[at].Name, all[at].folder
		}
	}
	return "", ""
}

// HoldsSamples reports whether a path leads through a folder of test data, examples or templates.
func HoldsSamples(folder string) bool { return holdsSamples(folder) }
