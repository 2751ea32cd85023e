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
	"skillpkg/skill"
)

// pinPrefix names a ref per fetched commit. Git writes it only once every
// object has arrived, so it tells a whole fetch from an interrupted one.
const pinPrefix = "refs/pins/"

var (
	// refusesCommit is how git, JGit and a plain web server decline to send
	// one commit by itself.
	refusesCommit = lazyPattern(`not our ref|unadvertised object|not valid|couldn't find remote ref|not support shallow`)
	// lacksObjects is how a repository with missing files fails to send any.
	lacksObjects = lazyPattern(`possible repository corruption|did not send all necessary objects`)
)

// A bare is the cache's copy of one repository.
type bare struct {
	of     *Git
	source skill.Source
	hash   string
	dir    string
	git    runner
}

// Dir returns the folder of the cache that holds a repository's commit.
func (g *Git) Dir(source skill.Source, commit string) string { return g.copyOf(source, commit).dir }

// copyOf returns the copy that can hold commits with ids like the sample.
func (g *Git) copyOf(source skill.Source, sample string) *bare {
	hash := "sha1"
	if len(sample) == 2*sha256.Size {
		hash = "sha256"
	}
	dir := g.Cache.Path(cache.Git, hash+" "+string(source))
	return &bare{g, source, hash, dir, runner{env: g.Env}.with("--git-dir", dir)}
}

// commitOf returns the commit that git reads a name as, or "".
func commitOf(ctx context.Context, git runner, name string) string {
	commit, _ := git.run(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
	return commit
}

// obtain makes sure of a commit, and returns the git that can read it.
func (b *bare) obtain(ctx context.Context, commit string) (runner, error) {
	pinned := func() bool { return commitOf(ctx, b.git, pinPrefix+commit) == commit }
	if pinned() {
		return b.git, nil
	}
	return b.update(ctx, commit, func(from *remote) error {
		if pinned() {
			return nil
		}
		b.of.log("fetching %.12s of %s", commit, shown(b.source))
		err := b.fetch(ctx, from, []string{"--depth=1"}, "+"+commit+":"+pinPrefix+commit)
		if !says(err, refusesCommit()) {
			return err
		}
		if err := b.fetchHistory(ctx, from); err != nil {
			return err
		}
		if commitOf(ctx, b.git, commit) != commit {
			return &NoSuchRefError{commit}
		}
		_, err = b.git.run(ctx, "update-ref", pinPrefix+commit, commit)
		return err
	})
}

// expand returns the one commit that starts with the digits.
func (b *bare) expand(ctx context.Context, digits string) (string, error) {
	git, err := b.update(ctx, digits, func(from *remote) error { return b.fetchHistory(ctx, from) })
	if err != nil {
		return "", err
	}
	return commitOf(ctx, git, digits), ctx.Err()
}

// update runs fetch alone on the copy, and checks that it brought the wanted
// commit. It returns the git that can read it.
func (b *bare) update(ctx context.Context, wanted string, fetch func(*remote) error) (runner, error) {
	from, err := b.of.reach(ctx, b.source)
	if err != nil {
		return runner{}, err
	}
	release, err := b.of.Cache.Lock(ctx, "git "+filepath.Base(b.dir), func() { b.of.log("waiting for another fetch of %s", shown(b.source)) })
	if err != nil {
		return runner{}, err
	}
	defer release()
	if err := b.prepare(ctx); err != nil {
		return runner{}, err
	}
	git := b.git
	if err = fetch(from); from.folder != "" && says(err, lacksObjects()) {
		// A partial clone on this machine may still hold all of a skill.
		git, err = git.setting(borrowFrom(from.folder)), nil
	}
	if err != nil {
		return runner{}, err
	}
	if !strings.HasPrefix(commitOf(ctx, git, wanted), wanted) {
		return runner{}, b.whyNot(ctx, git, wanted)
	}
	return git, nil
}

func (b *bare) whyNot(ctx context.Context, git runner, digits string) error {
	candidates, err := git.run(ctx, "rev-parse", "--disambiguate="+digits)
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
	failure, ok := errors.AsType[*GitError](err)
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
	_, err := b.git.setting("GIT_DEFAULT_HASH="+b.hash).run(ctx, "init", "--quiet", "--bare", "--template=")
	return err
}

func (b *bare) fetch(ctx context.Context, from *remote, options []string, refspecs ...string) error {
	// One pack is much faster to write than a file per object.
	git := from.git.with("--git-dir", b.dir, "-c", "fetch.unpackLimit=1")
	_, err := git.run(ctx, slices.Concat([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, options, []string{"--", from.address}, refspecs)...)
	return err
}

// fetchHistory brings every commit of every branch and tag.
func (b *bare) fetchHistory(ctx context.Context, from *remote) error {
	_, err := b.of.histories.Get(ctx, b.dir, func() (struct{}, error) {
		b.of.log("fetching the history of %s", shown(b.source))
		options := []string{"--prune", "--update-shallow"}
		if _, err := os.Stat(filepath.Join(b.dir, "shallow")); err == nil {
			// Unlike --unshallow, a depth does not also ask for the parents
			// of pinned commits, which the remote may since have lost.
			options = append(options, "--depth=1000000000")
		}
		return struct{}{}, b.fetch(ctx, from, options, "+refs/heads/*:refs/upstream/heads/*", "+refs/tags/*:refs/upstream/tags/*")
	})
	return err
}
