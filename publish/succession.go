package publish

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"skillpkg/skill"
)

// An UnsignedError reports an unsigned version that would follow a signed one.
// Those who trust the signer could then neither install nor update.
type UnsignedError struct {
	Signed skill.Version
}

func (e *UnsignedError) Error() string {
	return fmt.Sprintf("%s is signed, so those who trust its signer would refuse an unsigned version", e.Signed)
}

// An UpstreamError reports a skill that would pass for the next version of a
// namesake from elsewhere.
type UpstreamError struct {
	Last, Next skill.Version
	// Was and Is are empty where no source is recorded.
	Was, Is string
}

func (e *UpstreamError) Error() string {
	return fmt.Sprintf("%s came from %s, and this one is from %s", e.Last, cmp.Or(e.Was, "a folder"), cmp.Or(e.Is, "a zip or folder with no known origin"))
}

func (s *slot) checkUnsignedSoFar(ctx context.Context) error {
	for _, earlier := range s.follows {
		signatures, err := s.repository.Bundles(ctx, earlier.manifest.Digest, s.tags)
		if len(signatures) > 0 {
			return &UnsignedError{Signed: earlier.version}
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
	return &UpstreamError{Last: last.version, Next: r.slot.version, Was: last.manifest.Provenance().Source, Is: r.skill.Provenance().Source}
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
