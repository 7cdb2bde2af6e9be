package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector sets how far the heap may grow beyond the given live data, and does so again after each collection.
func paceCollector(liveBytes uint64) {
	debug.SetGCPercent(gcPercent(liveBytes))
	// The next collection frees this object. It holds a pointer so that the allocator does not combine it with others.
	runtime.AddCleanup(new(*int), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		paceCollector(live[0].Value.Uint64())
	}, struct{}{})
}

// gcPercent returns the value of GOGC for a heap with so much live data, which is 0 before the first collection.
//
// Most live data is the fabric and its packets, which make no garbage, so Go's usual doubling would cost memory and
// save next to no time.
func gcPercent(liveBytes uint64) int {
	switch {
	case liveBytes == 0:
		// Go scales its least goal of 4 MB by the percentage, so this puts off the first collection until 48 MB. Until
		// then nearly everything is live, and a short run would collect a dozen times for nothing.
		return 1200
	case liveBytes < 1<<30:
		return 20
	case liveBytes < 2<<30:
		return 10
	}
	return 5
}
