// Package authoring starts skills, and checks the ones in a folder or zip
// before they are published.
package authoring

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A Skill is one that a path on the command line leads to.
type Skill struct {
	*source.Found
	// Label is its path as the user would type it.
	Label string
}

// A MissingError reports a path at which there is nothing.
type MissingError struct{ Path string }

func (e *MissingError) Error() string { return "the path " + e.Path + " does not exist" }

// Find returns the skills at a path: a skill, its SKILL.md, a zip, or a folder of skills.
func Find(path string) ([]Skill, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, &MissingError{path}
	}
	found, err := source.Open(path)
	return Labelled(path, found), err
}

// Labelled names skills that were found at a path.
func Labelled(path string, found []*source.Found) []Skill {
	if skill.IsMainFile(filepath.Base(path)) {
		path = filepath.Dir(path)
	}
	skills := make([]Skill, len(found))
	for i, f := range found {
		skills[i] = Skill{f, filepath.Join(path, filepath.FromSlash(f.Path))}
	}
	return skills
}

// each gives a result for every skill at the paths, in their order. A path that
// holds none gets the result of unreadable, unless it does not exist at all.
func each[Result any](paths []string, check func(Skill) (Result, error), unreadable func(path string, err error) (Result, error)) ([]Result, error) {
	var jobs []func() (Result, error)
	for _, path := range paths {
		skills, err := Find(path)
		if _, missing := errors.AsType[*MissingError](err); missing {
			return nil, err
		} else if err != nil {
			jobs = append(jobs, func() (Result, error) { return unreadable(path, err) })
		}
		for _, s := range skills {
			jobs = append(jobs, func() (Result, error) { return check(s) })
		}
	}
	results, errs := parallel.Map(jobs, runtime.GOMAXPROCS(0), func(job func() (Result, error)) (Result, error) { return job() })
	if slices.ContainsFunc(errs, func(err error) bool { return err != nil }) {
		return nil, errors.Join(errs...)
	}
	return results, nil
}
