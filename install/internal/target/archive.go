package target

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// archiveWhatIsLost saves a move's old folder if it holds files of the user's
// that no new folder has.
func (tx *transaction) archiveWhatIsLost(m *move) error {
	s, old := m.step, m.old
	if !old.exists {
		return nil
	}
	if old == s.live && s.throughLink() && !s.forced {
		return nil
	}
	if old != s.found {
		needless, err := s.isNeedless(old)
		if err != nil || needless {
			return err
		}
		return tx.archiveDisplaced(s.name, old.path, nil)
	}
	if s.action == remove || s.shedsKept() {
		kept, err := listKept(old)
		if err != nil {
			return err
		}
		maps.Copy(m.carried, kept)
		if s.forced || len(kept) > 0 {
			return tx.archiveDisplaced(s.name, old.path, nil)
		}
		return nil
	}
	// Git ignores the parked folder, so cleaning the checkout would delete the only copy.
	if s.parks() && s.forced {
		return tx.archiveDisplaced(s.name, old.path, nil)
	}
	if s.parksEdits() || s.parks() && len(old.kept) > 0 {
		err := tx.archiveDisplaced(s.name, old.path, old.litter)
		if err == nil {
			s.parkedArchive = tx.result.Archives[len(tx.result.Archives)-1]
		}
		return err
	}
	staying, lost := s.packages()
	if s.forced || s.replacesStrangeLitter() || len(lost) > 0 {
		return tx.archiveDisplaced(s.name, old.path, slices.Concat(old.kept, staying))
	}
	return nil
}

// makeSafetyCopy saves edits that leave their folder before their patch is written.
func (tx *transaction) makeSafetyCopy(m *move) error {
	if !m.old.exists || !m.step.absorbs(m.old) {
		return nil
	}
	path, err := tx.archive(m.step.name, m.old.path, slices.Concat(m.old.kept, m.old.litter))
	if err != nil {
		return err
	}
	tx.safetyCopies = append(tx.safetyCopies, path)
	tx.onFailure("discard archive", func() error { return os.Remove(path) })
	return nil
}

// isNeedless reports whether a skill's second folder holds nothing that the found one lacks.
func (s *step) isNeedless(second *folder) (bool, error) {
	if second.sum != s.found.sum && !s.isUntouched(second) {
		return false, nil
	}
	onlyInSecond := func(name string) bool { return isInPackages(name) && !slices.Contains(s.found.litter, name) }
	if slices.ContainsFunc(second.litter, onlyInSecond) {
		return false, nil
	}
	inFound, err := listKept(s.found)
	if err != nil {
		return false, err
	}
	inSecond, err := listKept(second)
	return inFound.cover(inSecond), err
}

// archiveSettings saves a host's file before the user's settings for a skill
// that is removed are dropped from it.
func (tx *transaction) archiveSettings(d *plannedDir) error {
	file := tx.sessions[d].SettingsLostWith(d.present(), d.removed())
	if file == "" {
		return nil
	}
	return tx.archiveDisplaced(skill.Name(filepath.Base(file)), file, nil)
}

// archivePlaced saves a file before somebody's value in it is displaced.
func (tx *transaction) archivePlaced(file *placedFile) error {
	if !slices.ContainsFunc(file.spots, func(s *spot) bool { return s.forced }) {
		return nil
	}
	return tx.archiveDisplaced(skill.Name(filepath.Base(file.Path)), file.Path, nil)
}

// archiveDisplaced makes an archive that is discarded if the change is undone.
func (tx *transaction) archiveDisplaced(name skill.Name, displaced string, except []string) error {
	path, err := tx.archive(name, displaced, except)
	if err != nil {
		return err
	}
	tx.result.Archives = append(tx.result.Archives, path)
	tx.onFailure("discard archive", func() error {
		tx.result.Archives = slices.DeleteFunc(tx.result.Archives, func(other string) bool { return other == path })
		return os.Remove(path)
	})
	return nil
}

// archive saves a folder, but for some paths in it, where only the user can read it.
func (tx *transaction) archive(name skill.Name, folder string, except []string) (path string, _ error) {
	err := tx.do("archive", func() error {
		if err := os.MkdirAll(tx.ArchiveDir, 0o700); err != nil {
			return err
		}
		out, err := os.CreateTemp(tx.ArchiveDir, fmt.Sprintf("%.40s-%s-*.tar.gz", name, time.Now().Format("20060102")))
		if err != nil {
			return err
		}
		path = out.Name()
		err = errors.Join(writeArchive(out, name, folder, except), out.Sync(), out.Close(), atomicfs.SyncDir(tx.ArchiveDir))
		if err != nil {
			return errors.Join(err, os.Remove(path))
		}
		return nil
	})
	return path, err
}

// writeArchive differs from tar's AddFS in that its top may be a link or a file.
func writeArchive(w io.Writer, name skill.Name, top string, except []string) error {
	left := map[string]bool{}
	for _, inside := range except {
		left[inside] = true
	}
	compressor := gzip.NewWriter(w)
	archive := tar.NewWriter(compressor)
	err := walkPaths(top, []string{"."}, func(inside string, info fs.FileInfo) error {
		switch {
		case !left[inside]:
			return addToArchive(archive, path.Join(string(name), inside), filepath.Join(top, inside), info)
		case info.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return errors.Join(err, archive.Close(), compressor.Close())
}

func addToArchive(archive *tar.Writer, name, location string, info fs.FileInfo) error {
	// A socket holds nothing to save, and tar has no way to say that one was there.
	if info.Mode()&(fs.ModeSocket|fs.ModeIrregular) != 0 {
		return nil
	}
	link, _ := os.Readlink(location)
	header, err := tar.FileInfoHeader(info, link)
	if err != nil {
		return err
	}
	header.Name = name
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.Open(location)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(archive, file)
	return err
}
