package project

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
)

// A record is what this user's cache remembers of a project.
type record struct {
	Dir string `json:"dir"`
	// Targets are the directories last installed to. One outside the project is
	// here only because the user named it, so it needs no consent again.
	Targets []string `json:"targets"`
}

func (p Place) record() record {
	known, _ := cache.Load[record](p.Cache, cache.Projects, p.Dir)
	return known
}

// consents is the data folder, since a consent must outlast the cache.
func (p Place) consents() cache.Cache { return cache.Cache{Dir: p.Env.DataDir} }

func (p Place) knownSources() []string {
	folders, _ := cache.Load[[]string](p.consents(), cache.Projects, p.Dir)
	return folders
}

// Remember notes the sources that the user has named, the project's directories,
// for pruning them once they are dropped, and the project itself, for pruning the
// cache. With only set, the directories noted earlier are forgotten.
func (s *State) Remember(dirs []string, only bool) error {
	if len(s.namedSources) > len(s.Stored.namedSources) {
		if err := cache.Store(s.consents(), cache.Projects, s.Dir, slices.Sorted(maps.Keys(s.namedSources))); err != nil {
			return err
		}
	}
	if !only {
		dirs = missing(slices.Concat(s.record().Targets, dirs), nil)
	}
	return cache.Store(s.Cache, cache.Projects, s.Dir, record{Dir: s.Dir, Targets: dirs})
}

// KnownLocks returns the locks of the projects that were installed with this cache.
// It skips a project that is gone or broken, which can fetch again.
func (p Place) KnownLocks() (locks []*lockfile.Lock) {
	records, _ := os.ReadDir(p.Cache.Folder(cache.Projects))
	for _, file := range records {
		var known record
		data, err := os.ReadFile(filepath.Join(p.Cache.Folder(cache.Projects), file.Name()))
		if err != nil || json.Unmarshal(data, &known) != nil || known.Dir == "" {
			continue
		}
		data, _ = confine.ReadFile(filepath.Join(known.Dir, lockfile.LockName), lockfile.MaxBytes)
		other := Place{Env: p.Env, Dir: known.Dir}
		if lock, err := lockfile.ParseLock(other.expanded(data)); err == nil {
			locks = append(locks, lock)
		}
	}
	return locks
}
