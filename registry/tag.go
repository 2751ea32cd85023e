package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

const (
	gitLabImmutableCode = "IMMUTABLE_TAG"
	// The pause before a tag is read back is as long as checking and writing it
	// took, up to the limit, and this margin for a rival on a slower line.
	settleMargin = 100 * time.Millisecond
	maxSettle    = 3 * time.Second
)

// Tag points a tag at a manifest whose blobs are in the repository. It fails
// with [ErrTagImmutable] if the registry keeps the tag where it is.
func (r *Repository) Tag(ctx context.Context, manifest *Manifest, tag string) error {
	if err := checkReference(tag); err != nil {
		return err
	}
	return r.aboutPush(r.store.pushManifest(ctx, manifest.descriptor(), manifest.raw, tag))
}

// MoveTag is like [Repository.Tag], but fails with [ErrTagChanged] unless the
// tag is at the digest from, or is absent if from is empty.
//
// In a layout that is exact. Registries have no conditional write, so there the
// tag is checked, written, and read back after a pause. A new version's tag is
// claimed first, which fails with a [*ClaimedError] if a rival has done the same.
func (r *Repository) MoveTag(ctx context.Context, manifest *Manifest, tag, from string) error {
	if err := checkReference(tag); err != nil {
		return err
	}
	return r.aboutPush(r.store.moveTag(ctx, manifest.descriptor(), manifest.raw, tag, from))
}

// TagVersion is [Repository.MoveTag] for a version that the caller has just found
// to be absent. It leaves the pause and the reading back to settle, so that other
// work can go on meanwhile. The version is the manifest's only if that succeeds too.
func (r *Repository) TagVersion(ctx context.Context, manifest *Manifest, version skill.Version) (settle func() error, _ error) {
	remote, isRemote := r.store.(*remoteStore)
	if !isRemote {
		return func() error { return nil }, r.MoveTag(ctx, manifest, version.Tag(), "")
	}
	if err := checkReference(version.Tag()); err != nil {
		return nil, err
	}
	readBack, err := remote.writeTag(ctx, manifest.descriptor(), manifest.raw, version.Tag(), "", time.Now())
	return func() error { return r.aboutPush(readBack()) }, r.aboutPush(err)
}

func (r *Repository) aboutPush(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("push to %s: %w", r.label, err)
}

// Recheck returns the tags with those that a list can lack because the registry
// has cached it, as Quay does for two minutes. It asks directly for the given
// versions and for the repository's status.
func (r *Repository) Recheck(ctx context.Context, tags Tags, versions ...skill.Version) (Tags, error) {
	tags = slices.Clone(tags)
	listed := tags.Versions()
	// exists adds a tag that the registry has.
	exists := func(tag string) (bool, error) {
		if slices.Contains(tags, tag) {
			return true, nil
		}
		manifest, err := r.optional(ctx, tag)
		if manifest != nil {
			tags = append(tags, tag)
		}
		return manifest != nil, err
	}
	for _, version := range versions {
		if listed[version] != "" || version.IsZero() {
			continue
		}
		if _, err := exists(version.Tag()); err != nil {
			return nil, err
		}
	}
	for tag := statusTag; ; tag = nextStatusTag(tags) {
		found, err := exists(tag)
		if !found {
			return tags, err
		}
		if len(tags) > maxTags {
			return nil, errTooManyTags
		}
	}
}

func (s *remoteStore) pushManifest(ctx context.Context, manifest ocispec.Descriptor, data []byte, reference string) error {
	key := s.repository + "@" + manifest.Digest.String()
	s, err := s.spelt(ctx)
	if err != nil {
		return err
	}
	library := s.library()
	library.Client = clientFunc(func(request *http.Request) (*http.Response, error) {
		response, err := s.host.Do(request)
		if err == nil && response.StatusCode == http.StatusCreated && response.Header.Get("OCI-Subject") != "" {
			s.host.acknowledged.Store(key, true)
		}
		return response, err
	})
	for attempt := 0; ; attempt++ {
		err = library.PushReference(s.scoped(ctx), manifest, bytes.NewReader(data), reference)
		// Distribution answers so while another publisher uploads one of the manifest's blobs again.
		if !hasCode(err, errcode.ErrorCodeDigestInvalid) || attempt >= maxRetries {
			break
		}
		if err := parallel.Pause(ctx, s.host.options.backoff(attempt)); err != nil {
			return err
		}
	}
	if !mayBeImmutable(err) {
		return translate(err)
	}
	// Each registry words immutability in its own way, and some refuse even the
	// same manifest again. What the reference holds now settles it for all of them.
	switch current, _ := s.digestAt(ctx, reference); current {
	case "":
		return translate(err)
	case manifest.Digest.String():
		return nil
	}
	return fmt.Errorf("%s: %w (%s)", reference, ErrTagImmutable, translate(err).Error())
}

// mayBeImmutable takes ECR's 400, GitLab's 401, Artifactory's 403, the 409 of
// Nexus and Quay, and Harbor's 412.
func mayBeImmutable(err error) bool {
	if _, denied := errors.AsType[*DeniedError](err); denied {
		return true
	}
	failure, answered := errors.AsType[*errcode.ErrorResponse](err)
	if !answered || isTokenError(err) || hasCode(err, errcode.ErrorCodeManifestInvalid) {
		return false
	}
	return slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusConflict, http.StatusPreconditionFailed}, failure.StatusCode)
}

// digestAt returns "" for a reference that does not exist.
func (s *remoteStore) digestAt(ctx context.Context, reference string) (string, error) {
	data, err := s.manifest(ctx, reference)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return digestOf(data), nil
}

func (s *remoteStore) moveTag(ctx context.Context, manifest ocispec.Descriptor, data []byte, tag, from string) error {
	began := time.Now()
	current, err := s.digestAt(ctx, tag)
	switch {
	case err != nil || current == manifest.Digest.String():
		return err
	case current != from:
		return ErrTagChanged
	}
	readBack, err := s.writeTag(ctx, manifest, data, tag, from, began)
	if err != nil {
		return err
	}
	return readBack()
}

// writeTag is given the time at which the check of the tag began.
func (s *remoteStore) writeTag(ctx context.Context, manifest ocispec.Descriptor, data []byte, tag, from string, began time.Time) (readBack func() error, _ error) {
	if _, isVersion := skill.VersionOfTag(tag); isVersion && from == "" {
		if err := s.claimVersion(ctx, manifest, data, tag); err != nil {
			return nil, err
		}
	}
	err := s.pushManifest(ctx, manifest, data, tag)
	if errors.Is(err, ErrTagImmutable) && from == "" {
		return nil, ErrTagChanged
	}
	if err != nil {
		return nil, err
	}
	settled := time.Now().Add(min(time.Since(began), maxSettle) + settleMargin)
	return func() error {
		if err := parallel.Pause(ctx, time.Until(settled)); err != nil {
			return err
		}
		// A replica may not have a new tag yet, which is no sign of a rival.
		current, err := s.digestAt(ctx, tag)
		if current != "" && current != manifest.Digest.String() {
			return ErrTagChanged
		}
		return err
	}, nil
}
