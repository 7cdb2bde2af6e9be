package workloads_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// Where every message takes 1 us, a closed loop's length follows from its dependencies alone.
func TestClosedLoopsTakeWhatTheirDependenciesSay(t *testing.T) {
	const linear = "collectives.allreduce=linear collectives.alltoall=linear " // 2 us and 1 us
	for command, want := range map[string]unit.Time{
		"incast hosts=9 queries=5 service-time=10us think-time=3us start=7us":          (7 + 5*12 + 4*3) * us,
		"incast hosts=4 aggregators=4 queries=5 service-time=10us":                     5 * 12 * us,
		"rpc hosts=3 requests=9 outstanding=4 service-time=10us think-time=1us":        (3*12 + 2) * us,
		"rpc hosts=9 servers=1 requests=8 outstanding=1 service-time=10us":             8 * 12 * us,
		"storage hosts=5 requests=6 outstanding=2 write-share=0":                       3 * 52 * us,
		"storage hosts=5 requests=6 outstanding=2 write-share=1":                       3 * 54 * us,
		"storage hosts=5 requests=6 outstanding=2 write-share=1 replicas=1":            3 * 52 * us,
		"storage hosts=5 requests=6 outstanding=2 write-share=1 replication=chain":     3 * (3*50 + 4) * us,
		"shuffle hosts=6 mappers=6 reducers=6 coflows=3 map-time=20us reduce-time=5us": 3 * (3 + 25) * us,
		"shuffle hosts=6 mappers=6 reducers=6 coflows=3 map-time=20us drivers=6":       3 * (3 + 20) * us,
		"pattern pattern=halo hosts=7 steps=4 work=700us":                              4 * 101 * us,
		"pattern pattern=halo hosts=1 steps=4 work=700us":                              4 * 700 * us,
		"training hosts=4 steps=2 forward=100us optimizer=7us bucket=25MB":             2 * (300 + 2 + 7) * us,
		"training hosts=4 steps=2 forward=100us bucket=25MB allreduce=after":           2 * (300 + 4*2) * us,
		"training hosts=4 steps=2 forward=100us backward=4us bucket=25MB":              2 * (100 + 1 + 4*2) * us,
		"training hosts=4 steps=1 forward=100us microbatches=3 bucket=1GB":             (3*300 + 2) * us,
		"training hosts=4 steps=2 forward=120us tensor=4 layers=3":                     2 * (360/4 + 3*4*2) * us,
		"training hosts=2 steps=1 forward=120us experts=2 layers=3 allreduce=after":    (360 + 3*4*1 + 4*2) * us,
		"training hosts=4 steps=1 forward=400us pipeline=4 microbatches=1":             (1200 + 6) * us,
		"training hosts=2 steps=1 forward=200us backward=0 pipeline=2 microbatches=2":  (3*100 + 2) * us,
	} {
		equal(t, command, generate(t, command).replay(instant+bare+linear).Summary.Makespan, want)
	}
}

// With no delay, one-forward-one-backward takes microbatches + stages - 1 turns, and
// a stage is never more microbatches ahead than there are stages from it on.
func TestPipelineSchedule(t *testing.T) {
	r := generate(t, "training hosts=4 pipeline=4 microbatches=9 steps=1 forward=400us").replay(instant + bare + "host.intra_latency=0")
	equal(t, "the makespan", r.Summary.Makespan, (9+3)*300*us)
	slices.SortFunc(r.Messages, func(a, b replay.Message) int { return cmp.Compare(a.Issue, b.Issue) })
	order := ""
	for _, m := range r.Messages {
		if m.SrcTask == 1 {
			order += map[int]string{2: "F", 0: "B"}[m.DstTask]
		}
	}
	equal(t, "the second stage's passes", order, "FFFBFBFBFBFBFBFBBB")
}

func TestTrainingGroupsAndSizes(t *testing.T) {
	m := generate(t, "training hosts=16 steps=2 tensor=2 pipeline=2 experts=2 layers=2 microbatches=1 gradients=20kB bucket=3kB activations=800")
	r := m.replay(instant + bare + "collectives.allreduce=ring collectives.alltoall=linear")
	var parts []string
	for _, c := range r.Collectives {
		if c.Task == 11 {
			parts = append(parts, fmt.Sprint(c.Op, " of ", c.Ranks, ": ", c.Bytes))
		}
	}
	slices.Sort(parts)
	equal(t, "host 11's collectives", slices.Compact(parts), "[allreduce of 2: 800B allreduce of 4: 2kB allreduce of 4: 3kB alltoall of 2: 200B]")
	peers := map[string][]int{}
	for _, msg := range r.groups()[1] {
		if msg.SrcTask == 11 {
			peers[msg.Kind] = slices.Compact(slices.Sorted(slices.Values(append(peers[msg.Kind], msg.DstTask))))
		}
	}
	equal(t, "its peers in the second step", peers, "map[allreduce:[10 13] alltoall:[9] p2p:[3]]")
}

func TestSlowerFabricSlowsAQueryByItsBytes(t *testing.T) {
	m := generate(t, "incast hosts=5 queries=3 size=10kB request-size=0")
	// The replies share the aggregator's link. The first request, of one byte on the
	// wire, and the first reply's first byte each add their way.
	for rate, perByte := range map[string]unit.Time{"8Gbps": ns, "2Gbps": 4 * ns} {
		equal(t, rate, m.replay(simple+"link.rate="+rate).Summary.Makespan, 3*(40_001*perByte+400*ns))
	}
}

func TestClientsKeepTheirRequestsOutstanding(t *testing.T) {
	for _, kind := range []string{"rpc size=hadoop", "storage write-share=0.4"} {
		m := generate(t, kind+" hosts=8 outstanding=3 requests=200 service-time=exponential:20us skew=1")
		changes, writes := map[int][][2]unit.Time{}, 0.0
		groups := m.replay("").groups()
		for _, messages := range groups {
			request, answer := messages[0], messages[len(messages)-1]
			if answer.DstTask != request.SrcTask || answer.SrcTask != request.DstTask || request.SrcTask == request.DstTask {
				t.Fatalf("%s: %+v", kind, messages)
			}
			changes[request.SrcTask] = append(changes[request.SrcTask], [2]unit.Time{request.Issue, 1}, [2]unit.Time{answer.Finish, -1})
			if len(messages) > 2 {
				writes++
				replicas := map[int]bool{request.SrcTask: true}
				for _, msg := range messages {
					replicas[msg.DstTask] = true
					if msg.Bytes != 64 && msg.Bytes != request.Bytes {
						t.Fatalf("a write: %+v", messages)
					}
				}
				equal(t, "the hosts in a write", len(replicas), 4)
			}
		}
		equal(t, "the requests", []int64{int64(len(groups)), m.Components[0].Groups}, "[1600 1600]")
		if kind[0] == 's' {
			near(t, "the share of writes", writes/1600, 0.4, 0.04)
		}
		for client, list := range changes {
			slices.SortFunc(list, func(a, b [2]unit.Time) int { return slices.Compare(a[:], b[:]) })
			var open, most unit.Time
			for _, change := range list {
				open += change[1]
				most = max(most, open)
			}
			equal(t, fmt.Sprint(kind, ": the most outstanding at client ", client), int(most), 3)
		}
	}
}

func TestExponentialServiceTime(t *testing.T) {
	var times []float64
	for _, messages := range generate(t, "rpc hosts=4 requests=2000 service-time=exponential:5us").replay(instant).groups() {
		times = append(times, float64((messages[1].Issue-messages[0].Finish)/ns))
	}
	wantDistribution(t, "the service times", times, func(x float64) float64 { return 1 - math.Exp(-x/5000) })
}

func TestHaloFaces(t *testing.T) {
	for command, want := range map[string]string{
		"hosts=8 grid=100x100x100":              "[20000 20000 20000 20000 20000 20000]",
		"hosts=6 grid=30x20x10 cell-size=1":     "[100 100 100 100]",
		"hosts=4 grid=10x40 cell-size=16":       "[160 160]",
		"hosts=1021 grid=10x10x10":              "[800 800]",
		"hosts=12 grid=120x120x120 cell-size=1": "[3600 3600 2400 2400 2400 2400]",
		"hosts=4 grid=64x64 size=1kB":           "[1000 1000 1000 1000]",
	} {
		var faces []int64
		for _, r := range generate(t, "pattern pattern=halo steps=1 "+command).records() {
			if r.Task == 0 && !r.IsMarker() {
				faces = append(faces, r.Bytes)
			}
		}
		equal(t, command, faces, want)
	}
}

func TestClosedLoopsRoughlyFillADuration(t *testing.T) {
	for _, command := range []string{
		"incast hosts=8", "rpc hosts=8", "rpc hosts=8 servers=1 outstanding=16 size=32kB", "storage hosts=8 size=64kB", "shuffle hosts=8 size=100kB",
		"training hosts=8 forward=100us gradients=2MB bucket=500kB", "training hosts=8 forward=1ms gradients=2MB tensor=2 pipeline=2 activations=10kB",
		"training hosts=8 forward=100us gradients=2MB shard=all layers=4", "training hosts=8 forward=200us gradients=2MB shard=2",
		"collective hosts=8 size=1MB", "collective hosts=8 size=1MB op=allgather",
		"storage hosts=4 servers=3 outstanding=1 size=1kB write-share=1 replication=chain",
		"incast hosts=33 size=1kB service-time=exponential:30us", "shuffle hosts=32 size=1kB map-time=exponential:30us",
		"pattern pattern=halo hosts=8 work=1ms grid=64x64x64",
	} {
		makespan := generate(t, command+" duration=5ms").replay(bare + "link.delay=500ns").Summary.Makespan
		near(t, command, float64(makespan/us), 5500, 2000) // congestion is not in the estimate
	}
}
