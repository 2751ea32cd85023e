package atomicfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/gofrs/flock"

	"skillpkg/internal/parallel"
)

const lockPollInterval = 20 * time.Millisecond

// Lock takes the exclusive lock on the file at path, creating it if need be,
// and returns its release. If another process holds the lock, Lock first calls
// waiting, which may be nil. The system drops the lock when its holder dies.
func Lock(ctx context.Context, path string, waiting func()) (release func(), err error) {
	return acquire(ctx, path, (*flock.Flock).TryLock, waiting)
}

// LockShared is like [Lock], but excludes only the holder of the exclusive lock.
func LockShared(ctx context.Context, path string, waiting func()) (release func(), err error) {
	return acquire(ctx, path, (*flock.Flock).TryRLock, waiting)
}

// LockFolder takes an exclusive lock on a folder, among all users and whatever
// path leads there. It needs no right to write, and leaves no file behind. A
// folder that does not exist, or whose file system cannot lock one, is not locked.
func LockFolder(ctx context.Context, dir string, waiting func()) (release func(), err error) {
	err = poll(ctx, dir, waiting, func() (locked bool, err error) {
		release, locked, err = tryLockFolder(dir)
		return locked, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	}
	return release, err
}

func acquire(ctx context.Context, path string, try func(*flock.Flock) (bool, error), waiting func()) (func(), error) {
	lock := flock.New(path, flock.SetPermissions(0o666))
	if err := poll(ctx, path, waiting, func() (bool, error) { return try(lock) }); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// poll tries for a lock until it has it, since a blocking call could not be cancelled.
func poll(ctx context.Context, path string, waiting func(), try func() (bool, error)) error {
	for {
		locked, err := try()
		if err != nil {
			return fmt.Errorf("lock %s: %w", path, err)
		}
		if locked {
			return nil
		}
		if waiting != nil {
			waiting()
			waiting = nil
		}
		if err := parallel.Pause(ctx, lockPollInterval); err != nil {
			return err
		}
	}
}
