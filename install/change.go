package install

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/report"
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
	// ChangedHooks are the hooks and servers that are new or changed, and the changed files that they can reach.
	ChangedHooks []string `json:"changed_hooks,omitempty"`
	// KeptArchived is set if its kept files go into an archive, and not to its new source.
	KeptArchived bool `json:"kept_archived,omitempty"`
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

// A Recording says what a new patch holds.
type Recording struct {
	Name skill.Name `json:"name"`
	// Edits lead from upstream's files to the patched ones.
	Edits []target.Edit `json:"edits"`
	// LeftOut are the files that are not the skill's, each with the reason. They stay where they are.
	LeftOut []string `json:"left_out,omitempty"`
}

// describe fills in what a plan tells its caller. It makes no request.
func (r *run) describe(ctx context.Context, plan *Plan, out outcome) {
	for _, dir := range plan.dirs {
		plan.Dirs = append(plan.Dirs, out.state.Shown(dir))
	}
	slices.Sort(plan.Dirs)
	changes, written := lockChanges(r.lockOnDisk(), out.lock), project.Names{}
	for _, name := range r.request.Remove {
		// Such a skill had been written into the manifest, and never locked.
		if _, stays := out.lock.Skills[name]; !stays && changes[name] == nil && !r.dropped.skills[name] {
			changes[name] = &Change{Name: name, Action: ChangeRemoved, Old: &lockfile.Entry{Name: name, Source: r.base.Roots[name].Source}}
		}
	}
	for _, folder := range out.Folders.Outcomes() {
		folder.Name = out.Owner(folder)
		addFolder(changes, folder, out.state.Shown(folder.Dir), out.lock)
		written[folder.Name] = written[folder.Name] || folder.Written
	}
	for _, placed := range out.Folders.Placed() {
		switch {
		case changes[placed.Name] != nil, len(placed.Key) == 0:
		case placed.Written:
			changes[placed.Name] = &Change{Name: placed.Name, Action: ChangeRestored, New: new(out.lock.Skills[placed.Name])}
		case placed.Removed:
			changes[placed.Name] = &Change{Name: placed.Name, Action: ChangePruned, Pruned: []string{out.state.Shown(filepath.Dir(placed.Path))}}
		}
	}
	passed := slices.DeleteFunc(slices.Clone(out.Items), func(item check.Item) bool { return item.Err != nil })
	notes := slices.DeleteFunc(slices.Clone(r.drafted.Notes), func(note report.Note) bool { return r.dropped.skills[note.Skill] })
	notes = append(notes, draft.Effects(out.state, out.lock, r.wish, r.drafted.Added)...)
	for _, item := range passed {
		if change := changes[item.Name]; change != nil && change.Action != ChangeRestored {
			change.Gained, change.ChangedHooks = item.Scanned.Gained, item.Scanned.ChangedHooks
		}
		if item.NewPatch {
			plan.Recordings = append(plan.Recordings, Recording{item.Name, item.Patched.Holds, item.Patched.LeftOut})
		}
		notes = append(notes, item.Notes...)
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		plan.Changes = append(plan.Changes, *changes[name])
	}
	notes = append(notes, r.checker(out).ContentNotes(passed, written)...)
	notes = append(notes, r.checker(out).NeedNotes(passed, written, plan.dirs)...)
	for _, entry := range out.lock.Sorted() {
		notes = append(notes, r.catalogue.RecallNotes(ctx, out.state.Locked().Skills[entry.Name], entry)...)
	}
	plan.Warnings = report.Distinct(slices.Concat(notes, out.notes, r.notes(), plan.Warnings))
	if r.request.KeepGoing {
		plan.Skipped = r.dropped.failures
	}
}

func (r *run) lockOnDisk() *lockfile.Lock {
	if r.undoing != nil {
		return r.undoing.Now.Locked()
	}
	return r.base.Locked()
}

// notes are those about the run as a whole.
func (r *run) notes() (notes []report.Note) {
	if r.store.World.Registry.Offline && r.request.updates() {
		notes = append(notes, report.Note{Kind: report.Other, Message: "offline, only the versions in this machine's cache were considered, and newer ones may exist"})
	}
	if r.request.KeepGoing {
		return notes
	}
	for _, note := range r.dropped.causes() {
		note.Kind, note.Message = report.Skipped, "it is left as it was: "+note.Message
		notes = append(notes, note)
	}
	return notes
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
		case !before.SameContent(entry) || !before.Signer.Same(entry.Signer):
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
		change.Pruned = slices.Compact(append(change.Pruned, dir))
		return
	}
	change.KeptArchived = change.KeptArchived || folder.ShedsKept
	change.Dirs = slices.Compact(append(change.Dirs, dir))
	if change.Action == ChangePruned {
		entry := lock.Skills[folder.Name]
		change.Action, change.New = ChangeRestored, &entry
	}
}
