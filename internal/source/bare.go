package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

const (
	// pinPrefix names a ref per fetched commit. It is written only once the commit's
	// folders have arrived, so it tells a whole fetch from an interrupted one.
	pinPrefix = "refs/pins/"
	// tipsFile lists the commits whose history has been fetched. No name of a
	// branch is kept, since two may differ only in case.
	tipsFile = "tips"
	// shallowFile is git's list of the commits that lack their parents.
	shallowFile = "shallow"
	// wholeHistory is a depth. Unlike git's own for that, it does not also ask for
	// the parents of pinned commits, which the remote may since have lost.
	wholeHistory = 1_000_000_000
	// refsAtOnce keeps a command line within the limit of Windows.
	refsAtOnce = 150
)

var (
	// refusesObject is how git, JGit and a plain web server decline to send one commit or file by itself.
	refusesObject = lazy.Pattern(`not our ref|unadvertised object|not valid|couldn't find remote ref|not support shallow`)
	// onlyServesFiles is how git reports a plain web server.
	onlyServesFiles = lazy.Pattern(`not support shallow`)
	// lacksObjects is how a repository with missing files fails to send any.
	lacksObjects = lazy.Pattern(`possible repository corruption|did not send all necessary objects`)
)

// A bare is the cache's copy of one repository. It holds commits and their
// folders, and of the files only those that were needed, where the server can
// leave the others out.
type bare struct {
	of     *Git
	source skill.Source
	hash   string
	dir    string
	git    git.Runner

	// These are guarded by the copy's lock in the cache.
	hasHistory bool
	renewed    bool
	// wantsWhole is set for a server that left files out and will not send them.
	wantsWhole bool
}

// Dir returns the folder of the cache that holds a repository's commit.
func (g *Git) Dir(source skill.Source, commit string) string {
	// Older releases take a pinned commit for whole, and keep theirs under another key.
	return g.Cache.Path(cache.Git, "partial "+hashOf(commit)+" "+string(source))
}

func hashOf(commit string) string {
	if len(commit) == 2*sha256.Size {
		return "sha256"
	}
	return "sha1"
}

// copyOf returns the copy that can hold commits with ids like the sample.
func (g *Git) copyOf(ctx context.Context, source skill.Source, sample string) (*bare, error) {
	dir := g.Dir(source, sample)
	return g.copies.Get(ctx, dir, func() (*bare, error) {
		writable, err := g.writableCache(ctx)
		if err != nil {
			return nil, err
		}
		if writable != g.Cache {
			cached := os.DirFS(dir)
			dir = filepath.Join(writable.Folder(cache.Git), filepath.Base(dir))
			// Whatever is not there, or does not arrive, is fetched.
			_ = os.CopyFS(dir, cached)
		}
		return g.bareAt(dir, source, sample), nil
	})
}

func (g *Git) bareAt(dir string, source skill.Source, sample string) *bare {
	return &bare{of: g, source: source, hash: hashOf(sample), dir: dir, git: git.Runner{Env: g.Env}.With("--git-dir", dir)}
}

// commitOf returns the commit that git reads a name as, or "".
func commitOf(ctx context.Context, runner git.Runner, name string) string {
	commit, _ := runner.Run(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
	return commit
}

// ids returns those that a file of the copy lists.
func (b *bare) ids(file string) []string {
	text, _ := os.ReadFile(filepath.Join(b.dir, file))
	return slices.DeleteFunc(strings.Fields(string(text)), func(word string) bool { return !git.IsID(word) })
}

// setIDs replaces a file of the copy at one stroke. It is not synced: a damaged copy is fetched again.
func (b *bare) setIDs(file string, ids ...string) error {
	location, draft := filepath.Join(b.dir, file), filepath.Join(b.dir, "ids.lock")
	if len(ids) == 0 {
		return os.RemoveAll(location)
	}
	lines := strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), "\n") + "\n"
	if err := os.WriteFile(draft, []byte(lines), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, location)
}

func (b *bare) isPinned(commit string) bool { return slices.Contains(b.ids(pinPrefix+commit), commit) }

// obtain makes sure of a commit, and returns the git that can read it.
func (b *bare) obtain(ctx context.Context, commit string) (git.Runner, error) {
	if b.isPinned(commit) {
		return b.git, nil
	}
	return b.update(ctx, commit, func(from *remote.Remote) error { return b.fetchCommit(ctx, from, commit) })
}

func (b *bare) fetchCommit(ctx context.Context, from *remote.Remote, commit string) error {
	if b.isPinned(commit) {
		return nil
	}
	// A shallow fetch would cut off a history that this run or another is reading.
	if len(b.ids(tipsFile)) == 0 || commitOf(ctx, b.git, commit) != commit {
		b.of.log("fetching %.12s of %s", commit, shown(b.source))
		err := b.fetch(ctx, from, remote.Request{Want: []string{commit}, Depth: 1})
		if errors.Is(err, remote.ErrPlain) {
			// Naming the commits that we have would tell the server that we have their files.
			err = from.FetchPlainly(ctx, b.receiving().With("-c", "fetch.negotiationAlgorithm=noop"), []string{"--depth=1"}, commit)
		}
		if git.Says(err, refusesObject()) {
			err = b.fetchHistory(ctx, from)
		}
		if err != nil {
			return err
		}
	}
	if commitOf(ctx, b.git, commit) != commit {
		return &NoSuchRefError{commit}
	}
	return b.setIDs(pinPrefix+commit, commit)
}

// history makes sure of every commit, and returns the git that can read them.
// One of them must start with the digits.
func (b *bare) history(ctx context.Context, digits string) (git.Runner, error) {
	return b.update(ctx, digits, func(from *remote.Remote) error { return b.fetchHistory(ctx, from) })
}

// renew fetches a commit into an empty copy, in place of one that is damaged or
// whose server will not complete it. Once emptied, the copy is not emptied again.
func (b *bare) renew(ctx context.Context, commit string, whole bool) (git.Runner, error) {
	return b.update(ctx, commit, func(from *remote.Remote) error {
		if !b.renewed || whole && !b.wantsWhole {
			b.wantsWhole = b.wantsWhole || whole
			if err := b.empty(); err != nil {
				return err
			}
		}
		return b.fetchCommit(ctx, from, commit)
	})
}

func (b *bare) empty() error {
	b.of.log("starting a new copy of %s", shown(b.source))
	b.renewed, b.hasHistory = true, false
	if err := os.RemoveAll(b.dir); err != nil {
		return err
	}
	return b.prepare()
}

// alone runs work while nobody else changes the copy.
func (b *bare) alone(ctx context.Context, work func(*remote.Remote) error) error {
	from, err := b.of.reach(ctx, b.source)
	if err != nil {
		return err
	}
	writable, err := b.of.writableCache(ctx)
	if err != nil {
		return err
	}
	release, err := writable.Lock(ctx, "git "+filepath.Base(b.dir), func() { b.of.log("waiting for another fetch of %s", shown(b.source)) })
	if err != nil {
		return err
	}
	defer release()
	// Even work that succeeds may have repeated a request that was cut off.
	defer b.sweep()
	return work(from)
}

// update runs fetch alone on the copy, and checks that it brought the wanted
// commit. It returns the git that can read it.
func (b *bare) update(ctx context.Context, wanted string, fetch func(*remote.Remote) error) (runner git.Runner, err error) {
	runner = b.git
	err = b.alone(ctx, func(from *remote.Remote) error {
		err := b.prepare()
		if err == nil {
			err = fetch(from)
		}
		if err != nil && !b.renewed && b.isDamaged(ctx) {
			if err := b.empty(); err != nil {
				return err
			}
			err = fetch(from)
		}
		if from.Folder != "" && git.Says(err, lacksObjects()) {
			// A partial clone on this machine may still hold all of a skill.
			runner, err = runner.Setting(borrowFrom(from.Folder)), nil
		}
		if err == nil && !b.isPinned(wanted) && !strings.HasPrefix(commitOf(ctx, runner, wanted), wanted) {
			return whyNot(ctx, runner, wanted)
		}
		return err
	})
	return runner, err
}

// isDamaged reports whether git cannot read the copy's settings, refs, commits or folders.
func (b *bare) isDamaged(ctx context.Context) bool {
	_, err := b.git.Setting("GIT_REF_PARANOIA=1").Run(ctx, "rev-list", "--all", "--objects", "--missing=allow-any", "--quiet")
	return errors.As(err, new(*git.Error))
}

func whyNot(ctx context.Context, runner git.Runner, digits string) error {
	candidates, err := runner.Run(ctx, "rev-parse", "--disambiguate="+digits)
	switch {
	case err != nil:
		return err
	case strings.Contains(candidates, "\n"):
		return fmt.Errorf("several commits start with %q: give more digits", digits)
	}
	return &NoSuchRefError{digits}
}

// borrowFrom returns the setting with which git reads the objects of a
// repository where they lie, and none of its configuration.
func borrowFrom(folder string) string {
	objects := filepath.Join(folder, ".git", "objects")
	if !confine.IsDir(objects) {
		objects = filepath.Join(folder, "objects")
	}
	return "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(objects)
}

// sweep removes what a fetch that was cut off has left. Its caller holds the copy alone.
func (b *bare) sweep() {
	_ = fs.WalkDir(os.DirFS(b.dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, ".temp") || strings.HasPrefix(path.Base(name), "tmp_") {
			_ = os.Remove(filepath.Join(b.dir, name))
		}
		return nil
	})
}

// prepare creates the copy, or completes it. That is all that `git init` would do, without a process.
func (b *bare) prepare() error {
	b.sweep()
	config := "[core]\nrepositoryformatversion = 0\nbare = true\n"
	if b.hash != "sha1" {
		config = "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = " + b.hash + "\n"
	}
	err := errors.Join(os.MkdirAll(filepath.Join(b.dir, "objects", "pack"), 0o700), os.MkdirAll(filepath.Join(b.dir, pinPrefix), 0o700))
	for name, text := range map[string]string{"HEAD": "ref: refs/heads/main\n", "config": config} {
		// Another run may be reading a file that is right already.
		if old, _ := os.ReadFile(filepath.Join(b.dir, name)); err == nil && len(old) == 0 {
			err = os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600)
		}
	}
	return err
}

// receiving returns the git that writes what arrives.
func (b *bare) receiving() git.Runner {
	runner := b.git
	runner.Patience.Received = b.packBytes
	runner.Progress = func(done, total int) { b.of.progress("Fetching "+shown(b.source), done, total) }
	return runner
}

// packBytes measures the copy's packs, with one that is arriving.
func (b *bare) packBytes() (total int64) {
	files, _ := os.ReadDir(filepath.Join(b.dir, "objects", "pack"))
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}

// fetch makes one request, and notes which commits it has left without their parents.
func (b *bare) fetch(ctx context.Context, from *remote.Remote, request remote.Request) error {
	if b.of.Fetching != nil {
		b.of.Fetching()
	}
	request.Whole = b.wantsWhole
	shallow, err := from.Fetch(ctx, b.receiving(), request)
	if err != nil || request.Depth == 0 {
		return err
	}
	if request.Depth != wholeHistory {
		shallow = append(shallow, b.ids(shallowFile)...)
	}
	return b.setIDs(shallowFile, shallow...)
}

// fetchFiles brings the files that have these ids, in one request.
func (b *bare) fetchFiles(ctx context.Context, ids []string) error {
	return b.alone(ctx, func(from *remote.Remote) error {
		b.of.log("fetching %d files of %s", len(ids), shown(b.source))
		return b.fetch(ctx, from, remote.Request{Want: ids})
	})
}

// fetchHistory brings every commit of every branch and tag.
func (b *bare) fetchHistory(ctx context.Context, from *remote.Remote) error {
	if b.hasHistory {
		return nil
	}
	listed, err := from.Refs(ctx, remote.Named)
	if err != nil {
		return err
	}
	names := map[string]string{}
	for name, commit := range listed {
		if strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") {
			names[commit] = name
		}
	}
	if len(names) == 0 {
		return nil
	}
	b.of.log("fetching the history of %s", shown(b.source))
	tips := slices.Sorted(maps.Keys(names))
	err = b.fetch(ctx, from, remote.Request{Want: tips, Have: b.ids(tipsFile), Shallow: b.ids(shallowFile), Depth: wholeHistory})
	if errors.Is(err, remote.ErrPlain) {
		err = b.fetchHistoryPlainly(ctx, from, names)
	}
	if err != nil {
		return err
	}
	b.hasHistory = true
	return b.setIDs(tipsFile, tips...)
}

// fetchHistoryPlainly is given the name of a ref for each commit.
func (b *bare) fetchHistoryPlainly(ctx context.Context, from *remote.Remote, names map[string]string) error {
	var refspecs []string
	for commit, name := range names {
		refspecs = append(refspecs, "+"+name+":refs/tips/"+commit)
	}
	options := []string{"--update-shallow", "--depth=" + strconv.Itoa(wholeHistory)}
	for batch := range slices.Chunk(refspecs, refsAtOnce) {
		err := from.FetchPlainly(ctx, b.receiving(), options, batch...)
		if git.Says(err, onlyServesFiles()) {
			options = nil
			err = from.FetchPlainly(ctx, b.receiving(), options, batch...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
