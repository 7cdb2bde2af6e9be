package study

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
)

// This is the congestion tutorial's study under FBICM. As bare flows, the sort's first messages cross the links of the incast just
// as its congestion tree forms. Whether one of their destinations then shares a queue with the hot spot depends on the
// order of the incast's senders, as it does with seed 5. That must not show in the sort's time.
func TestFBICMSparesTheTutorialsSortWithEverySeed(t *testing.T) {
	b := newBench(t)
	trace, _, err := convert.Convert(t.Context(), "../../samples/otf2-nas-is-8", convert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer trace.Close()
	err = trace.Save(t.Context(), filepath.Join(b.Dir, "is.vef"))
	if err != nil {
		t.Fatal(err)
	}
	b.run(`traces = ["is.vef"]
		[[workload]]
		kind = "incast"
		hosts = 24
		size = "400kB"
		queries = 1
		[set]
		topology = { kind = "leaf-spine", leaves = 4, spines = 2, hosts_per_leaf = 8 }
		job.0 = { hosts = "0,1,8,9,16,17,24,25", library = "none" }
		replay.compute_scale = 0
		isolation.scheme = "fbicm"
		output.tables = "none"
		[vary]
		seed = "1-20"`)
	var times []int64
	jobs := b.Column("jobs", "job")
	for row, time := range b.Column("jobs", "time_ps") {
		if jobs[row] == int64(0) {
			times = append(times, time.(int64))
		}
	}
	if len(times) != 20 || float64(slices.Max(times)) > 1.1*float64(slices.Min(times)) {
		t.Errorf("the sort's times differ by over a tenth: %v ps", times)
	}
}

// Two senders share each hot link equally, and keep it full.
func TestAStudyHasTheUseOfHotLinksAndTheirFairness(t *testing.T) {
	b := newBench(t)
	b.run(`[[workload]]
		kind = "pattern"
		pattern = "many-to-one"
		hosts = 6
		hot_spots = 2
		size = "1MB"
		[set]
		topology.kind = "single-switch"
		packet.header = 0`)
	for _, table := range []string{"runs", "components"} {
		rate, fairness := b.Column(table, "receiver_throughput_bps")[0], b.Column(table, "fairness")[0]
		if rate.(float64) < 99e9 || rate.(float64) > 100e9 || fairness.(float64) < 0.999 {
			t.Errorf("%s: a receiver gets %v b/s, and Jain's index is %v", table, rate, fairness)
		}
	}
}
