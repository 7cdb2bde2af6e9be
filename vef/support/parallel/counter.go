package parallel

import "sync"

// Counter returns a function that any goroutine calls after each of total pieces of work. That function passes
// step and the fraction done to progress, one call at a time. progress may be nil.
func Counter(progress func(step string, fraction float64), step string, total int) func() {
	var (
		mutex sync.Mutex
		done  int
	)
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		done++
		if progress != nil {
			progress(step, float64(done)/float64(total))
		}
	}
}
