// Package model plays random sequences of what people do to a project, and checks
// after each step the promises that must hold however features meet.
//
// A seed stands for one sequence. A sequence that breaks a promise is shrunk, and
// printed in the form that SKILLPKG_TEST_REPLAY reads.
package model

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	stepsVariable  = "SKILLPKG_TEST_STEPS"
	seedVariable   = "SKILLPKG_TEST_SEED"
	replayVariable = "SKILLPKG_TEST_REPLAY"

	stepsPerSeed = 50
	defaultSteps = 5 * stepsPerSeed
	// mostFailures ends a run in which one fault breaks most sequences.
	mostFailures = 5
)

func TestRandomSequences(t *testing.T) {
	if os.Getenv(replayVariable) != "" {
		t.Skip("a sequence is being replayed")
	}
	first, steps := number(t, seedVariable, 1), number(t, stepsVariable, defaultSteps)
	seeds := (steps + stepsPerSeed - 1) / stepsPerSeed
	// A long run keeps to one core, and the commands' garbage is small.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(800))

	w, started := newWorld(t), time.Now()
	counts, failures := tally{}, 0
	seed := first
	for ; seed < first+seeds && failures < mostFailures; seed++ {
		played, broken := w.playSeed(seed, counts)
		if broken == nil {
			continue
		}
		failures++
		played, broken = w.shrink(played, broken)
		t.Errorf("%s=%d breaks a promise after these steps, which %s=FILE replays:\n%s\n\n%s",
			seedVariable, seed, replayVariable, lines(played), broken)
	}
	t.Logf("seeds %d to %d, in %s:\n%s", first, seed-1, time.Since(started).Round(time.Second), counts)
}

// TestReplay plays the steps in a file, one a line, and logs what each printed.
func TestReplay(t *testing.T) {
	file := os.Getenv(replayVariable)
	if file == "" {
		t.Skip(replayVariable + " names no file")
	}
	text := must(os.ReadFile(file))
	w := newWorld(t)
	for line := range strings.Lines(strings.TrimSpace(string(text))) {
		done, broken := w.playAndCheck(strings.Fields(line))
		t.Logf("%s\n%s", strings.TrimSpace(line), done.stderr)
		if broken != nil {
			t.Fatal(broken)
		}
	}
}

func number(t *testing.T, variable string, fallback int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(fallback)))
	if err != nil || n < 1 {
		t.Fatalf("%s must be a positive number", variable)
	}
	return n
}

// playSeed returns the steps up to the first that breaks a promise.
func (w *world) playSeed(seed int, counts tally) (played []step, _ *violation) {
	w.reset()
	c := chooser{world: w, random: rand.New(rand.NewPCG(uint64(seed), 0))}
	for range stepsPerSeed {
		next := c.next()
		played = append(played, next)
		done, broken := w.playAndCheck(next)
		counts.add(next, done)
		if broken != nil {
			return played, broken
		}
	}
	return played, nil
}

// A violation is a promise that was broken.
type violation struct {
	// promise is the same for every instance, so that shrinking keeps to one fault.
	promise, evidence string
}

func (v *violation) String() string { return "broken: " + v.promise + "\n" + v.evidence }

func broke(promise string, evidence ...any) *violation {
	var text strings.Builder
	for _, item := range evidence {
		fmt.Fprintln(&text, item)
	}
	return &violation{promise, text.String()}
}

// A move is a step that has been played. Its result is empty unless it ran skillpkg.
type move struct {
	result
	before, after snapshot
}

// playAndCheck leaves the world as the step left it, whatever the checks have run.
func (w *world) playAndCheck(s step) (result, *violation) {
	// Settling a copy is the person's change, and not the command's.
	if f, ok := w.followed(s); ok {
		w.settle(f)
	}
	before := w.look()
	done := w.play(s)
	m := move{done, before, w.look()}
	for _, check := range []func(move) *violation{
		w.checkExit, w.checkLines, w.checkPatches, w.checkUnchanged, w.checkSecondInstall, w.checkViews, w.checkUndo, w.checkFixes,
	} {
		broken := check(m)
		w.restore(m.after)
		if broken != nil {
			return done, broken
		}
	}
	return done, nil
}

// checkExit catches a panic, and a step that the command line does not understand.
func (w *world) checkExit(m move) *violation {
	if m.code != 0 && m.code != exitFailure && m.code != exitRefused {
		return broke("a command succeeds, fails or refuses", m.result)
	}
	return nil
}

// must is for the test's own files, of which no error is expected.
func must[T any](value T, err error) T {
	mustDo(err)
	return value
}

func mustDo(err error) {
	if err != nil {
		panic(err)
	}
}
