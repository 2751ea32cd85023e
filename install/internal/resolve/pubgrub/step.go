package pubgrub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxListed is how many versions, or runs of them, a line names.
const maxListed = 6

// A Step is one requirement in an explanation.
type Step struct {
	// By is the package that has the requirement, or zero for the manifest.
	By Package
	// Candidates are the releases of By that have it, oldest first.
	Candidates []Candidate
	Requires   Package
	// Text is the range as it was written.
	Text string
	// Unmatched is set when no candidate of Requires is in the range.
	Unmatched bool

	line string
}

// String words the step, such as "report 1.2.0 requires pdf ^2".
func (s Step) String() string { return s.line }

// newStep describes edges that differ only in the candidate that has them.
func newStep(edges []*edge) Step {
	e := edges[0]
	step := Step{Requires: e.to.Package, Text: e.text, Unmatched: e.allowed.first() < 0}
	subject := "the manifest requires"
	if e.from != nil {
		members := make(set, len(e.from.outcomes))
		for _, member := range edges {
			members.add(member.candidate)
		}
		var runs []string
		step.By = e.from.Package
		step.Candidates, runs = e.from.runs(members)
		verb := "require"
		if len(step.Candidates) == 1 {
			verb = "requires"
		}
		subject = fmt.Sprintf("%s %s %s", e.from.Name, list(runs, "and"), verb)
	}
	step.line = strings.TrimSpace(fmt.Sprintf("%s %s %s", subject, e.to.Name, e.text))
	if step.Unmatched {
		step.line += ", but " + e.to.offer()
	}
	return step
}

// oldestFirst returns the numbers of the candidates in order of version.
func (n *node) oldestFirst() []int {
	order := make([]int, len(n.candidates))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return n.candidates[a].Version.Compare(n.candidates[b].Version) })
	return order
}

// runs names the members, writing three or more neighbours as "A to B".
func (n *node) runs(members set) (candidates []Candidate, names []string) {
	var run []string
	flush := func() {
		if len(run) > 2 {
			run = []string{run[0] + " to " + run[len(run)-1]}
		}
		names, run = append(names, run...), nil
	}
	for _, i := range n.oldestFirst() {
		c := n.candidates[i]
		if members.has(i) {
			candidates, run = append(candidates, c), append(run, c.label())
		}
		if !members.has(i) || c.Version.IsZero() {
			flush()
		}
	}
	flush()
	return candidates, names
}

// offer says which versions exist.
func (n *node) offer() string {
	if len(n.candidates) == 0 {
		return fmt.Sprintf("%s has no versions to choose from", n.Source)
	}
	var labels []string
	for _, i := range n.oldestFirst() {
		labels = append(labels, n.candidates[i].label())
	}
	return fmt.Sprintf("%s has only %s", n.Source, list(slices.Compact(labels), "and"))
}

func (c Candidate) label() string { return cmp.Or(c.Label, c.Version.String(), c.ID) }

// list joins items as a sentence does, leaving out the middle of a long list.
func list(items []string, conjunction string) string {
	if len(items) > maxListed {
		gap := fmt.Sprintf("(%d more)", len(items)-maxListed+1)
		items = slices.Concat(items[:1], []string{gap}, items[len(items)-maxListed+2:])
	}
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
