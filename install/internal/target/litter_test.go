package target

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"skillpkg/internal/git"
	"skillpkg/skill"
)

var someLitter = files{"__pycache__/a.pyc": "x", "notes/.DS_Store": "x", ".venv/pyvenv.cfg": "x", "._SKILL.md": "x", "Desktop.ini": "x", ".pytest_cache/v": "x"}

func (f fixture) git(args ...string) {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-C", f.dir}, args...)...)
	cmd.Env = []string{"HOME=" + f.home, "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("git %q: %v: %s", args, err, output)
	}
}

// inCheckout returns a project in a git repository, with one skill installed.
func inCheckout(t *testing.T, w Want) fixture {
	f := hostedOnly(t)
	f.git("init", "-q")
	f.set("pdf", w)
	return f
}

func TestLitterGoesOnlyWithTheContentAndPackagesStay(t *testing.T) {
	t.Parallel()
	f := inCheckout(t, want("pdf", 1))
	f.git("add", "skills")
	writeFiles(t, f.path("skills/pdf"), someLitter)
	// Copying the project, or changing its owner, changes every stamp in this way.
	for name := range version("pdf", 1) {
		check(t, os.Chtimes(f.path("skills/pdf", name), time.Time{}, time.Unix(1e9, 0)))
	}
	f.sync(command{locked: true, force: []skill.Name{"pdf"}})
	f.expect("skills/pdf", version("pdf", 1).with(someLitter))

	// A folder that is adopted loses its bytecode.
	check(t, os.RemoveAll(f.path(WorkFolder)))
	f.sync(command{locked: true})
	adopted := version("pdf", 1).with(someLitter)
	delete(adopted, "__pycache__/a.pyc")
	f.expect("skills/pdf", adopted)

	f.set("pdf", want("pdf", 2))
	f.expect("skills/pdf", version("pdf", 2).with(files{".venv/pyvenv.cfg": "x"}))
	f.expectArchived()
}

func TestLitterInAFolderThatWasNeverOursIsArchived(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	writeFiles(t, f.path("skills/pdf"), someLitter)
	f.set("pdf", want("pdf", 1))
	f.expect("skills/pdf", version("pdf", 1))
	f.expectArchived(someLitter)
}

func TestRemovingTakesAFolderThatHoldsOnlyLitter(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.set("pdf", want("pdf", 1))
	check(t, os.RemoveAll(f.path("skills/pdf")))
	writeFiles(t, f.path("skills/pdf"), someLitter)
	f.set("pdf", Want{})
	f.expect("skills/pdf", nil)
}

func TestShippedFilesAreNoLitter(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.set("pdf", Want{Tree: treeOf(version("pdf", 1).with(files{"node_modules/a.js": "shipped"}))})
	check(t, os.RemoveAll(f.path(WorkFolder)))
	f.sync(command{locked: true})
	writeFiles(t, f.path("skills/pdf"), files{"node_modules/a.js": "changed", "node_modules/b.js": "regenerated"})
	f.expectEdits(Edit{Modified, "node_modules/a.js"})
}

// expectEdits checks what a locked install is refused for.
func (f fixture) expectEdits(want ...Edit) {
	f.Helper()
	if got := f.expectRefused(command{locked: true}).Edits; !slices.Equal(got, want) {
		f.Errorf("the edits are %v, not %v", got, want)
	}
}

func TestWhatGitTracksIsNoLitter(t *testing.T) {
	t.Parallel()
	f := inCheckout(t, want("pdf", 1))
	writeFiles(t, f.path("skills/pdf"), someLitter.with(files{"__pycache__/pulled.pyc": "x", "node_modules/x/index.js": "x"}))
	f.git("add", "-f", "skills/pdf/__pycache__/pulled.pyc", "skills/pdf/node_modules")
	f.expectEdits(Edit{Added, "__pycache__/pulled.pyc"}, Edit{Added, "node_modules/x/index.js"})
}

func TestWhatGitTracksUnderAnotherSpellingOrAsASubmodule(t *testing.T) {
	t.Parallel()
	const object = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	for _, entry := range []string{"100644," + object + ",Skills/PDF/Node_Modules/x.js", "160000," + object + ",skills/pdf/node_modules"} {
		f := inCheckout(t, want("pdf", 1))
		writeFiles(t, f.path("skills/pdf"), files{"node_modules/x.js": ""})
		f.git("update-index", "--add", "--cacheinfo", entry)
		f.expectEdits(Edit{Added, "node_modules/x.js"})
	}
}

func TestCommittedLitterDoesNotArriveFromAParkedFolder(t *testing.T) {
	t.Parallel()
	f := inCheckout(t, want("pdf", 1))
	writeFiles(t, f.path(".skillpkg/skills/disabled/pdf"), version("pdf", 1).with(files{"__pycache__/a.pyc": "x"}))
	f.git("add", "-f", ".skillpkg/skills/disabled")
	f.expectEdits(Edit{Added, "__pycache__/a.pyc"})
}

func TestAHooksIndexIsNotAsked(t *testing.T) {
	f := inCheckout(t, want("pdf", 1))
	writeFiles(t, f.path("skills/pdf"), files{"__pycache__/a.pyc": "x"})
	f.git("add", "-f", "skills")
	t.Setenv("GIT_INDEX_FILE", f.path("another-index"))
	f.expectEdits(Edit{Added, "__pycache__/a.pyc"})
}

// Git fails on this index, so a locked install passes only if git is never asked.
func TestGitIsAskedOnlyAboutLitter(t *testing.T) {
	t.Parallel()
	f := inCheckout(t, want("pdf", 1))
	writeFiles(t, f.dir, files{".git/index": "damaged"})
	f.sync(command{locked: true})

	writeFiles(t, f.path("skills/pdf"), someLitter)
	f.sync(command{})
	_, err := f.try(command{locked: true}, nil)
	if _, unchecked := errors.AsType[*UncheckedError](err); !unchecked {
		t.Errorf("the error is %v", err)
	}
	f.sync(command{locked: true, force: []skill.Name{"pdf"}})
	f.expect("skills/pdf", version("pdf", 1))
}

func TestTracks(t *testing.T) {
	t.Parallel()
	f := inCheckout(t, want("pdf", 1))
	f.git("add", manifestName)
	for path, expected := range map[string]bool{f.path(manifestName): true, f.path(lockName): false, f.journal(): false} {
		if got, err := git.Tracks(t.Context(), nil, path); err != nil || got != expected {
			t.Errorf("%s: it is %t, with the error %v", path, got, err)
		}
	}
}
