package project

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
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

// ArchiveDir holds the user's files that an install has displaced.
func (p Place) ArchiveDir() string { return filepath.Join(p.Env.DataDir, "displaced") }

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

// A Known project is one that was installed with this cache. Whatever of it is gone
// or cannot be read counts as empty.
type Known struct {
	place   Place
	targets []string
}

// KnownProjects returns them all, this one too.
func (p Place) KnownProjects() (projects []Known) {
	records, _ := os.ReadDir(p.Cache.Folder(cache.Projects))
	for _, file := range records {
		var known record
		data, err := os.ReadFile(filepath.Join(p.Cache.Folder(cache.Projects), file.Name()))
		if err == nil && json.Unmarshal(data, &known) == nil && known.Dir != "" {
			projects = append(projects, Known{Place{Env: p.Env, Dir: known.Dir}, known.Targets})
		}
	}
	return projects
}

// LockedEntries returns those of the project's lock, and of both sides of a git conflict.
func (k Known) LockedEntries() []lockfile.Entry {
	data, _ := confine.ReadFile(k.place.Path(lockfile.LockName), lockfile.MaxBytes)
	return k.entriesIn(data)
}

// EntriesOfUndo returns those of the lock that an undo would put back.
func (k Known) EntriesOfUndo() []lockfile.Entry {
	// The record outlasts its project.
	if !confine.Exists(k.place.Dir) {
		return nil
	}
	noted, _ := cache.Load[lastChange](k.place.consents(), lastChanges, k.place.Dir)
	for _, file := range noted.Files {
		if file.Name == lockfile.LockName {
			return k.entriesIn(file.Before)
		}
	}
	return nil
}

func (k Known) entriesIn(data []byte) []lockfile.Entry {
	stored := parseLock(k.place.expanded(data), nil, &lockfile.Manifest{})
	return slices.AppendSeq(stored.lock.Sorted(), maps.Values(stored.otherSide))
}

// WrittenTrees returns the hashes of what was last written to the project's directories.
func (k Known) WrittenTrees(ctx context.Context) (sums []skill.Sum) {
	for _, dir := range k.targets {
		inspector, err := target.NewInspector(ctx, dir, nil, k.place.Env.Environ, k.place.Bounds)
		if err != nil {
			continue
		}
		for _, name := range inspector.Recorded() {
			sums = append(sums, inspector.Written(name))
		}
	}
	return sums
}
