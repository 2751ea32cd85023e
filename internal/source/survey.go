package source

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/skill"
)

// maxSurveyed bounds the entries looked at in one skill. Folders count, since
// a few git trees or links that name each other make billions of them.
const maxSurveyed = 10 * skill.MaxFiles

var (
	errTooManyBytes   = fmt.Errorf("%w: its files hold more than %d MiB", skill.ErrTooLarge, skill.MaxBytes>>20)
	errTooManyFiles   = fmt.Errorf("%w: it has more than %d files", skill.ErrTooLarge, skill.MaxFiles)
	errTooManyEntries = fmt.Errorf("%w: it has more than %d files and folders", skill.ErrTooLarge, maxSurveyed)
	errTooManyIgnores = fmt.Errorf("its %s and %s files have more than %d patterns or %d KiB", ignore.FileName, git.IgnoreFile, maxIgnorePatterns, maxIgnoreBytes>>10)
)

// An item is an entry under the path that it has in a skill.
type item struct {
	entry
	files  store
	inside string
	// through lists the links that were followed to get here. Past the first,
	// the entry's own path is one of the skill's surroundings.
	through []string
}

func (i item) child(e entry) item {
	return item{e, i.files, path.Join(i.inside, e.name()), i.through}
}

// An Omission is a link or a submodule whose content cannot be part of a skill.
type Omission struct {
	Path   string
	Reason string // a sentence without its subject, such as "is a link to ..."
}

func (o *Omission) Error() string { return fmt.Sprintf("%q %s", o.Path, o.Reason) }

// Unwrap gives the error that a path has wherever else it is unfit.
func (o *Omission) Unwrap() error { return &skill.PathError{Path: o.Path, Reason: o.Reason} }

// A survey sorts a skill's entries into what is packed and what is not.
type survey struct {
	of      *Found
	way     reading
	table   ignore.Folder
	kept    []item // holds no folder and no link
	leftOut []ignore.LeftOut
	omitted []Omission
	// gitignore gathers the skill's own rules where no checkout applies them, and is nil elsewhere.
	gitignore *ignore.Patterns

	seen, patterns, ignoreBytes int
	linkRules
}

func (f *Found) survey(way reading) (*survey, error) {
	table := f.table(way)
	s := &survey{of: f, way: way, table: table}
	if way == asItIs && table.Tracks == nil && table.Shipped == nil {
		s.gitignore = new(ignore.Patterns)
		s.table.Ignores = func(name string, isFolder bool) bool { return s.gitignore.Match(name, isFolder) }
	}
	return s, s.walk(f.item(f.root), nil, ignore.Verdict{})
}

func (s *survey) walk(folder item, patterns ignore.Patterns, verdict ignore.Verdict) error {
	entries, err := folder.files.list(folder.entry)
	if err != nil {
		return err
	}
	s.seen += weigh(entries)
	if s.seen > maxSurveyed {
		return errTooManyEntries
	}
	if s.gitignore != nil {
		rules, err := s.patternsIn(folder, entries, git.IgnoreFile, folder.inside)
		if err != nil {
			return err
		}
		*s.gitignore = append(*s.gitignore, ignore.Sparing(rules, skill.MainFile)...)
	}
	own, err := s.patternsIn(folder, entries, ignore.FileName, folder.inside)
	if err != nil {
		return err
	}
	patterns = slices.Concat(patterns, own)
	for _, e := range entries {
		if err := s.sort(folder.child(e), patterns, verdict); err != nil {
			return err
		}
	}
	return nil
}

// sort puts one item where it belongs, and whatever lies below it.
func (s *survey) sort(next item, patterns ignore.Patterns, above ignore.Verdict) error {
	verdict := s.judge(next, patterns, above)
	if verdict.LeftOut == "" && len(next.through) > 0 && s.withheld(next) != "" {
		verdict.LeftOut = "a link may not lead to it"
	}
	if verdict.LeftOut != "" {
		left := ignore.LeftOut{Path: next.inside, Reason: verdict.LeftOut}
		if next.kind == kindFolder {
			left.Path += "/"
		}
		s.leftOut = append(s.leftOut, left)
		return nil
	}
	if strings.Count(next.inside, "/") >= skill.MaxDepth {
		return &skill.PathError{Path: next.inside, Reason: tooDeep}
	}
	next, err := s.follow(next)
	if omission, ok := errors.AsType[*Omission](err); ok && !skill.IsMainFile(omission.Path) {
		s.omitted = append(s.omitted, *omission)
		return nil
	}
	switch {
	case err != nil:
		return err
	case next.kind == kindFolder:
		return s.walk(next, patterns, verdict)
	case len(s.kept) == skill.MaxFiles:
		return errTooManyFiles
	}
	s.kept = append(s.kept, next)
	return nil
}

// patternsIn reads the named ignore file among the entries of a folder. Its patterns
// match paths that start with base.
func (s *survey) patternsIn(folder item, entries []entry, name, base string) (ignore.Patterns, error) {
	at := slices.IndexFunc(entries, func(e entry) bool { return e.name() == name && e.kind != kindFolder })
	if at < 0 {
		return nil, nil
	}
	// Nothing of this file is copied here, so it may be one that packing leaves out.
	file, _, err := s.of.resolve(folder.child(entries[at]))
	if err != nil {
		return nil, err
	}
	data, err := readAll(file.files, file.entry, maxIgnoreBytes)
	if err != nil {
		return nil, err
	}
	patterns := ignore.Parse(base, data)
	s.ignoreBytes += len(data)
	s.patterns += len(patterns)
	if s.ignoreBytes > maxIgnoreBytes || s.patterns > maxIgnorePatterns {
		return nil, errTooManyIgnores
	}
	return patterns, nil
}
