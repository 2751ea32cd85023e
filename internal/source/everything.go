package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"skillpkg/skill"
)

// Everything returns the skill's files, sorted, with those that packing leaves
// out, except .git. What cannot be read, or lies past the limits of one skill,
// is in unread with the reason. It fails only if the folder cannot be listed.
func (f *Found) Everything() (files []skill.File, unread map[string]string, err error) {
	all, err := f.sweep()
	if err != nil {
		return nil, nil, err
	}
	for i, file := range all.files {
		all.files[i].Executable = file.Executable || bytes.HasPrefix(file.Data, []byte("#!"))
	}
	// SKILL.md, which is read first, is judged as it would be installed.
	if len(all.files) > 0 && skill.IsMainFile(all.files[0].Path) {
		if tree, err := skill.NewTree(all.files[:1]); err == nil {
			all.files[0] = tree.Files()[0]
		}
	}
	return sortedFiles(all.files), all.unread, nil
}

// Published returns the same files as [Found.Everything], but exactly as their
// author has them, for checking a signature. What cannot be read is an error.
func (f *Found) Published() ([]skill.File, error) {
	all, err := f.sweep()
	if err != nil {
		return nil, err
	}
	if len(all.unread) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(all.unread)))
		return nil, &skill.PathError{Path: name, Reason: all.unread[name]}
	}
	return sortedFiles(all.files), nil
}

func sortedFiles(files []skill.File) []skill.File {
	slices.SortFunc(files, func(a, b skill.File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// A sweep reads whatever it can of a folder.
type sweep struct {
	links  *survey
	files  []skill.File
	unread map[string]string
	litter []item
	room   int64
	seen   int
}

func (f *Found) sweep() (*sweep, error) {
	if err := prefetch(f.files, []*Found{f}); err != nil {
		return nil, err
	}
	all := &sweep{links: &survey{of: f, way: byNamesAlone}, unread: map[string]string{}, room: skill.MaxBytes}
	if err := all.visit(f.item(f.root)); err != nil {
		return nil, err
	}
	// Litter comes last, so that it cannot use up the limits.
	for len(all.litter) > 0 {
		next := all.litter[0]
		all.litter = all.litter[1:]
		all.take(next)
	}
	return all, nil
}

func (s *sweep) visit(folder item) error {
	entries, err := folder.files.list(folder.entry)
	if err != nil {
		return err
	}
	s.seen += weigh(entries)
	main, hasMain := mainFile(entries)
	if hasMain {
		s.take(folder.child(main))
	}
	for _, e := range entries {
		next := folder.child(e)
		switch {
		case e.name() == ".git", e == main:
		case len(next.through) > 0 && s.links.withheld(next) != "":
		case isClutter(e):
			s.litter = append(s.litter, next)
		default:
			s.take(next)
		}
	}
	return nil
}

func (s *sweep) take(next item) {
	switch {
	case len(s.files) >= skill.MaxFiles || next.kind != kindFile && s.seen > maxSurveyed:
		s.unread[next.inside] = fmt.Sprintf("lies past the limit of %d files", skill.MaxFiles)
	case strings.Count(next.inside, "/") >= skill.MaxDepth:
		s.unread[next.inside] = tooDeep
	default:
		if err := s.read(next); err != nil {
			s.unread[next.inside] = reasonUnread(err)
		}
	}
}

func (s *sweep) read(next item) error {
	next, err := s.links.follow(next)
	if err != nil {
		return err
	}
	if next.kind == kindFolder {
		return s.visit(next)
	}
	data, err := readWithin(next.files, next.entry, &s.room)
	if err != nil {
		return err
	}
	s.files = append(s.files, skill.File{Path: next.inside, Data: data, Executable: next.executable})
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
