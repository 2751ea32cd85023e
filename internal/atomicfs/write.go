// Package atomicfs changes files so that a crash leaves the old state or the
// new one. It holds the only code that differs by operating system.
package atomicfs

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// WriteFile replaces the file at path with data and syncs it. An existing file
// keeps its owner and permissions, and a link keeps pointing at it.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return WriteFrom(path, bytes.NewReader(data), perm)
}

// WriteFrom is [WriteFile] for data that is too large to hold.
func WriteFrom(path string, data io.Reader, perm fs.FileMode) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	err := replace(path, perm, func(file *os.File) error {
		if old, err := os.Stat(path); err == nil {
			CopyOwner(file.Name(), old)
			if err := file.Chmod(old.Mode().Perm()); err != nil {
				return err
			}
		}
		if _, err := io.Copy(file, data); err != nil {
			return err
		}
		return file.Sync()
	})
	if err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// WriteUnsynced replaces the file at path in one step for other processes, but
// a power cut may leave it damaged. It suits data that is checked when read.
func WriteUnsynced(path string, data []byte, perm fs.FileMode) error {
	return FillUnsynced(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// FillUnsynced is [WriteUnsynced] for data that is too large to copy.
func FillUnsynced(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	return replace(path, perm, func(file *os.File) error { return fill(file) })
}

// temporaryPrefix cuts a long name short, to stay within the limit on names.
func temporaryPrefix(path string) string { return fmt.Sprintf(".%.40s.tmp-", filepath.Base(path)) }

// Sweep removes what a killed [WriteFile] of path left beside it, as far as it
// can. The caller must hold a lock that keeps other writers of path away.
func Sweep(path string) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if random, ok := strings.CutPrefix(entry.Name(), temporaryPrefix(path)); ok && len(random) == len(rand.Text()) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

func replace(path string, perm fs.FileMode, fill func(*os.File) error) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix(path)+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	if err = errors.Join(fill(file), file.Close()); err == nil {
		err = Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}
