package install

import (
	"fmt"
	"slices"

	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A WouldMoveError reports locked skills that a request could be met only by
// moving, and that it does not name. [Request.Update] lets them move.
type WouldMoveError struct {
	Names []skill.Name
	// Causes are the skills that were asked for, and are tied to those.
	Causes []skill.Name
	moves  []string
}

func (e *WouldMoveError) Error() string {
	return indented("that can be done only by moving skills that are locked", e.moves)
}

// checkStays refuses a lock in which a skill has moved that nobody asked to move.
// What a moved skill requires may follow it.
func (r resolver) checkStays(lock *lockfile.Lock) error {
	// Settling a conflicted lock is asked for by whoever merged.
	if r.old.theirs != nil {
		return nil
	}
	var asked, added []skill.Name
	for _, entry := range lock.Sorted() {
		old, wasLocked := r.old.lock.Skills[entry.Name]
		if !wasLocked {
			added = append(added, entry.Name)
		} else if r.isAskedToMove(old) {
			asked = append(asked, entry.Name)
		}
	}
	mayMove := lock.Required(asked...)
	refusal := &WouldMoveError{}
	for _, entry := range lock.Sorted() {
		old, wasLocked := r.old.lock.Skills[entry.Name]
		sameRelease := old.Digest == entry.Digest && old.Commit == entry.Commit
		if wasLocked && old.Source == entry.Source && !sameRelease && !mayMove[entry.Name] {
			refusal.Names = append(refusal.Names, entry.Name)
			refusal.moves = append(refusal.moves, fmt.Sprintf("%s %s -> %s", entry.Name, old.Label(), entry.Label()))
		}
	}
	if len(refusal.Names) == 0 {
		return nil
	}
	tied := lock.Required(refusal.Names...)
	for _, name := range slices.Concat(asked, added) {
		if _, isRoot := r.graph.roots[name]; isRoot && overlap(lock.Required(name), tied) {
			refusal.Causes = append(refusal.Causes, name)
		}
	}
	return refusal
}

func overlap(a, b names) bool {
	for name := range a {
		if b[name] {
			return true
		}
	}
	return false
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
	locked := r.old.lock.Skills[n.name]
	if !n.anyCommit || n.settled || locked.Source != n.ref.Source || locked.Commit == parent.Commit {
		return n
	}
	before, parentWasLocked := r.old.lock.Skills[parent.Name]
	parentMoves := parentWasLocked && before.Commit != parent.Commit
	switch {
	case r.held[n.name]:
	case parentMoves, !parentWasLocked && r.updates(n.name):
		n.staleCommit = locked.Commit
	default:
		n.ref.GitRef = locked.Commit
	}
	return n
}

func siblingOf(parent lockfile.Entry, name skill.Name) skill.Source {
	return origin.KindOf(parent.Source).Sibling(parent, skill.Ref{Name: name}).Source
}
