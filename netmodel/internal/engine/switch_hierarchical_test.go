package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const oneHierarchy = "omni-path topology.radix=48 topology.levels=1 "

func TestAnyPermutationCrossesAHierarchyAtFullRate(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 8 {
		var sends []send
		for src, dst := range r.Perm(48) {
			if i < 2 { // all stay in their group, or all of a group go to the next
				dst = []int{src ^ 1, (src + 4) % 48}[i]
			}
			sends = append(sends, send{at: unit.Time(r.IntN(1e6)), src: src, dst: dst, bytes: 1e9})
		}
		result := simulate(t, oneHierarchy+"replay.warmup=20us replay.until=100us"+pick(r, "", " packet.mtu=1000"), sends...)
		for _, s := range sends {
			if got := result.utilization(result.portTo(s.dst)); s.src != s.dst && got < 0.999 {
				t.Fatalf("%d to %d gets %.4f of the rate", s.src, s.dst, got)
			}
		}
	}
}

func TestUplinksBoundWhatLeavesAGroup(t *testing.T) {
	sends := flows([2]int{0, 4}, [2]int{1, 8}, [2]int{2, 12}, [2]int{3, 16})
	for settings, want := range map[string]float64{
		"hierarchical.group_speedup=1": 0.5, "hierarchical.group_speedup=1.5": 0.75, "hierarchical.uplinks=1": 0.75,
	} {
		r := simulate(t, oneHierarchy+"replay.warmup=100us replay.until=1ms "+settings, sends...)
		for src := range 4 {
			near(t, fmt.Sprint(settings, ": the share of host ", src), r.utilization(src), want, r.onePacket())
		}
	}
}

func TestCentralStageAddsExactlyItsLatency(t *testing.T) {
	const ns = unit.Nanosecond
	for dst, central := range map[int]unit.Time{3: 0, 4: 37 * ns} {
		m := simulate(t, oneHierarchy+"link.rate=8Gbps hierarchical.central_latency=37ns", send{dst: dst, bytes: 25_000}).Messages[0]
		if want := (25_000+3*32+2*100+100)*ns + central; m.Finish != want || m.Ideal != want {
			t.Errorf("to host %d: %v, ideally %v, want %v", dst, m.Finish, m.Ideal, want)
		}
	}
}

// Host 4 floods class 0's way to host 0, so that class 1, from host 1 of the same group, never leaves and fills its share of two buffers.
func TestLanesShareABufferBetweenMinimumAndCap(t *testing.T) {
	const settings = oneHierarchy + "packet.mtu=1000 packet.header=0 switch.buffer=40kB hierarchical.output_buffer=30kB hierarchical.lane_minimum=8kB " +
		"qos.scheduler=strict qos.classes=0-2 replay.until=100us "
	for more, want := range map[string]int64{"": (40 - 2*8) + (30 - 2*8), "hierarchical.lane_cap=10kB": 10 + 10} {
		r := simulate(t, settings+more, send{src: 4, bytes: 1e9}, send{at: 5 * unit.Microsecond, src: 1, bytes: 1e9, class: 1})
		if got := r.Ports[1].Packets; got != want || r.Messages[1].Delivered != 0 {
			t.Errorf("%q: the switch took %d packets, want %d", more, got, want)
		}
	}
	// A lane that has taken all of the shared part leaves another its minimum, which is enough for the full rate.
	r := simulate(t, settings+"replay.warmup=50us", send{src: 4, bytes: 1e9}, send{at: 5 * unit.Microsecond, src: 1, bytes: 1e9, class: 1},
		send{at: 20 * unit.Microsecond, src: 1, dst: 8, bytes: 1e9, class: 2})
	if got := r.utilization(r.portTo(8)); got < 0.999 {
		t.Errorf("the other lane gets %.3f of the rate", got)
	}
}

func TestVictimInHierarchicalSwitches(t *testing.T) {
	const h, v, x, y = 0, 1, 6, 7
	for settings, want := range map[string]float64{"": 0.25, "queues.scheme=dbbm queues.count=2": 0.75} {
		r := simulate(t, "omni-path topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=5 replay.warmup=1ms replay.until=3ms "+settings,
			flows([2]int{h, x}, [2]int{v, y}, [2]int{5, x}, [2]int{8, x}, [2]int{9, x})...)
		near(t, settings+": H's share", r.utilization(h), 0.25, r.onePacket())
		near(t, settings+": V's share", r.utilization(v), want, r.onePacket())
	}
}
