package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"skillpkg/internal/resolve"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A strategy says how freely one attempt may choose.
type strategy struct {
	// holdLocked offers nothing but the locked version of a skill that is not
	// being updated, and so asks no registry about it.
	holdLocked bool
	// forceNewest keeps a named update from yielding to the other locked versions.
	forceNewest bool
}

// resolveLock returns the lock that the draft leads to, and whether it is the old one.
func (r *run) resolveLock(ctx context.Context) (*lockfile.Lock, error) {
	if err := r.checkRoots(); err != nil {
		return nil, err
	}
	reasons, err := r.staleness(r.old)
	switch {
	case r.request.Locked && err != nil:
		return nil, err
	case r.request.Locked && len(reasons) > 0:
		return nil, &StaleError{reasons}
	case r.request.Locked, err == nil && len(reasons) == 0 && !r.request.changesSkills() && r.theirs == nil:
		return &lockfile.Lock{Skills: r.old.Skills}, nil
	}
	lock, err := r.solve(ctx)
	if err != nil {
		return nil, err
	}
	return lock, r.checkMoves(lock)
}

func (r *run) solve(ctx context.Context) (lock *lockfile.Lock, err error) {
	strategies := []strategy{{holdLocked: true}, {}}
	if len(r.request.Update) > 0 {
		strategies = []strategy{{holdLocked: true, forceNewest: true}, {forceNewest: true}, {}}
	}
	r.options.Progress("Resolving", 0, 0)
	fetchCtx, cancel := context.WithCancel(ctx)
	ahead := &lookahead{run: r, slots: make(chan struct{}, skillsInFlight)}
	defer ahead.running.Wait()
	defer cancel()
	for _, how := range strategies {
		attempt := &attempt{run: r, strategy: how, ahead: ahead, asks: map[resolve.Package][]need{}}
		lock, err = attempt.solve(fetchCtx)
		if _, conflict := errors.AsType[*resolve.ConflictError](err); !conflict {
			return lock, err
		}
	}
	return nil, r.withYanks(ctx, err)
}

// An attempt is the solver's view of the sources under one strategy.
type attempt struct {
	*run
	strategy
	ahead *lookahead
	// asks holds the first need for each distinct question about a package.
	asks   map[resolve.Package][]need
	listed map[resolve.Package]bool
	byID   map[string]offer
}

// errNewAsk starts the solver again. It takes a package's candidates once, and
// a later requirement can name a tag or commit that was not among them.
var errNewAsk = errors.New("a requirement names a new candidate")

func (a *attempt) solve(ctx context.Context) (*lockfile.Lock, error) {
	for {
		a.listed, a.byID = map[resolve.Package]bool{}, map[string]offer{}
		root, _ := a.require(ctx, a.rootNeeds())
		choices, err := resolve.Solve(ctx, root, a)
		if errors.Is(err, errNewAsk) {
			continue
		}
		if err != nil {
			return nil, err
		}
		lock := emptyLock()
		for name, choice := range choices {
			if lock.Skills[name], err = a.complete(ctx, a.byID[choice.Candidate.ID]); err != nil {
				return nil, err
			}
		}
		return lock, nil
	}
}

func (a *attempt) require(ctx context.Context, needs []need) (requirements []resolve.Requirement, err error) {
	var fetched []need
	for _, n := range needs {
		pkg := resolve.Package{Name: n.Name, Source: n.Source}
		known := slices.ContainsFunc(a.asks[pkg], func(other need) bool { return askFor(other.Ref) == askFor(n.Ref) })
		if !n.settled && !known && a.mustAsk(n) {
			a.asks[pkg], fetched = append(a.asks[pkg], n), append(fetched, n)
			if a.listed[pkg] {
				err = errNewAsk
			}
		}
		requirements = append(requirements, resolve.Requirement{Package: pkg, Text: n.text, Allows: func(candidate resolve.Candidate) bool {
			return allowsOffer(n, a.byID[candidate.ID])
		}})
	}
	a.ahead.start(ctx, fetched, a.mustAsk)
	return requirements, err
}

// mustAsk reports whether a need's source is asked for more than the lock has.
func (a *attempt) mustAsk(n need) bool {
	kept := a.kept(resolve.Package{Name: n.Name, Source: n.Source})
	if !slices.ContainsFunc(kept, func(o offer) bool { return allowsOffer(n, o) }) {
		return true
	}
	return !a.holdLocked && n.Source.Kind() != skill.Path
}

// kept returns the entries to prefer for a package: the locked one, or in a
// conflicted lock those of both sides, the newer first.
func (r *run) kept(pkg resolve.Package) []offer {
	if _, added := r.added[pkg.Name]; r.request.updates(pkg.Name) || added && pkg.Source.Kind() == skill.Path {
		return nil
	}
	var entries []offer
	for _, pins := range []map[skill.Name]lockfile.Entry{r.old.Skills, r.theirs, r.request.imported} {
		if entry := pins[pkg.Name]; entry.Source == pkg.Source {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b offer) int { return b.Version.Compare(a.Version) })
	return entries
}

// Candidates implements [resolve.Provider].
func (a *attempt) Candidates(ctx context.Context, pkg resolve.Package) ([]resolve.Candidate, error) {
	a.listed[pkg] = true
	offers := a.kept(pkg)
	locked := len(offers)
	for _, n := range a.asks[pkg] {
		found, err := a.usableOffers(ctx, n)
		if err != nil {
			return nil, n.failed(err)
		}
		if newest := slices.IndexFunc(found, func(o offer) bool { return allowsOffer(n, o) }); a.forceNewest && slices.Contains(a.request.Update, pkg.Name) && newest >= 0 {
			found = found[newest : newest+1]
		}
		offers = append(offers, found...)
	}
	var candidates []resolve.Candidate
	seen := map[string]bool{}
	for i, o := range offers {
		if id := offerID(o); !seen[id] {
			seen[id], a.byID[id] = true, o
			candidates = append(candidates, resolve.Candidate{ID: id, Version: o.Version, Label: o.Label(), Locked: i < locked})
		}
	}
	return candidates, nil
}

func (n need) failed(err error) error {
	if n.by != "" {
		return about(n.by, fmt.Errorf("it requires %s: %w", n.Name, err))
	}
	return about(n.Name, err)
}

// usableOffers leaves out yanked versions, except the locked one. That one
// stands for its version, so a moved tag changes nothing.
func (r *run) usableOffers(ctx context.Context, n need) ([]offer, error) {
	all, err := r.offersFor(ctx, askFor(n.Ref))
	if err != nil {
		return nil, err
	}
	// A bare digest is wanted whatever became of its version.
	if n.Digest != "" && n.Tag == "" {
		return all, nil
	}
	offers, err := r.withoutYanked(ctx, all)
	locked := r.old.Skills[n.Name]
	for i, o := range offers {
		if askFor(n.Ref).versions && o.Version == locked.Version && locked.Ref == "" && allowsOffer(n, locked) {
			offers[i] = locked
		}
	}
	return offers, err
}

// Requirements implements [resolve.Provider].
func (a *attempt) Requirements(ctx context.Context, pkg resolve.Package, candidate resolve.Candidate) ([]resolve.Requirement, error) {
	entry, err := a.complete(ctx, a.byID[candidate.ID])
	if err != nil {
		if asked := a.asks[pkg]; len(asked) > 0 && pkg.Source.Kind() == skill.Path {
			return nil, asked[0].failed(err)
		}
		return nil, about(pkg.Name, err)
	}
	needs, err := a.needsOf(entry)
	if err != nil {
		return nil, err
	}
	return a.require(ctx, needs)
}

// A lookahead fetches in parallel what the solver, which asks one question at
// a time, will most likely want. Its failures are kept until the solver asks.
type lookahead struct {
	*run
	slots   chan struct{}
	started sync.Map
	running sync.WaitGroup
}

func (l *lookahead) start(ctx context.Context, needs []need, mustAsk func(need) bool) {
	needs = slices.DeleteFunc(slices.Clone(needs), func(n need) bool {
		if n.settled || !mustAsk(n) {
			return true
		}
		_, started := l.started.LoadOrStore(askFor(n.Ref), true)
		return started
	})
	sources := make([]skill.Source, len(needs))
	for i, n := range needs {
		sources[i] = n.Source
	}
	l.registry.Expect(sources)
	for _, n := range needs {
		l.running.Go(func() {
			l.slots <- struct{}{}
			next := l.likelyNeeds(ctx, n)
			<-l.slots
			l.start(ctx, next, mustAsk)
		})
	}
}

func (l *lookahead) likelyNeeds(ctx context.Context, n need) []need {
	if ctx.Err() != nil {
		return nil
	}
	offers, _ := l.usableOffers(ctx, n)
	best := slices.IndexFunc(offers, func(o offer) bool { return allowsOffer(n, o) })
	if best < 0 {
		return nil
	}
	entry, err := l.complete(ctx, offers[best])
	if err != nil {
		return nil
	}
	needs, _ := l.needsOf(entry)
	return needs
}
