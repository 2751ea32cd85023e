package script

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/skill"
)

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestReadStaysInTheSkill(t *testing.T) {
	root := writeFiles(t, map[string]string{"s/skill.md": "---\nname: s\n---\nBody.", "s/a.md": "inside", "private": "outside"})
	dir := filepath.Join(root, "s")
	if body, err := Instructions(dir); string(body) != "Body." || err != nil {
		t.Errorf("the instructions are %q, %v", body, err)
	}
	for link, target := range map[string]string{"s/in": "a.md", "s/out": "../private", "s/up": "..", "s/config.json": "../private", "linked": "s"} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(root, link)); err != nil {
			t.Skip("links cannot be made here:", err)
		}
	}
	if data, err := Read(filepath.Join(root, "linked"), "in"); string(data) != "inside" || err != nil {
		t.Errorf("a link within a linked skill gives %q, %v", data, err)
	}
	for _, name := range []string{"out", "up/private", "../private", filepath.Join(root, "private")} {
		if data, err := Read(dir, name); err == nil || !strings.Contains(err.Error(), "outside the skill") {
			t.Errorf("%s gives %q, %v", name, data, err)
		}
	}
	if _, err := defaultsOf(dir); err == nil {
		t.Error("a config.json outside the skill was read")
	}
	_, err := Read(dir, "absent")
	if missing, ok := errors.AsType[*MissingError](err); !ok || !slices.Contains(missing.Files(), "a.md") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestReadHasALimit(t *testing.T) {
	dir := writeFiles(t, map[string]string{"large": ""})
	if err := os.Truncate(filepath.Join(dir, "large"), skill.MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(dir, "large"); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("got %v", err)
	}
}

func TestTheUsersVariablesBeatTheDefaults(t *testing.T) {
	dir := writeFiles(t, map[string]string{"scripts/a.sh": `echo "$A $B $1"`, "config.json": `{"name": "s", "env": {"A": "default", "B": "default"}}`})
	path, err := LocateScript(dir, "a.sh")
	if err != nil {
		t.Fatal(err)
	}
	command, err := Command(dir, path, []string{"$(word)"}, []string{"B=mine"})
	if err != nil {
		t.Skip(err)
	}
	if output, err := command.Output(); string(output) != "default mine $(word)\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

// windowsWith has the programs, of which those in Git's bin are not on PATH.
func windowsWith(paths ...string) system {
	return system{isWindows: true, lookPath: func(program string) (string, error) {
		for _, path := range paths {
			path = filepath.FromSlash(path)
			onPath := filepath.Base(filepath.Dir(path)) != "bin"
			if path == program || onPath && filepath.Base(path) == program+".exe" {
				return path, nil
			}
		}
		return "", exec.ErrNotFound
	}}
}

func TestInterpretersOnWindows(t *testing.T) {
	const wsl = "/Windows/System32/bash.exe"
	for _, c := range []struct {
		system       system
		script, want string
	}{
		{windowsWith(wsl, "/Git/cmd/git.exe", "/Git/bin/bash.exe"), "a.sh", "/Git/bin/bash.exe a.sh"},
		{windowsWith("/msys/bash.exe"), "a.sh", "/msys/bash.exe a.sh"},
		{windowsWith(wsl), "a.sh", "Git for Windows"},
		{windowsWith("/Users/a/WindowsApps/bash.exe"), "a.sh", "Git for Windows"},
		{windowsWith("/Windows/powershell.exe"), "a.PS1", "/Windows/powershell.exe -NoProfile -ExecutionPolicy Bypass -File a.PS1"},
		{windowsWith("/WindowsApps/python3.exe", "/Windows/py.exe"), "a.py", "/Windows/py.exe a.py"},
	} {
		var got string
		if command, err := c.system.command(c.script, nil); err != nil {
			got = err.Error()
		} else {
			got = filepath.ToSlash(strings.Join(command.Args, " "))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestBatchLine(t *testing.T) {
	line, err := batchLine(`C:\R&D\skills (1)\a.cmd`, []string{"plain", "report (2).pdf", ""})
	if want := `cmd /d /v:off /s /c ""C:\R&D\skills (1)\a.cmd" plain "report (2).pdf" """`; line != want || err != nil {
		t.Errorf("got %s, %v", line, err)
	}
	for _, arg := range []string{"a&b", `"`, "%PATH%", "a\nb", "a|b", "!a!"} {
		if _, err := batchLine("a.cmd", []string{arg}); err == nil {
			t.Errorf("%q was accepted", arg)
		}
	}
	if _, err := batchLine(`C:\%PATH%\a.cmd`, nil); err == nil {
		t.Error("a path with a variable was accepted")
	}
}
