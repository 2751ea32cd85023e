package registry

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// maxHeldBytes is the largest archive that stays in memory beside its files.
const maxHeldBytes = 16 << 20

// A FileCache is a [Cache] that lends files, so that a large skill is not in memory
// twice: as its files, and as its archive.
type FileCache interface {
	Cache
	// TempFile returns a new file for the caller to close and remove.
	TempFile() (*os.File, error)
	// OpenBlob need not check what it returns.
	OpenBlob(digest string) (io.ReadCloser, error)
	CopyBlob(digest string, from io.Reader) error
}

// A spool holds a blob, in memory or in a file of its own.
type spool struct {
	memory []byte
	file   *os.File
	size   int64
}

func inMemory(data []byte) *spool { return &spool{memory: data, size: int64(len(data))} }

// newSpool takes a file if the size that is expected is large, and the cache can lend one.
func newSpool(files FileCache, expected int64) *spool {
	if files == nil || expected <= maxHeldBytes {
		return &spool{}
	}
	file, err := files.TempFile()
	if err != nil {
		return &spool{}
	}
	// With no name, nobody else can change it, and a killed process leaves nothing. Windows refuses this.
	_ = os.Remove(file.Name())
	return &spool{file: file}
}

func (s *spool) Write(p []byte) (written int, err error) {
	if s.file == nil {
		s.memory, written = append(s.memory, p...), len(p)
	} else {
		written, err = s.file.WriteAt(p, s.size)
	}
	s.size += int64(written)
	return written, err
}

func (s *spool) reader() *io.SectionReader {
	if s.file == nil {
		return io.NewSectionReader(bytes.NewReader(s.memory), 0, s.size)
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

// body has the type of a request's GetBody.
func (s *spool) body() (io.ReadCloser, error) {
	if s.size == 0 {
		// Any other would go with no length.
		return http.NoBody, nil
	}
	return io.NopCloser(s.reader()), nil
}

// close takes a nil spool too.
func (s *spool) close() {
	if s != nil && s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// refill replaces the spool's content, and reports whether that is now the blob.
func (s *spool) refill(from io.Reader, blob ocispec.Descriptor) (matches bool, _ error) {
	s.size = 0
	digester := digest.SHA256.Digester()
	_, err := io.Copy(io.MultiWriter(s, digester.Hash()), io.LimitReader(from, blob.Size+1))
	return err == nil && s.size == blob.Size && digester.Digest() == blob.Digest, err
}

// layer is [Repository.described] for a blob that may be large. The caller closes it.
func (r *Repository) layer(ctx context.Context, blob ocispec.Descriptor) (*spool, error) {
	layer := &spool{}
	if blob.Size <= maxLayerBytes && checkDigest(blob.Digest.String()) == nil {
		layer = newSpool(r.files, blob.Size)
	}
	if layer.file == nil {
		data, err := r.described(ctx, blob, maxLayerBytes)
		return inMemory(data), err
	}
	if err := r.fetchInto(ctx, layer, blob); err != nil {
		layer.close()
		return nil, fmt.Errorf("%s: blob %.19s: %w", r.label, blob.Digest, r.typed(err))
	}
	return layer, nil
}

// fetchInto copies even what the cache has, since that file could change after its check.
func (r *Repository) fetchInto(ctx context.Context, layer *spool, blob ocispec.Descriptor) error {
	digest, matches := blob.Digest.String(), false
	fill := func(from io.Reader) (err error) {
		matches, err = layer.refill(from, blob)
		return err
	}
	if r.cache != nil {
		if cached, err := r.files.OpenBlob(digest); err == nil {
			// A damaged entry is a miss.
			_ = fill(cached)
			cached.Close()
		}
		if matches {
			return nil
		}
	}
	switch err := r.store.readBlob(ctx, digest, fill); {
	case err != nil:
		return err
	case !matches:
		return ErrCorrupt
	case r.cache == nil:
		return nil
	}
	return r.files.CopyBlob(digest, layer.reader())
}
