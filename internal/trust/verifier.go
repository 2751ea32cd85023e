package trust

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillpkg/internal/cache"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A Verifier judges signatures under a policy. It is safe for concurrent use.
type Verifier struct {
	Policy   Policy
	Sigstore *verify.Sigstore
	Cache    cache.Cache
	Offline  bool
	// AcceptSigner and AllowUnsigned are consent for a source that no rule covers.
	AcceptSigner, AllowUnsigned bool

	roots parallel.Memo[string, string]
}

// Under returns a verifier like this one for another policy.
func (v *Verifier) Under(policy Policy) *Verifier {
	return &Verifier{Policy: policy, Sigstore: v.Sigstore, Cache: v.Cache, Offline: v.Offline, AcceptSigner: v.AcceptSigner, AllowUnsigned: v.AllowUnsigned}
}

// Check judges the signatures given. A refusal is a [verify.RefusedError].
func (v *Verifier) Check(ctx context.Context, source skill.Source, digest string, signatures [][]byte) (verify.Verdict, error) {
	return v.underEachPolicy(source, func(policy verify.Policy) (verify.Verdict, error) {
		return v.Sigstore.Check(ctx, source, digest, signatures, policy)
	})
}

// underEachPolicy judges by the organisation's rules, and then by the project's
// and the user's. Consent counts only under the latter.
func (v *Verifier) underEachPolicy(source skill.Source, judge func(verify.Policy) (verify.Verdict, error)) (verify.Verdict, error) {
	rules, err := v.RulesFor(source)
	if err != nil {
		return verify.Verdict{}, err
	}
	var demanded verify.Verdict
	if policy, apply := rules.organisations(); apply {
		if demanded, err = judge(policy); err != nil {
			return verify.Verdict{}, v.ofOrganisation(err)
		}
	}
	policy, apply := rules.own()
	if !apply {
		return demanded, nil
	}
	policy.AcceptSigner, policy.AllowUnsigned = v.AcceptSigner, v.AllowUnsigned
	verdict, err := judge(policy)
	refusal, refused := errors.AsType[*verify.RefusedError](err)
	// Giving up the rule would not help, so the rule is not the reason.
	if refused && refusal.Reason == verify.Unsigned && rules.RequireSignatures {
		refusal.Reason = verify.SignatureRequired
	}
	if refused && refusal.Reason == verify.SignatureRequired {
		return verdict, v.Policy.RefuseUnsigned(err)
	}
	if err == nil && demanded.Signature != nil && !slices.Equal(demanded.Signature, verdict.Signature) {
		verdict.Also = append(verdict.Also, demanded.Signature)
	}
	return verdict, err
}

// ofOrganisation names the organisation's file in a failure under its rules.
func (v *Verifier) ofOrganisation(err error) error {
	file := v.Policy.Organisation.File
	refusal, refused := errors.AsType[*verify.RefusedError](err)
	if refused {
		refusal.ByOrganisation = true
	}
	if _, altered := errors.AsType[*verify.FilesError](err); refused || altered {
		return &PolicyError{File: file, Key: "trust", Err: err}
	}
	return fmt.Errorf("under the rules of %s: %w", file, err)
}

// Verify finds and judges the signatures of an artifact. It tries those that
// the lock hints at, and looks for others only if they do not pass. It keeps the
// ones that do, for offline checks.
func (v *Verifier) Verify(ctx context.Context, from origin.Origin, source skill.Source, digest string, hints []string) (verify.Verdict, error) {
	rules, err := v.RulesFor(source)
	if err != nil {
		return verify.Verdict{}, err
	}
	if !rules.needSignatures(source) {
		return v.Check(ctx, source, digest, nil)
	}
	// Without a rule, consent must see every signature, or a lock could choose what is trusted.
	var hinted [][]byte
	if rules.Any() || v.Offline {
		hinted = v.hinted(ctx, from, digest, hints, rules)
	}
	var hintedErr error
	if len(hinted) > 0 {
		verdict, err := v.Check(ctx, source, digest, hinted)
		if err == nil {
			return verdict, nil
		}
		hintedErr = err
	}
	signatures, lookupErr := origin.SignaturesOf(ctx, from, digest)
	if hintedErr != nil && errors.Is(lookupErr, registry.ErrOffline) {
		return verify.Verdict{}, hintedErr
	}
	verdict, err := v.Check(ctx, source, digest, signatures)
	// What was not seen might have been the trusted signature: that is no
	// refusal, and no ground for recording the artifact as unsigned.
	if lookupErr != nil && (err != nil || len(Used(verdict)) == 0) {
		return verify.Verdict{}, lookupErr
	}
	for _, signature := range Used(verdict) {
		err = errors.Join(err, v.Cache.PutBlob(cache.Digest(signature), signature))
	}
	return verdict, err
}

const signaturesAtOnce = 8

// hinted fetches the signatures that a lock names. Those that passed on this
// machine before may be needed too: a lock has hints only for the project's rules.
func (v *Verifier) hinted(ctx context.Context, from origin.Origin, digest string, hints []string, rules Rules) [][]byte {
	signed, hasSignatures := from.(origin.Signed)
	if !hasSignatures {
		return nil
	}
	if len(rules.User)+len(rules.Organisation) > 0 || v.Offline {
		hints = slices.Compact(slices.Concat(hints, origin.RememberedSignatures(v.Cache, digest)))
	}
	fetched, _ := parallel.Map(hints, signaturesAtOnce, func(hint string) ([]byte, error) { return signed.Signature(ctx, hint) })
	return slices.DeleteFunc(fetched, func(signature []byte) bool { return signature == nil })
}

// Signatures returns all that an artifact has, or offline those that passed before.
func (v *Verifier) Signatures(ctx context.Context, from origin.Origin, digest string) ([][]byte, error) {
	signatures, err := origin.SignaturesOf(ctx, from, digest)
	if errors.Is(err, registry.ErrOffline) {
		if remembered := v.hinted(ctx, from, digest, nil, Rules{}); len(remembered) > 0 {
			return remembered, nil
		}
	}
	return signatures, err
}

// Used returns the signatures that a verdict rests on.
func Used(verdict verify.Verdict) [][]byte {
	if verdict.Signature == nil {
		return verdict.Also
	}
	return append([][]byte{verdict.Signature}, verdict.Also...)
}

// Recorded returns what the lock says of a verdict: the signer that the
// project's own rules accepted, and the signature's digest. The user's further
// rules must not make the lock differ between machines.
func (v *Verifier) Recorded(source skill.Source, verdict verify.Verdict) (lockfile.Signer, []string) {
	if len(verdict.NewRules) == 0 && !v.projectOnly().NeedsSignatures(source) {
		return lockfile.Signer{}, nil
	}
	if verdict.Signature == nil {
		return verdict.Signer, nil
	}
	return verdict.Signer, []string{cache.Digest(verdict.Signature)}
}

func (v *Verifier) projectOnly() verify.Policy {
	return verify.Policy{Project: v.Policy.Project.Trust, RequireSignatures: v.Policy.Project.RequireSignatures}
}

// LeftToOrganisation reports whether the organisation has a rule for a source, and the project none.
func (v *Verifier) LeftToOrganisation(source skill.Source) bool {
	return len(verify.Matching(v.Policy.Organisation.Trust, source)) > 0 && len(verify.Matching(v.Policy.Project.Trust, source)) == 0
}

// CouldHaveSigned reports whether the project's rules might pass the signer that
// a lock names. It needs no signature, and so can only rule out.
func (v *Verifier) CouldHaveSigned(source skill.Source, signer lockfile.Signer) bool {
	rules := verify.Matching(v.Policy.Project.Trust, source)
	return len(rules) == 0 || slices.ContainsFunc(rules, func(rule lockfile.Rule) bool {
		switch {
		case rule.Unsigned:
			return signer == lockfile.Signer{} || v.Policy.Project.RequireSignatures
		case rule.Key != "":
			return verify.Describe(rule) == signer.String()
		case rule.Certificate != "":
			return signer.Certificate != ""
		}
		return rule.Issuer == signer.Issuer
	})
}

// AcceptsFindings reports whether the scan exceptions that an artifact's
// publisher made hold here. Every layer that has a rule for the source must have
// one with accept-findings that the signatures pass.
func (v *Verifier) AcceptsFindings(ctx context.Context, source skill.Source, digest string, verdict verify.Verdict) bool {
	rules, err := v.RulesFor(source)
	if err != nil || !rules.Any() {
		return false
	}
	for _, layer := range [][]lockfile.Rule{rules.Organisation, rules.User, rules.Project} {
		if len(layer) == 0 {
			continue
		}
		accepting := slices.DeleteFunc(layer, func(rule lockfile.Rule) bool { return !rule.AcceptFindings })
		if len(accepting) == 0 {
			return false
		}
		if _, err := v.Sigstore.Check(ctx, source, digest, Used(verdict), verify.Policy{Project: accepting}); err != nil {
			return false
		}
	}
	return true
}

// SignedAt returns when an artifact was signed by somebody whom every layer
// trusts, or zero if no such signature has a date.
func (v *Verifier) SignedAt(ctx context.Context, from origin.Origin, source skill.Source, digest string) (time.Time, error) {
	signatures, err := v.Signatures(ctx, from, digest)
	if err != nil {
		return time.Time{}, err
	}
	// A refusal must stop the command, and not pass for a release that is too young.
	if _, err := v.Check(ctx, source, digest, signatures); err != nil {
		return time.Time{}, err
	}
	rules, err := v.RulesFor(source)
	if err != nil {
		return time.Time{}, err
	}
	var latest time.Time
	for _, policy := range rules.policies() {
		policy.AcceptSigner, policy.AllowUnsigned = v.AcceptSigner, v.AllowUnsigned
		date, err := v.Sigstore.SignedAt(ctx, source, digest, signatures, policy)
		if err != nil || date.IsZero() {
			return time.Time{}, err
		}
		if date.After(latest) {
			latest = date
		}
	}
	return latest, nil
}

// JudgeServed implements [origin.Judge].
func (v *Verifier) JudgeServed(ctx context.Context, from origin.Origin, source skill.Source, digest string) (origin.Judgement, error) {
	verdict, err := v.Verify(ctx, from, source, digest, nil)
	if refusal, refused := errors.AsType[*verify.RefusedError](err); refused {
		noRule := refusal.Reason <= verify.NoRuleKey
		if noRule && v.AllowUnsigned {
			// The rule that this consent writes accepts any status.
			return origin.Judgement{}, nil
		}
		return origin.Judgement{Refusal: refusal.Error(), NoRule: noRule}, nil
	}
	return origin.Judgement{Signer: verdict.Signer.String(), Signatures: Used(verdict)}, err
}

// Trusts implements [origin.Judge].
func (v *Verifier) Trusts(ctx context.Context, source skill.Source, digest string, signatures [][]byte) bool {
	_, err := v.Check(ctx, source, digest, signatures)
	return err == nil
}
