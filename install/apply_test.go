package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"skillpkg/skill"
)

func TestChangeBetweenPlanAndApply(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]files{
		"a file of a replaced skill, at the same size": {"skills/replaced/notes/v1.md": "replaced 9\n"},
		"a new file in a replaced skill":               {"skills/replaced/more.txt": "mine"},
		"a new file in a removed skill":                {"skills/removed/more.txt": "mine"},
		"a folder where a skill is added":              {"skills/added/SKILL.md": "mine"},
		"the manifest":                                 {"skillpkg.toml": "# mine\n"},
		"the lock":                                     {"skillpkg.lock": "version = 1\n"},
	} {
		for _, force := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/force %t", name, force), func(t *testing.T) {
				t.Parallel()
				u := newUpdate(t, force)
				plan, err := u.open().Plan(t.Context(), u.request)
				check(t, err)
				writeFiles(t, u.dir, change)
				before := u.visible()
				if err := plan.Apply(t.Context()); !errors.Is(err, ErrChanged) {
					t.Errorf("the error is %v", err)
				}
				if now := u.visible(); !maps.Equal(before, now) {
					t.Errorf("the project has changed to %q", now)
				}
			})
		}
	}
}

// Whenever the user saves a file in a skill that is being replaced, it is still
// in that folder afterwards, or in an archive.
func TestEditAtEveryOperation(t *testing.T) {
	t.Parallel()
	lastWrite := moment{"write skillpkg.lock", 1}
	u, undone := newUpdate(t, false), &recorder{failAt: lastWrite}
	if _, err := u.try(u.request, undone.hook); err == nil {
		t.Fatal("the update succeeded")
	}
	for _, at := range undone.seen {
		t.Run(fmt.Sprint(at.operation, " ", at.nth), func(t *testing.T) {
			t.Parallel()
			u := newUpdate(t, false)
			var saved error
			editor := &recorder{failAt: at, onFailure: func() { saved = os.WriteFile(u.path("skills/replaced/mine.txt"), []byte("mine"), 0o666) }}
			faults := &recorder{failAt: lastWrite}
			_, err := u.try(u.request, func(operation string) error {
				_ = editor.hook(operation)
				return faults.hook(operation)
			})
			if check(t, saved); err == nil || !editor.failed {
				t.Fatalf("the edit was made: %t; the error is %v", editor.failed, err)
			}
			u.sync(Request{})
			if !slices.ContainsFunc(append(u.archived(), readFiles(t, u.path("skills/replaced"))), func(folder files) bool { return folder["mine.txt"] == "mine" }) {
				t.Error("the edit is lost")
			}
		})
	}
}

func TestEditAtTheSwapSurvivesAFailedUndo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sync(Request{Add: f.offer("pdf", 1)})
	editor := &recorder{failAt: moment{"swap", 2}, onFailure: func() { writeFiles(t, f.path("skills/pdf"), files{"mine.txt": "mine"}) }}
	faults := &recorder{failAt: moment{"swap back", 1}}
	// Planning again after the edit may well succeed.
	_, _ = f.try(Request{Remove: []skill.Name{"pdf"}}, func(operation string) error {
		_ = editor.hook(operation)
		return faults.hook(operation)
	})
	f.sync(Request{})
	if !among(f.archived(), version("pdf", 1).withEdit("mine")) {
		t.Errorf("the archives hold %q", f.archived())
	}
}

func TestCancelAtEveryOperation(t *testing.T) {
	t.Parallel()
	u, clean := newUpdate(t, true), &recorder{}
	_, err := u.try(u.request, clean.hook)
	check(t, err)
	firstWrite := slices.Index(clean.seen, moment{"write state.json", 1})
	for i, at := range clean.seen {
		t.Run(fmt.Sprint(at.operation, " ", at.nth), func(t *testing.T) {
			t.Parallel()
			u := newUpdate(t, true)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			project, before, user := u.open(), u.visible(), &recorder{failAt: at, onFailure: cancel}
			project.fault = func(operation string) error {
				_ = user.hook(operation)
				return nil
			}
			_, err := project.Sync(ctx, u.request)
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

func TestCleanCacheAfterSyncDoesNotWaitForItself(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	project := f.open()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	project.options.Warn = func(string) { cancel() }
	for _, name := range []string{"pdf", "ocr"} {
		_, err := project.Sync(ctx, Request{Add: f.offer(name, 1)})
		check(t, err)
		if freed, err := project.CleanCache(ctx, false); err != nil || freed == 0 {
			t.Fatalf("%d bytes are freed, and the error is %v", freed, err)
		}
	}
}
