package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/content"

	"skillpkg/internal/oci"
	"skillpkg/internal/parallel"
)

// What cosign writes.
const (
	bundleTypePrefix  = "application/vnd.dev.sigstore.bundle"
	simpleSigningType = "application/vnd.dev.cosign.simplesigning.v1+json"
	cosign2Suffix     = ".sig"
)

// requestsAtOnce bounds the requests for one skill.
const requestsAtOnce = 8

// Bundle fetches a Sigstore bundle whose digest is already known.
func (r *Repository) Bundle(ctx context.Context, digest string) ([]byte, error) {
	return r.blob(ctx, digest, maxManifestBytes)
}

// Bundles returns the Sigstore bundles and cosign 2 signatures of a manifest,
// unverified, in the form that the verify package takes. If some could not be
// fetched, it returns the others along with the error: a good one among them
// counts, but their absence does not mean unsigned.
//
// Where tags are immutable, some signatures are found only among the
// repository's tags. If the caller passes none, they are listed when needed.
func (r *Repository) Bundles(ctx context.Context, digest string, tags Tags) ([][]byte, error) {
	holders, err := r.signatureManifests(ctx, digest, tags)
	var layers []ocispec.Descriptor
	for _, holder := range holders {
		layers = append(layers, slices.DeleteFunc(slices.Clone(holder.body.Layers), func(layer ocispec.Descriptor) bool { return !isSignature(layer) })...)
	}
	if len(layers) > maxReferrers {
		return nil, errTooManyReferrers
	}
	signatures, fetchErr := gather(layers, func(layer ocispec.Descriptor) ([]byte, error) {
		data, err := r.described(ctx, layer, maxManifestBytes)
		if layer.MediaType == simpleSigningType {
			return oci.EncodeCosign2(data, layer.Annotations), err
		}
		return data, err
	})
	return signatures, lookUpFailure(cmp.Or(err, fetchErr))
}

func lookUpFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the signatures could not be looked up: %w", listedButMissing(err))
}

// maybeSignature judges a referrer before it is fetched. cosign 3 lists its
// bundles under the empty config's type.
func maybeSignature(entry ocispec.Descriptor) bool {
	kind := entry.ArtifactType
	return !isForeign(entry) && (kind == "" || kind == ocispec.MediaTypeEmptyJSON || strings.HasPrefix(kind, bundleTypePrefix))
}

func isSignature(layer ocispec.Descriptor) bool {
	return strings.HasPrefix(layer.MediaType, bundleTypePrefix) || layer.MediaType == simpleSigningType
}

// gather makes a request for every item, and returns what it got and what failed.
func gather[Item, T any](items []Item, fetch func(Item) (T, error)) ([]T, error) {
	results, errs := parallel.Map(items, requestsAtOnce, fetch)
	var got []T
	for i, result := range results {
		if errs[i] == nil {
			got = append(got, result)
		}
	}
	return got, cmp.Or(errs...)
}

// signatureManifests returns the referrers that may be signatures, and the
// manifest under cosign 2's tag.
func (r *Repository) signatureManifests(ctx context.Context, digest string, tags Tags) ([]*Manifest, error) {
	if err := checkDigest(digest); err != nil {
		return nil, err
	}
	var cosign2 *Manifest
	var group errgroup.Group
	group.Go(func() (err error) {
		cosign2, err = r.optional(ctx, fallbackTag(digest)+cosign2Suffix)
		return err
	})
	entries, listErr := r.referrers(ctx, digest)
	unlisted, unlistedErr := r.unlistedReferrers(ctx, digest, entries, tags)
	entries = slices.DeleteFunc(entries, func(entry ocispec.Descriptor) bool { return !maybeSignature(entry) })
	holders, fetchErr := gather(entries, func(entry ocispec.Descriptor) (*Manifest, error) { return r.listed(ctx, entry) })
	cosign2Err := group.Wait()
	if cosign2 != nil {
		holders = append(holders, cosign2)
	}
	return append(holders, unlisted...), cmp.Or(listErr, unlistedErr, fetchErr, cosign2Err)
}

// optional returns nil if the registry says that the tag does not exist.
func (r *Repository) optional(ctx context.Context, tag string) (*Manifest, error) {
	manifest, err := r.Manifest(ctx, tag)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return manifest, err
}

// Attach stores a Sigstore bundle as a referrer of subject, as cosign 3 does.
func (r *Repository) Attach(ctx context.Context, subject *Manifest, bundle []byte) error {
	body := manifestBody{
		ArtifactType: oci.BundleType,
		Layers:       []ocispec.Descriptor{content.NewDescriptorFromBytes(oci.BundleType, bundle)},
		Subject:      new(subject.descriptor()),
		Annotations: map[string]string{
			"dev.sigstore.bundle.content":       "dsse-envelope",
			"dev.sigstore.bundle.predicateType": oci.CosignPredicate,
		},
	}
	holder, err := r.pushEitherForm(ctx, body, bundle)
	if err != nil {
		return err
	}
	return r.listReferrer(ctx, holder, subject.Digest)
}

// CopySignatures uploads the signatures that a manifest has in another
// repository, with their digests unchanged, and returns how many there are.
func (r *Repository) CopySignatures(ctx context.Context, from *Repository, digest string) (int, error) {
	holders, err := from.signatureManifests(ctx, digest, nil)
	if err != nil {
		return 0, lookUpFailure(err)
	}
	holders = slices.DeleteFunc(holders, func(holder *Manifest) bool { return !slices.ContainsFunc(holder.body.Layers, isSignature) })
	for _, holder := range holders {
		if err := r.CopyFrom(ctx, from, holder); err != nil {
			return 0, err
		}
		if holder.body.Layers[0].MediaType == simpleSigningType && holder.body.Subject == nil {
			err = r.tagCosign2(ctx, holder, digest)
		} else {
			err = r.listReferrer(ctx, holder, digest)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(holders), nil
}

// tagCosign2 keeps the signatures that the tag already has, since cosign 2
// stores them all in one manifest.
func (r *Repository) tagCosign2(ctx context.Context, holder *Manifest, digest string) error {
	tag := fallbackTag(digest) + cosign2Suffix
	existing, err := r.optional(ctx, tag)
	if err != nil {
		return err
	}
	merged := holder
	if existing != nil {
		own := slices.DeleteFunc(slices.Clone(existing.body.Layers), func(layer ocispec.Descriptor) bool {
			return slices.ContainsFunc(holder.body.Layers, func(copied ocispec.Descriptor) bool { return maps.Equal(copied.Annotations, layer.Annotations) })
		})
		body := holder.body
		body.Layers = slices.Concat(body.Layers, own)
		if len(body.Layers) == len(existing.body.Layers) {
			return nil
		}
		if len(own) > 0 {
			if merged, err = newManifest(body); err != nil {
				return err
			}
		}
	}
	err = r.Tag(ctx, merged, tag)
	if errors.Is(err, ErrTagImmutable) {
		return r.Tag(ctx, holder, referrerTag(digest, holder.Digest))
	}
	return err
}

// pushEitherForm pushes an artifact whose digest nobody pins. If the registry
// does not know its type, as GitLab does not, it goes under the empty config's
// type, and failing that under none.
func (r *Repository) pushEitherForm(ctx context.Context, body manifestBody, layer []byte) (*Manifest, error) {
	var rejection error
	for _, artifactType := range []string{body.ArtifactType, ocispec.MediaTypeEmptyJSON, ""} {
		body.ArtifactType = artifactType
		artifact, err := newArtifact(body, nil, inMemory(layer))
		if err != nil {
			return nil, err
		}
		err = r.Push(ctx, artifact)
		if !errors.Is(err, ErrManifestRejected) {
			return artifact.Manifest, err
		}
		rejection = cmp.Or(rejection, err)
	}
	return nil, rejection
}
