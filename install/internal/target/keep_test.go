package target

import (
	"os"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

var (
	patterns = []string{"data/", ".env", "*.json", "!fixed.json"}
	ownData  = files{".env": "KEY=1", "data/deep/db": "rows", "notes/state.json": "{}"}
)

// withData returns a project whose skill has kept files.
func withData(t *testing.T) fixture {
	f := hostedOnly(t)
	f.set("pdf", want("pdf", 1))
	writeFiles(t, f.path("skills/pdf"), ownData)
	f.set("pdf", want("pdf", 1, patterns...))
	return f
}

func shipping(number int, more files) Want {
	return Want{Tree: treeOf(version("pdf", number).with(more)), Keep: patterns}
}

func TestKeptFilesAreNoEditsAndStayThroughUpdates(t *testing.T) {
	t.Parallel()
	f := withData(t)
	check(t, os.Mkdir(f.path("skills/pdf/data/empty"), 0o777))
	f.sync(command{locked: true})
	f.set("pdf", want("pdf", 2, patterns...))
	f.expect("skills/pdf", version("pdf", 2).with(ownData))
	f.expect("skills/pdf/data/empty", files{})
	f.expectArchived()
	f.expectSettled()

	recorded := readFiles(t, f.dir)[statePath]
	for name, content := range ownData {
		if strings.Contains(recorded, hashOf([]byte(content))) {
			t.Errorf("the state holds the hash of %s", name)
		}
	}
	writeFiles(t, f.path("skills/pdf"), files{"fixed.json": "mine"})
	f.expectEdits(Edit{Added, "fixed.json"})
}

func TestFilesAreEditsOnceTheirPatternGoes(t *testing.T) {
	t.Parallel()
	f := withData(t)
	f.set("pdf", want("pdf", 1, patterns[1:]...))
	f.expectEdits(Edit{Added, "data/deep/db"})
}

func TestForceLeavesKeptFilesInPlaceAndOutOfTheArchive(t *testing.T) {
	t.Parallel()
	f := withData(t)
	writeFiles(t, f.path("skills/pdf"), files{"mine.txt": "mine"})
	f.sync(command{force: []skill.Name{"pdf"}})
	f.expect("skills/pdf", version("pdf", 1).with(ownData))
	f.expectArchived(version("pdf", 1).withEdit("mine"))
}

func TestRemovingArchivesKeptFiles(t *testing.T) {
	t.Parallel()
	for _, removal := range []command{{set: wants{"pdf": {}}}, {dirs: []string{"elsewhere"}}} {
		f := withData(t)
		f.sync(removal)
		f.expect("skills/pdf", nil)
		f.expectArchived(version("pdf", 1).with(ownData))
	}
}

func TestAShippedFileThatIsKeptIsWrittenOnlyWhereAbsent(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.set("pdf", shipping(1, files{"config.json": "one", "data/seed": "one"}))
	writeFiles(t, f.path("skills/pdf"), files{"config.json": "mine", ".venv/x": "litter"})
	check(t, os.Remove(f.path("skills/pdf/data/seed")))
	f.sync(command{locked: true})
	f.expect("skills/pdf", version("pdf", 1).with(files{"config.json": "mine", "data/seed": "one", ".venv/x": "litter"}))

	f.set("pdf", shipping(2, files{"config.json": "two", "data/seed": "two", "data/more": "two"}))
	after := version("pdf", 2).with(files{"config.json": "mine", "data/seed": "one", "data/more": "two", ".venv/x": "litter"})
	f.expect("skills/pdf", after)

	// Without its records, the folder is still known by its other files.
	check(t, os.RemoveAll(f.path(WorkFolder)))
	f.sync(command{locked: true})
	f.expect("skills/pdf", after)
	f.expectSettled()
}

func TestWhatRunsCannotBeKept(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	everything := Want{Tree: treeOf(version("pdf", 1).with(files{"data/run": "#!/bin/sh", "data/lib.py": "x"})), Keep: []string{"*"}}
	f.set("pdf", everything)
	writeFiles(t, f.path("skills/pdf"), files{"SKILL.md": "mine", "data/run": "mine", "data/lib.py": "mine", "notes/v1.md": "mine"})
	f.expectEdits(Edit{Modified, "SKILL.md"}, Edit{Modified, "data/lib.py"}, Edit{Modified, "data/run"})

	entries, _ := fetched{everything.Tree: true}.Entries(everything.Tree)
	if got := Unkeepable([]string{"data/"}, entries); !slices.Equal(got, []string{"data/lib.py", "data/run"}) {
		t.Errorf("the unkeepable files are %q", got)
	}
}

func TestAScriptShippedOverAKeptFileIsRefused(t *testing.T) {
	t.Parallel()
	f := withData(t)
	writeFiles(t, f.path("skills/pdf"), files{"data/tool.py": "mine"})
	refusal := f.expectRefused(command{set: wants{"pdf": shipping(2, files{"data/tool.py": "theirs"})}})
	if !slices.Equal(refusal.Edits, []Edit{{Added, "data/tool.py"}}) {
		t.Errorf("the edits are %v", refusal.Edits)
	}
}

func TestWhatGitTracksCannotBeKept(t *testing.T) {
	t.Parallel()
	f := inCheckout(t, shipping(1, files{"config.json": "shipped"}))
	f.git("add", "skills")
	writeFiles(t, f.path("skills/pdf"), ownData)
	f.sync(command{locked: true})

	writeFiles(t, f.path("skills/pdf"), files{"config.json": "pulled", "data/pulled.py": "x"})
	f.git("add", "skills/pdf/data/pulled.py")
	f.expectEdits(Edit{Modified, "config.json"}, Edit{Added, "data/pulled.py"})

	inspector, err := NewInspector(t.Context(), f.path("skills"), fetched{}, nil, confine.Bounds{})
	check(t, err)
	if got, err := inspector.Tracked("pdf", patterns); err != nil || !slices.Equal(got, []string{"config.json", "data/pulled.py"}) {
		t.Errorf("the tracked files are %q, with the error %v", got, err)
	}
}

// A skill may be running while it is updated.
func TestKeptFilesWrittenAtEveryOperationStayInPlace(t *testing.T) {
	t.Parallel()
	update, clean := command{set: wants{"pdf": want("pdf", 2, patterns...)}}, &recorder{}
	_, err := withData(t).try(update, clean.hook)
	check(t, err)
	for _, when := range clean.seen {
		t.Run(when.String(), func(t *testing.T) {
			t.Parallel()
			f := withData(t)
			written := files{"data/deep/db": "more rows", "data/new": "new", "data/saved": "KEY=2"}
			_, err := f.try(update, at(when, func() {
				writeFiles(t, f.path("skills/pdf"), written)
				check(t, os.Rename(f.path("skills/pdf/data/saved"), f.path("skills/pdf/.env")))
			}))
			check(t, err)
			f.expect("skills/pdf", version("pdf", 2).with(ownData).with(files{"data/deep/db": "more rows", "data/new": "new", ".env": "KEY=2"}))
		})
	}
}
