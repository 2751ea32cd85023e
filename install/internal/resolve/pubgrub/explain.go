package pubgrub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An error's text is cut to what a person would read.
const (
	maxStepLines  = 40
	maxClashLines = 5
)

// A ConflictError says that no choice of versions meets every requirement.
type ConflictError struct {
	// Steps are the requirements that the solver's proof rests on: together
	// they cannot be met. Each chain is followed down from the manifest.
	Steps []Step

	clashes []string
}

func (e *ConflictError) Error() string {
	if len(e.Steps) == 1 {
		return e.Steps[0].String()
	}
	lines := []string{"these requirements cannot all be met:"}
	for i, step := range e.Steps {
		// The end of a chain is where it fails, so the cut is in the middle.
		switch hidden := len(e.Steps) - maxStepLines; {
		case i < maxStepLines/2 || i >= maxStepLines/2+hidden:
			lines = append(lines, step.String())
		case i == maxStepLines/2:
			lines = append(lines, fmt.Sprintf("(%d more)", hidden))
		}
	}
	return strings.Join(append(lines, e.clashes...), "\n  ")
}

// explain words the proof of an incompatibility that has no terms.
func explain(failure *incompatibility) *ConflictError {
	groups := groupByRequirer(premises(failure))
	result := &ConflictError{}
	var required []*node
	incoming := map[*node][]*edge{}
	var follow func(from *node)
	follow = func(from *node) {
		own := groups[from]
		delete(groups, from)
		for _, group := range own {
			e := group[0]
			result.Steps = append(result.Steps, newStep(group))
			if incoming[e.to] == nil {
				required = append(required, e.to)
			}
			incoming[e.to] = append(incoming[e.to], e)
			follow(e.to)
		}
	}
	follow(nil)
	for _, n := range required {
		if line := clash(n, incoming[n]); line != "" && len(result.clashes) < maxClashLines {
			result.clashes = append(result.clashes, line)
		}
	}
	return result
}

// premises returns the edges that an incompatibility was derived from.
func premises(failure *incompatibility) []*edge {
	var edges []*edge
	seen := map[*incompatibility]bool{}
	for queue := []*incompatibility{failure}; len(queue) > 0; queue = queue[1:] {
		switch c := queue[0]; {
		case seen[c]:
		case c.edge != nil:
			seen[c], edges = true, append(edges, c.edge)
		default:
			seen[c], queue = true, append(queue, c.causes[:]...)
		}
	}
	return edges
}

// groupByRequirer gathers, for each package, the requirements that several of
// its candidates share.
func groupByRequirer(edges []*edge) map[*node][][]*edge {
	slices.SortStableFunc(edges, func(a, b *edge) int {
		return cmp.Or(cmp.Compare(a.candidate, b.candidate), cmp.Compare(a.to.index, b.to.index), cmp.Compare(a.text, b.text))
	})
	type requirement struct {
		from, to      *node
		text, allowed string
	}
	places := map[requirement]int{}
	groups := map[*node][][]*edge{}
	for _, e := range edges {
		key := requirement{e.from, e.to, e.text, fmt.Sprint(e.allowed)}
		if _, known := places[key]; !known {
			places[key] = len(groups[e.from])
			groups[e.from] = append(groups[e.from], nil)
		}
		groups[e.from][places[key]] = append(groups[e.from][places[key]], e)
	}
	return groups
}

// clash says which of the ranges asked of a package exclude each other, or
// returns "". The ranges of one requirer's different releases are alternatives.
func clash(n *node, incoming []*edge) string {
	type demand struct {
		first   *edge
		texts   []string
		allowed set
	}
	var demands []demand
	for _, e := range incoming {
		if e.allowed.first() < 0 {
			continue
		}
		i := slices.IndexFunc(demands, func(d demand) bool { return d.first.from == e.from && d.first.candidate != e.candidate })
		if i < 0 {
			i, demands = len(demands), append(demands, demand{first: e, allowed: e.allowed})
		}
		demands[i].texts = append(demands[i].texts, cmp.Or(e.text, "*"))
		demands[i].allowed = demands[i].allowed.or(e.allowed)
	}
	common := n.outcomes
	var ranges []string
	for _, d := range demands {
		if common.within(d.allowed) {
			continue
		}
		text := d.texts[0]
		if len(d.texts) > 1 {
			text = "(" + list(d.texts, "or") + ")"
		}
		common, ranges = common.and(d.allowed), append(ranges, text)
	}
	if common.first() >= 0 {
		return ""
	}
	return fmt.Sprintf("no version of %s matches %s at once", n.Name, list(ranges, "and"))
}
