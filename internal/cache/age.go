package cache

import (
	"context"
	"os"
	"slices"
	"time"

	"skillpkg/internal/atomicfs"
)

// The date of a file or folder says when it was last known to be of use.

const (
	// day is how exact those dates are. Finer ones would make every command write.
	day = 24 * time.Hour
	// month is how long content outlasts its use.
	month = 30 * day
)

// ageOf is negative for a date from a clock that was ahead.
func ageOf(path string) (age time.Duration, exists bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, false
	}
	return time.Since(info.ModTime()), true
}

func isOfToday(path string) bool {
	age, exists := ageOf(path)
	return exists && age.Abs() < day
}

// IsStale reports a file or folder of the cache that has not been used for a month.
func IsStale(path string) bool {
	age, _ := ageOf(path)
	return age > month
}

// Touch notes that files or folders are of use today, as far as this user may.
func Touch(paths ...string) {
	for _, path := range paths {
		if age, _ := ageOf(path); age.Abs() >= day {
			_ = os.Chtimes(path, time.Time{}, time.Now())
		}
	}
}

// Due reports true once a day for a chore, and never in a read-only cache.
func (c Cache) Due(chore string) bool {
	stamp := c.Path(Chores, chore)
	return !isOfToday(stamp) && c.Write(Chores, chore, nil) == nil && isOfToday(stamp)
}

// IfIdle runs work while nobody else uses the cache. It does not wait for that.
func (c Cache) IfIdle(ctx context.Context, work func()) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	// Where the lock is another user's, [Cache.Lock] would go on without it.
	if release, err := atomicfs.Lock(ctx, c.Path(Locks, useLock), giveUp); err == nil {
		defer release()
		work()
	}
}

// Sweep is [Cache.Clean] for stale content alone. It keeps nobody out unless there
// is some, and leaves to a later sweep whatever it cannot remove at once.
func (c Cache) Sweep(ctx context.Context, kept map[string]bool) {
	var stale []string
	unwanted, _ := c.contentBut(kept)
	for _, path := range unwanted {
		switch age, _ := ageOf(path); {
		case age > month:
			stale = append(stale, path)
		case age < 0:
			// Its month would otherwise start only at that date.
			Touch(path)
		}
	}
	if len(stale) == 0 {
		return
	}
	c.IfIdle(ctx, func() {
		// Another command may have used some since.
		_, _ = remove(ctx, slices.DeleteFunc(stale, func(path string) bool { return !IsStale(path) }))
	})
}
