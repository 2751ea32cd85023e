// Package inventory answers what is installed: where a skill's folder is, what
// an agent sees, and who requires whom. It writes nothing, and only [Search] uses the network.
package inventory

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"skillpkg/install/query"
	"skillpkg/internal/agent"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
)

// An Inventory looks at a project, and at the user's own skills behind it.
type Inventory struct {
	// Project and User may be the same one.
	Project, User *query.View
}

// Selection returns the project's agents, whose paths may also lead to the user's own skills.
func (inv *Inventory) Selection() agent.Selection {
	selection := inv.Project.Selection()
	// Dirs fails on a directory that has no consent, and then none counts.
	for _, project := range []*query.View{inv.Project, inv.User} {
		dirs, _ := project.Dirs()
		selection.Agreed = append(selection.Agreed, dirs...)
	}
	return selection
}

// Visible tells what the agent of a view finds. The manifest supplies the
// workspace, and the agent if it names only one, where the view has none.
func (inv *Inventory) Visible(view agent.View) (agent.Sight, error) {
	selection := inv.Selection()
	if len(view.Agents) > 0 {
		selection.Agents = view.Agents
	}
	selection.Agents = agent.OrUniversal(selection.Agents, nil)
	if len(selection.Agents) > 1 {
		return agent.Sight{}, report.Failure(report.Agent, "each agent sees its own set of skills, and there are "+strings.Join(selection.Agents, ", "),
			report.Pass("choose one, as with", "--agent", selection.Agents[0]).Replacing("--agent"))
	}
	selection.Workspace = cmp.Or(view.Workspace, selection.Workspace)
	view.Selection = selection
	sight, err := agent.Visible(view)
	return sight, Unagreed(err)
}

// VisibleTo is [Inventory.Visible] for an agent that is started in the project's folder.
func (inv *Inventory) VisibleTo(id string) (agent.Sight, error) {
	return inv.Visible(agent.View{Selection: agent.Selection{Agents: []string{id}}})
}

// Concerns says how the project's coding agents depart from its installed skills.
func (inv *Inventory) Concerns(copies []query.Copy) []agent.Concern {
	var planned []agent.Planned
	for _, c := range copies {
		if c.IsPresent() {
			planned = append(planned, agent.Planned{Name: c.Name, Dir: c.Dir, Kept: c.Kept})
		}
	}
	return agent.Foresee(inv.Selection(), planned)
}

// Managed maps the folder of each skill that either lock pins to its entry.
// A project that cannot be read claims none.
func (inv *Inventory) Managed() map[string]lockfile.Entry {
	managed := map[string]lockfile.Entry{}
	for _, project := range []*query.View{inv.User, inv.Project} {
		dirs, dirsErr := project.Dirs()
		lock, lockErr := project.Lock()
		if dirsErr != nil || lockErr != nil {
			continue
		}
		for _, dir := range dirs {
			for name, entry := range lock.Skills {
				managed[filepath.Join(dir, string(name))] = entry
			}
		}
		if !lock.HasPlugins() {
			continue
		}
		// What cannot be looked at is not claimed.
		copies, _ := project.Copies(context.Background())
		for _, c := range copies {
			if c.SplitOff {
				managed[c.Dir] = lock.Skills[c.Name]
			}
		}
	}
	return managed
}
