package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/testkit/registrytest"
)

// A way is a fix, as a program reads it from JSON.
type way struct {
	Text         string
	Argv, Blanks []string
	// Command and Program are both empty where Argv is the failed command with other flags.
	Command, Program, Flags []string
	Waits                   bool
}

type note struct {
	Kind, Skill, Message string
	Fixes                []way
}

// told is a line of the notes file.
type told struct {
	Errors, Warnings []note
	Hints            []way
}

// ways returns each fix that has a command line, once.
func (t told) ways() (ways []way) {
	var all []way
	for _, n := range slices.Concat(t.Errors, t.Warnings) {
		all = append(all, n.Fixes...)
	}
	for _, w := range append(all, t.Hints...) {
		if w.Argv != nil && !slices.ContainsFunc(ways, func(known way) bool { return slices.Equal(known.Argv, w.Argv) }) {
			ways = append(ways, w)
		}
	}
	return ways
}

// failsWith reports whether a failure has this fix.
func (t told) failsWith(w way) bool {
	return slices.ContainsFunc(told{Errors: t.Errors}.ways(), func(other way) bool { return other.Text == w.Text })
}

func (w way) isAgain() bool { return w.Command == nil && w.Program == nil && !w.has("--help") }

func (w way) has(words ...string) bool {
	return slices.ContainsFunc(w.Argv, func(word string) bool { return slices.Contains(words, word) })
}

func (w way) publishes() bool {
	return w.has("push", "sign", "yank", "deprecate", "copy") && !w.has("--help")
}

// mends is true for the commands that are meant to let the failed one pass
// afterwards. Others, such as diff, show something or take its place.
func (w way) mends() bool {
	if len(w.Command) == 0 || w.has("--help") {
		return false
	}
	restores := slices.Equal(w.Command, []string{"install"}) && (w.Flags == nil || slices.Equal(w.Flags, []string{"--force"}))
	return restores || slices.Contains([]string{"trust", "lock", "update", "remove", "enable", "login"}, w.Command[0])
}

// filled returns the command line with its blanks filled in, with one of the two
// keys that scripts have. It is guessed if a blank is one that no test can know.
func (w way) filled(whichKey string) (argv []string, guessed bool) {
	argv = slices.Clone(w.Argv)
	for i, word := range argv {
		switch {
		case !slices.Contains(w.Blanks, word):
		case argv[i-1] == "--key" && w.has("trust"):
			argv[i] = os.Getenv("PUB" + whichKey)
		case argv[i-1] == "--key":
			argv[i] = os.Getenv("KEY" + whichKey)
		case argv[i-1] == "--as":
			argv[i] = "another-name"
		case argv[i-1] == "--ca-file":
			argv[i] = os.Getenv("CA")
		case word == "NAMESPACE":
			argv[i] = os.Getenv("REG") + "-elsewhere"
		default:
			argv[i] = ""
		}
		if argv[i] == "" && w.Argv[i] != "" {
			argv[i], guessed = "./placeholder", true
		}
	}
	if w.has("login") && !w.has("--help") && !w.isAgain() {
		argv = append(argv, "--username", registrytest.User, "--password-stdin")
	}
	return argv, guessed
}

type verdict string

const (
	succeeds   verdict = "succeeds"
	getsPast   verdict = "gets past the refusal"
	understood verdict = "is only understood"
	broken     verdict = "is broken"
)

// An attempt records how a way was tried.
type attempt struct {
	Args                   []string
	Hint, Line, Transcript string
	Verdict                verdict
}

// try runs a way, with the second key too if it is broken with the first.
func try(w way, original result) attempt {
	tried := attempt{Args: os.Args[1:], Hint: w.Text, Line: strings.Join(w.Argv, " "), Verdict: broken}
	for _, whichKey := range []string{"", "2"} {
		inCopy(func(dir string) {
			argv, guessed := w.filled(whichKey)
			if guessed {
				writePlaceholder(dir)
			}
			run := func(argv []string) result {
				ended := runWay(dir, argv)
				tried.Transcript += fmt.Sprintf("$ %q\n%s[exit code %d]\n", argv, ended.output, ended.code)
				return ended
			}
			followed := run(argv)
			tried.Verdict = judge(w, guessed || w.Waits || w.has("--keyless"), original, followed)
			if tried.Verdict == broken && !w.publishes() && leadsOn(run, w, argv, followed) {
				tried.Verdict = getsPast
			}
			if tried.Verdict == succeeds && original.failsWith(w) && w.mends() {
				tried.Verdict = judgeRepeat(w, run(append([]string{"skillpkg"}, tried.Args...)))
			}
		})
		if tried.Verdict != broken || !w.has("--key") {
			break
		}
	}
	return tried
}

// judgeRepeat judges a way that succeeded by what the refused command does afterwards.
func judgeRepeat(w way, repeated result) verdict {
	switch {
	case !repeated.failsWith(w):
		return succeeds
	case w.Waits:
		return understood
	}
	return broken
}

func writePlaceholder(dir string) {
	folder := filepath.Join(dir, "placeholder")
	orDie(os.MkdirAll(folder, 0o777))
	orDie(os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte("---\nname: placeholder\ndescription: Stands in.\n---\n"), 0o666))
}

// leadsOn reports whether a way met a second obstacle, whose own fix lets it succeed.
func leadsOn(run func(argv []string) result, first way, argv []string, followed result) bool {
	if followed.code != 1 || followed.failsWith(first) {
		return false
	}
	for _, next := range followed.ways() {
		nextArgv, _ := next.filled("")
		if !next.publishes() && run(nextArgv).code == 0 && (next.isAgain() || run(argv).code == 0) {
			return true
		}
	}
	return false
}

// judge says whether a way works. It must succeed, or else stop being offered
// and fail only for another refusal, or for errors that were there before.
// A failed command with other flags may also reach a later error that has a fix.
// [try] adds two rules. A command that mends must keep the failed one from
// offering it again, and a new error passes if its own fix gets past it.
//
// A way that needs another host, or something that only the user has, cannot
// succeed. It must be understood, and so not exit with 2.
func judge(w way, needsUser bool, original, followed result) verdict {
	const failure, refusal = 1, 3
	// A skill that was let through may well lack what its neighbours were said to lack.
	fresh := slices.DeleteFunc(slices.Clone(followed.Errors), func(n note) bool {
		return slices.ContainsFunc(original.Errors, func(old note) bool { return old.Message == n.Message })
	})
	hasFix := slices.ContainsFunc(fresh, func(n note) bool { return n.Fixes != nil })
	wentFurther := w.isAgain() && original.code != 0 && (hasFix || w.has("--keep-going"))
	// No fix can know beforehand that a registry has no list to search.
	needsHost := meetsDeadProxy.MatchString(followed.output) || w.has("search")
	switch {
	case followed.code == 0:
		return succeeds
	case followed.code != failure && followed.code != refusal:
		return broken
	case needsUser, needsHost:
		return understood
	case followed.failsWith(w), w.Program != nil:
		return broken
	case followed.code == refusal, len(fresh) == 0, wentFurther:
		return getsPast
	case slices.ContainsFunc(told{Errors: fresh}.ways(), func(next way) bool { return next.Waits }):
		// It leads to work by hand, such as a conflict to settle.
		return understood
	}
	return broken
}

var meetsDeadProxy = regexp.MustCompile(`127\.0\.0\.1(:| port )1\b`)

func TestJudge(t *testing.T) {
	fix := way{Text: "pass --x", Argv: []string{"skillpkg", "install", "--x"}}
	failing := func(code int, errors ...note) result { return result{code: code, told: told{Errors: errors}} }
	original := failing(3, note{Message: "is unsigned", Fixes: []way{fix}}, note{Message: "is missing"})
	for _, c := range []struct {
		followed result
		want     verdict
	}{
		{failing(0), succeeds},
		{failing(1, note{Message: "is missing"}), getsPast},
		{failing(3, note{Message: "has findings"}), getsPast},
		{result{code: 1, output: "dial tcp 127.0.0.1:1: connection refused"}, understood},
		{original, broken},
		{failing(1, note{Message: "no such skill"}), broken},
		{failing(2), broken},
	} {
		if got := judge(fix, false, original, c.followed); got != c.want {
			t.Errorf("%v %s, but it was judged that it %s", c.followed, c.want, got)
		}
	}
}

// TestPastedHint checks that a shell reads a hint as the words of its fix.
func TestPastedHint(t *testing.T) {
	for _, folder := range []string{"plain", "two words", `it's "$(false)" & ~`, "a`b`;c"} {
		home := t.TempDir()
		for _, name := range []string{"a", "b"} {
			writePlaceholder(filepath.Join(home, folder, name))
		}
		command := exec.Command("skillpkg", "install", "-g", "--json", "./"+folder, "--skill", "placeholde")
		command.Dir, command.Env = home, []string{"HOME=" + home}
		output, _ := command.Output()
		var failure told
		if err := json.Unmarshal(output, &failure); err != nil || len(failure.ways()) != 1 {
			t.Fatalf("%s: %v: %s", folder, err, output)
		}
		fix := failure.ways()[0]
		line := fix.Text[strings.Index(fix.Text, "`")+1 : strings.LastIndex(fix.Text, "`")]
		printed, err := exec.Command("/bin/sh", "-c", `printf '%s\n' `+line).Output()
		if words := strings.Split(strings.TrimSuffix(string(printed), "\n"), "\n"); err != nil || !slices.Equal(words, fix.Argv) || !fix.has("-g") {
			t.Errorf("%s gives %q and not %q: %v", line, words, fix.Argv, err)
		}
	}
}
