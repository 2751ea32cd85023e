package install

import (
	"errors"
	"fmt"
	"strings"

	"skillpkg/install/internal/resolve/pubgrub"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/source"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

var (
	// ErrNoManifest reports a request that needs a project where there is none.
	ErrNoManifest = errors.New("there is no " + lockfile.ManifestName + " here or in a folder above")
	// ErrNotInstalled reports a name that the project does not have.
	ErrNotInstalled = errors.New("it is not a skill of this project")
	// ErrMismatch reports content that is not what was asked for or locked.
	ErrMismatch = origin.ErrMismatch
	// ErrSourceNotAllowed reports a source that allowed-sources or
	// require-signatures rules out.
	ErrSourceNotAllowed = trust.ErrSourceNotAllowed
	// ErrChanged reports that another process changed the project between
	// [Project.Plan] and [Plan.Apply]. Nothing was written.
	ErrChanged = target.ErrChanged
)

// These errors come from the parts of an install, and are named here so that a
// caller can match them.
type (
	// A SeveralSkillsError reports a source in which more than one skill could be meant.
	SeveralSkillsError = source.SeveralError
	// A NoSuchSkillError reports a name or path that no skill of a source has.
	NoSuchSkillError = source.NoSuchSkillError
	// A NoMatchError reports a range that allows no version of a source.
	NoMatchError = origin.NoMatchError
	// A WrongNameError reports a source that holds another skill than was asked for.
	WrongNameError = origin.WrongNameError
	// A WrongVersionError reports an artifact that states another version than its tag.
	WrongVersionError = origin.WrongVersionError
	// A ConflictError reports that no choice of versions meets every requirement.
	ConflictError = pubgrub.ConflictError
	// A SourceConflictError reports two sources that are required for one name.
	SourceConflictError = pubgrub.SourceConflictError
	// An UnknownAgentError reports an id that is not among [Agents].
	UnknownAgentError = agent.UnknownError
	// A PolicyError names the file and the key that refuse a skill.
	PolicyError = trust.PolicyError
	// A LinkError reports a file of the project that is a link to somewhere else.
	LinkError = confine.OutsideError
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
	if _, named := errors.AsType[*SkillError](err); err == nil || named || name == "" {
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
	// FromPath and ToPath are set where it would come from another folder of the same source.
	FromPath, ToPath string
}

func (e *MovedError) Error() string {
	if e.From == e.To {
		return fmt.Sprintf("%s is the skill in %s of %s, and would now be the one in %s", e.Name, e.FromPath, e.From, e.ToPath)
	}
	return fmt.Sprintf("%s comes from %s, and would now come from %s", e.Name, e.From, e.To)
}

// A NotListedError reports a skill that cannot be removed by itself, since only
// other skills ask for it.
type NotListedError struct {
	RequiredBy []string
}

func (e *NotListedError) Error() string {
	return "the manifest does not name it: it is here because of " + strings.Join(e.RequiredBy, ", ")
}

// A GoneError reports a locked skill that its source no longer has.
type GoneError struct {
	// Locked can still be installed.
	Locked lockfile.Entry
	// Listed is set if the manifest names the skill.
	Listed bool
}

func (e *GoneError) Error() string {
	if traitsOf(e.Locked.Source).InPlace {
		return fmt.Sprintf("it is gone from %s", e.Locked.Source)
	}
	return fmt.Sprintf("it is gone from %s, which had it at %s", e.Locked.Source, e.Locked.Label())
}

// A SourceChangedError reports a folder or zip that is no longer what was locked.
type SourceChangedError struct {
	Name   skill.Name
	Source skill.Source
}

func (e *SourceChangedError) Error() string {
	return fmt.Sprintf("%v: %s has changed since it was locked", ErrMismatch, e.Source)
}

func (e *SourceChangedError) Unwrap() error { return ErrMismatch }

// A SignerChangedError reports a lock that names another signer than the trust
// rules pass. The lock must be written again.
type SignerChangedError struct {
	Locked lockfile.Signer
	// Now is unset where no signature could be looked at.
	Now *lockfile.Signer
}

func (e *SignerChangedError) Error() string {
	if e.Now == nil {
		return fmt.Sprintf("%v: the lock gives its signer as %s, which the trust rules do not pass", ErrMismatch, e.Locked)
	}
	return fmt.Sprintf("%v: the lock gives its signer as %s, and the trust rules now pass it as %s", ErrMismatch, e.Locked, e.Now)
}

func (e *SignerChangedError) Unwrap() error { return ErrMismatch }

// An OutsideError reports a skills directory outside the project that the user
// has not agreed to.
type OutsideError struct {
	Dir string
}

func (e *OutsideError) Error() string {
	return fmt.Sprintf("the skills directory %s is outside the project", e.Dir)
}
