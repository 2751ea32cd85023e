// Package authoring starts skills, and checks the ones in a folder or zip
// before they are published.
package authoring

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/discovery"
	"skillpkg/internal/git"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A Skill is one that a path on the command line leads to.
type Skill struct {
	*source.Found
	// Label is its path as the user would type it.
	Label string
	// Set is the folder or zip in which it was found.
	Set *source.Set
}

// Sibling returns the skill of a name that lies beside this one.
func (s Skill) Sibling(folders *source.Folders, name skill.Name) (sibling Skill, err error) {
	sibling = Skill{Label: filepath.Join(s.Label, "..", string(name)), Set: s.Set}
	folder := path.Join(s.Path, "..", string(name))
	if s.Dir != "" {
		folder = ""
		if sibling.Set, err = folders.OpenSet(filepath.Join(s.Dir, "..", string(name))); err != nil {
			return Skill{}, err
		}
	}
	sibling.Found, err = sibling.Set.At(folder)
	return sibling, err
}

// A Choice is what the author of a folder or zip means by its path.
type Choice struct {
	Set   *source.Set
	Taken []Skill
	// PassedOver gives the skills that are taken only when they are named, by the reason.
	PassedOver map[discovery.Reason][]Skill
}

// Choose returns the skills that a reference means in the folder or zip at a path.
// With all set, those below a skill at the top count too.
func Choose(ctx context.Context, folders *source.Folders, path string, ref skill.Ref, all bool) (Choice, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Choice{}, report.Failure(report.Usage, "the path "+path+" does not exist")
	}
	set, err := folders.OpenSet(path)
	if err != nil {
		return Choice{}, err
	}
	selection, err := discovery.Choose(ctx, set, ref, discovery.Query{Authored: true, All: all})
	if err != nil {
		return Choice{}, fmt.Errorf("%s: %w", path, err)
	}
	choice := Choice{Set: set, PassedOver: map[discovery.Reason][]Skill{}}
	for _, taken := range selection.Taken {
		found, err := set.At(taken.Path)
		if err != nil {
			return Choice{}, err
		}
		choice.Taken = append(choice.Taken, labelled(path, set, found))
	}
	for _, offer := range selection.PassedOver {
		found, err := set.At(offer.Path)
		if err != nil {
			return Choice{}, err
		}
		choice.PassedOver[offer.PassedOver] = append(choice.PassedOver[offer.PassedOver], labelled(path, set, found))
	}
	return choice, nil
}

// labelled names a skill that was found at a path.
func labelled(path string, set *source.Set, found *source.Found) Skill {
	if skill.IsMainFile(filepath.Base(path)) {
		path = filepath.Dir(path)
	}
	return Skill{found, filepath.Join(path, filepath.FromSlash(found.Path)), set}
}

// find returns the skills to check at a path: a skill, a zip, a folder of skills,
// or any other file of a skill, which stands for the whole. Beside those that a
// push takes, it has all that lie in no other skill, since each can be named.
func find(folders *source.Folders, path string) ([]Skill, error) {
	choice, err := Choose(context.Background(), folders, path, skill.Ref{}, false)
	if errors.Is(err, skill.ErrNoSkill) && !confine.IsDir(path) {
		if main, inSkill := mainFileAbove(path); inSkill {
			return find(folders, main)
		}
	}
	if err != nil {
		return nil, err
	}
	skills := choice.Taken
	for _, found := range choice.Set.Skills {
		skills = append(skills, labelled(path, choice.Set, found))
	}
	slices.SortFunc(skills, func(a, b Skill) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(skills), nil
}

// Touched returns the SKILL.md of each skill that holds one of the files, once.
// A file may have been deleted, and one that lies in no skill is passed over.
func Touched(files []string) (mainFiles []string) {
	for _, file := range files {
		main, inSkill := mainFileAbove(file)
		if !inSkill && discovery.IsMiscased(filepath.Base(file)) && confine.Exists(file) {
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
			if confine.Exists(filepath.Join(absolute, name)) {
				return filepath.Join(path, name), true
			}
		}
		if git.IsTop(absolute) || absolute == filepath.Dir(absolute) {
			return "", false
		}
		absolute, path = filepath.Dir(absolute), filepath.Join(path, "..")
	}
}

// each gives one result for every skill at the paths, in their order. A path that
// holds none gets the result of unreadable, unless it does not exist at all.
func each[Result any](paths []string, check func(Skill) (Result, error), unreadable func(path string, err error) (Result, error)) ([]Result, error) {
	var jobs []func() (Result, error)
	seen := map[string]bool{}
	folders := new(source.Folders)
	for _, path := range paths {
		skills, err := find(folders, path)
		if report.Is(err, report.Usage) {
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
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return results, nil
}
