// Package parallel runs the iterations of a loop on several goroutines, and reports an error that does not depend on
// their timing.
package parallel

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// Do calls body(i) for each i from 0 to count-1, on up to workers goroutines but at least one, and waits for the
// calls to return. Iterations are handed out in order, and no more once one has failed or ctx is done.
// Do returns the error of ctx, or else that of the lowest i that failed, as a serial loop would.
func Do(ctx context.Context, count, workers int, body func(i int) error) error {
	return DoOnWorkers(ctx, count, workers, func(_, i int) error { return body(i) })
}

// DoOnWorkers is [Do] for a body that keeps state for each goroutine. Workers are numbered from 0, and two calls
// with the same worker never overlap.
func DoOnWorkers(ctx context.Context, count, workers int, body func(worker, i int) error) error {
	var (
		group  sync.WaitGroup
		next   atomic.Int64
		failed atomic.Bool
		errs   = make([]error, count)
	)
	for worker := range min(max(workers, 1), count) {
		group.Go(func() {
			// An iteration that has been taken is always run, so all those below a failure are.
			for !failed.Load() && ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= count {
					return
				}
				errs[i] = body(worker, i)
				if errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(ctx.Err(), cmp.Or(errs...))
}
