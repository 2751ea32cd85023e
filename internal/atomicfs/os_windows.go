package atomicfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

// HasExecuteBits reports whether this system stores execute permission.
const HasExecuteBits = false

const renamePatience = 2 * time.Second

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

func flush(path string, isFolder bool) error {
	if isFolder {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	// A file that is read-only or in use was not written by us, only linked.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// CopyOwner does nothing: a new file on Windows inherits its folder's rights.
func CopyOwner(string, fs.FileInfo) {}

// CopyOwnerBelow does nothing, as [CopyOwner] does.
func CopyOwnerBelow(*os.Root, fs.FileInfo) {}

// tryLockFolder holds a hidden file open that nobody else may open, and that
// Windows deletes when it is closed or its holder dies.
func tryLockFolder(dir string) (release func(), locked bool, _ error) {
	name, err := windows.UTF16PtrFromString(filepath.Join(dir, ".skillpkg-busy"))
	if err != nil {
		return nil, false, err
	}
	const flags = windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_FLAG_DELETE_ON_CLOSE | windows.FILE_FLAG_OPEN_REPARSE_POINT
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, 0, nil, windows.OPEN_ALWAYS, flags, 0)
	switch {
	case err == nil:
		return func() { _ = windows.CloseHandle(handle) }, true, nil
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
		return nil, false, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, err
	}
	// Whoever cannot make a file in the folder cannot replace one either.
	return func() {}, true, nil
}

// RelaxUmask does nothing: Windows has no umask.
func RelaxUmask() {}
