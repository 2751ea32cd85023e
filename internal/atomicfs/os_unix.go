//go:build !windows

package atomicfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// HasExecuteBits reports whether this system stores execute permission.
const HasExecuteBits = true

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
func SyncDir(path string) error { return syncWith(path, true, (*os.File).Sync) }

// flush hands a file or folder to the drive, which may still hold it in its cache
// on macOS. Go's Sync empties that cache each time, which takes milliseconds.
func flush(path string, isFolder bool) error {
	err := syncWith(path, isFolder, func(file *os.File) error {
		for {
			if err := unix.Fsync(int(file.Fd())); !errors.Is(err, unix.EINTR) {
				return os.NewSyscallError("fsync", err)
			}
		}
	})
	// A file that this user cannot open is another's, and was only linked.
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func syncWith(path string, isFolder bool, sync func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	err = sync(file)
	// Some network and shared-folder file systems cannot sync a folder.
	if isFolder && (errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported)) {
		err = nil
	}
	return errors.Join(err, file.Close())
}

// CopyOwner gives a path the owner and group of another, as far as this user may.
func CopyOwner(path string, from fs.FileInfo) {
	stat := from.Sys().(*syscall.Stat_t)
	if os.Lchown(path, int(stat.Uid), int(stat.Gid)) != nil {
		_ = os.Lchown(path, -1, int(stat.Gid))
	}
}

// CopyOwnerBelow gives all that root has made in a folder to the owner of another
// file. No other user can give files away, so for them it does nothing.
func CopyOwnerBelow(folder *os.Root, from fs.FileInfo) {
	stat := from.Sys().(*syscall.Stat_t)
	if os.Geteuid() != 0 || stat.Uid == 0 {
		return
	}
	_ = fs.WalkDir(folder.FS(), ".", func(name string, _ fs.DirEntry, _ error) error {
		return folder.Lchown(name, int(stat.Uid), int(stat.Gid))
	})
}

// tryLockFolder locks the folder itself, so there is no file to leave behind.
func tryLockFolder(dir string) (release func(), locked bool, _ error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, false, err
	}
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, false, file.Close()
	}
	// Any other failure is a file system that cannot lock a folder, such as NFS.
	return func() { _ = file.Close() }, true, nil
}

// RelaxUmask gives the owner back the rights that an odd umask takes, without
// which a program cannot enter the folders that it makes. Call it first in main.
func RelaxUmask() { unix.Umask(unix.Umask(0o077) &^ 0o700) }
