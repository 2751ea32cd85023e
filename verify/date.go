package verify

import (
	"context"
	"slices"
	"time"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// dateKey is the annotation of a statement's subject in which the signer states
// the time. It is signed, and is no part of the artifact's digest.
const dateKey = "org.opencontainers.image.created"

// SignedAt returns when an artifact was first signed by someone whom the policy
// accepts, or the zero time if no such signature has a date.
//
// A keyless signature's date is proven by the log or a timestamp authority. Any
// other is what the signer states. Where the policy needs no signature, it is
// what anyone who can push states.
func (s *Sigstore) SignedAt(ctx context.Context, source skill.Source, digest string, signatures [][]byte, policy Policy) (time.Time, error) {
	found, err := s.examine(digest, signatures)
	if err != nil {
		return time.Time{}, err
	}
	project, user := policy.Governing(source)
	sides := slices.DeleteFunc([][]lockfile.Rule{project, user}, func(rules []lockfile.Rule) bool { return !wantSignature(rules) })
	if len(sides) == 0 && policy.NeedsSignatures(source) {
		// With no rule yet, only a keyless signer can be accepted.
		verified, err := found.verifyKeyless(ctx)
		return earliestDate(verified), err
	}
	if len(sides) == 0 {
		return earliestDate(found.approvals), nil
	}
	// Both sides must pass, so the release is as young as the later of them says.
	var latest time.Time
	for _, rules := range sides {
		accepted, err := found.allThatSatisfy(ctx, rules)
		date := earliestDate(accepted)
		if date.IsZero() {
			return date, err
		}
		if date.After(latest) {
			latest = date
		}
	}
	return latest, nil
}

func (e *examination) allThatSatisfy(ctx context.Context, rules []lockfile.Rule) (accepted []*candidate, undecided error) {
	for _, c := range e.approvals {
		alone := examination{sigstore: e.sigstore, approvals: []*candidate{c}, claims: e.claims}
		good, err := alone.satisfy(ctx, rules)
		if good != nil {
			accepted = append(accepted, good)
		}
		if err != nil {
			undecided = err
		}
	}
	return accepted, undecided
}

func earliestDate(candidates []*candidate) time.Time {
	var dates []time.Time
	for _, c := range candidates {
		if date := c.date(); !date.IsZero() {
			dates = append(dates, date)
		}
	}
	return earliest(dates)
}

func earliest(dates []time.Time) time.Time {
	if len(dates) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(dates, time.Time.Compare)
}

func (c *candidate) date() time.Time {
	if !c.provenDate.IsZero() {
		return c.provenDate
	}
	return c.statedDate
}
