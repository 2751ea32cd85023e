package pubgrub

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// randomUniverse has up to six packages of up to four candidates. Ranges are
// any subsets, and cycles, self-requirements and empty packages all occur.
func randomUniverse(random *rand.Rand) (*universe, []Package) {
	u := newUniverse()
	packages := make([]Package, 2+random.IntN(5))
	for i := range packages {
		packages[i] = named(fmt.Sprint("p", i))
	}
	some := func(count int) (requirements []Requirement) {
		for range count {
			mask := random.IntN(16) | random.IntN(16)
			requirements = append(requirements, Requirement{packages[random.IntN(len(packages))], strconv.Itoa(mask),
				func(c Candidate) bool { return mask&(1<<(c.ID[0]-'0')) != 0 }})
		}
		return requirements
	}
	for _, pkg := range packages {
		for i := range min(random.IntN(12), 4) {
			c := Candidate{ID: strconv.Itoa(i), Locked: i == 0 && random.IntN(3) == 0}
			u.candidates[pkg] = append(u.candidates[pkg], c)
			u.requirements[release{pkg, c.ID}] = some(random.IntN(4))
		}
	}
	u.root = some(1 + random.IntN(3))
	return u, packages
}

type selection map[Package]Candidate

// reach returns the part of chosen that the root leads to, if it meets every
// requirement on the way.
func (u *universe) reach(chosen selection) (selection, bool) {
	reached := selection{}
	for queue := slices.Clone(u.root); len(queue) > 0; queue = queue[1:] {
		pkg := queue[0].Package
		c, ok := chosen[pkg]
		if !ok || !queue[0].Allows(c) {
			return nil, false
		}
		if _, seen := reached[pkg]; !seen {
			reached[pkg] = c
			queue = append(queue, u.requirements[release{pkg, c.ID}]...)
		}
	}
	return reached, true
}

// bruteForce tries every combination of candidates.
func (u *universe) bruteForce(packages []Package, chosen selection) (solutions []selection) {
	if len(packages) == 0 {
		if reached, ok := u.reach(chosen); ok {
			return []selection{reached}
		}
		return nil
	}
	if len(u.candidates[packages[0]]) == 0 {
		return u.bruteForce(packages[1:], chosen)
	}
	for _, c := range u.candidates[packages[0]] {
		chosen[packages[0]] = c
		solutions = append(solutions, u.bruteForce(packages[1:], chosen)...)
	}
	return solutions
}

// beats reports whether s has a better candidate than other for some package
// of both, and a worse one for none.
func (s selection) beats(other selection) (better bool) {
	for pkg, c := range s {
		if rival, ok := other[pkg]; ok && c.ID != rival.ID {
			if c.ID > rival.ID {
				return false
			}
			better = true
		}
	}
	return better
}

// explained returns u with only the requirements that the steps name.
func (u *universe) explained(steps []Step) *universe {
	core := newUniverse()
	core.candidates = u.candidates
	for _, step := range steps {
		matching := func(all []Requirement) []Requirement {
			return slices.DeleteFunc(slices.Clone(all), func(r Requirement) bool { return r.Package != step.Requires || r.Text != step.Text })
		}
		if step.By == (Package{}) {
			core.root = append(core.root, matching(u.root)...)
		}
		for _, c := range step.Candidates {
			r := release{step.By, c.ID}
			core.requirements[r] = append(core.requirements[r], matching(u.requirements[r])...)
		}
	}
	return core
}

func TestAgainstBruteForce(t *testing.T) {
	const graphs = 5000
	solvable := 0
	for seed := range uint64(graphs) {
		u, packages := randomUniverse(rand.New(rand.NewPCG(seed, 0)))
		solutions := u.bruteForce(packages, selection{})
		choices, err := u.solve(t.Context())
		if first, again := outcome(choices, err), outcome(u.solve(t.Context())); first != again {
			t.Fatalf("seed %d: first\n%s\nthen\n%s", seed, first, again)
		}
		if len(solutions) == 0 {
			var conflict *ConflictError
			if !errors.As(err, &conflict) {
				t.Fatalf("seed %d has no solution, got %s", seed, outcome(choices, err))
			}
			if u.explained(conflict.Steps).bruteForce(packages, selection{}) != nil {
				t.Fatalf("seed %d: the explanation is no proof:\n%v", seed, err)
			}
			continue
		}
		solvable++
		got := selection{}
		for _, choice := range choices {
			got[choice.Package] = choice.Candidate
		}
		if !slices.ContainsFunc(solutions, func(s selection) bool { return maps.Equal(s, got) }) {
			t.Fatalf("seed %d: not a solution: %s", seed, outcome(choices, err))
		}
		if i := slices.IndexFunc(solutions, func(s selection) bool { return s.beats(got) }); i >= 0 {
			t.Fatalf("seed %d: %v is better than %v", seed, solutions[i], got)
		}
	}
	if solvable < graphs/4 || solvable > graphs*3/4 {
		t.Errorf("%d of %d graphs are solvable, which leaves one side barely tested", solvable, graphs)
	}
}
