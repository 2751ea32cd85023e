package target

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

const statePath = ".skillpkg/skills/state.json"

func goldenState(t *testing.T) string {
	data, err := os.ReadFile("testdata/state-v1.json")
	check(t, err)
	return string(data)
}

func TestStateVersion1KeepsItsBytes(t *testing.T) {
	var read state
	check(t, json.Unmarshal([]byte(goldenState(t)), &read))
	if written, err := read.bytes(); err != nil || string(written) != goldenState(t) {
		t.Errorf("it is written as %s, with the error %v", written, err)
	}
}

// No lock names these folders, so only the state can say that they are ours.
func TestStateVersion1StillOpens(t *testing.T) {
	f := newFixture(t)
	writeFiles(t, f.dir, files{statePath: goldenState(t)})
	folders := map[string]int{"claimed": 2, "settled": 1, "swapped": 2, "untold": 1, "theirs": 1}
	for name, number := range folders {
		writeFiles(t, f.path("skills", name), version(name, number))
	}
	f.sync(command{})
	if left := readFiles(t, f.path("skills")); len(left) != len(version("theirs", 1)) {
		t.Errorf("the directory holds %q", left)
	}
	f.expect("skills/theirs", version("theirs", 1))
}

// expectStopped checks that an install fails with a message, and writes nothing.
func (f fixture) expectStopped(message string) {
	f.Helper()
	before := f.visible()
	if _, err := f.try(command{set: wants{"pdf": want("pdf", 1)}}, nil); err == nil || !strings.Contains(err.Error(), message) {
		f.Errorf("the error is %v, and not %q", err, message)
	}
	if !maps.Equal(before, f.visible()) {
		f.Error("the project has changed")
	}
}

func TestStateIsRefused(t *testing.T) {
	for _, test := range []struct{ state, message string }{
		{strings.Replace(goldenState(t), `"version":1`, `"version":2`, 1), "a newer skillpkg wrote it"},
		{`{"skills": ["of another shape"], "version": 2}`, "a newer skillpkg wrote it"},
		{goldenState(t)[:100], "is damaged"},
		{"", "is damaged"},
		{`{"skills": {}}`, "is damaged"},
		{`{"version": 1, "skills": null}`, "is damaged"},
		{`{"version": 1, "skills": {"../src": {"owner": "../skillpkg.toml"}}}`, "is damaged"},
	} {
		f := newFixture(t)
		writeFiles(t, f.dir, files{statePath: test.state})
		f.expectStopped(test.message)
		f.expect(".skillpkg/skills", files{"state.json": test.state})
	}
}

func TestStateHasALimit(t *testing.T) {
	f := newFixture(t)
	writeFiles(t, f.dir, files{statePath: ""})
	check(t, os.Truncate(f.path(statePath), maxStateBytes+1))
	if _, err := NewInspector(t.Context(), f.path("skills"), fetched{}, nil, confine.Bounds{}); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("the error is %v", err)
	}
}

func TestRecordsMustNotBeLinks(t *testing.T) {
	for _, name := range []string{".skillpkg", ".skillpkg/skills", statePath, ".skillpkg/skills/lock", ".skillpkg/skills/disabled", ".skillpkg/skills/disabled/pdf"} {
		f := newFixture(t)
		check(t, os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
		if err := os.Symlink(f.home, f.path(name)); err != nil {
			t.Skip(err)
		}
		f.expectStopped("remove it")
		f.expect(f.home, files{})
	}
}

func TestALinkInThePlaceOfAStageIsNotFollowed(t *testing.T) {
	f := newFixture(t)
	f.set("pdf", want("pdf", 1))
	writeFiles(t, f.path("mine"), version("mine", 1))
	for _, stage := range layout(f.path("skills")).stageDirs() {
		if err := os.Symlink(f.path("mine"), stage); err != nil {
			t.Skip(err)
		}
	}
	f.set("pdf", want("pdf", 2))
	f.expect("mine", version("mine", 1))
	f.expectSettled()
}

func TestOneRecordedEntryCannotStandForTwo(t *testing.T) {
	honest := unstamped([]skill.Entry{{Path: "data/a", SHA256: "1"}, {Path: "run.py", SHA256: "2"}})
	joined := unstamped([]skill.Entry{{Path: "data/a\n644 2 run.py", SHA256: "1"}})
	if sumOf(honest) != sumOf(joined) {
		t.Fatal("the two lists have different hashes")
	}
	if got := (record{Files: joined}).filesOf(sumOf(honest)); got != nil {
		t.Errorf("the tree's files are taken to be %v", got)
	}
}
