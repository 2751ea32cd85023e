package atomicfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll is like [os.RemoveAll], but also empties read-only folders.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// What cannot be made writable fails the second attempt, which reports it.
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
