package site

import (
	"archive/tar"
	"bytes"
	"time"

	"skillpkg/internal/source"
	"skillpkg/skill"
)

type format int

const (
	plainFile format = iota
	zipFormat
	gzipFormat
	tarFormat
)

// formatOf goes by the bytes, since the cache keeps no name or content type.
func formatOf(data []byte) format {
	const tarMagicOffset = 257
	tarMagic := string(data[min(len(data), tarMagicOffset):min(len(data), tarMagicOffset+8)])
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("PK\x05\x06")):
		return zipFormat
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return gzipFormat
	case tarMagic == "ustar\x0000", tarMagic == "ustar  \x00":
		return tarFormat
	}
	return plainFile
}

// Open returns the skills in the download.
func (d *Download) Open() (*source.Set, error) {
	switch formatOf(d.data) {
	case zipFormat:
		return source.OpenZip(d.data)
	case plainFile:
		return source.OpenMainFile(d.data)
	}
	return source.OpenTar(d.data, formatOf(d.data) == gzipFormat)
}

// packListing gives sorted files one digest. Locks hold it, so these bytes must
// never change.
func packListing(files []skill.File) ([]byte, error) {
	var packed bytes.Buffer
	tarball := tar.NewWriter(&packed)
	for _, file := range files {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: file.Path, Mode: 0o644, Size: int64(len(file.Data)), ModTime: time.Unix(0, 0), Format: tar.FormatPAX}
		if err := tarball.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := tarball.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := tarball.Close()
	return packed.Bytes(), err
}
