package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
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

func TestSlimFlyDetoursTakeTheirLayers(t *testing.T) {
	for settings, most := range map[string]int{"minimal": 2, "valiant": 4, "valiant routing.detour=no-turnaround": 4, "valiant routing.detour=three-hop": 3} {
		n := newNetwork(t, slimFly+"routing.algorithm="+settings)
		if lengths := check(t, n).PathLengths; n.Describe().Lanes != most || lengths[most+1] == 0 || lengths[most+2] != 0 {
			t.Errorf("%s: %d lanes, and routes by their switches %v", settings, n.Describe().Lanes, lengths)
		}
	}
}

// lanesInUse returns those of all routes, by port.
func lanesInUse(n *Network) map[int]map[int]bool {
	used, hosts := map[int]map[int]bool{}, n.Topology().Hosts()
	for pair := range hosts * hosts {
		for _, step := range n.Route(pair/hosts, pair%hosts).Steps {
			if used[step.Port] == nil {
				used[step.Port] = map[int]bool{}
			}
			used[step.Port][step.Lane] = true
		}
	}
	return used
}

func TestLanesThatALinkUses(t *testing.T) {
	const tree, kns = "topology.kind=k-ary-n-tree topology.arity=4 topology.levels=2 ", "topology.kind=kns topology.dimensions=4x4 "
	for settings, want := range map[string]int{
		tree + "queues.scheme=dbbm": 1, tree + "queues.scheme=obqa": 3, tree + "queues.scheme=vftree": 3, // up from a leaf
		kns + "queues.scheme=dbbm": 1, kns + "queues.scheme=bbq": 3, // into a column's switch
	} {
		n := newNetwork(t, settings+" queues.count=4")
		if port := n.Route(0, 4).Steps[1].Port; len(lanesInUse(n)[port]) != want {
			t.Errorf("%s: lanes %v, want %d", settings, lanesInUse(n)[port], want)
		}
	}
}

func TestServiceLevelsOfGroups(t *testing.T) {
	const tree = "topology.radix=4 topology.levels=3 queues.count=4 queues.scheme="
	flow2sl, path2sl := newNetwork(t, tree+"flow2sl"), newNetwork(t, tree+"path2sl")
	if path := flow2sl.Route(5, 14); path.ServiceLevel != 2 || path.Steps[0].Lane != 2 || path.Steps[4].Lane != 2 {
		t.Errorf("from 5 to 14: %+v", path)
	}
	for group := range 4 {
		spread := map[int]bool{}
		for pair := range 16 {
			if src, dst := 4*group+pair/4, 4*group+pair%4; src != dst {
				spread[path2sl.Route(src, dst).ServiceLevel] = true
				if flow2sl.Route(src, dst).ServiceLevel != 0 {
					t.Errorf("flow2sl from %d to %d: %+v", src, dst, flow2sl.Route(src, dst))
				}
			}
		}
		if len(spread) < 2 {
			t.Errorf("path2sl keeps group %d in %v", group, spread)
		}
	}
}

func TestVOQswNeedsAServiceLevelForEachNextOutput(t *testing.T) {
	for p := 2; p <= 7; p++ {
		pair := fmt.Sprintf("topology.kind=mesh topology.dimensions=2 topology.hosts_per_switch=%d queues.scheme=voqsw ", p)
		for injection, want := range map[bool]int{false: p, true: 2*p - 1} {
			settings := fmt.Sprint(pair, "queues.map_injection=", injection)
			if d := newNetwork(t, settings).Describe(); d.ServiceLevels != want || *d.MappedShare != 1 {
				t.Errorf("%s: %s, want %d", settings, d.Mapping(), want)
			}
			if d := newNetwork(t, fmt.Sprint(settings, " queues.service_levels=", want-1)).Describe(); *d.MappedShare == 1 {
				t.Errorf("%s, with one level less: %s", settings, d.Mapping())
			}
		}
		// With one level, the first destination of each source decides, and the other p-1 are wrong.
		if d := newNetwork(t, pair+"queues.map_injection=false queues.service_levels=1").Describe(); math.Abs(*d.MappedShare-1/float64(p)) > 1e-9 {
			t.Errorf("%d hosts each and one level: %s", p, d.Mapping())
		}
	}
}

// A switch that has only the exported tables, and a host only the service levels, take the same lanes.
func TestExportedTablesGiveTheLanes(t *testing.T) {
	for _, settings := range []string{"topology.path=testdata/irregular.edges queues.scheme=voqsw queues.service_levels=3", dragonfly, dragonfly + "queues.scheme=flow2sl"} {
		n := newNetwork(t, settings)
		tables, err := n.LaneTables()
		if err != nil {
			t.Fatal(err)
		}
		g := n.Topology()
		for pair := range g.Hosts() * g.Hosts() {
			path, in := n.Route(pair/g.Hosts(), pair%g.Hosts()), 0
			for _, s := range path.Steps {
				if lane := tables.At(s.Node, in, s.NodePort)[path.ServiceLevel]; int(lane) != s.Lane {
					t.Fatalf("%s: the table gives lane %d at %v", settings, lane, s)
				}
				_, in = g.Peer(s.Node, s.NodePort)
			}
		}
	}
	if _, err := newNetwork(t, "topology.radix=4 queues.scheme=obqa topology.levels=2").LaneTables(); err == nil {
		t.Error("OBQA has one service level, and needs several lanes for it")
	}
}
