package confine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// ReadFile reads a regular file of at most limit bytes. It returns nil for a
// file that does not exist, and never for an empty one.
func (b Bounds) ReadFile(path string, limit int64) ([]byte, error) {
	if _, err := b.Resolve(path); err != nil {
		return nil, err
	}
	return ReadFile(path, limit)
}

// ReadFile is [Bounds.ReadFile] for a path that may lie anywhere.
func ReadFile(path string, limit int64) ([]byte, error) {
	// Opening a pipe would wait for a writer, so the kind is looked at first.
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, tooLarge(path, limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The files of /proc give their size as zero, and a file may grow.
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(path, limit)
	}
	return data, err
}

func tooLarge(path string, limit int64) error {
	if limit%(1<<20) == 0 {
		return fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return fmt.Errorf("%s is larger than %d bytes", path, limit)
}

// ReadExisting is [ReadFile] for a file that must be there.
func ReadExisting(path string, limit int64) ([]byte, error) {
	data, err := ReadFile(path, limit)
	if err == nil && data == nil {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return data, err
}

// Exists reports whether anything is at a path, a broken link too.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
