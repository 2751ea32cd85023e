package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

var contentKinds = []Kind{Blobs, Trees, Verdicts, Artifacts, Git, Sigstore, Bytecode}

// Size returns the bytes of content in the cache.
func (c Cache) Size() int64 {
	var size int64
	for _, kind := range contentKinds {
		size += sizeOf(c.Folder(kind))
	}
	return size
}

func sizeOf(path string) (size int64) {
	// Whatever vanishes during the walk no longer takes room.
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// Clean waits until nobody uses the cache, and removes its content except the
// files and folders whose paths keep then returns. It returns the bytes freed.
// Only our own folders are touched, wherever the cache was pointed.
func (c Cache) Clean(ctx context.Context, keep func() (map[string]bool, error), waiting func()) (freed int64, err error) {
	release, err := c.Lock(ctx, useLock, waiting)
	if err != nil {
		return 0, err
	}
	defer release()
	kept, err := keep()
	if err != nil {
		return 0, err
	}
	for _, kind := range contentKinds {
		entries, err := os.ReadDir(c.Folder(kind))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return freed, err
		}
		for _, entry := range entries {
			path := filepath.Join(c.Folder(kind), entry.Name())
			if kept[path] || kept[c.Folder(kind)] {
				continue
			}
			freed += sizeOf(path)
			if err := os.RemoveAll(path); err != nil {
				return freed, err
			}
		}
	}
	return freed, nil
}
