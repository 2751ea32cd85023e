package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

func (f fixture) outcomes(c command) []Outcome {
	f.Helper()
	plan, _, err := f.plan(f.Context(), c)
	check(f.T, err)
	return plan.Outcomes()
}

func (f fixture) expectOutcomes(c command, want ...Outcome) {
	f.Helper()
	if got := f.outcomes(c); !reflect.DeepEqual(got, want) {
		f.Errorf("the outcomes are %+v, not %+v", got, want)
	}
}

// hostedOnly returns a project with one directory.
func hostedOnly(t *testing.T) fixture {
	f := newFixture(t)
	f.sync(command{dirs: []string{hostedDir}})
	return f
}

func TestForceTouchesOnlyItsSkills(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.sync(command{set: wants{"pdf": want("pdf", 1), "ocr": want("ocr", 1)}})
	writeFiles(t, f.path("skills"), files{"pdf/mine.txt": "pdf", "ocr/mine.txt": "ocr"})
	removal := command{set: wants{"pdf": {}}, force: []skill.Name{"pdf"}}
	f.expectOutcomes(removal,
		Outcome{Name: "ocr", Dir: f.path("skills"), Edits: []Edit{{Added, "mine.txt"}}},
		Outcome{Name: "pdf", Dir: f.path("skills"), Removed: true})
	f.sync(removal)
	f.expect("skills/ocr", version("ocr", 1).withEdit("ocr"))
	f.expectArchived(version("pdf", 1).withEdit("pdf"))
}

func TestEveryRefusalIsReported(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.set("pdf", want("pdf", 1))
	writeFiles(t, f.path("skills"), files{"pdf/notes/v1.md": "pdf 1\r\n", "pdf/SKILL.md": "mine", "ocr/mine.txt": "ocr"})
	_, err := f.try(command{set: wants{"pdf": want("pdf", 2), "ocr": want("ocr", 1)}}, nil)
	expected := errors.Join(errors.Join(
		report.About("ocr", &OccupiedError{Dir: f.path("skills/ocr"), Edits: []Edit{{Deleted, "SKILL.md"}, {Added, "mine.txt"}, {Deleted, "notes/v1.md"}}}),
		report.About("pdf", &OccupiedError{Dir: f.path("skills/pdf"), Ours: true, Edits: []Edit{{Modified, "SKILL.md"}, {LineEnds, "notes/v1.md"}}}),
	))
	if !reflect.DeepEqual(err, expected) {
		t.Errorf("the error is %v", err)
	}
}

func TestEachDirectoryHasItsOwnWants(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set("pdf", want("pdf", 1))
	request := Request{Manifest: f.path(manifestName), Trees: fetched{}}
	request.Dirs = []Dir{{Path: f.path(bothDirs[0]), Wants: wants{"pdf": want("pdf", 1)}}, {Path: f.path(bothDirs[1])}}
	survey, err := Look(t.Context(), request)
	check(t, err)
	plan, err := survey.Decide(t.Context())
	check(t, err)
	_, err = plan.Apply(t.Context(), Commit{})
	check(t, err)
	f.expect(bothDirs[0]+"/pdf", version("pdf", 1))
	f.expect(bothDirs[1]+"/pdf", nil)
}

func TestASkippedSkillStaysAsItIs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set("pdf", want("pdf", 1))
	f.sync(command{set: wants{"pdf": {Tree: want("pdf", 2).Tree, Skipped: true}, "ocr": want("ocr", 1)}})
	f.expectEverywhere("pdf", version("pdf", 1))
	f.set("pdf", want("pdf", 2))
	f.expectEverywhere("pdf", version("pdf", 2))
}

func TestASourceInPlaceIsNeverRemoved(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.set("pdf", want("pdf", 1))
	f.set("pdf", Want{InPlace: true})
	f.set("pdf", Want{})
	f.expect("skills/pdf", version("pdf", 1))
}

// withOutsideDir returns a project with two skills in a directory outside it.
func withOutsideDir(t *testing.T) (f fixture, outside string) {
	f = newFixture(t)
	outside = f.path("../bot")
	f.sync(command{dirs: []string{outside}, set: wants{"pdf": want("pdf", 1), "ocr": want("ocr", 1)}})
	return f, outside
}

func (f fixture) moved() fixture {
	check(f.T, os.Rename(f.dir, f.dir+"-moved"))
	f.dir += "-moved"
	return f
}

func TestOwnershipSurvivesAMove(t *testing.T) {
	t.Parallel()
	f, outside := withOutsideDir(t)
	f.moved().sync(command{set: wants{"pdf": {}, "ocr": want("ocr", 2)}})
	f.expect(outside+"/pdf", nil)
	f.expect(outside+"/ocr", version("ocr", 2))
}

func TestADroppedDirectoryIsPrunedAfterAMove(t *testing.T) {
	t.Parallel()
	f, outside := withOutsideDir(t)
	f.moved().sync(command{dirs: []string{hostedDir}})
	f.expect(outside, files{})
}

func TestAFolderThatAMovedProjectForgotIsReported(t *testing.T) {
	t.Parallel()
	f, outside := withOutsideDir(t)
	f = f.moved()
	writeFiles(t, f.dir, files{lockName: "{}"})
	f.expectOutcomes(command{set: wants{"pdf": {}}}, Outcome{Name: "pdf", Dir: outside, Stray: true})
}

func TestAVanishedProjectsFoldersAreLeftByOthers(t *testing.T) {
	t.Parallel()
	f, outside := withOutsideDir(t)
	check(t, os.RemoveAll(f.dir))
	newFixture(t).expectOutcomes(command{dirs: []string{outside}})
}

func TestOwnershipSurvivesALink(t *testing.T) {
	t.Parallel()
	f, outside := withOutsideDir(t)
	moved := f.moved()
	if err := os.Symlink(moved.dir, f.dir); err != nil {
		t.Skip(err)
	}
	moved.set("ocr", want("ocr", 2))
	f.set("ocr", want("ocr", 3))
	moved.set("pdf", Want{})
	f.expect(outside+"/ocr", version("ocr", 3))
	f.expect(outside+"/pdf", nil)
}

func TestACopyOfAProjectIsAnotherProject(t *testing.T) {
	t.Parallel()
	f, _ := withOutsideDir(t)
	copied := newFixture(t)
	writeFiles(t, copied.dir, f.visible())
	if refusal := copied.expectRefused(command{}); refusal.Owner != f.path(manifestName) {
		t.Errorf("the owner is %q", refusal.Owner)
	}
}

func TestTakeOver(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	marked := files{"metadata.json": "the other tool's"}
	writeFiles(t, f.path("skills/pdf"), version("pdf", 1).with(marked))
	writeFiles(t, f.path("skills/ocr"), version("ocr", 1).withEdit("mine"))
	before := readFiles(t, f.path("skills"))
	survey, commit, err := f.survey(t.Context(), command{set: wants{"pdf": want("pdf", 1), "ocr": want("ocr", 1), "new": want("new", 1)}})
	check(t, err)
	plan, err := survey.TakeOver(t.Context(), func(installed, _ []skill.File) bool { return installed[1].Path == "metadata.json" })
	check(t, err)
	edited := Outcome{Name: "ocr", Dir: f.path("skills"), Edits: []Edit{{Added, "mine.txt"}}, NewlyOurs: true}
	if got := plan.Outcomes(); !reflect.DeepEqual(got, []Outcome{edited}) {
		t.Errorf("the outcomes are %+v", got)
	}
	_, err = plan.Apply(t.Context(), commit)
	check(t, err)
	f.expect("skills", before)

	f.sync(command{})
	f.expect("skills/pdf", version("pdf", 1))
	f.expect("skills/ocr", version("ocr", 1).withEdit("mine"))
}

func TestCancellingStopsTheStagingAtOnce(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	many := wants{}
	for i := range 20 * runtime.GOMAXPROCS(0) {
		name := fmt.Sprint("skill-", i)
		many[skill.Name(name)] = want(name, 1)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	counter := &recorder{}
	_, err := f.run(ctx, command{set: many}, both(at(moment{"write file", 1}, cancel), counter.hook))
	if written := counter.counts["write file"]; !errors.Is(err, context.Canceled) || written > runtime.GOMAXPROCS(0) {
		t.Errorf("%d files were written, and the error is %v", written, err)
	}
	if _, _, err := f.survey(ctx, command{set: many}); !errors.Is(err, context.Canceled) {
		t.Errorf("the survey's error is %v", err)
	}
}

func TestInspect(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	keeping := Want{Tree: treeOf(version("keeps", 1).with(files{"config": "shipped"})), Keep: []string{"config", ".env"}}
	f.sync(command{set: wants{"pdf": want("pdf", 1), "ocr": want("ocr", 1), "off": want("off", 1), "keeps": keeping}})
	writeFiles(t, f.path("skills"), files{"ocr/mine.txt": "x", "off/mine.txt": "x", "pdf/.DS_Store": "x", "keeps/config": "secret", "keeps/.env": "secret"})
	f.set("off", disabled(want("off", 1)))
	inspector, err := NewInspector(t.Context(), f.path("skills"), fetched{}, nil, confine.Bounds{})
	check(t, err)
	mine := []Edit{{Added, "mine.txt"}}
	for _, test := range []struct {
		name skill.Name
		want Want
		Copy
	}{
		{"pdf", want("pdf", 1), Copy{State: OK, Litter: []string{".DS_Store"}}},
		{"pdf", want("pdf", 2), Copy{State: Outdated, Litter: []string{".DS_Store"}}},
		{"pdf", disabled(want("pdf", 1)), Copy{State: Outdated, Litter: []string{".DS_Store"}}},
		{"ocr", want("ocr", 1), Copy{State: Edited, Edits: mine}},
		{"new", want("new", 1), Copy{State: Missing}},
		{"new", disabled(want("new", 1)), Copy{State: Disabled}},
		{"off", disabled(want("off", 1)), Copy{State: Disabled, Edits: mine}},
		{"keeps", keeping, Copy{State: OK, Kept: []string{".env", "config"}}},
	} {
		got, err := inspector.Inspect(test.name, test.want)
		check(t, err)
		if filepath.Base(got.Path) != string(test.name) {
			t.Errorf("%s: the path is %s", test.name, got.Path)
		}
		if recorded := f.manifest().Wants[test.name].Tree; got.Written != recorded {
			t.Errorf("%s: the written tree is %q, not %q", test.name, got.Written, recorded)
		}
		got.Path, got.Sum, got.Written, got.found = "", "", "", nil
		if !reflect.DeepEqual(got, test.Copy) {
			t.Errorf("%s: the copy is %+v, not %+v", test.name, got, test.Copy)
		}
	}

	kept, err := inspector.Inspect("keeps", keeping)
	check(t, err)
	shipped, _ := fetched{keeping.Tree: true}.Tree(keeping.Tree)
	if got, _ := kept.Files(shipped); !reflect.DeepEqual(got, shipped.Files()) {
		t.Errorf("beside the shipped files, it holds %+v", got)
	}
	if got, _ := kept.Files(nil); len(got) != len(version("keeps", 1)) {
		t.Errorf("it holds %+v", got)
	}
}
