package resolve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve/pubgrub"
	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A candidate is a release that the solver may choose.
type candidate struct {
	offer origin.Offer
	// locked is set for one that a lock has pinned already. It is compared with
	// its source when it is checked, so choosing it takes no request.
	locked *lockfile.Entry
	// wasPinned is set for one that some lock has had, and that min-age therefore lets pass.
	wasPinned bool
	// isYanked is set for a side of a conflicted lock that gives way to a sound one.
	isYanked bool
}

func lockedCandidate(entry lockfile.Entry) candidate {
	return candidate{offer: origin.OfferOf(entry), locked: &entry, wasPinned: true}
}

// id includes the name to install under, since one release may be there under two.
func (c candidate) id(name skill.Name) string {
	return fmt.Sprintf("%q %q %t", name, fmt.Sprint(c.offer), c.locked != nil)
}

func (n need) pkg() pubgrub.Package { return pubgrub.Package{Name: n.name, Source: n.ref.Source} }

// first returns the place of the first candidate that the need allows, or -1.
func (n need) first(candidates []candidate) int {
	return slices.IndexFunc(candidates, func(c candidate) bool { return n.allowsOffer(c.offer) })
}

// kept returns the candidates to prefer for a package: the locked one, or in a
// conflicted lock those of both sides, the newer first.
func (r resolver) kept(pkg pubgrub.Package) []candidate {
	if !r.Held[pkg.Name] && (r.updates(pkg.Name) || r.readsAgain(pkg.Name, pkg.Source)) {
		return nil
	}
	var kept []candidate
	if entry := r.old.Skills[pkg.Name]; entry.Source == pkg.Source {
		kept = slices.DeleteFunc(slices.Clone(r.sides[pkg.Name]), func(side candidate) bool { return side.isYanked })
		if kept == nil {
			kept = []candidate{lockedCandidate(entry)}
		}
	}
	if offer := r.Imported[pkg.Name]; offer.Source == pkg.Source && !r.Held[pkg.Name] {
		kept = append(kept, candidate{offer: offer, wasPinned: true})
	}
	slices.SortStableFunc(kept, func(a, b candidate) int { return b.offer.Version.Compare(a.offer.Version) })
	return kept
}

// readsAgain reports a folder whose present files take the place of the locked ones.
func (r resolver) readsAgain(name skill.Name, from skill.Source) bool {
	isEditable, wasEditable := r.graph.options[name].Editable, r.old.Skills[name].Editable
	return origin.TraitsOf(from).InPlace && (r.Added[name] || r.live[name] || isEditable != wasEditable)
}

// liveSkills returns the editable skills whose folders count. A disabled one does not
// need its folder, but the lock follows it while it can for those who have it enabled.
func (c *Catalogue) liveSkills(ctx context.Context, state *project.State, old *lockfile.Lock) project.Names {
	live, optionsOf := project.Names{}, state.Choices(old)
	for name, shared := range state.Manifest.Options {
		live[name] = shared.Editable && !optionsOf(name).Disabled()
		if entry := old.Skills[name]; entry.Editable && !live[name] && !shared.Disabled() {
			_, err := c.pin(ctx, origin.OfferOf(entry))
			live[name] = shared.Editable && err == nil
		}
	}
	return live
}

// offered returns what a need's source has, less what is yanked or too young.
// The locked entry stands for its version, so a moved tag changes nothing.
func (r resolver) offered(ctx context.Context, n need) ([]candidate, error) {
	question := origin.Ask(n.ref)
	offers, err := r.catalogue.usable(ctx, question)
	if err != nil {
		return nil, err
	}
	locked, isLocked := r.old.Skills[n.name]
	isLocked = isLocked && n.allows(locked)
	candidates := make([]candidate, len(offers))
	for i, offer := range offers {
		if isLocked {
			offer.Formerly = origin.OfferOf(locked).Path
		}
		if isLocked && offer.Commit == locked.Commit && offer.Digest == locked.Digest {
			offer.FormerTree = locked.Tree
		}
		candidates[i] = candidate{offer: offer}
		isSameVersion := question.Versions && offer.Version == locked.Version && locked.Ref == ""
		isSameCommit := r.OnlyAsks && !question.Versions && offer.Commit != "" && offer.Commit == locked.Commit
		if isLocked && (isSameVersion || isSameCommit) {
			candidates[i] = lockedCandidate(locked)
		}
	}
	return r.withoutYoung(ctx, n, candidates)
}

// pin returns a candidate's entry, under the name that it is installed as.
func (r resolver) pin(ctx context.Context, name skill.Name, c candidate) (lockfile.Entry, error) {
	if c.locked != nil {
		return r.named(name, c.locked.Upstream()), nil
	}
	entry, err := r.catalogue.pin(ctx, c.offer)
	folderIsGone := origin.TraitsOf(c.offer.Source).InPlace && errors.Is(err, fs.ErrNotExist)
	if (discovery.IsMissing(err) || folderIsGone) && c.offer.Formerly != "" {
		err = r.gone(r.old.Skills[name])
	}
	return r.named(name, entry), err
}
