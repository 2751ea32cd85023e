package draft

import (
	"time"

	"skillpkg/install/internal/project"
	"skillpkg/internal/agent"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Settings are what the user asks of the whole project.
type Settings struct {
	// Agents and Dirs are added to the manifest's, or with Local set the agents to
	// this person's own. Workspace and Channels replace the manifest's.
	Agents, Dirs, Channels []string
	Workspace              string
	Local                  bool
	// Gitignore has git ignore the folders that are written.
	Gitignore bool
	// Detect lists the agents that are in use, unless the manifest says something of its own.
	Detect bool

	Trust         []lockfile.Rule
	AcceptSources []skill.Namespace
	AllowFolders  []string
	// MinAge, if set, takes the place of the project's own for this run.
	MinAge *time.Duration
}

// Apply returns the state with the settings made. They come before all other
// edits, since they say whom to contact and to trust.
func (s Settings) Apply(state *project.State) (*project.State, error) {
	agents, err := project.AgentIDs(s.Agents)
	if err != nil {
		return nil, err
	}
	d := state.Draft()
	d.AcceptSources(s.AcceptSources)
	d.AddRules(s.Trust...)
	for _, typed := range s.AllowFolders {
		d.NameSource(d.TypedPath(typed))
	}
	if s.MinAge != nil {
		d.Policy.Project.MinAge = *s.MinAge
		if *s.MinAge > d.Manifest.MinAge {
			d.Policy.Project.File = "this command"
		}
	}
	if s.Local {
		d.AddLocalAgents(agents)
		return d.State, nil
	}
	undecided := d.Manifest.Agents == nil && len(d.Manifest.Dirs)+len(s.Dirs)+len(agents) == 0
	if undecided && s.Detect {
		agents = agent.OrUniversal(agent.Detect(d.Env.ForAgents(), d.Dir, d.IsGlobal()), nil)
	}
	if s.Gitignore {
		d.SetGitignore()
	}
	d.AddAgents(agents)
	d.SetHostScope(s.Workspace, s.Channels)
	d.AddDirs(s.Dirs)
	return d.State, nil
}
