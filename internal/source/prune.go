package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	fresh := g.bareAt(dir+".new", source, commits[0])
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
	defer os.RemoveAll(fresh.dir)
	// Git's own collector keeps everything that a partial fetch has brought.
	copied := len(commits) > 0 && fresh.takeFrom(ctx, old, commits) == nil
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A copy that cannot be read is worth nothing, and goes whole.
	if err := os.RemoveAll(dir); err != nil || !copied {
		return err
	}
	return os.Rename(fresh.dir, dir)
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
