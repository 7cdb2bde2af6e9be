package replay_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// gpuServers has servers of eight GPUs on rails, with NICs of 50 GB/s and NVLink of 370 GB/s. idealGPUs also has
// neither headers nor costs, and next to no latency.
const (
	gpuServers = "topology.kind=rail-optimised link.rate=400Gbps job.0.library=nccl "
	idealGPUs  = gpuServers + "packet.header=0 host.costs=none nccl.protocol=simple scale_up.latency=10ns " +
		"link.delay=10ns switch.latency=0 "
	nicRate, nvlinkRate = 50e9, 370e9
)

// collectives returns a trace in which all ranks make the same call so many times. The last rank starts so late.
func collectives(t testing.TB, ranks int, op vef.Op, send, receive int64, times int, late unit.Time) *vef.Trace {
	var records strings.Builder
	for rank := range ranks {
		for id := range times {
			start := unit.Time(0)
			if rank == ranks-1 {
				start = late
			}
			fmt.Fprintf(&records, "G%d C0 %d %d %d %d 0 %d -1\n", id, op, rank, send, receive, start/ns)
		}
	}
	return trace(t, ranks, records.String())
}

func allreduce(t testing.TB, ranks int, bytes int64) *vef.Trace {
	return collectives(t, ranks, vef.Allreduce, bytes, bytes, 1, 0)
}

// runWithoutRows spares a test with millions of messages their rows.
func runWithoutRows(t *testing.T, settings string, trace *vef.Trace) *replay.Result {
	t.Helper()
	r, err := prepare(settings, trace)
	if err != nil {
		t.Fatal(err)
	}
	result, err := r.Run(context.Background(), replay.Options{Threads: 1})
	if err != nil || result.Summary.Status != replay.Complete {
		t.Fatal(settings, err, result.Summary)
	}
	return result
}

// takes fails unless a time is at least so many seconds, and longer by no more than a share of that.
func takes(t *testing.T, what string, got unit.Time, seconds, share float64) {
	t.Helper()
	excess := float64(got)/float64(unit.Second)/seconds - 1
	t.Logf("%s takes %v, %+.2f%%", what, got, 100*excess)
	if excess < -1e-9 || excess > share {
		t.Errorf("%s takes %v, want %.4f ms and at most %.1f%% more", what, got, 1e3*seconds, 100*share)
	}
}

func TestNCCLAllreduceIsAsFastAsItsBottleneck(t *testing.T) {
	const size = 256 * mib
	ringBytes := func(size, n float64) float64 { return 2 * size * (n - 1) / n }
	for _, c := range []struct {
		name, settings string
		ranks          int
		bytes          int64
		seconds        float64
	}{
		{"one server", "", 8, size, ringBytes(size, 8) / nvlinkRate},
		{"one ring", "nccl.channels=1 nccl.algorithm=ring", 16, size, ringBytes(size, 16) / nicRate},
		{"a ring on each rail", "nccl.pxn=false", 16, size, ringBytes(size, 16) / 8 / nicRate},
		{"the last GPU reaches the NIC over NVLink", "", 16, size, ringBytes(size, 16) / nvlinkRate},
		{"two levels", "collectives.allreduce=two-level", 16, size, ringBytes(size, 8)/nvlinkRate + ringBytes(size/8, 2)/nicRate},
		{
			"64 servers, limited by the NICs", "nccl.pxn=false nccl.algorithm=ring nccl.channels=8 packet.mtu=32KiB switch.architecture=voq", 512, 1 << 30,
			ringBytes(1<<30, 512) / 8 / nicRate,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			takes(t, c.name, runWithoutRows(t, idealGPUs+c.settings, allreduce(t, c.ranks, c.bytes)).Summary.Makespan, c.seconds, 0.01)
		})
	}
}

// Eight bytes on one server take the launch, and 14 steps of LL with NVLink's latency. Copying adds under 1%.
func TestNCCLPaysForEachStep(t *testing.T) {
	r := run(t, gpuServers, allreduce(t, 8, 8))
	takes(t, "a short allreduce", r.Summary.Makespan, 6.6e-6+14*(0.6e-6+0.5e-6), 0.001)
	if name := r.Collectives[0].Algorithm; name != "ring-ll" {
		t.Errorf("it runs as %s", name)
	}
}

// fabricBytes returns the bytes that the hosts have sent into the fabric, and that the leaves have sent to the spines.
func fabricBytes(r *replay.Result, hosts int) (fromHosts, toSpines unit.Size) {
	isLeaf := map[int]bool{}
	for _, p := range r.Ports {
		if p.FromNode < hosts {
			isLeaf[p.ToNode], fromHosts = true, fromHosts+p.Bytes
		}
	}
	for _, p := range r.Ports {
		if isLeaf[p.FromNode] && p.ToNode >= hosts {
			toSpines += p.Bytes
		}
	}
	return fromHosts, toSpines
}

func TestPXNKeepsAnAlltoallOffTheSpines(t *testing.T) {
	const ranks, block = 96, 40_000 // more ranks than are open at once
	const betweenServers = ranks * (ranks - 8) * block
	for pxn, want := range map[string]unit.Size{"true": 0, "false": betweenServers * 7 / 8} {
		r := runWithoutRows(t, idealGPUs+"nccl.pxn="+pxn, collectives(t, ranks, vef.Alltoall, block, 0, 1, 0))
		if fromHosts, toSpines := fabricBytes(r, ranks); fromHosts != betweenServers || toSpines != want {
			t.Errorf("PXN %s: %d bytes enter the fabric and %d cross a spine, want %d and %d", pxn, fromHosts, toSpines, betweenServers, want)
		}
	}
}

// usedUplinks returns which links from leaf 0 to the spines a run has used.
func usedUplinks(r *replay.Result, hosts int) (used []int) {
	for _, p := range r.Ports {
		if p.FromNode == hosts && p.ToNode >= hosts && p.Bytes > mib {
			used = append(used, p.ID)
		}
	}
	return used
}

// Two GPUs on two leaves have one connection each way in each of two channels. However many chunks and calls there are,
// they use as many of the 64 spines as they have queue pairs, less any that collide.
func TestNCCLConnectionsKeepTheirPaths(t *testing.T) {
	const fabric = "topology.kind=leaf-spine topology.leaves=2 topology.spines=64 topology.hosts_per_leaf=1 " +
		"routing.algorithm=ecmp job.0.library=nccl nccl.algorithm=ring "
	uplinks := func(settings string, calls int) []int {
		return usedUplinks(runWithoutRows(t, fabric+settings, collectives(t, 2, vef.Allreduce, 32*mib, 32*mib, calls, 0)), 2)
	}
	if one, many := uplinks("", 1), uplinks("", 5); len(one) != 2 || !slices.Equal(one, many) {
		t.Errorf("one call uses the ports %v, and five %v", one, many)
	}
	if used := len(uplinks("nccl.queue_pairs=4", 5)); used < 6 || used > 8 {
		t.Errorf("eight queue pairs use %d uplinks", used)
	}
}

// A connection's buffer holds 4 MiB, and each slot is free again a round trip after its chunk began to leave.
func TestNCCLBufferBoundsALongLink(t *testing.T) {
	const size, roundTrip = 400 * mib, 4 * 250e-6
	records := fmt.Sprintf("G0 C0 0 0 %d 0 0 0 -1\nG0 C0 0 1 0 %[1]d 0 0 -1", size)
	r := runWithoutRows(t, idealGPUs+"topology.kind=single-switch server.gpus=1 link.delay=250us nccl.channels=1", trace(t, 2, records))
	takes(t, "a broadcast", r.Summary.Makespan, (size/(4*mib)-0.5)*roundTrip, 0.015)
}

// sixteenLeaves has 64 hosts, whose longest path has 4 links and 3 switches. A byte takes 80 ps.
const sixteenLeaves = "topology.kind=leaf-spine topology.leaves=16 topology.spines=1 topology.hosts_per_leaf=4 " +
	"link.rate=100Gbps link.delay=1us switch.latency=100ns packet.header=0 host.costs=none collectives.allreduce=in-network "

func TestSwitchesReduceInTheTimeOfOneTransfer(t *testing.T) {
	const size, late = 8 * mib, 3 * unit.Millisecond
	for _, library := range []string{"none", "openmpi", "nccl"} {
		for _, ranks := range []int{8, 64} {
			settings := sixteenLeaves + "job.0.placement=random job.0.library=" + library
			r := runWithoutRows(t, settings, allreduce(t, ranks, size))
			takes(t, fmt.Sprint(library, " on ", ranks), r.Summary.Makespan, size*80e-12+4.3e-6, 0.02)
			for _, p := range r.Ports {
				if p.Bytes > 100 && p.Bytes/100 != size/100 { // handshakes have a byte each
					t.Fatalf("%s on %d: port %d carries %d bytes", library, ranks, p.ID, p.Bytes)
				}
			}
			for _, c := range run(t, settings, collectives(t, ranks, vef.Allreduce, 8, 8, 1, late)).Collectives {
				if c.Exit < late || c.Algorithm != "in-network" {
					t.Fatalf("%s on %d: a rank has not waited for the late one: %+v", library, ranks, c)
				}
			}
		}
	}
}

// A barrier takes the tree's depth and four signals, with any number of ranks on each host.
func TestSwitchesMakeABarrier(t *testing.T) {
	for _, slots := range []int{1, 4} {
		r := run(t, sixteenLeaves+fmt.Sprint("collectives.barrier=in-network host.intra_latency=0 host.slots=", slots),
			collectives(t, 64*slots, vef.Barrier, 0, 0, 1, 0))
		takes(t, "a barrier", r.Summary.Makespan, 4.3e-6+4*100e-9, 0.001)
	}
}

func TestSwitchesGainOnARingWhatItSendsTwice(t *testing.T) {
	const settings = "topology.kind=single-switch packet.header=0 job.0.library=none collectives.allreduce="
	for _, n := range []int{2, 64} {
		trace := allreduce(t, n, 64*mib)
		ring, switches := runWithoutRows(t, settings+"ring", trace), runWithoutRows(t, settings+"in-network", trace)
		gain, want := float64(ring.Summary.Makespan)/float64(switches.Summary.Makespan), 2*float64(n-1)/float64(n)
		if math.Abs(gain/want-1) > 0.005 {
			t.Errorf("%d hosts gain %.3f, want %.3f", n, gain, want)
		}
	}
}

func TestNCCLRowsDoNotDependOnThreads(t *testing.T) {
	for _, settings := range []string{
		"", "nccl.algorithm=ring nccl.queue_pairs=2", "collectives.allreduce=in-network", "topology.kind=rail-only job.0.placement=random",
	} {
		trace := collectives(t, 32, vef.Allreduce, 6*mib, 6*mib, 2, 20*unit.Microsecond)
		if one, three := runOn(t, 1, gpuServers+settings, trace), runOn(t, 3, gpuServers+settings, trace); !reflect.DeepEqual(one, three) {
			t.Errorf("%q: three threads give other rows than one", settings)
		}
	}
}

// Each case is limited by its adapters, and must keep them about as busy as its protocol's payload allows.
func TestNCCLFillsEveryAdapter(t *testing.T) {
	const (
		oneInEach = "topology.kind=single-switch server.gpus=1 "
		size      = 100e6
	)
	for _, c := range []struct {
		settings        string
		ranks           int
		bytesPerAdapter float64
	}{
		{oneInEach + "nccl.algorithm=ring nccl.protocol=ll128", 16, 2 * size * 15 / 16 * 128 / 120},
		{oneInEach + "nccl.algorithm=tree nccl.protocol=simple topology.planes=2", 16, 2 * size / 2},
		{"link.rate=50Gbps topology.planes=2 collectives.allreduce=in-network", 32, 8 * size / 8 / 2},
		{"link.rate=50Gbps host.slots=2 host.intra_rate=unlimited nccl.algorithm=ring nccl.protocol=simple", 32, 8 * 2 * size * 31 / 32 / 8},
	} {
		r := runWithoutRows(t, gpuServers+"switch.architecture=voq packet.header=0 "+c.settings, allreduce(t, c.ranks, size))
		takes(t, c.settings, r.Summary.Makespan, c.bytesPerAdapter/nicRate, 0.15)
	}
}

func TestPXNUsesOnlyTheCommunicatorsAdapters(t *testing.T) {
	for name, trace := range map[string]*vef.Trace{
		"an alltoall": collectives(t, 2, vef.Alltoall, mib, 0, 1, 0), "a send": trace(t, 2, "0 0 1 1048576 0 0 -1"),
	} {
		if r := runWithoutRows(t, idealGPUs+"job.0.hosts=0,9", trace); r.Ports[0].Bytes != mib || r.Ports[1].Bytes != 0 {
			t.Errorf("%s: the sender's adapter has sent %d bytes, and its neighbour's %d", name, r.Ports[0].Bytes, r.Ports[1].Bytes)
		}
	}
}

// The critical path would take a vector that has held its sender for no more than that.
func TestVectorForTheSwitchesLeavesAtOnceAndHoldsNobody(t *testing.T) {
	for _, m := range run(t, "collectives.allreduce=in-network job.0.library=openmpi", allreduce(t, 4, 16*mib)).Messages {
		if m.Issue > 200*ns || m.Held >= 0 {
			t.Errorf("it is issued at %v, and holds its sender for %v", m.Issue, m.Held)
		}
	}
}
