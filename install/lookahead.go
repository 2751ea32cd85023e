package install

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"skillpkg/internal/origin"
	"skillpkg/skill"
)

// A lookahead fetches in parallel what the solver, which asks one question at
// a time, will most likely want. The catalogue keeps the answers.
type lookahead struct {
	resolver resolver
	ctx      context.Context
	cancel   context.CancelFunc
	slots    chan struct{}
	running  sync.WaitGroup

	mu      sync.Mutex
	started map[origin.Question]bool
	// failures are those of the manifest's own skills.
	failures map[skill.Name]error
}

func newLookahead(ctx context.Context, r resolver) *lookahead {
	ctx, cancel := context.WithCancel(ctx)
	return &lookahead{
		resolver: r, ctx: ctx, cancel: cancel, slots: make(chan struct{}, skillsInFlight),
		started: map[origin.Question]bool{}, failures: map[skill.Name]error{},
	}
}

func (l *lookahead) stop() {
	l.cancel()
	l.running.Wait()
}

func (l *lookahead) start(needs []need, mustAsk func(need) bool) {
	needs = slices.DeleteFunc(slices.Clone(needs), func(n need) bool { return !mustAsk(n) || !l.claim(origin.Ask(n.ref)) })
	expected := make([]origin.Offer, len(needs))
	for i, n := range needs {
		expected[i] = origin.Offer{Name: n.ref.Name, Source: n.ref.Source, Path: origin.SelectedPath(n.ref)}
		if locked := l.resolver.old.lock.Skills[n.name]; locked.Source == n.ref.Source {
			expected[i].Formerly = origin.OfferOf(locked).Path
		}
	}
	l.resolver.catalogue.origins.Expect(expected)
	for _, n := range needs {
		l.running.Go(func() {
			l.slots <- struct{}{}
			next, err := l.likelyNeeds(n)
			<-l.slots
			l.note(n, err)
			l.start(next, mustAsk)
		})
	}
}

// claim reports whether a question has not been started before.
func (l *lookahead) claim(question origin.Question) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	fresh := !l.started[question]
	l.started[question] = true
	return fresh
}

func (l *lookahead) note(n need, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && n.by == "" {
		l.failures[n.name] = about(n.name, err)
	}
}

// likelyNeeds returns what the best candidate for a need requires.
func (l *lookahead) likelyNeeds(n need) ([]need, error) {
	if l.ctx.Err() != nil {
		return nil, l.ctx.Err()
	}
	offered, err := l.resolver.offered(l.ctx, n)
	best := n.first(offered)
	if err != nil || best < 0 {
		return nil, err
	}
	entry, err := l.resolver.pin(l.ctx, n.name, offered[best])
	if err != nil {
		return nil, err
	}
	// The solver reports a requirement that is refused, if it comes to need it.
	needs, _ := l.resolver.needsOf(entry)
	return needs, nil
}

// withOtherFailures adds to the failure that stopped the solver those of the
// manifest's other skills, so that one report has them all.
func (l *lookahead) withOtherFailures(first error) error {
	l.running.Wait()
	errs := []error{first}
	reported := concerned(first)
	for _, name := range slices.Sorted(maps.Keys(l.failures)) {
		if !slices.Contains(reported, name) {
			errs = append(errs, l.failures[name])
		}
	}
	return errors.Join(errs...)
}
