package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"skillpkg/skill"
)

// An update adds, replaces and removes a skill in two targets, around files of
// the user's.
type update struct {
	fixture
	request Request
	// before and after map each folder in a target to its files.
	before, after map[string]files
	// displaced are the folders in which Force finds the user's work.
	displaced []string
}

const userKey = "the user's key"

func newUpdate(t *testing.T, force bool) update {
	f := newFixture(t)
	writeFiles(t, f.dir, files{"skill.json": strings.Replace(emptyRegister, "{}",
		`{"replaced": {"config": {"KEY": "`+userKey+`"}}, "mine": {"enabled": false}}`, 1)})
	f.sync(Request{Add: slices.Concat(f.offer("kept", 1), f.offer("replaced", 1), f.offer("removed", 1))})
	f.offer("replaced", 2)
	u := update{fixture: f, before: map[string]files{}, after: map[string]files{}, request: Request{
		Add: f.offer("added", 2), Update: []skill.Name{"replaced"}, Remove: []skill.Name{"removed"}, Force: force,
	}}
	for _, target := range bothTargets {
		for name, change := range map[string][2]files{
			"kept": {version("kept", 1), version("kept", 1)}, "replaced": {version("replaced", 1), version("replaced", 2)},
			"added": {nil, version("added", 2)}, "removed": {version("removed", 1), nil}, "mine": {version("mine", 1), version("mine", 1)},
		} {
			u.before[target+"/"+name], u.after[target+"/"+name] = change[0], change[1]
		}
		writeFiles(t, f.path(target, "mine"), version("mine", 1))
	}
	edit := func(dir string, content files) {
		writeFiles(t, f.path(dir), content)
		u.before[dir] = content
	}
	if force {
		u.displaced = []string{"skills/replaced", ".claude/skills/removed", "skills/added"}
		edit("skills/replaced", version("replaced", 1).withEdit("an edit to a skill that is replaced"))
		edit(".claude/skills/removed", version("removed", 1).withEdit("an edit to a skill that is removed"))
		edit("skills/added", version("added", 7))
	} else {
		edit("skills/kept", version("kept", 1).withEdit("an edit to a skill that stays"))
		u.after["skills/kept"] = u.before["skills/kept"]
	}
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
	u.expectNothingLost()
	for _, target := range bothTargets {
		for path := range readFiles(u.T, u.path(target)) {
			folder, rest, _ := strings.Cut(path, "/")
			if _, known := u.before[target+"/"+folder]; !known && (rest == "" || rest == "SKILL.md") {
				u.Errorf("%s has the stray %s", target, path)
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
	if entries := u.register(); entries["replaced"].Config["KEY"] != userKey || entries["mine"].Enabled {
		u.Errorf("the user's settings in skill.json have changed: %+v", entries)
	}
}

type registerEntry struct {
	Enabled bool
	Config  map[string]string
}

func (f fixture) register() map[string]registerEntry {
	data, err := os.ReadFile(f.path("skill.json"))
	check(f.T, err)
	var register struct{ Skills map[string]registerEntry }
	check(f.T, json.Unmarshal(data, &register))
	return register.Skills
}

// expectConverges runs a plain install, which must bring every folder in line
// with the lock, whichever side of the change that is on.
func (u update) expectConverges() {
	u.Helper()
	manifest := readFiles(u.T, u.dir)["skillpkg.toml"]
	plan := u.sync(Request{})
	u.expectNothingLost()
	for dir, old := range u.before {
		name := dir[strings.LastIndex(dir, "/")+1:]
		entry, locked := plan.Lock.Skills[skill.Name(name)]
		if named := strings.Contains(manifest, "src/"+name); named != locked {
			u.Errorf("%s: in the manifest %t, in the lock %t", name, named, locked)
		}
		found, err := inspect(u.path(dir))
		check(u.T, err)
		// The user's work stays only where the command did not get to it.
		usersOwn := !among([]files{nil, version("replaced", 1), version("removed", 1)}, old) && among([]files{old}, readFiles(u.T, u.path(dir)))
		if found.sum != entry.Tree && (!usersOwn || slices.Contains(u.displaced, dir) && strings.Contains(manifest, "src/added")) {
			u.Errorf("%s does not match the lock: %q", dir, readFiles(u.T, u.path(dir)))
		}
		if registered := u.register()[name]; name != "mine" && registered.Enabled != locked {
			u.Errorf("%s: locked %t, and skill.json has %+v", name, locked, registered)
		}
	}
	u.expect("skills/mine", version("mine", 1))
	u.expect(".claude/skills/mine", version("mine", 1))
	u.expectSettled()
}

// A moment is the nth file operation of a name. Trees are staged side by side,
// so only the count of each name is the same from run to run.
type moment struct {
	operation string
	nth       int
}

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

// visible returns a project's files without the work folders' and the locks.
func (f fixture) visible() files {
	all := readFiles(f.T, f.dir)
	maps.DeleteFunc(all, func(path, _ string) bool { return strings.Contains(path, workFolder+"/") })
	return all
}

func TestFailureAtEveryOperation(t *testing.T) {
	t.Parallel()
	for _, force := range []bool{false, true} {
		u, clean := newUpdate(t, force), &recorder{}
		_, err := u.try(u.request, clean.hook)
		check(t, err)
		for dir, want := range u.after {
			u.expect(dir, want)
		}
		u.expectConverges()
		t.Logf("force %t: %d file operations: %v", force, len(clean.seen), clean.counts)
		committed := slices.Index(clean.seen, moment{"write skillpkg.lock", 1})
		for i, at := range clean.seen {
			for _, crash := range []bool{false, true} {
				t.Run(fmt.Sprintf("force %t/crash %t/%s %d", force, crash, at.operation, at.nth), func(t *testing.T) {
					t.Parallel()
					newUpdate(t, force).failAt(at, crash, i > committed)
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
	if crash && !slices.Contains([]string{"make folder", "write file", "sync file", "sync folder"}, at.operation) {
		faults.onFailure = func() { atFailure = readFiles(u.T, u.dir) }
	}
	plan, err := u.try(u.request, faults.hook)
	switch {
	case !faults.failed:
		u.Fatal("the operation never ran")
	case err == nil && (!committed || !strings.Contains(fmt.Sprint(plan.Warnings), syscall.ENOSPC.Error())):
		u.Error("the failure is not reported")
	case err != nil && !errors.Is(err, syscall.ENOSPC):
		u.Errorf("the error hides its cause: %v", err)
	}
	if atFailure != nil && !maps.Equal(atFailure, readFiles(u.T, u.dir)) {
		u.Error("something is written without passing the hook")
	}
	u.expectWhole()
	if !crash && !committed && (!maps.Equal(before, u.visible()) || len(u.archived())+len(plan.Archives) > 0) {
		u.Errorf("the failure is not undone: the archives are %q, and the project holds %q", plan.Archives, u.visible())
	}
	u.expectConverges()
}

// Undoing takes room and renames too, and can fail in its turn.
func TestFailureWhileUndoing(t *testing.T) {
	t.Parallel()
	lastWrite := moment{"write skillpkg.lock", 1}
	u, undone := newUpdate(t, true), &recorder{failAt: lastWrite}
	if _, err := u.try(u.request, undone.hook); err == nil {
		t.Fatal("the update succeeded")
	}
	undoing := undone.seen[slices.Index(undone.seen, lastWrite)+1:]
	if t.Logf("%d file operations undo the update", len(undoing)); len(undoing) == 0 {
		t.Fatal("undoing does not pass the hook")
	}
	for _, at := range undoing {
		t.Run(fmt.Sprint(at.operation, " ", at.nth), func(t *testing.T) {
			t.Parallel()
			u, first, second := newUpdate(t, true), &recorder{failAt: lastWrite}, &recorder{failAt: at}
			_, err := u.try(u.request, func(operation string) error { return errors.Join(first.hook(operation), second.hook(operation)) })
			if err == nil || !second.failed {
				t.Fatalf("the second failure came: %t; the error is %v", second.failed, err)
			}
			u.expectWhole()
			u.expectConverges()
		})
	}
}
