package discovery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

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

	folder      string
	entry       manifest
	formerNames []string
	// listed are the skills that a manifest names one by one.
	listed []string
}

// A partKind is something that a plugin may hold beside skills.
type partKind struct {
	name     string
	paths    []string
	declared func(manifest) json.RawMessage
}

var partKinds = []partKind{
	{"hooks", []string{"hooks", "hooks.json"}, func(m manifest) json.RawMessage { return m.Hooks }},
	{"agents", []string{"agents"}, func(m manifest) json.RawMessage { return m.Agents }},
	{"commands", []string{"commands"}, func(m manifest) json.RawMessage { return m.Commands }},
	{"MCP servers", []string{".mcp.json", "mcp.json"}, func(m manifest) json.RawMessage { return m.MCPServers }},
	{"language servers", []string{".lsp.json"}, func(m manifest) json.RawMessage { return m.LSPServers }},
}

// plugins gathers the plugins of a listing.
type plugins struct {
	listing *Listing
	parts   map[string]bool
	// linksIn gives the links that lie directly in each folder.
	linksIn map[string][]string

	// all may hold a name twice, where a plugin has a copy for each agent.
	all      []*Plugin
	named    map[string]*Plugin
	folders  map[string]bool
	warnings []string
}

func newPlugins(listing *Listing) *plugins {
	p := &plugins{listing: listing, parts: map[string]bool{}, linksIn: map[string][]string{}, named: map[string]*Plugin{}, folders: map[string]bool{}}
	for _, part := range listing.Parts {
		p.parts[part] = true
	}
	for _, link := range slices.Sorted(maps.Keys(listing.Links)) {
		p.linksIn[parent(link)] = append(p.linksIn[parent(link)], link)
	}
	return p
}

// findPlugins reads the marketplaces, and then takes the folders that none lists
// but that have a plugin's manifest or a plugin's place.
func findPlugins(listing *Listing) *plugins {
	p := newPlugins(listing)
	for _, file := range listing.marketplaces() {
		p.readMarketplace(file)
	}
	var folders []string
	for _, file := range slices.Sorted(maps.Keys(listing.Manifests)) {
		if folder, ok := manifestRoot(file, pluginFile); ok {
			folders = append(folders, folder)
		} else if path.Base(file) == pluginFile && isAgentPlugin(listing.Manifests[file]) {
			folders = append(folders, parent(file))
		}
	}
	for _, s := range listing.Skills {
		folder, _, inSkills := strings.Cut(s.Path, "/skills/")
		if inSkills && strings.HasSuffix(parent(folder), "plugins") {
			folders = append(folders, folder)
		}
	}
	for _, folder := range folders {
		if !p.folders[folder] && !holdsSamples(folder) {
			p.add(p.at(folder, manifest{}, false))
		}
	}
	return p
}

// isAgentPlugin tells the plugin.json of Agent Plugins from the many other files of that name.
func isAgentPlugin(data []byte) bool {
	var head struct {
		Schema string `json:"$schema"`
	}
	return decode(data, &head) == nil && strings.HasPrefix(head.Schema, "https://agent-plugins.org/schemas/")
}

func (p *plugins) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

func (p *plugins) add(plugin *Plugin) {
	if plugin.Name == "" {
		return
	}
	p.all = append(p.all, plugin)
	if p.named[plugin.Name] == nil {
		p.named[plugin.Name] = plugin
	}
}

// manifestIn returns the plugin.json of a folder, which is empty if there is none.
func (p *plugins) manifestIn(folder string) manifest {
	for _, place := range slices.Concat(manifestFolders, []string{""}) {
		file := path.Join(folder, place, pluginFile)
		data, exists := p.listing.Manifests[file]
		if !exists || place == "" && !isAgentPlugin(data) {
			continue
		}
		var own manifest
		if err := decode(data, &own); err != nil {
			p.warn("%s is not used: %v", file, err)
			continue
		}
		return own
	}
	return manifest{}
}

// at returns the plugin in a folder, by Claude Code's rules. Several plugins may
// share the marketplace's own folder, and each then has only what it lists.
func (p *plugins) at(folder string, entry manifest, shared bool) *Plugin {
	p.folders[folder] = true
	own := p.manifestIn(folder)
	if entry.Strict != nil && !*entry.Strict {
		own = manifest{}
	}
	plugin := &Plugin{
		Name:        cmp.Or(entry.Name, own.Name, folder[strings.LastIndex(folder, "/")+1:]),
		Description: cmp.Or(entry.Description, own.Description),
		folder:      folder,
	}
	for _, relative := range slices.Concat(entry.Skills, own.Skills) {
		listed, inside := join(folder, strings.TrimSuffix(relative, skill.MainFile))
		if !inside {
			p.warn("the plugin %s lists %q, which leaves the repository", plugin.Name, relative)
			continue
		}
		plugin.Skills = append(plugin.Skills, p.skillsAt(listed)...)
		plugin.listed = append(plugin.listed, listed)
	}
	listsItsOwn := shared && len(entry.Skills) > 0 && len(plugin.Skills) > 0
	if !listsItsOwn {
		plugin.Skills = append(plugin.Skills, p.skillsAt(path.Join(folder, "skills"))...)
	}
	if len(plugin.Skills) == 0 {
		// The folder is one skill, or holds its skills directly.
		plugin.Skills = p.skillsInPlace(folder, shared)
	}
	slices.Sort(plugin.Skills)
	plugin.Skills = slices.Compact(plugin.Skills)
	for _, kind := range partKinds {
		present := slices.ContainsFunc(kind.paths, func(name string) bool { return p.parts[path.Join(folder, name)] })
		_, isSkill := p.listing.search(folder)
		// A skill's own agents folder describes it to Codex, and travels with it.
		if present && !isSkill || kind.declared(entry) != nil || kind.declared(own) != nil {
			plugin.LeftBehind = append(plugin.LeftBehind, kind.name)
		}
	}
	return plugin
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
	for above := parent(name); len(above) > len(folder); above = parent(above) {
		if at, isSkill := l.search(above); isSkill && l.Skills[at].Fault == "" {
			return true
		}
	}
	return false
}

// in returns the plugin as it is in the source that Elsewhere names.
func (plugin *Plugin) in(listing *Listing) *Plugin {
	found := findPlugins(listing)
	folder := plugin.Elsewhere.Skill
	if plugin.Elsewhere.Source.Kind() == skill.Download {
		folder = listing.wrapper()
	}
	there := found.at(folder, plugin.entry, false)
	// A plugin's repository is often a marketplace that says where its skills are.
	if namesake := found.named[plugin.Name]; len(there.Skills) == 0 && namesake != nil && len(namesake.Skills) > 0 {
		return namesake
	}
	return there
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
