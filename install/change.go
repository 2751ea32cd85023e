package install

import (
	"context"
	"maps"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A Change is what a plan does to one skill or collection.
type Change struct {
	Name skill.Name `json:"name"`
	// Action is one of the constants that start with Change.
	Action string          `json:"action"`
	Old    *lockfile.Entry `json:"old,omitempty"`
	New    *lockfile.Entry `json:"new,omitempty"`
	// Dirs are the skills directories that it is written to, and Pruned those
	// that it is taken from.
	Dirs   []string `json:"dirs,omitempty"`
	Pruned []string `json:"pruned,omitempty"`
	// Gained is what the new version can do and the old one could not.
	Gained scan.Capabilities `json:"gained,omitzero"`
}

// The actions of a [Change]. The first three change the lock, and the last two
// only directories.
const (
	ChangeAdded    = "added"
	ChangeUpdated  = "updated"
	ChangeRemoved  = "removed"
	ChangeRestored = "restored"
	ChangePruned   = "pruned"
)

// describe fills in what a plan tells its caller. It makes no request.
func (c *call) describe(ctx context.Context, plan *Plan, out *outcome) {
	here := c.project.place
	for _, dir := range out.listed {
		plan.Dirs = append(plan.Dirs, here.shown(dir.Dir))
	}
	slices.Sort(plan.Dirs)
	changes := lockChanges(c.old.lock, out.lock)
	for _, folder := range out.folders.Outcomes() {
		addFolder(changes, folder, here.shown(folder.Dir), out.lock)
	}
	for _, result := range out.results {
		if change := changes[result.entry.Name]; change != nil && change.Action != ChangeRestored {
			change.Gained = result.vetted.gained
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		plan.Changes = append(plan.Changes, *changes[name])
	}
	plan.Warnings = c.warnings(ctx, plan, out, changes)
}

func lockChanges(old, next *lockfile.Lock) map[skill.Name]*Change {
	changes := map[skill.Name]*Change{}
	for name, before := range old.Skills {
		if _, kept := next.Skills[name]; !kept {
			changes[name] = &Change{Name: name, Action: ChangeRemoved, Old: &before}
		}
	}
	for name, entry := range next.Skills {
		before, wasLocked := old.Skills[name]
		switch {
		case !wasLocked:
			changes[name] = &Change{Name: name, Action: ChangeAdded, New: &entry}
		case !sameContent(before, entry) || !before.Signer.Same(entry.Signer):
			changes[name] = &Change{Name: name, Action: ChangeUpdated, Old: &before, New: &entry}
		}
	}
	return changes
}

// addFolder adds what happens in one directory to the skill's change.
func addFolder(changes map[skill.Name]*Change, folder target.Outcome, dir string, lock *lockfile.Lock) {
	if !folder.Written && !folder.Removed {
		return
	}
	change := changes[folder.Name]
	if change == nil {
		change = &Change{Name: folder.Name, Action: ChangePruned}
		changes[folder.Name] = change
	}
	if folder.Removed {
		change.Pruned = append(change.Pruned, dir)
		return
	}
	change.Dirs = append(change.Dirs, dir)
	if change.Action == ChangePruned {
		entry := lock.Skills[folder.Name]
		change.Action, change.New = ChangeRestored, &entry
	}
}
