package install

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A step is what happens to one skill in one target.
type step struct {
	target *target
	name   skill.Name
	action action
	want   lockfile.Entry
	found  *folder
	// before is our record of the folder; its Owner is empty if we have none.
	before record
	// foreignOwner is the other manifest that the folder belongs to, if any.
	foreignOwner string
	// forced is set if the user's files are displaced, and so archived first.
	forced bool
	// files are what the state says of the folder afterwards.
	files []stamped
}

func (s *step) path() string { return filepath.Join(s.target.Dir, string(s.name)) }

func (s *step) changesFolder() bool { return s.action == write || s.action == remove }

// survey looks at every folder that the lock, the old lock or a state names.
func (r *run) survey(ctx context.Context, lock *lockfile.Lock, targets []*target) ([]*step, error) {
	var steps []*step
	for _, t := range targets {
		names := slices.Concat(slices.Collect(maps.Keys(lock.Skills)), slices.Collect(maps.Keys(r.old.Skills)), slices.Collect(maps.Keys(t.state.Skills)))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			next := &step{target: t, name: name}
			if !t.dropped {
				next.want = lock.Skills[name]
			}
			t.steps, steps = append(t.steps, next), append(steps, next)
		}
	}
	errs := parallel.Each(steps, runtime.GOMAXPROCS(0), func(s *step) error { return about(s.name, r.look(s)) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return steps, errors.Join(errs...)
}

func (r *run) look(s *step) (err error) {
	if recorded, ok := s.target.state.Skills[s.name]; ok {
		// The folders of a project that is gone, or has moved, may be claimed.
		if owner := pathFrom(s.target.Dir, recorded.Owner); recorded.Owner == s.target.owner || s.want.Tree != "" && !exists(owner) {
			s.before = recorded
		} else {
			s.foreignOwner = owner
		}
	}
	locked := r.old.Skills[s.name].Tree
	if s.want.Tree == "" && s.before.Owner == "" && (locked == "" || s.foreignOwner != "" || s.target.dropped) {
		return nil
	}
	if s.found, err = inspect(s.path(), s.before.Files, s.before.Next); err != nil {
		return err
	}
	s.decide(locked)
	return nil
}

func withoutStamps(files []stamped) []stamped {
	files = slices.Clone(files)
	for i := range files {
		files[i].Stamp = ""
	}
	return files
}

func (s *step) decide(locked skill.Sum) {
	recorded := slices.DeleteFunc([]skill.Sum{sumOf(s.before.Files), sumOf(s.before.Next)}, func(sum skill.Sum) bool { return sum == "" })
	s.action = decide(situation{want: s.want.Tree, found: s.found.sum, recorded: recorded, locked: locked, foreign: s.foreignOwner != ""})
	switch s.files = s.found.files; {
	case s.action == keep && len(s.found.regenerated) > 0 && !s.found.recognised:
		// Bytecode that came with a clone would run in place of the checked source.
		s.action = write
	case s.action == keepEdited && sumOf(s.before.Files) == s.want.Tree:
		s.files = s.before.Files
	case s.action == keepEdited:
		s.files = s.before.Next
	}
}

// needsTree reports whether the wanted files must be at hand to finish the step.
func (r *run) needsTree(s *step) bool {
	return s.want.Tree != "" && (s.action == write || s.action == refuse || s.action == keepEdited && r.request.Force)
}

// settleSteps takes the decisions that need the wanted files or the request,
// and returns the refusals.
func (r *run) settleSteps(steps []*step) error {
	return errors.Join(parallel.Each(steps, runtime.GOMAXPROCS(0), func(s *step) error {
		var wanted []stamped
		if r.needsTree(s) {
			entries, ok := r.trees.entries(s.want.Tree)
			if !ok {
				return about(s.name, errTreeLost)
			}
			wanted = unstamped(entries)
			if err := r.lookAgain(s, wanted); err != nil {
				return about(s.name, err)
			}
		}
		switch blocked := s.action == refuse || s.action == keepEdited && (r.request.Locked || r.request.Force); {
		case blocked && !r.request.Force:
			return r.occupied(s, wanted)
		case blocked && s.want.Tree == "":
			s.action, s.forced = remove, true
		case blocked:
			s.action, s.forced = write, true
		}
		if s.action == write {
			s.files = wanted
		}
		return nil
	})...)
}

var errTreeLost = errors.New("its files have gone from the cache: run the command again")

// lookAgain judges a folder that is not ours by the wanted files, which tell
// the execute bits on Windows, and a packed node_modules from a regenerated one.
func (r *run) lookAgain(s *step, wanted []stamped) (err error) {
	if s.action != refuse || s.before.Owner != "" || s.foreignOwner != "" {
		return nil
	}
	if s.found, err = inspect(s.found.path, wanted); err != nil {
		return err
	}
	s.decide(r.old.Skills[s.name].Tree)
	return nil
}

func (r *run) occupied(s *step, wanted []stamped) *OccupiedError {
	refusal := &OccupiedError{Name: s.name, Dir: r.shown(s.found.path), Ours: s.before.Owner != "", Owner: s.foreignOwner}
	if refusal.Ours {
		wanted = s.before.Files
	}
	refusal.Edits = s.found.editsFrom(wanted)
	return refusal
}

// stateAfter returns a target's state before its swaps, or after them.
func (t *target) stateAfter(swapped bool) state {
	next := state{Version: stateVersion, Skills: maps.Clone(t.state.Skills)}
	for _, s := range t.steps {
		switch {
		case s.action == leave:
		case s.action == forget && !swapped:
			// The record stays until the host has been told that the skill is gone.
		case s.action == forget, s.action == remove && swapped:
			delete(next.Skills, s.name)
		case swapped || !s.changesFolder():
			next.Skills[s.name] = record{Owner: t.owner, Files: s.files, New: s.before.New && !swapped}
		case s.forced && s.action == write:
			intent := next.Skills[s.name]
			intent.Claim = &claim{Owner: t.owner, Files: s.files}
			next.Skills[s.name] = intent
		case s.forced:
			// Until they are displaced, the user's files must not pass for ours.
		default:
			intent := record{Owner: t.owner, Files: s.found.files, New: s.isNew()}
			if s.action == write {
				intent.Next = s.files
			}
			next.Skills[s.name] = intent
		}
	}
	return next
}

func (s *step) isNew() bool {
	return s.before.New || s.action == write && s.before.Owner == "" && !s.found.exists
}

// stateChanges reports whether the state says anything else afterwards.
func (t *target) stateChanges() bool {
	return t.state.hadClaims || !maps.EqualFunc(t.state.Skills, t.stateAfter(true).Skills, func(a, b record) bool {
		return a.Owner == b.Owner && a.New == b.New && len(a.Next) == len(b.Next) && slices.Equal(a.Files, b.Files)
	})
}
