package adapt

import (
	"context"
	"fmt"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/project"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A conflictError reports changes that a person must merge. The skill stays as it was.
type conflictError struct {
	error
	copy conflict.Copy
}

// waysToGiveUp has none where the locked files are gone, as a folder's or a site's may be.
func (p patcher) waysToGiveUp(ctx context.Context) []report.Fix {
	if !p.Store.CanRestore(ctx, p.old) {
		return nil
	}
	return []report.Fix{report.Run("or give up the patch with", "patch", p.entry.Name).With("--drop")}
}

// HandOver writes the copies in which the items' conflicts are to be settled, and
// points their errors there. It is the one step that a dry run leaves out.
// The commands that finish a forced update are forced too.
func HandOver(items []check.Item, forced bool) []check.Item {
	items = slices.Clone(items)
	for i, item := range items {
		unsettled := item.Patched.Conflict
		if unsettled == nil {
			continue
		}
		finish := report.Run("settle them in the copy "+unsettled.Dir+",\nand finish with", "patch", item.Name).With("--from", unsettled.Dir).Later()
		if err := unsettled.Write(); err != nil {
			finish = report.Advice(fmt.Sprintf("the copy for settling that cannot be written, so mend that first: %v", err))
		}
		// The first fix was to ask for this copy.
		fixes := append([]report.Fix{finish}, report.Of(item.Err).Fixes[1:]...)
		for at, fix := range fixes {
			if forced && fix.Command != nil {
				fixes[at] = fix.With("--force")
			}
		}
		items[i].Err = report.Wrap(report.Patch, item.Err, fixes...)
	}
	return items
}

// handOver leaves a conflict to the user. While another skill's update is being
// finished, a copy that the user has settled already is taken too: the members of
// a set can only move together.
func (p patcher) handOver(unsettled *patch.ConflictError, dir string, absorbed []skill.Sum) (patched, error) {
	if p.Finishing != nil && confine.Exists(dir) {
		if settled, err := p.recordSettled(confine.Real(dir)); err == nil {
			return settled, nil
		}
	}
	pending := conflict.Pending{
		Project: p.State.Dir, Absorbed: absorbed, Files: pathsOfFiles(unsettled.Files),
		Before: map[skill.Name]lockfile.Entry{}, After: map[skill.Name]lockfile.Entry{}, Refs: map[skill.Name]string{},
	}
	for member := range p.changingWith() {
		if old, wasLocked := p.State.Locked().Skills[member]; wasLocked {
			pending.Before[member] = old
		}
		pending.After[member] = p.Lock.Skills[member]
		if root, listed := p.State.Roots[member]; listed {
			pending.Refs[member] = root.Target()
		}
	}
	return patched{}, &conflictError{unsettled, conflict.Copy{Dir: dir, Files: unsettled.Files, Pending: pending}}
}

// changingWith returns the skill, and those that change with it and are tied to it
// by requirements, in either direction.
func (p patcher) changingWith() project.Names {
	name := p.entry.Name
	parents := p.requirers()
	group := project.Names{name: true}
	for queue := []skill.Name{name}; len(queue) > 0; queue = queue[1:] {
		tied := slices.Clone(parents[queue[0]])
		for _, ref := range p.Lock.Skills[queue[0]].Requirements() {
			tied = append(tied, ref.Name)
		}
		for _, other := range tied {
			entry, locked := p.Lock.Skills[other]
			if locked && !group[other] && !entry.SamePin(p.State.Locked().Skills[other]) {
				group[other] = true
				queue = append(queue, other)
			}
		}
	}
	return group
}
