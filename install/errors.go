package install

import (
	"errors"
	"fmt"
	"strings"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

var (
	// ErrNoManifest reports a request that needs a project where there is none.
	ErrNoManifest = errors.New("there is no " + lockfile.ManifestName + " here or in a folder above")
	// ErrNotInstalled reports a name that the project does not have.
	ErrNotInstalled = errors.New("it is not a skill of this project")
	// ErrMismatch reports content that is not what was asked for or locked.
	ErrMismatch = errors.New("the content is not what was asked for")
	// ErrSourceNotAllowed reports a source that allowed-sources or
	// require-signatures rules out.
	ErrSourceNotAllowed = errors.New("the source is not allowed")
	// ErrChanged reports that another process changed the project between
	// [Project.Plan] and [Plan.Apply]. Nothing was written.
	ErrChanged = errors.New("the project changed while this command ran")
)

// A SkillError says which skill a failure concerns. Several are joined with
// [errors.Join], so that every refusal is reported together.
type SkillError struct {
	Name skill.Name
	Err  error
}

func (e *SkillError) Error() string { return string(e.Name) + ": " + e.Err.Error() }
func (e *SkillError) Unwrap() error { return e.Err }

func about(name skill.Name, err error) error {
	if _, named := errors.AsType[*SkillError](err); err == nil || named {
		return err
	}
	return &SkillError{name, err}
}

func indented(heading string, lines []string) string {
	const longest = 20
	if len(lines) > longest {
		lines = append(lines[:longest:longest], fmt.Sprintf("and %d more", len(lines)-longest))
	}
	return strings.Join(append([]string{heading}, lines...), "\n  ")
}

func asLines[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

// A StaleError reports a lock that may not be changed and does not fit.
type StaleError struct {
	Reasons []string
}

func (e *StaleError) Error() string { return indented("the lock is missing or stale", e.Reasons) }

// A ConsentError reports a dependency in a namespace that is new to the
// project. That namespace has not been contacted.
type ConsentError struct {
	RequiredBy skill.Name
	Source     skill.Source
	// Namespace is what [Request.AcceptSources] needs.
	Namespace skill.Namespace
}

func (e *ConsentError) Error() string {
	return fmt.Sprintf("%s requires %s, and %s is new to this project", e.RequiredBy, e.Source, e.Namespace)
}

// A MovedError reports a name that would come from another source.
type MovedError struct {
	Name     skill.Name
	From, To skill.Source
	// Dependency is set if the manifest does not name the skill.
	Dependency bool
}

func (e *MovedError) Error() string {
	return fmt.Sprintf("%s comes from %s, and would now come from %s", e.Name, e.From, e.To)
}

// An Edit is one difference between a folder and the skill that belongs there.
type Edit struct {
	// Kind is "modified", "added", "deleted", "mode" or "line ends".
	Kind string `json:"kind"`
	Path string `json:"path"`
}

func (e Edit) String() string { return fmt.Sprintf("%-9s  %s", e.Kind, e.Path) }

// An OccupiedError reports a folder that cannot be changed without losing
// somebody's work.
type OccupiedError struct {
	Name skill.Name
	Dir  string
	// Ours is set if skillpkg wrote the folder for this manifest.
	Ours bool
	// Owner is the other manifest that it belongs to, if any.
	Owner string
	Edits []Edit
}

func (e *OccupiedError) Error() string {
	switch {
	case e.Owner != "":
		return fmt.Sprintf("%s belongs to another project, %s", e.Dir, e.Owner)
	case e.Ours:
		return indented(fmt.Sprintf("%s has local edits in %s", e.Name, e.Dir), asLines(e.Edits))
	}
	return indented(fmt.Sprintf("%s was not written by skillpkg, and differs from %s", e.Dir, e.Name), asLines(e.Edits))
}

// OnlyLineEnds reports whether git's conversion of line ends explains the edits.
func (e *OccupiedError) OnlyLineEnds() bool {
	for _, edit := range e.Edits {
		if edit.Kind != editLineEnds {
			return false
		}
	}
	return len(e.Edits) > 0
}

// An OutsideError reports a skills directory outside the project that the user
// has not agreed to.
type OutsideError struct {
	Dir string
}

func (e *OutsideError) Error() string {
	return fmt.Sprintf("the skills directory %s is outside the project", e.Dir)
}
