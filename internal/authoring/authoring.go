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
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/git"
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

// Find returns the skills at a path: a skill, a zip, a folder of skills, or any
// other file of a skill, which stands for the whole.
func Find(path string) ([]Skill, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &MissingError{path}
	}
	isFile := err == nil && !info.IsDir()
	found, err := source.Open(path)
	if isFile && errors.Is(err, skill.ErrNoSkill) {
		if main, inSkill := mainFileAbove(path); inSkill {
			return Find(main)
		}
	}
	return Labelled(path, found), err
}

// Touched returns the SKILL.md of each skill that holds one of the files, once.
// A file may have been deleted, and one that lies in no skill is passed over.
func Touched(files []string) (mainFiles []string) {
	for _, file := range files {
		main, inSkill := mainFileAbove(file)
		if !inSkill && discovery.IsMiscased(filepath.Base(file)) && exists(file) {
			// Its folder is checked, and fails for want of a SKILL.md.
			main, inSkill = filepath.Dir(file), true
		}
		if inSkill && !slices.Contains(mainFiles, main) {
			mainFiles = append(mainFiles, main)
		}
	}
	return mainFiles
}

// mainFileAbove returns the nearest SKILL.md at or above a path. It looks no
// higher than the top of a git checkout, since what lies above is another project.
func mainFileAbove(path string) (main string, found bool) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	for {
		for _, name := range []string{skill.MainFile, strings.ToLower(skill.MainFile)} {
			if exists(filepath.Join(absolute, name)) {
				return filepath.Join(path, name), true
			}
		}
		if git.IsTop(absolute) || absolute == filepath.Dir(absolute) {
			return "", false
		}
		absolute, path = filepath.Dir(absolute), filepath.Join(path, "..")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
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

// each gives one result for every skill at the paths, in their order. A path that
// holds none gets the result of unreadable, unless it does not exist at all.
func each[Result any](paths []string, check func(Skill) (Result, error), unreadable func(path string, err error) (Result, error)) ([]Result, error) {
	var jobs []func() (Result, error)
	seen := map[string]bool{}
	for _, path := range paths {
		skills, err := Find(path)
		if _, missing := errors.AsType[*MissingError](err); missing {
			return nil, err
		} else if err != nil {
			jobs = append(jobs, func() (Result, error) { return unreadable(path, err) })
		}
		for _, s := range skills {
			if !seen[s.Label] {
				jobs = append(jobs, func() (Result, error) { return check(s) })
			}
			seen[s.Label] = true
		}
	}
	results, errs := parallel.Map(jobs, runtime.GOMAXPROCS(0), func(job func() (Result, error)) (Result, error) { return job() })
	if slices.ContainsFunc(errs, func(err error) bool { return err != nil }) {
		return nil, errors.Join(errs...)
	}
	return results, nil
}
