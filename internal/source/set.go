package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/skill"
)

// A Set is the skills of one folder, zip or commit.
type Set struct {
	// Skills are those that lie in no other skill, sorted by path.
	Skills []*Found
	// Commit is "" unless the source is a git repository.
	Commit string

	files store
}

// A Choice is a skill that could have been meant.
type Choice struct {
	Name skill.Name // "" if the front matter gives none
	Path string     // "." for the top; [Set.Select] takes it
}

// A SeveralError reports that more than one skill could be meant.
type SeveralError struct {
	// Name is set when the choices are different skills of that one name.
	Name    skill.Name
	Choices []Choice
}

func (e *SeveralError) Error() string {
	if e.Name != "" {
		return fmt.Sprintf("%d skills with different files are named %q", len(e.Choices), e.Name)
	}
	return fmt.Sprintf("the source holds %d skills, and none was named", len(e.Choices))
}

// A NoSuchSkillError reports a name or path that no skill of the source has.
type NoSuchSkillError struct {
	Selector string
	Choices  []Choice
}

func (e *NoSuchSkillError) Error() string {
	return fmt.Sprintf("the source holds no skill with the name or path %q", e.Selector)
}

// At returns the skill in the folder at a slash path, which may lie inside
// another skill. Both "" and "." are the top.
func (s *Set) At(folder string) (*Found, error) {
	found, err := s.lookUp(folder)
	if err == nil && found == nil {
		err = s.noSuchSkill(cmp.Or(folder, "."))
	}
	return found, err
}

// lookUp is like At, but returns nil where there is no skill.
func (s *Set) lookUp(folder string) (*Found, error) {
	if folder = path.Clean(folder); folder == "." {
		folder = ""
	}
	if at, ok := slices.BinarySearchFunc(s.Skills, folder, func(f *Found, folder string) int { return strings.Compare(f.Path, folder) }); ok {
		return s.Skills[at], nil
	}
	root, ok, err := descend(s.files, top, folder)
	if !ok || root.kind != kindFolder {
		return nil, err
	}
	found := newFound(s.files, root)
	if _, err := found.mainEntry(); err != nil {
		if errors.Is(err, skill.ErrNoSkill) {
			err = nil
		}
		return nil, err
	}
	return found, nil
}

// Select returns the skill with a front matter name or at a path, or the only
// skill if the selector is "". Identical copies are one skill.
func (s *Set) Select(selector string) (*Found, error) {
	if selector == "" {
		return s.only()
	}
	folder := path.Clean(strings.ReplaceAll(selector, `\`, "/"))
	if skill.IsMainFile(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	atPath, err := s.lookUp(folder)
	if err != nil {
		return nil, err
	}
	// Text that can be a name is one, unless only the path settles it.
	if name, err := skill.ParseName(selector); err == nil && (atPath == nil || atPath.nameOrNone() != name) {
		named := distinct(slices.DeleteFunc(slices.Clone(s.Skills), func(f *Found) bool { return f.nameOrNone() != name }))
		switch {
		case len(named) == 1:
			return named[0], nil
		case len(named) > 1:
			return nil, &SeveralError{name, choices(named)}
		case atPath == nil:
			atPath = s.unnamedIn(selector)
		}
	}
	if atPath == nil {
		return nil, s.noSuchSkill(selector)
	}
	return cmp.Or(s.original(atPath), atPath), nil
}

// unnamedIn returns a skill whose name cannot be read, in a folder of that
// name: why it is unreadable helps more than hearing that it does not exist.
func (s *Set) unnamedIn(folder string) *Found {
	for _, found := range s.Skills {
		if found.Folder == folder && found.nameOrNone() == "" {
			return found
		}
	}
	return nil
}

func (s *Set) only() (*Found, error) {
	if len(s.Skills) == 1 {
		return s.Skills[0], nil
	}
	skills := distinct(s.originals())
	if len(skills) > 1 {
		return nil, &SeveralError{Choices: choices(skills)}
	}
	return skills[0], nil
}

// All returns every distinct skill, sorted by path. One whose name cannot be
// read is among them, for the caller to report.
func (s *Set) All() ([]*Found, error) {
	skills := distinct(s.originals())
	groups := byName(skills)
	for _, found := range skills {
		if name := found.nameOrNone(); name != "" && len(groups[name]) > 1 {
			return nil, &SeveralError{name, choices(groups[name])}
		}
	}
	return skills, nil
}

func (s *Set) noSuchSkill(selector string) error {
	return &NoSuchSkillError{selector, choices(distinct(s.originals()))}
}

func choices(skills []*Found) []Choice {
	list := make([]Choice, len(skills))
	for i, found := range skills {
		list[i] = Choice{found.nameOrNone(), cmp.Or(found.Path, ".")}
	}
	return list
}

func (f *Found) nameOrNone() skill.Name {
	name, _ := f.Name()
	return name
}
