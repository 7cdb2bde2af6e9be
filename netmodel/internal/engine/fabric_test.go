package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

var (
	smallFabrics = []string{
		"topology.kind=single-switch topology.hosts=5",
		"topology.radix=4 topology.levels=3",
		"topology.kind=leaf-spine topology.leaves=3 topology.spines=4 topology.hosts_per_leaf=2",
		"topology.kind=k-ary-n-tree topology.arity=3 topology.levels=2",
		"topology.kind=xgft topology.children=2,3,2 topology.parents=1,2,3",
		"topology.kind=dragonfly topology.switches_per_group=3 topology.global_links=1 topology.hosts_per_switch=2",
		"topology.kind=dragonfly topology.groups=3 topology.switches_per_group=3 topology.global_links=2 topology.hosts_per_switch=1",
		"topology.kind=megafly topology.leaves=2 topology.spines=2 topology.global_links=2 topology.hosts_per_leaf=2",
		"topology.kind=slim-fly topology.q=3 topology.hosts_per_switch=1",
		"topology.kind=torus topology.dimensions=5x4",
		"topology.kind=mesh topology.dimensions=3x2x2 topology.hosts_per_switch=2",
		"topology.kind=hyperx topology.dimensions=3x4",
		"topology.kind=kns topology.dimensions=3x3",
		"topology.kind=kns topology.dimensions=4x4 topology.line_levels=2",
		"topology.path=testdata/irregular.edges",
	}
	algorithms = []string{"dmodk", "dimension-order", "minimal", "updown", "ecmp", "spray", "adaptive", "port-groups", "valiant", "ugal", "par"}
	schemes    = []string{"dbbm", "obqa", "voqsw", "voqnet", "vftree", "flow2sl", "path2sl", "bbq", "h2lq", "sf2lq", "virtual-networks"}
)

const (
	ringOfSeven = "topology.kind=torus topology.dimensions=7 "
	dragonfly   = "topology.kind=dragonfly topology.switches_per_group=4 topology.global_links=2 topology.hosts_per_switch=2 "
	slimFly     = "topology.kind=slim-fly topology.q=5 topology.hosts_per_switch=1 "
)

func check(t *testing.T, n *Network) *fabric.Findings {
	t.Helper()
	found, err := n.Check(t.Context(), true)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestEveryRoutingArrivesAndCannotDeadlock(t *testing.T) {
	variants := []string{"", "topology.random_failures=1", "topology.random_failures=3 seed=2", "routing.detour=no-turnaround", "routing.detour=three-hop",
		"adaptive.isolate=true", "adaptive.subset=2 adaptive.stage=1"}
	for _, scheme := range schemes {
		variants = append(variants, "queues.count=3 queues.escape_count=2 queues.scheme="+scheme)
	}
	larger := []string{dragonfly, slimFly, "topology.kind=slim-fly topology.q=7 topology.hosts_per_switch=1", "topology.kind=torus topology.dimensions=4x3x5"}
	for i, fabric := range slices.Concat(smallFabrics, larger) {
		t.Run(fabric, func(t *testing.T) {
			t.Parallel()
			tried, variants := 0, variants
			if i >= len(smallFabrics) {
				variants = []string{"", "routing.detour=three-hop"}
			}
			for _, algorithm := range algorithms {
				for _, variant := range variants {
					settings := fabric + " switch.buffer=1MB routing.algorithm=" + algorithm + " " + variant
					n, err := tryNetwork(settings)
					if err != nil { // what is refused must be so for its combination
						if variant == "" && !strings.Contains(err.Error(), "routing.algorithm="+algorithm) {
							t.Errorf("%s: %v", settings, err)
						}
						continue
					}
					found, arrived, hosts := check(t, n), 0.0, n.Topology().Hosts()
					for _, routes := range found.PathLengths {
						arrived += routes
					}
					if !found.Complete || found.Unreachable.Src+found.Looping.Src != "" || len(found.Cycle) > 0 || math.Abs(arrived-float64(hosts*(hosts-1))) > 1e-3 {
						t.Errorf("%s: %+v", settings, found)
					}
					tried++
				}
			}
			if tried < 7 {
				t.Errorf("only %d combinations work", tried)
			}
		})
	}
}

func TestDerivedLanesFitThePresetsBuffer(t *testing.T) {
	for _, settings := range []string{slimFly + "routing.algorithm=par", slimFly, dragonfly + "routing.algorithm=ugal"} {
		for _, scheme := range []string{"dbbm", "obqa", "voqsw"} {
			if warnings := newNetwork(t, settings+" queues.scheme="+scheme).Warnings(); len(warnings) > 0 {
				t.Errorf("%s with %s: %q", settings, scheme, warnings)
			}
		}
	}
}

func TestMergedLayersHaveACycle(t *testing.T) {
	for _, fabric := range []string{ringOfSeven, dragonfly + "queues.scheme=h2lq", slimFly + "queues.scheme=sf2lq", slimFly + "routing.algorithm=valiant"} {
		if cycle := check(t, newNetwork(t, fabric)).Cycle; len(cycle) > 0 {
			t.Errorf("%s: %v", fabric, cycle)
		}
		checkCycle(t, check(t, newNetwork(t, fabric+" routing.layers=1")).Cycle)
	}
}

func checkCycle(t *testing.T, cycle []model.Channel) {
	t.Helper()
	if len(cycle) < 2 {
		t.Fatalf("the cycle is %v", cycle)
	}
	for i, c := range cycle {
		if next := cycle[(i+1)%len(cycle)]; c.To != next.From {
			t.Errorf("%v is followed by %v", c, next)
		}
	}
}

// In a full two-level tree, D-mod-K gives an up link the routes of its 4 hosts to one host of each other leaf.
func TestCheckCountsRoutes(t *testing.T) {
	for _, algorithm := range []string{"dmodk", "ecmp", "port-groups"} {
		found := check(t, newNetwork(t, "topology.radix=8 topology.levels=2 routing.algorithm="+algorithm))
		l := found.RoutesPerLink[0]
		if fmt.Sprint(found.PathLengths) != fmt.Sprint(map[int]int{1: 32 * 3, 3: 32 * 28}) || l.Ports != 64 || l.Min != 4*7 || l.Max != 4*7 {
			t.Errorf("%s: %+v", algorithm, found)
		}
	}
}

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
		"roce rate.control=none pfc.xoff=20kB routing.algorithm=auto", "isolation.scheme=fbicm",
	} {
		settings := fabric + " " + ringOfSeven + "routing.layers="
		sends := roundTheRing(1e7)
		r := simulate(t, settings+"1", sends...)
		if r.Ending != model.Deadlocked || len(r.Cycle) != 7 || len(r.Messages) != len(sends) {
			t.Fatalf("%s: ending %d at %v, with the cycle %v", fabric, r.Ending, r.End, r.Cycle)
		}
		checkCycle(t, r.Cycle)
		if other := newTrial(t, settings+"1", sends).run(t, 3, 0, 0); !r.equals(other) {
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
	for seed := range 220 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		settings := pick(r, "", "roce rate.control=none pfc.xoff=3kB routing.algorithm=auto ") + ringOfSeven + "routing.layers=1 link.rate=2Gbps packet.mtu=1000 " +
			pick(r, "switch.architecture=input-queued ", "switch.architecture=voq ", "switch.architecture=voq switch.speedup=1 ", "switch.architecture=output-queued ")
		if !strings.HasPrefix(settings, "roce") {
			settings += pick(r, "switch.buffer=2500", "switch.buffer=6kB")
		}
		if seed >= 150 {
			settings = ringOfSeven + "routing.layers=1 link.rate=2Gbps packet.mtu=1000 switch.architecture=hierarchical hierarchical.lane_minimum=1026 " +
				pick(r, "hierarchical.group_ports=2 ", "") + pick(r, "switch.buffer=1500", "switch.buffer=3200 queues.scheme=dbbm queues.count=2")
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
		for w := newWindows(alone); w.next() != sim.Never; {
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

// Hosts have 8 Gb/s, where a byte takes a nanosecond, and the two links between the leaves 2 or 16.
func TestLoneMessageOverUnequalLinks(t *testing.T) {
	const settings = "topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=1 packet.mtu=1000 packet.header=0 " +
		"link.delays=10ns,300ns switch.latency=50ns "
	const way = 2*10 + 2*300 + 3*50
	for _, c := range []struct {
		settings string
		bytes    unit.Size
		ns       unit.Time
	}{
		{"link.rates=8Gbps,2Gbps", 3000, 3 * 4000}, // the last link ends with the slow ones
		{"link.rates=8Gbps,16Gbps", 1000, 1000 + 500},
		{"link.rates=8Gbps,16Gbps", 3000, 3000 + 500},
		{"link.rates=8Gbps,2Gbps switch.forwarding=store-and-forward", 3000, 1000 + 4*4000 + 1000},
		{"link.rates=8Gbps,16Gbps switch.forwarding=store-and-forward", 2100, 1000 + 2*500 + 2100},
	} {
		for _, routing := range []string{" routing.algorithm=dmodk", " routing.algorithm=adaptive"} { // there is only one path
			m := simulate(t, settings+c.settings+routing, send{dst: 1, bytes: c.bytes}).Messages[0]
			if want := (way + c.ns) * unit.Nanosecond; m.Finish != want || m.Ideal != want {
				t.Errorf("%s%s, %d bytes: %v, ideally %v, want %v", c.settings, routing, c.bytes, m.Finish, m.Ideal, want)
			}
		}
	}
	// Two spines carry ten packets each, the second spine's a microsecond later.
	m := simulate(t, settings+"link.rates=8Gbps,2Gbps topology.spines=2 routing.algorithm=adaptive switch.architecture=voq", send{dst: 1, bytes: 20_000}).Messages[0]
	if want := (way + 10*4000) * unit.Nanosecond; m.Ideal != want || m.Finish != want+unit.Microsecond {
		t.Errorf("over two spines: %v, ideally %v, want %v", m.Finish, m.Ideal, want)
	}
}

func TestLoneMessageAttainsItsIdealTimeOnOnePath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 250 {
		settings := randomFabric(r, "packet.mtu=1000"+pick(r, "", " switch.forwarding=store-and-forward")) + " switch.buffer=4MB"
		if i >= 150 {
			settings += " qos.mtus=300" + pick(r, "", " switch.architecture=hierarchical hierarchical.group_ports=2"+pick(r, "", " hierarchical.group_speedup=1"))
		}
		n := newNetwork(t, settings)
		hosts := r.Perm(n.Topology().Hosts())
		m := simulate(t, settings, send{src: hosts[0], dst: hosts[1], bytes: unit.Size(r.IntN(pick(r, 1000, 3000, 30_000)))}).Messages[0]
		if m.Finish < m.Ideal || m.Finish != m.Ideal && (!n.reorders || !n.Route(hosts[0], hosts[1]).Varies) {
			t.Errorf("%s: %+v", settings, m)
		}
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
	if _, err := tryNetwork(ringOfSeven + "topology.failed_links=switch0-switch1,switch3-switch4"); err == nil || !strings.Contains(err.Error(), "no route from host") {
		t.Errorf("a ring cut in two gives %v", err)
	}
}
