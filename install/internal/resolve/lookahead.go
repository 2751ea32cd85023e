package resolve

import (
	"context"
	"slices"
	"sync"

	"skillpkg/internal/origin"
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
}

func newLookahead(ctx context.Context, r resolver) *lookahead {
	ctx, cancel := context.WithCancel(ctx)
	return &lookahead{
		resolver: r, ctx: ctx, cancel: cancel, slots: make(chan struct{}, origin.InFlight),
		started: map[origin.Question]bool{},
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
		if locked := l.resolver.old.Skills[n.name]; locked.Source == n.ref.Source {
			expected[i].Formerly = origin.OfferOf(locked).Path
		}
	}
	l.resolver.catalogue.origins.Expect(expected)
	for _, n := range needs {
		l.running.Go(func() {
			l.slots <- struct{}{}
			next := l.likelyNeeds(n)
			<-l.slots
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

// likelyNeeds returns what the best candidate for a need requires. The solver
// reports any failure, if it comes to ask the same.
func (l *lookahead) likelyNeeds(n need) []need {
	if l.ctx.Err() != nil {
		return nil
	}
	offered, err := l.resolver.offered(l.ctx, n)
	best := n.first(offered)
	if err != nil || best < 0 {
		return nil
	}
	entry, err := l.resolver.pin(l.ctx, n.name, offered[best])
	if err != nil {
		return nil
	}
	needs, _ := l.resolver.needsOf(entry)
	return needs
}
