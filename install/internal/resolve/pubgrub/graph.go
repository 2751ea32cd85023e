package pubgrub

import (
	"context"
	"fmt"
	"slices"
)

// A node is a package and all that the solver knows of it.
//
// Its outcomes are numbered: one for each candidate, and a last one for "not
// installed". With that, PubGrub's positive and negative terms are both plain
// sets.
type node struct {
	Package
	index      int // in order of discovery
	candidates []Candidate
	outcomes   set
	// edges has the requirements of each candidate that has been tried.
	edges map[int][]*edge
	// rules are the incompatibilities that mention this package, apart from
	// those of its own edges, which matter for one candidate only.
	rules []watcher

	possible set   // the outcomes that the trail leaves
	history  []int // this package's places in the trail
	decided  bool
	queued   bool
}

// A watcher has the package's own term beside the rule, folded, so that most
// rules are passed over without being loaded from memory.
type watcher struct {
	rule     *incompatibility
	outcomes uint64
}

func (n *node) absent() int { return len(n.candidates) }

func (n *node) only(outcome int) set {
	s := make(set, len(n.outcomes))
	s.add(outcome)
	return s
}

// An edge is one requirement of one candidate, or of the manifest.
type edge struct {
	from      *node // nil for the manifest
	candidate int
	to        *node
	text      string
	allowed   set
	rule      incompatibility
}

// A term says that a package's outcome is in a set.
type term struct {
	node     *node
	outcomes set
}

// An incompatibility lists terms that cannot all hold, at most one for a
// package. With no terms it says that there is no solution. It comes from an
// edge, or follows from two others.
type incompatibility struct {
	terms  []term
	edge   *edge
	causes [2]*incompatibility
}

// include adds a term, unless it always holds.
func (c *incompatibility) include(t term) {
	if t.node.outcomes.within(t.outcomes) {
		return
	}
	if i := slices.IndexFunc(c.terms, func(other term) bool { return other.node == t.node }); i >= 0 {
		c.terms[i].outcomes = c.terms[i].outcomes.and(t.outcomes)
		return
	}
	c.terms = append(c.terms, t)
}

// watch has propagation consider c when one of its terms comes to hold.
func (c *incompatibility) watch() {
	for _, t := range c.terms {
		if c.edge == nil || t.node == c.edge.to {
			t.node.rules = append(t.node.rules, watcher{c, t.outcomes.folded()})
		}
	}
}

// connect states the edge's rule: the candidate cannot go with an outcome that
// the range does not allow.
func (e *edge) connect() {
	e.rule = incompatibility{edge: e, terms: make([]term, 0, 2)}
	if e.from != nil {
		e.rule.include(term{e.from, e.from.only(e.candidate)})
	}
	e.rule.include(term{e.to, e.to.outcomes.minus(e.allowed)})
	e.rule.watch()
}

// node returns the node of a package, asking for its candidates if it is new.
func (s *solver) node(ctx context.Context, pkg Package) (*node, error) {
	if n, ok := s.byPackage[pkg]; ok {
		return n, nil
	}
	candidates, err := s.provider.Candidates(ctx, pkg)
	if err != nil {
		return nil, err
	}
	n := &node{Package: pkg, index: len(s.nodes), candidates: candidates, edges: map[int][]*edge{}}
	n.outcomes = newSet(len(candidates) + 1)
	for outcome := range len(candidates) + 1 {
		n.outcomes.add(outcome)
	}
	n.possible = n.outcomes
	s.nodes = append(s.nodes, n)
	s.byPackage[pkg] = n
	return n, nil
}

// link turns the requirements of a candidate into edges.
func (s *solver) link(ctx context.Context, from *node, candidate int, requirements []Requirement) ([]*edge, error) {
	// Counting first refuses a long list before any of it is looked up.
	unknown := map[Package]bool{}
	for _, requirement := range requirements {
		if s.byPackage[requirement.Package] == nil {
			unknown[requirement.Package] = true
		}
	}
	if len(s.nodes)+len(unknown) > MaxPackages {
		return nil, fmt.Errorf("%w: it has more than %d skills", ErrTooLarge, MaxPackages)
	}
	edges := make([]*edge, len(requirements))
	for i, requirement := range requirements {
		if err := s.interrupted(ctx); err != nil {
			return nil, err
		}
		to, err := s.node(ctx, requirement.Package)
		if err != nil {
			return nil, err
		}
		allowed := make(set, len(to.outcomes))
		for outcome, c := range to.candidates {
			if requirement.Allows(c) {
				allowed.add(outcome)
			}
		}
		s.work += allocationCost + rangeCost*len(to.candidates)
		edges[i] = &edge{from: from, candidate: candidate, to: to, text: requirement.Text, allowed: allowed}
		edges[i].connect()
	}
	return edges, nil
}
