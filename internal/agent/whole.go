package agent

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// WithPluginDir returns the targets of a project that has plugins. Copilot gets those
// in Claude Code's directory, so that the two share one copy.
func (s Selection) WithPluginDir(targets []Target) []Target {
	servesCopilot := slices.ContainsFunc(targets, func(t Target) bool { return slices.Contains(t.Agents, copilotID) })
	dir := s.ownDir(claudeCode())
	if !servesCopilot || dir == "" {
		return targets
	}
	dir, targets = confine.Real(dir), slices.Clone(targets)
	at := slices.IndexFunc(targets, func(t Target) bool { return t.Dir == dir })
	if at < 0 {
		at, targets = len(targets), append(targets, Target{Dir: dir, onlyPlugins: true})
	}
	targets[at].hasCopilots = true
	return targets
}

// Serves reports whether a directory gets a skill or a plugin that is for some agents only. Nil is for all.
func (t Target) Serves(isPlugin bool, only []string) bool {
	readers := t.Agents
	if isPlugin {
		readers = t.pluginReaders()
	}
	switch {
	case t.onlyPlugins && !isPlugin:
		return false
	case only == nil:
		return len(readers) > 0 || len(t.Agents) == 0
	}
	return slices.ContainsFunc(only, func(id string) bool { return slices.Contains(readers, id) })
}

func (t Target) pluginReaders() []string {
	readers := slices.DeleteFunc(slices.Clone(t.Agents), func(id string) bool { return id == copilotID })
	if t.hasCopilots {
		readers = append(readers, copilotID)
	}
	return readers
}

// SplitsPlugins reports whether a directory gets each skill of a plugin by itself, since one
// of its agents would not look into the plugin's folder.
func (t Target) SplitsPlugins() bool {
	readers := t.pluginReaders()
	if slices.ContainsFunc(readers, loadsPlugins) {
		return false
	}
	return t.host != nil || slices.ContainsFunc(readers, func(id string) bool {
		known, _ := Lookup(id)
		return known.habits.layout.depth <= 1
	})
}

func loadsPlugins(id string) bool { return id == claudeCodeID || id == copilotID }

// WithoutParts names the agents of a directory that load nothing of a plugin but its skills.
func (t Target) WithoutParts(only []string) (ids []string) {
	return slices.DeleteFunc(t.pluginReaders(), func(id string) bool { return loadsPlugins(id) || only != nil && !slices.Contains(only, id) })
}

// A Setting is a file, or a key in a JSON file, without which an agent does not load a plugin.
type Setting struct {
	Plugin skill.Name
	Path   string
	Key    []string
	Value  []byte
}

// Settings returns what tells Copilot of the plugins in a directory. Claude Code needs none,
// and must get none: it remembers a marketplace by its name, across projects.
func (s Selection) Settings(t Target, plugins []skill.Name) (settings []Setting) {
	type entry struct {
		Name   skill.Name `json:"name"`
		Source string     `json:"source"`
	}
	name, file, dir := "skillpkg", filepath.Join(s.project(), ".github", "copilot", "settings.json"), "./"+claudeCode().ProjectDir
	if s.Global {
		// A project's marketplace would hide one of the same name.
		name, file, dir = "skillpkg-user", s.Env.place(copilotHome+"/settings.json", ""), t.Dir
	}
	var entries []entry
	for _, plugin := range plugins {
		entries = append(entries, entry{plugin, "./" + string(plugin)})
	}
	// Strings can always be encoded.
	market, _ := json.MarshalIndent(map[string]any{"name": name, "owner": map[string]string{"name": "skillpkg"}, "plugins": entries}, "", "  ")
	place, _ := json.Marshal(map[string]any{"source": map[string]string{"source": "directory", "path": dir}})
	market = append(market, '\n')
	for _, plugin := range plugins {
		settings = append(settings,
			Setting{plugin, filepath.Join(t.Dir, ".claude-plugin", "marketplace.json"), nil, market},
			Setting{plugin, file, []string{"extraKnownMarketplaces", name}, place},
			Setting{plugin, file, []string{"enabledPlugins", string(plugin) + "@" + name}, []byte("true")},
		)
	}
	return settings
}

// NeedsSettings reports whether a plugin that is for some agents needs [Selection.Settings] here.
func (t Target) NeedsSettings(only []string) bool {
	return t.hasCopilots && (only == nil || slices.Contains(only, copilotID))
}
