package project

import (
	"context"
	"path/filepath"
	"slices"

	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// NameSource lets the manifest copy skills from a real path, from now on.
func (d *Draft) NameSource(folder string) {
	if !d.holds(folder) && !d.isNamed(folder) {
		d.namedSources[folder] = true
	}
}

func (p Place) holds(folder string) bool {
	_, outside := p.Bounds.Resolve(folder)
	return outside == nil
}

func (s *State) isNamed(folder string) bool {
	for above := folder; above != filepath.Dir(above); above = filepath.Dir(above) {
		if s.namedSources[above] {
			return true
		}
	}
	return slices.ContainsFunc(s.allowedDirs(), func(dir string) bool { return confine.Within(dir, folder) })
}

// CheckSource refuses a folder or zip outside the checkout that this user has not named.
// A stranger's manifest could otherwise have a private folder copied to where git commits it.
// What the stored lock pins by its hash passes, since whoever wrote that had the files already.
func (s *State) CheckSource(entry lockfile.Entry, lock *lockfile.Lock) error {
	isPinned := entry.Tree != "" && entry.Tree == s.Locked().Skills[entry.Name].Tree
	if !origin.TraitsOf(entry.Source).InPlace || isPinned || s.mayCopy(entry, lock, Names{}) {
		return nil
	}
	folder := s.locationOf(entry)
	return report.Refusal(report.NewSource, "its source "+folder+" is outside the project, and you have not named it here before",
		report.Pass("if its files may be copied into this project,", "--allow-folder", folder).Asking("Copy it into the project?"))
}

// mayCopy also takes the skills beside a named folder that it requires.
func (s *State) mayCopy(entry lockfile.Entry, lock *lockfile.Lock, seen Names) bool {
	if folder := s.locationOf(entry); s.isNamed(folder) || s.holds(folder) {
		return true
	}
	seen[entry.Name] = true
	requirers, _ := s.requirers.Get(context.Background(), lock, func() (map[skill.Name][]skill.Name, error) { return lock.Requirers(), nil })
	for _, name := range requirers[entry.Name] {
		parent := lock.Skills[name]
		if seen[name] || !origin.TraitsOf(parent.Source).InPlace {
			continue
		}
		isBeside := origin.KindOf(parent.Source).Sibling(parent, skill.Ref{Name: entry.Name}).Source == entry.Source
		if isBeside && !s.holds(s.locationOf(parent)) && s.mayCopy(parent, lock, seen) {
			return true
		}
	}
	return false
}

func (p Place) locationOf(entry lockfile.Entry) string {
	return confine.Real(p.Path(entry.Source.Location()))
}

// FolderGone reports an editable skill whose folder is no longer there.
func FolderGone(entry lockfile.Entry) error {
	return report.Failure(report.Gone, "it is gone from "+string(entry.Source),
		report.Run("put its folder back, or remove it with", "remove", entry.Name).Then(" and install it from where it is now"))
}
