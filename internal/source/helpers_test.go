package source

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/cache"
	"skillpkg/internal/git/remote"
	"skillpkg/skill"
)

// A layout maps paths to contents. "-> TARGET" makes a link, and a path that
// ends in "*" an executable file.
type layout map[string]string

func mainOf(name string) string {
	return "---\nname: " + name + "\ndescription: Does things.\n---\nBody\n"
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (l layout) writeTo(t testing.TB, dir string) string {
	t.Helper()
	for name, content := range l {
		name, executable := strings.CutSuffix(name, "*")
		location := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(location), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			if err := os.Symlink(target, location); err != nil {
				t.Skip("no symbolic links:", err)
			}
		} else {
			err = errors.Join(err, os.WriteFile(location, []byte(content), map[bool]os.FileMode{false: 0o644, true: 0o755}[executable]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (l layout) folder(t testing.TB) string { return l.writeTo(t, t.TempDir()) }

// gitEnv is an environment that no configuration of this machine reaches.
func gitEnv(more ...string) []string {
	return append([]string{"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"}, more...)
}

// A repo is a work tree that a test commits to.
type repo struct {
	t   testing.TB
	dir string
	// env is added to the environment of its git, and of its server.
	env []string
}

func newRepo(t testing.TB, options ...string) repo {
	r := repo{t: t, dir: t.TempDir()}
	r.git(append([]string{"init", "--quiet", "--initial-branch=main", "--template="}, options...)...)
	return r
}

func (r repo) feed(input string, args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", args...)
	var complaint strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = r.dir, gitEnv(r.env...), strings.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, &complaint)
	}
	return strings.TrimSuffix(string(output), "\n")
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	return r.feed("", args...)
}

func (r repo) commit(files layout) string {
	r.t.Helper()
	files.writeTo(r.t, r.dir)
	r.git("add", "--all", "--force")
	r.git("commit", "--quiet", "--allow-empty", "--message=change")
	return r.git("rev-parse", "HEAD")
}

func fileSource(dir string) skill.Source {
	return skill.Source("git+file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/"))
}

func (r repo) source() skill.Source { return fileSource(r.dir) }

func newGit(t testing.TB, env ...string) *Git {
	g := &Git{Cache: cache.Cache{Dir: t.TempDir()}, Options: remote.Options{Env: gitEnv(env...)}}
	t.Cleanup(g.Close)
	return g
}

// inEveryStore runs a test on the same files in a folder, a zip and a commit.
func inEveryStore(t *testing.T, files layout, test func(*testing.T, *Set)) {
	t.Run("folder", func(t *testing.T) { test(t, must(new(Folders).OpenSet(files.writeTo(t, newRepo(t).dir)))) })
	t.Run("zip", func(t *testing.T) { test(t, must(new(Folders).Browse(t.Context(), zipFile(t, files.members()...)))) })
	t.Run("git", func(t *testing.T) {
		r := newRepo(t)
		test(t, must(newGit(t).Open(t.Context(), r.source(), r.commit(files))))
	})
}

func pathsOf(files []skill.File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

func placesOf(skills []*Found) (paths []string) {
	for _, found := range skills {
		paths = append(paths, found.Path)
	}
	return paths
}

func wantList(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// wantError expects an error that holds text, or none if text is "".
func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}

// skillsAt returns the skills at a path that lie in no other.
func skillsAt(path string) ([]*Found, error) {
	set, err := new(Folders).OpenSet(path)
	if err != nil {
		return nil, err
	}
	return set.Skills, nil
}
