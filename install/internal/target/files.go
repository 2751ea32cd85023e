package target

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
)

// A File is one of the project's, which changes together with the folders.
// One whose New equals its Old is only checked to be unchanged.
type File struct {
	Path string
	// Old is what the plan started from, or nil if there was no file.
	Old []byte
	// New is nil if there is to be no file.
	New []byte
}

// Changes reports whether the file is written or deleted.
func (f File) Changes() bool {
	return (f.Old == nil) != (f.New == nil) || !bytes.Equal(f.Old, f.New)
}

func (f File) checkUnchanged() error {
	unchanged, err := fileHolds(f.Path, f.Old)
	if err == nil && !unchanged {
		return ErrChanged
	}
	return err
}

// fileHolds reports whether a file has this content, where nil means no file.
func fileHolds(path string, content []byte) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return content == nil, nil
	case err != nil:
		return false, err
	case content == nil || info.Size() != int64(len(content)):
		return false, nil
	}
	now, err := confine.ReadFile(path, info.Size())
	return bytes.Equal(now, content), err
}

func (tx *transaction) projectDir() string { return filepath.Dir(tx.request.Manifest) }

func (tx *transaction) changingFiles() []File {
	return slices.DeleteFunc(slices.Clone(tx.Files), func(file File) bool { return !file.Changes() })
}

func (tx *transaction) replaceFiles() error {
	// These are in no journal: another program's write to one would void it. Their
	// records let the next install take them to either side.
	for _, file := range tx.placed {
		if err := tx.replaceFile(file.File); err != nil {
			return err
		}
	}
	for _, file := range tx.changingFiles() {
		if err := tx.replaceFile(file); err != nil {
			return err
		}
	}
	return nil
}

// replaceFile writes or deletes a file so that it can be undone.
func (tx *transaction) replaceFile(file File) error {
	name := filepath.Base(file.Path)
	return tx.do("write "+name, func() error {
		// Staging takes long enough for a person or an agent to save the file.
		if err := file.checkUnchanged(); err != nil {
			return err
		}
		// A write that fails at its last sync has replaced the file all the same.
		tx.onFailure("restore "+name, func() error { return tx.restoreFile(file) })
		return setFile(tx.projectDir(), file.Path, file.New)
	})
}

// restoreFile undoes a write, unless somebody has written to the file since.
func (tx *transaction) restoreFile(file File) error {
	isOld, oldErr := fileHolds(file.Path, file.Old)
	isNew, newErr := fileHolds(file.Path, file.New)
	if err := errors.Join(oldErr, newErr); err != nil || isOld {
		return err
	}
	if !isNew {
		return errors.New(tx.request.shown(file.Path) + " was changed meanwhile, and stays as it is")
	}
	return setFile(tx.projectDir(), file.Path, file.Old)
}

// setFile gives a file its content, or deletes it for nil.
func setFile(project, path string, content []byte) error {
	dir := filepath.Dir(path)
	if content != nil {
		if err := atomicfs.MkdirAll(dir); err != nil {
			return err
		}
		return atomicfs.WriteFile(path, content, 0o666)
	}
	if err := errors.Join(os.Remove(path), atomicfs.SyncDir(dir)); err != nil {
		return err
	}
	if filepath.Dir(dir) == project && isFolder(dir) {
		// A folder of the project goes with its last file. This fails while it has others.
		_ = os.Remove(dir)
	}
	return nil
}
