package source

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"skillpkg/skill"
)

const (
	// maxZipBytes keeps a bomb from being spread over many skills.
	maxZipBytes = 4 * skill.MaxBytes
	// packingAllowance covers an entry's headers and the reader's buffer.
	packingAllowance = 16 << 10
)

var errZipBytes = fmt.Errorf("%w: the zip unpacks to more than %d MiB", skill.ErrTooLarge, maxZipBytes>>20)

func isZip(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06"))
}

// A zipped reads a zip. One on disk is open only while it is read, so that a Set
// needs no closing.
type zipped struct {
	// location is "" for a zip in memory.
	location string

	mu   sync.Mutex
	file io.ReaderAt
	// budget is how much more may be read from the file.
	budget int64
}

// ReadAt serves archive/zip, during a call of withFile.
func (z *zipped) ReadAt(p []byte, offset int64) (int, error) {
	z.budget -= int64(len(p))
	if z.budget < 0 {
		return 0, errArchiveIndex
	}
	return z.file.ReadAt(p, offset)
}

func (z *zipped) withFile(budget int64, use func() error) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.location != "" {
		file, err := os.Open(z.location)
		if err != nil {
			return err
		}
		defer file.Close()
		z.file = file
	}
	z.budget = budget
	return use()
}

func (z *zipped) members(size int64) (members []packed, _ error) {
	var index *zip.Reader
	err := z.withFile(maxIndexBytes, func() (err error) {
		index, err = zip.NewReader(z, size)
		return err
	})
	switch {
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%w: the file is not a zip or a tarball, or is damaged or cut short", skill.ErrNoSkill)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, err
	}
	var total uint64
	for _, member := range index.File {
		total += min(member.UncompressedSize64, maxZipBytes+1)
		if total > maxZipBytes {
			return nil, errZipBytes
		}
		if member.Flags&1 != 0 {
			return nil, &skill.PathError{Path: member.Name, Reason: "is encrypted: unpack the zip and use the folder"}
		}
		read := func(use func(int64, io.Reader) error) error { return z.read(member, use) }
		members = append(members, packed{member.Name, member.Mode(), int64(member.UncompressedSize64), read})
	}
	return members, nil
}

func (z *zipped) read(member *zip.File, use func(int64, io.Reader) error) error {
	size := int64(member.UncompressedSize64)
	// Deflate can pad without end, and entries can share their padding.
	err := z.withFile(2*size+packingAllowance, func() error {
		content, err := member.Open()
		if errors.Is(err, zip.ErrAlgorithm) {
			return &skill.PathError{Path: member.Name, Reason: fmt.Sprintf("is compressed with method %d: zip it again with Deflate", member.Method)}
		}
		if err != nil {
			return fmt.Errorf("%q: %w", member.Name, err)
		}
		defer content.Close()
		return use(size, content)
	})
	if errors.Is(err, errArchiveIndex) {
		return &skill.PathError{Path: member.Name, Reason: "is far longer packed than unpacked"}
	}
	return err
}
