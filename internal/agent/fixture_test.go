package agent

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/skill"
)

// files maps paths to contents. $ROOT in a content is the fixture's folder.
type files map[string]string

// A fixture is a folder with the project in p/ and the home directory in h/.
type fixture struct {
	testing.TB
	root      string
	variables map[string]string
}

func newFixture(t testing.TB, contents files) *fixture {
	f := &fixture{t, t.TempDir(), map[string]string{}}
	f.write(contents)
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

// write gives an empty SKILL.md a front matter that names its folder.
func (f *fixture) write(contents files) {
	for name, content := range contents {
		if content == "" && strings.EqualFold(filepath.Base(name), skillFile) {
			content = front("name: " + filepath.Base(filepath.Dir(name)) + "\ndescription: Does things.")
		}
		f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
		f.must(os.WriteFile(f.path(name), []byte(strings.ReplaceAll(content, "$ROOT", filepath.ToSlash(f.root))), 0o666))
	}
}

func front(fields string) string { return "---\n" + fields + "\n---\nBody.\n" }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) link(name, target string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	if err := os.Symlink(f.path(target), f.path(name)); err != nil {
		f.Skip("links cannot be made here:", err)
	}
}

func (f *fixture) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

func (f *fixture) env() Env {
	return Env{f.path("h"), func(name string) string { return strings.ReplaceAll(f.variables[name], "$ROOT", f.root) }}
}

func (f *fixture) complete(s Selection) Selection {
	s.ProjectDir, s.Env = filepath.Join(f.root, "p", s.ProjectDir), f.env()
	return s
}

func (f *fixture) short(text string) string {
	return filepath.ToSlash(strings.ReplaceAll(text, f.root+string(filepath.Separator), ""))
}

func (f *fixture) target(s Selection) Target {
	f.Helper()
	targets, err := Targets(f.complete(s))
	f.must(err)
	return targets[0]
}

// snapshot describes every file and folder, to show that none was written.
func (f *fixture) snapshot() (lines []string) {
	f.must(filepath.WalkDir(f.root, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil {
			lines = append(lines, fmt.Sprint(path, info.Size(), info.ModTime()))
		}
		return err
	}))
	return lines
}

// readOnly fails the test if anything is written before it ends.
func (f *fixture) readOnly() {
	before := f.snapshot()
	f.Cleanup(func() {
		if after := f.snapshot(); !slices.Equal(before, after) {
			f.Errorf("files changed from\n%q\nto\n%q", before, after)
		}
	})
}

func installed(t Target, name skill.Name) Installed {
	return Installed{Name: name, Dir: filepath.Join(t.Dir, string(name))}
}

func only(id string) Selection { return Selection{Agents: []string{id}} }

func in(id, workspace string) Selection { return Selection{Agents: []string{id}, Workspace: workspace} }

func global(s Selection) Selection {
	s.Global = true
	return s
}

func from(dir string, s Selection) Selection {
	s.ProjectDir = dir
	return s
}

func runtimeConfig(runtime string) string {
	return fmt.Sprintf("\ufeff"+`{"provider_settings": {"computer_use_runtime": %q}}`, runtime)
}

const (
	astrBotConfig = "p/data/cmd_config.json"
	moFoxConfig   = "p/" + moFoxConfigFile
	emptyRegister = `{"schema_version": "workspace-skill-manifest.v1", "version": 0, "skills": {}}`
)

func registerWith(skills string) string {
	return strings.Replace(emptyRegister, "{}", "{"+skills+"}", 1)
}
