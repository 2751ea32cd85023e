package install

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"skillpkg/internal/atomicfs"
)

// archiveIfForced saves what Force displaces in the user's data directory,
// where neither cleaning the cache nor deleting the project reaches it.
func (tx *transaction) archiveIfForced(s *step) error {
	if !s.forced {
		return nil
	}
	return tx.do("archive", func() error {
		dir := filepath.Join(tx.run.env.dataDir, "displaced")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		out, err := os.CreateTemp(dir, fmt.Sprintf("%.40s-%s-*.tar.gz", s.name, time.Now().Format("20060102")))
		if err != nil {
			return err
		}
		if err := errors.Join(writeArchive(out, s.found.path), out.Sync(), out.Close(), atomicfs.SyncDir(dir)); err != nil {
			return errors.Join(err, os.Remove(out.Name()))
		}
		tx.Archives = append(tx.Archives, out.Name())
		return nil
	})
}

// writeArchive differs from tar's AddFS in that its top may be a link or a file.
func writeArchive(w io.Writer, top string) error {
	compressor := gzip.NewWriter(w)
	archive := tar.NewWriter(compressor)
	err := filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		link, _ := os.Readlink(path)
		header, err := tar.FileInfoHeader(info, link)
		if err != nil {
			return err
		}
		header.Name = filepath.ToSlash(filepath.Base(top) + path[len(top):])
		if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(archive, file)
		return err
	})
	return errors.Join(err, archive.Close(), compressor.Close())
}
