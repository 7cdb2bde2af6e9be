package engine

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// roundTheRing has each host of a ring of seven send three switches ahead. Half of what a link
// takes is new, and under half of what it brings leaves the ring, so the ring fills.
func roundTheRing(bytes unit.Size) (sends []send) {
	for src := range 7 {
		sends = append(sends, send{src: src, dst: (src + 3) % 7, bytes: bytes})
	}
	return sends
}

func TestDeadlockNamesItsCycle(t *testing.T) {
	for _, fabric := range []string{
		"", "switch.architecture=voq switch.speedup=1", "switch.architecture=output-queued", "replay.until=90us",
		"roce rate.control=none pfc.xoff=20kB routing.algorithm=auto",
		"isolation.scheme=fbicm isolation.notify=1MB", // lanes of their own would take destinations out of the cycle
	} {
		settings := fabric + " " + ringOfSeven + "routing.layers="
		sends := roundTheRing(1e7)
		r := simulate(t, settings+"1", sends...)
		if r.Ending != model.Deadlocked || len(r.Cycle) != 7 || len(r.Messages) != len(sends) {
			t.Fatalf("%s: ending %d at %v, with the cycle %v", fabric, r.Ending, r.End, r.Cycle)
		}
		checkCycle(t, r.Cycle)
		if other := newTrial(t, settings+"1", sends).run(t, 3, 0, 2); !r.equals(other) {
			t.Errorf("%s: three threads end at %v, and one at %v", fabric, other.End, r.End)
		}
		if strings.Contains(fabric, "fbicm") {
			continue
		}
		if r := simulate(t, settings+"2", sends...); r.Ending == model.Deadlocked || r.Ending == model.Drained && r.Totals.Messages != int64(len(sends)) {
			t.Errorf("%s: two layers end with %+v", fabric, r.Totals)
		}
	}
}

func TestDeadlockIsFoundWhileOtherTrafficRuns(t *testing.T) {
	sends := []send{{src: 14, dst: 15, bytes: 1e9}}
	for _, s := range roundTheRing(1e7) {
		sends = append(sends, send{src: 2 * s.src, dst: 2 * s.dst, bytes: s.bytes})
	}
	r := simulate(t, "topology.kind=torus topology.dimensions=7x2 topology.hosts_per_switch=2 routing.layers=1 switch.architecture=voq", sends...)
	if r.Ending != model.Deadlocked || r.Messages[0].Delivered == 0 || r.Messages[0].Finish >= 0 {
		t.Errorf("ending %d at %v", r.Ending, r.End)
	}
}

// A fabric that may deadlock is called so exactly if, left to run, it would never finish.
func TestDeadlockIsNeverImagined(t *testing.T) {
	endings := map[model.Ending]int{}
	for seed := range 300 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		settings := pick(r, "", "roce rate.control=none pfc.xoff=3kB routing.algorithm=auto ") + ringOfSeven + "routing.layers=1 link.rate=2Gbps packet.mtu=1000 " +
			pick(r, "switch.architecture=input-queued ", "switch.architecture=voq ", "switch.architecture=voq switch.speedup=1 ", "switch.architecture=output-queued ")
		if !strings.HasPrefix(settings, "roce") {
			settings += pick(r, "switch.buffer=2500", "switch.buffer=6kB")
		}
		if seed >= 150 && seed < 240 {
			settings = ringOfSeven + "routing.layers=1 link.rate=2Gbps packet.mtu=1000 switch.architecture=hierarchical hierarchical.lane_minimum=1026 " +
				pick(r, "hierarchical.group_ports=2 ", "") + pick(r, "switch.buffer=1500", "switch.buffer=3200 queues.scheme=dbbm queues.count=2")
		}
		if seed >= 220 { // across two gateways
			settings += " region.0.switches=2-5 link.delay=10ns gateway.latency=" + pick(r, "0", "5us") + pick(r,
				" region.0.flow.control=credit region.0.switch.buffer=2500 region.0.packet.header=200",
				" region.0.flow.control=pfc region.0.pfc.xoff=2kB")
			settings += " gateway.buffer=" + leastGatewayBuffer(t, settings)
		}
		sends := randomSends(r, 7)
		for _, s := range roundTheRing(unit.Size(r.IntN(9000))) {
			sends = append(sends, s, s)
		}
		got := simulate(t, settings, sends...)
		endings[got.Ending]++
		// Without inspections, the same events run until none is left.
		alone := newTrial(t, settings, sends).net
		alone.start(1)
		for w := newWindows(alone); w.next(0) != sim.Never; {
			w.advance(unit.MaxTime)
		}
		if stuck := alone.pending() > 0; stuck != (got.Ending == model.Deadlocked) {
			t.Errorf("seed %d, %s: ending %d, but stuck is %v", seed, settings, got.Ending, stuck)
		}
	}
	if endings[model.Deadlocked] < 15 || endings[model.Drained] < 15 {
		t.Errorf("too few cases of one ending: %v", endings)
	}
}

func TestDeadlockOfOneClassIsFoundWhileAnotherMoves(t *testing.T) {
	sends := roundTheRing(1e7)
	for i := range 7 * 1000 {
		sends = append(sends, send{at: unit.Time(i/7) * 400 * unit.Nanosecond, src: i % 7, dst: (i + 1) % 7, bytes: 1000, class: 1})
	}
	r := simulate(t, ringOfSeven+"routing.layers=1 switch.architecture=hierarchical qos.classes=0,1 replay.until=350us", sends...)
	if r.Ending != model.Deadlocked || len(r.Cycle) != 7 || r.Cycle[0].Lane != 0 {
		t.Errorf("ending %d with %v", r.Ending, r.Cycle)
	}
}
