package install

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/skill"
)

// files maps slash-separated paths to their contents.
type files map[string]string

// version returns a skill that shares no content with its other versions.
func version(name string, number int) files {
	text := fmt.Sprintf("%s %d\n", name, number)
	return files{
		"SKILL.md":                          fmt.Sprintf("---\nname: %s\ndescription: Works with %s.\n---\n%s", name, name, text),
		fmt.Sprintf("notes/v%d.md", number): text,
	}
}

func (f files) withEdit(content string) files {
	more := maps.Clone(f)
	more["mine.txt"] = content
	return more
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t *testing.T, dir string, content files) {
	t.Helper()
	for name, text := range content {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

// readFiles returns nil if there is nothing at dir.
func readFiles(t *testing.T, dir string) files {
	t.Helper()
	if !exists(dir) {
		return nil
	}
	found := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		found[path] = string(data)
		return err
	}))
	return found
}

// A fixture is a project with a scratch home, whose skills come from folders.
type fixture struct {
	*testing.T
	dir, home string
}

// The project is a QwenPaw workspace, whose skills directory is the second.
var bothTargets = []string{".claude/skills", "skills"}

const emptyRegister = `{"schema_version": "workspace-skill-manifest.v1", "version": 0, "skills": {}}`

func newFixture(t *testing.T) fixture {
	root := realPath(t.TempDir())
	f := fixture{t, filepath.Join(root, "project"), filepath.Join(root, "home")}
	writeFiles(t, f.dir, files{"skillpkg.toml": "agents = [\"claude-code\", \"qwenpaw\"]\n", "skill.json": emptyRegister})
	return f
}

func (f fixture) path(elements ...string) string {
	return filepath.Join(f.dir, filepath.Join(elements...))
}

// offer puts a version into the skill's source folder, and returns its reference.
func (f fixture) offer(name string, number int) []skill.Ref {
	f.Helper()
	check(f.T, os.RemoveAll(f.path("src", name)))
	writeFiles(f.T, f.path("src", name), version(name, number))
	ref, err := skill.ParseRef("./src/" + name)
	check(f.T, err)
	return []skill.Ref{ref}
}

func (f fixture) open() *Project {
	f.Helper()
	project, err := Open(Options{Dir: f.dir, Here: true, Environ: []string{"HOME=" + f.home}})
	check(f.T, err)
	f.Cleanup(project.Close)
	return project
}

// try runs a request with a hook before each file operation.
func (f fixture) try(request Request, fault func(operation string) error) (*Plan, error) {
	f.Helper()
	project := f.open()
	defer project.Close()
	project.fault = fault
	return project.Sync(f.Context(), request)
}

func (f fixture) sync(request Request) *Plan {
	f.Helper()
	plan, err := f.try(request, nil)
	check(f.T, err)
	return plan
}

func (f fixture) expect(dir string, want files) {
	f.Helper()
	if got := readFiles(f.T, f.path(dir)); !maps.Equal(got, want) || (got == nil) != (want == nil) {
		f.Errorf("%s holds %q, not %q", dir, got, want)
	}
}

func (f fixture) expectEverywhere(name string, want files) {
	f.Helper()
	for _, target := range bothTargets {
		f.expect(target+"/"+name, want)
	}
}

// expectSettled checks that nothing is left over, and that one more install
// would not touch the disk.
func (f fixture) expectSettled() {
	f.Helper()
	check(f.T, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.HasSuffix(entry.Name(), "stage") || strings.Contains(entry.Name(), ".tmp-")) {
			f.Errorf("%s is left over", path)
		}
		return err
	}))
	// One run may still record the stamps of files that have settled since.
	_, err := f.try(Request{}, func(operation string) error {
		if slices.Contains([]string{"make stage", "swap", "write skillpkg.toml", "write skillpkg.lock"}, operation) {
			return fmt.Errorf("a further install would %s", operation)
		}
		return nil
	})
	check(f.T, err)
}

// archived returns the folder in each whole archive that Force has saved.
func (f fixture) archived() (folders []files) {
	paths, err := filepath.Glob(filepath.Join(f.home, ".local/share/skillpkg/displaced/*"))
	check(f.T, err)
	for _, path := range paths {
		folders = append(folders, readArchive(f.T, path))
	}
	return folders
}

func readArchive(t *testing.T, path string) files {
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	plain, err := gzip.NewReader(file)
	check(t, err)
	content := files{}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return content
		}
		check(t, err)
		data, err := io.ReadAll(archive)
		check(t, err)
		if _, name, _ := strings.Cut(header.Name, "/"); header.Typeflag == tar.TypeReg {
			content[name] = string(data)
		}
	}
}

func among(candidates []files, content files) bool {
	return slices.ContainsFunc(candidates, func(other files) bool {
		return maps.Equal(other, content) && (other == nil) == (content == nil)
	})
}
