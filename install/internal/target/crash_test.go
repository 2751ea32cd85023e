package target

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// crash runs a command as far as a moment, after which nothing is written.
func (f fixture) crash(c command, at moment) {
	f.Helper()
	faults := &recorder{failAt: at, crash: true}
	if _, err := f.try(c, faults.hook); err == nil || !faults.failed {
		f.Fatalf("the run did not reach %v: %v", at, err)
	}
}

// setAside leaves a skill as a crash between the two renames of a swap does.
func (f fixture) setAside(name skill.Name) {
	stage := layout(f.path(hostedDir)).leftoverStages()[0]
	check(f.T, os.Rename(f.path(hostedDir, string(name)), filepath.Join(stage, stagedName(name)+atomicfs.AsideSuffix)))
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
			u.crash(u.command, moment{"swap", 4})
			u.setAside("replaced")
		},
		"half of each file that is replaced": func(u update) {
			u.crash(u.command, moment{"write " + manifestName, 1})
			for _, path := range []string{manifestName, lockName, statePath} {
				writeFiles(u.T, u.path(filepath.Dir(path)), files{"." + filepath.Base(path) + ".tmp-" + rand.Text(): "{"})
			}
		},
		"a state that is lost": func(u update) { check(u.T, os.RemoveAll(u.path(".claude/.skillpkg"))) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := plainUpdate(t)
			plant(u)
			u.expectConverges()
			u.sync(u.command)
			for dir, want := range u.after {
				u.expect(dir, want)
			}
			u.expectSettled()
		})
	}
}

func TestKeptFilesComeBackFromBetweenTwoRenames(t *testing.T) {
	t.Parallel()
	u := adaptedUpdate(t)
	u.crash(u.command, moment{"swap", 2})
	u.setAside("replaced")
	u.expectConverges()
}

func TestCrashAfterCrash(t *testing.T) {
	t.Parallel()
	u := forcedUpdate(t)
	u.crash(u.command, moment{"swap", 6})
	u.crash(command{}, moment{"swap", 2})
	u.expectWhole()
	u.crash(u.command, lastWrite)
	u.expectWhole()
	u.expectConverges()
}

func TestCrashWithForceGivesNoOwnership(t *testing.T) {
	t.Parallel()
	u := forcedUpdate(t)
	u.crash(u.command, moment{"swap", 1})
	if refusal := u.expectRefused(command{set: wants{"added": want("added", 2)}}); refusal.Ours {
		t.Errorf("the user's folder passes for ours: %v", refusal)
	}
	if refusal := u.expectRefused(command{set: wants{"replaced": want("replaced", 2)}}); !refusal.Ours {
		t.Errorf("the edited folder is no longer ours: %v", refusal)
	}
}

func TestCrashWithForceLeavesAnotherProjectItsSkill(t *testing.T) {
	t.Parallel()
	owner, other := newFixture(t), newFixture(t)
	owner.set("pdf", want("pdf", 1))
	other.crash(command{set: wants{"pdf": want("pdf", 7)}, dirs: []string{owner.path("skills")}, force: []skill.Name{"pdf"}}, moment{"swap", 1})
	owner.set("pdf", want("pdf", 2))
	owner.expectEverywhere("pdf", version("pdf", 2))
}

func TestCrashWhileAddingADirectory(t *testing.T) {
	t.Parallel()
	for at, after := range map[moment]files{{"write " + manifestName, 1}: nil, {"tell host", 1}: version("pdf", 1)} {
		f := newFixture(t)
		f.set("pdf", want("pdf", 1))
		f.crash(command{dirs: append([]string{"extra"}, bothDirs...)}, at)
		f.expect("extra/pdf", version("pdf", 1))
		f.sync(command{})
		f.expect("extra/pdf", after)
	}
}

func TestCrashWhileDroppingADirectory(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set("pdf", want("pdf", 1))
	writeFiles(t, f.dir, files{manifestName: string(encode(command{dirs: []string{hostedDir}}.applyTo(f.manifest())))})
	f.crash(command{}, moment{"swap", 1})
	f.sync(command{})
	f.expect(".claude/skills/pdf", nil)
}

func TestRecoverLeavesFilesThatWereChangedSince(t *testing.T) {
	t.Parallel()
	u := adaptedUpdate(t)
	u.crash(u.command, moment{"write " + manifestName, 1})
	writeFiles(t, u.dir, files{manifestName: "mine"})
	before := u.visible()
	check(t, Recover(u.journal(), confine.To(u.dir)))
	if !among([]files{before}, u.visible()) || confine.Exists(u.journal()) {
		t.Errorf("the journal exists: %t; the project holds %q", confine.Exists(u.journal()), u.visible())
	}
}

// Edits become a patch either as they are, or merged into a newer version.
func TestEditsThatBecomeAPatchSurviveEveryCrash(t *testing.T) {
	t.Parallel()
	edited := version("pdf", 1).withEdit("mine")
	for name, patched := range map[string]files{"adopted": edited, "merged": version("pdf", 2).withEdit("mine")} {
		begin := func(t *testing.T) fixture {
			f := hostedOnly(t)
			f.set("pdf", want("pdf", 1))
			writeFiles(t, f.path("skills/pdf"), edited)
			return f
		}
		patch := command{patch: "mine", set: wants{"pdf": {Tree: treeOf(patched), Absorbed: []skill.Sum{treeOf(edited)}}, "ocr": want("ocr", 1)}}
		f, clean := begin(t), &recorder{}
		_, err := f.try(patch, clean.hook)
		check(t, err)
		f.expect("skills/pdf", patched)
		f.expectArchived()
		for _, when := range clean.seen {
			t.Run(name+"/"+when.String(), func(t *testing.T) {
				t.Parallel()
				f := begin(t)
				f.crash(patch, when)
				f.sync(command{})
				if f.manifest().Patch == "" {
					f.expect("skills/pdf", edited)
				} else {
					f.expect("skills/pdf", patched)
				}
			})
		}
	}
}

func TestCrashWhileAdoptingGivesNoOwnership(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	writeFiles(t, f.path("skills/pdf"), version("pdf", 1))
	f.crash(command{set: wants{"pdf": want("pdf", 1), "ocr": want("ocr", 1)}}, moment{"write " + manifestName, 1})
	f.sync(command{})
	f.expect("skills/pdf", version("pdf", 1))
}

func TestRecoverSweepsAHalfWrittenFile(t *testing.T) {
	t.Parallel()
	u := adaptedUpdate(t)
	u.crash(u.command, moment{"write one.patch", 1})
	writeFiles(t, u.path("patches"), files{".one.patch.tmp-" + rand.Text(): "ne"})
	u.expectConverges()
	u.expect("patches", files{"one.patch": "new"})
}
