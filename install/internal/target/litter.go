package target

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// isInPackages reports whether a path is, or lies in, a .venv or a node_modules.
func isInPackages(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), ignore.HoldsPackages)
}

// formerSource is where the files in the folder came from, as far as is known.
func (w Want) formerSource(recorded record) skill.Source {
	return cmp.Or(recorded.Source, w.FormerSource, w.Source)
}

// changesHands reports whether a folder passes to or from a plugin, as when a skill comes that has the same name.
func (w Want) changesHands(recorded record) bool {
	return recorded.Source != "" && w.Tree != "" && recorded.Plugin != w.Plugin
}

// shedsPrivate reports whether what is private to a folder, and may hold keys, was another source's or plugin's.
func (w Want) shedsPrivate(recorded record) bool {
	former := w.formerSource(recorded)
	// An absolute path changes by itself when a home folder is moved.
	homeMoved := w.FormerSource == w.Source && filepath.IsAbs(string(w.Source)) && filepath.IsAbs(string(former))
	changesSource := !former.Same(w.Source) && !homeMoved
	isAnothers := changesSource || w.changesHands(recorded)
	return isAnothers && w.Tree != "" && !w.Disabled && !w.TakesKept
}

func (w Want) shedsKept(recorded record, found *folder) bool {
	return w.shedsPrivate(recorded) && len(found.kept) > 0
}

func (s *step) shedsKept() bool { return s.want.shedsKept(s.before, s.found) }

// incoming lists the wanted files by which a folder is read. Packages that only
// the new version ships are not among them: those in the folder are the user's.
func (s *step) incoming() []stamped {
	if !s.ours() {
		return s.wanted
	}
	return slices.DeleteFunc(slices.Clone(s.wanted), func(file stamped) bool { return isInPackages(file.Path) })
}

// replacesStrangeLitter is true where skillpkg never put the skill, so that
// running it cannot have left the litter.
func (s *step) replacesStrangeLitter() bool {
	return s.action == write && !s.ours() && s.found.sum == "" && len(s.found.litter) > 0
}

// packages sorts what the user installed into a folder that is replaced. The
// staying paths go into the new folder, and the lost ones must be archived.
func (s *step) packages() (staying, lost []string) {
	if s.action != write || len(s.found.litter) == 0 {
		return nil, nil
	}
	files, folders := map[string]bool{}, map[string]bool{}
	for _, file := range s.files {
		// The file system may not tell one case from the other.
		name := strings.ToLower(file.Path)
		files[name] = true
		slash.AddFolders(folders, name)
	}
	isAnothers := s.want.formerSource(s.before) != s.want.Source || s.want.changesHands(s.before)
	startsAfresh := s.forced || s.replacesStrangeLitter() || isAnothers
	for _, name := range s.found.litter {
		taken := folders[strings.ToLower(name)] || coveredBy(files, strings.ToLower(name))
		switch {
		case !isInPackages(name):
		case startsAfresh || taken:
			lost = append(lost, name)
		default:
			staying = append(staying, name)
		}
	}
	return staying, lost
}

// dropStrangeBytecode deletes Python's caches from the folders that are adopted.
// Nothing shows that they were made from the checked files, and Python would run them.
func (tx *transaction) dropStrangeBytecode(d *plannedDir) error {
	for _, s := range d.steps {
		adopted := !s.ours() && (s.action == keep || s.action == keepEdited)
		if !adopted {
			continue
		}
		for _, name := range s.found.litter {
			if !ignore.IsBytecodeCache(path.Base(name)) {
				continue
			}
			err := tx.do("drop bytecode", func() error { return atomicfs.RemoveAll(filepath.Join(s.found.path, name)) })
			if err != nil {
				return report.About(s.name, fmt.Errorf("its folder holds bytecode that no lock covers: %w", err))
			}
		}
	}
	return nil
}
