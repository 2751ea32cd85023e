package discovery

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/plugin"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Plugin is a named group of skills, with whatever else an agent would load.
type Plugin struct {
	Name, Description string
	// Skills are the paths of its skills.
	Skills []string
	// LeftBehind names its parts that are not skills, such as "hooks".
	LeftBehind []string
	// Elsewhere has a Source when the plugin's files are not in this one. Its
	// Skill is the plugin's folder there.
	Elsewhere skill.Ref
	// Refused says why the plugin cannot be fetched, or is nil.
	Refused error

	// Stated is the name that it is installed under: its own manifest's, if it has one.
	Stated string
	// ListedOnly is set for one of several that share their marketplace's folder.
	ListedOnly bool

	// listsItsOwn is set where it shares its marketplace's folder, and names its skills there.
	listsItsOwn          bool
	hasManifest, isSkill bool
	folder               string
	// own is what its manifest says, and entry what a marketplace does.
	own, entry  plugin.Definition
	formerNames []string
	// listed are the skills that a manifest names one by one.
	listed []string
}

// Version is what its manifest states, or else its marketplace.
func (p *Plugin) Version() string {
	if !p.IsLocal() {
		return ""
	}
	return cmp.Or(p.own.Head().StatedVersion(), p.entry.Head().StatedVersion())
}

// dependencies returns the names of the plugins that it needs.
func (p *Plugin) dependencies() (names []string) {
	if !p.IsLocal() {
		return nil
	}
	for _, definition := range []plugin.Definition{p.own, p.entry} {
		// A dependency that cannot be read fails when the plugin is pinned.
		required, _ := definition.Head().Requires()
		for _, ref := range required {
			names = append(names, string(ref.Name))
		}
	}
	return names
}

// plugins gathers the plugins of a listing.
type plugins struct {
	plugin.Reader
	listing *Listing
	// linksIn gives the links that lie directly in each folder.
	linksIn map[string][]string

	// all may hold a name twice, where a plugin has a copy for each agent.
	all   []*Plugin
	named map[string]*Plugin
	// folders has what the manifest says in each plugin's folder, which hundreds may share.
	folders map[string]plugin.Definition
}

// newPlugins has read no manifest yet.
func newPlugins(listing *Listing) *plugins {
	p := &plugins{listing: listing, linksIn: map[string][]string{}, named: map[string]*Plugin{}, folders: map[string]plugin.Definition{}}
	p.Files = listing.Manifests
	for _, link := range slices.Sorted(maps.Keys(listing.Links)) {
		p.linksIn[slash.Parent(link)] = append(p.linksIn[slash.Parent(link)], link)
	}
	return p
}

func findPlugins(listing *Listing) *plugins {
	p := newPlugins(listing)
	for _, market := range p.Marketplaces(mayOffer) {
		p.addMarketplace(market)
	}
	p.addUnlisted()
	return p
}

// mayOffer reports whether the manifests of a folder count.
func mayOffer(folder string) bool { return !HoldsSamples(folder) }

// addUnlisted takes the folders that no marketplace lists, but that have a plugin's manifest or a plugin's place.
func (p *plugins) addUnlisted() {
	folders := p.Folders()
	for _, s := range p.listing.Skills {
		folder, _, inSkills := strings.Cut(s.Path, "/skills/")
		if inSkills && strings.HasSuffix(slash.Parent(folder), "plugins") {
			folders = append(folders, folder)
		}
	}
	for _, folder := range folders {
		if _, isTaken := p.folders[folder]; !isTaken && mayOffer(folder) {
			p.add(p.at(folder, plugin.Definition{}, false))
		}
	}
}

func (p *plugins) addMarketplace(market plugin.Marketplace) {
	for _, entry := range market.Entries {
		if entry.IsLocal() {
			p.add(p.at(entry.Folder, entry.Definition, entry.Shared))
			continue
		}
		far := &Plugin{Name: entry.Name, Description: entry.Description, entry: entry.Definition}
		far.Elsewhere, far.Refused = entry.Reference()
		p.add(far)
	}
	for former, name := range market.Renames {
		if renamed := p.named[name]; renamed != nil {
			renamed.formerNames = append(renamed.formerNames, former)
		}
	}
}

func (p *plugins) add(found *Plugin) {
	if found.Name == "" {
		return
	}
	p.all = append(p.all, found)
	if p.named[found.Name] == nil {
		p.named[found.Name] = found
	}
}

// at returns the plugin in a folder, by Claude Code's rules. Several plugins may
// share the marketplace's own folder, and each then has only what it lists.
func (p *plugins) at(folder string, entry plugin.Definition, shared bool) *Plugin {
	own, isRead := p.folders[folder]
	if !isRead {
		own = p.DefinitionIn(folder)
		p.folders[folder] = own
	}
	stated := own.Name
	if replacesManifest(entry) {
		own = plugin.Definition{}
	}
	found := &Plugin{
		Name:        cmp.Or(entry.Name, own.Name, folder[strings.LastIndex(folder, "/")+1:]),
		Description: cmp.Or(entry.Description, own.Description),
		folder:      folder, own: own, entry: entry,
	}
	_, found.hasManifest = p.Files[path.Join(folder, plugin.Manifest)]
	for _, relative := range slices.Concat(entry.Skills, own.Skills) {
		listed, inside := plugin.ListedFolder(folder, relative)
		if !inside {
			p.Warn("the plugin %s lists %q, which leaves the repository", found.Name, relative)
			continue
		}
		found.Skills = append(found.Skills, p.skillsAt(listed)...)
		found.listed = append(found.listed, listed)
	}
	found.listsItsOwn = shared && len(entry.Skills) > 0
	hasItsOwn := found.listsItsOwn && len(found.Skills) > 0
	found.ListedOnly, found.Stated = hasItsOwn && !slices.Contains(found.Skills, folder), found.Name
	if found.hasManifest && !found.ListedOnly {
		found.Stated = cmp.Or(stated, found.Name)
	}
	if !hasItsOwn {
		found.Skills = append(found.Skills, p.skillsAt(path.Join(folder, "skills"))...)
	}
	if len(found.Skills) == 0 {
		// The folder is one skill, or holds its skills directly.
		found.Skills = p.skillsInPlace(folder, shared)
	}
	slices.Sort(found.Skills)
	found.Skills = slices.Compact(found.Skills)
	// A skill's own agents folder describes it to Codex, and travels with it.
	_, found.isSkill = p.listing.search(folder)
	has := func(name string) bool { return !found.isSkill && p.listing.Parts[path.Join(folder, name)] }
	found.LeftBehind = plugin.Parts(has, entry, own)
	return found
}

func replacesManifest(entry plugin.Definition) bool {
	return entry.Strict != nil && !*entry.Strict && entry.Defines()
}

func (p *plugins) skillsInPlace(folder string, shared bool) []string {
	_, isSkill := p.listing.search(folder)
	if !isSkill && (shared || folder == "") {
		return nil
	}
	return p.skillsAt(folder)
}

// skillsAt returns the skill in a folder, or else the outermost skills below it.
func (p *plugins) skillsAt(folder string) (paths []string) {
	if target, isLink := p.listing.Links[folder]; isLink {
		folder = target
	}
	if _, isSkill := p.listing.search(folder); isSkill {
		return []string{folder}
	}
	for _, s := range p.listing.skillsIn(folder) {
		if !p.listing.isNested(s.Path, folder) {
			paths = append(paths, s.Path)
		}
	}
	for _, link := range p.linksIn[folder] {
		if _, isSkill := p.listing.search(p.listing.Links[link]); isSkill {
			paths = append(paths, p.listing.Links[link])
		}
	}
	return paths
}

// isNested reports whether a path lies in a usable skill that is below folder.
func (l *Listing) isNested(name, folder string) bool {
	for above := slash.Parent(name); len(above) > len(folder); above = slash.Parent(above) {
		if at, isSkill := l.search(above); isSkill && l.Skills[at].Fault == "" {
			return true
		}
	}
	return false
}

// in returns the plugin as it is in the source that Elsewhere names.
func (p *Plugin) in(listing *Listing) *Plugin {
	found := findPlugins(listing)
	folder := p.Elsewhere.Skill
	if p.Elsewhere.Source.Kind() == skill.Download {
		folder = listing.wrapper()
		if manifested := found.Folders(); len(manifested) == 1 && !strings.Contains(manifested[0], "/") {
			folder = manifested[0]
		}
	}
	there := found.at(folder, p.entry, false)
	// A plugin's repository is often a marketplace that says where its skills are.
	if namesake := found.named[p.Name]; namesake != nil && namesake.IsLocal() && namesake.outdoes(there) {
		return namesake
	}
	return there
}

func (p *Plugin) outdoes(other *Plugin) bool {
	return other.isEmpty() && !p.isEmpty() || len(other.Skills) == 0 && len(p.Skills) > 0
}

// wrapper returns the one folder into which an archive has put all its skills,
// or "" if there is none.
func (l *Listing) wrapper() string {
	if len(l.Skills) == 0 {
		return ""
	}
	first, _, _ := strings.Cut(l.Skills[0].Path, "/")
	if first == "skills" || len(l.skillsIn(first)) < len(l.Skills) {
		return ""
	}
	return first
}
