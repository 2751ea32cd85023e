//go:build !windows

package atomicfs

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// HasExecuteBits reports whether this system stores execute permission.
const HasExecuteBits = true

// syncAccess is how a file must be opened to be synced.
const syncAccess = os.O_RDONLY

// Rename moves a file or folder.
func Rename(from, to string) error { return os.Rename(from, to) }

// ReadOnly reports whether this user cannot write in a folder, or create it.
func ReadOnly(dir string) bool {
	err := unix.Access(dir, unix.W_OK)
	if errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir) {
		return ReadOnly(filepath.Dir(dir))
	}
	return err != nil
}

// SyncDir makes the names in a folder survive a power cut.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	err = dir.Sync()
	// Some network and shared-folder file systems cannot sync a folder.
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}
