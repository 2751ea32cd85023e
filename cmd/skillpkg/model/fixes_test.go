package model

import (
	"encoding/pem"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/report"
)

// notes are what a command has told a program, in the notes file.
type notes struct {
	Errors, Warnings []note
}

type note struct {
	Kind           report.Kind
	Skill, Message string
	Fixes          []fix
}

// A fix is a way on from a note. Without Argv it is advice, which only a person can follow.
type fix struct {
	Argv, Blanks []string
	Waits        bool
	// Command and Program are both empty where Argv is the failed command with other flags.
	Command, Program []string
}

// reasons is the same for two refusals only if nothing has been gained between them.
func (r result) reasons() string {
	var all []string
	for _, failure := range r.Errors {
		all = append(all, failure.Skill+": "+failure.Message)
	}
	// A real run has more to offer, such as a conflict's copy.
	if r.passed("--dry-run") {
		all = append(all, "in a dry run")
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

// mendsNothing are the words of the fixes that only help a person to decide, or leave the failure as it is.
var mendsNothing = []string{"diff", "list", "why", "info", "show", "outdated", "search", "--help", "--keep-going"}

// fixesOf returns the fixes that can be carried out, of the first failure that has any. Of
// those that wait for somebody, the test can only choose a folder or settle a conflict.
func (w *world) fixesOf(r result) (fixes []fix) {
	for _, failure := range r.Errors {
		for _, f := range failure.Fixes {
			switch {
			case f.Argv == nil || slices.ContainsFunc(f.Argv, func(word string) bool { return slices.Contains(mendsNothing, word) }):
			case f.Blanks == nil && (!f.Waits || slices.Contains(f.Argv, "--from")):
				fixes = append(fixes, f)
			case slices.Contains(f.Argv, "trust") && len(f.Blanks) == 1:
				fixes = append(fixes, w.withKey(f, failure))
			}
		}
		if len(fixes) > 0 {
			break
		}
	}
	return fixes
}

// withKey fills in the key that the failure says has signed.
func (w *world) withKey(f fix, failure note) fix {
	other, _ := pem.Decode([]byte(w.text("other.pub")))
	fingerprint := digestOf(string(other.Bytes))[:len("sha256:")+8]
	key := "$ROOT/trusted.pub"
	if found, _, _ := strings.Cut(failure.Message, "expected"); strings.Contains(found, fingerprint) {
		key = "$ROOT/other.pub"
	}
	f.Argv = slices.Clone(f.Argv)
	f.Argv[slices.Index(f.Argv, f.Blanks[0])] = key
	return f
}

// followed returns the fix of the last refusal that a step takes, if it takes one.
func (w *world) followed(s step) (fix, bool) {
	fixes := w.fixesOf(w.refusal)
	if s[0] != "follow" || len(fixes) == 0 {
		return fix{}, false
	}
	return fixes[must(strconv.Atoi(s[1]))%len(fixes)], true
}

var marker = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7}|\|{7}).*\n`)

// settle keeps both sides in the conflict's copy that a fix names.
func (w *world) settle(f fix) {
	for _, word := range f.Argv {
		if folder := strings.TrimPrefix(word, w.root+"/"); strings.HasPrefix(folder, conflictCopies) {
			for name, conflicted := range w.look().below(folder) {
				w.write(folder+"/"+name, marker.ReplaceAllString(conflicted.text, ""))
			}
		}
	}
}

func (w *world) take(f fix) result {
	if f.Argv[0] == "git" {
		w.mustGit("project", f.Argv[1:]...)
		return result{}
	}
	w.settle(f)
	return w.run(slices.DeleteFunc(slices.Clone(f.Argv[1:]), func(word string) bool { return word == "--json" })...)
}

// checkFixes holds that each fix of a refusal leads out of it, if only by way of other refusals' fixes.
func (w *world) checkFixes(m move) *violation {
	if !m.ok() && len(m.Errors) == 0 {
		return broke("a failure says why", m.result)
	}
	for _, f := range w.fixesOf(m.result) {
		w.restore(m.after)
		way := &way{world: w}
		if !way.leadsOut(m.result, f, nil) {
			return broke("a refusal's fix works, with no circle", append([]any{m.result}, way.trail...)...)
		}
	}
	return nil
}

// A way is a search for the fixes that get past a refusal.
type way struct {
	*world
	// trail has every command that was tried.
	trail []any
}

// longestTrail ends a search that meets ever new refusals.
const longestTrail = 40

// leadsOut reports whether the refused command passes after a fix, and after those of
// whatever is refused next. Met has the refusals that have led here.
func (w *way) leadsOut(refused result, f fix, met []string) bool {
	met = append(slices.Clone(met), refused.reasons())
	taken := w.take(f)
	w.trail = append(w.trail, taken)
	if !w.getsPast(taken, met) {
		return false
	}
	wasRepeated := f.Command == nil && f.Program == nil
	// A skill that another needs cannot be removed, and disabling it is offered in place of that.
	standsIn := refused.is("remove") && taken.is("disable")
	if wasRepeated || standsIn || !taken.ok() {
		return true
	}
	again := w.run(refused.args...)
	w.trail = append(w.trail, again)
	return w.getsPast(again, met)
}

// getsPast takes a refusal with nothing but advice for an end, since it names no command that could fail.
func (w *way) getsPast(r result, met []string) bool {
	if r.ok() {
		return true
	}
	isMisuse := r.code != exitFailure && r.code != exitRefused
	if isMisuse || slices.Contains(met, r.reasons()) || len(w.trail) > longestTrail {
		return false
	}
	here, fixes := w.look(), w.fixesOf(r)
	return len(fixes) == 0 || slices.ContainsFunc(fixes, func(f fix) bool {
		w.restore(here)
		return w.leadsOut(r, f, met)
	})
}
