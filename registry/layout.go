package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// maxLayoutIndexBytes admits maxTags entries of ordinary size.
const maxLayoutIndexBytes = 64 << 20

// A layoutStore is an OCI image layout. The library's store is not used
// because it rewrites index.json in place and from memory, so that a crash or a
// second process would lose tags.
type layoutStore struct {
	dir string
}

// checkFile keeps a pipe or a device from being opened.
func checkFile(path string, limit int64) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrNotFound
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return tooLarge(limit)
	}
	return nil
}

func readFile(path string, limit int64) ([]byte, error) {
	if err := checkFile(path, limit); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (s *layoutStore) index() (ocispec.Index, error) {
	index := ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}
	path := filepath.Join(s.dir, ocispec.ImageIndexFile)
	data, err := readFile(path, maxLayoutIndexBytes)
	if err != nil {
		return index, err
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return index, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return index, nil
}

// tagOf also reads the entries of tools that record a whole reference.
func tagOf(entry ocispec.Descriptor) string {
	name := entry.Annotations[ocispec.AnnotationRefName]
	return name[strings.LastIndex(name, ":")+1:]
}

func taggedDigest(index ocispec.Index, tag string) string {
	for _, entry := range index.Manifests {
		if tagOf(entry) == tag {
			return entry.Digest.String()
		}
	}
	return ""
}

func (s *layoutStore) tags(context.Context) ([]string, error) {
	index, err := s.index()
	var tags []string
	for _, entry := range index.Manifests {
		if tag := tagOf(entry); tag != "" {
			tags = append(tags, tag)
		}
	}
	if len(tags) > maxTags {
		return nil, errTooManyTags
	}
	return tags, err
}

func (s *layoutStore) manifest(ctx context.Context, reference string) ([]byte, error) {
	if skill.IsDigest(reference) {
		return s.blob(ctx, reference, maxManifestBytes)
	}
	index, err := s.index()
	if err != nil {
		return nil, err
	}
	digest := taggedDigest(index, reference)
	if digest == "" {
		return nil, ErrNotFound
	}
	data, err := s.blob(ctx, digest, maxManifestBytes)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, fmt.Errorf("the layout %s is damaged: it lists %s but lacks its manifest", s.dir, reference)
	case err == nil && digestOf(data) != digest:
		return nil, ErrCorrupt
	}
	return data, err
}

func (s *layoutStore) blobPath(digest string) string {
	return filepath.Join(s.dir, ocispec.ImageBlobsDir, "sha256", strings.TrimPrefix(digest, "sha256:"))
}

func (s *layoutStore) blob(_ context.Context, digest string, limit int64) ([]byte, error) {
	if err := checkDigest(digest); err != nil {
		return nil, err
	}
	return readFile(s.blobPath(digest), limit)
}

func (s *layoutStore) readBlob(_ context.Context, digest string, read func(io.Reader) error) error {
	if err := checkFile(s.blobPath(digest), maxLayerBytes); err != nil {
		return err
	}
	file, err := os.Open(s.blobPath(digest))
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

func (s *layoutStore) pushBlob(_ context.Context, blob ocispec.Descriptor, data *spool) error {
	if _, err := os.Stat(filepath.Join(s.dir, skill.MainFile)); err == nil {
		return fmt.Errorf("%s is a skill's own folder, and cannot also be its OCI layout", s.dir)
	}
	path := s.blobPath(blob.Digest.String())
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfs.WriteFrom(path, data.reader(), 0o666)
}

func (s *layoutStore) pushManifest(ctx context.Context, manifest ocispec.Descriptor, data []byte, reference string) error {
	return s.pushManifestIf(ctx, manifest, data, reference, func(string) bool { return true })
}

func (s *layoutStore) moveTag(ctx context.Context, manifest ocispec.Descriptor, data []byte, tag, from string) error {
	return s.pushManifestIf(ctx, manifest, data, tag, func(current string) bool { return current == from || current == manifest.Digest.String() })
}

// pushManifestIf asks mayReplace, under the layout's lock, about the digest that
// the reference has now, which is "" if it has none.
func (s *layoutStore) pushManifestIf(ctx context.Context, manifest ocispec.Descriptor, data []byte, reference string, mayReplace func(current string) bool) error {
	if err := s.pushBlob(ctx, manifest, inMemory(data)); err != nil {
		return err
	}
	marker := filepath.Join(s.dir, ocispec.ImageLayoutFile)
	release, err := atomicfs.Lock(ctx, filepath.Join(s.dir, ".lock"), nil)
	if err != nil {
		return err
	}
	defer release()
	index, err := s.index()
	if errors.Is(err, ErrNotFound) {
		err = atomicfs.WriteFile(marker, []byte(`{"imageLayoutVersion":"`+ocispec.ImageLayoutVersion+`"}`), 0o666)
	}
	if err != nil {
		return err
	}
	if !mayReplace(taggedDigest(index, reference)) {
		return ErrTagChanged
	}
	if skill.IsDigest(reference) && slices.ContainsFunc(index.Manifests, func(entry ocispec.Descriptor) bool { return entry.Digest == manifest.Digest }) {
		return nil
	}
	manifest.Annotations = nil
	if !skill.IsDigest(reference) {
		manifest.Annotations = map[string]string{ocispec.AnnotationRefName: reference}
		index.Manifests = slices.DeleteFunc(index.Manifests, func(entry ocispec.Descriptor) bool {
			return tagOf(entry) == reference || tagOf(entry) == "" && entry.Digest == manifest.Digest
		})
	}
	index.Manifests = append(index.Manifests, manifest)
	text, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	return atomicfs.WriteFile(filepath.Join(s.dir, ocispec.ImageIndexFile), append(text, '\n'), 0o666)
}

// referrers finds the manifests that name a subject among the untagged
// entries, which is where oras and this package put them.
func (s *layoutStore) referrers(ctx context.Context, subject string) ([]ocispec.Descriptor, error) {
	index, err := s.index()
	if err != nil {
		return nil, err
	}
	var found []ocispec.Descriptor
	for _, entry := range index.Manifests {
		if tagOf(entry) != "" || isForeign(entry) {
			continue
		}
		var manifest struct{ Subject ocispec.Descriptor }
		data, err := s.blob(ctx, entry.Digest.String(), maxManifestBytes)
		if err == nil {
			err = json.Unmarshal(data, &manifest)
		}
		// An entry that cannot be read may be a signature: the caller must hear of it.
		if err != nil || manifest.Subject.Digest.String() == subject {
			found = append(found, entry)
		}
	}
	return found, nil
}

func listLayouts(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), ocispec.ImageIndexFile)); err == nil {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}
