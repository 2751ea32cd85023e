package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/internal/git"
	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

// pinPrefix names a ref per fetched commit. Git writes it only once the commit's
// folders have arrived, so it tells a whole fetch from an interrupted one.
const pinPrefix = "refs/pins/"

var (
	// refusesObject is how git, JGit and a plain web server decline to send
	// one commit or file by itself, and how a git before 2.29 declines to ask.
	refusesObject = lazy.Pattern(`not our ref|unadvertised object|not valid|couldn't find remote ref|not support shallow|unknown option`)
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

func (b *bare) isPinned(ctx context.Context, commit string) bool {
	return commitOf(ctx, b.git, pinPrefix+commit) == commit
}

// obtain makes sure of a commit, and returns the git that can read it.
func (b *bare) obtain(ctx context.Context, commit string) (git.Runner, error) {
	if b.isPinned(ctx, commit) {
		return b.git, nil
	}
	return b.update(ctx, commit, func(from *remote) error { return b.fetchCommit(ctx, from, commit) })
}

func (b *bare) fetchCommit(ctx context.Context, from *remote, commit string) error {
	if b.isPinned(ctx, commit) {
		return nil
	}
	// A shallow fetch would cut off a history that is in use.
	if !b.hasHistory || commitOf(ctx, b.git, commit) != commit {
		b.of.log("fetching %.12s of %s", commit, shown(b.source))
		err := b.fetch(ctx, from, "", "--depth=1", remoteName, "+"+commit+":"+pinPrefix+commit)
		if !says(err, refusesObject()) {
			return err
		}
	}
	if err := b.fetchHistory(ctx, from); err != nil {
		return err
	}
	if commitOf(ctx, b.git, commit) != commit {
		return &NoSuchRefError{commit}
	}
	_, err := b.git.Run(ctx, "update-ref", pinPrefix+commit, commit)
	return err
}

// history makes sure of every commit, and returns the git that can read them.
// One of them must start with the digits.
func (b *bare) history(ctx context.Context, digits string) (git.Runner, error) {
	return b.update(ctx, digits, func(from *remote) error { return b.fetchHistory(ctx, from) })
}

// renew fetches a commit into an empty copy, in place of one that is damaged or
// whose server will not complete it. Once emptied, the copy is not emptied again.
func (b *bare) renew(ctx context.Context, commit string, whole bool) (git.Runner, error) {
	return b.update(ctx, commit, func(from *remote) error {
		if !b.renewed || whole && !b.wantsWhole {
			b.wantsWhole = b.wantsWhole || whole
			if err := b.empty(ctx); err != nil {
				return err
			}
		}
		return b.fetchCommit(ctx, from, commit)
	})
}

func (b *bare) empty(ctx context.Context) error {
	b.of.log("starting a new copy of %s", shown(b.source))
	b.renewed, b.hasHistory = true, false
	if err := os.RemoveAll(b.dir); err != nil {
		return err
	}
	return b.prepare(ctx)
}

// alone runs work while nobody else changes the copy.
func (b *bare) alone(ctx context.Context, work func(*remote) error) error {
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
	return work(from)
}

// update runs fetch alone on the copy, and checks that it brought the wanted
// commit. It returns the git that can read it.
func (b *bare) update(ctx context.Context, wanted string, fetch func(*remote) error) (runner git.Runner, err error) {
	runner = b.git
	err = b.alone(ctx, func(from *remote) error {
		err := b.prepare(ctx)
		if err == nil {
			err = fetch(from)
		}
		if err != nil && !b.renewed && b.isDamaged(ctx) {
			if err := b.empty(ctx); err != nil {
				return err
			}
			err = fetch(from)
		}
		if from.folder != "" && says(err, lacksObjects()) {
			// A partial clone on this machine may still hold all of a skill.
			runner, err = runner.Setting(borrowFrom(from.folder)), nil
		}
		if err == nil && !strings.HasPrefix(commitOf(ctx, runner, wanted), wanted) {
			return whyNot(ctx, runner, wanted)
		}
		return err
	})
	return runner, err
}

// isDamaged reports whether git cannot read the copy's settings, refs, commits or folders.
func (b *bare) isDamaged(ctx context.Context) bool {
	_, err := b.git.Setting("GIT_REF_PARANOIA=1").Run(ctx, "rev-list", "--all", "--objects", "--missing=allow-any", "--quiet")
	return is[*git.Error](err)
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
	if _, err := os.Stat(objects); err != nil {
		objects = filepath.Join(folder, "objects")
	}
	return "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(objects)
}

func says(err error, what *regexp.Regexp) bool {
	failure, ok := errors.AsType[*git.Error](err)
	return ok && what.MatchString(failure.Message)
}

// prepare creates the copy, or clears what a killed git left in it.
func (b *bare) prepare(ctx context.Context) error {
	// Holding our own lock, we know that these have no owner.
	_ = fs.WalkDir(os.DirFS(b.dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".lock") {
			_ = os.Remove(filepath.Join(b.dir, name))
		}
		return nil
	})
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	// Initialising again is harmless, and completes an interrupted first time.
	_, err := b.git.Setting("GIT_DEFAULT_HASH="+b.hash).Run(ctx, "init", "--quiet", "--bare", "--template=")
	return err
}

// remoteName is the repository's name while it is fetched from. It is never
// written into the copy's configuration: a git that knew where to get a missing
// file would fetch each by itself, and would do so offline.
const remoteName = "skillpkg"

func (b *bare) fetch(ctx context.Context, from *remote, input string, args ...string) error {
	const filter = "blob:none"
	setting := "remote." + remoteName + "."
	// One pack is much faster to write than a file per object.
	runner := from.git.With("--git-dir", b.dir, "-c", "fetch.unpackLimit=1").Feeding(input)
	options := []string{"fetch", "--progress", "--no-tags", "--no-recurse-submodules"}
	if !b.wantsWhole {
		runner = runner.With("-c", setting+"promisor=true", "-c", setting+"partialCloneFilter="+filter).Setting("GIT_NO_LAZY_FETCH=1")
		options = append(options, "--filter="+filter)
	}
	if input != "" {
		// Naming the commits that we have would tell the server that we have their files.
		runner = runner.With("-c", "fetch.negotiationAlgorithm=noop")
	}
	runner.Patience.Received = b.packBytes
	runner.Progress = func(done, total int) { b.of.progress("Fetching "+shown(b.source), done, total) }
	_, err := runner.Run(ctx, slices.Concat(options, args)...)
	return err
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

// fetchFiles brings the files that have these ids, in one request.
func (b *bare) fetchFiles(ctx context.Context, ids []string) error {
	return b.alone(ctx, func(from *remote) error {
		b.of.log("fetching %d files of %s", len(ids), shown(b.source))
		return b.fetch(ctx, from, strings.Join(ids, "\n")+"\n", "--no-write-fetch-head", "--stdin", remoteName)
	})
}

// fetchHistory brings every commit of every branch and tag.
func (b *bare) fetchHistory(ctx context.Context, from *remote) error {
	if b.hasHistory {
		return nil
	}
	b.of.log("fetching the history of %s", shown(b.source))
	args := []string{"--prune", "--update-shallow", remoteName, "+refs/heads/*:refs/upstream/heads/*", "+refs/tags/*:refs/upstream/tags/*"}
	// Unlike --unshallow, a depth does not also ask for the parents of pinned
	// commits, which the remote may since have lost.
	err := b.fetch(ctx, from, "", append([]string{"--depth=1000000000"}, args...)...)
	if says(err, onlyServesFiles()) {
		// Git walks such a server itself. Told that objects may be missing, it
		// would start another fetch for each, without end.
		b.wantsWhole = true
		err = b.fetch(ctx, from, "", args...)
	}
	b.hasHistory = err == nil
	return err
}
