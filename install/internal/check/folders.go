package check

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Kept returns patterns for the files in a source folder that belong to this machine.
// They are those of this project, of the user's own and of the one around the folder,
// and what counts as kept where a skill is installed. What cannot be read has none.
func (s *Store) Kept(dir string) (keep []string) {
	ctx := context.Background()
	dir = confine.Real(dir)
	for _, place := range s.placesAround(ctx, filepath.Dir(dir)) {
		patterns, _ := s.keepPatterns.Get(ctx, place.Dir, func() (map[string][]string, error) {
			if place.Dir == s.state.Dir {
				return s.state.KeepPatterns(s.keeping), nil
			}
			other, err := place.Read()
			if err != nil {
				return nil, err
			}
			return other.KeepPatterns(project.KeepChange{}), nil
		})
		keep = append(keep, patterns[dir]...)
	}
	inspector, err := target.NewInspector(ctx, filepath.Dir(dir), s, s.state.Env.Environ, s.state.Bounds)
	name := skill.Name(filepath.Base(dir))
	if err != nil || !slices.Contains(inspector.Recorded(), name) {
		return keep
	}
	installed, _ := inspector.InspectUnwanted(name, nil)
	return append(keep, git.Exactly(installed.Kept)...)
}

// placesAround returns this project, the user's own, and the one around a folder of skills.
func (s *Store) placesAround(ctx context.Context, dir string) []project.Place {
	places, _ := s.places.Get(ctx, dir, func() ([]project.Place, error) {
		places := []project.Place{s.state.Place}
		for _, global := range []bool{true, false} {
			if place, err := project.Find(project.Search{From: dir, Global: global, Environ: s.state.Env.Environ}); err == nil {
				places = append(places, place)
			}
		}
		return places, nil
	})
	return places
}

// released returns the patterns that editable skills are losing, in their own folders.
func (s *Store) released() (released []git.Private) {
	for name, patterns := range s.keeping.Drop {
		if entry := s.state.Locked().Skills[name]; entry.Editable {
			released = append(released, git.Private{Path: s.state.SourceFolder(entry), Patterns: patterns})
		}
	}
	return released
}

// CheckFolder reads the folder or zip of an entry as it is today, and returns what there
// is to say of it. It refuses an entry that pins a file which is no longer the skill's,
// as the first releases did with private and ignored ones. Of a commit it names only the pointers of Git LFS.
func (s *Store) CheckFolder(ctx context.Context, entry lockfile.Entry) (notes []string, _ error) {
	if entry.Commit != "" {
		return s.Origins.Pointers(ctx, entry.Upstream()), nil
	}
	mayRead := origin.TraitsOf(entry.Source).InPlace && s.state.CheckSource(entry, s.state.Locked()) == nil
	if !mayRead {
		return nil, nil
	}
	pinned, _ := s.Entries(entry.Tree)
	if len(pinned) == 0 && entry.Tree != "" {
		// A folder that no longer gives the locked files fails wherever they are needed.
		if tree, err := s.Unpatched(ctx, entry); err == nil {
			pinned = tree.Entries()
		}
	}
	entry.Tree = ""
	today, err := s.Origins.Read(ctx, entry)
	var strays []string
	for _, file := range pinned {
		// Where the folder is gone, only the name can tell.
		isSkills := !skill.IsPrivateName(path.Base(file.Path))
		if err == nil {
			_, isSkills = today.Tree.File(file.Path)
		}
		if !isSkills {
			strays = append(strays, file.Path)
		}
	}
	if len(strays) == 0 {
		return today.Notes, nil
	}
	message := report.List("the lock pins files that are private, ignored by git, or no longer in its folder", strays)
	return nil, report.About(entry.Name, report.Refusal(report.SourceChanged, message, report.Run("lock it without them, with", "update", entry.Name)))
}
