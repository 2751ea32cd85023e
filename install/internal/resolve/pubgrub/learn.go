package pubgrub

import (
	"context"
	"sort"
)

// propagate derives all that follows from the changed packages, and resolves
// the conflicts that it meets.
func (s *solver) propagate(ctx context.Context) error {
	for len(s.changed) > 0 {
		if err := s.interrupted(ctx); err != nil {
			return err
		}
		n := s.changed[0]
		s.changed, n.queued = s.changed[1:], false
		if conflict := s.applyRules(n); conflict != nil {
			if err := s.learn(ctx, conflict); err != nil {
				return err
			}
			// The rest of its rules have not been looked at.
			s.enqueue(n)
		}
	}
	return nil
}

// applyRules applies all that bears on n, up to the first conflict.
func (s *solver) applyRules(n *node) (conflict *incompatibility) {
	s.work += len(n.rules) / 4
	possible := n.possible.folded()
	for _, w := range n.rules {
		if possible&^w.outcomes == 0 && s.apply(w.rule) {
			return w.rule
		}
	}
	if n.possible.count() > 1 {
		return nil
	}
	return s.applyEdges(n, n.possible.first())
}

func (s *solver) applyEdges(n *node, candidate int) (conflict *incompatibility) {
	for _, e := range n.edges[candidate] {
		if s.apply(&e.rule) {
			return &e.rule
		}
	}
	return nil
}

// apply rules out the last term of c when all the others hold. It reports
// whether they all hold already.
func (s *solver) apply(c *incompatibility) (conflict bool) {
	var open *term
	for i := range c.terms {
		t := &c.terms[i]
		s.work += len(t.outcomes)
		if t.node.possible.within(t.outcomes) {
			continue
		}
		if open != nil || !t.node.possible.meets(t.outcomes) {
			return false
		}
		open = t
	}
	if open == nil {
		return true
	}
	s.assign(open.node, open.node.possible.minus(open.outcomes), c)
	return false
}

// learn traces a conflict back until one decision is to blame, undoes that
// decision, and keeps the reason so that the conflict cannot recur.
func (s *solver) learn(ctx context.Context, conflict *incompatibility) error {
	for c := conflict; ; {
		if len(c.terms) == 0 {
			return explain(c)
		}
		if err := s.interrupted(ctx); err != nil {
			return err
		}
		latest, previousLevel := s.satisfier(c)
		if previousLevel < latest.level {
			s.backtrack(previousLevel)
			if c != conflict {
				c.watch()
			}
			s.apply(c)
			return nil
		}
		c = resolvent(c, latest.cause, latest.node)
		s.work += learningCost * (1 + len(c.terms))
	}
}

// satisfier returns the assignment with which all of c came to hold, and the
// level at which its other terms did.
func (s *solver) satisfier(c *incompatibility) (latest assignment, previousLevel int) {
	last := -1
	for _, t := range c.terms {
		history := t.node.history
		place := history[sort.Search(len(history), func(i int) bool { return s.trail[history[i]].after.within(t.outcomes) })]
		if earlier := min(place, last); earlier >= 0 {
			previousLevel = max(previousLevel, s.trail[earlier].level)
		}
		last = max(place, last)
	}
	return s.trail[last], previousLevel
}

// resolvent joins two incompatibilities that both mention pivot: where the
// other terms of both hold, pivot can be in neither of its two sets.
func resolvent(a, b *incompatibility, pivot *node) *incompatibility {
	c := &incompatibility{causes: [2]*incompatibility{a, b}}
	either := make(set, len(pivot.outcomes))
	for _, cause := range c.causes {
		for _, t := range cause.terms {
			if t.node == pivot {
				either = either.or(t.outcomes)
			} else {
				c.include(t)
			}
		}
	}
	c.include(term{pivot, either})
	return c
}
