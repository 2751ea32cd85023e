package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/internal/git"
	"skillpkg/skill"
)

// Prune leaves a repository's copy with the given commits and those of their
// files that it has. Nobody else may be using the cache.
func (g *Git) Prune(ctx context.Context, source skill.Source, commits []string) error {
	if len(commits) == 0 {
		return nil
	}
	dir := g.Dir(source, commits[0])
	old := g.bareAt(dir, source, commits[0])
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	commits = slices.Compact(slices.Sorted(slices.Values(commits)))
	commits = slices.DeleteFunc(commits, func(commit string) bool { return !git.IsID(commit) || !old.isPinned(commit) })
	refs, err := old.git.Run(ctx, "for-each-ref", "--format=%(refname)")
	if err == nil && len(strings.Fields(refs)) == len(commits) && len(old.ids(tipsFile)) == 0 {
		old.sweep()
		return nil
	}
	if len(commits) > 0 && old.thin(ctx, commits) == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A copy that cannot be read is worth nothing, and goes whole.
	return os.RemoveAll(dir)
}

// Sweep is [Git.Prune] for stale commits alone, and does nothing while the cache is in use.
func (g *Git) Sweep(ctx context.Context, source skill.Source, commits []string) (err error) {
	old := g.bareAt(g.Dir(source, commits[0]), source, commits[0])
	if _, anyStale := old.pinsToKeep(commits); !anyStale {
		return nil
	}
	g.Cache.IfIdle(ctx, func() {
		// Another command may have fetched since.
		if kept, _ := old.pinsToKeep(commits); len(kept) > 0 {
			err = old.thin(ctx, kept)
		} else {
			err = os.RemoveAll(old.dir)
		}
	})
	return err
}

// pinsToKeep returns the fetched commits that are wanted or not yet stale, and whether there are others.
func (b *bare) pinsToKeep(wanted []string) (kept []string, others bool) {
	pins, _ := os.ReadDir(filepath.Join(b.dir, pinPrefix))
	for _, pin := range pins {
		commit := pin.Name()
		isStale := cache.IsStale(filepath.Join(b.dir, pinPrefix, commit)) && !slices.Contains(wanted, commit)
		if !isStale && b.isPinned(commit) {
			kept = append(kept, commit)
		}
		others = others || isStale
	}
	return kept, others
}

// Paths returns the folder of the cache that holds a commit, and the file whose date says when that was of use.
func (g *Git) Paths(source skill.Source, commit string) []string {
	dir := g.Dir(source, commit)
	return []string{dir, filepath.Join(dir, pinPrefix, commit)}
}

// thin replaces the copy by one that has only these commits. Git's own collector
// keeps everything that a partial fetch has brought.
func (b *bare) thin(ctx context.Context, commits []string) error {
	fresh := b.of.bareAt(b.dir+".new", b.source, commits[0])
	defer os.RemoveAll(fresh.dir)
	if err := fresh.takeFrom(ctx, b, commits); err != nil {
		return err
	}
	if err := os.RemoveAll(b.dir); err != nil {
		return err
	}
	return os.Rename(fresh.dir, b.dir)
}

// takeFrom fills an empty copy with some commits of another.
func (b *bare) takeFrom(ctx context.Context, old *bare, commits []string) error {
	if err := errors.Join(os.RemoveAll(b.dir), b.prepare()); err != nil {
		return err
	}
	ids, err := old.git.Run(ctx, slices.Concat([]string{"rev-list", "--objects", "--missing=allow-any", "--no-walk"}, commits)...)
	if err != nil {
		return err
	}
	base := filepath.Join(b.dir, "objects", "pack", "pack")
	if _, err := old.git.Feeding(ids+"\n").Run(ctx, "pack-objects", "--quiet", base); err != nil {
		return err
	}
	err = b.setIDs(shallowFile, commits...)
	for _, commit := range commits {
		err = errors.Join(err, b.setIDs(pinPrefix+commit, commit))
	}
	return err
}
