package input

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines [Spread] uses. They are few, since each has files open.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// Spread calls work for each number below count, on workers numbered from 0, and
// returns the error of the lowest number that fails.
func Spread(count int, work func(worker, number int) error) error {
	var (
		next   atomic.Int64
		group  sync.WaitGroup
		faults = make([]error, count)
	)
	for worker := range Workers() {
		group.Go(func() {
			for number := next.Add(1) - 1; number < int64(count); number = next.Add(1) - 1 {
				faults[number] = work(worker, int(number))
				if faults[number] != nil {
					next.Store(int64(count))
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(faults...)
}
