package resolve

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// compareSides returns, for each skill on which the sides of a conflicted lock
// differ, the candidates of both, the newer first. It is nil for any other lock.
func (r resolver) compareSides(ctx context.Context, otherSide map[skill.Name]lockfile.Entry) map[skill.Name][]candidate {
	if otherSide == nil {
		return nil
	}
	sides := map[skill.Name][]candidate{}
	for name, other := range otherSide {
		entry := r.old.Skills[name]
		if entry.SameContent(other) || r.Held[name] {
			continue
		}
		if r.isNewer(ctx, other, entry) {
			entry, other = other, entry
		}
		newer, older := sideCandidate(entry), sideCandidate(other)
		// Where no status can be had, as offline, the newer side stands.
		recall, _ := r.catalogue.Recall(ctx, entry.Source)
		_, newerIsYanked := recall.Status.IsYanked(entry.Version)
		_, olderIsYanked := recall.Status.IsYanked(other.Version)
		newer.isYanked = newerIsYanked && !olderIsYanked
		sides[name] = []candidate{newer, older}
	}
	return sides
}

// sideCandidate believes only which release a side names. Git merges line by line,
// so a side may have one branch's commit with the other's hashes. A site keeps its
// entry, since it may no longer serve that release.
func sideCandidate(entry lockfile.Entry) candidate {
	if traits := origin.TraitsOf(entry.Source); traits.Ranges || traits.InPlace {
		offer := origin.OfferOf(entry)
		offer.FormerTree = entry.Tree
		return candidate{offer: offer, wasPinned: true}
	}
	entry.AdaptedTree = ""
	return lockedCandidate(entry)
}

// isNewer goes by version, then by git's history, and then by date. If none tells, the
// note on the merge names the side that was passed over.
func (r resolver) isNewer(ctx context.Context, a, b lockfile.Entry) bool {
	if a.Version != b.Version || a.Commit+a.Digest == b.Commit+b.Digest {
		return a.Version.Compare(b.Version) > 0
	}
	aIsAhead, _ := r.catalogue.Subjects(ctx, b, a, 1)
	bIsAhead, _ := r.catalogue.Subjects(ctx, a, b, 1)
	if len(aIsAhead) != len(bIsAhead) {
		return len(aIsAhead) > 0
	}
	aDate, _ := r.catalogue.dateOf(ctx, a)
	bDate, _ := r.catalogue.dateOf(ctx, b)
	return aDate.After(bDate)
}

func (r resolver) unsettled(state *project.State, lock *lockfile.Lock) (names []skill.Name) {
	for _, name := range slices.Sorted(maps.Keys(r.Held)) {
		if _, stays := lock.Skills[name]; stays && state.IsContested(name) {
			names = append(names, name)
		}
	}
	return names
}

func (r resolver) mergeNotes(lock *lockfile.Lock, unsettled []skill.Name) []report.Note {
	if r.sides == nil {
		return nil
	}
	var choices []string
	for _, name := range slices.Sorted(maps.Keys(r.sides)) {
		taken, stays := lock.Skills[name]
		for _, side := range r.sides[name] {
			label := side.offer.Label()
			if !stays || label == "" || label == origin.OfferOf(taken).Label() {
				continue
			}
			if side.isYanked {
				label += ", which is yanked"
			}
			choices = append(choices, fmt.Sprintf("%s is at %s, and not at %s", name, taken.Label(), label))
		}
	}
	if len(unsettled) > 0 {
		for _, name := range unsettled {
			choices = append(choices, string(name)+" is left out, and keeps both sides")
		}
		settle := report.Run[string]("before you commit the lock, run", "install").Later()
		return []report.Note{{Kind: report.Other, Message: report.List("the lock still holds git conflict markers", choices), Fixes: []report.Fix{settle}}}
	}
	return []report.Note{{Kind: report.Other, Message: report.List("the lock held git conflict markers, and both sides are merged", choices)}}
}
