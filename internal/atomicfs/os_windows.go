package atomicfs

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// HasExecuteBits reports whether this system stores execute permission.
const HasExecuteBits = false

const renamePatience = 2 * time.Second

// syncAccess is how a file must be opened to be synced.
const syncAccess = os.O_WRONLY

// Rename moves a file or folder. It tries again for a while when access is
// denied, since virus scanners and indexers briefly hold new files open.
func Rename(from, to string) error {
	deadline := time.Now().Add(renamePatience)
	for pause := time.Millisecond; ; pause *= 2 {
		err := os.Rename(from, to)
		held := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !held || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// ReadOnly reports false: on Windows only writing tells.
func ReadOnly(string) bool { return false }

// SyncDir does nothing: Windows cannot sync a folder, and NTFS journals names.
func SyncDir(string) error { return nil }
