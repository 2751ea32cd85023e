package install

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Skipped skill was left as it was, under [Request.KeepGoing].
type Skipped struct {
	// Name is empty for a source or a skill whose name could not be learnt.
	Name   skill.Name `json:"name"`
	Reason string     `json:"reason"`
	Err    error      `json:"-"`
}

// A NeedsSkippedError reports a skill that is left as it was because another is.
type NeedsSkippedError struct {
	Needs skill.Name
}

func (e *NeedsSkippedError) Error() string {
	return "it needs " + string(e.Needs) + ", which is left out"
}

var joinedType = reflect.TypeOf(errors.Join(ErrChanged))

// Failures splits what [errors.Join] has joined, so that each failure can be
// dealt with by itself. An error that words several causes itself stays whole.
func Failures(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	switch {
	case err == nil:
		return nil
	case !ok || reflect.TypeOf(err) != joinedType:
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		all = append(all, Failures(part)...)
	}
	return all
}

// Skippable reports whether every failure in err is that of some skills alone,
// so that [Request.KeepGoing] could go on without them.
func Skippable(err error) bool {
	return !slices.ContainsFunc(Failures(err), func(failure error) bool { return len(concerned(failure)) == 0 })
}

// concerned returns the skills whose failures err holds.
func concerned(err error) (all []skill.Name) {
	for _, failure := range Failures(err) {
		all = append(all, concernedByOne(failure)...)
	}
	return all
}

func concernedByOne(err error) []skill.Name {
	if failure, ok := errors.AsType[*SkillError](err); ok {
		return []skill.Name{failure.Name}
	}
	if occupied, ok := errors.AsType[*OccupiedError](err); ok {
		return []skill.Name{occupied.Name}
	}
	if moved, ok := errors.AsType[*MovedError](err); ok {
		return []skill.Name{moved.Name}
	}
	if moving, ok := errors.AsType[*WouldMoveError](err); ok {
		return moving.Causes
	}
	if consent, ok := errors.AsType[*ConsentError](err); ok {
		return []skill.Name{consent.RequiredBy}
	}
	if conflict, ok := errors.AsType[*SourceConflictError](err); ok {
		return []skill.Name{conflict.Packages[0].Name}
	}
	if conflict, ok := errors.AsType[*ConflictError](err); ok {
		return blamedFor(conflict)
	}
	return nil
}

// blamedFor returns the skills of which no version can be had, or else the
// manifest's own that lead to the conflict.
func blamedFor(conflict *ConflictError) []skill.Name {
	var unmatched, roots []skill.Name
	for _, step := range conflict.Steps {
		if step.Unmatched {
			unmatched = append(unmatched, step.Requires.Name)
		} else if step.By.Name == "" {
			roots = append(roots, step.Requires.Name)
		}
	}
	if len(unmatched) == 0 {
		return roots
	}
	slices.Sort(unmatched)
	return slices.Compact(unmatched)
}

// A tally holds the failures of a call's passes, and the skills held for them.
type tally struct {
	excluded, held names
	// failures are to be reported, each once.
	failures []error
	reported map[string]bool
	skipped  []Skipped
}

// inPasses runs pass until one gets through, each time holding the skills that
// failed and whatever needs them. That is how one kind of problem never hides
// another. The error is set if a failure could not be got round.
func inPasses(ctx context.Context, excluded []skill.Name, pass func(context.Context, names) (*outcome, error)) (*outcome, *tally, error) {
	t := &tally{excluded: namesOf(excluded), held: namesOf(excluded), reported: map[string]bool{}}
	for {
		out, err := pass(ctx, maps.Clone(t.held))
		if ctx.Err() != nil {
			return nil, t, ctx.Err()
		}
		for _, failure := range slices.Concat(out.failures, Failures(err)) {
			t.note(failure)
		}
		if err == nil {
			return out, t, nil
		}
		if !Skippable(err) || !t.hold(concerned(err), out.lock) {
			return nil, t, errors.Join(append(t.failures, t.unreported(err)...)...)
		}
	}
}

func (t *tally) note(failure error) {
	if t.reported[failure.Error()] {
		return
	}
	t.reported[failure.Error()] = true
	if !t.follows(failure) {
		t.failures = append(t.failures, failure)
	}
	skills := concernedByOne(failure)
	if len(skills) == 0 {
		skills = []skill.Name{""}
	}
	for _, name := range skills {
		t.skipped = append(t.skipped, Skipped{Name: name, Reason: failure.Error(), Err: failure})
	}
}

// follows reports whether a failure only follows from an earlier one.
func (t *tally) follows(failure error) bool {
	needs, ok := errors.AsType[*NeedsSkippedError](failure)
	return ok && !t.excluded[needs.Needs]
}

// unreported returns err if nothing else would be reported.
func (t *tally) unreported(err error) []error {
	if len(t.failures) > 0 {
		return nil
	}
	return []error{err}
}

// hold adds the failed skills, and those of the lock that need them. It reports
// whether any was new.
func (t *tally) hold(failed []skill.Name, lock *lockfile.Lock) bool {
	before := len(t.held)
	for _, name := range failed {
		t.held[name] = true
	}
	if lock == nil {
		return len(t.held) > before
	}
	parents := requirers(lock)
	for queue := failed; len(queue) > 0; queue = queue[1:] {
		for _, parent := range parents[queue[0]] {
			if !t.held[parent] {
				t.held[parent] = true
				t.note(&SkillError{parent, &NeedsSkippedError{queue[0]}})
				queue = append(queue, parent)
			}
		}
	}
	return len(t.held) > before
}
