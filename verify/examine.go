package verify

import (
	"cmp"
	"context"
	"slices"

	"skillpkg/lockfile"
)

// An examination holds the signatures of one artifact, and what has been
// learned of each so far.
type examination struct {
	sigstore       *Sigstore
	all, approvals []*candidate
	claims         map[*candidate]Claim
}

func (s *Sigstore) examine(digest string, signatures [][]byte) (*examination, error) {
	all, err := readSignatures(digest, signatures)
	e := &examination{s, all, approvals(all), map[*candidate]Claim{}}
	for _, c := range all {
		claim := Claim{Signer: c.signer}
		if c.unfit != nil {
			claim.Problem = c.unfit.Error()
		}
		e.claims[c] = claim
	}
	return e, err
}

func (e *examination) prefer(first *candidate) {
	others := slices.DeleteFunc(e.approvals, func(c *candidate) bool { return c == first })
	e.approvals = slices.Insert(others, 0, first)
}

// satisfy returns a signature that one of the rules accepts, or nil. Keys go
// first because they need no trusted root.
func (e *examination) satisfy(ctx context.Context, rules []lockfile.Rule) (*candidate, error) {
	var undecided error
	for _, try := range []func(context.Context, *candidate, lockfile.Rule) (bool, error){e.tryKey, e.tryIdentity} {
		for _, c := range e.approvals {
			for _, rule := range rules {
				ok, err := try(ctx, c, rule)
				if ok {
					return c, nil
				}
				undecided = cmp.Or(undecided, err)
			}
		}
	}
	return nil, undecided
}

func (e *examination) tryKey(_ context.Context, c *candidate, rule lockfile.Rule) (bool, error) {
	if rule.Key == "" {
		return false, nil
	}
	key, err := parsePublicKey([]byte(rule.Key))
	if err != nil {
		return false, err
	}
	invalid := c.verifyKey(key)
	// That another's signature fails under this key says nothing against it.
	if invalid == nil || c.signer == key.signer() {
		e.record(c, key.signer(), invalid)
	}
	return invalid == nil, nil
}

func (e *examination) tryIdentity(ctx context.Context, c *candidate, rule lockfile.Rule) (bool, error) {
	if !admits(rule, c.signer) {
		return false, nil
	}
	return e.tryCertificate(ctx, c, rule)
}

// tryCertificate verifies a keyless signature under the root that the rule names.
func (e *examination) tryCertificate(ctx context.Context, c *candidate, rule lockfile.Rule) (bool, error) {
	trusted, err := e.sigstore.rootFor(ctx, rule)
	if err != nil {
		return false, err
	}
	invalid := c.verifyCertificate(trusted, rule.TimestampOnly)
	if invalid != nil && e.sigstore.usesPublicRoot(rule) && !e.sigstore.Offline {
		// The instance may have a key that is newer than the cached root.
		if trusted, err = e.sigstore.currentPublicRoot(ctx); err != nil {
			return false, err
		}
		invalid = c.verifyCertificate(trusted, rule.TimestampOnly)
	}
	e.record(c, c.signer, invalid)
	return invalid == nil, nil
}

func (e *examination) record(c *candidate, signer lockfile.Signer, invalid error) {
	claim := Claim{Signer: signer, Verified: invalid == nil}
	if invalid != nil {
		claim.Problem = "does not verify: " + gist(invalid)
		if c.keyless() && len(c.bundle.GetVerificationMaterial().GetTlogEntries()) == 0 {
			claim.Problem += " (it has no log entry, so only a rule with its trusted-root and timestamp-only can accept it)"
		}
	}
	e.claims[c] = claim
}

// verifyKeyless returns the keyless signatures that verify under the default root.
func (e *examination) verifyKeyless(ctx context.Context) (verified []*candidate, undecided error) {
	for _, c := range e.approvals {
		if !c.keyless() {
			continue
		}
		ok, err := e.tryCertificate(ctx, c, lockfile.Rule{})
		if ok {
			verified = append(verified, c)
		}
		if err != nil {
			e.claims[c] = Claim{Signer: c.signer, Problem: "could not be checked: " + err.Error()}
			undecided = cmp.Or(undecided, err)
		}
	}
	return verified, undecided
}

// identifyStrangers verifies the keyless signers whom no rule names, so that a
// refusal can say who signed. That is worth no request, so it uses only the
// roots at hand.
func (e *examination) identifyStrangers(rules []lockfile.Rule) {
	for _, rule := range append(slices.Clone(rules), lockfile.Rule{}) {
		for _, c := range e.approvals {
			if !c.keyless() || e.claims[c] != (Claim{Signer: c.signer}) {
				continue
			}
			trusted, err := e.sigstore.rootAtHand(rule)
			if err != nil {
				break
			}
			if c.verifyCertificate(trusted, rule.TimestampOnly) == nil {
				e.record(c, c.signer, nil)
			}
		}
	}
}

// report returns each distinct claim once, the verified ones first.
func (e *examination) report(candidates []*candidate) []Claim {
	var verified, others []Claim
	seen := map[Claim]bool{}
	for _, c := range candidates {
		switch claim := e.claims[c]; {
		case seen[claim]:
		case claim.Verified:
			verified = append(verified, claim)
		default:
			others = append(others, claim)
		}
		seen[e.claims[c]] = true
	}
	return append(verified, others...)
}
