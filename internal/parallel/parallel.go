// Package parallel runs independent work side by side.
package parallel

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// Map calls do for every item, at most limit at once. One failure stops no
// other call, so that every problem can be reported together. The results and
// the errors, nil ones included, are in the order of the items.
func Map[Item, Result any](items []Item, limit int, do func(Item) (Result, error)) ([]Result, []error) {
	results, errs := make([]Result, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait()
	return results, errs
}

// Each is [Map] for work with no result.
func Each[Item any](items []Item, limit int, do func(Item) error) []error {
	_, errs := Map(items, limit, func(item Item) (struct{}, error) { return struct{}{}, do(item) })
	return errs
}

// Await returns the result of work that cannot be cancelled, or leaves it
// running once ctx is done.
func Await[Result any](ctx context.Context, work func() (Result, error)) (Result, error) {
	var result Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return *new(Result), ctx.Err()
	}
}

// Pause sleeps, unless ctx is done first.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
