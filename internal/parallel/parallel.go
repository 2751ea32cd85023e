// Package parallel runs independent work side by side.
package parallel

import (
	"sync"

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

// First returns the first error that is not nil.
func First(errs []error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// A Memo works out each key's value once, however many ask for it at a time.
// The zero value is empty.
type Memo[Key comparable, Value any] struct {
	values sync.Map
}

// Get returns what compute returned the first time that key was asked for.
func (m *Memo[Key, Value]) Get(key Key, compute func() (Value, error)) (Value, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (Value, error))()
}
