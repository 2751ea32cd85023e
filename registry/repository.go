package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	oras "oras.land/oras-go/v2/registry"

	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

const (
	// maxManifestBytes is what the distribution specification asks registries
	// to take. It also bounds configs and signatures.
	maxManifestBytes = 4 << 20
	// maxLayerBytes leaves room for the headers of files that do not compress.
	maxLayerBytes = skill.MaxBytes + 32<<20
	// maxPrefetchBytes is low because no manifest has stated the size yet, and
	// a whole project's layers are fetched at once.
	maxPrefetchBytes = 4 << 20
	maxTags          = 100_000
	maxReferrers     = 1000
)

var (
	errTooManyTags      = fmt.Errorf("the repository has more than %d tags", maxTags)
	errTooManyReferrers = fmt.Errorf("more than %d artifacts refer to it", maxReferrers)
)

// A store is where a repository's bytes are. Its methods return ErrNotFound
// only for a definite answer, and are safe for concurrent use.
type store interface {
	tags(ctx context.Context) ([]string, error)
	manifest(ctx context.Context, reference string) ([]byte, error)
	blob(ctx context.Context, digest string, limit int64) ([]byte, error)
	// readBlob calls read again, from the start, if a download breaks off.
	readBlob(ctx context.Context, digest string, read func(io.Reader) error) error
	pushBlob(ctx context.Context, blob ocispec.Descriptor, data *spool) error
	pushManifest(ctx context.Context, manifest ocispec.Descriptor, data []byte, reference string) error
	// moveTag keeps the contract of [Repository.MoveTag].
	moveTag(ctx context.Context, manifest ocispec.Descriptor, data []byte, tag, from string) error
	// referrers returns errors.ErrUnsupported if only the fallback tag lists them.
	referrers(ctx context.Context, subject string) ([]ocispec.Descriptor, error)
}

// A Repository holds the versions of one skill.
type Repository struct {
	source skill.Source
	// label names it in messages.
	label string
	store store
	cache Cache
	// files is the client's cache if that lends files, even where nothing is cached.
	files FileCache
}

// warnOfHost says something of the repository's registry, once for all its repositories.
func (r *Repository) warnOfHost(fact string) {
	if remote, ok := r.store.(*remoteStore); ok {
		remote.host.warn(remote.host.name + " " + fact)
	}
}

// typed gives the store's ErrNotFound the repository's source.
func (r *Repository) typed(err error) error {
	if errors.Is(err, ErrNotFound) {
		return &NotFoundError{Source: r.source}
	}
	return err
}

func digestOf(data []byte) string { return digest.FromBytes(data).String() }

// checkDigest keeps a descriptor's text out of paths and addresses.
func checkDigest(text string) error {
	if !skill.IsDigest(text) {
		return fmt.Errorf("%.80q is not a SHA-256 digest", text)
	}
	return nil
}

// checkReference does the same for a tag or a digest.
func checkReference(text string) error {
	if !skill.IsDigest(text) && (oras.Reference{Reference: text}).ValidateReferenceAsTag() != nil {
		return fmt.Errorf("%.140q is neither a tag nor a SHA-256 digest", text)
	}
	return nil
}

// Tags lists every tag. It fails with ErrNotFound if the repository is missing.
func (r *Repository) Tags(ctx context.Context) (Tags, error) {
	tags, err := r.store.tags(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.label, r.typed(err))
	}
	return tags, nil
}

// Tags are the tags of a repository.
type Tags []string

// Versions maps each version to its tag. Of "1.2.0" and "v1.2.0", the first counts.
func (tags Tags) Versions() map[skill.Version]string {
	versions := map[skill.Version]string{}
	for _, tag := range tags {
		if version, ok := skill.VersionOfTag(tag); ok && (versions[version] == "" || tag == version.Tag()) {
			versions[version] = tag
		}
	}
	return versions
}

// NewestFirst returns the versions among the tags.
func (tags Tags) NewestFirst() []skill.Version {
	return slices.SortedFunc(maps.Keys(tags.Versions()), func(a, b skill.Version) int { return b.Compare(a) })
}

// ConfirmsTag reports whether a registry says that a tag is at a digest. It asks
// with HEAD, which Docker Hub does not count as a pull. Not every registry answers
// that, so after false only [Repository.Manifest] tells where the tag is.
func (r *Repository) ConfirmsTag(ctx context.Context, tag, digest string) bool {
	remote, isRemote := r.store.(*remoteStore)
	if !isRemote {
		return false
	}
	remote, err := remote.spelt(ctx)
	if err != nil {
		return false
	}
	found, err := remote.library().Resolve(remote.scoped(ctx), tag)
	return err == nil && found.Digest.String() == digest
}

// Manifest fetches the manifest with a tag or a digest.
func (r *Repository) Manifest(ctx context.Context, reference string) (*Manifest, error) {
	if err := checkReference(reference); err != nil {
		return nil, err
	}
	var data []byte
	var err error
	separator := "@"
	if skill.IsDigest(reference) {
		data, err = r.fetch(reference, func() ([]byte, error) { return r.store.manifest(ctx, reference) })
	} else {
		separator = ":"
		data, err = r.store.manifest(ctx, reference)
		if err == nil {
			err = r.keep(digestOf(data), data)
		}
	}
	var manifest *Manifest
	if err == nil {
		manifest, err = parseManifest(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s%s%s: %w", r.label, separator, reference, r.typed(err))
	}
	return manifest, nil
}

// listed fetches the manifest that another one names.
func (r *Repository) listed(ctx context.Context, entry ocispec.Descriptor) (*Manifest, error) {
	if err := checkDigest(entry.Digest.String()); err != nil {
		return nil, err
	}
	return r.Manifest(ctx, entry.Digest.String())
}

// PinnedManifest fetches the manifest with a digest, and meanwhile brings into
// the cache the layers that a lock names for it. Given none, it takes the
// manifest's own. A layer that cannot be had is left for [Repository.Pull] to report.
func (r *Repository) PinnedManifest(ctx context.Context, digest string, layers []string) (*Manifest, error) {
	prefetch := func(layer string) error { return r.prefetch(ctx, layer) }
	var wave sync.WaitGroup
	defer wave.Wait()
	wave.Go(func() { parallel.Each(layers, requestsAtOnce, prefetch) })
	manifest, err := r.Manifest(ctx, digest)
	if err == nil && len(layers) == 0 && manifest.smallLayer() != "" {
		_ = prefetch(manifest.smallLayer())
	}
	return manifest, err
}

// prefetch brings a layer into the cache before its manifest is known. It fails
// for one above 4 MiB, which [Repository.Pull] then fetches.
func (r *Repository) prefetch(ctx context.Context, layer string) error {
	_, err := r.blob(ctx, layer, maxPrefetchBytes)
	return err
}

func (r *Repository) blob(ctx context.Context, digest string, limit int64) ([]byte, error) {
	if err := checkDigest(digest); err != nil {
		return nil, err
	}
	data, err := r.fetch(digest, func() ([]byte, error) { return r.store.blob(ctx, digest, limit) })
	if err != nil {
		return nil, fmt.Errorf("%s: blob %.19s: %w", r.label, digest, r.typed(err))
	}
	return data, nil
}

// described fetches a blob of at most limit bytes, and checks its stated size.
func (r *Repository) described(ctx context.Context, blob ocispec.Descriptor, limit int64) ([]byte, error) {
	if blob.Size > limit {
		return nil, fmt.Errorf("%s: blob %.19s: %w", r.label, blob.Digest, tooLarge(limit))
	}
	data, err := r.blob(ctx, blob.Digest.String(), max(blob.Size, 0))
	if errors.Is(err, errTooLarge) || err == nil && int64(len(data)) != blob.Size {
		return nil, fmt.Errorf("%s: blob %.19s: %w and size", r.label, blob.Digest, ErrCorrupt)
	}
	return data, err
}

func (r *Repository) fetch(digest string, get func() ([]byte, error)) ([]byte, error) {
	if r.cache != nil {
		if data, ok := r.cache.Blob(digest); ok {
			return data, nil
		}
	}
	data, err := get()
	if err != nil {
		return nil, err
	}
	if digestOf(data) != digest {
		return nil, ErrCorrupt
	}
	return data, r.keep(digest, data)
}

func (r *Repository) keep(digest string, data []byte) error {
	if r.cache == nil {
		return nil
	}
	return r.cache.PutBlob(digest, data)
}

// Push uploads an artifact by digest alone, so that it can be signed before
// [Repository.Tag] makes it visible.
func (r *Repository) Push(ctx context.Context, artifact *Artifact) error {
	errs := parallel.Each(artifact.Manifest.blobs(), requestsAtOnce, func(blob ocispec.Descriptor) error {
		return r.store.pushBlob(ctx, blob, artifact.blobs[blob.Digest.String()])
	})
	if err := cmp.Or(errs...); err != nil {
		return r.aboutPush(err)
	}
	return r.Tag(ctx, artifact.Manifest, artifact.Manifest.Digest)
}

// CopyFrom uploads a manifest of another repository by digest, with all that
// it contains.
func (r *Repository) CopyFrom(ctx context.Context, from *Repository, manifest *Manifest) error {
	return r.copyFrom(ctx, from, manifest, maxIndexDepth)
}

func (r *Repository) copyFrom(ctx context.Context, from *Repository, manifest *Manifest, depth int) error {
	if depth < 0 {
		return errIndexTooDeep
	}
	for _, entry := range manifest.body.Manifests {
		child, err := from.listed(ctx, entry)
		if err == nil {
			err = r.copyFrom(ctx, from, child, depth-1)
		}
		if err != nil {
			return err
		}
	}
	for _, blob := range manifest.blobs() {
		// A mirror that is filled again has nearly all of them.
		if remote, isRemote := r.store.(*remoteStore); isRemote && remote.hasBlob(ctx, blob) {
			continue
		}
		data, err := from.layer(ctx, blob)
		if err != nil {
			return err
		}
		err = r.store.pushBlob(ctx, blob, data)
		data.close()
		if err != nil {
			return r.aboutPush(err)
		}
	}
	return r.Tag(ctx, manifest, manifest.Digest)
}
