package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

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

// The limits of a FIFO switch are from Karol, Hluchyj and Morgan (1987). The tolerance is for sampling noise:
// with 2 ports, the standard deviation over 30,000 slots is 0.0014.
func TestHeadOfLineBlocking(t *testing.T) {
	near(t, "the throughput of 2 FIFO ports", saturation(t, "", 2, 2, 2, 40_000), 0.75, 0.003)
	near(t, "the throughput of 64 FIFO ports", saturation(t, "", 64, 0, 64, 2500), 0.59, 0.003)
	voq := saturation(t, "switch.architecture=voq switch.buffer=1MB", 64, 0, 64, 2500)
	atLeast(t, "the throughput of 64 ports with VOQs", voq, 0.985)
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
		near(t, c.settings+": H's share", r.utilization(h), 0.25, r.onePacket())
		near(t, c.settings+": V's share", r.utilization(v), c.want, r.onePacket())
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

func TestTiedSendersShareEqually(t *testing.T) {
	for _, settings := range []string{"", "switch.architecture=voq", "switch.architecture=voq switch.speedup=1"} {
		r := simulate(t, "topology.kind=single-switch topology.hosts=4 replay.until=100us "+settings,
			send{src: 0, dst: 3, bytes: 1e9}, send{src: 1, dst: 3, bytes: 1e9}, send{src: 2, dst: 3, bytes: 1e9})
		if a, b, c := r.Messages[0].Delivered, r.Messages[1].Delivered, r.Messages[2].Delivered; max(a, b, c)-min(a, b, c) > 4096 {
			t.Errorf("%q: the senders delivered %d, %d and %d bytes", settings, a, b, c)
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
