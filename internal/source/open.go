package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/skill"
)

// maxSearched bounds the search for skills. A few git trees that name each other
// make billions of folders.
const maxSearched = 1_000_000

// Open returns the skills at a path, sorted: a skill's folder, its SKILL.md, a
// zip, or a folder that holds skills at any depth. Finding none is an error
// that wraps [skill.ErrNoSkill].
func Open(path string) ([]*Found, error) {
	set, err := OpenSet(path)
	if err != nil {
		return nil, err
	}
	return set.Skills, nil
}

// OpenSet is like [Open], but returns a set to choose from.
func OpenSet(path string) (*Set, error) {
	files, err := storeAt(path)
	if err != nil {
		return nil, err
	}
	set, err := newSet(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

func storeAt(path string) (store, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return disk(absolute), nil
	case skill.IsMainFile(filepath.Base(absolute)):
		return disk(filepath.Dir(absolute)), nil
	case !info.Mode().IsRegular():
		return nil, &skill.PathError{Path: path, Reason: specialFile}
	}
	files, err := openZip(absolute, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return files, nil
}

func newSet(files store) (*Set, error) {
	s := &search{files: files}
	if err := s.walk(top); err != nil {
		return nil, err
	}
	s.addLinked()
	if len(s.found) == 0 {
		if s.nearMiss != "" {
			return nil, fmt.Errorf("%w: %s", skill.ErrNoSkill, s.nearMiss)
		}
		return nil, skill.ErrNoSkill
	}
	slices.SortFunc(s.found, func(a, b *Found) int { return strings.Compare(a.Path, b.Path) })
	return &Set{Skills: s.found, files: files}, nil
}

// A search finds the skills that lie in no other skill.
type search struct {
	files    store
	found    []*Found
	linked   []*Found
	seen     int
	nearMiss string
}

func (s *search) walk(folder entry) error {
	entries, err := s.files.list(folder)
	if err != nil {
		return err
	}
	if s.seen += weigh(entries); s.seen > maxSearched {
		return fmt.Errorf("there are more than %d files and folders to search: name the skill's folder", maxSearched)
	}
	if _, isSkill := mainFile(entries); isSkill {
		s.found = append(s.found, newFound(s.files, folder))
		return nil
	}
	for _, e := range entries {
		switch name := strings.ToLower(e.name()); {
		case isLitter(e), strings.Count(e.path, "/") >= skill.MaxDepth:
		case e.kind == kindFolder:
			if err := s.walk(e); err != nil {
				return err
			}
		case linksToSkill(s.files, e):
			s.linked = append(s.linked, newFound(s.files, entry{path: e.path, kind: kindFolder}))
		case e.kind == kindSubmodule:
			s.nearMiss = fmt.Sprintf("%q %s", e.path, e.fault())
		case name == "config.json" && s.nearMiss == "" && !strings.Contains(e.path, "/"):
			s.nearMiss = "if config.json describes the skill, `skillpkg new --from DIR` writes the missing file"
		case name == "skill.md" || name == "skills.md" || name == "skill.md.txt":
			s.nearMiss = fmt.Sprintf("%q is not named exactly so", e.path)
		}
	}
	return nil
}

// addLinked adds the skills that were found only through a link.
func (s *search) addLinked() {
	if len(s.linked) == 0 {
		return
	}
	known, direct := map[string]bool{}, len(s.found)
	for i, found := range slices.Concat(s.found, s.linked) {
		resolved, err := filepath.EvalSymlinks(found.Dir)
		if i >= direct && err == nil && !known[resolved] {
			s.found = append(s.found, found)
		}
		known[resolved] = true
	}
}
