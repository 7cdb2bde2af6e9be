package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// On the fake clock, n iterations of 1 s on w workers take exactly ceil(n/w) s.
func TestEachIterationRunsOnceOnAFreeWorker(t *testing.T) {
	for _, c := range []struct{ count, workers, seconds int }{{10, 3, 4}, {2, 8, 1}, {3, 0, 3}, {0, 4, 0}} {
		synctest.Test(t, func(t *testing.T) {
			start, calls, busy := time.Now(), make([]int, c.count), make([]atomic.Bool, max(c.workers, 1))
			err := DoOnWorkers(t.Context(), c.count, c.workers, func(worker, i int) error {
				if busy[worker].Swap(true) {
					return fmt.Errorf("worker %d has two iterations at once", worker)
				}
				defer busy[worker].Store(false)
				calls[i]++
				time.Sleep(time.Second)
				return nil
			})
			took := int(time.Since(start).Seconds())
			if err != nil || took != c.seconds || !slices.Equal(calls, slices.Repeat([]int{1}, c.count)) {
				t.Errorf("%+v: %v after %d s, with the calls %v", c, err, took, calls)
			}
		})
	}
}

func TestTheLowestFailureWinsThoughItComesLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		err := Do(t.Context(), 100, 3, func(i int) error {
			calls.Add(1)
			time.Sleep(time.Duration(10-i) * time.Second)
			return fmt.Errorf("iteration %d", i)
		})
		if fmt.Sprint(err) != "iteration 0" || calls.Load() != 3 {
			t.Errorf("got %v after %d calls", err, calls.Load())
		}
	})
}

func TestCancellingEndsTheLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	err := Do(ctx, 100, 1, func(int) error { calls++; cancel(); return nil })
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
