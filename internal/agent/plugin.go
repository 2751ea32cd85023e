package agent

import (
	"path/filepath"
	"slices"

	"skillpkg/internal/confine"
	"skillpkg/internal/plugin"
	"skillpkg/skill"
)

// A Plugin is a skill that Claude Code also loads as a plugin, whose hooks run
// without the skill being invoked.
type Plugin struct {
	Skill     skill.Name
	AgentName string
	// NeedsTrust is set for a project's skill, which becomes a plugin only once
	// the user has told the agent to trust the project.
	NeedsTrust bool
	Hooks      []plugin.Hook
	// Whole is set for a plugin that is no skill, and Faults keep it or a part of it from loading.
	Whole  bool
	Faults skill.Problems
}

// PluginOf returns nil unless the skill has a plugin's manifest and lies in
// a directory that Claude Code reads. Claude Code need not be among the selected
// agents: it loads what is there.
func PluginOf(selection Selection, planned Planned, files func() []skill.File) *Plugin {
	if planned.read(plugin.Manifest) == nil {
		return nil
	}
	claude := claudeCode()
	locations := View{Selection: selection}.locate(claude.habits.places, claude.habits.climb)
	skillsDir := confine.Real(filepath.Dir(planned.Dir))
	at := slices.IndexFunc(locations, func(l location) bool { return confine.Real(l.path) == skillsDir })
	if at < 0 {
		return nil
	}
	held := files()
	found := &Plugin{Skill: planned.Name, AgentName: claude.Name, NeedsTrust: locations[at].origin == projectOrigin, Hooks: plugin.HooksOf(held).List}
	if tree, err := skill.NewTree(held); err == nil && tree.IsPlugin() {
		_, problems := skill.Validate(tree, "")
		found.Whole = true
		found.Faults, _ = problems.Judge(skill.Standard)
	}
	return found
}
