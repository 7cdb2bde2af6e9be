package study

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// inParallel does the numbers from 0, so many at once, and starts no more after a failure. It returns
// the error of the lowest that failed, which thus does not depend on the timing.
func inParallel(ctx context.Context, count, atOnce int, do func(int) error) error {
	var (
		group  errgroup.Group
		failed atomic.Bool
	)
	errs := make([]error, count)
	group.SetLimit(max(atOnce, 1))
	for i := 0; i < count && !failed.Load() && ctx.Err() == nil; i++ {
		group.Go(func() error {
			if errs[i] = do(i); errs[i] != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err(), cmp.Or(errs...))
}
