package cache

import (
	"io"
	"os"
)

// TempFile returns a new file, with the name of a write that was cut short:
// cleaning removes one that is left behind.
func (c Cache) TempFile() (*os.File, error) {
	if err := os.MkdirAll(c.Folder(Blobs), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(c.Folder(Blobs), ".0.tmp-")
}

// OpenBlob is [Cache.Blob] for a large one, which the caller must hash.
func (c Cache) OpenBlob(digest string) (io.ReadCloser, error) { return os.Open(c.Path(Blobs, digest)) }

// CopyBlob is [Cache.PutBlob] for a large one.
func (c Cache) CopyBlob(digest string, from io.Reader) error {
	return c.Fill(Blobs, digest, func(file io.Writer) error {
		_, err := io.Copy(file, from)
		return err
	})
}
