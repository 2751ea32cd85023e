// Package pubgrub chooses one version of every skill that a project needs.
//
// The algorithm is PubGrub: choose a version, derive what follows, and on a
// conflict learn a rule that prevents it and undo the choices behind it. The
// package does no I/O; it learns of skills through a [Provider].
package pubgrub

import (
	"context"
	"errors"

	"skillpkg/skill"
)

const (
	// MaxPackages bounds the skills that one solve may meet, each of which
	// costs requests. It is several times the largest public collection.
	MaxPackages = 5000
	// MaxWork bounds the solver's steps, since a small graph can be built to
	// need exponentially many. A step is about one comparison of two sets.
	MaxWork = 200_000_000
)

// ErrTooLarge is wrapped by the error for a graph past [MaxPackages] or [MaxWork].
var ErrTooLarge = errors.New("the dependency graph is too large")

// A Package is a skill at one source.
type Package struct {
	Name   skill.Name
	Source skill.Source
}

// A Candidate is one release of a package.
type Candidate struct {
	// ID is unique within the package: a version, digest or commit.
	ID string
	// Version may be zero.
	Version skill.Version
	// Label is shown in explanations; when empty, the version or ID is.
	Label string
	// Locked has this candidate settled before the packages that are free to
	// choose, so that a newcomer takes an older version rather than move it.
	Locked bool
}

// A Requirement asks for some candidate of a package.
type Requirement struct {
	Package Package
	// Text is the range as it was written, such as "^1.2".
	Text   string
	Allows func(Candidate) bool
}

// A Provider describes packages. Its methods are called one at a time, and an
// error from either ends the solve.
type Provider interface {
	// Candidates lists a package's releases, best first. It is called once
	// for a package, and the list may be empty.
	Candidates(ctx context.Context, pkg Package) ([]Candidate, error)
	// Requirements is called only for a candidate that is about to be tried,
	// and at most once.
	Requirements(ctx context.Context, pkg Package, candidate Candidate) ([]Requirement, error)
}

// A Choice is the candidate chosen for a package.
type Choice struct {
	Package   Package
	Candidate Candidate
}

// Solve returns a choice for each skill that root leads to.
//
// Every package gets the best candidate that the choices before it leave
// possible. Packages whose best candidate is locked choose first, and the rest
// in the order in which they were first required.
//
// The error is a [*ConflictError], a [*SourceConflictError], one that wraps
// [ErrTooLarge], the context's, or the provider's own.
func Solve(ctx context.Context, root []Requirement, provider Provider) (map[skill.Name]Choice, error) {
	return newSolver(provider, MaxWork).solve(ctx, root)
}
