package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"skillpkg/internal/report"
	"skillpkg/registry"
	"skillpkg/skill"
)

// A StrangerError reports a recall by someone who signed none of the releases.
// Installers would not trust the status, and it would stand in front of the one that they do.
type StrangerError struct {
	Source skill.Source
	// Version is the newest that the recall names.
	Version skill.Version
	// Signer is who would have signed, and Found who signed that version, if known.
	Signer, Found string
}

func (e *StrangerError) Error() string {
	text := fmt.Sprintf("%s has signed no release of %s, so its recall would not count", e.Signer, e.Source)
	if e.Found != "" {
		text += fmt.Sprintf("\n  %s has %s", e.Version, e.Found)
	}
	return text
}

// A Recall is a change to a repository's status.
type Recall struct {
	// Ref names a version or a range. A deprecation with neither is of the whole skill.
	Ref skill.Ref
	// Yank is unset for a deprecation.
	Yank   bool
	Undo   bool
	Reason string
}

// Recall yanks or deprecates versions, and returns them. It reports whether the
// status had to be written. If another publisher writes one at the same time,
// the change is made again on top of theirs.
func (p *Publisher) Recall(ctx context.Context, recall Recall) (versions []string, written bool, err error) {
	ref := recall.Ref
	whole := ref.Range.IsZero() && ref.Tag == ""
	if !namesVersions(ref) || whole && recall.Yank {
		return nil, false, fmt.Errorf("name a version or a range, as in %s@1.2.0", ref.Source)
	}
	if err := checkNamespace(ref.Source.Namespace()); err != nil {
		return nil, false, err
	}
	repository := p.Registry.Direct(ref.Source)
	matching, tags, err := matchingVersions(ctx, repository, ref)
	if err != nil {
		return nil, false, err
	}
	for _, version := range matching {
		versions = append(versions, version.String())
	}
	if whole {
		versions = []string{registry.EveryVersion}
	}
	s := p.signingIn(ref.Source, tags)
	if err := s.checkRecaller(ctx, matching[0]); err != nil {
		return nil, false, err
	}
	err = inRounds(func() error {
		wrote, err := s.writeStatus(ctx, recall, versions)
		written = written || wrote
		if errors.Is(err, registry.ErrTagChanged) {
			return errors.Join(err, s.recheckTags(ctx))
		}
		return err
	})
	return versions, written, err
}

func (s *signing) recheckTags(ctx context.Context) error {
	tags, err := s.repository.Recheck(ctx, s.tags)
	if err == nil {
		s.tags = tags
	}
	return err
}

// currentStatus returns the newest status that is this repository's own.
func currentStatus(statuses []registry.StoredStatus, source skill.Source) (registry.StoredStatus, bool) {
	for _, stored := range statuses {
		if !stored.Unreadable && stored.Describes(source) {
			return stored, true
		}
	}
	return registry.StoredStatus{}, false
}

// writeStatus reports whether the recall changed anything.
func (s *signing) writeStatus(ctx context.Context, recall Recall, versions []string) (bool, error) {
	statuses, err := s.repository.Statuses(ctx, s.tags)
	if err != nil {
		return false, err
	}
	status, counts, err := s.statusToBuildOn(ctx, statuses)
	if err != nil {
		return false, err
	}
	marks := &status.Deprecated
	if recall.Yank {
		marks = &status.Yanked
	}
	next := recall.applied(*marks, versions)
	if maps.Equal(next, *marks) && counts {
		return false, nil
	}
	*marks = next
	status.Repository = s.source
	// The clock keeps the serial rising even if the last status has been lost.
	status.Serial = max(min(status.Serial, math.MaxUint64-1)+1, uint64(s.publisher.now().Unix()))
	manifest, err := s.repository.PushStatus(ctx, status)
	if err != nil {
		return false, err
	}
	if s.publisher.Signer != nil {
		if _, err := s.sign(ctx, manifest); err != nil {
			return false, err
		}
	}
	if len(statuses) > 0 && !s.hasSignedAlone(ctx, statuses[0]) {
		// Those who do not trust this signer still find what they trusted before.
		if statuses, err = s.repository.KeepStatus(ctx, statuses); err != nil {
			return false, err
		}
	}
	return true, s.repository.SetStatus(ctx, manifest, statuses)
}

// hasSignedAlone reports whether a status is known to count for nobody but those
// who will also take the publisher's next one.
func (s *signing) hasSignedAlone(ctx context.Context, status registry.StoredStatus) bool {
	signatures, err := s.repository.Bundles(ctx, status.Digest, s.tags)
	if err != nil || status.Unreadable {
		return false
	}
	if s.publisher.Signer == nil {
		return len(signatures) == 0
	}
	signer, err := s.publisher.Signer()
	return err == nil && !slices.ContainsFunc(signatures, func(signature []byte) bool {
		return !isOwn(signer, status.Digest, [][]byte{signature})
	})
}

// statusToBuildOn also reports whether that status is the newest and is signed
// as ours would be, so that writing it again would change nothing.
func (s *signing) statusToBuildOn(ctx context.Context, statuses []registry.StoredStatus) (registry.Status, bool, error) {
	if len(statuses) == 0 {
		return registry.Status{}, true, nil
	}
	current, _ := currentStatus(statuses, s.source)
	if current.Digest != statuses[0].Digest {
		if statuses[0].Unreadable {
			s.publisher.warnf("the status that is there cannot be read, so the new one lacks its entries")
		} else if statuses[0].Repository.LastElement() == s.source.LastElement() {
			// It came along with a copy, and its yanks are about these very versions.
			current = statuses[0]
		}
		current.Serial = max(current.Serial, statuses[0].Serial)
		return current.Status, false, nil
	}
	if s.publisher.Signer == nil {
		return current.Status, true, nil
	}
	if ours, err := s.hasSigned(ctx, current.Digest); ours || err != nil {
		return current.Status, ours, err
	}
	// Those who trust only this signer still go by its last status, and another's
	// must not take a yank out of that.
	for _, earlier := range statuses[1:] {
		ours, err := s.hasSigned(ctx, earlier.Digest)
		if err != nil {
			return registry.Status{}, false, err
		}
		if ours {
			current.Yanked = union(earlier.Yanked, current.Yanked)
			break
		}
	}
	s.publisher.warnf("another signer wrote the current status, and yours will also say: yanked %v, deprecated %v",
		slices.Sorted(maps.Keys(current.Yanked)), slices.Sorted(maps.Keys(current.Deprecated)))
	return current.Status, false, nil
}

func union(older, newer map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, older)
	maps.Copy(both, newer)
	return both
}

func (r Recall) applied(marks map[string]string, versions []string) map[string]string {
	next := map[string]string{}
	undoesAll := r.Undo && versions[0] == registry.EveryVersion
	if !undoesAll {
		maps.Copy(next, marks)
	}
	for _, version := range versions {
		_, marked := next[version]
		if r.Undo {
			delete(next, version)
		} else if !marked || r.Reason != "" {
			next[version] = r.Reason
		}
	}
	return next
}

// checkRecaller refuses a signer whose status would not count: it does only
// where its signer is trusted, and the releases' signers are those known to be.
func (s *signing) checkRecaller(ctx context.Context, version skill.Version) error {
	p := s.publisher
	byAnyone, byUs, err := s.signedVersions(ctx)
	if err != nil || !byAnyone || byUs {
		return err
	}
	if p.Signer == nil {
		return report.Failure(report.Signing, "the release is signed, so an unsigned status would not count",
			report.Pass("sign it as the release was signed, with", "--key", "FILE").Then(" or --keyless"))
	}
	signer, err := p.Signer()
	if err != nil {
		return err
	}
	return &StrangerError{Source: s.source, Version: version, Signer: signer.Identity().String(), Found: s.signerOf(ctx, version)}
}

// signerOf describes a signature of a version, or is "" if none can be had.
func (s *signing) signerOf(ctx context.Context, version skill.Version) string {
	manifest, err := s.repository.Manifest(ctx, s.tags.Versions()[version])
	if err != nil || s.publisher.Sigstore == nil {
		return ""
	}
	signatures, _ := s.repository.Bundles(ctx, manifest.Digest, s.tags)
	if claims := s.publisher.Sigstore.Signers(ctx, manifest.Digest, signatures); len(claims) > 0 {
		return claims[0].String()
	}
	return ""
}
