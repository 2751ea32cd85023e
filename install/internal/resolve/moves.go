package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/install/internal/project"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// checkMoves refuses a name that changes its source. Naming a dependency in the
// manifest, or removing a skill from it, is asking for that.
func (r resolver) checkMoves(lock *lockfile.Lock) error {
	var errs []error
	folders := map[string]skill.Name{}
	wasRequired, replaced := r.old.Requirers(), lock.Required(r.Replaced...)
	for _, entry := range lock.Sorted() {
		old, wasLocked := r.old.Skills[entry.Name]
		_, listed := r.graph.roots[entry.Name]
		asked := replaced[entry.Name] || slices.Contains(r.Removed, entry.Name) || listed && len(wasRequired[entry.Name]) > 0
		if wasLocked && !old.Source.Same(entry.Source) && !asked {
			fix := report.Run("choose its source yourself, as with", "install", skill.Ref{Name: entry.Name, Source: entry.Source}.String())
			if r.Added[entry.Name] {
				fix = report.Pass("to put this one in its place,", "--replace")
			} else if listed {
				fix = report.Run("to change its source, run", "install", entry.Name).With("--replace")
			}
			errs = append(errs, project.SourceMoved(entry.Name, old.Source, entry.Source, fix))
		}
		if other, taken := folders[entry.Name.Folded()]; taken {
			errs = append(errs, fmt.Errorf("%q and %q would share one folder", other, entry.Name))
		}
		folders[entry.Name.Folded()] = entry.Name
	}
	return errors.Join(errs...)
}

// checkStays refuses a lock in which a skill has moved that nobody asked to move.
// What a moved skill requires may follow it.
func (r resolver) checkStays(lock *lockfile.Lock) error {
	// Settling a conflicted lock is asked for by whoever merged.
	if r.sides != nil {
		return nil
	}
	var asked, added, moved []skill.Name
	for _, entry := range lock.Sorted() {
		old, wasLocked := r.old.Skills[entry.Name]
		switch {
		case !wasLocked:
			added = append(added, entry.Name)
		case r.isAskedToMove(old):
			asked = append(asked, entry.Name)
		case old.Source == entry.Source && old.Digest+old.Commit != entry.Digest+entry.Commit:
			moved = append(moved, entry.Name)
		}
	}
	mayMove := lock.Required(asked...)
	moved = slices.DeleteFunc(moved, func(name skill.Name) bool { return mayMove[name] })
	if len(moved) == 0 {
		return nil
	}
	// The refusal is that of the manifest's skills which are tied to the moved ones.
	refusal, tied := r.wouldMove(lock, moved), lock.Required(moved...)
	var errs []error
	for _, name := range slices.Concat(asked, added) {
		isTied := slices.ContainsFunc(slices.Collect(maps.Keys(lock.Required(name))), func(other skill.Name) bool { return tied[other] })
		if _, isRoot := r.graph.roots[name]; isRoot && isTied {
			errs = append(errs, report.About(name, refusal))
		}
	}
	return cmp.Or(errors.Join(errs...), refusal)
}

func (r resolver) wouldMove(lock *lockfile.Lock, moved []skill.Name) error {
	var lines []string
	for _, name := range moved {
		lines = append(lines, fmt.Sprintf("%s %s -> %s", name, r.old.Skills[name].Label(), lock.Skills[name].Label()))
	}
	fix := report.Pass("to let them move,", "--update", strings.Join(report.Strings(moved), ","))
	if len(r.Update) > 0 && len(r.Added) == 0 {
		fix = report.Run("to let them move, run", "update", slices.Concat(r.Update, moved)...)
	}
	if r.Latest {
		fix = fix.With("--latest")
	}
	return report.Failure(report.Moved, report.List("that can be done only by moving skills that are locked", lines), fix)
}

// isAskedToMove is true for an update, for a folder that is read again, and where
// the manifest no longer allows what is locked.
func (r resolver) isAskedToMove(old lockfile.Entry) bool {
	root, isRoot := r.graph.roots[old.Name]
	return r.updates(old.Name) || r.readsAgain(old.Name, old.Source) || isRoot && !root.allows(old)
}

// followParent says which commit a sibling in git may have. A bare name asks for
// no commit in particular, so a locked sibling stays unless its parent is moving.
func (r resolver) followParent(n need, parent lockfile.Entry) need {
	locked := r.old.Skills[n.name]
	if !n.anyCommit || n.settled || locked.Source != n.ref.Source || locked.Commit == parent.Commit {
		return n
	}
	before, parentWasLocked := r.old.Skills[parent.Name]
	parentMoves := parentWasLocked && before.Commit != parent.Commit
	switch {
	case r.Held[n.name]:
	case parentMoves, !parentWasLocked && r.updates(n.name):
		n.staleCommit = locked.Commit
	default:
		n.ref.GitRef = locked.Commit
	}
	return n
}
