package check

import (
	"context"
	"maps"
	"slices"

	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/project"
	"skillpkg/internal/cache"
	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// CleanCache empties the user's cache, or with prune set keeps what the locks
// of the projects installed on this machine need. It waits for running
// installs, and returns the bytes freed.
func CleanCache(ctx context.Context, p project.Place, prune bool, warn func(message string)) (int64, error) {
	var thinned int64
	freed, err := p.Cache.Clean(ctx, func() (map[string]bool, error) {
		if !prune {
			return nil, nil
		}
		var entries []lockfile.Entry
		for _, known := range p.KnownProjects() {
			entries = append(entries, known.LockedEntries()...)
		}
		before := p.Cache.Size()
		err := origin.PruneGit(ctx, gitConfig(p), entries, false)
		thinned = max(before-p.Cache.Size(), 0)
		return withRecords(p.Cache, neededBy(p.Cache, entries)), err
	}, func() { warn("waiting for running installs to finish") })
	return freed + thinned, err
}

// TendCache drops, once a day, what no known project has needed for a month. It
// comes before an install, so that the month of what that replaces starts today.
func TendCache(ctx context.Context, state *project.State, offline bool) {
	store := state.Cache
	if !store.Due("use " + state.Dir) {
		return
	}
	// Whoever sweeps may not see this project, as in another container.
	MarkUsed(store, state.Locked().Sorted())
	// Offline, nothing could be fetched again.
	if offline || !store.Due("sweep") {
		return
	}
	var entries []lockfile.Entry
	var needed []string
	for _, known := range state.KnownProjects() {
		entries = append(entries, slices.Concat(known.LockedEntries(), known.EntriesOfUndo())...)
		// After a pull these may be in no lock, and edits to them are merged from there.
		for _, sum := range known.WrittenTrees(ctx) {
			needed = append(needed, treePaths(store, sum)...)
		}
	}
	for _, unsettled := range conflict.All(state.Place) {
		entries = slices.AppendSeq(entries, maps.Values(unsettled.Pending.Before))
		entries = slices.AppendSeq(entries, maps.Values(unsettled.Pending.After))
	}
	needed = append(needed, neededBy(store, entries)...)
	cache.Touch(needed...)
	store.Sweep(ctx, withRecords(store, needed))
	// What fails is tried again tomorrow, and is no matter of this install.
	_ = origin.PruneGit(ctx, gitConfig(state.Place), entries, true)
}

// MarkUsed keeps what the entries need in the cache for a month from today.
func MarkUsed(store cache.Cache, entries []lockfile.Entry) { cache.Touch(neededBy(store, entries)...) }

// neededBy lists the files and folders of the cache from which entries are restored.
func neededBy(store cache.Cache, entries []lockfile.Entry) (paths []string) {
	for _, entry := range entries {
		paths = append(paths, treePaths(store, entry.Tree)...)
		paths = append(paths, treePaths(store, entry.AdaptedTree)...)
		paths = append(paths, origin.Cached(store, entry)...)
	}
	return paths
}

func treePaths(store cache.Cache, sum skill.Sum) []string {
	whole := wholeOf(store, sum)
	if whole == "" {
		return nil
	}
	return slices.Compact([]string{treePath(store, sum), treePath(store, whole)})
}

// withRecords adds the folders of small records, which no lock leads to and an offline install needs.
func withRecords(store cache.Cache, paths []string) map[string]bool {
	return project.SetOf(append(paths, store.Folder(cache.Verdicts), store.Folder(cache.Sigstore), store.Folder(cache.Artifacts)))
}

func gitConfig(p project.Place) origin.Config {
	return origin.Config{Cache: p.Cache, Network: origin.Network{Environ: p.Env.Environ}}
}
