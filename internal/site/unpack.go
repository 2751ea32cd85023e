package site

import (
	"archive/tar"
	"bytes"
	"time"

	"skillpkg/internal/source"
	"skillpkg/skill"
)

// Open returns the skills in the download.
func (d *Download) Open() (*source.Set, error) { return source.OpenDownload(d.data) }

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
