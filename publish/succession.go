package publish

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// checkUnsignedSoFar keeps an unsigned version from following a signed one. Those
// who trust the signer could then neither install nor update.
func (s *slot) checkUnsignedSoFar(ctx context.Context, fixes ...report.Fix) error {
	for _, earlier := range s.follows {
		signatures, err := s.repository.Bundles(ctx, earlier.manifest.Digest, s.tags)
		if len(signatures) > 0 {
			return report.Failure(report.Signing, fmt.Sprintf("%s is signed, so those who trust its signer would refuse an unsigned version", earlier.version), fixes...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUpstream lets a skill change its source only under a version that the caller gave.
func (r *release) checkUpstream() error {
	if r.skill == nil || len(r.slot.follows) == 0 || !r.slot.given.IsZero() {
		return nil
	}
	for _, earlier := range r.slot.follows {
		if r.skill.continues(earlier.manifest.Provenance().Source) {
			return nil
		}
	}
	last := r.slot.follows[0]
	was := cmp.Or(last.manifest.Provenance().Source, "a folder")
	is := cmp.Or(r.skill.Provenance().Source, "a zip or folder with no known origin")
	return report.Failure(report.Moved, fmt.Sprintf("%s came from %s, and this one is from %s", last.version, was, is),
		report.Advice(fmt.Sprintf("publish it to another namespace; if it is meant to take over, push it by itself with --version %s", r.slot.version)))
}

// continues reports whether the skill may be from the source that an earlier
// version records. A zip, or a folder outside a checkout, records none, and so
// follows only a version that records none either.
func (s *vetted) continues(was string) bool {
	is := s.Provenance().Source
	if was == "" && s.fetched == "" {
		return true
	}
	if s.fetched.Kind() == skill.Download {
		was, is = withoutVersions(was), withoutVersions(is)
	}
	return strings.EqualFold(was, is)
}

// withoutVersions gives the releases of one download the same address.
func withoutVersions(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Host + regexp.MustCompile(`\d+(\.\d+)+`).ReplaceAllString(parsed.Path, "")
}
