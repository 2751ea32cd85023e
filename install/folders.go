package install

import (
	"fmt"
	"slices"

	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An UnnamedFolderError reports a source outside the project's checkout that this
// user has not named. A stranger's manifest could otherwise have a private folder
// copied to where git commits it. [Request.AllowFolders] names it.
type UnnamedFolderError struct {
	Dir string
}

func (e *UnnamedFolderError) Error() string {
	return fmt.Sprintf("its source %s is outside the project, and you have not named it here before", e.Dir)
}

// namedFolders returns the real paths of the sources outside the project that a
// request names, or adds beside those.
func namedFolders(here place, request Request, d *draft) (folders []string) {
	for _, typed := range request.AllowFolders {
		folders = append(folders, here.typedPath(typed))
	}
	// What a migration adds was named by another tool's file, which may be a stranger's.
	if request.Choose.settled != nil {
		return folders
	}
	for _, ref := range request.Add {
		if traitsOf(ref.Source).InPlace {
			folders = append(folders, confine.Real(confine.From(here.workDir, ref.Source.Location())))
		}
	}
	for name, ref := range d.added {
		if _, wasListed := d.before.manifest.Skills[name]; !wasListed && traitsOf(ref.Source).InPlace {
			folders = append(folders, confine.Real(here.path(ref.Source.Location())))
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool {
		_, outside := here.bounds.Resolve(folder)
		return outside == nil
	})
}

// knownSources returns the folders that the user has named for a project. They are
// noted in the data folder, since a consent must outlast the cache.
func knownSources(here place) []string {
	folders, _ := cache.Load[[]string](cache.Cache{Dir: here.env.dataDir}, cache.Projects, here.dir)
	return folders
}

func rememberSources(here place, folders []string) error {
	if len(folders) == 0 {
		return nil
	}
	all := slices.Concat(knownSources(here), folders)
	slices.Sort(all)
	return cache.Store(cache.Cache{Dir: here.env.dataDir}, cache.Projects, here.dir, slices.Compact(all))
}

// sourceBounds says which folders may be copied into a project.
type sourceBounds struct {
	place place
	// named are the folders that the user has named, now or earlier, or allows anywhere.
	named []string
	old   *lockfile.Lock
}

func (p *Project) sourceBounds(old *lockfile.Lock) sourceBounds {
	named := slices.Concat(knownSources(p.place), p.directories(nil).allowed)
	return sourceBounds{place: p.place, named: named, old: old}
}

// check lets pass what the old lock pins by its hash, since whoever wrote that
// had the files already.
func (b sourceBounds) check(entry lockfile.Entry, lock *lockfile.Lock) error {
	isPinned := entry.Tree != "" && entry.Tree == b.old.Skills[entry.Name].Tree
	if !traitsOf(entry.Source).InPlace || isPinned || b.allows(entry, lock, names{}) {
		return nil
	}
	return &UnnamedFolderError{b.folderOf(entry)}
}

func (b sourceBounds) folderOf(entry lockfile.Entry) string {
	return confine.Real(b.place.path(entry.Source.Location()))
}

// allows also takes the skills beside a named folder that it requires.
func (b sourceBounds) allows(entry lockfile.Entry, lock *lockfile.Lock, seen names) bool {
	if _, err := b.place.bounds.And(b.named...).Resolve(b.folderOf(entry)); err == nil {
		return true
	}
	seen[entry.Name] = true
	return slices.ContainsFunc(requirers(lock)[entry.Name], func(name skill.Name) bool {
		parent := lock.Skills[name]
		_, outside := b.place.bounds.Resolve(b.folderOf(parent))
		isBeside := traitsOf(parent.Source).InPlace && entry.Source == siblingOf(parent, entry.Name)
		return isBeside && outside != nil && !seen[name] && b.allows(parent, lock, seen)
	})
}
