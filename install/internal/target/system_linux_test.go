package target

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"
	"syscall"
	"testing"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// alone runs the test again in a process with mounts of its own, and reports
// whether this is that process.
func alone(t *testing.T) bool {
	const mark = "SKILLPKG_TEST_ALONE"
	if os.Getenv(mark) != "" {
		return true
	}
	t.Parallel()
	if err := exec.Command("unshare", "-rm", "true").Run(); err != nil {
		t.Skip("no mount namespace can be made:", err)
	}
	cmd := exec.Command("unshare", "-rm", os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), mark+"=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	return false
}

// mount puts a new volume at a path of the project, and returns its own folder.
func (f fixture) mount(name string, content files) string {
	volume := f.TempDir()
	writeFiles(f.T, volume, content)
	check(f.T, os.MkdirAll(f.path(name), 0o777))
	check(f.T, syscall.Mount(volume, f.path(name), "", syscall.MS_BIND, ""))
	f.Cleanup(func() { _ = syscall.Unmount(f.path(name), syscall.MNT_DETACH) })
	return volume
}

func TestAFolderWithAMountIsNotMoved(t *testing.T) {
	if !alone(t) {
		return
	}
	f := hostedOnly(t)
	f.set("pdf", want("pdf", 1))
	const mountPoint = "skills/pdf/node_modules/a volume"
	volume := f.mount(mountPoint, files{"shared.js": "x"})
	f.sync(command{locked: true})
	for _, w := range []Want{want("pdf", 2), {}, disabled(want("pdf", 1))} {
		_, err := f.try(command{set: wants{"pdf": w}, force: []skill.Name{"pdf"}}, nil)
		if refusal, ok := errors.AsType[*MountError](err); !ok || refusal.Mount != f.path(mountPoint) {
			t.Errorf("the error is %v", err)
		}
	}
	f.expect(volume, files{"shared.js": "x"})
}

func TestCleaningUpGoesAroundAMount(t *testing.T) {
	if !alone(t) {
		return
	}
	f := hostedOnly(t)
	for _, stage := range layout(f.path("skills")).stageDirs() {
		writeFiles(t, stage, files{"OLD/0/notes.md": "x"})
		volume := f.mount(stage+"/OLD/0/data", version("mine", 1))
		if result := f.sync(command{}); result.Leftover == nil || confine.Exists(stage+"/OLD/0/notes.md") {
			t.Errorf("the leftover is %v, and the stage holds %q", result.Leftover, readFiles(t, stage))
		}
		f.expect(volume, version("mine", 1))
	}
}

// OpenCode loads every SKILL.md below a skills directory, in dot-folders too.
func TestNoHalfWrittenSkillCanBeLoadedOnAMountPoint(t *testing.T) {
	if !alone(t) {
		return
	}
	f := newFixture(t)
	f.mount("skills", nil)
	nested := func(number int) files { return version("pdf", number).with(files{"a/SKILL.md": "inner", "z": "last"}) }
	whole := []files{nested(1), nested(2), {"SKILL.md": "inner"}}
	seen := &recorder{}
	lookAsAnAgent := func(operation string) error {
		for name := range readFiles(t, f.path("skills")) {
			if path.Base(name) != skill.MainFile {
				continue
			}
			early := strings.HasPrefix(name, WorkFolder) && seen.counts["reveal"] == 0
			if folder := readFiles(t, f.path("skills", path.Dir(name))); early || !among(whole, folder) {
				t.Errorf("before %q, an agent loads %s with %q", operation, name, folder)
			}
		}
		return seen.hook(operation)
	}
	for number := 1; number <= 2; number++ {
		seen = &recorder{}
		_, err := f.try(command{dirs: []string{hostedDir}, set: wants{"pdf": {Tree: treeOf(nested(number))}}}, lookAsAnAgent)
		check(t, err)
		f.expect("skills/pdf", nested(number))
	}
	f.expectSettled()
}

// No hard link reaches from the directory to the place where skills are parked.
func TestKeepingAndDisablingOnAMountPoint(t *testing.T) {
	if !alone(t) {
		return
	}
	f := hostedOnly(t)
	f.mount("skills", nil)
	f.set("pdf", want("pdf", 1, patterns...))
	writeFiles(t, f.path("skills/pdf"), ownData)
	check(t, os.Chmod(f.path("skills/pdf/.env"), 0o600))
	check(t, os.Chmod(f.path("skills/pdf/data"), 0o700))
	check(t, os.Symlink("deep/db", f.path("skills/pdf/data/current")))
	for _, w := range []Want{want("pdf", 2, patterns...), disabled(want("pdf", 2, patterns...)), want("pdf", 2, patterns...)} {
		f.set("pdf", w)
	}
	f.expect("skills/pdf", version("pdf", 2).with(ownData))
	f.expectModes(map[string]fs.FileMode{".env": 0o600, "data": fs.ModeDir | 0o700, "data/current": fs.ModeSymlink | 0o777})
	f.expectArchived(version("pdf", 2).with(ownData))
}

func (f fixture) expectModes(modes map[string]fs.FileMode) {
	f.Helper()
	for name, mode := range modes {
		info, err := os.Lstat(f.path("skills/pdf", name))
		check(f.T, err)
		if info.Mode() != mode {
			f.Errorf("%s has the mode %v, not %v", name, info.Mode(), mode)
		}
	}
}

var withScript = version("pdf", 1).with(files{"notes/run": "#!/bin/sh"})

func TestAnOddUmask(t *testing.T) {
	if !alone(t) {
		return
	}
	for umask, modes := range map[int][2]fs.FileMode{0o022: {0o644, 0o755}, 0o077: {0o600, 0o700}, 0o133: {0o644, 0o755}, 0o777: {0o600, 0o700}} {
		f := hostedOnly(t)
		before := syscall.Umask(umask)
		f.set("pdf", Want{Tree: treeOf(withScript)})
		syscall.Umask(before)
		f.expectModes(map[string]fs.FileMode{"SKILL.md": modes[0], "notes/run": modes[1], "notes": fs.ModeDir | modes[1], ".": fs.ModeDir | modes[1]})
		f.sync(command{locked: true})
	}
}

// The first release stamped a script whatever the umask had made of it.
func TestAStampDoesNotHideALostExecuteBit(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.set("pdf", Want{Tree: treeOf(withScript)})
	script := f.path("skills/pdf/notes/run")
	stamp := func() string {
		info, err := os.Stat(script)
		check(t, err)
		return atomicfs.Stamp(info)
	}
	before := stamp()
	check(t, os.Chmod(script, 0o644))
	writeFiles(t, f.dir, files{statePath: strings.Replace(readFiles(t, f.dir)[statePath], before, stamp(), 1)})
	f.expectEdits(Edit{Mode, "notes/run"})
}

func TestSpecialFilesDoNotStopForce(t *testing.T) {
	t.Parallel()
	f := withData(t)
	for _, dir := range []string{"skills/pdf", "skills/pdf/data"} {
		check(t, syscall.Mknod(f.path(dir, "pipe"), syscall.S_IFIFO|0o600, 0))
		check(t, syscall.Mknod(f.path(dir, "socket"), syscall.S_IFSOCK|0o600, 0))
	}
	f.expectEdits(Edit{Added, "pipe"}, Edit{Added, "socket"})
	f.sync(command{force: []skill.Name{"pdf"}})
	f.sync(command{locked: true})
	f.expectModes(map[string]fs.FileMode{"data/pipe": fs.ModeNamedPipe | 0o600, "data/socket": fs.ModeSocket | 0o600})
	f.set("pdf", Want{})
	f.expectArchived(version("pdf", 1), version("pdf", 1).with(ownData))
}

func TestAnOpenKeptFileIsStillWrittenTo(t *testing.T) {
	t.Parallel()
	f := withData(t)
	open, err := os.OpenFile(f.path("skills/pdf/data/deep/db"), os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	defer open.Close()
	f.set("pdf", want("pdf", 2, patterns...))
	_, err = open.WriteString(", and more")
	check(t, err)
	f.expect("skills/pdf/data", files{"deep/db": "rows, and more"})
}
