package discovery

import (
	"maps"
	"path"
	"slices"
	"sync"

	"skillpkg/internal/plugin"
	"skillpkg/internal/slash"
)

// Surroundings are the repository, archive or checkout that a skill lies in. Their
// paths are slash-separated, and "" is the top.
type Surroundings interface {
	// Skill returns the skill's folder.
	Skill() string
	// Above returns the folders that hold the skill, the nearest first.
	Above() []string
	// Stat tells what lies at a path.
	Stat(name string) (isFolder, exists bool)
	// List returns the names in a folder.
	List(folder string) []string
	// Read returns those of the files that exist.
	Read(names ...string) map[string][]byte
	// Err says why an answer so far may have been wrong.
	Err() error
}

// An Owner is the plugin that a skill belongs to. Its name is "" if there is none.
type Owner struct {
	Name, Folder string
	// Entry is what a marketplace says of it.
	Entry plugin.Definition
	// LeavesOut is set where the skill lies in the plugin's folder, but is not one of its skills.
	LeavesOut bool
}

// Owners finds the plugins of one source's skills. It reads and sorts each marketplace
// once, which takes an install of 1,200 skills beside 600 plugins from 12 s of CPU time
// to 3 s. The zero value is ready to use, and is safe for concurrent use.
type Owners struct {
	mu      sync.Mutex
	folders map[string]*manifests
}

// manifests are those of one folder. The maps give indexes of entries.
type manifests struct {
	files map[string][]byte
	// entries are the local ones of its marketplaces.
	entries []plugin.Entry
	// over has, by a folder, those that may own a skill at or below it.
	over map[string][]int
	// firsts has one entry of each kind that lies below the top, and so may have copies of skills.
	firsts []int
	// copying has, by a name, the firsts that have it in their "skills". It is nil until it is needed.
	copying map[string][]int
}

// Of returns the plugin that has the skill, or a copy of it, or else lies around it.
// It reads only the manifests above the skill, and returns them too.
func (o *Owners) Of(from Surroundings) (_ Owner, files map[string][]byte) {
	above := o.above(from)
	files = map[string][]byte{}
	for _, m := range above {
		maps.Copy(files, m.files)
	}
	folder := from.Skill()
	listing := &Listing{Skills: []Skill{{Path: folder}}, Manifests: files}
	near := candidates(listing, above, func(m *manifests) []int { return m.near(folder) })
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return slices.Contains(p.listed, folder) }); at >= 0 {
		return near[at].asOwner(), files
	}
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return p.has(folder) }); at >= 0 {
		return near[at].asOwner(), files
	}
	nearOrCopying := func(m *manifests) []int { return append(m.near(folder), o.withCopy(m, from)...) }
	for _, p := range candidates(listing, above, nearOrCopying) {
		if p.folder == "" {
			continue
		}
		if _, hasCopy := from.Stat(path.Join(p.folder, "skills", path.Base(folder))); hasCopy {
			return p.asOwner(), files
		}
	}
	if at := slices.IndexFunc(near, func(p *Plugin) bool { return p.hasManifest || slices.Contains(p.Skills, folder) }); at >= 0 {
		around := near[at].asOwner()
		around.LeavesOut = true
		return around, files
	}
	return Owner{}, files
}

// above returns the manifests of each folder above a skill, the outermost first.
func (o *Owners) above(from Surroundings) (above []*manifests) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.folders == nil {
		o.folders = map[string]*manifests{}
	}
	var unread []string
	for _, folder := range from.Above() {
		if o.folders[folder] == nil {
			unread = append(unread, plugin.ManifestsIn(folder)...)
		}
	}
	read := from.Read(unread...)
	if from.Err() != nil {
		// The next skill asks again, and so hears of the failure too.
		return nil
	}
	for _, folder := range slices.Backward(from.Above()) {
		if o.folders[folder] == nil {
			o.folders[folder] = manifestsOf(folder, read)
		}
		above = append(above, o.folders[folder])
	}
	return above
}

func manifestsOf(folder string, read map[string][]byte) *manifests {
	m := &manifests{files: maps.Clone(read), over: map[string][]int{}}
	own := plugin.ManifestsIn(folder)
	maps.DeleteFunc(m.files, func(name string, _ []byte) bool { return !slices.Contains(own, name) })
	reader := plugin.Reader{Files: m.files}
	for _, market := range reader.Marketplaces(mayOffer) {
		m.entries = append(m.entries, market.Entries...)
	}
	m.entries = slices.DeleteFunc(m.entries, func(entry plugin.Entry) bool { return !entry.IsLocal() })

	// Entries that do not list a skill differ in nothing else that counts.
	type kind struct {
		root                          string
		replacesManifest, listsItsOwn bool
	}
	seen := map[kind]bool{}
	for i, entry := range m.entries {
		for _, item := range entry.Skills {
			if listed, inside := plugin.ListedFolder(entry.Folder, item); inside {
				m.over[listed] = append(m.over[listed], i)
			}
		}
		this := kind{entry.Folder, replacesManifest(entry.Definition), entry.Shared && len(entry.Skills) > 0}
		if !seen[this] {
			seen[this] = true
			m.over[entry.Folder] = append(m.over[entry.Folder], i)
			if entry.Folder != "" {
				m.firsts = append(m.firsts, i)
			}
		}
	}
	return m
}

// near returns the entries that list the skill in a folder, or lie above it.
func (m *manifests) near(folder string) []int {
	found := slices.Clone(m.over[""])
	for ; folder != ""; folder = slash.Parent(folder) {
		found = append(found, m.over[folder]...)
	}
	return found
}

// withCopy returns the entries whose "skills" hold something of the skill's name.
func (o *Owners) withCopy(m *manifests, from Surroundings) []int {
	o.mu.Lock()
	defer o.mu.Unlock()
	if m.copying == nil {
		copying := map[string][]int{}
		for _, i := range m.firsts {
			for _, name := range from.List(path.Join(m.entries[i].Folder, "skills")) {
				copying[name] = append(copying[name], i)
			}
		}
		if from.Err() == nil {
			m.copying = copying
		}
	}
	return m.copying[path.Base(from.Skill())]
}

// candidates returns the plugins of the chosen entries, and those that no entry lists, the deepest first.
func candidates(listing *Listing, above []*manifests, choose func(*manifests) []int) []*Plugin {
	p := newPlugins(listing)
	for _, m := range above {
		chosen := choose(m)
		slices.Sort(chosen)
		for _, i := range slices.Compact(chosen) {
			entry := m.entries[i]
			p.add(p.at(entry.Folder, entry.Definition, entry.Shared))
		}
	}
	p.addUnlisted()
	slices.SortStableFunc(p.all, func(a, b *Plugin) int { return len(b.folder) - len(a.folder) })
	return p.all
}

// has reports whether a candidate has the skill. The skills that it lists are out of
// sight, so it seems to fall back on all that lie in its folder.
func (p *Plugin) has(folder string) bool {
	isListed := slices.ContainsFunc(p.listed, func(listed string) bool { return slash.Within(listed, folder) })
	return slices.Contains(p.Skills, folder) && (isListed || !p.listsItsOwn)
}

func (p *Plugin) asOwner() Owner { return Owner{Name: p.Name, Folder: p.folder, Entry: p.entry} }
