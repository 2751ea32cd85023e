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
	lock := flock.New(path, flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		}
		_, err = lock.TryLockContext(ctx, lockPollInterval)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
