package cache

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var contentKinds = []Kind{Blobs, Trees, Verdicts, Artifacts, Git, Sigstore, Bytecode, Counts, Chores}

// entries lists what we put in one kind's folder. The cache may have been pointed
// at a place where the user has a folder named git or artifacts too.
func (c Cache) entries(kind Kind) (paths []string, _ error) {
	// A key's file or folder, or a write or rebuilding of it that was cut short.
	pattern := `^([0-9a-f]{64}(\.new)?|\.[0-9a-f]+\.tmp-\w+)$`
	if kind == Sigstore {
		pattern = `^(tuf|lock|(trusted_root|signing_config.*)\.json(\.new)?)$`
	}
	ours := regexp.MustCompile(pattern)
	entries, err := os.ReadDir(c.Folder(kind))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if ours.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(c.Folder(kind), entry.Name()))
		}
	}
	return paths, err
}

// contentBut lists the content, except the files and folders whose paths are kept.
func (c Cache) contentBut(kept map[string]bool) (paths []string, err error) {
	for _, kind := range contentKinds {
		if !kept[c.Folder(kind)] {
			entries, listErr := c.entries(kind)
			paths, err = append(paths, entries...), errors.Join(err, listErr)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return kept[path] }), err
}

// Size returns the bytes of content in the cache.
func (c Cache) Size() (size int64) {
	paths, _ := c.contentBut(nil)
	for _, path := range paths {
		size += SizeOf(path)
	}
	return size
}

// SizeOf returns the bytes of the files at and below a path.
func SizeOf(path string) (size int64) {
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
	unwanted, listErr := c.contentBut(kept)
	freed, err = remove(ctx, unwanted)
	return freed, cmp.Or(listErr, err)
}

// remove goes on past what it cannot remove, such as a file that is open on
// Windows, and returns the first failure.
func remove(ctx context.Context, paths []string) (freed int64, failure error) {
	for _, path := range paths {
		if ctx.Err() != nil {
			return freed, ctx.Err()
		}
		size := SizeOf(path)
		if err := os.RemoveAll(path); err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		freed += size
	}
	return freed, failure
}
