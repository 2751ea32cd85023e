package target

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"skillpkg/internal/confine"
)

func TestChangeBetweenPlanAndApply(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]files{
		"a file of a replaced skill, at the same size": {"skills/replaced/notes/v1.md": "replaced 9\n"},
		"a new file in a replaced skill":               {"skills/replaced/more.txt": "mine"},
		"a new file in a removed skill":                {"skills/removed/more.txt": "mine"},
		"a folder where a skill is added":              {"skills/added/SKILL.md": "mine"},
		"the manifest":                                 {manifestName: "# mine\n"},
		"the lock":                                     {lockName: "version = 1\n"},
		"the state":                                    {statePath: `{"version":1,"skills":{}}`},
	} {
		for _, scenario := range []string{"plain", "forced"} {
			t.Run(name+"/"+scenario, func(t *testing.T) {
				t.Parallel()
				u := scenarios[scenario](t)
				plan, commit, err := u.plan(t.Context(), u.command)
				check(t, err)
				writeFiles(t, u.dir, change)
				before := u.visible()
				if _, err := plan.Apply(t.Context(), commit); !errors.Is(err, ErrChanged) {
					t.Errorf("the error is %v", err)
				}
				if now := u.visible(); !maps.Equal(before, now) {
					t.Errorf("the project has changed to %q", now)
				}
			})
		}
	}
}

// expectSomewhere checks that a file is in a folder, or in an archive.
func (f fixture) expectSomewhere(dir, name, content string) {
	f.Helper()
	places := append(f.archived(), readFiles(f.T, f.path(dir)))
	if !slices.ContainsFunc(places, func(folder files) bool { return folder[name] == content }) {
		f.Errorf("%s is lost from %s", name, dir)
	}
}

// Whenever the user saves a file in a skill that is being replaced, and the
// change is then undone, the file is in that folder or in an archive.
func TestEditAtEveryOperation(t *testing.T) {
	t.Parallel()
	for scenario, name := range map[string]string{"plain": "mine.txt", "adapted": "data/new"} {
		all, _ := momentsOfUndoing(scenarios[scenario](t))
		for _, when := range all {
			t.Run(scenario+"/"+when.String(), func(t *testing.T) {
				t.Parallel()
				u := scenarios[scenario](t)
				saved := errors.New("the edit was never made")
				save := func() { saved = os.WriteFile(u.path("skills/replaced", name), []byte("mine"), 0o666) }
				if _, err := u.try(u.command, both(at(when, save), (&recorder{failAt: lastWrite}).hook)); err == nil {
					t.Fatal("the update succeeded")
				}
				check(t, saved)
				u.sync(command{})
				u.expectSomewhere("skills/replaced", name, "mine")
			})
		}
	}
}

func TestEditAtTheSwapSurvivesAFailedUndo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set("pdf", want("pdf", 1))
	editor := at(moment{"swap", 2}, func() { writeFiles(t, f.path("skills/pdf"), files{"mine.txt": "mine"}) })
	faults := &recorder{failAt: moment{"swap back", 1}}
	// Planning again after the edit may well succeed.
	_, _ = f.try(command{set: wants{"pdf": {}}}, both(editor, faults.hook))
	f.sync(command{})
	f.expectArchived(version("pdf", 1).withEdit("mine"))
}

func TestCancelAtEveryOperation(t *testing.T) {
	t.Parallel()
	u, clean := forcedUpdate(t), &recorder{}
	_, err := u.try(u.command, clean.hook)
	check(t, err)
	firstWrite := slices.Index(clean.seen, moment{"write state.json", 1})
	for i, when := range clean.seen {
		t.Run(when.String(), func(t *testing.T) {
			t.Parallel()
			u := forcedUpdate(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			before := u.visible()
			_, err := u.run(ctx, u.command, at(when, cancel))
			if i < firstWrite && (!errors.Is(err, context.Canceled) || !maps.Equal(before, u.visible())) {
				t.Errorf("the error is %v, and the project holds %q", err, u.visible())
			}
			if i >= firstWrite {
				check(t, err)
				for dir, want := range u.after {
					u.expect(dir, want)
				}
			}
			u.expectSettled()
		})
	}
}

func TestAFileIsDeletedWithItsEmptyFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sync(command{patch: "old"})
	plan, commit, err := f.plan(t.Context(), command{})
	check(t, err)
	commit.Files = []File{{Path: f.path(patchName), Old: []byte("old")}, {Path: f.path("other"), New: []byte{}}}

	commit.Fault = (&recorder{failAt: moment{"write other", 1}}).hook
	if _, err := plan.Apply(t.Context(), commit); err == nil {
		t.Fatal("the change succeeded")
	}
	f.expect("patches", files{"one.patch": "old"})

	commit.Fault = nil
	_, err = plan.Apply(t.Context(), commit)
	check(t, err)
	f.expect("patches", nil)
}

func TestAFileOutsideTheBoundsIsNotWritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	plan, commit, err := f.plan(t.Context(), command{patch: "new"})
	check(t, err)
	if err := os.Symlink(f.home, f.path("patches")); err != nil {
		t.Skip(err)
	}
	_, err = plan.Apply(t.Context(), commit)
	if _, outside := errors.AsType[*confine.OutsideError](err); !outside {
		t.Errorf("the error is %v", err)
	}
	f.expect(f.home, files{})
}
