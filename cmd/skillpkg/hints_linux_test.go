package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var hintedScripts = flag.String("scripts", "^TestLocal$|^TestRegistry$/referrers|^TestSites$|^TestLogin$", "the script tests whose hints TestHints follows")

// TestHints follows every hint that the script tests print. It runs them again
// with a stand-in for skillpkg, which runs the real command and then tries each
// fix that has a command line, as the notes file gives it. See [judge] for what
// counts as working.
//
// A way is tried in a copy of the script's folder, so that the script goes on
// undisturbed. A registry cannot be copied. A way that writes to one therefore
// spoils that run of the script, which is run again for its later hints.
func TestHints(t *testing.T) {
	if os.Getenv("SKILLPKG_TEST_HINTS") == "" {
		t.Skip("this is slow: set SKILLPKG_TEST_HINTS")
	}
	root := t.TempDir()
	self, err := os.Executable()
	if err := errors.Join(err, os.Symlink(self, filepath.Join(root, "skillpkg"))); err != nil {
		t.Fatal(err)
	}
	for pattern := *hintedScripts; pattern != ""; {
		pattern = runScripts(t, self, root, pattern)
	}
	files, _ := filepath.Glob(filepath.Join(root, "*", "tried-*"))
	counts := map[verdict]int{}
	for _, file := range files {
		var tried attempt
		data, err := os.ReadFile(file)
		if err := errors.Join(err, json.Unmarshal(data, &tried)); err != nil {
			t.Fatal(err)
		}
		counts[tried.Verdict]++
		script, _ := url.PathUnescape(filepath.Base(filepath.Dir(file)))
		if tried.Verdict == broken {
			t.Errorf("%s: skillpkg %s\nprinted: %s\n%s", script, strings.Join(tried.Args, " "), tried.Hint, tried.Transcript)
		} else {
			t.Logf("%s: %s: %s", script, tried.Verdict, tried.Line)
		}
	}
	t.Logf("%d ways were tried: %v", len(files), counts)
	if counts[succeeds] == 0 {
		t.Error("no hint was followed to a success")
	}
}

// runScripts returns the pattern of the scripts that must run again.
func runScripts(t *testing.T, self, root, pattern string) string {
	command := exec.Command(self, "-test.run", pattern)
	command.Env = append(os.Environ(), standInVariable+"="+root)
	// A spoiled script fails, so the journals tell what went wrong.
	output, _ := command.CombinedOutput()
	folders, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	var again []string
	for _, folder := range folders {
		notes := journal(filepath.Join(root, folder.Name()))
		script, _ := url.PathUnescape(folder.Name())
		spoiled, failed := notes.take("spoiled"), notes.take("failed")
		if spoiled {
			again = append(again, "^"+strings.ReplaceAll(regexp.QuoteMeta(script), "/", "$/^")+"$")
		} else if failed {
			_, log, _ := strings.Cut(string(output), "--- FAIL: "+script+" ")
			log, _, _ = strings.Cut(log, "--- FAIL: ")
			t.Errorf("%s failed, so its later hints were not tried:\n%s", script, log[max(0, len(log)-2000):])
		}
	}
	return strings.Join(again, "|")
}

// useStandIn puts the stand-in first on a script's PATH, if TestHints asks for it.
func useStandIn(env *testscript.Env) error {
	root := os.Getenv(standInVariable)
	if root == "" {
		return nil
	}
	t := env.T().(testing.TB)
	notes := journal(filepath.Join(root, url.PathEscape(t.Name())))
	t.Cleanup(func() {
		if t.Failed() {
			orDie(notes.write("failed", nil))
		}
	})
	program, err := exec.LookPath("skillpkg")
	if err != nil {
		return err
	}
	env.Setenv("PATH", root+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv(journalVariable, string(notes))
	env.Setenv(programVariable, program)
	return errors.Join(os.MkdirAll(string(notes), 0o777), notes.write("calls", nil))
}

// A journal is a folder of notes that the stand-ins of one script share.
type journal string

func (j journal) path(name string) string { return filepath.Join(string(j), name) }

func (j journal) write(name string, data []byte) error {
	return os.WriteFile(j.path(name), data, 0o666)
}

func (j journal) has(name string) bool {
	_, err := os.Stat(j.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// take removes a note, and reports whether it was there.
func (j journal) take(name string) bool { return os.Remove(j.path(name)) == nil }
