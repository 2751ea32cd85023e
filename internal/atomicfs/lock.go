package atomicfs

import (
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"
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

func acquire(ctx context.Context, path string, try func(*flock.Flock) (bool, error), waiting func()) (func(), error) {
	lock := flock.New(path, flock.SetPermissions(0o666))
	for {
		locked, err := try(lock)
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		if locked {
			return func() { _ = lock.Unlock() }, nil
		}
		if waiting != nil {
			waiting()
			waiting = nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPollInterval):
		}
	}
}
