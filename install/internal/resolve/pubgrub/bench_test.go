package pubgrub

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
)

const (
	benchSkills   = 1000
	benchVersions = 50
)

// large has 1,000 skills of 50 versions, all in the manifest. Each requires
// three others, with a real range that rangeOf gives by the skill's number and
// minor version.
func large(b *testing.B, rangeOf func(random *rand.Rand, number, minor int) string) *universe {
	u := newUniverse()
	random := rand.New(rand.NewPCG(1, 0))
	for number := range benchSkills {
		u.add(b, fmt.Sprintf("root: s%d ^1", number))
		needs := random.Perm(benchSkills)[:3]
		for minor := benchVersions - 1; minor >= 0; minor-- {
			text := fmt.Sprintf("s%d 1.%d.0:", number, minor)
			for _, other := range needs {
				text += fmt.Sprintf("s%d %s,", other, rangeOf(random, number, minor))
			}
			u.add(b, text)
		}
	}
	return u
}

func BenchmarkSolve(b *testing.B) {
	for _, shape := range []struct {
		name    string
		rangeOf func(random *rand.Rand, number, minor int) string
	}{
		{"newest fits", func(random *rand.Rand, _, minor int) string { return fmt.Sprintf("^1.%d", random.IntN(minor+1)) }},
		{"a tenth have upper bounds", func(random *rand.Rand, number, minor int) string {
			if number%10 == 0 {
				return fmt.Sprintf("<1.%d", 25+random.IntN(25))
			}
			return fmt.Sprintf("^1.%d", random.IntN(minor+1))
		}},
		{"only the oldest fits", func(_ *rand.Rand, number, minor int) string {
			if number == benchSkills-1 {
				return "1.0.0"
			}
			return fmt.Sprintf("~1.%d", minor)
		}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			u := large(b, shape.rangeOf)
			run := func(b *testing.B) {
				for b.Loop() {
					if choices, err := u.solve(b.Context()); len(choices) != benchSkills {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(len(u.asked)-benchSkills), "tried")
			}
			b.Run("with ranges", run)
			u.tabulateRanges()
			b.Run("solver alone", run)
		})
	}
}

// tabulateRanges takes the range library out of the time, by looking up its
// answers. Every skill has the same versions.
func (u *universe) tabulateRanges() {
	tables := map[string]map[string]bool{}
	for _, requirements := range u.requirements {
		for i, r := range requirements {
			table := tables[r.Text]
			if table == nil {
				table = map[string]bool{}
				tables[r.Text] = table
				for _, c := range u.candidates[r.Package] {
					table[c.ID] = r.Allows(c)
				}
			}
			requirements[i].Allows = func(c Candidate) bool { return table[c.ID] }
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	u := pigeons(b, 30)
	for b.Loop() {
		if _, err := u.solve(b.Context()); !errors.Is(err, ErrTooLarge) {
			b.Fatal(err)
		}
	}
}
