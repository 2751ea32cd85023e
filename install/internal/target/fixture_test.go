package target

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"skillpkg/internal/confine"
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

func (f files) with(more files) files {
	both := maps.Clone(f)
	maps.Copy(both, more)
	return both
}

func (f files) withEdit(content string) files { return f.with(files{"mine.txt": content}) }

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
	if !confine.Exists(dir) {
		return nil
	}
	found := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		found[path] = string(data)
		return err
	}))
	return found
}

// among tells a missing folder from an empty one.
func among(candidates []files, content files) bool {
	return slices.ContainsFunc(candidates, func(other files) bool {
		return maps.Equal(other, content) && (other == nil) == (content == nil)
	})
}

// published holds the trees that any test has made, by their hash.
var published sync.Map

func treeOf(content files) skill.Sum {
	var list []skill.File
	for path, text := range content {
		list = append(list, skill.File{Path: path, Data: []byte(text)})
	}
	tree, err := skill.NewTree(list)
	if err != nil {
		panic(err)
	}
	published.Store(tree.Sum(), tree)
	return tree.Sum()
}

func want(name string, number int, keep ...string) Want {
	return Want{Tree: treeOf(version(name, number)), Keep: keep}
}

func disabled(w Want) Want {
	w.Disabled = true
	return w
}

// fetched is a cache that starts empty, so that a tree which the survey did not
// ask for is missed.
type fetched map[skill.Sum]bool

func (f fetched) Tree(sum skill.Sum) (*skill.Tree, bool) {
	tree, ok := published.Load(sum)
	if !ok || !f[sum] {
		return nil, false
	}
	return tree.(*skill.Tree), true
}

func (f fetched) Entries(sum skill.Sum) ([]skill.Entry, bool) {
	tree, ok := f.Tree(sum)
	if !ok {
		return nil, false
	}
	return tree.Entries(), true
}

type wants = map[skill.Name]Want

// A fixture is a project with the least of an installer around this package. Its
// manifest is JSON, and holds the wants themselves.
type fixture struct {
	*testing.T
	dir, home string
}

type manifest struct {
	Dirs  []string
	Wants wants
	// Patch must be the content of the patch file.
	Patch string
	// Placements go with the first directory. Their paths are relative.
	Placements []Placement
}

const (
	manifestName = "skillpkg.toml"
	lockName     = "skillpkg.lock"
	patchName    = "patches/one.patch"
	// hostedDir has a host, whose register is registerName.
	hostedDir    = "skills"
	registerName = "skill.json"
)

var bothDirs = []string{".claude/skills", hostedDir}

func newFixture(t *testing.T) fixture {
	root := confine.Real(t.TempDir())
	f := fixture{t, filepath.Join(root, "project"), filepath.Join(root, "home")}
	writeFiles(t, f.dir, files{manifestName: string(encode(manifest{Dirs: bothDirs})), registerName: "{}"})
	check(t, os.Mkdir(f.home, 0o777))
	return f
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// load decodes a file into value, and returns its bytes or nil.
func (f fixture) load(path string, value any) []byte {
	data, err := confine.ReadFile(path, 1<<30)
	check(f.T, err)
	if data != nil && value != nil {
		check(f.T, json.Unmarshal(data, value))
	}
	return data
}

func (f fixture) path(elements ...string) string {
	return confine.From(f.dir, filepath.Join(elements...))
}

func (f fixture) manifest() manifest {
	var read manifest
	f.load(f.path(manifestName), &read)
	return read
}

// A command changes the manifest. The zero value is a plain install.
type command struct {
	// set replaces wants, and the zero Want removes one.
	set    wants
	dirs   []string
	patch  string
	force  []skill.Name
	locked bool
	// place, unless it is nil, replaces all placements.
	place []Placement
}

func (c command) applyTo(old manifest) manifest {
	draft := manifest{Dirs: old.Dirs, Wants: wants{}, Patch: old.Patch, Placements: old.Placements}
	if c.place != nil {
		draft.Placements = c.place
	}
	maps.Copy(draft.Wants, old.Wants)
	maps.Copy(draft.Wants, c.set)
	maps.DeleteFunc(draft.Wants, func(_ skill.Name, w Want) bool { return w.Tree == "" && !w.InPlace })
	if c.dirs != nil {
		draft.Dirs = c.dirs
	}
	if c.patch != "" {
		draft.Patch = c.patch
	}
	return draft
}

func (f fixture) journal() string { return filepath.Join(f.home, "journal") }

// survey looks at the directories for a command, and fetches what is needed.
func (f fixture) survey(ctx context.Context, c command) (*Survey, Commit, error) {
	f.Helper()
	check(f.T, Recover(f.journal(), confine.To(f.dir)))
	var old manifest
	manifestData := f.load(f.path(manifestName), &old)
	patchData := f.load(f.path(patchName), nil)
	if string(patchData) != old.Patch {
		f.Fatalf("the patch is %q, and the manifest names %q", patchData, old.Patch)
	}
	draft, cache := c.applyTo(old), fetched{}
	request := Request{Manifest: f.path(manifestName), EditsFail: c.locked, Trees: cache, Bounds: confine.To(f.dir)}
	request.Force = func(name skill.Name) bool { return slices.Contains(c.force, name) }
	lockData := f.load(f.path(lockName), &request.Previous)
	var remembered []string
	f.load(filepath.Join(f.home, "dirs"), &remembered)
	everyDir := slices.Compact(slices.Sorted(slices.Values(slices.Concat(draft.Dirs, remembered))))
	for _, name := range everyDir {
		dir := Dir{Path: confine.Real(f.path(name)), Dropped: !slices.Contains(draft.Dirs, name)}
		if !dir.Dropped {
			dir.Wants = draft.Wants
		}
		if name == draft.Dirs[0] {
			dir.Placements, dir.FormerPlacements = f.absolute(draft.Placements), f.absolute(old.Placements)
		}
		if name == hostedDir {
			dir.Host = registerHost{f}
		}
		request.Dirs = append(request.Dirs, dir)
	}
	lock := map[skill.Name]skill.Sum{}
	draft.Wants = maps.Clone(draft.Wants)
	for name, w := range draft.Wants {
		lock[name] = w.Tree
		// What a command absorbs is not stored.
		w.Absorbed = nil
		draft.Wants[name] = w
	}
	commit := Commit{Bounds: confine.To(f.dir), ArchiveDir: filepath.Join(f.home, "displaced")}
	if c.patch != "" {
		commit.Journal = f.journal()
		commit.Files = []File{{f.path(patchName), patchData, []byte(c.patch)}}
	}
	commit.Files = append(commit.Files, File{f.path(manifestName), manifestData, encode(draft)}, File{f.path(lockName), lockData, encode(lock)})
	commit.Remember = func(done bool) error {
		if done {
			everyDir = draft.Dirs
		}
		return os.WriteFile(filepath.Join(f.home, "dirs"), encode(everyDir), 0o666)
	}
	survey, err := Look(ctx, request)
	if err != nil {
		return nil, commit, err
	}
	for _, tree := range survey.Needs() {
		cache[tree] = true
	}
	return survey, commit, nil
}

func (f fixture) plan(ctx context.Context, c command) (*Plan, Commit, error) {
	f.Helper()
	survey, commit, err := f.survey(ctx, c)
	if err != nil {
		return nil, commit, err
	}
	plan, err := survey.Decide(ctx)
	return plan, commit, err
}

// run carries out a command, planning again if need be, with a hook before each file operation.
func (f fixture) run(ctx context.Context, c command, fault func(operation string) error) (Result, error) {
	f.Helper()
	for attempt := 0; ; attempt++ {
		plan, commit, err := f.plan(ctx, c)
		if err != nil {
			return Result{}, err
		}
		commit.Fault = fault
		result, err := plan.Apply(ctx, commit)
		if !errors.Is(err, ErrChanged) || attempt == 3 {
			return result, err
		}
	}
}

func (f fixture) try(c command, fault func(operation string) error) (Result, error) {
	f.Helper()
	return f.run(f.Context(), c, fault)
}

func (f fixture) sync(c command) Result {
	f.Helper()
	result, err := f.try(c, nil)
	check(f.T, err)
	return result
}

func (f fixture) set(name skill.Name, w Want) Result {
	f.Helper()
	return f.sync(command{set: wants{name: w}})
}

func (f fixture) expectRefused(c command) *OccupiedError {
	f.Helper()
	_, err := f.try(c, nil)
	refusal, ok := errors.AsType[*OccupiedError](err)
	if !ok {
		f.Fatalf("the command is not refused: %v", err)
	}
	return refusal
}

func (f fixture) expect(dir string, want files) {
	f.Helper()
	if got := readFiles(f.T, f.path(dir)); !among([]files{want}, got) {
		f.Errorf("%s holds %q, not %q", dir, got, want)
	}
}

func (f fixture) expectEverywhere(name string, want files) {
	f.Helper()
	for _, dir := range bothDirs {
		f.expect(dir+"/"+name, want)
	}
}

// expectSettled checks that nothing is left over, and that one more install
// would change no folder and none of the project's files.
func (f fixture) expectSettled() {
	f.Helper()
	check(f.T, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.HasSuffix(entry.Name(), "stage") || strings.Contains(entry.Name(), ".tmp-")) {
			f.Errorf("%s is left over", path)
		}
		return err
	}))
	// One run may still record the stamps of files that have settled since.
	_, err := f.try(command{}, func(operation string) error {
		if slices.Contains([]string{"make stage", "swap", "write " + manifestName, "write " + lockName}, operation) {
			return fmt.Errorf("a further install would %s", operation)
		}
		return nil
	})
	check(f.T, err)
}

// archived returns the folder in each archive.
func (f fixture) archived() (folders []files) {
	paths, err := filepath.Glob(filepath.Join(f.home, "displaced/*"))
	check(f.T, err)
	for _, path := range paths {
		folders = append(folders, readArchive(f.T, path))
	}
	return folders
}

func (f fixture) expectArchived(want ...files) {
	f.Helper()
	got := f.archived()
	missing := slices.ContainsFunc(want, func(folder files) bool { return !among(got, folder) })
	if missing || len(got) != len(want) {
		f.Errorf("the archives hold %q, not %q", got, want)
	}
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
