// Package parallel runs loops on several cores.
package parallel

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Do calls do with each number under count, atOnce at a time, and starts no more after a failure. It returns
// the error of the lowest that failed, which thus does not depend on the timing.
func Do(ctx context.Context, count, atOnce int, do func(int) error) error {
	var (
		group  errgroup.Group
		failed atomic.Bool
	)
	errs := make([]error, count)
	group.SetLimit(max(atOnce, 1))
	for i := 0; i < count && !failed.Load() && ctx.Err() == nil; i++ {
		group.Go(func() error {
			errs[i] = do(i)
			if errs[i] != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err(), cmp.Or(errs...))
}
