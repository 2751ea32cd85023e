package check

import (
	"context"

	"skillpkg/install/internal/project"
	"skillpkg/internal/cache"
	"skillpkg/internal/origin"
	"skillpkg/lockfile"
)

// CleanCache empties the user's cache, or with prune set keeps what the locks
// of the projects installed on this machine need. It waits for running
// installs, and returns the bytes freed.
func CleanCache(ctx context.Context, p project.Place, prune bool, warn func(message string)) (int64, error) {
	var thinned int64
	freed, err := p.Cache.Clean(ctx, func() (map[string]bool, error) {
		keep := map[string]bool{}
		if !prune {
			return keep, nil
		}
		for _, kind := range []cache.Kind{cache.Verdicts, cache.Sigstore, cache.Artifacts} {
			keep[p.Cache.Folder(kind)] = true
		}
		var entries []lockfile.Entry
		for _, lock := range p.KnownLocks() {
			for _, entry := range lock.Skills {
				entries = append(entries, entry)
				keep[p.Cache.Path(cache.Trees, string(entry.Tree))] = true
				keep[p.Cache.Path(cache.Trees, string(entry.AdaptedTree))] = true
				for _, path := range origin.Cached(p.Cache, entry) {
					keep[path] = true
				}
			}
		}
		before := p.Cache.Size()
		err := origin.PruneGit(ctx, origin.Config{Cache: p.Cache, Network: origin.Network{Environ: p.Env.Environ}}, entries)
		thinned = max(before-p.Cache.Size(), 0)
		return keep, err
	}, func() { warn("waiting for running installs to finish") })
	return freed + thinned, err
}
