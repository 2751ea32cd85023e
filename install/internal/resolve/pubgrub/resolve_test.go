package pubgrub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"skillpkg/skill"
)

// A universe is a Provider that holds the solver to the interface's laws.
type universe struct {
	root         []Requirement
	candidates   map[Package][]Candidate
	requirements map[release][]Requirement
	failures     map[release]error
	asked        map[release]bool
}

// A release with no id stands for the package's list of candidates.
type release struct {
	pkg Package
	id  string
}

func newUniverse() *universe {
	return &universe{candidates: map[Package][]Candidate{}, requirements: map[release][]Requirement{}}
}

func (u *universe) ask(r release) error {
	if u.asked[r] {
		return fmt.Errorf("asked twice for %v", r)
	}
	u.asked[r] = true
	return u.failures[r]
}

func (u *universe) Candidates(_ context.Context, pkg Package) ([]Candidate, error) {
	return u.candidates[pkg], u.ask(release{pkg, ""})
}

func (u *universe) Requirements(_ context.Context, pkg Package, c Candidate) ([]Requirement, error) {
	return u.requirements[release{pkg, c.ID}], u.ask(release{pkg, c.ID})
}

func (u *universe) solve(ctx context.Context) (map[skill.Name]Choice, error) {
	u.asked = map[release]bool{}
	return Solve(ctx, u.root, u)
}

func named(text string) Package {
	if !strings.Contains(text, "/") {
		text = "reg/" + text
	}
	return Package{skill.Name(path.Base(text)), skill.Source(text)}
}

// add reads a line of the language of testdata/cases.txt.
func (u *universe) add(t testing.TB, line string) {
	t.Helper()
	subject, wants, _ := strings.Cut(line, ":")
	var requirements []Requirement
	for want := range strings.SplitSeq(wants, ",") {
		name, text, ok := strings.Cut(strings.TrimSpace(want), " ")
		if !ok {
			continue
		}
		allowed, err := skill.ParseRange(text)
		if err != nil {
			t.Fatal(err)
		}
		requirements = append(requirements, Requirement{named(name), text, func(c Candidate) bool { return allowed.Allows(c.Version) }})
	}
	if subject == "root" {
		u.root = append(u.root, requirements...)
	}
	words := strings.Fields(subject)
	pkg := named(words[0])
	for _, word := range words[1:] {
		id, isLocked := strings.CutSuffix(word, "!")
		version, err := skill.ParseVersion(id)
		if err != nil {
			t.Fatal(err)
		}
		u.candidates[pkg] = append(u.candidates[pkg], Candidate{ID: id, Version: version, Locked: isLocked})
		u.requirements[release{pkg, id}] = requirements
	}
}

func parse(t testing.TB, lines ...string) *universe {
	u := newUniverse()
	for _, line := range lines {
		u.add(t, line)
	}
	return u
}

func outcome(choices map[skill.Name]Choice, err error) string {
	if err != nil {
		return "> " + strings.ReplaceAll(err.Error(), "\n", "\n> ")
	}
	var chosen []string
	for name, choice := range choices {
		chosen = append(chosen, fmt.Sprint(name, " ", choice.Candidate.ID))
	}
	slices.Sort(chosen)
	return strings.TrimSpace("= " + strings.Join(chosen, ", "))
}

func (u *universe) tried() string {
	var tried []string
	for r := range u.asked {
		if r.id != "" {
			tried = append(tried, fmt.Sprint(r.pkg.Name, " ", r.id))
		}
	}
	slices.Sort(tried)
	return "? " + strings.Join(tried, ", ")
}

func TestCases(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, paragraph := range strings.Split(strings.TrimSpace(string(data)), "\n\n")[1:] {
		lines := strings.Split(paragraph, "\n")
		t.Run(lines[0], func(t *testing.T) {
			end := slices.IndexFunc(lines, func(line string) bool { return line[0] == '=' || line[0] == '>' })
			u := parse(t, lines[1:end]...)
			got := outcome(u.solve(t.Context()))
			if lines[len(lines)-1][0] == '?' {
				got += "\n" + u.tried()
			}
			if want := strings.Join(lines[end:], "\n"); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestProviderErrorEndsTheSolve(t *testing.T) {
	refused := errors.New("refused")
	for _, failing := range []release{{named("a"), "2.0.0"}, {named("b"), ""}} {
		u := parse(t, "root: a *", "a 2.0.0: b *", "a 1.0.0:", "b 1.0.0:")
		u.failures = map[release]error{failing: refused}
		if _, err := u.solve(t.Context()); !errors.Is(err, refused) || err.Error() != "refused" || u.tried() != "? a 2.0.0" {
			t.Errorf("%v: error %v after %s", failing, err, u.tried())
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parse(t, "root: a *", "a 1.0.0:").solve(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCandidatesWithoutVersions(t *testing.T) {
	u := newUniverse()
	u.candidates[named("a")] = []Candidate{{ID: "abc123", Label: "main"}, {ID: "def456"}}
	u.root = []Requirement{{named("a"), "", func(Candidate) bool { return false }}}
	if got, want := outcome(u.solve(t.Context())), "> the manifest requires a, but reg/a has only main and def456"; got != want {
		t.Errorf("got %s", got)
	}
}

// line is a chain of skills, the last of which has the given requirement.
func line(t testing.TB, length int, last string) *universe {
	u := parse(t, "root: s1 *", fmt.Sprintf("s%d 1.0.0: %s", length, last))
	for i := 1; i < length; i++ {
		u.add(t, fmt.Sprintf("s%d 1.0.0: s%d *", i, i+1))
	}
	return u
}

func TestMaxPackages(t *testing.T) {
	if choices, err := line(t, MaxPackages, "").solve(t.Context()); len(choices) != MaxPackages {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := line(t, MaxPackages+1, "").solve(t.Context()); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestLongExplanationKeepsBothEnds(t *testing.T) {
	for steps, cut := range map[int]bool{maxStepLines: false, maxStepLines + 1: true} {
		got := outcome(line(t, steps-1, "gone *").solve(t.Context()))
		if strings.Contains(got, "(1 more)") != cut || strings.Count(got, "requires") != maxStepLines ||
			!strings.Contains(got, "the manifest") || !strings.HasSuffix(got, "has no versions to choose from") {
			t.Errorf("%d steps:\n%s", steps, got)
		}
	}
}

// pigeons has one more pigeon than holes, which resolution can only refute in
// exponentially many steps.
func pigeons(t testing.TB, holes int) *universe {
	u := newUniverse()
	for pigeon := 1; pigeon <= holes+1; pigeon++ {
		u.add(t, fmt.Sprintf("root: pigeon%d *", pigeon))
		for hole := 1; hole <= holes; hole++ {
			u.add(t, fmt.Sprintf("pigeon%d %d.0.0: hole%d %d.0.0", pigeon, hole, hole, pigeon))
			u.add(t, fmt.Sprintf("hole%d %d.0.0:", hole, pigeon))
		}
	}
	return u
}

// BenchmarkRefusal reaches MaxWork itself, which is slow under the race detector.
func TestWorkLimit(t *testing.T) {
	const limit = MaxWork / 25
	for holes, tooLarge := range map[int]bool{5: false, 12: true} {
		u := pigeons(t, holes)
		u.asked = map[release]bool{}
		_, err := newSolver(u, limit).solve(t.Context(), u.root)
		if _, isConflict := errors.AsType[*ConflictError](err); errors.Is(err, ErrTooLarge) != tooLarge || isConflict == tooLarge {
			t.Errorf("%d holes: %v", holes, err)
		}
	}
}

func TestLongListIsRefusedUnasked(t *testing.T) {
	u := newUniverse()
	for i := range MaxPackages + 1 {
		u.add(t, fmt.Sprintf("root: s%d *", i))
	}
	if _, err := u.solve(t.Context()); !errors.Is(err, ErrTooLarge) || len(u.asked) > 0 {
		t.Errorf("%v after %d look-ups", err, len(u.asked))
	}
}
