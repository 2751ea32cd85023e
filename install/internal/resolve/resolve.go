// Package resolve is the second phase of an install. It turns a manifest into a
// lock whose entries are pinned, and not yet checked. A failure of the network or
// of trust never makes it try an older version.
package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve/pubgrub"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Query says what may move, beyond what the manifest no longer allows.
type Query struct {
	// Update names the skills to move to the newest version in range, and
	// UpdateAll moves every one. Latest also moves their ranges.
	Update            []skill.Name
	UpdateAll, Latest bool
	// Added and Removed are the skills that the user has just named so.
	Added   project.Names
	Removed []skill.Name
	// Replaced are the skills that may change their source, with all that they require.
	Replaced []skill.Name
	// Held are the skills to leave as they are locked, or out if they are not.
	Held project.Names
	// Resumed takes the place of locked entries, and Imported holds what another tool had pinned.
	Resumed  map[skill.Name]lockfile.Entry
	Imported map[skill.Name]origin.Offer
	// PassOverNew leaves out a requirement in a new namespace, where it would be refused.
	PassOverNew bool
	// OnlyAsks takes the lock's word for a commit that has not moved, and so fetches nothing of it.
	OnlyAsks bool
}

// A Resolution is what the phase gives.
type Resolution struct {
	// Lock is the caller's own. The skills in Failed are held in it.
	Lock   *lockfile.Lock
	Failed map[skill.Name]error
	// Unsettled are the held skills on which the sides of a conflicted lock differ.
	Unsettled []skill.Name
	// Edits record the ranges that follow from the lock.
	Edits []project.Edit
	Notes []report.Note
}

// Fits says why the stored lock is not one that the manifest leads to, or returns
// nil. It makes no request, and the sources of any other lock have had no consent.
func Fits(state *project.State) error {
	lock, err := state.Lock()
	if err != nil {
		return err
	}
	if names := state.Incomplete(); len(names) > 0 {
		return project.Stale(fmt.Sprintf("the manifest does not say in full where %s comes from", names[0]))
	}
	reasons, err := newGraph(state).staleness(lock)
	if err == nil && len(reasons) > 0 {
		err = project.Stale(reasons...)
	}
	return err
}

// Resolve holds each skill that fails, and goes on with the rest. It returns an
// error only for a failure that is no one skill's.
func (c *Catalogue) Resolve(ctx context.Context, state *project.State, query Query) (Resolution, error) {
	otherSide, err := state.OtherSide()
	if err != nil {
		return Resolution{}, err
	}
	query.Held = project.SetOf(slices.Collect(maps.Keys(query.Held)))
	failed := map[skill.Name]error{}
	for {
		r := c.resolver(ctx, state, query, otherSide)
		lock, err := r.run(ctx)
		if err == nil {
			unsettled := r.unsettled(state, lock)
			notes := append(r.notes(lock), r.mergeNotes(lock, unsettled)...)
			return Resolution{Lock: lock, Failed: failed, Unsettled: unsettled, Edits: rangeEdits(state, lock), Notes: notes}, nil
		}
		before := len(failed)
		for _, failure := range report.Split(err) {
			blamed := blamedFor(failure)
			if len(blamed) == 0 || ctx.Err() != nil {
				return Resolution{Failed: failed}, cmp.Or(ctx.Err(), failure)
			}
			for _, name := range blamed {
				if !query.Held[name] {
					query.Held[name], failed[name] = true, failure
				}
			}
		}
		if len(failed) == before {
			return Resolution{Failed: failed}, err
		}
	}
}

// A resolver makes one try at a lock, with some skills held.
type resolver struct {
	Query
	graph     graph
	catalogue *Catalogue
	// old is the lock to start from, and sides has the candidates of the skills on
	// which the sides of a conflict in it differ.
	old   *lockfile.Lock
	sides map[skill.Name][]candidate
	// live are the editable skills whose folders are read.
	live project.Names
}

func (c *Catalogue) resolver(ctx context.Context, state *project.State, query Query, otherSide map[skill.Name]lockfile.Entry) resolver {
	old := &lockfile.Lock{Skills: maps.Clone(state.Locked().Skills)}
	for name, entry := range query.Resumed {
		if !query.Held[name] {
			old.Skills[name] = entry
		}
	}
	r := resolver{Query: query, graph: newGraph(state), catalogue: c, old: old, live: c.liveSkills(ctx, state, old)}
	r.graph.passOverNew = query.PassOverNew
	r.graph.roots = r.roots()
	r.sides = r.compareSides(ctx, otherSide)
	return r
}

func (r resolver) run(ctx context.Context) (*lockfile.Lock, error) {
	if !r.mustLookAgain() {
		if reasons, err := r.graph.staleness(r.old); err == nil && len(reasons) == 0 {
			return r.old.Clone(), nil
		}
	}
	r.catalogue.progress("Resolving", 0, 0)
	ahead := newLookahead(ctx, r)
	defer ahead.stop()
	lock, err := r.solve(ctx, ahead, r.graph.rootNeeds())
	if err != nil {
		return nil, cmp.Or(r.failuresAlone(ctx, ahead), err)
	}
	r.keepUnchanged(ctx, lock)
	return lock, errors.Join(r.checkMoves(lock), r.checkStays(lock), r.checkSiblings(ctx, lock))
}

// roots returns the manifest's needs as the query resolves them.
func (r resolver) roots() map[skill.Name]need {
	roots := maps.Clone(r.graph.roots)
	for name, root := range roots {
		entry, locked := r.old.Skills[name]
		switch {
		case r.Held[name] && !locked:
			delete(roots, name)
		case r.Held[name]:
			root.ref.Source, root.settled = entry.Source, true
			roots[name] = root
		case r.Latest && r.updates(name):
			root.ref = widened(root.ref)
			root.text = root.ref.Range.String()
			roots[name] = root
		}
	}
	return roots
}

func (r resolver) updates(name skill.Name) bool {
	return (r.UpdateAll || slices.Contains(r.Update, name)) && !r.Held[name]
}

// mustLookAgain reports whether a lock that fits the manifest may still change.
// An editable skill's requirements are whatever its folder says now.
func (r resolver) mustLookAgain() bool {
	hasEditable := slices.ContainsFunc(slices.Collect(maps.Values(r.graph.options)), func(o lockfile.Options) bool { return o.Editable })
	namesSkills := len(r.Added)+len(r.Removed)+len(r.Update) > 0 || r.UpdateAll
	return namesSkills || r.sides != nil || hasEditable
}

// solve gives up the locked versions step by step, and only as far as it must.
func (r resolver) solve(ctx context.Context, ahead *lookahead, roots []need) (*lockfile.Lock, error) {
	strategies := []strategy{{holdLocked: true}, {}}
	if len(r.Update) > 0 {
		strategies = []strategy{{holdLocked: true, forceNewest: true}, {forceNewest: true}, {}}
	}
	var conflict *pubgrub.ConflictError
	for _, how := range strategies {
		lock, err := newAttempt(r, how, ahead, roots).solve(ctx)
		if !errors.As(err, &conflict) {
			return lock, withSourceFix(err)
		}
	}
	return nil, r.explain(conflict)
}

// failuresAlone solves each of the manifest's skills by itself. The solver stops
// at its first failure, so many that fail would otherwise take a whole try each.
func (r resolver) failuresAlone(ctx context.Context, ahead *lookahead) error {
	return errors.Join(parallel.Each(r.graph.rootNeeds(), origin.InFlight, func(root need) error {
		_, err := r.solve(ctx, ahead, []need{root})
		return err
	})...)
}

// keepUnchanged puts back each locked entry from which the new one differs only
// in its commit, so that an update rewrites no entry whose files are the same.
// A commit that can no longer be had, or that its tag has left, is not put back.
func (r resolver) keepUnchanged(ctx context.Context, lock *lockfile.Lock) {
	unwanted := r.noLongerAllowed(lock)
	for name, entry := range lock.Skills {
		old := r.old.Skills[name]
		if !old.DiffersOnlyInCommit(entry) || unwanted[name] || r.tagHasMoved(ctx, old) {
			continue
		}
		if _, err := r.catalogue.origins.Fetch(ctx, old); err == nil {
			lock.Skills[name] = r.named(name, old.Upstream())
		}
	}
}

// tagHasMoved is what an audit fails on until the lock follows the tag.
func (r resolver) tagHasMoved(ctx context.Context, entry lockfile.Entry) bool {
	from, err := r.catalogue.origins.For(ctx, entry.Source)
	if err != nil {
		return false
	}
	tag, err := origin.TagOf(ctx, from, entry.Upstream())
	return err == nil && tag.Now != tag.Locked
}

// noLongerAllowed returns the skills whose old entries a new lock's needs rule out.
func (r resolver) noLongerAllowed(lock *lockfile.Lock) project.Names {
	needs := r.graph.rootNeeds()
	for _, entry := range lock.Skills {
		// The solver has read these requirements already.
		more, _ := r.graph.needsOf(entry)
		needs = append(needs, more...)
	}
	ruledOut := project.Names{}
	for _, n := range needs {
		if !n.allows(r.old.Skills[n.name]) {
			ruledOut[n.name] = true
		}
	}
	return ruledOut
}

// named turns upstream's entry into the project's, with the manifest's options.
// The adapted tree is left for a later phase to work out.
func (r resolver) named(name skill.Name, entry lockfile.Entry) lockfile.Entry {
	upstream := entry.Name
	entry = entry.Clone()
	entry.Name, entry.RenamedFrom = name, ""
	if upstream != name {
		entry.RenamedFrom = string(upstream)
	}
	if r.Held[name] {
		return entry
	}
	options := r.graph.options[name]
	if entry.Patch != options.Patch {
		entry.Patch, entry.AdaptedTree = options.Patch, ""
	}
	entry.Editable = options.Editable
	if entry.Editable {
		entry.Tree, entry.AdaptedTree = "", ""
	}
	return entry
}
