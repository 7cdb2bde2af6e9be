package engine

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func TestLoneMessageOfTheReferenceJob(t *testing.T) {
	r := simulate(t, referenceJob, send{src: 0, dst: 1023, bytes: 2_000_000})
	// 500 packets of 325.12 ns, 6 links of 1 us, and 5 switches that each store a packet.
	const want = 170_185_600 * unit.Picosecond
	if m := r.Messages[0]; m.Finish != want || m.Ideal != want || m.WorstPort != -1 || r.End != want || r.PacketHops != 3000 {
		t.Errorf("got %+v and %+v", m, r.Totals)
	}
}

func TestLoneMessageTakesItsIdealTime(t *testing.T) {
	// At 8 Gb/s a byte takes a nanosecond.
	const mtu, header, linkNS, switchNS, hostNS = 1000, 30, 70, 200, 500
	for _, forwarding := range []string{"cut-through", "store-and-forward"} {
		for dst, links := range map[int]unit.Time{1: 2, 2: 4, 15: 6} {
			for _, bytes := range []unit.Size{0, 1, 10, mtu - 1, mtu, mtu + 1, 7*mtu + 3} {
				settings := fmt.Sprintf("topology.radix=4 topology.levels=3 link.rate=8Gbps link.delay=%dns switch.latency=%dns "+
					"host.latency=%dns packet.mtu=%d packet.header=%d switch.forwarding=%s", linkNS, switchNS, hostNS, mtu, header, forwarding)
				r := simulate(t, settings, send{at: 5, dst: dst, bytes: bytes})
				packets := max((bytes+mtu-1)/mtu, 1)
				want := hostNS + unit.Time(bytes+packets*header) + links*linkNS + (links-1)*switchNS
				if forwarding == "store-and-forward" {
					want += (links - 1) * unit.Time(min(bytes, mtu)+header)
				}
				want *= unit.Nanosecond
				if m := r.Messages[0]; m.Finish-5 != want || m.Ideal != want || m.Start != 5+hostNS*unit.Nanosecond || r.Packets != int64(packets) {
					t.Errorf("%s, %d links, %d bytes: got %+v in %d packets, want %v", forwarding, links, bytes, m, r.Packets, want)
				}
			}
		}
	}
}

func TestHugeMessagesKeepTheirBytes(t *testing.T) {
	for _, bytes := range []unit.Size{1 << 31, 1<<32 + 1, 13e9} {
		r := simulate(t, "packet.mtu=1MiB packet.header=0 switch.buffer=4MiB", send{dst: 1, bytes: bytes})
		// 80 ps a byte, two links and a switch of 100 ns each.
		if want := unit.Time(80*bytes) + 300*unit.Nanosecond; r.Bytes != bytes || r.End != want || r.Messages[0].Ideal != want {
			t.Errorf("%d bytes: delivered %d at %v, want %v", bytes, r.Bytes, r.End, want)
		}
	}
}

// With room for k packets, a lane sends k of them per round trip of a credit.
func TestCreditsReturnOverTheLink(t *testing.T) {
	const settings = "link.rate=8Gbps link.delay=2us switch.latency=0 packet.mtu=1000 packet.header=0 switch.buffer=%dkB"
	const packets, roundTripUS = 60, 2 + 1 + 2
	for k := 1; k <= roundTripUS; k++ {
		r := simulate(t, fmt.Sprintf(settings, k), send{dst: 1, bytes: packets * 1000})
		lastStart := (packets/k-1)*roundTripUS + k - 1
		stalled := unit.Time(lastStart+1-packets) * unit.Microsecond
		m, port := r.Messages[0], r.Ports[0]
		if m.Finish != unit.Time(lastStart+5)*unit.Microsecond || port.Stalled != stalled || m.SourceWait != stalled {
			t.Errorf("room for %d packets: got %+v and %+v, want a stall of %v", k, m, port, stalled)
		}
		if warned := strings.Contains(fmt.Sprint(r.net.Warnings()), "raise switch.buffer to 5kB"); warned != (k < roundTripUS) {
			t.Errorf("room for %d packets: warnings %q", k, r.net.Warnings())
		}
	}
}

// saturation returns the mean use of the receivers' links when each sender
// always has a packet for a random one of them.
func saturation(t *testing.T, settings string, senders, firstReceiver, receivers, packets int) float64 {
	r := rand.New(rand.NewPCG(1, 2))
	var sends []send
	for src := range senders {
		for sent := 0; sent < packets; {
			if dst := firstReceiver + r.IntN(receivers); dst != src {
				sends, sent = append(sends, send{src: src, dst: dst, bytes: 1000}), sent+1
			}
		}
	}
	result := simulate(t, fmt.Sprintf("topology.kind=single-switch topology.hosts=%d link.rate=8Gbps packet.mtu=1000 packet.header=0 "+
		"replay.warmup=%dus replay.until=%dus %s", firstReceiver+receivers, packets/4, packets, settings), sends...)
	sum := 0.0
	for i := range receivers {
		sum += result.utilization(result.portTo(firstReceiver + i))
	}
	return sum / float64(receivers)
}

// The limits of a FIFO switch are from Karol, Hluchyj and Morgan (1987).
func TestHeadOfLineBlocking(t *testing.T) {
	if got := saturation(t, "", 2, 2, 2, 40_000); math.Abs(got-0.75) > 0.005 {
		t.Errorf("2 FIFO ports carry %.4f, want 0.75", got)
	}
	if got := saturation(t, "", 64, 0, 64, 2500); math.Abs(got-0.59) > 0.005 {
		t.Errorf("64 FIFO ports carry %.4f, want 0.59", got)
	}
	if got := saturation(t, "switch.architecture=voq switch.buffer=1MB", 64, 0, 64, 2500); got <= 0.95 {
		t.Errorf("64 ports with VOQs carry %.4f, want over 0.95", got)
	}
}

// H and V share the way from leaf 0 to leaf 1. H and three hosts of leaf 1 saturate X; V sends to Y.
func TestVictim(t *testing.T) {
	const h, v, x, y = 0, 1, 6, 7
	for _, c := range []struct {
		settings string
		want     float64
	}{{"", 0.25}, {"queues.scheme=dbbm queues.count=2", 0.75}} {
		var sends []send
		for _, flow := range [][2]int{{h, x}, {v, y}, {5, x}, {8, x}, {9, x}} {
			sends = append(sends, send{src: flow[0], dst: flow[1], bytes: 1e9})
		}
		r := simulate(t, "topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=5 "+
			"replay.warmup=200us replay.until=1ms "+c.settings, sends...)
		if hot, victim := r.utilization(h), r.utilization(v); math.Abs(hot-0.25) > 0.005 || math.Abs(victim-c.want) > 0.005 {
			t.Errorf("%q: H gets %.3f and V %.3f of a link, want 0.25 and %v", c.settings, hot, victim, c.want)
		}
		// Following the stalls from H leads to the root of the congestion.
		port := h
		for r.Ports[port].StalledBy >= 0 {
			port = r.Ports[port].StalledBy
		}
		if c.settings == "" && port != r.portTo(x) {
			t.Errorf("the stalls lead to %+v, not to X's port", r.Ports[port])
		}
	}
}

func TestDelayIsChargedWhereItArises(t *testing.T) {
	const settings = "topology.kind=single-switch topology.hosts=3 link.rate=8Gbps packet.mtu=1000 packet.header=0"
	// Two packets meet at the port to host 2, and the second waits for the first.
	r := simulate(t, settings, send{src: 0, dst: 2, bytes: 1000}, send{at: 1, src: 1, dst: 2, bytes: 1000})
	if m := r.Messages[1]; m.SourceWait != 0 || m.NetworkWait != unit.Microsecond-1 || m.WorstPort != r.portTo(2) {
		t.Errorf("at a switch: %+v", m)
	}
	// A packet for an idle port waits behind one for a busy port.
	r = simulate(t, settings, send{src: 0, dst: 2, bytes: 1000}, send{at: 1, src: 1, dst: 2, bytes: 10}, send{at: 1, src: 1, dst: 0, bytes: 10})
	if m := r.Messages[2]; m.NetworkWait != unit.Microsecond-1 || m.WorstPort != r.portTo(2) {
		t.Errorf("at the head of the line: %+v", m)
	}
	// Two messages of three packets leave host 0 in turns.
	r = simulate(t, settings, send{dst: 1, bytes: 3000}, send{dst: 2, bytes: 3000})
	for id, want := range []unit.Time{2 * unit.Microsecond, 3 * unit.Microsecond} {
		if m := r.Messages[int64(id)]; m.SourceWait != want || m.NetworkWait != 0 || m.WorstPort != 0 {
			t.Errorf("at the source: %+v, want a wait of %v", m, want)
		}
	}
}

func TestPairFlowKeepsItsMessagesInOrder(t *testing.T) {
	sends := []send{{dst: 1, bytes: 100_000}, {dst: 1, bytes: 8}}
	for flow, overtakes := range map[string]bool{"message": true, "pair": false} {
		if m := simulate(t, "transport.flow="+flow, sends...).Messages; (m[1].Finish < m[0].Finish) != overtakes {
			t.Errorf("transport.flow=%s: the long message ends at %v and the short one at %v", flow, m[0].Finish, m[1].Finish)
		}
	}
}

func TestTiedSendersShareEqually(t *testing.T) {
	for _, settings := range []string{"", "switch.architecture=voq", "switch.architecture=voq switch.speedup=1"} {
		r := simulate(t, "topology.kind=single-switch topology.hosts=4 replay.until=100us "+settings,
			send{src: 0, dst: 3, bytes: 1e9}, send{src: 1, dst: 3, bytes: 1e9}, send{src: 2, dst: 3, bytes: 1e9})
		if a, b, c := r.Messages[0].Delivered, r.Messages[1].Delivered, r.Messages[2].Delivered; max(a, b, c)-min(a, b, c) > 4096 {
			t.Errorf("%q: the senders delivered %d, %d and %d bytes", settings, a, b, c)
		}
	}
}

func TestECMPUsesEveryCoreSwitch(t *testing.T) {
	sends := make([]send, 1000)
	for i := range sends {
		sends[i] = send{src: 0, dst: 15, bytes: 1}
	}
	r := simulate(t, "topology.radix=4 topology.levels=3 routing.algorithm=ecmp", sends...)
	packets := map[int]int64{}
	for _, p := range r.Ports {
		if r.net.Topology().Level(p.FromNode) == 3 {
			packets[p.FromNode] += p.Packets
		}
	}
	for core, n := range packets {
		if n < 200 || n > 300 { // 250, with a standard deviation of 14
			t.Errorf("core switch %d carried %d of 1000 flows", core, n)
		}
	}
	if len(packets) != 4 {
		t.Errorf("%d core switches", len(packets))
	}
}

func TestOversubscriptionDividesTheRate(t *testing.T) {
	var sends []send
	for src := range 4 {
		sends = append(sends, send{src: src, dst: src + 4, bytes: 1e9})
	}
	for _, ratio := range []float64{1, 2, 4} {
		r := simulate(t, fmt.Sprint("topology.radix=8 topology.levels=2 replay.warmup=100us replay.until=400us topology.oversubscription=", ratio), sends...)
		if got := r.utilization(0); math.Abs(got-1/ratio) > 0.005 {
			t.Errorf("%v:1 gives a host %.3f of its link", ratio, got)
		}
	}
}

// Host 0's two packets wait behind others until their outputs are free at the same time.
func TestSpeedupLimitsWhatAnInputFeeds(t *testing.T) {
	const settings = "topology.kind=single-switch topology.hosts=5 switch.architecture=voq link.rate=8Gbps packet.mtu=1000 packet.header=0 "
	sends := []send{{at: 1, dst: 3, bytes: 100}, {at: 1, dst: 4, bytes: 100}, {src: 1, dst: 3, bytes: 1000}, {src: 2, dst: 4, bytes: 1000}}
	for speedup, apart := range map[string]unit.Time{"none": 0, "2": 0, "1": 100 * unit.Nanosecond} {
		m := simulate(t, settings+"switch.speedup="+speedup, sends...).Messages
		if first, last := min(m[0].Finish, m[1].Finish), max(m[0].Finish, m[1].Finish); last-first != apart || first != 1400*unit.Nanosecond {
			t.Errorf("speedup %s: they end at %v and %v", speedup, first, last)
		}
	}
}

// Input 0 and output 3 are each kept busy by another flow, half a packet out of
// step, so they are never free at the same time by chance.
func TestSpeedupStarvesNoQueue(t *testing.T) {
	r := simulate(t, "topology.kind=single-switch topology.hosts=4 switch.architecture=voq switch.speedup=1 link.rate=8Gbps "+
		"packet.mtu=1000 packet.header=0 replay.until=100us",
		send{src: 0, dst: 2, bytes: 1e9}, send{at: 500 * unit.Nanosecond, src: 1, dst: 3, bytes: 1e9},
		send{at: 10 * unit.Microsecond, src: 0, dst: 3, bytes: 1})
	if m := r.Messages[2]; m.Finish < 0 || m.NetworkWait < 2*unit.Microsecond {
		t.Errorf("the crossing message should be passed over, and then served: %+v", m)
	}
}

func TestSeriesFollowsAPortThroughTime(t *testing.T) {
	const settings = "link.rate=8Gbps packet.mtu=1000 packet.header=0 series.ports=0 "
	const us = unit.Microsecond
	sends := []send{{at: 1500 * unit.Nanosecond, dst: 1, bytes: 2000}, {at: 100 * us, dst: 1, bytes: 500}}
	for extra, want := range map[string][][2]unit.Time{
		"":                    {{1 * us, us / 2}, {2 * us, us}, {3 * us, us / 2}, {100 * us, us / 2}},
		"series.max_rows=3":   {{0, us / 2}, {2 * us, 3 * us / 2}, {100 * us, us / 2}},
		"series.max_rows=1":   {{0, 5 * us / 2}},
		"series.interval=3us": {{0, 3 * us / 2}, {3 * us, us / 2}, {99 * us, us / 2}},
	} {
		var got [][2]unit.Time
		for _, s := range simulate(t, settings+extra, sends...).Samples {
			got = append(got, [2]unit.Time{s.Start, s.Busy})
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%q: starts and busy times %v, want %v", extra, got, want)
		}
	}
}

func permutation(hosts int, bytes unit.Size) []send {
	order, sends := rand.New(rand.NewPCG(1, 2)).Perm(hosts), make([]send, hosts)
	for i := range sends {
		sends[i] = send{src: order[i], dst: order[(i+1)%hosts], bytes: bytes}
	}
	return sends
}

func BenchmarkPermutation(b *testing.B) {
	for name, settings := range map[string]string{
		"credit": referenceJob,
		"pfc":    "roce rate.control=none transport.ack_every=1 pfc.xoff=60960 pfc.hysteresis=12192 " + referenceJob,
		"ndp":    "ndp switch.buffer=142240 transport.window=200000 " + referenceJob,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var hops int64
			for b.Loop() {
				out, err := newTrial(b, settings, permutation(1024, 2e6)).net.Run(context.Background(), Options{})
				if err != nil {
					b.Fatal(err)
				}
				hops += out.PacketHops
			}
			b.ReportMetric(float64(b.Elapsed())/float64(hops), "ns/hop")
		})
	}
}
