package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Policy says whose signatures count.
type Policy struct {
	// Project and User must both pass where both have a matching rule. A rule's
	// TrustedRoot is the JSON itself, never a path.
	Project, User []lockfile.Rule
	// RequireSignatures overrides AllowUnsigned and rules that say unsigned,
	// and the exemption of the local registry, folders, zips, git and sites.
	RequireSignatures bool
	// AcceptSigner and AllowUnsigned are consent to a keyless signer and to an
	// unsigned artifact. They count only for a source that no rule covers.
	AcceptSigner, AllowUnsigned bool
}

// A Verdict says why an artifact was accepted.
type Verdict struct {
	// Signer is zero, and Signature nil, if no signature was needed.
	Signer    lockfile.Signer
	Signature []byte
	// Also holds the signature that satisfied the user's rules, if it is not
	// the one that satisfied the project's.
	Also [][]byte
	// NewRules belong in the project's manifest, so that the next machine
	// reaches the same verdict with no flag and no rules of its own.
	NewRules []lockfile.Rule
	// Unsigned are the files that a skill.oms.sig leaves out on purpose, such
	// as .gitignore. Nobody vouches for them.
	Unsigned []string
}

// NeedsSignatures reports whether Check could refuse the source for want of a
// signature. If not, there is no need to look them up.
func (p Policy) NeedsSignatures(source skill.Source) bool {
	project, user := p.Governing(source)
	if len(project)+len(user) > 0 {
		return wantSignature(project) || wantSignature(user)
	}
	exempt := slices.Contains([]skill.Kind{skill.Local, skill.Path, skill.Git, skill.Site, skill.Download}, source.Kind())
	return p.RequireSignatures || !exempt
}

// Governing returns the rules of the project and of the user that hold for a source.
func (p Policy) Governing(source skill.Source) (project, user []lockfile.Rule) {
	project, user = p.Project, p.User
	// They go before matching, so that the signing rule above an exception applies.
	if p.RequireSignatures {
		project, user = slices.DeleteFunc(slices.Clone(project), isUnsigned), slices.DeleteFunc(slices.Clone(user), isUnsigned)
	}
	return Matching(project, source), Matching(user, source)
}

func isUnsigned(rule lockfile.Rule) bool { return rule.Unsigned }

func wantSignature(alternatives []lockfile.Rule) bool {
	return len(alternatives) > 0 && !slices.ContainsFunc(alternatives, isUnsigned)
}

// Check decides whether the artifact with that manifest digest may be installed
// from source. One good signature is enough, whatever lies beside it, and the
// choice among several does not depend on their order.
//
// A refusal is a [*RefusedError]. Any other error means that there is no
// verdict, as when a rule or the trusted root cannot be read.
func (s *Sigstore) Check(ctx context.Context, source skill.Source, digest string, signatures [][]byte, policy Policy) (Verdict, error) {
	project, user := policy.Governing(source)
	for _, rule := range slices.Concat(project, user) {
		if err := checkSigner(rule); err != nil {
			return Verdict{}, inRule(rule, err)
		}
	}
	var verdict Verdict
	var err error
	switch {
	case !policy.NeedsSignatures(source):
	case !source.IsOCI():
		err = &RefusedError{Source: source, Reason: SignatureRequired}
	default:
		verdict, err = s.judge(ctx, source, digest, signatures, policy)
	}
	if err == nil && len(project) == 0 && len(user) > 0 {
		verdict.NewRules, err = s.portable(user...)
	}
	if err != nil {
		return Verdict{}, err
	}
	return verdict, nil
}

func (s *Sigstore) judge(ctx context.Context, source skill.Source, digest string, signatures [][]byte, policy Policy) (Verdict, error) {
	found, err := s.examine(digest, signatures)
	if err != nil {
		return Verdict{}, err
	}
	project, user := policy.Governing(source)
	if len(project)+len(user) == 0 {
		return found.firstUse(ctx, source, policy)
	}
	var verdict Verdict
	for _, side := range []struct {
		rules  []lockfile.Rule
		byUser bool
	}{{project, false}, {user, true}} {
		if !wantSignature(side.rules) {
			continue
		}
		good, err := found.satisfy(ctx, side.rules)
		switch {
		case err != nil:
			return Verdict{}, err
		case good == nil:
			return Verdict{}, found.refuse(source, side.rules, side.byUser)
		case verdict.Signature == nil:
			verdict.Signer, verdict.Signature = found.claims[good].Signer, good.data
			// Trying it first spares a second signature where this one serves both.
			found.prefer(good)
		case !bytes.Equal(verdict.Signature, good.data):
			verdict.Also = append(verdict.Also, good.data)
		}
	}
	return verdict, nil
}

func (e *examination) refuse(source skill.Source, rules []lockfile.Rule, byUser bool) error {
	reason := Unsigned
	if slices.ContainsFunc(e.all, func(c *candidate) bool { return !errors.Is(c.unfit, errNoApproval) }) {
		reason = WrongSigner
	}
	e.identifyStrangers(rules)
	return &RefusedError{Source: source, Reason: reason, Found: e.report(e.all), Expected: rules, ByUser: byUser}
}

// firstUse judges a source that no rule covers.
func (e *examination) firstUse(ctx context.Context, source skill.Source, policy Policy) (Verdict, error) {
	verified, err := e.verifyKeyless(ctx)
	if err != nil && len(verified) == 0 {
		return Verdict{}, err
	}
	refusal := &RefusedError{Source: source, Found: e.report(e.all)}
	switch {
	case len(verified) > 0:
		// A release that was tried on a branch first must not pin that branch.
		if at := slices.IndexFunc(verified, func(c *candidate) bool { return signsReleases(c.signer) }); at > 0 {
			verified[0], verified[at] = verified[at], verified[0]
		}
		owner := slices.IndexFunc(verified, func(c *candidate) bool { return ownsPackage(c.signer, source) })
		chosen := verified[max(owner, 0)]
		rules, err := e.sigstore.portable(pin(source, chosen.signer))
		if err != nil {
			return Verdict{}, err
		}
		// A rule that cannot be read back would stop every later install.
		if err := checkSigner(rules[0]); err != nil {
			return Verdict{}, fmt.Errorf("no trust rule can name the signer of %s: %w", source, err)
		}
		if owner >= 0 || policy.AcceptSigner {
			return Verdict{Signer: chosen.signer, Signature: chosen.data, NewRules: rules}, nil
		}
		refusal.Reason, refusal.Proposed = NoRuleKeyless, &rules[0]
	// AllowUnsigned does not reach this far: it would write a rule that turns
	// verification off for a publisher who does sign.
	case slices.ContainsFunc(e.approvals, func(c *candidate) bool { return !c.keyless() }):
		refusal.Reason = NoRuleKey
	case policy.RequireSignatures:
		refusal.Reason = SignatureRequired
	default:
		rule := lockfile.Rule{Namespace: string(source), Unsigned: true}
		if policy.AllowUnsigned {
			return Verdict{NewRules: []lockfile.Rule{rule}}, nil
		}
		refusal.Reason, refusal.Proposed = NoRuleUnsigned, &rule
	}
	return Verdict{}, refusal
}

// Signers says who signed the digest, whatever the rules. A keyless signature
// is verified if the trusted root can be had; of a key there is only the
// fingerprint that the signature claims.
func (s *Sigstore) Signers(ctx context.Context, digest string, signatures [][]byte) []Claim {
	found, err := s.examine(digest, signatures)
	if err != nil {
		return nil
	}
	_, _ = found.verifyKeyless(ctx) // each claim records what became of it
	return found.report(found.approvals)
}
