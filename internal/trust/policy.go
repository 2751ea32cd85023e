// Package trust applies what the organisation, the user and the project demand
// of a skill: where it may come from, and who must have signed it.
package trust

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A Layer is what one file demands.
type Layer struct {
	lockfile.Policy
	// File names the file in messages, and Dir is where its relative paths start.
	File, Dir string
}

// A Policy holds three layers at once, so that each can only tighten the others.
// A layer that does not exist is the zero value, and demands nothing.
type Policy struct {
	Organisation, User, Project Layer
	// IsOwn reports whether a folder is a skill that the project's git tracks. It may be nil.
	IsOwn func(folder string) bool
}

// layers puts first the one that the user can least change, so that a refusal
// does not send them to edit a file in vain.
func (p Policy) layers() []Layer { return []Layer{p.Organisation, p.User, p.Project} }

// ErrSourceNotAllowed reports a source that allowed-sources or
// require-signatures rules out.
var ErrSourceNotAllowed = errors.New("the source is not allowed")

// A PolicyError is a refusal by one key of one file.
type PolicyError struct {
	File, Key string
	// OfProject is set if the file is the project's own manifest.
	OfProject bool
	// Allowed is the key's list, if it is one of what is allowed.
	Allowed []string
	Err     error
}

func (e *PolicyError) Error() string { return fmt.Sprintf("%v (%s in %s)", e.Err, e.Key, e.File) }

func (e *PolicyError) Unwrap() error { return e.Err }

// Refuse returns err as a refusal by the key of the first layer that demands is
// true for, or nil if there is no such layer.
func (p Policy) Refuse(key string, demands func(lockfile.Policy) bool, err error) error {
	for _, layer := range p.layers() {
		if demands(layer.Policy) {
			refusal := &PolicyError{File: layer.File, Key: key, OfProject: layer.File == p.Project.File, Err: err}
			switch key {
			case "allowed-sources":
				for _, namespace := range layer.AllowedSources {
					refusal.Allowed = append(refusal.Allowed, string(namespace))
				}
			case "allowed-licenses":
				refusal.Allowed = layer.AllowedLicenses
			}
			return refusal
		}
	}
	return nil
}

// Demands reports whether demands is true for any layer.
func (p Policy) Demands(demands func(lockfile.Policy) bool) bool {
	return slices.ContainsFunc(p.layers(), func(layer Layer) bool { return demands(layer.Policy) })
}

// AllowSource refuses a source that may not be contacted.
func (p Policy) AllowSource(source skill.Source) error {
	excludes := func(layer lockfile.Policy) bool {
		return layer.AllowedSources != nil && !Covers(layer.AllowedSources, source)
	}
	if p.Demands(excludes) {
		return p.Refuse("allowed-sources", excludes, fmt.Errorf("%w: %s is not on the list", ErrSourceNotAllowed, source))
	}
	p = p.For(source)
	if !p.RequiresSignatures() || origin.TraitsOf(source).Artifacts || p.hasCertificateFor(source) {
		return nil
	}
	return p.RefuseUnsigned(fmt.Errorf("%w: %s carries no signature", ErrSourceNotAllowed, source))
}

// AllowIndex refuses the public index wherever the sources are limited to a list.
func (p Policy) AllowIndex() error {
	limits := func(layer lockfile.Policy) bool { return layer.AllowedSources != nil }
	return p.Refuse("allowed-sources", limits, errors.New("the public index may not be asked"))
}

// For returns the policy as it holds for a source: each layer with allow-own-skills
// lets a skill of the project's own go unsigned and unlocked.
func (p Policy) For(source skill.Source) Policy {
	for _, layer := range []*Layer{&p.Organisation, &p.User, &p.Project} {
		if layer.AllowOwnSkills && source.Kind() == skill.Path && p.IsOwn != nil && p.IsOwn(source.Location()) {
			layer.RequireSignatures, layer.Exclusive = false, false
		}
	}
	return p
}

// Covers reports whether a source lies in one of the namespaces.
func Covers(namespaces []skill.Namespace, source skill.Source) bool {
	return slices.ContainsFunc(namespaces, func(namespace skill.Namespace) bool { return namespace.Contains(source) })
}

func requiresSignatures(layer lockfile.Policy) bool { return layer.RequireSignatures }

// RequiresSignatures reports whether any layer sets require-signatures.
func (p Policy) RequiresSignatures() bool { return p.Demands(requiresSignatures) }

// RefuseUnsigned returns err as a refusal by require-signatures, or nil if no layer sets it.
func (p Policy) RefuseUnsigned(err error) error {
	return p.Refuse("require-signatures", requiresSignatures, err)
}

func (p Policy) hasCertificateFor(source skill.Source) bool {
	return p.Demands(func(layer lockfile.Policy) bool {
		return slices.ContainsFunc(verify.Matching(layer.Trust, source), func(rule lockfile.Rule) bool { return rule.Certificate != "" })
	})
}

// MinAge returns the longest min-age of any layer.
func (p Policy) MinAge() time.Duration {
	return max(p.Organisation.MinAge, p.User.MinAge, p.Project.MinAge)
}

// BlockingRules returns the scan rules whose warnings block.
func (p Policy) BlockingRules() []string {
	return slices.Concat(p.Organisation.BlockingRules, p.User.BlockingRules, p.Project.BlockingRules)
}

// AllowedLicences returns the list of each layer that has one.
func (p Policy) AllowedLicences() (lists [][]string) {
	for _, layer := range p.layers() {
		if layer.AllowedLicenses != nil {
			lists = append(lists, layer.AllowedLicenses)
		}
	}
	return lists
}

// HowToChange says who can lift the refusal, and where.
func (e *PolicyError) HowToChange() string {
	if e.OfProject {
		return fmt.Sprintf("change %s in %s", e.Key, e.File)
	}
	return fmt.Sprintf("no flag loosens %s: ask whoever keeps %s", e.Key, e.File)
}

func isExclusive(layer lockfile.Policy) bool { return layer.Exclusive }

// IsExclusive reports whether any layer forbids skills that the lock does not hold.
func (p Policy) IsExclusive() bool { return p.Demands(isExclusive) }

// RefuseUnlisted returns err as a refusal by exclusive, or nil if no layer sets it.
func (p Policy) RefuseUnlisted(err error) error { return p.Refuse("exclusive", isExclusive, err) }
