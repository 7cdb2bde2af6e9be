package replay_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// These are the plain tree of samples/studies/rails.toml. NCCL's 16 rings each leave every leaf once.
const (
	treeLeaves, treeUplinks, treeRings, treeGPUs = 8, 32, 16, 256

	plainTree = "topology.kind=leaf-spine topology.leaves=8 topology.hosts_per_leaf=32 topology.spines=32 job.0.library=nccl "
)

// fullestUplink returns the mean and the standard deviation of the most flows on any uplink, if each of so many leaves
// hashes its flows onto its uplinks at random.
func fullestUplink(leaves, flows, uplinks int) (mean, deviation float64) {
	var below, squares float64
	for most := 1; most <= flows; most++ {
		// ways[n] is, over n!, how many ways there are to put n flows on the uplinks so far with at most so many on each.
		ways := make([]float64, flows+1)
		ways[0] = 1
		for range uplinks {
			for n := flows; n > 0; n-- {
				for k := 1; k <= min(most, n); k++ {
					ways[n] += ways[n-k] / math.Gamma(float64(k+1))
				}
			}
		}
		atMost := math.Pow(ways[flows]*math.Gamma(float64(flows+1))/math.Pow(float64(uplinks), float64(flows)), float64(leaves))
		mean, squares, below = mean+float64(most)*(atMost-below), squares+float64(most*most)*(atMost-below), atMost
	}
	return mean, math.Sqrt(squares - mean*mean)
}

func TestTheCalculationOfCollisions(t *testing.T) {
	for _, c := range []struct {
		flows, uplinks int
		want           float64
	}{{32, 32, 3.53}, {128, 32, 4 * 2.16}, {8, 8, 2.60}, {2, 2, 1.5}} {
		if got, _ := fullestUplink(1, c.flows, c.uplinks); math.Abs(got/c.want-1) > 0.003 {
			t.Errorf("the fullest of %d uplinks has %.3f of %d flows, want %.2f", c.uplinks, got, c.flows, c.want)
		}
	}
}

// onPlainTree replays a trace on the preset h100-rails with that topology. It returns the time, and the bytes on the
// fullest link from a leaf to a spine.
func onPlainTree(t *testing.T, settings string, trace *vef.Trace) (unit.Time, float64) {
	c, err := config.Preset("h100-rails")
	for _, s := range strings.Fields(plainTree + settings) {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	r, err := replay.New(c, trace)
	if err != nil {
		t.Fatal(err)
	}
	result, err := r.Run(t.Context(), replay.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	var most unit.Size
	for _, p := range result.Ports {
		if p.FromNode >= treeGPUs && p.ToNode > p.FromNode {
			most = max(most, p.Bytes)
		}
	}
	return result.Summary.Makespan, float64(most)
}

// A broadcast has the rings' connections, and takes far fewer messages than the operations that go round them.
func TestRingsCollideAsOftenAsTheCalculationSays(t *testing.T) {
	const seeds, perRing = 60, 64 << 10
	records := fmt.Sprintf("G0 C0 0 0 %d 0 0 0 -1\n", treeRings*perRing)
	for rank := 1; rank < treeGPUs; rank++ {
		records += fmt.Sprintf("G0 C0 0 %d 0 %d 0 0 -1\n", rank, treeRings*perRing)
	}
	broadcast := trace(t, treeGPUs, records)
	var got float64
	for seed := range seeds {
		_, bytes := onPlainTree(t, fmt.Sprint("nccl.protocol=simple seed=", seed), broadcast)
		got += math.Floor(bytes/perRing) / seeds
	}
	want, deviation := fullestUplink(treeLeaves, treeRings, treeUplinks)
	t.Logf("the fullest uplink has %.2f flows, against %.2f", got, want)
	if math.Abs(got-want) > 3*deviation/math.Sqrt(seeds) {
		t.Errorf("the fullest uplink has %.2f flows on average, want %.2f", got, want)
	}
}

func TestARingRunsAtThePaceOfItsFullestUplink(t *testing.T) {
	const block = 4 * mib
	// What one ring sends over a link: LL128's lines, in packets of 4 KiB with headers of 82 bytes.
	const perRing = block / treeRings * (treeGPUs - 1) * 128 / 120 * (4096.0 + 82) / 4096
	allgather := collectives(t, treeGPUs, vef.Allgather, block, treeGPUs*block, 1, 0)
	time, bytes := onPlainTree(t, "", allgather)
	flows := math.Round(bytes / perRing)
	if flows < 3 {
		t.Fatalf("the fullest uplink has only %v flows, and so does not limit the rings: take another seed", flows)
	}
	takes(t, fmt.Sprint("an allgather with ", flows, " flows on an uplink"), time, flows*perRing/nicRate, 0.05)
}
