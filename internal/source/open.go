package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/skill"
)

// maxSearched bounds the search for skills. A few git trees that name each other
// make billions of folders.
const maxSearched = 1_000_000

// OpenSet returns the skills at a path: a skill's folder, its SKILL.md, an archive, or
// a folder that holds skills at any depth. Finding none is an [*EmptyError]. It serves
// authors, so a folder whose SKILL.md is in the wrong case is a skill that cannot be read.
func (f *Folders) OpenSet(path string) (*Set, error) {
	files, err := f.storeAt(path)
	if err != nil {
		return nil, err
	}
	set, err := strictSet(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, found := range set.miscased {
		data, err := readAll(files, found.main, skill.MaxBytes)
		if err == nil && discovery.HasFrontMatter(data) {
			set.Skills = append(set.Skills, found)
		}
	}
	slices.SortFunc(set.Skills, byPath)
	return set, nil
}

// Browse is like [Folders.OpenSet], for installing: the set may be empty, as that of a
// marketplace is whose plugins are elsewhere, and a zip may hold any link.
func (f *Folders) Browse(ctx context.Context, path string) (*Set, error) {
	files, err := f.storeAt(path)
	if err != nil {
		return nil, err
	}
	set, err := newSet(files, ctx.Err)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

func strictSet(files store) (*Set, error) {
	if inArchive, ok := files.(*archive); ok {
		if err := inArchive.checkLinks(); err != nil {
			return nil, err
		}
	}
	set, err := newSet(files, context.Background().Err)
	if err != nil {
		return nil, err
	}
	return set, set.CheckNotEmpty()
}

func (f *Folders) storeAt(path string) (store, error) {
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
		return disk{absolute, f}, nil
	case skill.IsMainFile(filepath.Base(absolute)):
		return disk{filepath.Dir(absolute), f}, nil
	case !info.Mode().IsRegular():
		return nil, &skill.PathError{Path: path, Reason: specialFile}
	}
	files, err := archiveOnDisk(absolute, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return files, nil
}

// newSet finds the skills of a store. It ends early when stop returns an error.
func newSet(files store, stop func() error) (*Set, error) {
	s := &search{files: files, stop: stop}
	if err := s.walk(top); err != nil {
		return nil, err
	}
	s.addLinked()
	slices.SortFunc(s.found, byPath)
	return &Set{Skills: s.found, miscased: s.miscased, files: files, empty: s.empty}, nil
}

func byPath(a, b *Found) int { return strings.Compare(a.Path, b.Path) }

// An EmptyError reports a source without a skill. It wraps [skill.ErrNoSkill].
type EmptyError struct {
	// NearMiss says what came close to being one, or is "".
	NearMiss string
	// HasConfig is set for a config.json at the top, which some hosts take in place of SKILL.md.
	HasConfig bool
}

func (e *EmptyError) Error() string {
	if e.NearMiss == "" {
		return skill.ErrNoSkill.Error()
	}
	return skill.ErrNoSkill.Error() + ": " + e.NearMiss
}

func (e *EmptyError) Unwrap() error { return skill.ErrNoSkill }

// CheckNotEmpty returns an [*EmptyError] if the set has no skill.
func (s *Set) CheckNotEmpty() error {
	if len(s.Skills) > 0 {
		return nil
	}
	return &s.empty
}

// A search finds the skills that lie in no other skill.
type search struct {
	files    store
	stop     func() error
	found    []*Found
	linked   []*Found
	miscased []*Found
	seen     int
	empty    EmptyError
}

func (s *search) walk(folder entry) error {
	if err := s.stop(); err != nil {
		return err
	}
	entries, err := s.files.list(folder)
	if err != nil {
		return err
	}
	s.seen += weigh(entries)
	if s.seen > maxSearched {
		return fmt.Errorf("there are more than %d files and folders to search: name the skill's folder", maxSearched)
	}
	if main, isSkill := mainFile(entries); isSkill {
		s.found = append(s.found, newFound(s.files, folder, main))
		return nil
	}
	for _, e := range entries {
		main, linksToSkill := linkedSkill(s.files, e)
		switch name := strings.ToLower(e.name()); {
		case isClutter(e), strings.Count(e.path, "/") >= skill.MaxDepth:
		case e.kind == kindFolder:
			if err := s.walk(e); err != nil {
				return err
			}
		case linksToSkill:
			s.linked = append(s.linked, newFound(s.files, entry{path: e.path, kind: kindFolder}, main))
		case e.kind == kindSubmodule:
			s.empty.NearMiss = fmt.Sprintf("%q %s", e.path, isSubmodule)
		case name == "config.json" && folder == top:
			s.empty.HasConfig = true
		case name == "skill.md" || name == "skills.md" || name == "skill.md.txt":
			s.empty.NearMiss = fmt.Sprintf("%q is not named exactly so", e.path)
			if discovery.IsMiscased(e.name()) {
				s.miscased = append(s.miscased, newFound(s.files, folder, e))
			}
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
