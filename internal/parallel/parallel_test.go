package parallel

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestMapKeepsOrderAndGoesOnAfterAFailure(t *testing.T) {
	odd := errors.New("odd")
	results, errs := Map([]int{1, 2, 3, 4}, 2, func(n int) (int, error) {
		if n%2 == 1 {
			return 0, odd
		}
		return n * n, nil
	})
	if !slices.Equal(results, []int{0, 4, 0, 16}) || !slices.Equal(errs, []error{odd, nil, odd, nil}) {
		t.Errorf("the results are %v, and the errors %v", results, errs)
	}
}

func TestEachRunsAsManyAsItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		finish := make(chan struct{})
		go Each(make([]error, 10), 3, func(result error) error {
			started.Add(1)
			<-finish
			return result
		})
		if synctest.Wait(); started.Load() != 3 {
			t.Errorf("%d run at once", started.Load())
		}
		close(finish)
		if synctest.Wait(); started.Load() != 10 {
			t.Errorf("%d have run", started.Load())
		}
	})
}

func TestMemoComputesEachKeyOnce(t *testing.T) {
	var memo Memo[int, int]
	var calls atomic.Int32
	negative := errors.New("negative")
	keys := slices.Repeat([]int{1, 2, -1}, 20)
	values, errs := Map(keys, len(keys), func(key int) (int, error) {
		return memo.Get(t.Context(), key, func() (int, error) {
			if calls.Add(1); key < 0 {
				return 0, negative
			}
			return key * 10, nil
		})
	})
	if calls.Load() != 3 || !slices.Equal(values, slices.Repeat([]int{10, 20, 0}, 20)) || !slices.Equal(errs, slices.Repeat([]error{nil, nil, negative}, 20)) {
		t.Errorf("%d calls gave %v and %v", calls.Load(), values, errs)
	}
}

func TestMemoForgetsACancelledAttempt(t *testing.T) {
	var memo Memo[int, int]
	ctx, cancel := context.WithCancel(t.Context())
	_, cancelled := memo.Get(ctx, 1, func() (int, error) {
		cancel()
		return 0, ctx.Err()
	})
	if value, err := memo.Get(t.Context(), 1, func() (int, error) { return 7, nil }); cancelled == nil || err != nil || value != 7 {
		t.Errorf("after %v, got %d and %v", cancelled, value, err)
	}
}
