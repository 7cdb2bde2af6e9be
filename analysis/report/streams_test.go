package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// In hiddenCollectives, task 0 computes for 20 us. Its agent enters an allreduce at 1 us, and one on another chain at
// 2 us and again at 12 us. Task 1's agent comes to the three at 5, 6 and 15 us.
const hiddenCollectives = `VEF3 4 1 1 3 6 0 1000
C0 2 3
0 0 0 0 0 20000 -1
G0 C0 2 2 8 8 0 1000 -1
G1 C0 2 2 8 8 0 2000 -1
G2 C0 2 2 8 8 0 12000 -1
G0 C0 2 3 8 8 0 5000 -1
G1 C0 2 3 8 8 0 6000 -1
G2 C0 2 3 8 8 0 15000 -1
#@ annotations 2
#@ library nccl
#@ agent 2 0
#@ agent 3 1
#@ chains 2 0 1 1
#@ end
`

func TestCollectivesBesideComputationHaveTracksOfTheirOwn(t *testing.T) {
	const instant = "host.slots=2 host.intra_latency=0 host.intra_rate=unlimited host.costs=none "
	type slice struct {
		Track      int
		Start, End int64
	}
	for settings, want := range map[string][]slice{
		"":                   {{0, 0, 20000}, {1, 2000, 6000}, {1, 12000, 15000}, {2, 1000, 5000}},
		"replay.until=14us":  {{0, 0, 14000}, {1, 2000, 6000}, {1, 12000, 14000}, {2, 1000, 5000}},
		"job.0.library=none": {{0, 0, 20000}},
	} {
		events := importTimeline(t, recorded(t, hiddenCollectives, instant+settings), TimelineOptions{}).slices
		var got []slice
		for _, e := range events {
			if !strings.HasPrefix(e.track, "task 0 ") || (e.Name == "allreduce") != (e.track == "task 0 (collectives)") {
				t.Errorf("%s: %+v", settings, e)
			}
			got = append(got, slice{e.Tid - events[0].Tid, e.start, e.end})
		}
		slices.SortStableFunc(got, func(a, b slice) int { return a.Track - b.Track })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", settings, diff)
		}
	}
}
