package registry

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// maxListingRounds is reached only while other signers keep overwriting the list.
const maxListingRounds = 30

// fallbackTag names the index that lists a manifest's referrers where the
// registry has no API for that.
func fallbackTag(digest string) string { return strings.Replace(digest, ":", "-", 1) }

// referrerTag names one referrer of a subject, and is written only once.
func referrerTag(subject, referrer string) string {
	return fmt.Sprintf("%s%.16s", referrerTagPrefix(subject), strings.TrimPrefix(referrer, "sha256:"))
}

func referrerTagPrefix(subject string) string { return fallbackTag(subject) + ".ref-" }

// unlistedReferrers fetches the referrers that have a tag of their own, but are
// not among those listed. Where the index cannot be rewritten, that is all but the first.
func (r *Repository) unlistedReferrers(ctx context.Context, subject string, listed []ocispec.Descriptor, tags Tags) ([]*Manifest, error) {
	if remote, ok := r.store.(*remoteStore); ok && tags == nil && remote.lacksReferrers() {
		var err error
		tags, err = r.Tags(ctx)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	known := map[string]bool{}
	for _, entry := range listed {
		known[referrerTag(subject, entry.Digest.String())] = true
	}
	prefix := referrerTagPrefix(subject)
	unlisted := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return known[tag] || !strings.HasPrefix(tag, prefix) })
	if len(unlisted) > maxReferrers {
		return nil, errTooManyReferrers
	}
	return gather(unlisted, func(tag string) (*Manifest, error) { return r.Manifest(ctx, tag) })
}

func (r *Repository) referrers(ctx context.Context, digest string) ([]ocispec.Descriptor, error) {
	entries, err := r.store.referrers(ctx, digest)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%s: %w", r.label, err)
	}
	// Copied layouts and upgraded registries can have both kinds of list.
	if _, onDisk := r.store.(*layoutStore); slices.ContainsFunc(entries, maybeSignature) && !onDisk {
		return entries, nil
	}
	listed, err := r.fallbackList(ctx, digest)
	return append(entries, without(listed, entries)...), err
}

func (r *Repository) fallbackList(ctx context.Context, digest string) ([]ocispec.Descriptor, error) {
	index, err := r.optional(ctx, fallbackTag(digest))
	// GitLab answers this tag with the subject itself.
	if index == nil || !index.isIndex() || index.Digest == digest {
		return nil, err
	}
	if len(index.body.Manifests) > maxReferrers {
		return nil, errTooManyReferrers
	}
	return index.body.Manifests, nil
}

func without(entries, others []ocispec.Descriptor) []ocispec.Descriptor {
	return slices.DeleteFunc(slices.Clone(entries), func(entry ocispec.Descriptor) bool {
		return slices.ContainsFunc(others, func(other ocispec.Descriptor) bool { return other.Digest == entry.Digest })
	})
}

// isListedByAPI reports whether the referrers API has a referrer that was just pushed.
//
// A registry says so in its answer to the push. That is taken at its word only after the
// API has once shown it to be true in the namespace: some registries have the API and
// still pass over a manifest's subject, and a proxy may not serve the API at all.
func (r *Repository) isListedByAPI(ctx context.Context, referrer *Manifest, subject string) (bool, error) {
	remote, isRemote := r.store.(*remoteStore)
	acknowledged := false
	if isRemote {
		_, acknowledged = remote.host.acknowledged.LoadAndDelete(remote.repository + "@" + referrer.Digest)
		if _, keepsWord := remote.host.keepsWord.Load(path.Dir(remote.repository)); acknowledged && keepsWord {
			return true, nil
		}
	}
	byAPI, err := r.store.referrers(ctx, subject)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return false, fmt.Errorf("%s: %w", r.label, err)
	}
	listed := len(without([]ocispec.Descriptor{referrer.descriptor()}, byAPI)) == 0
	if listed && acknowledged {
		remote.host.keepsWord.Store(path.Dir(remote.repository), true)
	}
	return listed, nil
}

// listReferrer makes a pushed referrer findable from its subject.
//
// The fallback index has no lock, so two signers can overwrite each other even
// after both have read it back. Each therefore first gives its referrer a tag of
// its own, and then writes the index until it lists every such tag. Whoever
// writes last checks last, and so sees all the others.
func (r *Repository) listReferrer(ctx context.Context, referrer *Manifest, subject string) error {
	if listed, err := r.isListedByAPI(ctx, referrer, subject); listed || err != nil {
		return err
	}
	prefix, ownTag := referrerTagPrefix(subject), referrerTag(subject, referrer.Digest)
	if err := r.Tag(ctx, referrer, ownTag); err != nil {
		return err
	}
	tagged := map[string]*Manifest{ownTag: referrer}
	for range maxListingRounds {
		wanted, err := r.taggedReferrers(ctx, prefix, tagged)
		if err != nil {
			return err
		}
		listed, err := r.fallbackList(ctx, subject)
		missing := without(wanted, listed)
		if err != nil || len(missing) == 0 {
			return err
		}
		index, err := newManifest(manifestBody{MediaType: ocispec.MediaTypeImageIndex, Manifests: slices.Concat(listed, missing)})
		if err == nil {
			err = r.Tag(ctx, index, fallbackTag(subject))
		}
		if errors.Is(err, ErrTagImmutable) {
			r.warnOfHost("keeps the list of signatures under an immutable tag, so cosign sees only the first; " +
				"to change that, let tags that start with sha256- move")
			return nil
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: the signature is stored, but the tag %s does not keep it listed", r.label, fallbackTag(subject))
}

// taggedReferrers adds to known the manifests whose tags have the prefix, and
// returns them all.
func (r *Repository) taggedReferrers(ctx context.Context, prefix string, known map[string]*Manifest) ([]ocispec.Descriptor, error) {
	tags, err := r.Tags(ctx)
	if err != nil {
		return nil, err
	}
	for _, tag := range tags {
		if !strings.HasPrefix(tag, prefix) || known[tag] != nil {
			continue
		}
		manifest, err := r.optional(ctx, tag)
		if err != nil {
			return nil, err
		}
		// A tag that cannot be read yet is left to the signer who is writing it.
		if manifest != nil {
			known[tag] = manifest
		}
	}
	var entries []ocispec.Descriptor
	for _, manifest := range known {
		entry := manifest.listing()
		// The distribution specification asks this of a referrer with no type.
		if entry.ArtifactType == "" && !manifest.isIndex() {
			entry.ArtifactType = manifest.body.Config.MediaType
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b ocispec.Descriptor) int { return strings.Compare(a.Digest.String(), b.Digest.String()) })
	return entries, nil
}
