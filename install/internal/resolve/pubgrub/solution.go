package pubgrub

import (
	"fmt"
	"slices"
	"strings"

	"skillpkg/skill"
)

// A SourceConflictError says that the solution has two packages that would
// share a folder.
type SourceConflictError struct {
	Packages [2]Package
	// Chains holds a shortest path from the manifest to each of the packages.
	Chains [2][]Step
}

func (e *SourceConflictError) Error() string {
	first, second := e.Packages[0], e.Packages[1]
	lines := []string{fmt.Sprintf("%s is required from two sources:", first.Name)}
	if first.Name != second.Name {
		lines[0] = fmt.Sprintf("%s and %s are both required, and would share one folder:", first.Name, second.Name)
	}
	for i, pkg := range e.Packages {
		lines = append(lines, "  "+string(pkg.Source))
		for _, step := range e.Chains[i] {
			lines = append(lines, "    "+step.String())
		}
	}
	return strings.Join(lines, "\n")
}

// solution collects the decisions, breadth first from the manifest.
func solution(root []*edge) (map[skill.Name]Choice, error) {
	choices := map[skill.Name]Choice{}
	byFolder := map[string]*node{}
	reachedBy := map[*node]*edge{}
	for queue := slices.Clone(root); len(queue) > 0; queue = queue[1:] {
		n := queue[0].to
		if reachedBy[n] != nil {
			continue
		}
		reachedBy[n] = queue[0]
		folder := n.Name.Folded()
		if rival := byFolder[folder]; rival != nil {
			return nil, &SourceConflictError{
				Packages: [2]Package{rival.Package, n.Package},
				Chains:   [2][]Step{chain(rival, reachedBy), chain(n, reachedBy)},
			}
		}
		byFolder[folder] = n
		chosen := n.possible.first()
		choices[n.Name] = Choice{n.Package, n.candidates[chosen]}
		queue = append(queue, n.edges[chosen]...)
	}
	return choices, nil
}

func chain(n *node, reachedBy map[*node]*edge) []Step {
	var steps []Step
	for ; n != nil; n = reachedBy[n].from {
		steps = append(steps, newStep([]*edge{reachedBy[n]}))
	}
	slices.Reverse(steps)
	return steps
}
