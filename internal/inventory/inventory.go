// Package inventory answers what is installed: where a skill's folder is, what
// an agent sees, and who requires whom. It writes nothing and uses no network.
package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/install"
	"skillpkg/internal/agent"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Inventory looks at a project, and at the user's own skills behind it.
type Inventory struct {
	// Project and User may be the same one.
	Project, User *install.Project
	Env           agent.Env
}

// Selection returns the agents that the manifest serves.
func (inv *Inventory) Selection() agent.Selection {
	manifest := inv.Project.Manifest()
	return agent.Selection{
		Agents: agent.OrUniversal(manifest.Agents, manifest.Dirs), Workspace: manifest.Workspace, Channels: manifest.Channels,
		ProjectDir: inv.Project.Dir(), Global: inv.Project.Dir() == inv.User.Dir(), Env: inv.Env,
	}
}

// Visible lists what the agent of a view finds. The manifest supplies the
// workspace, and the agent if it names only one, where the view has none.
func (inv *Inventory) Visible(view agent.View) ([]agent.Seen, error) {
	selection := inv.Selection()
	if len(view.Agents) > 0 {
		selection.Agents = view.Agents
	}
	if selection.Agents = agent.OrUniversal(selection.Agents, nil); len(selection.Agents) > 1 {
		return nil, fmt.Errorf("each agent sees its own set: choose one of %q with --agent", selection.Agents)
	}
	selection.Workspace = cmp.Or(view.Workspace, selection.Workspace)
	view.Selection = selection
	return agent.Visible(view)
}

// Managed maps the folder of each skill that either lock pins to its entry.
// A project that cannot be read claims none.
func (inv *Inventory) Managed() map[string]lockfile.Entry {
	managed := map[string]lockfile.Entry{}
	for _, project := range []*install.Project{inv.User, inv.Project} {
		dirs, _ := project.Dirs()
		if lock, err := project.Lock(); err == nil {
			for _, dir := range dirs {
				for name, entry := range lock.Skills {
					managed[filepath.Join(dir, string(name))] = entry
				}
			}
		}
	}
	return managed
}

// A Place is the folder of an installed skill.
type Place struct {
	Dir string
	// Tree is empty unless a lock pins the skill. Then Drift, if not nil, says
	// how the folder differs from it.
	Tree  skill.Sum
	Drift error
}

// Find returns the folder of the project's skill, or else of the user's, or
// else of one that the project's agents see.
func (inv *Inventory) Find(ctx context.Context, name skill.Name) (Place, error) {
	for _, project := range []*install.Project{inv.Project, inv.User} {
		if place, err := findIn(ctx, project, name); err != nil || place.Dir != "" {
			if drift, ok := errors.AsType[*DriftError](place.Drift); ok {
				drift.OfUser = project == inv.User
			}
			return place, err
		}
	}
	for _, id := range inv.Selection().Agents {
		seen, err := inv.Visible(agent.View{Selection: agent.Selection{Agents: []string{id}}})
		if err != nil {
			return Place{}, err
		}
		if at := slices.IndexFunc(seen, func(s agent.Seen) bool { return s.Name == string(name) && s.Dir != "" }); at >= 0 {
			return Place{Dir: seen[at].Dir}, nil
		}
	}
	return Place{}, &install.SkillError{Name: name, Err: install.ErrNotInstalled}
}

func findIn(ctx context.Context, project *install.Project, name skill.Name) (Place, error) {
	lock, err := project.Lock()
	if err != nil {
		return Place{}, err
	}
	if entry, locked := lock.Skills[name]; locked && !entry.Collection {
		copies, err := project.Copies(ctx, name)
		if err != nil {
			return Place{}, err
		}
		copies = slices.DeleteFunc(copies, func(c install.Copy) bool { return c.State == "missing" })
		if len(copies) == 0 {
			return Place{}, fmt.Errorf("%s is locked, but its folder is missing: run `skillpkg install`", name)
		}
		chosen := copies[max(slices.IndexFunc(copies, func(c install.Copy) bool { return c.State == "ok" }), 0)]
		return Place{chosen.Dir, entry.Tree, Drift(chosen)}, nil
	}
	dirs, err := project.Dirs()
	for _, dir := range dirs {
		if info, err := os.Stat(filepath.Join(dir, string(name))); err == nil && info.IsDir() {
			return Place{Dir: filepath.Join(dir, string(name))}, nil
		}
	}
	return Place{}, err
}

// A DriftError reports a folder that is not what the lock pins.
type DriftError struct {
	install.Copy
	// OfUser is set for a skill that was found among the user's own.
	OfUser bool
}

// Drift returns a [*DriftError] unless the copy is the locked one.
func Drift(c install.Copy) error {
	if c.State == "ok" {
		return nil
	}
	return &DriftError{Copy: c}
}

func (e *DriftError) Error() string {
	const shown = 20
	text := fmt.Sprintf("%s %s %s", e.Name, map[string]string{
		"missing": "is missing from", "outdated": "is not the locked version in", "edited": "differs from the lock in",
	}[e.State], e.Dir)
	for _, edit := range e.Edits[:min(len(e.Edits), shown)] {
		text += "\n  " + edit.String()
	}
	if len(e.Edits) > shown {
		text += fmt.Sprintf("\n  and %d more", len(e.Edits)-shown)
	}
	return text
}

// Fix says how to be rid of the difference.
func (e *DriftError) Fix() string {
	switch {
	case e.State != "edited":
		return "run `skillpkg install`"
	case (&install.OccupiedError{Edits: e.Edits}).OnlyLineEnds():
		return "git has converted the line ends to CRLF: " + install.LineEndsFix
	}
	return fmt.Sprintf("see the edits with `skillpkg diff %s`; `skillpkg install --force` archives and replaces them", e.Name)
}
