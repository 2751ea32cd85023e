package target

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"skillpkg/skill"
)

// An update is one command that changes several skills, around files of the user's.
type update struct {
	fixture
	command command
	// before and after map each folder in a directory to its files.
	before, after map[string]files
	// displaced are the folders whose files must be in place or archived.
	displaced []string
	// revival enables what may be disabled, after which revived must hold.
	revival command
	revived map[string]files
	// placed maps the files with placements to their old and new content.
	placed map[string][2]string
}

const userKey = "the user's key"

// scenarios are the updates that are failed at every operation.
var scenarios = map[string]func(*testing.T) update{"plain": plainUpdate, "forced": forcedUpdate, "adapted": adaptedUpdate, "placed": placedUpdate}

// baseUpdate adds, replaces and removes a skill in two directories.
func baseUpdate(t *testing.T) update {
	f := newFixture(t)
	f.sync(command{set: wants{"same": want("same", 1), "replaced": want("replaced", 1), "removed": want("removed", 1)}})
	entries := f.register()
	entries["replaced"], entries["mine"] = registerEntry{true, userKey}, registerEntry{}
	writeFiles(t, f.dir, files{registerName: string(encode(entries))})
	u := update{fixture: f, before: map[string]files{}, after: map[string]files{}}
	u.command.set = wants{"added": want("added", 2), "replaced": want("replaced", 2), "removed": {}}
	for _, dir := range bothDirs {
		writeFiles(t, f.path(dir, "mine"), version("mine", 1))
		u.goes(dir+"/mine", version("mine", 1), version("mine", 1))
		u.goes(dir+"/same", version("same", 1), version("same", 1))
		u.goes(dir+"/replaced", version("replaced", 1), version("replaced", 2))
		u.goes(dir+"/added", nil, version("added", 2))
		u.goes(dir+"/removed", version("removed", 1), nil)
	}
	return u
}

func (u update) goes(dir string, from, to files) { u.before[dir], u.after[dir] = from, to }

func (u update) edit(dir string, content files) {
	writeFiles(u.T, u.path(dir), content)
	u.before[dir] = content
}

func plainUpdate(t *testing.T) update {
	u := baseUpdate(t)
	u.edit("skills/same", version("same", 1).withEdit("an edit to a skill that stays"))
	u.after["skills/same"] = u.before["skills/same"]
	return u
}

func forcedUpdate(t *testing.T) update {
	u := baseUpdate(t)
	u.command.force = []skill.Name{"replaced", "removed", "added"}
	u.displaced = []string{"skills/replaced", ".claude/skills/removed", "skills/added"}
	u.edit("skills/replaced", version("replaced", 1).withEdit("an edit to a skill that is replaced"))
	u.edit(".claude/skills/removed", version("removed", 1).withEdit("an edit to a skill that is removed"))
	u.edit("skills/added", version("added", 7))
	return u
}

// adaptedUpdate writes a patch, and replaces, removes, disables and enables
// skills that have kept files.
func adaptedUpdate(t *testing.T) update {
	f := newFixture(t)
	keeping := func(name string, number int) Want { return want(name, number, "data/") }
	data := func(name string, number int) files { return version(name, number).with(files{"data/db": name}) }
	first := wants{"replaced": keeping("replaced", 1), "removed": keeping("removed", 1), "off": keeping("off", 1), "on": keeping("on", 1)}
	f.sync(command{set: first, dirs: []string{hostedDir}, patch: "old"})
	for name := range first {
		writeFiles(t, f.path(hostedDir, string(name)), files{"data/db": string(name)})
	}
	writeFiles(t, f.path("skills/on"), files{"mine.txt": "on"})
	f.set("on", disabled(keeping("on", 1)))
	// Only the archives of the update itself are counted.
	check(t, os.RemoveAll(filepath.Join(f.home, "displaced")))

	u := update{fixture: f, before: map[string]files{}, after: map[string]files{}, displaced: []string{"skills/removed"}}
	u.command = command{patch: "new", set: wants{"replaced": keeping("replaced", 2), "removed": {}, "off": disabled(first["off"]), "on": first["on"]}}
	u.goes("skills/replaced", data("replaced", 1), data("replaced", 2))
	u.goes("skills/removed", data("removed", 1), nil)
	u.goes("skills/on", nil, data("on", 1).withEdit("on"))
	u.goes("skills/off", nil, nil)
	u.edit("skills/off", data("off", 1).withEdit("off"))
	u.revival = command{set: wants{"off": first["off"], "on": first["on"]}}
	u.revived = map[string]files{"skills/off": u.before["skills/off"], "skills/on": u.after["skills/on"]}
	return u
}

// expectWhole holds at every moment: each skill is old or new, the user's files
// are in place or archived, and a host finds nothing else to load.
func (u update) expectWhole() {
	u.Helper()
	for dir, old := range u.before {
		if found := readFiles(u.T, u.path(dir)); !among([]files{old, u.after[dir]}, found) {
			u.Errorf("%s is neither old nor new: %q", dir, found)
		}
	}
	for name, sides := range u.placed {
		if found := u.text(name); !slices.Contains(sides[:], found) {
			u.Errorf("%s is neither old nor new: %q", name, found)
		}
	}
	u.expectNothingLost()
	for _, dir := range bothDirs {
		for name := range readFiles(u.T, u.path(dir)) {
			folder, _, _ := strings.Cut(name, "/")
			if _, known := u.before[dir+"/"+folder]; !known {
				u.Errorf("%s has the stray %s", dir, name)
			}
		}
	}
}

func (u update) expectNothingLost() {
	u.Helper()
	for _, dir := range u.displaced {
		if !among(append(u.archived(), readFiles(u.T, u.path(dir))), u.before[dir]) {
			u.Errorf("the user's files in %s are lost", dir)
		}
	}
	_, hasSettings := u.before["skills/mine"]
	if entries := u.register(); hasSettings && (entries["replaced"].Key != userKey || entries["mine"].Enabled) {
		u.Errorf("the user's settings in the register have changed: %+v", entries)
	}
}

// expectConverges runs a plain install, which must bring every folder in line
// with the manifest, whichever side of the change that is on.
func (u update) expectConverges() {
	u.Helper()
	u.sync(command{})
	u.expectNothingLost()
	now := u.manifest().Wants
	_, undone := now["removed"]
	for name, sides := range u.placed {
		u.expectText(name, map[bool]string{true: sides[0], false: sides[1]}[undone])
	}
	for dir, old := range u.before {
		name := skill.Name(path.Base(dir))
		allowed := []files{u.after[dir]}
		if undone {
			allowed = []files{old}
		}
		if undone && slices.Contains(u.displaced, dir) {
			// The user's files may be in the archive by now.
			allowed = append(allowed, map[bool]files{true: version(string(name), 1)}[now[name].Tree != ""])
		}
		if found := readFiles(u.T, u.path(dir)); !among(allowed, found) {
			u.Errorf("%s holds %q, and not one of %q", dir, found, allowed)
		}
		active := now[name].Tree != "" && !now[name].Disabled
		if registered := u.register()[name]; registered.Enabled != active {
			u.Errorf("%s: active %t, and the register has %+v", name, active, registered)
		}
	}
	u.expectSettled()
	u.sync(u.revival)
	for dir, content := range u.revived {
		u.expect(dir, content)
	}
}

// A moment is the nth file operation of a name. Trees are staged side by side,
// so only the count of each name is the same from run to run.
type moment struct {
	operation string
	nth       int
}

func (m moment) String() string { return fmt.Sprint(m.operation, " ", m.nth) }

var lastWrite = moment{"write " + lockName, 1}

// A recorder notes the moments of a run, and fails it at one.
type recorder struct {
	failAt moment
	// crash makes every later operation fail too, so that nothing is undone.
	crash bool
	// onFailure runs at the failing moment.
	onFailure func()

	mu     sync.Mutex
	seen   []moment
	counts map[string]int
	failed bool
}

func (r *recorder) hook(operation string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	r.counts[operation]++
	now := moment{operation, r.counts[operation]}
	r.seen = append(r.seen, now)
	if now == r.failAt && r.onFailure != nil {
		r.onFailure()
	}
	if now == r.failAt || r.failed && r.crash {
		r.failed = true
		return syscall.ENOSPC
	}
	return nil
}

// at returns a hook that does something at one moment, and fails nothing.
func at(when moment, do func()) func(string) error {
	watcher := &recorder{failAt: when, onFailure: do}
	return func(operation string) error {
		_ = watcher.hook(operation)
		return nil
	}
}

func both(first, second func(string) error) func(string) error {
	return func(operation string) error { return errors.Join(first(operation), second(operation)) }
}

// visible returns a project's files without the work folders'.
func (f fixture) visible() files {
	all := readFiles(f.T, f.dir)
	maps.DeleteFunc(all, func(path, _ string) bool { return strings.Contains(path, WorkFolder+"/") })
	return all
}

func TestFailureAtEveryOperation(t *testing.T) {
	t.Parallel()
	for name, newUpdate := range scenarios {
		u, clean := newUpdate(t), &recorder{}
		_, err := u.try(u.command, clean.hook)
		check(t, err)
		for dir, want := range u.after {
			u.expect(dir, want)
		}
		u.expectConverges()
		t.Logf("%s: %d file operations: %v", name, len(clean.seen), clean.counts)
		committed := slices.Index(clean.seen, lastWrite)
		for i, at := range clean.seen {
			for _, crash := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/crash %t/%s", name, crash, at), func(t *testing.T) {
					t.Parallel()
					newUpdate(t).failAt(at, crash, i > committed)
				})
			}
		}
	}
}

func (u update) failAt(at moment, crash, committed bool) {
	before := u.visible()
	var atFailure files
	faults := &recorder{failAt: at, crash: crash}
	// Other trees are still being written while one fails.
	if crash && !slices.Contains([]string{"make folder", "write file", "carry file"}, at.operation) {
		faults.onFailure = func() { atFailure = readFiles(u.T, u.dir) }
	}
	result, err := u.try(u.command, faults.hook)
	_, unfinished := errors.AsType[*UnfinishedError](err)
	switch {
	case !faults.failed:
		u.Fatal("the operation never ran")
	case !errors.Is(errors.Join(err, result.Leftover), syscall.ENOSPC):
		u.Errorf("the failure is not reported: %v", err)
	case committed != (unfinished || err == nil):
		u.Errorf("the change is made: %t; the error is %v", committed, err)
	}
	if atFailure != nil && !maps.Equal(atFailure, readFiles(u.T, u.dir)) {
		u.Error("something is written without passing the hook")
	}
	u.expectWhole()
	if !crash && !committed && (!maps.Equal(before, u.visible()) || len(u.archived())+len(result.Archives) > 0) {
		u.Errorf("the failure is not undone: the archives are %q, and the project holds %q", u.archived(), u.visible())
	}
	u.expectConverges()
}

// momentsOfUndoing lists the operations of an update that fails at its last write.
func momentsOfUndoing(u update) (all, undoing []moment) {
	faults := &recorder{failAt: lastWrite}
	if _, err := u.try(u.command, faults.hook); err == nil {
		u.Fatal("the update succeeded")
	}
	undoing = faults.seen[slices.Index(faults.seen, lastWrite)+1:]
	if len(undoing) == 0 {
		u.Fatal("undoing does not pass the hook")
	}
	return faults.seen, undoing
}

// Undoing takes room and renames too, and can fail in its turn.
func TestFailureWhileUndoing(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"forced", "adapted", "placed"} {
		_, undoing := momentsOfUndoing(scenarios[name](t))
		for _, at := range undoing {
			t.Run(name+"/"+at.String(), func(t *testing.T) {
				t.Parallel()
				u, first, second := scenarios[name](t), &recorder{failAt: lastWrite}, &recorder{failAt: at}
				_, err := u.try(u.command, both(first.hook, second.hook))
				if err == nil || !second.failed {
					t.Fatalf("the second failure came: %t; the error is %v", second.failed, err)
				}
				u.expectWhole()
				u.expectConverges()
			})
		}
	}
}
