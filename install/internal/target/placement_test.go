package target

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	settingsName  = "config/settings.json"
	marketName    = ".claude/skills/.plugin/market.json"
	usersSettings = "{\n\t\"theme\": \"dark\" // mine\n}\n"
)

func keyOf(name skill.Name, key, value string) Placement {
	return Placement{Name: name, Path: settingsName, Key: strings.Split(key, "."), Value: []byte(value)}
}

func fileOf(name skill.Name, content string) Placement {
	return Placement{Name: name, Path: marketName, Value: []byte(content)}
}

func placing(placements ...Placement) command {
	return command{place: append([]Placement{}, placements...)}
}

func (f fixture) absolute(placements []Placement) []Placement {
	placements = slices.Clone(placements)
	for i := range placements {
		placements[i].Path = f.path(placements[i].Path)
	}
	return placements
}

// text is empty if there is no such file.
func (f fixture) text(name string) string { return string(f.load(f.path(name), nil)) }

func (f fixture) expectText(name, want string) {
	f.Helper()
	if got := f.text(name); got != want || want == "" && confine.Exists(f.path(name)) {
		f.Errorf("%s holds %q, not %q", name, got, want)
	}
}

// placedUpdate makes, replaces and removes files and keys beside the folders.
func placedUpdate(t *testing.T) update {
	f := newFixture(t)
	writeFiles(t, f.dir, files{settingsName: `{"mine": 1 /* why */}`})
	inFile := func(path string, p Placement) Placement {
		p.Path = path
		return p
	}
	first := placing(keyOf("kit", "v", "1"), keyOf("removed", "on.removed", "true"), inFile("old.md", fileOf("removed", "old")), fileOf("kit", "one"))
	first.set, first.dirs = wants{"removed": want("removed", 1)}, []string{hostedDir}
	first.place[3].Path = "market.json"
	f.sync(first)

	u := update{fixture: f, before: map[string]files{}, after: map[string]files{}}
	u.command = placing(keyOf("kit", "v", "2"), inFile("new.json", keyOf("kit", "a.b", "3")), inFile("market.json", fileOf("kit", "two")))
	u.command.set = wants{"removed": {}}
	u.goes("skills/removed", version("removed", 1), nil)
	u.placed = map[string][2]string{
		settingsName:  {`{"mine": 1, /* why */ "v": 1, "on": {"removed":true}}`, `{"mine": 1, /* why */ "v": 2}`},
		"old.md":      {"old", ""},
		"new.json":    {"", "{\n  \"a\": {\n    \"b\": 3\n  }\n}\n"},
		"market.json": {"one", "two"},
	}
	return u
}

// Values are JSON, so that each row serves a file and a key. Empty means none.
var placementRows = map[string]struct {
	// wrote is installed first, and the user then leaves found.
	wrote, found, want   string
	clone, force, locked bool
	then                 string
	refused, archived    bool
}{
	"create":                   {want: "1", then: "1"},
	"adopt":                    {found: "1", want: "1", then: "1"},
	"bring back":               {wrote: "1", want: "1", then: "1"},
	"replace":                  {wrote: "1", found: "1", want: "2", then: "2"},
	"remove":                   {wrote: "1", found: "1"},
	"forget":                   {wrote: "1"},
	"replace in a clone":       {wrote: "1", found: "1", clone: true, want: "2", then: "2"},
	"remove in a clone":        {wrote: "1", found: "1", clone: true},
	"leave the user's":         {wrote: "1", found: "9", clone: true, then: "9"},
	"keep an edit":             {wrote: "1", found: "9", want: "1", then: "9"},
	"refuse an edit if locked": {wrote: "1", found: "9", want: "1", locked: true, then: "9", refused: true},
	"refuse to replace":        {wrote: "1", found: "9", want: "2", then: "9", refused: true},
	"refuse to remove":         {wrote: "1", found: "9", then: "9", refused: true},
	"refuse the user's":        {found: "9", want: "1", then: "9", refused: true},
	"force over the user's":    {found: "9", want: "1", force: true, then: "1", archived: true},
	"force over an edit":       {wrote: "1", found: "9", want: "1", force: true, then: "1", archived: true},
	"force a removal":          {wrote: "1", found: "9", force: true, archived: true},
	"force with no need":       {wrote: "1", found: "1", want: "2", force: true, then: "2"},
}

func TestPlacementsFollowTheTable(t *testing.T) {
	t.Parallel()
	kinds := map[string]struct {
		placement Placement
		content   func(value string) string
	}{
		"file": {fileOf("kit", ""), func(value string) string { return value }},
		"key": {keyOf("kit", "k", ""), func(value string) string {
			if value == "" {
				return usersSettings
			}
			return "{\n\t\"theme\": \"dark\", // mine\n\t\"k\": " + value + "\n}\n"
		}},
	}
	for kindName, kind := range kinds {
		for name, row := range placementRows {
			t.Run(kindName+"/"+name, func(t *testing.T) {
				t.Parallel()
				f, path := newFixture(t), kind.placement.Path
				wanting := func(value string) command {
					if value == "" {
						return placing()
					}
					placement := kind.placement
					placement.Value = []byte(value)
					return placing(placement)
				}
				writeFiles(t, f.dir, files{settingsName: usersSettings})
				f.sync(wanting(row.wrote))
				check(t, os.RemoveAll(f.path(path)))
				if found := kind.content(row.found); found != "" {
					writeFiles(t, f.dir, files{path: found})
				}
				if row.clone {
					check(t, os.RemoveAll(f.path(".claude", WorkFolder)))
				}
				c := wanting(row.want)
				c.locked = row.locked
				if row.force {
					c.force = []skill.Name{"kit"}
				}
				if !row.refused {
					f.sync(c)
					f.expectSettled()
				} else if refusal := f.expectRefused(c); !refusal.Placed || refusal.Ours != (row.wrote != "") {
					t.Errorf("the refusal is %+v", refusal)
				}
				f.expectText(path, kind.content(row.then))
				if row.archived {
					f.expectArchived(files{"": kind.content(row.found)})
				} else {
					f.expectArchived()
				}
			})
		}
	}
}

func TestSharedKeyGoesWithItsLastOwner(t *testing.T) {
	t.Parallel()
	a := []Placement{keyOf("a", "markets.ours", `{"x": 1, "y": 2}`), keyOf("a", "on.a", "true")}
	b := []Placement{keyOf("b", "markets.ours", `{"y":2,"x":1}`), keyOf("b", "on.b", "true")}
	for _, before := range []string{"", "{}", usersSettings, `{"on": {}, "markets": {"mine": 1},}`} {
		f := newFixture(t)
		if before != "" {
			writeFiles(t, f.dir, files{settingsName: before})
		}
		f.sync(placing(a...))
		f.sync(placing(slices.Concat(a, b)...))
		f.sync(placing(b...))
		if got := f.text(settingsName); !strings.Contains(got, `"ours"`) || !strings.Contains(got, `"b"`) || strings.Contains(got, `"a"`) {
			t.Errorf("without a, the file holds %s", got)
		}
		if _, err := f.try(command{}, errors.New); err != nil {
			t.Errorf("a further install would %v", err)
		}
		f.sync(placing())
		f.expectText(settingsName, before)
	}
}

func TestPlacementsThatCannotBeMade(t *testing.T) {
	t.Parallel()
	whole := Placement{Name: "b", Path: settingsName, Value: []byte("{}")}
	for _, test := range []struct {
		settings, link string
		also           []Placement
		message        string
	}{
		{also: []Placement{keyOf("b", "on.a", "false")}, message: "a wants another value"},
		{also: []Placement{keyOf("b", "on", "{}")}, message: "a wants another value"},
		{also: []Placement{whole}, message: "a wants another value"},
		{settings: `{"on": `, message: "mend the file"},
		{settings: `[]`, message: "not a JSON object"},
		{settings: `{"on": []}`, message: `"on" is not an object`},
		{link: "../home", message: "not one of the project's files"},
		{link: ".git", message: "not one of the project's files"},
		{link: ".claude/skills/pdf", message: "lies in a skill's folder"},
	} {
		f := newFixture(t)
		f.set("pdf", want("pdf", 1))
		if test.settings != "" {
			writeFiles(t, f.dir, files{settingsName: test.settings})
		}
		if test.link != "" {
			f.link("config", test.link)
		}
		before := f.visible()
		_, err := f.try(placing(append([]Placement{keyOf("a", "on.a", "true")}, test.also...)...), nil)
		if _, named := errors.AsType[*report.Note](err); !named || !strings.Contains(err.Error(), test.message) {
			t.Errorf("the error is %v, and not %q", err, test.message)
		}
		if !among([]files{before}, f.visible()) || confine.Exists(f.path(f.home, "settings.json")) {
			t.Errorf("%s: something was written", test.message)
		}
	}
}

func (f fixture) link(name, target string) {
	if err := os.Symlink(target, f.path(name)); err != nil {
		f.Skip(err)
	}
}

func TestARecordReachesNothingOutsideTheProject(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	writeFiles(t, f.home, files{"notes": "mine"})
	placed := placedRecord{Name: "kit", Owner: "../" + manifestName, Path: "../../home/notes", Sum: sumOfValue([]byte("mine"))}
	writeFiles(t, f.dir, files{statePath: string(encode(state{stateVersion, map[skill.Name]record{}, []placedRecord{placed}}))})
	f.expectStopped("is outside the project")
	f.expect(f.home, files{"notes": "mine"})
}

func TestAnotherProgramsWriteIsKept(t *testing.T) {
	t.Parallel()
	for _, when := range []moment{{"lock target", 1}, {"write settings.json", 1}, lastWrite} {
		f := newFixture(t)
		writeFiles(t, f.dir, files{settingsName: `{"a": 1}`})
		hook := at(when, func() { writeFiles(t, f.dir, files{settingsName: strings.Replace(f.text(settingsName), "1", "2", 1)}) })
		if _, err := f.try(placing(keyOf("kit", "k", "true")), both(hook, (&recorder{failAt: lastWrite}).hook)); err == nil {
			t.Fatal("the update succeeded")
		}
		f.sync(command{})
		f.expectText(settingsName, `{"a": 2}`)
	}
}

func TestCrashGivesNoOwnershipOfAKey(t *testing.T) {
	t.Parallel()
	for _, users := range []string{`{"k": 9}`, `{"k": 1}`} {
		f := newFixture(t)
		writeFiles(t, f.dir, files{settingsName: users})
		c := placing(keyOf("kit", "k", "1"), keyOf("kit", "other", "1"))
		c.force = []skill.Name{"kit"}
		f.crash(c, moment{"write settings.json", 1})
		f.sync(command{})
		f.expectText(settingsName, users)
	}
}

// request asks for placements in one directory, for a manifest that exists.
func (f fixture) request(manifest string, dir Dir, placements ...Placement) Request {
	writeFiles(f.T, f.dir, files{manifest: ""})
	dir.Path, dir.Placements = f.path(dir.Path), f.absolute(placements)
	return Request{Manifest: f.path(manifest), Dirs: []Dir{dir}, Bounds: confine.To(f.dir)}
}

func (f fixture) apply(request Request) ([]PlacedOutcome, error) {
	survey, err := Look(f.Context(), request)
	check(f.T, err)
	plan, err := survey.Decide(f.Context())
	if err != nil {
		return nil, err
	}
	_, err = plan.Apply(f.Context(), Commit{})
	return plan.Placed(), err
}

func TestWhoElseHoldsAKey(t *testing.T) {
	t.Parallel()
	f, dir, key := newFixture(t), Dir{Path: "one"}, keyOf("kit", "k", "1")
	writeFiles(t, f.dir, files{settingsName: `{"a": 1}`})
	then := func(want string, request Request) []PlacedOutcome {
		t.Helper()
		outcomes, err := f.apply(request)
		check(t, err)
		f.expectText(settingsName, want)
		return outcomes
	}
	const with, without = `{"a": 1, "k": 1}`, `{"a": 1}`
	written := []PlacedOutcome{{Name: "kit", Path: f.path(settingsName), Key: key.Key, Written: true}}
	if got := then(with, f.request("first.toml", dir, key)); !reflect.DeepEqual(got, written) {
		t.Errorf("the outcomes are %+v", got)
	}
	then(with, f.request("first.toml", Dir{Path: "one", Wants: wants{"kit": {Skipped: true}}}))

	_, err := f.apply(f.request("second.toml", dir, keyOf("kit", "k", "2")))
	if refusal, ok := errors.AsType[*OccupiedError](err); !ok || refusal.Owner != f.path("first.toml") {
		t.Errorf("another project's value gives %v", err)
	}
	then(with, f.request("second.toml", dir, key))
	then(with, f.request("first.toml", dir))

	// The second manifest is renamed, and then its key passes to another directory.
	check(t, os.Remove(f.path("second.toml")))
	then(with, f.request("third.toml", dir, key))
	moved := f.request("third.toml", Dir{Path: "two"}, key)
	moved.Dirs = append(moved.Dirs, Dir{Path: f.path("one"), Dropped: true})
	then(with, moved)
	then(without, f.request("third.toml", Dir{Path: "two", Dropped: true}))
}
