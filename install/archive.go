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
	"slices"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// archiveIfForced saves what Force is about to displace.
func (tx *transaction) archiveIfForced(s *step) error {
	if !s.forced {
		return nil
	}
	return tx.archiveDisplaced(s.name, s.found.path)
}

// archiveSettings saves a host's file before the user's settings for a skill
// that is removed are dropped from it.
func (tx *transaction) archiveSettings(t *target) error {
	if file := tx.sessions[t].SettingsLostWith(t.removed()); file != "" {
		return tx.archiveDisplaced(skill.Name(filepath.Base(file)), file)
	}
	return nil
}

func (tx *transaction) archiveDisplaced(name skill.Name, displaced string) error {
	path, err := tx.archive(name, displaced)
	if err != nil {
		return err
	}
	tx.Archives = append(tx.Archives, path)
	tx.onFailure("discard archive", func() error {
		tx.Archives = slices.DeleteFunc(tx.Archives, func(other string) bool { return other == path })
		return os.Remove(path)
	})
	return nil
}

// rescue saves a staged folder that was written to while it stood in the
// target, since the stage is about to be deleted.
func (tx *transaction) rescue(name skill.Name, staged string, expected []stamped) error {
	if now, err := inspect(staged, expected); err == nil && (now.sum == "" || now.sum == sumOf(expected)) {
		return nil
	}
	path, err := tx.archive(name, staged)
	if err == nil {
		tx.run.options.Warn(fmt.Sprintf("%s was edited while it was being replaced, and that copy is saved in %s", name, path))
	}
	return err
}

// archive saves a folder in the user's data directory, where neither cleaning
// the cache nor deleting the project reaches it.
func (tx *transaction) archive(name skill.Name, folder string) (path string, _ error) {
	err := tx.do("archive", func() error {
		dir := filepath.Join(tx.run.env.dataDir, "displaced")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		out, err := os.CreateTemp(dir, fmt.Sprintf("%.40s-%s-*.tar.gz", name, time.Now().Format("20060102")))
		if err != nil {
			return err
		}
		path = out.Name()
		if err := errors.Join(writeArchive(out, name, folder), out.Sync(), out.Close(), atomicfs.SyncDir(dir)); err != nil {
			return errors.Join(err, os.Remove(path))
		}
		return nil
	})
	return path, err
}

// writeArchive differs from tar's AddFS in that its top may be a link or a file.
func writeArchive(w io.Writer, name skill.Name, top string) error {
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
		header.Name = filepath.ToSlash(string(name) + path[len(top):])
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
