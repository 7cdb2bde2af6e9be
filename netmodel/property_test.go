package netmodel

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// randomSettings favours round numbers, which make ties, and tight buffers.
func randomSettings(r *rand.Rand) string {
	lanes, mtu, header := pick(r, 1, 1, 2, 3, 9), pick(r, 256, 1000, 4096), pick(r, 0, 26, 250)
	return pick(r,
		"topology.kind=single-switch topology.hosts=9",
		"topology.kind=leaf-spine topology.leaves=4 topology.spines=2 topology.hosts_per_leaf=3",
		"topology.radix=4 topology.levels=3",
		"topology.radix=8 topology.levels=2 topology.oversubscription=2",
	) + fmt.Sprintf(" seed=%d queues.count=%d packet.mtu=%d packet.header=%d switch.buffer=%d", r.IntN(9), lanes, mtu, header,
		lanes*((mtu+header)*pick(r, 1, 2, 5, 40)+pick(r, 0, 100))) +
		pick(r, " queues.scheme=dbbm", " queues.scheme=dbbm", "") +
		pick(r, " link.rate=100Gbps", " link.rate=8Gbps", " link.rate=56Gbps", " link.rate=unlimited") +
		pick(r, " link.delay=1ns", " link.delay=80ns", " link.delay=1us") +
		pick(r, " switch.latency=0", " switch.latency=100ns") +
		pick(r, " switch.architecture=voq", "") +
		pick(r, " switch.forwarding=store-and-forward", "") +
		pick(r, " switch.speedup=1", " switch.speedup=2", "", "") +
		pick(r, " routing.algorithm=ecmp", "") +
		pick(r, " transport.flow=pair", "") +
		pick(r, " host.latency=300ns", "") +
		pick(r, " host.intra_latency=0", "") +
		pick(r, " series.max_rows=150", " series.interval=3us", "") +
		pick(r, " replay.until=7us", " replay.warmup=2.5us", "", "", "")
}

func randomSends(r *rand.Rand, hosts int) []send {
	sends, hot := make([]send, 1+r.IntN(80)), r.IntN(hosts)
	for i := range sends {
		sends[i] = send{
			at:  pick(r, 0, 0, unit.Time(r.IntN(5))*unit.Microsecond, unit.Time(r.IntN(9e6))),
			src: r.IntN(hosts), dst: pick(r, hot, r.IntN(hosts), r.IntN(hosts)),
			bytes: pick(r, 0, 1000, 8192, unit.Size(r.IntN(40_000))), replies: pick[int64](r, 0, 0, 3),
		}
	}
	return sends
}

func TestRandomNetworks(t *testing.T) {
	cases := 400
	if testing.Short() {
		cases = 60
	}
	for seed := range cases {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			settings := randomSettings(r)
			t.Log(settings)
			sends := randomSends(r, newNetwork(t, settings).tree.Hosts())

			want := newTrial(t, settings, sends)
			ref := newReference(want.net)
			want.runWith(t, ref)
			if most, room := ref.fullestBuffer(), want.net.config.Switch.Buffer/unit.Size(want.net.lanes); most > room {
				t.Errorf("a buffer of %v held %v", room, most)
			}
			checkMessages(t, want)

			for _, c := range []struct{ threads, crewEvents, batchEvents int }{{1, 0, 0}, {2, 0, leastBatch}, {3, 4, 4}} {
				got := newTrial(t, settings, sends).run(t, c.threads, c.crewEvents, c.batchEvents)
				if !reflect.DeepEqual(want.Outcome, got.Outcome) || !reflect.DeepEqual(want.Messages, got.Messages) ||
					!reflect.DeepEqual(want.Samples, got.Samples) {
					t.Fatalf("%d threads differ from the reference scheduler:\n%s", c.threads, cmp.Diff(want, got, cmpopts.IgnoreUnexported(trial{})))
				}
				if got.Ending == Drained {
					checkDrained(t, got, sends)
				}
			}
			if want.net.config.Replay.Warmup == 0 {
				checkCounters(t, want)
			}
		})
	}
}

func checkMessages(t *testing.T, r *trial) {
	for _, d := range r.Messages {
		switch {
		case d.Finish < 0:
			if d.Delivered > d.Bytes || r.Ending == Drained {
				t.Errorf("unfinished: %+v", d)
			}
		case d.Delivered != d.Bytes, d.Start < d.Issue, d.SourceWait < 0, d.NetworkWait < 0,
			d.Ideal+d.SourceWait+d.NetworkWait != d.Finish-d.Issue,
			d.SrcHost != d.DstHost && (d.WorstPort >= 0) != (d.Finish-d.Issue > d.Ideal):
			t.Errorf("inconsistent: %+v", d)
		}
	}
}

// checkDrained checks that all that was sent has arrived and all credits are back.
func checkDrained(t *testing.T, r *trial, sends []send) {
	n := r.net
	var messages int64
	for _, s := range sends {
		messages += 1 + s.replies
	}
	if int64(len(r.Messages)) != messages {
		t.Errorf("%d of %d messages arrived", len(r.Messages), messages)
	}
	for i := range n.nodes {
		for _, l := range n.nodes[i].lanes {
			if l.credits != n.config.Switch.Buffer/unit.Size(n.lanes) || l.requests != 0 {
				t.Fatalf("node %d ends with a lane of %+v", i, l)
			}
		}
	}
	for _, s := range n.shards {
		if len(s.freePackets) != len(s.packets)-1 {
			t.Errorf("%d packets are left", len(s.packets)-1-len(s.freePackets))
		}
	}
}

// checkCounters checks the ports against the messages, and the series against the ports.
func checkCounters(t *testing.T, r *trial) {
	c := &r.net.config
	var want Totals
	var wireBytes, counted unit.Size
	for _, d := range r.Messages {
		want.Bytes += d.Delivered
		if d.Finish >= 0 {
			want.Messages++
		}
		hops := r.net.tree.Hops(d.SrcHost, d.DstHost)
		for left := d.Bytes; hops > 0 && (left > 0 || left == d.Bytes); left -= c.Packet.MTU {
			want.Packets, want.PacketHops = want.Packets+1, want.PacketHops+int64(hops)
			wireBytes += unit.Size(hops) * max(min(left, c.Packet.MTU)+c.Packet.Header, 1)
		}
	}
	sums := make([]Counters, len(r.Ports))
	for _, s := range r.Samples {
		sums[s.Port].add(s.Counters)
		if s.Busy < 0 || s.Stalled < 0 || s.Busy+s.Stalled > s.Duration {
			t.Errorf("impossible sample %+v", s)
		}
	}
	for _, p := range r.Ports {
		if counted += p.Bytes; p.Counters != sums[p.ID] {
			t.Errorf("port %d counts %+v, and its series %+v", p.ID, p.Counters, sums[p.ID])
		}
	}
	if c.Series.Interval == 0 && len(r.Samples) > max(c.Series.MaxRows, len(r.Ports)) {
		t.Errorf("the series has %d rows", len(r.Samples))
	}
	if r.Ending != Drained {
		want.Packets, want.PacketHops, wireBytes = r.Packets, r.PacketHops, counted
	}
	if r.Totals != want || counted != wireBytes {
		t.Errorf("totals %+v and %d bytes on wires, want %+v and %d", r.Totals, counted, want, wireBytes)
	}
}
