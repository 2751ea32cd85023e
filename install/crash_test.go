package install

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// crash runs a request as far as a moment, after which nothing is written.
func (f fixture) crash(request Request, at moment) {
	f.Helper()
	faults := &recorder{failAt: at, crash: true}
	if _, err := f.try(request, faults.hook); err == nil || !faults.failed {
		f.Fatalf("the run did not reach %v: %v", at, err)
	}
}

func (f fixture) expectRefused(request Request) *OccupiedError {
	f.Helper()
	_, err := f.try(request, nil)
	refusal, ok := errors.AsType[*OccupiedError](err)
	if !ok {
		f.Fatalf("the request is not refused: %v", err)
	}
	return refusal
}

// These lie inside one file operation, where the hook does not reach.
func TestPlantedLeftovers(t *testing.T) {
	t.Parallel()
	half := files{"SKILL.md": "---\nname: repl"}
	for name, plant := range map[string]func(u update){
		"half a tree in the stage":         func(u update) { writeFiles(u.T, u.path(".skillpkg/skills/stage/OLD/0"), half) },
		"half a tree inside a mount point": func(u update) { writeFiles(u.T, u.path("skills/.skillpkg-stage/OLD/0"), half) },
		"the probe of a rename":            func(u update) { check(u.T, os.MkdirAll(u.path("skills/.skillpkg-stage/OLD"), 0o777)) },
		"a folder between two renames": func(u update) {
			u.crash(u.request, moment{"swap", 4})
			check(u.T, os.Rename(u.path("skills/replaced"), u.path(".skillpkg/skills/stage/3"+atomicfs.AsideSuffix)))
		},
		"half of each file that is replaced": func(u update) {
			u.crash(u.request, moment{"write skillpkg.toml", 1})
			for _, path := range []string{"skillpkg.toml", "skillpkg.lock", "skill.json", ".skillpkg/skills/state.json"} {
				writeFiles(u.T, u.path(filepath.Dir(path)), files{"." + filepath.Base(path) + ".tmp-" + rand.Text(): "{"})
			}
		},
		"a state that is lost": func(u update) {
			check(u.T, os.RemoveAll(u.path(".claude/.skillpkg")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUpdate(t, false)
			plant(u)
			u.expectConverges()
			u.sync(u.request)
			for dir, want := range u.after {
				u.expect(dir, want)
			}
			u.expectSettled()
		})
	}
}

func TestCrashAfterCrash(t *testing.T) {
	t.Parallel()
	u := newUpdate(t, true)
	u.crash(u.request, moment{"swap", 6})
	u.crash(Request{}, moment{"swap", 2})
	u.expectWhole()
	u.crash(u.request, moment{"write skillpkg.lock", 1})
	u.expectWhole()
	u.expectConverges()
}

func TestCrashWithForceGivesNoOwnership(t *testing.T) {
	t.Parallel()
	u := newUpdate(t, true)
	u.crash(u.request, moment{"swap", 1})
	if refusal := u.expectRefused(Request{Add: u.request.Add}); refusal.Ours {
		t.Errorf("the user's folder passes for ours: %v", refusal)
	}
	if refusal := u.expectRefused(Request{Update: u.request.Update}); !refusal.Ours {
		t.Errorf("the edited folder is no longer ours: %v", refusal)
	}
}

func TestCrashWithForceLeavesAnotherProjectItsSkill(t *testing.T) {
	t.Parallel()
	owner, other := newFixture(t), newFixture(t)
	owner.sync(Request{Add: owner.offer("pdf", 1)})
	other.crash(Request{Add: other.offer("pdf", 7), Dirs: []string{owner.path("skills")}, Force: true}, moment{"swap", 1})
	owner.offer("pdf", 2)
	owner.sync(Request{UpdateAll: true})
	owner.expectEverywhere("pdf", version("pdf", 2))
}

func TestCrashWhileAddingADirectory(t *testing.T) {
	t.Parallel()
	// The directory is outside the project, so it also needs the user's consent.
	for at, want := range map[moment]files{{"write skillpkg.toml", 1}: nil, {"tell host", 1}: version("pdf", 1)} {
		f := newFixture(t)
		f.sync(Request{Add: f.offer("pdf", 1)})
		f.crash(Request{Dirs: []string{f.path("../extra")}}, at)
		f.expect("../extra/pdf", version("pdf", 1))
		f.sync(Request{})
		f.expect("../extra/pdf", want)
	}
}

func TestCrashWhileDroppingADirectory(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sync(Request{Add: f.offer("pdf", 1)})
	manifest := readFiles(t, f.dir)["skillpkg.toml"]
	f.sync(Request{Dirs: []string{"extra"}})
	writeFiles(t, f.dir, files{"skillpkg.toml": manifest})
	f.crash(Request{}, moment{"swap", 1})
	f.sync(Request{})
	f.expect("extra/pdf", nil)
}

// QwenPaw lists a folder that it finds as switched off.
func TestHostLooksBetweenCrashAndInstall(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.crash(Request{Add: f.offer("pdf", 1)}, moment{"tell host", 1})
	writeFiles(t, f.dir, files{"skill.json": `{"schema_version": "workspace-skill-manifest.v1", "skills": {"pdf": {"enabled": false}}}`})
	f.sync(Request{})
	if !f.register()["pdf"].Enabled {
		t.Error("the new skill stays switched off")
	}
	f.crash(Request{Remove: []skill.Name{"pdf"}}, moment{"tell host", 1})
	f.sync(Request{})
	if _, listed := f.register()["pdf"]; listed {
		t.Error("the removed skill stays listed")
	}
}
