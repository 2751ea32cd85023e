package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"skillpkg/skill"
)

// Everything returns the skill's files, sorted, with those that packing leaves
// out, except .git. What cannot be read, or lies past the limits of one skill,
// is in unread with the reason. It fails only if the folder cannot be listed.
func (f *Found) Everything() (files []skill.File, unread map[string]string, err error) {
	entries, err := f.files.list(f.root)
	if err != nil {
		return nil, nil, err
	}
	all := &sweep{of: f, unread: map[string]string{}, room: skill.MaxBytes}
	all.visit(entries)
	// Litter comes last, so that it cannot use up the limits.
	for len(all.litter) > 0 {
		next := all.litter[0]
		all.litter = all.litter[1:]
		all.take(next)
	}
	slices.SortFunc(all.files, func(a, b skill.File) int { return strings.Compare(a.Path, b.Path) })
	return all.files, all.unread, nil
}

// A sweep reads whatever it can of a folder.
type sweep struct {
	of     *Found
	files  []skill.File
	unread map[string]string
	litter []entry
	room   int64
	seen   int
}

func (s *sweep) visit(entries []entry) {
	s.seen += weigh(entries)
	main, _ := mainFile(entries)
	if main.path != "" {
		s.take(main)
	}
	for _, e := range entries {
		switch {
		case e.name() == ".git", e == main:
		case isLitter(e):
			s.litter = append(s.litter, e)
		default:
			s.take(e)
		}
	}
}

func (s *sweep) take(e entry) {
	name := s.of.inside(e)
	var err error
	switch {
	case len(s.files) >= skill.MaxFiles || e.kind == kindFolder && s.seen > maxSurveyed:
		s.unread[name] = fmt.Sprintf("lies past the limit of %d files", skill.MaxFiles)
	case strings.Count(name, "/") >= skill.MaxDepth:
		s.unread[name] = tooDeep
	case e.kind == kindFolder:
		var entries []entry
		entries, err = s.of.files.list(e)
		s.visit(entries)
	default:
		err = s.read(name, e)
	}
	if err != nil {
		s.unread[name] = reasonUnread(err)
	}
}

func (s *sweep) read(name string, e entry) error {
	e, err := s.of.follow(e)
	if err != nil {
		return err
	}
	data, err := readAll(s.of.files, e, s.room)
	if err != nil {
		return err
	}
	s.room -= int64(len(data))
	file := skill.File{Path: name, Data: data, Executable: e.executable || bytes.HasPrefix(data, []byte("#!"))}
	// SKILL.md is judged as it would be installed.
	if skill.IsMainFile(name) && len(s.files) == 0 {
		if tree, err := skill.NewTree([]skill.File{file}); err == nil {
			file = tree.Files()[0]
		}
	}
	s.files = append(s.files, file)
	return nil
}

func reasonUnread(err error) string {
	if unfit, ok := errors.AsType[*skill.PathError](err); ok {
		return unfit.Reason
	}
	if errors.Is(err, skill.ErrTooLarge) {
		return fmt.Sprintf("lies past the limit of %d MiB", skill.MaxBytes>>20)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return "cannot be read: " + err.Error()
}
