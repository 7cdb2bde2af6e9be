package resolve

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// ring is an edge list of five switches with a host each. The names hold what separates those of failed links.
const ring = `a sw-1 25Gbps 2us
b sw-2
c sw:3
d sw4
e sw5
sw-1 sw-2 400Gbps
sw-1 sw-2 400Gbps
sw-2 sw:3
sw:3 sw4
sw4 sw5
sw5 sw-1
`

// edges lists the links that work, with their rates and delays.
func edges(t *testing.T, r *Config) string {
	var text strings.Builder
	if err := r.Routes.Graph().WriteEdges(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// eachLink visits each link once, with a name such as host0/switch0.
func eachLink(r *Config, visit func(name string, link topology.Link)) {
	g := r.Routes.Graph()
	for node := range g.Hosts() + g.Switches() {
		for port := range g.Ports(node) {
			if peer, _ := g.Peer(node, port); peer > node {
				visit(strings.Join(slices.Sorted(slices.Values([]string{g.Name(node), g.Name(peer)})), "/"), g.Link(node, port))
			}
		}
	}
}

func failedLinks(r *Config) (names []string) {
	eachLink(r, func(name string, link topology.Link) {
		if link.Failed {
			names = append(names, name)
		}
	})
	slices.Sort(names)
	return names
}

func TestOpenSizesAreTheSmallestThatHoldTheHosts(t *testing.T) {
	cube := func(n int) int { return n * n * n }
	for settings, sizes := range map[string][]int{ // the hosts of one scale after another
		"single-switch":                      {1, 2, 3},
		"k-ary-n-tree topology.arity=4":      {4, 4 * 4, cube(4), 4 * cube(4)},
		"k-ary-n-tree topology.levels=3":     {cube(2), cube(3), cube(4)},
		"dragonfly":                          {3 * 2 * 1, 9 * 4 * 2, 19 * 6 * 3, 33 * 8 * 4}, // (2h²+1)·2h·h
		"dragonfly topology.groups=3":        {3 * 2 * 1, 3 * 4 * 2, 3 * 6 * 3},
		"megafly":                            {2 * 1, 5 * 4, 10 * 9, 17 * 16},                  // (n²+1)·n²
		"slim-fly":                           {2 * 9 * 3, 2 * 25 * 4, 2 * 49 * 6, 2 * 121 * 9}, // 2q² switches of 5, 7, 11 and 17 links
		"torus":                              {cube(2), cube(3), cube(4)},
		"mesh":                               {2 * 2, 3 * 3, 4 * 4},
		"hyperx topology.hosts_per_switch=5": {5 * 2 * 2, 5 * 3 * 3, 5 * 4 * 4},
		"kns":                                {2 * 2, 3 * 3, 4 * 4},
		"kns topology.line_levels=2":         {4 * 4, 9 * 9, 16 * 16},
	} {
		least := 1
		for _, want := range sizes {
			for _, hosts := range []int{least, want} {
				if got := mustResolve(t, "topology.kind="+settings, hosts).Routes.Graph().Hosts(); got != want {
					t.Errorf("%s for %d hosts has %d, want %d", settings, hosts, got, want)
				}
			}
			least = want + 1
		}
	}
	// Switches of 64 ports have 32 down.
	for hosts, want := range map[int]int{32: 32, 33: 6 * 6, 32 * 32: 32 * 32, 32*32 + 1: cube(11)} {
		if got := mustResolve(t, "topology.kind=k-ary-n-tree", hosts).Routes.Graph().Hosts(); got != want {
			t.Errorf("k-ary-n-tree for %d hosts has %d, want %d", hosts, got, want)
		}
	}
}

func TestEachKindResolvesOnceAndForAll(t *testing.T) {
	for _, c := range []struct{ kind, algorithm, more string }{
		{"single-switch", "dmodk", "queues.scheme=voqnet"},
		{"fat-tree topology.levels=3", "dmodk", "routing.algorithm=adaptive adaptive.threshold=8KiB adaptive.release=4KiB adaptive.isolate=true adaptive.stage=2"},
		{"leaf-spine topology.leaves=4 topology.spines=2 topology.hosts_per_leaf=5", "dmodk", "topology.failed_links=switch0-switch4,switch1:6"},
		{"k-ary-n-tree topology.arity=3", "dmodk", "routing.algorithm=port-groups adaptive.subset=3 queues.scheme=obqa"},
		{"xgft topology.children=4,3,2 topology.parents=2,2", "dmodk", "queues.scheme=voqsw queues.service_levels=8 queues.map_injection=false"},
		{"dragonfly", "minimal", "routing.algorithm=par routing.bias=0 queues.scheme=h2lq queues.escape_count=1"},
		{"megafly", "minimal", "routing.algorithm=ugal link.rates=50Gbps,100Gbps link.delays=10ns,20ns,1.5us"},
		{"slim-fly", "minimal", "routing.algorithm=valiant routing.detour=three-hop queues.scheme=sf2lq"},
		{"torus topology.dimensions=4x5", "dimension-order", "topology.random_failures=3 seed=9"},
		{"mesh", "dimension-order", "flow.control=pfc switch.architecture=output-queued switch.buffer=auto rate.control=dcqcn"},
		{"hyperx", "dimension-order", "routing.algorithm=valiant routing.layers=1"},
		{"kns", "dimension-order", "queues.scheme=bbq"},
		{"auto topology.path=" + saved(t, "ring", ring), "minimal", "topology.failed_links=sw-2-sw:3 isolation.scheme=fbicm"},
	} {
		t.Run(strings.Fields(c.kind)[0], func(t *testing.T) {
			r := mustResolve(t, "topology.kind="+c.kind, 20)
			if r.Routing.Algorithm != c.algorithm || len(r.Warnings) > 0 {
				t.Errorf("routed by %s with the warnings %q, want %s and none", r.Routing.Algorithm, r.Warnings, c.algorithm)
			}
			checkStable(t, r)
			checkStable(t, mustResolve(t, "topology.kind="+c.kind+" "+c.more, 20))
		})
	}
}

func TestTablesFromFiles(t *testing.T) {
	const tree = "topology.radix=4 topology.levels=2"
	r := mustResolve(t, tree, 1)
	g := r.Routes.Graph()
	tables, err := g.NewLaneTables()
	if err != nil {
		t.Fatal(err)
	}
	*tables.At(g.Hosts(), 0, 2) = [topology.ServiceLevels]uint8{0, 5, 15}
	var routes, lanes strings.Builder
	if err := errors.Join(r.Routes.WriteTables(&routes), tables.Write(&lanes)); err != nil {
		t.Fatal(err)
	}
	files := fmt.Sprint(tree, " topology.routes=", saved(t, "routes", routes.String()), " topology.sl2vl=", saved(t, "lanes", lanes.String()))
	r = mustResolve(t, files+" queues.scheme=flow2sl queues.count=2", 1)
	if r.Routing.Algorithm != "table" || r.OrdinaryLanes() != 6 {
		t.Errorf("routed by %s in %d lanes, want table and lanes 0 to 5", r.Routing.Algorithm, r.OrdinaryLanes())
	}
	checkStable(t, r)
	for settings, want := range map[string]string{
		" queues.scheme=flow2sl queues.count=3": "lane 15: lower queues.count",
		" queues.scheme=voqsw":                  "so does queues.scheme=voqsw: leave it out",
		" routing.layers=2":                     "or routing.layers=1",
	} {
		if _, err := resolved(files+settings, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

func TestANewKindForgetsTheFormerTopology(t *testing.T) {
	for _, c := range []struct{ saved, key, value, fresh string }{
		{"topology.kind=dragonfly topology.failed_links=switch0-switch1", "topology.kind", "megafly", "topology.kind=megafly"},
		{"topology.kind=torus", "topology.kind", "dragonfly", "topology.kind=dragonfly"},
		{"topology.kind=torus topology.dimensions=50x2", "topology.kind", "mesh", "topology.kind=mesh topology.dimensions=50x2"},
		{"topology.radix=16", "topology.path", saved(t, "ring", ring), ""},
	} {
		changed := mustResolve(t, c.saved, 100).Config
		changed = Undo(changed)
		if err := changed.Set(c.key, c.value); err != nil {
			t.Fatal(err)
		}
		got, err := New(changed, 100)
		if want := mustResolve(t, c.fresh+" "+c.key+"="+c.value, 100); err != nil || !reflect.DeepEqual(got.Config, want.Config) {
			t.Errorf("%+v: %v, got %+v", c, err, changed.Topology)
		}
	}
}

func TestSettingsWithoutEffectAreNamed(t *testing.T) {
	const tree, adaptive = "topology.radix=8 topology.levels=2 ", "routing.algorithm=adaptive "
	for settings, want := range map[string]string{
		tree + adaptive + "adaptive.subset=2": "", tree + adaptive + "adaptive.subset=4": "no second port", tree + adaptive + "adaptive.stage=2": "no second port",
		adaptive + "topology.kind=kns": "no second port", "routing.bias=0": "routing.bias", "queues.service_levels=4": "queues.service_levels",
		"queues.escape_count=2": "queues.escape_count", "routing.layers=2": "unused",
	} {
		if got := strings.Join(mustResolve(t, settings, 20).Warnings, ""); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: %q", settings, got)
		}
	}
}

func TestUnresolvedLanesFollowTheRouting(t *testing.T) {
	c := mustResolve(t, "topology.kind=dragonfly", 72).Config
	c = Undo(c)
	c.Routing.Algorithm, c.Queues.Scheme = "ugal", "dbbm"
	got, err := New(c, 1)
	if err != nil {
		t.Fatal(err)
	}
	// A detour has two global links, and a layer begins after each.
	if hosts := got.Routes.Graph().Hosts(); hosts != 72 || got.OrdinaryLanes() != 3*4 {
		t.Errorf("%d hosts and %d lanes, want 72 and 3 layers of 4", hosts, got.OrdinaryLanes())
	}
}

func TestBadFabricsNameTheKeyAndTheRemedy(t *testing.T) {
	const twoLevels = "topology.radix=4 topology.levels=2 " // leaves 0 to 3, and spines 4 and 5
	file := "topology.path=" + saved(t, "ring", ring) + " "
	for _, c := range []struct{ settings, key, remedy string }{
		{"topology.kind=butterfly", "topology.kind", "one of single-switch"},
		{"topology.q=5", "topology.q", "set topology.kind=slim-fly"},
		{"topology.dimensions=4,4", "topology.dimensions", "set topology.kind=torus or mesh"},
		{"topology.kind=torus topology.dimensions=4x0", "topology.dimensions", "from 1 to"},
		{"topology.kind=slim-fly topology.q=9", "topology.q=9", "prime"},
		{"topology.kind=dragonfly topology.groups=10 topology.switches_per_group=4 topology.global_links=2", "topology.groups=10", "change the sizes"},
		{"topology.kind=kns topology.dimensions=5,5 topology.line_levels=2", "topology.line_levels=2", "change the sizes"},
		{"topology.kind=xgft", "topology.children", "topology.parents=1,2,2"},
		{"topology.kind=xgft topology.children=4,4 topology.parents=2,2", "topology.parents", "1 for the hosts"},
		{"topology.kind=file", "topology.kind=file", "set topology.path"},
		{"topology.path=" + filepath.Join(t.TempDir(), "absent"), "topology.path", "absent"},
		{twoLevels + "topology.failed_links=switch0-switch9", "topology.failed_links", "no such nodes: write two nodes"},
		{twoLevels + "topology.failed_links=switch0-switch1", "topology.failed_links", "switch0 has no such link"},
		{twoLevels + "topology.failed_links=switch0:4", "topology.failed_links", "switch0 has no such link"},
		{twoLevels + "topology.failed_links=switch0", "topology.failed_links", "as in switch0-switch8"},
		{twoLevels + "topology.random_failures=4", "topology.random_failures", "only 3 links"}, // 8 less the 5 of a spanning tree
		{"link.rates=100Gbps,100", "link.rates", "such as 100Gbps"},
		{"link.delays=1us,0", "link.delays", "from 1ns"},

		{"topology.kind=torus routing.algorithm=dmodk", "routing.algorithm=dmodk", "use auto"},
		{"routing.algorithm=dimension-order", "routing.algorithm=dimension-order", "use auto"},
		{"topology.kind=dragonfly routing.algorithm=adaptive", "routing.algorithm=adaptive", "use ugal or par"},
		{"routing.algorithm=valiant", "routing.algorithm=valiant", "use adaptive or spray"},
		{"topology.kind=megafly routing.algorithm=par", "routing.algorithm=par", "use ugal"},
		{"routing.algorithm=table", "routing.algorithm=table", "set topology.routes"},
		{"routing.detour=no-turnaround", "routing.detour", "set routing.algorithm"},
		{"topology.kind=dragonfly routing.algorithm=ugal routing.detour=three-hop", "routing.detour", "use no-turnaround"},
		{"adaptive.threshold=4KiB", "adaptive.threshold", "routing.algorithm=adaptive"},
		{"adaptive.subset=2", "adaptive.subset", "adaptive or port-groups"},
		{"routing.algorithm=adaptive adaptive.threshold=1KiB adaptive.release=2KiB", "adaptive.release", "at most adaptive.threshold"},
		{twoLevels + "routing.algorithm=adaptive adaptive.isolate=true routing.layers=1", "adaptive.isolate", "set routing.layers=auto"},
		{twoLevels + "routing.algorithm=adaptive transport.recovery=go-back-n", "routing.algorithm=adaptive", "set transport.recovery=selective"},

		{"queues.scheme=h2lq", "queues.scheme=h2lq", "use dbbm"},
		{"topology.kind=dragonfly queues.scheme=sf2lq", "queues.scheme=sf2lq", "use dbbm"},
		{"queues.scheme=obqa routing.algorithm=spray", "queues.scheme=obqa", "minimal or adaptive"},
		{"queues.scheme=voqsw queues.count=16", "queues.count", "lower it, or use obqa"},
		{"queues.scheme=path2sl topology.radix=34 topology.levels=3", "queues.scheme=path2sl", "not 9826: use obqa"}, // 2·17³
		{"queues.scheme=voqnet queues.count=2 flow.control=pfc", "queues.scheme=voqnet", "raise queues.count"},
		{"topology.kind=dragonfly queues.scheme=dbbm queues.count=33", "queues.count=33", "66 lanes"},
		{"topology.kind=dragonfly isolation.scheme=fbicm", "isolation.scheme=fbicm", "set routing.algorithm=updown"},
		{file + "topology.routes=" + saved(t, "routes", "no tables\n"), "topology.routes", "routes"},
		{file + "topology.sl2vl=" + saved(t, "lanes", "no tables\n"), "topology.sl2vl", "lanes"},
	} {
		if _, err := resolved(c.settings, 8); err == nil || !strings.Contains(err.Error(), c.key) || !strings.Contains(err.Error(), c.remedy) {
			t.Errorf("%s: got %v\nwant %s and %s", c.settings, err, c.key, c.remedy)
		}
	}
}

func TestFailedLinksByName(t *testing.T) {
	// Leaves 0 to 2 have their hosts at ports 0 and 1, and spines 3 and 4 at ports 2 and 3.
	const leaves = "topology.kind=leaf-spine topology.leaves=3 topology.spines=2 topology.hosts_per_leaf=2 topology.failed_links="
	file := "topology.path=" + saved(t, "ring", ring) + " topology.failed_links="
	for settings, want := range map[string]string{
		leaves + "none":                      "",
		leaves + "switch0-switch3":           "switch0/switch3",
		leaves + "Switch4-SWITCH1,switch2:2": "switch1/switch4 switch2/switch3",
		leaves + "host5-switch2":             "host5/switch2",
		file + "sw-2-sw:3":                   "sw-2/sw:3",
		file + "sw-1-sw-2":                   "sw-1/sw-2",
		file + "sw-1-sw-2,sw-2-sw-1":         "sw-1/sw-2 sw-1/sw-2",
	} {
		if got := strings.Join(failedLinks(mustResolve(t, settings, 1)), " "); got != want {
			t.Errorf("%s: %q have failed, want %q", settings, got, want)
		}
	}
}

func TestRandomFailuresFollowTheSeed(t *testing.T) {
	failed := func(seed int) []string {
		return failedLinks(mustResolve(t, fmt.Sprint("topology.kind=torus topology.random_failures=10 seed=", seed), 64))
	}
	if one, two := failed(1), failed(2); len(one) != 10 || !slices.Equal(one, failed(1)) || slices.Equal(one, two) {
		t.Errorf("seeds 1 and 2 fail %q and %q", one, two)
	}
}

func TestRatesAndDelaysByLevel(t *testing.T) {
	const rates, delays = " link.rates=25Gbps,400Gbps", " link.delays=10ns,20ns,1us"
	file := "topology.path=" + saved(t, "ring", ring)
	for settings, want := range map[string]map[string]int{
		// 16 hosts, and as many links at each level
		"topology.radix=4 topology.levels=3" + rates + delays: {"25Gbps 10ns": 16, "400Gbps 20ns": 16, "400Gbps 1us": 16},
		// 9 groups of 4 switches, of which each pair has a link
		"topology.kind=dragonfly topology.global_links=2" + delays: {"100Gbps 10ns": 72, "100Gbps 20ns": 9 * 4 * 3 / 2, "100Gbps 1us": 9 * 8 / 2},
		"topology.kind=mesh topology.dimensions=5,3" + delays:      {"100Gbps 10ns": 15, "100Gbps 20ns": 4 * 3, "100Gbps 1us": 5 * 2},
		// A file's values beat link.rate, and link.rates beats them.
		file + " link.rate=50Gbps": {"25Gbps 2us": 1, "400Gbps 100ns": 2, "50Gbps 100ns": 8},
		file + rates:               {"25Gbps 2us": 1, "25Gbps 100ns": 4, "400Gbps 100ns": 6},
	} {
		r, got := mustResolve(t, settings, 1), map[string]int{}
		eachLink(r, func(_ string, link topology.Link) { got[fmt.Sprint(link.Rate, " ", link.Delay)]++ })
		if diff := cmp.Diff(want, got); diff != "" || len(r.Warnings) > 0 {
			t.Errorf("%s: warnings %q\n%s", settings, r.Warnings, diff)
		}
	}
}

func TestHeadroomCoversTheLongestLink(t *testing.T) {
	r := mustResolve(t, "topology.levels=2 flow.control=pfc switch.buffer=auto link.rates=8Gbps,80Gbps link.delays=1us,2us", 8)
	// 10 bytes a nanosecond for the round trip and the switch, three packets where rates differ, and the frame.
	if want := unit.Size(10*(2*2000+100) + 3*4122 + 64); r.PFC.Headroom != want {
		t.Errorf("pfc.headroom is %d, want %d", r.PFC.Headroom, want)
	}
	if slowest, fastest := r.Rates(); slowest != 8e9 || fastest != 80e9 {
		t.Errorf("the rates are from %v to %v", slowest, fastest)
	}
}

func TestSettingsInVainAreWarnedOf(t *testing.T) {
	for settings, want := range map[string]string{
		"topology.levels=2 link.rates=1Gbps,2Gbps,3Gbps":  "more values than the fabric's 2 levels",
		"link.rate=7Gbps link.rates=1Gbps":                "link.rate=7Gbps has no effect",
		"link.delay=7ns link.delays=1ns":                  "link.delay=7ns has no effect",
		"topology.kind=dragonfly routing.layers=1":        "routing.layers=1 may deadlock",
		"topology.routes=tables routing.algorithm=updown": "topology.routes has no effect",
	} {
		if got := mustResolve(t, settings, 72).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want %s", settings, got, want)
		}
	}
}
