package replay_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// BenchmarkGrowth has each shape at one and ten times its size.
func BenchmarkGrowth(b *testing.B) {
	job := trace(b, 4, "0 0 1 8 0 0 -1\n#@ annotations 2\n#@ nodes 0*2 1*2\n#@ end")
	for _, placement := range []string{"packed", "random", "recorded"} {
		for _, jobs := range []int{1000, 10000} {
			b.Run(fmt.Sprintf("jobs-%s/%d", placement, jobs), func(b *testing.B) {
				c, err := config.Preset(config.DefaultPreset)
				c.Jobs = slices.Repeat([]config.Job{{Placement: placement}}, jobs)
				for err == nil && b.Loop() {
					var r *replay.Replay
					r, err = replay.New(c, slices.Repeat([]*vef.Trace{job}, jobs)...)
					if err == nil {
						_, err = r.Run(b.Context(), replay.Options{Threads: 1})
					}
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
	// The messages of an alltoall wait in their receivers' cores under Open MPI, and in their senders' NICs as bare flows.
	for _, c := range []struct{ name, settings string }{
		{"openmpi", "job.0.library=openmpi"}, {"flows", "job.0.library=none"},
		{"flows-acked", "job.0.library=none transport.recovery=selective"},
	} {
		for _, ranks := range []int{648, 2048} {
			b.Run(fmt.Sprintf("alltoall-%s/%d", c.name, ranks*(ranks-1)), func(b *testing.B) {
				var records strings.Builder
				for rank := range ranks {
					fmt.Fprintf(&records, "G0 C0 7 %d 1024 0 0 0 -1\n", rank)
				}
				alltoall := trace(b, ranks, records.String())
				for b.Loop() {
					b.ReportMetric(peakHeap(b, "collectives.alltoall=linear "+c.settings, alltoall)/1e6, "heap-MB")
				}
			})
		}
	}
}

// peakHeap returns the most bytes that the heap holds, garbage included, at any checkpoint of a replay.
func peakHeap(b *testing.B, settings string, traces ...*vef.Trace) (peak float64) {
	runtime.GC()
	r, err := prepare(settings, traces...)
	if err == nil {
		_, err = r.Run(b.Context(), replay.Options{Threads: 1, Progress: func(unit.Time, float64) {
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			peak = max(peak, float64(m.HeapAlloc))
		}})
	}
	if err != nil {
		b.Fatal(err)
	}
	return peak
}
