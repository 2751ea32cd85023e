package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestWatchInstallsEachSave(t *testing.T) {
	t.Parallel()
	work := t.TempDir()
	save := func(name, text string) {
		t.Helper()
		path := filepath.Join(work, "src", "notes", name)
		// As editors do, this writes beside the file and renames.
		temporary := filepath.Join(work, "saving")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(temporary, []byte(text), 0o666), os.Rename(temporary, path)); err != nil {
			t.Fatal(err)
		}
	}
	const head = "---\nname: notes\ndescription: Takes notes.\n---\n"
	save("SKILL.md", head)
	save("../other/SKILL.md", strings.ReplaceAll(head, "notes", "other"))
	save("../../skillpkg.toml", "agents = [\"claude-code\"]\n[skills]\nother = \"./src/other\"\n")

	// The limit only keeps a fault from hanging the test.
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	command := exec.CommandContext(ctx, "skillpkg", "install", "-e", "./src/notes", "--watch", "--exclude", "other")
	command.Dir, command.Env = work, scratchEnviron(work)
	output, err := command.StdoutPipe()
	command.Stderr = command.Stdout
	if err := errors.Join(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() {
		stop()
		_ = command.Wait()
	}()
	lines := bufio.NewScanner(output)
	var seen []string
	await := func(start string) {
		t.Helper()
		for lines.Scan() {
			seen = append(seen, lines.Text())
			if strings.HasPrefix(lines.Text(), start) {
				return
			}
		}
		t.Fatalf("no line starts with %q in\n%s", start, strings.Join(seen, "\n"))
	}
	installed := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(work, ".claude", "skills", "notes", name))
		return string(data)
	}
	saveAndAwait := func(name, text string) {
		t.Helper()
		save(name, text)
		for installed(name) != text {
			await("Copied")
		}
	}

	await("Watching 1 editable skill")
	saveAndAwait("SKILL.md", head+"one\n")
	// A folder that is new is watched too.
	saveAndAwait("references/a.md", "one\n")
	saveAndAwait("references/a.md", "two\n")

	save("SKILL.md", "half a file")
	await("error: ")
	if got := installed("SKILL.md"); got != head+"one\n" {
		t.Fatalf("a broken save was installed: %q", got)
	}
	saveAndAwait("SKILL.md", head+"two\n")

	// A switch of branch takes the skill away, folder and all, and another brings it back.
	away := t.TempDir()
	move := func(from, to string) {
		t.Helper()
		for _, name := range []string{"src", "skillpkg.lock", "skillpkg.toml"} {
			if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	move(work, away)
	if err := os.WriteFile(filepath.Join(work, "skillpkg.toml"), []byte("agents = [\"claude-code\"]\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	await("pruned ")
	move(away, work)
	await("copied ")
	saveAndAwait("SKILL.md", head+"three\n")

	// The flags hold for as long as it runs.
	if _, err := os.Stat(filepath.Join(work, ".claude", "skills", "other")); err == nil {
		t.Error("the excluded skill is installed")
	}

	if command.Process.Signal(syscall.SIGTERM) == nil {
		await("error: interrupted")
	}
}
