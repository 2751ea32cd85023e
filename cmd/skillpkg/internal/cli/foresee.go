package cli

import (
	"path/filepath"
	"slices"

	"skillpkg/install"
	"skillpkg/internal/agent"
)

// selectionOf says whom a plan serves.
func (a *app) selectionOf(project *install.Project, plan *install.Plan) agent.Selection {
	manifest := plan.Manifest
	return agent.Selection{
		Agents:    slices.Concat(agent.OrUniversal(manifest.Agents, manifest.Dirs), plan.Local.Agents),
		Workspace: manifest.Workspace, Channels: manifest.Channels,
		ProjectDir: project.Dir(), Global: a.options.Global, Env: a.agentEnv(),
	}
}

// plannedIn lists every copy of the skills that a plan writes. A copy that it
// leaves alone has no tree.
func plannedIn(plan *install.Plan) (planned []agent.Planned) {
	for _, change := range plan.Changes {
		if len(change.Dirs) == 0 {
			continue
		}
		tree, _ := plan.Files(change.Name)
		for _, dir := range plan.Dirs {
			next := agent.Planned{Name: change.Name}
			next.Dir, _ = filepath.Abs(filepath.Join(dir, string(change.Name)))
			if slices.Contains(change.Dirs, dir) {
				next.Tree = tree
			}
			planned = append(planned, next)
		}
	}
	return planned
}

// pluginsIn describes the skills that a plan writes and an agent would run as plugins.
func (a *app) pluginsIn(project *install.Project, plan *install.Plan) (descriptions []string) {
	selection := a.selectionOf(project, plan)
	for _, planned := range plannedIn(plan) {
		if planned.Tree == nil {
			continue
		}
		if plugin := agent.PluginOf(selection, planned, planned.Tree.Files); plugin != nil {
			descriptions = append(descriptions, describePlugin(plugin))
		}
	}
	return slices.Compact(descriptions)
}

// warnOfAgents says what the chosen agents will make of the skills that a plan writes.
func (s *syncer) warnOfAgents(project *install.Project, plan *install.Plan) {
	planned := plannedIn(plan)
	if len(planned) == 0 || s.console.quiet {
		return
	}
	for _, description := range s.pluginsIn(project, plan) {
		s.console.warn(description)
	}
	s.warnOfConcerns(agent.Foresee(s.selectionOf(project, plan), planned))
}
