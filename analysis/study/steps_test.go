package study

import (
	"fmt"
	"math"
	"testing"
)

// Each step computes for 3 ms on an ideal network, and then has one allreduce of 4 MB among 4 hosts, which is all
// exposed. Its ring sends 2 (n - 1)/n of that from each host.
func TestAStudyCollectsAndPlotsTheStepsWithoutTables(t *testing.T) {
	b := newBench(t)
	b.run(`
		[[workload]]
		kind = "training"
		hosts = 4
		steps = 2
		forward = "1ms"
		gradients = "4MB"
		allreduce = "after"
		[set]
		"output.tables" = "ports"
		[vary]
		"link.rate" = ["1Gbps", "2Gbps"]
		[[plot]]
		job = 0
		y = "bus_bandwidth_bytes_per_s"`)
	for i, linkBytes := range []float64{125e6, 250e6} {
		value := func(column string) (x float64) {
			must(fmt.Sscan(fmt.Sprint(b.Column("jobs", column)[i]), &x))
			return x
		}
		step, exposed, bandwidth := value("step_time_ps"), value("exposed_ps"), value("bus_bandwidth_bytes_per_s")
		if step != value("time_ps")/2 || step-exposed != 3e9 || math.Abs(bandwidth*exposed/1e12/6e6-1) > 0.01 {
			t.Errorf("a step takes %v ps, of which %v are exposed, at %v B/s", step, exposed, bandwidth)
		}
		if bandwidth > linkBytes || bandwidth < 0.85*linkBytes { // Headers and latencies take the rest.
			t.Errorf("the bus bandwidth is %v B/s on links of %v", bandwidth, linkBytes)
		}
	}
}
