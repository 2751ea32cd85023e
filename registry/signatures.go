package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/content"
)

// What cosign writes.
const (
	bundleTypePrefix  = "application/vnd.dev.sigstore.bundle"
	bundleType        = bundleTypePrefix + ".v0.3+json"
	simpleSigningType = "application/vnd.dev.cosign.simplesigning.v1+json"
	cosign2Suffix     = ".sig"
)

const signaturesAtOnce = 8

// A Signature is stored beside an artifact, and has not been verified.
type Signature struct {
	// Data is a Sigstore bundle, or the payload that cosign 2 signed.
	Data []byte
	// Cosign2 is nil for a bundle. Otherwise it holds the annotations in which
	// cosign 2 keeps the signature and the certificate.
	Cosign2 map[string]string
}

// Encoded returns each signature as one value: a bundle as it is, and one of
// cosign 2 as encode makes it.
func Encoded(signatures []Signature, encode func(payload []byte, annotations map[string]string) []byte) [][]byte {
	encoded := make([][]byte, len(signatures))
	for i, signature := range signatures {
		if encoded[i] = signature.Data; signature.Cosign2 != nil {
			encoded[i] = encode(signature.Data, signature.Cosign2)
		}
	}
	return encoded
}

// Bundle fetches a Sigstore bundle whose digest is already known.
func (r *Repository) Bundle(ctx context.Context, digest string) ([]byte, error) {
	return r.blob(ctx, digest, maxManifestBytes)
}

// Signatures returns the bundles and cosign 2 signatures of a manifest. If some
// could not be fetched, it returns the others along with the error: a good one
// among them counts, but their absence does not mean unsigned.
func (r *Repository) Signatures(ctx context.Context, digest string) ([]Signature, error) {
	holders, err := r.signatureManifests(ctx, digest)
	var layers []ocispec.Descriptor
	for _, holder := range holders {
		layers = append(layers, slices.DeleteFunc(slices.Clone(holder.body.Layers), func(layer ocispec.Descriptor) bool { return !isSignature(layer) })...)
	}
	if len(layers) > maxReferrers {
		return nil, errTooManyReferrers
	}
	signatures, fetchErr := gather(layers, func(layer ocispec.Descriptor) (Signature, error) {
		data, err := r.described(ctx, layer, maxManifestBytes)
		if layer.MediaType == simpleSigningType {
			return Signature{data, cosign2Annotations(layer)}, err
		}
		return Signature{Data: data}, err
	})
	if err = errors.Join(err, fetchErr); err != nil {
		err = fmt.Errorf("the signatures could not be looked up: %w", err)
	}
	return signatures, err
}

func cosign2Annotations(layer ocispec.Descriptor) map[string]string {
	if layer.Annotations == nil {
		return map[string]string{}
	}
	return layer.Annotations
}

func isSignature(layer ocispec.Descriptor) bool {
	return strings.HasPrefix(layer.MediaType, bundleTypePrefix) || layer.MediaType == simpleSigningType
}

// gather makes a request for every item, and returns what it got and what failed.
func gather[Item, T any](items []Item, fetch func(Item) (T, error)) ([]T, error) {
	results, errs := make([]T, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(signaturesAtOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = fetch(item)
			return errs[i]
		})
	}
	err := group.Wait()
	var got []T
	for i, result := range results {
		if errs[i] == nil {
			got = append(got, result)
		}
	}
	return got, err
}

// signatureManifests returns the referrers that may be signatures, and the
// manifest under cosign 2's tag.
func (r *Repository) signatureManifests(ctx context.Context, digest string) ([]*Manifest, error) {
	var cosign2 *Manifest
	var group errgroup.Group
	group.Go(func() (err error) {
		cosign2, err = r.optional(ctx, fallbackTag(digest)+cosign2Suffix)
		return err
	})
	entries, listErr := r.referrers(ctx, digest)
	// cosign 3 lists its bundles under the empty config's type.
	entries = slices.DeleteFunc(entries, func(entry ocispec.Descriptor) bool {
		return entry.ArtifactType != "" && entry.ArtifactType != ocispec.MediaTypeEmptyJSON && !strings.HasPrefix(entry.ArtifactType, bundleTypePrefix)
	})
	holders, fetchErr := gather(entries, func(entry ocispec.Descriptor) (*Manifest, error) { return r.listed(ctx, entry) })
	cosign2Err := group.Wait()
	if cosign2 != nil {
		holders = append(holders, cosign2)
	}
	for _, err := range []error{listErr, fetchErr, cosign2Err} {
		if err != nil {
			return holders, err
		}
	}
	return holders, nil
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
		ArtifactType: bundleType,
		Layers:       []ocispec.Descriptor{content.NewDescriptorFromBytes(bundleType, bundle)},
		Subject:      new(subject.descriptor()),
		Annotations: map[string]string{
			"dev.sigstore.bundle.content":       "dsse-envelope",
			"dev.sigstore.bundle.predicateType": "https://sigstore.dev/cosign/sign/v1",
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
	holders, err := from.signatureManifests(ctx, digest)
	if err != nil {
		return 0, fmt.Errorf("the signatures could not be looked up: %w", err)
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
	if existing != nil {
		own := slices.DeleteFunc(slices.Clone(existing.body.Layers), func(layer ocispec.Descriptor) bool {
			return slices.ContainsFunc(holder.body.Layers, func(copied ocispec.Descriptor) bool { return maps.Equal(copied.Annotations, layer.Annotations) })
		})
		if len(own) > 0 {
			merged := holder.body
			merged.Layers = slices.Concat(merged.Layers, own)
			if holder, err = newManifest(merged); err != nil {
				return err
			}
		}
	}
	return r.Tag(ctx, holder, tag)
}

// pushEitherForm pushes an artifact whose digest nobody pins, and so may drop
// its type if the registry, like GitLab, does not know it.
func (r *Repository) pushEitherForm(ctx context.Context, body manifestBody, layer []byte) (*Manifest, error) {
	artifact, err := newArtifact(body, nil, layer)
	if err != nil {
		return nil, err
	}
	err = r.Push(ctx, artifact)
	if errors.Is(err, ErrManifestRejected) && body.ArtifactType != "" {
		body.ArtifactType = ""
		return r.pushEitherForm(ctx, body, layer)
	}
	return artifact.Manifest, err
}
