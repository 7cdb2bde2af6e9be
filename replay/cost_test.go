package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// overheads is infiniband with one switch, where the wire takes 300 ns and 80 ps for each byte, with 26 more for each
// packet. Its only costs are an overhead of 150 ns at each end and a latency of 400 ns.
const overheads = "topology.kind=single-switch link.delay=100ns switch.latency=100ns " +
	"costs.send_overhead=150ns costs.receive_overhead=150ns costs.latency=400ns costs.service=0 " +
	"costs.fetch_delay=0 costs.first_segment_delay=0 costs.next_segment_delay=0 costs.rendezvous_delay=0 " +
	"costs.copy_rate=unlimited costs.copy_overhead=0 costs.reduce_rate=unlimited "

// inHost has four tasks on one host, whose messages take 100 ns at each end and 1 ns a byte.
const inHost = overheads + "host.slots=4 costs.intra_overhead=100ns costs.intra_rate=1GB/s costs.memory_rate=unlimited "

const mib = 1 << 20

// roundTrip has rank 0 send so many bytes and receive as many back.
func roundTrip(t *testing.T, bytes int) *vef.Trace {
	return mpi(t, 2, fmt.Sprintf("0 0 1 %d 0 0 -1\n1 1 0 %[1]d 2 0 0\n2 0 0 0 2 0 1", bytes))
}

// window has rank 0 start 64 sends, and rank 1 answer the last with 4 B.
func window(t *testing.T, bytes int) *vef.Trace {
	records := fmt.Sprintf("0 0 1 %d 0 0 -1\n", bytes)
	for id := 1; id < 64; id++ {
		records += fmt.Sprintf("%d 0 1 %d 1 0 %d\n", id, bytes, id-1)
	}
	return trace(t, 2, records+"64 1 0 4 2 0 63\n65 0 0 0 2 0 64")
}

// eightRanks returns one collective whose lines all have the same sizes.
func eightRanks(t *testing.T, op vef.Op, send, receive int) *vef.Trace {
	const ranks = 8
	var records strings.Builder
	for rank := range ranks {
		fmt.Fprintf(&records, "G0 C0 %d %d %d %d 0 0 -1\n", op, rank, send, receive)
	}
	return mpi(t, ranks, strings.TrimSpace(records.String()))
}

func TestCostsOfLoneMessagesAndWindows(t *testing.T) {
	oneWay := func(bytes int) *vef.Trace { return mpi(t, 2, lateReceive(bytes, 0)) }
	for _, c := range []struct {
		name, settings string
		trace          *vef.Trace
		want           unit.Time
	}{
		{"no costs", "host.costs=none", oneWay(8), 302_720},
		{"bare flows", "job.0.library=none", oneWay(8), 302_720},
		{"8 B", "", oneWay(8), 1_002_720},
		{"host.latency in place of the cost", "costs.latency=9us host.latency=400ns", oneWay(8), 1_002_720},
		{"host.latency on bare flows", "job.0.library=none host.latency=400ns", oneWay(8), 702_720},
		{"host.latency without costs", "host.costs=none host.latency=400ns", oneWay(8), 702_720},
		{"the adapter's service", "costs.service=20ns", oneWay(8), 1_022_720},
		{"host.adapter.service in its place", "costs.service=20ns host.adapter.service=50ns", oneWay(8), 1_052_720},
		{"a window of 8 B", "", window(t, 8), 11_455_120},
		{"1 MiB eagerly", "replay.eager_limit=none", oneWay(mib), 85_418_560},
		// The wire takes 300 ns + 80 ps × (4,096 + 26). Each end copies for 4,096 ns, and half a segment has half its delay.
		{"copies", "costs.copy_rate=1GB/s costs.first_segment_delay=2us", oneWay(4096), 700*ns + 629_760 + 2*4096*ns + 1*us},
		// Only the first segment's copies count. Three more segments follow.
		{"further segments", "costs.copy_rate=1GB/s costs.next_segment_delay=2us", oneWay(32 << 10), 700*ns + 2_938_080 + 2*8192*ns + 6*us},
	} {
		if r := run(t, overheads+c.settings, c.trace); r.Summary.Makespan != c.want {
			t.Errorf("%s: it takes %v, want %v", c.name, r.Summary.Makespan, c.want)
		} else if m := r.Messages[0]; m.Finish-m.Issue != m.Ideal {
			t.Errorf("%s: the first message is slower than alone: %+v", c.name, m)
		}
	}
}

func TestRendezvousPaysForEachHandshake(t *testing.T) {
	const oneHandshake unit.Time = 1_002_080
	r := run(t, overheads, mpi(t, 2, lateReceive(mib, 0)))
	if m := r.message(0, 0); m.Finish != 87_422_720 || m.Ideal != m.Finish || m.Cost != 3*700*ns || m.AckCost != 700*ns ||
		r.Tasks[0].Finish != m.Finish+oneHandshake {
		t.Errorf("%+v, and the sender is free at %v", m, r.Tasks[0].Finish)
	}
	r = run(t, overheads+"costs.rendezvous_delay=4us costs.copy_rate=1GB/s costs.next_segment_delay=1us", mpi(t, 2, lateReceive(mib, 0)))
	if m := r.message(0, 0); m.Finish != 87_422_720+4*us {
		t.Errorf("its data must have its own delay, and no copy or segments: %+v", m)
	}

	r = run(t, overheads, mpi(t, 2, "G0 C0 0 0 1048576 0 0 0 -1\nG0 C0 0 1 0 1048576 0 100000 -1"))
	if m := r.Messages[0]; m.Start != 100*us+150*ns+oneHandshake+550*ns { // the receiver first makes up for taking the announcement
		t.Errorf("a broadcast to a rank that is 100 µs late: %+v", m)
	}

	r = run(t, overheads, mpi(t, 2, "0 0 1 1048576 0 0 -1\n1 1 0 1048576 0 0 -1\n2 0 0 0 2 0 1\n3 1 1 0 2 0 0"))
	if r.Deadlock != nil || r.Summary.Messages != 2 {
		t.Errorf("two tasks that send and then receive: %+v, %v", r.Summary, r.Deadlock)
	}
}

func TestADelayOccupiesNothing(t *testing.T) {
	more := func(tr *vef.Trace) unit.Time {
		return run(t, overheads+"costs.fetch_delay=500ns", tr).Summary.Makespan - run(t, overheads, tr).Summary.Makespan
	}
	got := [...]unit.Time{more(roundTrip(t, 128)) / 2, more(roundTrip(t, 256)) / 2, more(window(t, 256))}
	if want := [...]unit.Time{0, 500 * ns, 500 * ns}; got != want {
		t.Errorf("ping-pongs of 128 and 256 B and a window of 256 B take %v longer, want %v", got, want)
	}
	r := run(t, overheads+"costs.fetch_delay=5us", trace(t, 2, "0 0 1 256 0 0 -1\n1 0 1 8 1 0 0\n2 1 1 0 2 0 1"))
	if first, second := r.message(0, 0), r.message(0, 1); second.Finish <= first.Finish || second.HostWait < 5*us-150*ns {
		t.Errorf("a short message has passed a delayed one: %+v", r.Messages)
	}
	r = run(t, inHost+"costs.latency=15us", trace(t, 5, "0 0 4 8 0 0 -1\n1 0 1 8 1 0 0\n2 1 1 0 2 0 1"))
	if m := r.message(0, 1); m.Finish != 150*ns+208*ns {
		t.Errorf("a message within the host has waited for one that leaves it: %+v", m)
	}
}

func TestCapsOnTheHostsRate(t *testing.T) {
	flood := func(records string) *vef.Trace { return trace(t, 3, records+"\n9 0 0 0 2 0 1") }
	for _, c := range []struct {
		name, settings string
		trace          *vef.Trace
		gigabytes      float64 // a second, of all messages together
	}{
		{"a window", "costs.host_rate=80Gbps", window(t, mib), 10},
		{"two senders to one host", "costs.host_rate=80Gbps", flood("0 2 0 33554432 0 0 -1\n1 1 0 33554432 0 0 -1"), 10},
		{"both ways", "costs.host_rate=80Gbps", flood("0 0 1 33554432 0 0 -1\n1 1 0 33554432 0 0 -1"), 20},
		{"both ways together", "costs.duplex_rate=160Gbps", flood("0 0 1 33554432 0 0 -1\n1 1 0 33554432 0 0 -1"), 20},
		{"bare flows", "costs.host_rate=80Gbps job.0.library=none", window(t, mib), 12.5 * 4096 / 4122},
	} {
		for _, adapter := range []string{"", " transport.recovery=selective transport.ack_every=64"} {
			r := run(t, overheads+c.settings+adapter, c.trace)
			// The mean rate never passes the cap, and the latency at the start and the end keeps it a little below.
			got := float64(r.Summary.Bytes) / float64(r.Summary.Makespan) * 1000
			if got > c.gigabytes || got < c.gigabytes*0.9975 {
				t.Errorf("%s%s: %.3f GB/s, want %.3f", c.name, adapter, got, c.gigabytes)
			}
		}
	}
	for _, forwarding := range []string{"cut-through", "store-and-forward"} {
		for _, bytes := range []int{0, 4096, 4097, 10_000, mib + 1} {
			settings := "costs.host_rate=30Gbps topology.radix=4 topology.levels=3 job.0.hosts=0,15 switch.forwarding=" + forwarding
			if m := run(t, settings, mpi(t, 2, lateReceive(bytes, 0))).Messages[0]; m.Finish != m.Ideal {
				t.Errorf("%s: a lone message is not as fast as alone: %+v", forwarding, m)
			}
		}
	}
}

func TestCollectivesReduceAndCopy(t *testing.T) {
	const reducing, copying = "costs.reduce_rate=17777777778bps", "costs.copy_rate=1GB/s" // 0.45 and 1 ns a byte
	allreduce := func(bytes int) *vef.Trace { return eightRanks(t, vef.Allreduce, bytes, bytes) }
	for _, c := range []struct {
		algorithm, cost string
		trace           *vef.Trace
		want            unit.Time
	}{
		{"allreduce=recursive-doubling", reducing, allreduce(8192), 11_059_200},
		{"allreduce=ring", reducing, allreduce(mib), 412_876_800},
		{"allreduce=rabenseifner", reducing, allreduce(8 * mib), 7 * mib * 450},
		{"allgather=ring", reducing, eightRanks(t, vef.Allgather, mib, 8*mib), 0},
		// Rendezvous data is not copied, so these are the collectives' own copies.
		{"allreduce=ring", copying, allreduce(8 * mib), 8 * mib * ns},
		{"allgather=ring", copying, eightRanks(t, vef.Allgather, mib, 8*mib), mib * ns},
		// Its own block, two rotations of the other 7, and three steps that each pack and unpack 4.
		{"alltoall=bruck", copying, eightRanks(t, vef.Alltoall, mib, 0), (1 + 2*7 + 3*2*4) * mib * ns},
		// The first rotation is two blocks.
		{"alltoall=bruck", "costs.copy_overhead=1us", eightRanks(t, vef.Alltoall, 8, 0), (1 + 2 + 7 + 3*2*4) * us},
	} {
		settings := overheads + "collectives." + c.algorithm + " "
		if more := run(t, settings+c.cost, c.trace).Summary.Makespan - run(t, settings, c.trace).Summary.Makespan; more != c.want {
			t.Errorf("%s with %s takes %v longer, want %v", c.algorithm, c.cost, more, c.want)
		}
	}
}

func TestMessagesWithinAHostShareItsMemory(t *testing.T) {
	onePair := mpi(t, 4, lateReceive(8000, 0))
	twoPairs := mpi(t, 4, "0 0 1 8000 0 0 -1\n1 2 3 8000 0 0 -1\n2 1 1 0 2 0 0\n3 3 3 0 2 0 1")
	for _, c := range []struct {
		settings string
		trace    *vef.Trace
		want     unit.Time
	}{
		{"", onePair, 8200 * ns},
		{"", twoPairs, 8200 * ns},
		{"costs.intra_segment=8192ns", onePair, 16_200 * ns},
		{"costs.memory_rate=1GB/s", onePair, 8200 * ns},
		{"costs.memory_rate=1GB/s", twoPairs, 16_200 * ns},
		{"costs.memory_rate=500MB/s", onePair, 16_200 * ns},
		{"costs.memory_rate=1GB/s costs.memory_cores=2", twoPairs, 8200 * ns},
		{"host.intra_rate=2GB/s host.intra_latency=1us", onePair, 5200 * ns},
		{"costs.memory_rate=1GB/s host.costs=none", twoPairs, 200*ns + 640*ns},
		{"costs.memory_rate=1GB/s job.0.library=none", twoPairs, 200*ns + 640*ns},
	} {
		r := run(t, inHost+c.settings, c.trace)
		// The memory's clock rounds to picoseconds.
		if late := r.Summary.Makespan - c.want; late < 0 || late > 2 {
			t.Errorf("%q, %d messages: %v, want %v", c.settings, len(r.Messages), r.Summary.Makespan, c.want)
		}
		if m := r.Messages[0]; m.Finish != m.Ideal+m.HostWait {
			t.Errorf("%q: its wait is not the host's: %+v", c.settings, m)
		}
	}

	// A short message shares the memory with a long one, and does not wait for it: each half takes twice its 4 ns.
	r := run(t, inHost+"costs.memory_rate=1GB/s", mpi(t, 4, "0 0 1 200000 0 0 -1\n1 2 3 8 0 1000 -1\n2 1 1 0 2 0 0\n3 3 3 0 2 0 1"))
	if m := r.message(0, 1); m.HostWait < 8*ns || m.HostWait > 8*ns+2 {
		t.Errorf("%+v", m)
	}
}

func TestACoreDoesOneThingAtATime(t *testing.T) {
	// Rank 1 computes for 10 µs, during which two messages come.
	r := run(t, overheads, mpi(t, 2, "0 0 1 8 0 0 -1\n1 0 1 8 1 0 0\n2 1 1 0 0 10000 -1\n3 1 1 0 2 0 0\n4 1 1 0 2 0 1"))
	if task := r.Tasks[1]; task.Compute != 10*us || task.Wait != 300*ns {
		t.Errorf("%+v", task)
	}
	var waits []string
	for _, w := range r.Waits {
		waits = append(waits, fmt.Sprint(w.Task, " ", w.Kind, " ", w.ID, " ", w.Start, " ", w.End))
	}
	if diff := cmp.Diff([]string{"0 send 0 0ps 150ns", "0 send 1 150ns 300ns", "1 progress -1 10us 10.3us"}, waits); diff != "" {
		t.Error(diff)
	}

	// Seven messages come together, and the receiver's core takes them in turn.
	var incast strings.Builder
	for rank := 1; rank < 8; rank++ {
		fmt.Fprintf(&incast, "%d %[1]d 0 8 0 0 -1\n", rank)
	}
	r = run(t, overheads, mpi(t, 8, strings.TrimSpace(incast.String())))
	if last := r.Messages[6]; last.Finish != 1_002_720+6*150*ns || last.HostWait != 6*(150*ns-2720) {
		t.Errorf("%+v", last)
	}
}

// A relay that handled all that has arrived before it passed anything on would make the stages run one after another.
func TestAPipelineOfEagerSegmentsFlows(t *testing.T) {
	const ranks, segments = 16, 64
	records := fmt.Sprintf("G0 C0 0 0 %d 0 0 0 -1", segments<<16)
	for rank := 1; rank < ranks; rank++ {
		records += fmt.Sprintf("\nG0 C0 0 %d 0 %d 0 0 -1", rank, segments<<16)
	}
	r := run(t, inHost+"host.slots=16 replay.eager_limit=none collectives.broadcast=pipeline", mpi(t, ranks, records))
	// A relay takes a whole message's cost for each segment, and the first segment takes as much for each hop.
	if stage := 200*ns + 65_536*ns; r.Summary.Makespan != (segments+ranks-2)*stage {
		t.Errorf("it takes %.1f stages", float64(r.Summary.Makespan)/float64(stage))
	}
}

func TestAMessageThatIsCutInAHostKeepsItsRow(t *testing.T) {
	for _, adapter := range []string{"", "transport.recovery=selective ", "costs.host_rate=1Gbps ", "host.slots=2 "} {
		for until := 100; until < 1000; until += 100 {
			r := run(t, fmt.Sprintf("%s%sreplay.until=%dns", overheads, adapter, until), mpi(t, 2, lateReceive(8, 0)))
			if len(r.Messages) != 1 || r.Summary.Unfinished != 1 || r.Messages[0].Finish != -1 || r.Messages[0].Delivered != r.Summary.Bytes {
				t.Errorf("%sat %d ns: %+v, %+v", adapter, until, r.Summary, r.Messages)
			}
		}
	}
}

func TestTheFabricNamesItsMPI(t *testing.T) {
	for want, tr := range map[string]*vef.Trace{"mpich": roundTrip(t, 8), "none": trace(t, 2, "0 0 1 8 0 0 -1")} {
		if got := run(t, "host.mpi=mpich", tr).Protocols[0].Library; got != want {
			t.Errorf("the library is %s, want %s", got, want)
		}
	}
}
