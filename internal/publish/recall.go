package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"skillpkg/registry"
	"skillpkg/skill"
)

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
// status had to be written.
func (p *Publisher) Recall(ctx context.Context, recall Recall) (versions []string, written bool, err error) {
	source := recall.Ref.Source
	repository := p.Registry.Destination(source)
	versions, release, err := recall.versions(ctx, repository)
	if err != nil {
		return nil, false, err
	}
	if err := p.warnOfSigner(ctx, repository, release); err != nil {
		return nil, false, err
	}
	status, ours, err := p.currentStatus(ctx, repository, source)
	if err != nil {
		return nil, false, err
	}
	marks := &status.Deprecated
	if recall.Yank {
		marks = &status.Yanked
	}
	next := recall.applied(*marks, versions)
	if maps.Equal(next, *marks) && ours {
		return versions, false, nil
	}
	// The clock keeps the serial rising even if the last status has been lost.
	*marks, status.Repository, status.Serial = next, source, max(status.Serial+1, uint64(time.Now().Unix()))
	manifest, err := repository.PushStatus(ctx, status)
	if err != nil {
		return nil, false, err
	}
	if _, err := p.sign(ctx, repository, source, manifest); err != nil {
		return nil, false, err
	}
	return versions, true, repository.Tag(ctx, manifest, registry.StatusTag)
}

func (r Recall) versions(ctx context.Context, repository *registry.Repository) (versions []string, newest *registry.Manifest, _ error) {
	_, isVersion := skill.VersionOfTag(r.Ref.Tag)
	whole := r.Ref.Range.IsZero() && r.Ref.Tag == ""
	if r.Ref.Digest != "" || r.Ref.Tag != "" && !isVersion || whole && r.Yank {
		return nil, nil, fmt.Errorf("name a version or a range, as in %s@1.2.0", r.Ref.Source)
	}
	matching, tags, err := matchingVersions(ctx, repository, r.Ref)
	if err != nil {
		return nil, nil, err
	}
	for _, version := range matching {
		versions = append(versions, version.String())
	}
	if whole {
		versions = []string{registry.EveryVersion}
	}
	newest, err = repository.Manifest(ctx, tags[matching[0]])
	return versions, newest, err
}

func (r Recall) applied(marks map[string]string, versions []string) map[string]string {
	next := map[string]string{}
	if !r.Undo || versions[0] != registry.EveryVersion {
		maps.Copy(next, marks)
	}
	for _, version := range versions {
		if _, marked := next[version]; r.Undo {
			delete(next, version)
		} else if !marked || r.Reason != "" {
			next[version] = r.Reason
		}
	}
	return next
}

// warnOfSigner speaks before anything is written: a status counts only where
// its signer is trusted, and the release's signer is the one known to be.
func (p *Publisher) warnOfSigner(ctx context.Context, repository *registry.Repository, release *registry.Manifest) error {
	signatures, err := signaturesOf(ctx, repository, release)
	if err != nil || len(signatures) == 0 {
		return err
	}
	if p.Signer == nil {
		return ErrMustSign
	}
	signer, err := p.Signer()
	if err != nil || signer.HasSigned(ctx, release.Digest, signatures) {
		return err
	}
	identity, err := signer.Identity(ctx)
	if err == nil {
		p.Warn(fmt.Sprintf("the release has %s, and this is signed by %s: it counts only where that signer is trusted too",
			p.Sigstore.Signers(ctx, release.Digest, signatures)[0], identity))
	}
	return err
}

// ErrMustSign reports an unsigned recall of a signed release.
var ErrMustSign = errors.New("the release is signed, so an unsigned status would not count")

// currentStatus returns the status to build on, and whether it needs no new signature.
func (p *Publisher) currentStatus(ctx context.Context, repository *registry.Repository, source skill.Source) (registry.Status, bool, error) {
	status, manifest, err := repository.Status(ctx)
	switch {
	case errors.Is(err, registry.ErrBadStatus), manifest != nil && err == nil && !status.Describes(source):
		p.Warn("the status that is there is unreadable or another repository's, and is replaced")
		return registry.Status{}, false, nil
	case err != nil || manifest == nil || p.Signer == nil:
		return status, true, err
	}
	signer, err := p.Signer()
	if err != nil {
		return status, false, err
	}
	signatures, err := signaturesOf(ctx, repository, manifest)
	ours := signer.HasSigned(ctx, manifest.Digest, signatures)
	if err == nil && !ours {
		p.Warn(fmt.Sprintf("another signer wrote the current status; its entries (yanked %v, deprecated %v) are kept, and now count only where you are trusted",
			slices.Sorted(maps.Keys(status.Yanked)), slices.Sorted(maps.Keys(status.Deprecated))))
	}
	return status, ours, err
}
