package install

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"skillpkg/internal/cache"
	"skillpkg/lockfile"
)

// CleanCache empties the user's cache, or with prune set keeps what the locks
// of the projects installed on this machine need. It waits for running
// installs, and returns the bytes freed.
func (p *Project) CleanCache(ctx context.Context, prune bool) (int64, error) {
	// Otherwise a project that has installed would wait for itself.
	if p.releaseCache != nil {
		p.releaseCache()
	}
	p.cacheUse, p.releaseCache = sync.Once{}, nil
	return p.cache.Clean(ctx, func() (map[string]bool, error) {
		keep := map[string]bool{}
		if !prune {
			return keep, nil
		}
		for _, kind := range []cache.Kind{cache.Verdicts, cache.Sigstore, cache.Artifacts} {
			keep[p.cache.Folder(kind)] = true
		}
		for _, lock := range p.knownLocks() {
			for _, entry := range lock.Skills {
				p.keepEntry(keep, entry)
			}
		}
		return keep, nil
	}, func() { p.options.Warn("waiting for running installs to finish") })
}

// knownLocks skips a project that is gone or broken: it can fetch again.
func (p *Project) knownLocks() (locks []*lockfile.Lock) {
	records, _ := os.ReadDir(p.cache.Folder(cache.Projects))
	for _, file := range records {
		var record projectRecord
		data, err := os.ReadFile(filepath.Join(p.cache.Folder(cache.Projects), file.Name()))
		if err != nil || json.Unmarshal(data, &record) != nil || record.Dir == "" {
			continue
		}
		data, _ = os.ReadFile(filepath.Join(record.Dir, lockfile.LockName))
		if lock, err := lockfile.ParseLock(data); err == nil {
			locks = append(locks, lock)
		}
	}
	return locks
}

func (p *Project) keepEntry(keep map[string]bool, entry lockfile.Entry) {
	keep[p.cache.Path(cache.Trees, string(entry.Tree))] = true
	if entry.Commit != "" {
		keep[p.git.Dir(entry.Source, entry.Commit)] = true
	}
	remembered, _ := cache.Load[[]string](p.cache, cache.Artifacts, entry.Digest)
	for _, digest := range slices.Concat(entry.Layers, entry.Signatures, remembered) {
		keep[p.cache.Path(cache.Blobs, digest)] = true
	}
	// A manifest leads to its config, and an index to further manifests.
	named := regexp.MustCompile(`"digest":\s*"(sha256:[0-9a-f]{64})"`)
	for queue := []string{entry.Digest}; len(queue) > 0; queue = queue[1:] {
		if path := p.cache.Path(cache.Blobs, queue[0]); !keep[path] {
			keep[path] = true
			data, _ := p.cache.Blob(queue[0])
			for _, match := range named.FindAllSubmatch(data, -1) {
				queue = append(queue, string(match[1]))
			}
		}
	}
}
