package topology

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func shared(t *testing.T, name string) string {
	path := filepath.Join("../../../shared/data", name)
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the shared data are not beside this checkout:", err)
	}
	return path
}

func written(write func(io.Writer) error) string {
	var out strings.Builder
	return must(&out, write(&out)).String()
}

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "f")
	return must(path, os.WriteFile(path, []byte(text), 0o666))
}

func readText(t *testing.T, text string) *Graph { return quiet(Read(saved(t, text))) }

// census follows all routes. It counts them by the switches they cross, and finds the most on a link between switches.
func census(t *testing.T, r *Router) (crossed map[int]int, most int) {
	crossed, routes := map[int]int{}, map[[2]int]int{}
	eachPair(r.Graph(), func(src, dst int) {
		path := walk(t, r, src, dst)
		crossed[len(path)-1]++
		for _, s := range path[1 : len(path)-1] {
			routes[[2]int{s.node, s.Port}]++
			most = max(most, routes[[2]int{s.node, s.Port}])
		}
	})
	return crossed, most
}

// The figures are from expected-other.tsv.
func TestClustersWithTheirOwnTablesAndWithComputedOnes(t *testing.T) {
	const cluster, sim = "public/infiniband/real-", "recorded/infiniband/sim-"
	for _, c := range []struct {
		fabric, tables, crossed string
		most                    int
	}{
		{cluster + "avakas/ibnetdiscover-p-subnet0.txt", "ibroute-subnet0", "map[1:4660 3:74020]", 332},
		{cluster + "plafrim/ibnetdiscover-p-subnet0.txt", "ibroute-subnet0", "map[1:2410 2:1518 3:4978 4:3150 5:2040 6:1404]", 2646},
		{cluster + "plafrim2/ibnetdiscover-p-subnet1.txt", "ibroute-subnet1", "map[1:506]", 0},
		{sim + "k4-ftree/ibnetdiscover.txt", "opensm-lfts.dump", "map[1:16 3:32 5:192]", 14},
		{sim + "k4-minhop/ibnetdiscover-p.txt", "dump_fts.txt", "map[1:16 3:32 5:192]", 24},
		{sim + "leafspine16-ftree/ibnetdiscover-p.txt", "opensm.fdbs", "map[1:48 3:192]", 12},
		{sim + "leafspine16-minhop/ibnetdiscover.txt", "dump_fts-n.txt", "map[1:48 3:192]", 12},
	} {
		path := shared(t, c.fabric)
		g := quiet(Read(path))
		r := route(g, Options{Algorithm: Table, Tables: filepath.Join(filepath.Dir(path), c.tables)})
		_, _, stuck := r.Unreachable()
		if crossed, most := census(t, r); fmt.Sprint(crossed) != c.crossed || most != c.most || stuck {
			t.Errorf("%v: its tables give %v, %d, %v", c, crossed, most, stuck)
		}
		// The tables' paths are shortest ones, too.
		if crossed, most := census(t, route(g, Options{})); fmt.Sprint(crossed) != c.crossed || most > c.most {
			t.Errorf("%v: computed routes give %v, %d", c, crossed, most)
		}
	}
}

func TestFilesWithoutTablesAreRoutedInOneLayer(t *testing.T) {
	for _, name := range []string{
		"infiniband/real-ndr/ibnetdiscover.txt", "infiniband/real-plafrim2/ibnetdiscover-p-subnet0.txt", "ns3-topology/hpcc-fat.txt",
		"ns3-topology/hpcc-ali_32host_10rack.txt", "ns3-topology/conweave-fat_k8_100G_OS2.txt", "ns3-topology/conweave-fat_k4_100G_OS2.txt",
		"ns3-topology/conweave-leaf_spine_128_100G_OS2.txt", "ns3-topology/hpcc-topology.txt",
		"htsim-topo/uet-fat_tree_128_4os.topo", "htsim-topo/leaf_spine_tiny.topo", "htsim-topo/fat_tree_1024.topo",
	} {
		r := route(quiet(Read(shared(t, "public/"+name))), Options{})
		_, _, stuck := r.Unreachable()
		if _, layers := r.Layers(); stuck || layers != 1 {
			t.Errorf("%s needs %d layers; unreachable hosts: %v", name, layers, stuck)
		}
	}
}

func TestAnExcerptLoadsButIsDisconnected(t *testing.T) {
	g := quiet(Read(shared(t, "public/infiniband/real-edr-excerpt/ibnetdiscover-p.txt")))
	if _, _, stuck := route(g, Options{}).Unreachable(); !stuck {
		t.Error("all hosts reach each other")
	}
}

// A leaf's two links bring it 3*9 routes, in lots of 3 from each leaf. One link for each host would put 18 on it.
func TestComputedRoutesSplitADestination(t *testing.T) {
	g := readText(t, written(must(LeafSpine(4, 2, 3)).WriteEdges))
	if _, most := census(t, route(g, Options{})); most != 15 {
		t.Errorf("got %d routes on a link, want 15", most)
	}
}

// Of 4*4 routes each way, a link of three times the rate takes three times as many.
func TestComputedRoutesFollowTheRates(t *testing.T) {
	g := readText(t, "a s\nb s\nc s\nd s\ne t\nf t\ng t\nh t\ns t 1Gbps\ns t 3Gbps")
	if _, most := census(t, route(g, Options{})); most != 12 {
		t.Errorf("got %d routes on a link, want 12", most)
	}
}

func TestTablesDoNotGoRoundAFailedLink(t *testing.T) {
	g := must(LeafSpine(2, 2, 2))
	tables := saved(t, written(route(g, Options{}).WriteTables))
	g.Fail(g.Find("switch0"), 2)
	for want, o := range map[bool]Options{true: {Algorithm: Table, Tables: tables}, false: {}} {
		if _, _, stuck := route(g, o).Unreachable(); stuck != want {
			t.Errorf("algorithm %d: unreachable hosts: %v", o.Algorithm, stuck)
		}
	}
}

// cables lists the links that work, by the names of their ends.
func cables(g *Graph) (all []string) {
	for node := range g.Hosts() + g.Switches() {
		for port := range g.Ports(node) {
			if peer, _ := g.Peer(node, port); !g.Link(node, port).Failed {
				all = append(all, fmt.Sprint(g.Name(node), " ", g.Name(peer), " ", g.Link(node, port).Rate))
			}
		}
	}
	return all
}

func TestExportsReadBack(t *testing.T) {
	for _, name := range []string{"single", "xgft", "torus", "kns", "dragonfly, parallel links", "megafly"} {
		for _, c := range shapes {
			if c.name != name {
				continue
			}
			g := must(c.build())
			g.SetLinks(func(l Link) Link { l.Rate, l.Delay = 100e9<<l.Level, unit.Microsecond; return l })
			checkExports(t, name, g)
			if g.FailAtRandom(3, 1) == nil {
				checkExports(t, name+", damaged", g)
			}
			checkExports(t, name+", file", readText(t, written(g.WriteEdges)))
		}
	}
}

func checkExports(t *testing.T, name string, g *Graph) {
	list := readText(t, written(g.WriteEdges))
	if diff := cmp.Diff(slices.Sorted(slices.Values(cables(g))), slices.Sorted(slices.Values(cables(list)))); diff != "" || list.Link(0, 0).Delay != unit.Microsecond {
		t.Fatal(name, "as an edge list:", list.Link(0, 0), diff)
	}
	drawn := readText(t, written(g.WriteDOT))
	if diff := cmp.Diff(slices.Sorted(slices.Values(cables(g))), slices.Sorted(slices.Values(cables(drawn)))); diff != "" || drawn.Link(0, 0).Delay != unit.Microsecond {
		t.Fatal(name, "as DOT:", drawn.Link(0, 0), diff)
	}
	back := readText(t, written(g.WriteIBSim))
	if diff := cmp.Diff(cables(g), cables(back)); diff != "" {
		t.Fatal(name, "for ibsim:", diff)
	}
	r, lanes := route(g, Options{}), must(g.NewLaneTables())
	for i := range lanes.rows {
		lanes.rows[i][i%ServiceLevels] = uint8(i % DataLanes)
	}
	tablesFile, lanesFile := saved(t, written(r.WriteTables)), saved(t, written(lanes.Write))
	for _, h := range []*Graph{g, back} {
		table := route(h, Options{Algorithm: Table, Tables: tablesFile})
		read, warnings, err := h.ReadLaneTables(lanesFile)
		if warnings != nil || err != nil {
			t.Fatal(name, warnings, err)
		}
		eachPair(g, func(src, dst int) {
			if want, got := lanesOnPath(t, r, lanes, src, dst), lanesOnPath(t, table, read, src, dst); !slices.Equal(got, want) {
				t.Fatalf("%s: from %d to %d, got %v, want %v", name, src, dst, got, want)
			}
		})
	}
}

type laneStep struct {
	node  int
	lanes [ServiceLevels]uint8
}

func lanesOnPath(t *testing.T, r *Router, lanes *LaneTables, src, dst int) (path []laneStep) {
	in := 0
	for _, s := range walk(t, r, src, dst) {
		path = append(path, laneStep{s.node, *lanes.At(s.node, in, s.Port)})
		_, in = r.Graph().Peer(s.node, s.Port)
	}
	return path
}

// ibsim gives GUIDs in the order of the records, which is not that of the nodes.
const (
	namedFabric = `Switch 4 "t"
[1] "b"[1]
[4] "s"[3]
Switch 4 "s"
[2] "a"[1]
[3] "t"[4]
Hca 1 "b"
[1] "t"[1]
Hca 1 "a"
[1] "s"[2]
`
	namedTables = `Unicast lids [0-4] of switch Lid 3 guid 0x0000000000200000 ('t'):
0x0001 001 # Channel Adapter portguid 0x0000000000100001: 'b'
0x0002 004 # Channel Adapter portguid 0x0000000000100003: 'a'
4 lids dumped
Unicast lids [0-4] of switch Lid 4 guid 0x0000000000200001 ('s'):
0x0001 003 # Channel Adapter portguid 0x0000000000100001: 'b'
0x0002 002 # Channel Adapter portguid 0x0000000000100003: 'a'
4 lids dumped
`
)

func TestTablesOfAFabricWithoutAddresses(t *testing.T) {
	g := readText(t, namedFabric)
	for _, c := range []struct{ name, from, to, want string }{
		{"whole", "", "", "0 0 false"},
		{"a loop", "0x0001 001", "0x0001 004", "0 1 true"},
		{"no cable", "0x0002 004", "0x0002 002", "1 0 true"},
		{"no route", "0x0001 003", "0x0001 255", "0 1 true"},
	} {
		r := route(g, Options{Algorithm: Table, Tables: saved(t, strings.Replace(namedTables, c.from, c.to, 1))})
		if got := fmt.Sprint(r.Unreachable()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	lanes := quiet(g.ReadLaneTables(saved(t, "Switch 0x200000, base LID 3, \"t\"\n1 4 : 7 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n")))
	if got := lanes.At(g.Find("t"), 0, 1); got[0] != 7 {
		t.Error("got the lanes", got)
	}
}

func TestExportedTablesOfAnAdapterWithTwoPorts(t *testing.T) {
	g := readText(t, "Switch 2 \"s\"\n[1] \"h\"[2]\n[2] \"h\"[1]\nHca 2 \"h\"\n[1] \"s\"[2]\n[2] \"s\"[1]\n")
	r := route(g, Options{Algorithm: Table, Tables: saved(t, written(route(g, Options{}).WriteTables))})
	eachPair(g, func(src, dst int) { walk(t, r, src, dst) })
}

func TestWhatAFileGives(t *testing.T) {
	g, warnings, err := Read(saved(t, "3 1 2\n2\n0 2 1Gbps 0ns 0\n1 2 2Gbps 5ns 0.5\n"))
	if got, want := fmt.Sprint(g.Link(0, 0), g.Link(2, 1), len(warnings), err), "{0 1Gbps 1ns 0 false 0} {0 2Gbps 5ns 0.5 false 0} 1 <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	g = readText(t, "Nodes 1\nTiers 2\nPodsize 1\nTier 0\nRadix_Down 1\nRadix_Up 1\nDownlink_speed_Gbps 1\nDownlink_Latency_ns 1\nSwitch_Latency_ns 7\n"+
		"Tier 1\nRadix_Down 1\nDownlink_speed_Gbps 1\nDownlink_Latency_ns 1\n")
	if got, want := fmt.Sprintln(g.Latency(1))+fmt.Sprint(g.Latency(2)), "7ns true\n0ps false"; got != want {
		t.Errorf("got the latencies %q, want %q", got, want)
	}
}
