package engine

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// All of a group's a*p hosts send over its one link to the next group. A detour crosses two global links, of which there is one for each host.
func TestDragonflyUnderNextGroupTraffic(t *testing.T) {
	const a, p, hosts = 8, 4, 1056
	var sends []send
	for src := range hosts {
		sends = append(sends, send{src: src, dst: (src + a*p) % hosts, bytes: endlessMessage})
	}
	for _, algorithm := range []string{"minimal", "valiant", "ugal", "par"} {
		t.Run(algorithm, func(t *testing.T) {
			t.Parallel()
			r := simulate(t, "topology.kind=dragonfly topology.switches_per_group=8 topology.global_links=4 topology.hosts_per_switch=4 "+
				"link.delay=100ns switch.latency=100ns replay.warmup=150us replay.until=300us routing.algorithm="+algorithm, sends...)
			got := r.throughput()
			t.Logf("%.4f of a link, %.1f times 1/(a*p)", got, got*a*p)
			if algorithm == "minimal" {
				near(t, "a host's share, times a*p", got*a*p, 1, r.onePacket())
			} else if got*a*p < 8 || got > 0.5 {
				t.Errorf("a host gets %.4f of its link", got)
			}
		})
	}
}

func TestUGALStaysMinimalInAnIdleFabric(t *testing.T) {
	lone := send{dst: 70, bytes: 1e6}
	want := simulate(t, dragonfly, lone)
	for _, algorithm := range []string{"ugal", "par"} {
		if got := simulate(t, dragonfly+"routing.algorithm="+algorithm, lone); got.End != want.End || got.PacketHops != want.PacketHops {
			t.Errorf("%s ends at %v after %d hops, and minimal at %v after %d", algorithm, got.End, got.PacketHops, want.End, want.PacketHops)
		}
	}
}

// Five leaves of four hosts under four spines, and a window in which the flows have settled.
const leafSpine = "topology.kind=leaf-spine topology.leaves=5 topology.spines=4 topology.hosts_per_leaf=4 replay.warmup=200us replay.until=600us "

func TestRestrictedAdaptivityComesToDModK(t *testing.T) {
	sends := permutation(20, 300_000)
	for src := range 10 {
		sends = append(sends, send{src: src, dst: 19, bytes: 200_000})
	}
	finishes := func(settings string) string {
		r, all := simulate(t, leafSpine+"replay.until=1s "+settings, sends...), []unit.Time{}
		for id := range sends {
			all = append(all, r.Messages[int64(id)].Finish)
		}
		return fmt.Sprint(all)
	}
	want := finishes("")
	for restriction, same := range map[string]bool{"adaptive.subset=4": true, "adaptive.threshold=1GB": true, "adaptive.stage=2": true, "adaptive.stage=1": false, "": false} {
		if got := finishes("routing.algorithm=adaptive " + restriction); (got == want) != same {
			t.Errorf("%q: finishes %v, and under D-mod-K %v", restriction, got, want)
		}
	}
}

// upPackets returns what the first leaf has sent to each spine.
func (r *trial) upPackets() (packets [4]int64) {
	for spine := range packets {
		packets[spine] = r.Ports[r.portTo(0)+4+spine].Packets
	}
	return packets
}

func TestSubsetLimitsTheUpPortsOfADestination(t *testing.T) {
	incast := flows([2]int{0, 5}, [2]int{1, 5}, [2]int{2, 5}, [2]int{3, 5})
	for subset, want := range map[int][4]bool{1: {true, true, true, true}, 2: {false, true, false, true}, 4: {false, true, false, false}} {
		for spine, packets := range simulate(t, fmt.Sprint(leafSpine, "replay.warmup=0 routing.algorithm=adaptive adaptive.subset=", subset), incast...).upPackets() {
			if (packets > 0) != want[spine] {
				t.Errorf("subset %d: spine %d gets %d packets", subset, spine, packets)
			}
		}
	}
}

// Hosts 4 and 8 are both reached through spine 0.
func TestAdaptiveRoutingPartsTwoFlows(t *testing.T) {
	for settings, want := range map[string]float64{"dmodk": 0.5, "adaptive": 1, "port-groups": 1, "adaptive adaptive.threshold=20kB": 1, "adaptive adaptive.isolate=true": 1} {
		r := simulate(t, leafSpine+"routing.algorithm="+settings, flows([2]int{0, 4}, [2]int{1, 8})...)
		near(t, settings+": the first flow's share", r.utilization(0), want, r.onePacket())
		near(t, settings+": the second flow's share", r.utilization(1), want, r.onePacket())
	}
}

// The usual port's queue stays at the threshold; with hysteresis it is left until it has fallen to the release.
func TestHysteresisLetsTheQueueDrain(t *testing.T) {
	lowest := func(release string) unit.Size {
		r := simulate(t, leafSpine+"routing.algorithm=adaptive switch.architecture=output-queued adaptive.threshold=80kB series.interval=500ns adaptive.release="+release,
			flows([2]int{0, 4}, [2]int{1, 8})...)
		least := unit.Size(math.MaxInt64)
		for _, s := range r.Samples {
			if s.Port == r.portTo(0)+4 && s.Start > 100*unit.Microsecond {
				least = min(least, s.PeakQueue)
			}
		}
		return least
	}
	const packet = 4096 + 26
	near(t, "the shortest queue without hysteresis", float64(lowest("none")), 80e3, packet)
	near(t, "the shortest queue with hysteresis", float64(lowest("20kB")), 20e3, packet)
}

// Host 1 and a host on each of the four other leaves saturate host 0, whose leaf is fair among its inputs.
func TestReverseParkingLot(t *testing.T) {
	sends := flows([2]int{1, 0}, [2]int{4, 0}, [2]int{8, 0}, [2]int{12, 0}, [2]int{16, 0})
	for algorithm, want := range map[string]float64{"dmodk": 1.0 / 2, "port-groups": 1.0 / 5, "adaptive": 1.0 / 5} {
		r := simulate(t, leafSpine+"routing.algorithm="+algorithm, sends...)
		near(t, algorithm+": the local sender's share", r.utilization(1), want, r.onePacket())
	}
}

func TestAdaptedFlowIsolation(t *testing.T) {
	const hot, victim = 15, 10
	sends := flows([2]int{0, hot}, [2]int{1, hot}, [2]int{2, hot}, [2]int{4, hot}, [2]int{5, hot}, [2]int{9, hot}, [2]int{12, victim})
	r := simulate(t, "topology.radix=4 topology.levels=3 replay.until=300us routing.algorithm=adaptive adaptive.isolate=true adaptive.threshold=30kB", sends...)
	usual := map[int32]bool{}
	for _, s := range sends {
		for _, step := range r.net.Route(s.src, s.dst).Steps {
			usual[int32(step.Port)] = true
		}
	}
	// Look at every packet that the run left waiting in a switch.
	adapted := 0
	for i := r.net.Topology().Hosts(); i < len(r.net.nodes); i++ {
		u := &r.net.nodes[i]
		for _, q := range u.queues {
			for id := q.head; id != 0; id = u.shard.packets[id].next {
				p := &u.shard.packets[id]
				o := &u.ports[p.out]
				if o.toHost {
					continue
				}
				if (p.lane == 1) != p.course.Adapted() || p.lane == 0 && !usual[o.id] {
					t.Fatalf("%+v waits for %v", p, r.net.parts.Channel(fabric.ChannelOf(o.id, p.lane)))
				}
				adapted += int(p.lane)
			}
		}
	}
	if adapted == 0 || !r.Messages[0].Isolated || r.Messages[6].Isolated {
		t.Errorf("%d adapted packets wait; messages %+v", adapted, r.Messages)
	}
}

func TestHostWithTwoPortsUsesBoth(t *testing.T) {
	sends := slices.Repeat([]send{{src: 8, dst: 2, bytes: 1e4}}, 40)
	n := newNetwork(t, "topology.path=testdata/irregular.edges")
	for i := range sends {
		sends[i].src, sends[i].dst = n.Topology().Find("h8"), n.Topology().Find("h2")
	}
	r := simulate(t, "topology.path=testdata/irregular.edges routing.algorithm=ecmp", sends...)
	ports := r.net.nodes[sends[0].src].ports
	if a, b := r.Ports[ports[0].id].Packets, r.Ports[ports[1].id].Packets; a+b != 3*40 || min(a, b) < 3*10 {
		t.Errorf("its ports sent %d and %d packets", a, b)
	}
}

func TestFailedLinksCarryNothing(t *testing.T) {
	for _, fabric := range smallFabrics[1:] {
		settings := fabric + " topology.random_failures=2"
		g := newNetwork(t, settings).Topology()
		var sends []send
		for pair := range g.Hosts() * g.Hosts() {
			sends = append(sends, send{src: pair / g.Hosts(), dst: pair % g.Hosts(), bytes: 100})
		}
		r, failed := simulate(t, settings, sends...), 0
		for _, p := range r.Ports {
			if g.Link(p.FromNode, p.FromPort).Failed {
				failed++
				if p.Packets > 0 {
					t.Errorf("%s: %+v", fabric, p)
				}
			}
		}
		if failed != 4 || r.Totals.Messages != int64(len(sends)) {
			t.Errorf("%s: %d failed ports, %+v", fabric, failed, r.Totals)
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
		near(t, fmt.Sprint("a host's share at ", ratio, ":1"), r.utilization(0), 1/ratio, r.onePacket())
	}
}
