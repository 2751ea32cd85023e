package registry

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"skillpkg/internal/parallel"
)

// Registries have no conditional write, so publishers take turns at a version
// by claims. Each writes a tag of its own, then lists the tags, and writes the
// version only if no rival's claim stands. Of two rivals, at least one lists
// after both have written, so no delay lets both go on.
//
// A claim's tag is sha256-DIGEST.claim-NONCE-VERSION. The start is that of the
// signatures' tags, which people and tools know to pass over.
const (
	claimMark = ".claim-"
	// withdrawnMark replaces claimMark in a second tag, since many registries delete nothing.
	withdrawnMark = ".withdrawn-"
	// claimWait is how long a rival gets to finish or withdraw, and claimPoll the
	// pause between two looks.
	claimWait = 2 * time.Second
	claimPoll = 400 * time.Millisecond
)

// A ClaimedError reports a version that another push has claimed and not yet
// published. That push may be under way, or may have been cut off.
type ClaimedError struct {
	// Claim is the tag by which it did so.
	Version, Claim string
}

func (e *ClaimedError) Error() string {
	return fmt.Sprintf("another push has claimed version %s for other content, and may still publish it", e.Version)
}

// tagPrefix starts every tag that is about a manifest: a claim's, and those of its signatures.
func tagPrefix(digest string) string { return fmt.Sprintf("%.23s", fallbackTag(digest)) }

// Mention reports whether the tags show that a manifest was claimed or signed before.
func (tags Tags) Mention(digest string) bool {
	prefix := tagPrefix(digest)
	return slices.ContainsFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, prefix) })
}

// A claim holds shortened values, to fit a tag's 128 characters.
type claim struct{ digest, nonce, version string }

func newClaim(digest, version string) claim {
	return claim{digest: tagPrefix(digest), nonce: rand.Text()[:8], version: fmt.Sprintf("%.80s", version)}
}

func (c claim) tag(mark string) string { return c.digest + mark + c.nonce + "-" + c.version }

// rivals returns the claims that stand for the same version and another digest.
func (c claim) rivals(tags []string) (rivals []claim) {
	for _, tag := range tags {
		digest, rest, isClaim := strings.Cut(tag, claimMark)
		nonce, version, _ := strings.Cut(rest, "-")
		other := claim{digest, nonce, version}
		contends := isClaim && version == c.version && digest != c.digest
		if contends && !slices.Contains(tags, other.tag(withdrawnMark)) {
			rivals = append(rivals, other)
		}
	}
	return rivals
}

// claimVersion succeeds if the manifest alone may be given the version's tag.
func (s *remoteStore) claimVersion(ctx context.Context, manifest ocispec.Descriptor, data []byte, version string) error {
	own := newClaim(manifest.Digest.String(), version)
	if err := s.pushManifest(ctx, manifest, data, own.tag(claimMark)); err != nil {
		return err
	}
	err := s.awaitTurn(ctx, own, version, manifest.Digest.String())
	if err != nil {
		// An interrupt withdraws too. If this fails, the claim costs only a version number.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimWait)
		defer cancel()
		_ = s.pushManifest(ctx, manifest, data, own.tag(withdrawnMark))
	}
	return err
}

// awaitTurn lets the claim with the lowest nonce wait for the others to
// withdraw, so that one of several simultaneous pushes gets the version.
func (s *remoteStore) awaitTurn(ctx context.Context, own claim, version, digest string) error {
	deadline := time.Now().Add(claimWait)
	for {
		tags, err := s.tags(ctx)
		if err != nil {
			return err
		}
		// A page with our own claim is fresh, and so also has whatever was published
		// before that. Other pages are cached apart from it.
		isFresh := len(tags) < smallestFreshPage && slices.Contains(tags, own.tag(claimMark))
		// A tag can be listed a moment before it can be read.
		isListed := slices.Contains(tags, version)
		if isListed || !isFresh {
			switch current, err := s.digestAt(ctx, version); {
			case err != nil || current == digest:
				return err
			case current != "" || isListed:
				return ErrTagChanged
			}
		}
		rivals := own.rivals(tags)
		if len(rivals) == 0 {
			return nil
		}
		givesWay := slices.ContainsFunc(rivals, func(rival claim) bool { return rival.nonce < own.nonce })
		if givesWay || time.Now().After(deadline) {
			return &ClaimedError{Version: version, Claim: rivals[0].tag(claimMark)}
		}
		if err := parallel.Pause(ctx, claimPoll); err != nil {
			return err
		}
	}
}
