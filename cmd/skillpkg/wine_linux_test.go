package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/testkit/netns"
	"skillpkg/internal/testkit/registrytest"
)

const wineVariable = "SKILLPKG_TEST_WINE"

// TestWine runs the Windows build under Wine, with no network but loopback. It
// needs root, and Debian's wine, wine64 and binutils on amd64.
func TestWine(t *testing.T) {
	if os.Getenv(wineVariable) == "" {
		t.Skip(wineVariable, "is not set")
	}
	w := startWine(t)
	// These are no subtests, whose goroutines would be back in the machine's network.
	w.mainJob()
	w.lockMadeOnLinux()
	w.share()
	w.userProfile()
	w.batchFile()
}

// A winePrefix is a Windows system, with skillpkg.exe and the user's folder on C.
type winePrefix struct {
	desk
	dir, drive string
	environ    []string
}

func startWine(t *testing.T) *winePrefix {
	w := &winePrefix{desk: desk{t}, dir: t.TempDir()}
	w.drive = filepath.Join(w.dir, "prefix", "drive_c")
	program := filepath.Join(w.dir, "skillpkg.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, ".")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=windows", "GOARCH=amd64"), os.Stderr
	w.must(build.Run())

	w.must(netns.Enter())
	w.environ = []string{
		"PATH=/usr/bin:/bin", "HOME=" + w.dir, "WINEPREFIX=" + filepath.Dir(w.drive), "WINEDEBUG=-all", "LANG=C.UTF-8", "COSIGN_PASSWORD=test",
		// Wine would otherwise offer to download Mono and Gecko.
		"WINEDLLOVERRIDES=mscoree=;mshtml=",
	}
	w.must(os.MkdirAll(filepath.Dir(w.drive), 0o777))
	// The server stays between commands, which spares each the start of Wine's
	// services. Stopping it stops the processes of this prefix alone.
	w.run(w.dir, "wineserver", "--persistent")
	t.Cleanup(func() {
		_, _ = w.try(w.dir, "wineserver", "--kill")
		_, _ = w.try(w.dir, "wineserver", "--wait")
	})
	w.run(w.dir, "wine", "wineboot", "--init")
	w.must(os.Rename(program, filepath.Join(w.drive, "skillpkg.exe")))
	w.supplyRandomness()
	return w
}

// supplyRandomness gives Wine 8 the library from which Go's runtime takes random
// bytes. The linker makes it from one line, which forwards to an older function.
func (w *winePrefix) supplyRandomness() {
	library := filepath.Join(w.drive, "windows", "system32", "bcryptprimitives.dll")
	if _, err := os.Stat(library); err == nil {
		return
	}
	w.write("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n", w.dir, "exports.def")
	w.run(w.dir, "ld", "-m", "i386pep", "--shared", "--entry", "0", "-o", library, "exports.def")
}

// try collects the output in a file, since Wine's services would hold a pipe open.
func (w *winePrefix) try(dir string, args ...string) (string, error) {
	output, err := os.CreateTemp(w.dir, "output")
	w.must(err)
	defer output.Close()
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = dir, w.environ, output, output
	err = command.Run()
	return w.read(output.Name()), err
}

func (w *winePrefix) run(dir string, args ...string) string {
	w.Helper()
	output, err := w.try(dir, args...)
	if err != nil {
		w.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

func (w *winePrefix) windows(dir string, args ...string) string {
	w.Helper()
	return w.run(dir, append([]string{"wine", `C:\skillpkg.exe`}, args...)...)
}

func (w *winePrefix) linux(dir string, args ...string) {
	w.Helper()
	w.run(dir, append([]string{"skillpkg"}, args...)...)
}

func (w *winePrefix) read(path ...string) string {
	w.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	w.must(err)
	return string(data)
}

func (w *winePrefix) expect(text, part string) {
	w.Helper()
	if !strings.Contains(text, part) {
		w.Errorf("%q is not in:\n%s", part, text)
	}
}

// folder makes a repository on C.
func (w *winePrefix) folder(name string) string {
	w.write("", w.drive, name, ".git", "HEAD")
	return filepath.Join(w.drive, name)
}

func (w *winePrefix) skill(dir, body string) {
	w.write("---\nname: pdf\ndescription: Reads PDF files.\n---\n"+body+"\n", dir, "pdf", "SKILL.md")
}

// mainJob publishes, installs by range, restores a clone, updates and recalls.
func (w *winePrefix) mainJob() {
	registry := registrytest.Start(registrytest.Options{})
	defer registry.Close()
	namespace := registry.Host + "/acme/skills"
	publisher, project, clone := w.folder("publisher"), w.folder("project"), w.folder("clone")
	publish := func(version string) {
		w.skill(publisher, "Version "+version)
		w.windows(publisher, "push", `.\pdf`, "--version", version, "--registry", namespace, "--key", "skillpkg.key")
	}
	w.windows(publisher, "keygen")
	w.expect(w.read(publisher, ".gitignore"), "/skillpkg.key")
	publish("1.0.0")
	w.windows(project, "trust", namespace, "--key", "../publisher/skillpkg.pub")
	w.windows(project, "install", namespace+"/pdf@^1", "--agent", "claude-code,codex")
	for _, name := range []string{"skillpkg.toml", "skillpkg.lock"} {
		w.write(w.read(project, name), clone, name)
	}

	publish("1.1.0")
	w.windows(project, "update")
	w.expect(w.read(project, ".claude/skills/pdf/SKILL.md"), "Version 1.1.0")
	w.expect(w.windows(project, "verify"), "Verified 2 skill folders")

	w.windows(clone, "cache", "clean")
	w.windows(clone, "install", "--locked")
	w.expect(w.read(clone, ".agents/skills/pdf/SKILL.md"), "Version 1.0.0")
	w.windows(publisher, "yank", namespace+"/pdf@1.0.0", "--reason", "a mistake", "--key", "skillpkg.key")
	audit, _ := w.try(clone, "wine", `C:\skillpkg.exe`, "audit")
	w.expect(audit, "a mistake")

	w.windows(project, "remove", "pdf")
	if _, err := os.Stat(filepath.Join(project, ".claude/skills/pdf")); err == nil {
		w.Error("the removed skill is still there")
	}
}

// lockMadeOnLinux has a folder source, which git on Windows checks out with CRLF
// and without execute bits.
func (w *winePrefix) lockMadeOnLinux() {
	onLinux, onWindows := filepath.Join(w.dir, "on-linux"), filepath.Join(w.drive, "on-windows")
	git := func(args ...string) {
		w.run(onLinux, slices.Concat([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args)...)
	}
	w.skill(filepath.Join(onLinux, "src"), "Run the tool.")
	w.write("print('pages')\n", onLinux, "src/pdf/scripts/pages.py")
	w.must(os.Chmod(filepath.Join(onLinux, "src/pdf/scripts/pages.py"), 0o755))
	git("init", "-q")
	git("add", "src")
	w.linux(onLinux, "install", "./src/pdf", "--agent", "claude-code")
	git("add", "skillpkg.toml", "skillpkg.lock")
	git("commit", "-q", "-m", "Add a skill")
	git("clone", "-q", "-c", "core.autocrlf=true", "-c", "core.filemode=false", ".", onWindows)
	w.expect(w.read(onWindows, "src/pdf/SKILL.md"), "\r\n")

	w.windows(onWindows, "install", "--locked")
	w.windows(onWindows, "verify")
	if installed := ".claude/skills/pdf/SKILL.md"; w.read(onWindows, installed) != w.read(onLinux, installed) {
		w.Errorf("one lock gave other bytes on Windows: %q", w.read(onWindows, installed))
	}

	// An update on Windows must leave a lock that Linux accepts.
	w.write("More.\r\n", onWindows, "src/pdf/more.md")
	w.windows(onWindows, "update")
	git("-C", onWindows, "add", "src", "skillpkg.lock")
	git("-C", onWindows, "commit", "-q", "-m", "Add a file")
	git("pull", "-q", "--ff-only", onWindows)
	w.linux(onLinux, "install", "--locked")
	w.expect(w.read(onLinux, ".claude/skills/pdf/more.md"), "More.\n")
}

// share publishes to a folder on another machine, by its UNC path.
func (w *winePrefix) share() {
	server, publisher := filepath.Join(w.dir, "prefix/dosdevices/unc/server"), w.folder("sharing")
	shared := filepath.Join(w.dir, "shared")
	w.must(cmp.Or(os.MkdirAll(server, 0o777), os.Mkdir(shared, 0o777), os.Symlink(shared, filepath.Join(server, "share"))))
	w.skill(publisher, "Shared.")
	w.windows(publisher, "push", "pdf", "--version", "1.0.0", "--registry", `oci:\\server\share\registry`)
	if _, err := os.Stat(filepath.Join(shared, "registry")); err != nil {
		w.Error("the push did not reach the share:", err)
	}
	w.windows(publisher, "install", "pdf", "--registry", `oci:\\server\share\registry`, "--allow-unsigned", "--agent", "codex")
	w.expect(w.read(publisher, ".agents/skills/pdf/SKILL.md"), "Shared.")
}

// userProfile has HOME point elsewhere, as shells from Unix make it. Agents go
// by USERPROFILE.
func (w *winePrefix) userProfile() {
	dir := w.folder("homes")
	w.skill(dir, "Mine.")
	w.write("set HOME=C:\\homes\\unix\r\nset USERPROFILE=C:\\homes\\profile\r\nC:\\skillpkg.exe install -g .\\pdf --agent claude-code\r\n", dir, "install.bat")
	output := w.run(dir, "wine", "cmd", "/c", "install.bat")
	if _, err := os.Stat(filepath.Join(dir, "profile/.claude/skills/pdf")); err != nil {
		w.Errorf("-g did not install below USERPROFILE: %v\n%s", err, output)
	}
}

// batchFile runs a script from a path with brackets, as a second download has.
func (w *winePrefix) batchFile() {
	project := w.folder("skills (1)")
	w.skill(project, "Run it.")
	w.write("@echo got %1 and %2\r\n@exit /b 7\r\n", project, "pdf/scripts/echo.cmd")
	w.windows(project, "install", "./pdf", "--agent", "codex")
	output, err := w.try(project, "wine", `C:\skillpkg.exe`, "run", "pdf", "echo.cmd", "--", "plain", "report (2).pdf")
	w.expect(output, `got plain and "report (2).pdf"`)
	if err == nil || err.Error() != "exit status 7" {
		w.Errorf("the script's exit code became %v", err)
	}
}
