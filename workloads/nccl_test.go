package workloads_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

const rings = "collectives.allreduce=ring collectives.allgather=ring collectives.reduce_scatter=ring "

func TestOnlyTracesOfGPUProgramsUseNCCL(t *testing.T) {
	const a, b, flows = `kind="training" name="a" steps=1`, `kind="training" name="b" steps=1`, `kind="flows" size="1MB"`
	for _, c := range []struct {
		text, only string
		library    vef.Library
		regions    int
	}{
		{"training hosts=2", "", vef.NCCL, 1},
		{"incast hosts=2", "", vef.BareFlows, 0},
		{mixOf(a), "", vef.NCCL, 1},
		{mixOf(a, b), "", vef.NCCL, 0},
		{mixOf(a, flows), "", vef.BareFlows, 0},
		{mixOf(a, flows), "a", vef.BareFlows, 1},
	} {
		s := spec(t, c.text)
		if c.only != "" {
			must(0, s.Only(c.only))
		}
		out, _, err := s.Generate(t.Context(), nil)
		trace := must(must(out, err).Load(t.Context(), "t.vef"))
		equal(t, c.text+c.only, fmt.Sprint(trace.Library(), len(trace.Regions())), fmt.Sprint(c.library, c.regions))
		must(0, trace.Close())
		must(0, out.Close())
	}
	if report := generate(t, mixOf(a, flows)).String(); !strings.Contains(report, "as bare flows") {
		t.Errorf("the report does not say that the training has lost NCCL:\n%s", report)
	}
}

// Two stages take 100 us forward and 200 us backward each, and a message 1 us. The second stage ends its step as it
// sends the errors back, and waits for its next input within the next step.
func TestEachStepIsARegionOnEachRank(t *testing.T) {
	r := generate(t, "training hosts=2 pipeline=2 microbatches=1 steps=2 forward=200us start=5us").replay(instant + bare)
	visits := map[int][]string{}
	for _, v := range r.Visits {
		visits[v.Task] = append(visits[v.Task], fmt.Sprintf("%s %d: %d-%d", v.Region, v.Occurrence, v.Start/us, v.End/us))
	}
	equal(t, "the visits", visits, "map[0:[step 1: 5-607 step 2: 607-1209] 1:[step 1: 5-406 step 2: 406-1008]]")
	for _, m := range r.Messages {
		equal(t, "a message's group", m.Group, m.Occurrence-1)
	}
}

// collectivesOf counts a task's collectives by operation, communicator size and bytes.
func (r *rows) collectivesOf(task int) map[string]int {
	counts := map[string]int{}
	for _, c := range r.Collectives {
		if c.Task == task {
			counts[fmt.Sprint(c.Op, " of ", c.Ranks, ": ", int64(c.Bytes))]++
		}
	}
	return counts
}

// A ring among n hosts moves n-1 times the array in all, and an allreduce twice that.
func TestCollectiveSizesAreThoseOfNCCLTests(t *testing.T) {
	for op, want := range map[string]string{
		"allreduce":      "map[allreduce of 4: 4000:2] 48kB",
		"allgather":      "map[allgather of 4: 1000:2] 24kB",
		"reduce-scatter": "map[reduce_scatter of 4: 1000:2] 24kB",
		"alltoall":       "map[alltoall of 4: 3000:2] 24kB",
		"broadcast":      "map[broadcast of 4: 4000:2] 24kB",
		"reduce":         "map[reduce of 4: 4000:2] 24kB",
	} {
		r := generate(t, "collective hosts=4 size=4kB iterations=2 op="+op).replay(instant + bare + rings)
		equal(t, op, fmt.Sprint(r.collectivesOf(2), r.Summary.Bytes), want)
		for _, c := range r.Collectives {
			if c.Region != "step" || c.Occurrence != c.ID+1 || c.RootTask > 0 {
				t.Errorf("%s: %+v", op, c)
			}
		}
	}
}

func TestShardedCountsAndBytes(t *testing.T) {
	// Of the 32 hosts, a stage has 8 copies of 2 hosts, and 3 layers. A layer has 8 kB of parameters and 16 kB of
	// gradients on each host of a copy. Its 2 steps of 5 microbatches make 10 passes each way.
	const model = "training hosts=32 pipeline=2 tensor=2 layers=6 microbatches=5 steps=2 " +
		"parameters=96kB gradients=192kB activations=700 shard="
	const tensor = "allreduce of 2: 700:120" // 2 a layer and pass
	for shard, want := range map[string][2]string{
		"all": {
			"map[allgather of 8: 1000:60 " + tensor + " reduce_scatter of 8: 2000:30]",
			"map[allgather:[23] allreduce:[20] p2p:[5] reduce_scatter:[23]]",
		},
		"2": {
			"map[allgather of 2: 4000:60 " + tensor + " allreduce of 4: 8000:6 reduce_scatter of 2: 8000:30]",
			"map[allgather:[23] allreduce:[20 25] p2p:[5] reduce_scatter:[23]]",
		},
	} {
		r := generate(t, model+shard).replay(instant + bare + rings)
		equal(t, "host 21's collectives", r.collectivesOf(21), want[0])
		peers := map[string][]int{}
		for _, m := range r.groups()[1] {
			if m.SrcTask == 21 {
				peers[m.Kind] = slices.Compact(slices.Sorted(slices.Values(append(peers[m.Kind], m.DstTask))))
			}
		}
		equal(t, "its peers in the second step", peers, want[1])
	}
}

// With rings among 4 hosts, an allgather and a reduce-scatter take 3 us each. An allreduce between 2 takes 2 us.
func TestShardedCollectivesOverlapWithComputation(t *testing.T) {
	for command, want := range map[string]unit.Time{
		// Only the first allgather and the last reduction are exposed.
		"hosts=4 shard=all forward=50us steps=2 optimizer=7us": 2 * (3 + 150 + 3 + 7),
		"hosts=4 shard=all forward=50us microbatches=3":        3 + 3*150 + 3,
		"hosts=8 shard=4 forward=50us":                         3 + 150 + 3 + 2,
		// Just hidden: a layer's forward pass covers an allgather, and its backward pass a reduce-scatter too.
		"hosts=4 shard=all forward=15us": 3 + 45 + 3,
		// A forward pass of 1 us a layer waits for each allgather, and the backward pass for its first.
		"hosts=4 shard=all forward=5us backward=50us": 6*3 + 50 + 3,
		// Without computation the 15 collectives follow each other, and the allreduces but the last run beside them.
		"hosts=4 shard=all forward=0": 15 * 3,
		"hosts=8 shard=4 forward=0":   15*3 + 2,
		// The second stage gathers while it waits for its input. Each of the two messages between the stages takes 1 us.
		"hosts=8 shard=all pipeline=2 microbatches=1 forward=50us": 3 + 150 + 2 + 3,
	} {
		if !strings.Contains(command, "steps") {
			command += " steps=1"
		}
		r := generate(t, "training layers=5 "+command).replay(instant + bare + rings)
		equal(t, command, r.Summary.Makespan, want*us)
	}
}
