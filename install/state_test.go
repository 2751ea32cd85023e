package install

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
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
	f.sync(Request{})
	if left := readFiles(t, f.path("skills")); len(left) != len(version("theirs", 1)) {
		t.Errorf("the target holds %q", left)
	}
	f.expect("skills/theirs", version("theirs", 1))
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
		request := Request{Add: f.offer("pdf", 1), Force: true}
		writeFiles(t, f.dir, files{statePath: test.state})
		before := readFiles(t, f.dir)
		if _, err := f.try(request, nil); err == nil || !strings.Contains(err.Error(), test.message) {
			t.Errorf("%.40q: the error is %v", test.state, err)
		}
		if !maps.Equal(before, readFiles(t, f.dir)) {
			t.Errorf("%.40q: the project has changed", test.state)
		}
	}
}
