package authoring

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"skillpkg/internal/ignore"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A Validation is the verdict on one skill.
type Validation struct {
	Path     string    `json:"path"`
	Name     string    `json:"name"`
	Valid    bool      `json:"valid"`
	Problems []Problem `json:"problems"`
	Plugin   bool      `json:"plugin,omitempty"`
}

// A Problem has been judged under a strictness.
type Problem struct {
	// Severity is "error" or "warning".
	Severity string `json:"severity"`
	skill.Problem
}

// Validate checks every plugin and skill at the paths.
func Validate(paths []string, strictness skill.Strictness) (results []Validation, _ error) {
	var withSkills []string
	for _, path := range paths {
		plugins := validatePlugins(path, strictness)
		results = append(results, plugins...)
		if len(plugins) > 0 {
			// A plugin need not have a skill.
			if _, err := find(new(source.Folders), path); errors.Is(err, skill.ErrNoSkill) {
				continue
			}
		}
		withSkills = append(withSkills, path)
	}
	skills, err := validateSkills(withSkills, strictness)
	return append(results, skills...), err
}

func validateSkills(paths []string, strictness skill.Strictness) ([]Validation, error) {
	return each(paths, func(s Skill) (Validation, error) {
		name, _ := s.Name()
		return judged(s.Label, name, s.problems(), strictness), nil
	}, func(path string, err error) (Validation, error) {
		return judged(path, "", unusable(errors.New(strings.TrimPrefix(err.Error(), path+": "))), strictness), nil
	})
}

func (s Skill) problems() skill.Problems {
	tree, err := s.Tree()
	if err != nil {
		return unusable(err)
	}
	front, problems := skill.Validate(tree, s.Folder)
	if front != nil {
		problems = append(problems, s.unfitSiblings(front)...)
	}
	// Reading the tree has taken the same way, and did not fail.
	leftOut, _ := s.WhyLeftOut()
	if cut := ignore.Cut(leftOut); cut != "" {
		problems = append(problems, skill.Problem{Weight: skill.Advice, Message: cut})
	}
	return problems
}

// unfitSiblings reports each required skill beside this one that states a version out of range.
func (s Skill) unfitSiblings(front *skill.FrontMatter) (problems skill.Problems) {
	// Validation reports the requirements that cannot be read.
	requires, _ := front.Requires()
	for _, required := range requires {
		if required.Source.Kind() != skill.Short {
			continue
		}
		if stated := s.versionBeside(required.Name); !required.Admits(stated) {
			problems = append(problems, skill.Problem{
				Weight: skill.Uninstallable, File: skill.MainFile, Line: front.Get("metadata").Line(), Fix: "correct the range",
				Message: fmt.Sprintf("it requires %s, and the %s beside it states the version %s", required.Target(), required.Name, stated),
			})
		}
	}
	return problems
}

// versionBeside is zero unless the sibling is there, and states a semantic version.
func (s Skill) versionBeside(name skill.Name) (version skill.Version) {
	sibling, err := s.Sibling(new(source.Folders), name)
	if err != nil {
		return version
	}
	version, _ = skill.ParseVersion(sibling.Stated().Version)
	return version
}

func unusable(err error) (problems skill.Problems) {
	if invalid, ok := errors.AsType[*skill.InvalidError](err); ok {
		return invalid.Problems
	}
	// Joined errors are one to a line.
	for line := range strings.Lines(err.Error()) {
		problems = append(problems, skill.Problem{Weight: skill.Unusable, Message: strings.TrimSpace(line)})
	}
	return problems
}

func judged(path string, name skill.Name, problems skill.Problems, strictness skill.Strictness) Validation {
	faults, warnings := problems.Judge(strictness)
	result := Validation{Path: path, Name: string(name), Valid: len(faults) == 0, Problems: []Problem{}}
	for _, fault := range faults {
		result.Problems = append(result.Problems, Problem{"error", fault})
	}
	for _, warning := range warnings {
		result.Problems = append(result.Problems, Problem{"warning", warning})
	}
	return result
}

// A Described skill has a name and a description.
type Described struct {
	*skill.FrontMatter
	// Location is the absolute path of its SKILL.md.
	Location string
}

// Describe reads the front matter of every skill at the paths, and judges only
// its syntax and that it has a name and a description.
func Describe(paths []string, strictness skill.Strictness) ([]Described, error) {
	return each(paths, func(s Skill) (Described, error) {
		described, err := s.describe(strictness)
		if err != nil {
			err = fmt.Errorf("%s: %w", s.Label, err)
		}
		return described, err
	}, func(_ string, err error) (Described, error) { return Described{}, err })
}

func (s Skill) describe(strictness skill.Strictness) (Described, error) {
	data, err := s.Main()
	if err != nil {
		return Described{}, err
	}
	front, problems := skill.ParseFrontMatter(data)
	if front != nil {
		problems = append(problems, front.CheckRequired()...)
	}
	if faults, _ := problems.Judge(strictness); len(faults) > 0 {
		return Described{}, &skill.InvalidError{Problems: faults}
	}
	location, err := s.location()
	return Described{front, location}, err
}

// location spells the file's name as it is on disk, so that an agent can open it.
func (s Skill) location() (string, error) {
	if s.Dir == "" {
		return filepath.Abs(filepath.Join(s.Label, skill.MainFile))
	}
	dir, err := filepath.EvalSymlinks(s.Dir)
	if _, missing := filepath.EvalSymlinks(filepath.Join(dir, skill.MainFile)); missing != nil {
		return filepath.Join(dir, strings.ToLower(skill.MainFile)), err
	}
	return filepath.Join(dir, skill.MainFile), err
}

// Listing returns what an agent is told of the skill.
func (d Described) Listing() skill.Listing {
	return skill.Listing{Name: strings.TrimSpace(d.Get("name").Text()), Description: d.Description(), Location: d.Location}
}
