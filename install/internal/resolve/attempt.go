package resolve

import (
	"context"
	"errors"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve/pubgrub"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
)

// A strategy says how freely one attempt may choose.
type strategy struct {
	// holdLocked offers nothing but the locked version of a skill that is not
	// being updated, and so asks no registry about it.
	holdLocked bool
	// forceNewest keeps a named update from yielding to the other locked versions.
	forceNewest bool
}

// An attempt is the solver's view of the sources under one strategy.
type attempt struct {
	resolver resolver
	strategy strategy
	ahead    *lookahead
	// roots are all of the manifest's needs, or one that is tried alone.
	roots []need
	// asks holds the first need for each distinct question about a package.
	asks map[pubgrub.Package][]need
	// listed holds the packages whose candidates the solver has taken.
	listed map[pubgrub.Package]bool
	byID   map[string]candidate
}

func newAttempt(r resolver, how strategy, ahead *lookahead, roots []need) *attempt {
	return &attempt{resolver: r, strategy: how, ahead: ahead, roots: roots, asks: map[pubgrub.Package][]need{}}
}

// errNewAsk starts the solver again. It takes a package's candidates once, and
// a later requirement can name a tag or commit that was not among them.
var errNewAsk = errors.New("a requirement names a new candidate")

func (a *attempt) solve(ctx context.Context) (*lockfile.Lock, error) {
	for {
		a.listed, a.byID = map[pubgrub.Package]bool{}, map[string]candidate{}
		root, err := a.require(a.roots)
		if err != nil {
			return nil, err
		}
		choices, err := pubgrub.Solve(ctx, root, a)
		if errors.Is(err, errNewAsk) {
			continue
		}
		if err != nil {
			return nil, err
		}
		lock := project.EmptyLock()
		for name, choice := range choices {
			if lock.Skills[name], err = a.resolver.pin(ctx, name, a.byID[choice.Candidate.ID]); err != nil {
				return nil, report.About(name, err)
			}
		}
		return lock, nil
	}
}

// require turns needs into the solver's terms, and notes what must be asked for them.
func (a *attempt) require(needs []need) (requirements []pubgrub.Requirement, err error) {
	var fresh []need
	for _, n := range needs {
		if a.resolver.Held[n.name] && n.first(a.resolver.kept(n.pkg())) < 0 {
			return nil, NeedsSkipped(n.by, n.name)
		}
		// A skill that is tried alone leaves the manifest's others to their own tries.
		if _, isRoot := a.resolver.graph.roots[n.name]; isRoot && n.by != "" && len(a.roots) < len(a.resolver.graph.roots) {
			continue
		}
		asked := slices.ContainsFunc(a.asks[n.pkg()], func(other need) bool { return origin.Ask(other.ref) == origin.Ask(n.ref) })
		if !asked && a.mustAsk(n) {
			a.asks[n.pkg()] = append(a.asks[n.pkg()], n)
			fresh = append(fresh, n)
			if a.listed[n.pkg()] {
				err = errNewAsk
			}
		}
		allows := func(c pubgrub.Candidate) bool { return n.allowsOffer(a.byID[c.ID].offer) }
		requirements = append(requirements, pubgrub.Requirement{Package: n.pkg(), Text: n.text, Allows: allows})
	}
	a.ahead.start(fresh, a.mustAsk)
	return requirements, err
}

// mustAsk reports whether a need's source is asked for more than the lock has.
func (a *attempt) mustAsk(n need) bool {
	switch {
	case n.settled || a.resolver.Held[n.name]:
		return false
	case n.first(a.resolver.kept(n.pkg())) < 0:
		return true
	}
	return !a.strategy.holdLocked && !origin.TraitsOf(n.ref.Source).InPlace
}

// Candidates implements [pubgrub.Provider].
func (a *attempt) Candidates(ctx context.Context, pkg pubgrub.Package) ([]pubgrub.Candidate, error) {
	a.listed[pkg] = true
	all := a.resolver.kept(pkg)
	kept := len(all)
	onlyNewest := a.strategy.forceNewest && slices.Contains(a.resolver.Update, pkg.Name)
	for _, n := range a.asks[pkg] {
		offered, err := a.resolver.offered(ctx, n)
		if err != nil {
			return nil, n.failed(err)
		}
		if newest := n.first(offered); onlyNewest && newest >= 0 {
			offered = offered[newest : newest+1]
		}
		all = append(all, offered...)
	}
	var candidates []pubgrub.Candidate
	seen := map[string]bool{}
	for i, c := range all {
		id := c.id(pkg.Name)
		if seen[id] {
			continue
		}
		seen[id], a.byID[id] = true, c
		candidates = append(candidates, pubgrub.Candidate{ID: id, Version: c.offer.Version, Label: c.offer.Label(), Locked: i < kept})
	}
	return candidates, nil
}

// Requirements implements [pubgrub.Provider].
func (a *attempt) Requirements(ctx context.Context, pkg pubgrub.Package, chosen pubgrub.Candidate) ([]pubgrub.Requirement, error) {
	c := a.byID[chosen.ID]
	entry, err := a.resolver.pin(ctx, pkg.Name, c)
	if err != nil {
		// A folder that is missing is the fault of whoever asked for it.
		if asked := a.asks[pkg]; len(asked) > 0 && origin.TraitsOf(pkg.Source).InPlace {
			return nil, asked[0].failed(err)
		}
		return nil, report.About(pkg.Name, err)
	}
	// Only a package's newest candidates have been dated so far.
	young, err := a.resolver.isTooYoung(ctx, pkg.Name, c)
	if err != nil {
		return nil, report.About(pkg.Name, err)
	}
	if young {
		return nil, errNewAsk
	}
	needs, err := a.resolver.needsOf(entry)
	if err != nil {
		return nil, err
	}
	return a.require(needs)
}
