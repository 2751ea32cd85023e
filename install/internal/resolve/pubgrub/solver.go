package pubgrub

import (
	"context"
	"fmt"

	"skillpkg/skill"
)

// What counts towards MaxWork beside comparisons, so that the limit bounds
// both time and memory.
const (
	rangeCost      = 16
	allocationCost = 64
	// Learning is a quarter of the work on a graph built to be hard, and a fiftieth on
	// the hardest in BenchmarkSolve. Its weight ends the first early, and spares the second.
	learningCost = 8 * allocationCost
)

// The order in which required packages are decided.
const (
	forced = iota // one candidate is left, so no preference is at stake
	locked
	free
	ranks
)

// An assignment narrows what is possible for a package.
type assignment struct {
	node          *node
	before, after set
	level         int              // the number of decisions up to here
	cause         *incompatibility // nil for a decision
}

type solver struct {
	provider  Provider
	nodes     []*node
	byPackage map[Package]*node

	trail []assignment
	level int
	// undecided holds, by rank, the index of each package that is required
	// and has no decision.
	undecided [ranks]set
	changed   []*node

	work, maxWork int
}

func newSolver(provider Provider, maxWork int) *solver {
	s := &solver{provider: provider, byPackage: map[Package]*node{}, maxWork: maxWork}
	for rank := range s.undecided {
		s.undecided[rank] = newSet(MaxPackages)
	}
	return s
}

func (s *solver) solve(ctx context.Context, requirements []Requirement) (map[skill.Name]Choice, error) {
	root, err := s.link(ctx, nil, 0, requirements)
	if err != nil {
		return nil, err
	}
	for _, e := range root {
		if conflict := s.apply(&e.rule); conflict {
			// With no decision to undo, learning ends in the explanation.
			return nil, s.learn(ctx, &e.rule)
		}
	}
	for {
		if err := s.propagate(ctx); err != nil {
			return nil, err
		}
		next := s.next()
		if next == nil {
			return solution(root)
		}
		if err := s.try(ctx, next); err != nil {
			return nil, err
		}
	}
}

func (s *solver) interrupted(ctx context.Context) error {
	if s.work > s.maxWork {
		return fmt.Errorf("%w: no answer after %d steps", ErrTooLarge, s.maxWork)
	}
	return ctx.Err()
}

func (s *solver) next() *node {
	for _, indexes := range s.undecided {
		if index := indexes.first(); index >= 0 {
			return s.nodes[index]
		}
	}
	return nil
}

// try decides on a package's best candidate, or rules it out if one of its
// requirements already cannot be met, which spares undoing other decisions.
func (s *solver) try(ctx context.Context, n *node) error {
	best := n.possible.first()
	if _, known := n.edges[best]; !known {
		requirements, err := s.provider.Requirements(ctx, n.Package, n.candidates[best])
		if err != nil {
			return err
		}
		if n.edges[best], err = s.link(ctx, n, best, requirements); err != nil {
			return err
		}
	}
	if conflict := s.applyEdges(n, best); conflict != nil {
		return s.learn(ctx, conflict)
	}
	if len(s.changed) == 0 {
		s.level++
		s.assign(n, n.only(best), nil)
	}
	return nil
}

func (s *solver) enqueue(n *node) {
	if !n.queued {
		n.queued = true
		s.changed = append(s.changed, n)
	}
}

func (s *solver) assign(n *node, possible set, cause *incompatibility) {
	s.work += allocationCost / 4
	n.history = append(n.history, len(s.trail))
	s.trail = append(s.trail, assignment{n, n.possible, possible, s.level, cause})
	s.update(n, possible, n.decided || cause == nil)
	s.enqueue(n)
}

// backtrack undoes every assignment above a level.
func (s *solver) backtrack(level int) {
	for len(s.trail) > 0 && s.trail[len(s.trail)-1].level > level {
		last := s.trail[len(s.trail)-1]
		s.trail = s.trail[:len(s.trail)-1]
		last.node.history = last.node.history[:len(last.node.history)-1]
		// A decision leaves one outcome, so nothing is assigned after it.
		s.update(last.node, last.before, false)
	}
	s.level = level
}

func (s *solver) update(n *node, possible set, decided bool) {
	n.possible, n.decided = possible, decided
	for _, indexes := range s.undecided {
		indexes.remove(n.index)
	}
	switch {
	case decided || possible.has(n.absent()):
	case possible.count() == 1:
		s.undecided[forced].add(n.index)
	case n.candidates[possible.first()].Locked:
		s.undecided[locked].add(n.index)
	default:
		s.undecided[free].add(n.index)
	}
}
