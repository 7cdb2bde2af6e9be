package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// dualRail has three machines with an adapter on each of two leaves, and a fourth with one adapter. Machine n1 calls
// its adapters otherwise, in an order that is not the alphabet's.
const dualRail = `hosts "n0 HCA-1" "n1 mlx5_2" "n2 HCA-1" "login HCA-1" "n0 HCA-2" "n1 mlx5_10" "n2 HCA-2"
"n0 HCA-1" a
"n1 mlx5_2" a
"n2 HCA-1" a
"login HCA-1" a
"n0 HCA-2" b
"n1 mlx5_10" b
"n2 HCA-2" b
a s
a t
b s
b t`

func hostNames(g *Graph) (names []string) {
	for host := range g.Hosts() {
		names = append(names, fmt.Sprintf("%s/%d", g.Name(host), g.Ports(host)))
	}
	return names
}

func TestMachinesOfADump(t *testing.T) {
	path := saved(t, written(readText(t, dualRail).WriteIBSim))
	for _, c := range []struct {
		options       ReadOptions
		want, warning string
	}{
		{ReadOptions{JoinAdapters: true}, "[n0/2 n1/2 n2/2 login HCA-1/1]", ""},
		{ReadOptions{ServerGPUs: 2}, "[n0 HCA-1/1 n0 HCA-2/1 n1 mlx5_2/1 n1 mlx5_10/1 n2 HCA-1/1 n2 HCA-2/1]", `left out ("login" with 1)`},
		{ReadOptions{ServerGPUs: 8}, "most are on machines with 2", ""},
	} {
		g, warnings, err := ReadWith(path, c.options)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(hostNames(g))
		}
		if !strings.Contains(got, c.want) || !strings.Contains(fmt.Sprint(warnings), c.warning) {
			t.Errorf("%+v: got %s %q, want %s %s", c.options, got, warnings, c.want, c.warning)
		}
	}
	if _, _, err := ReadWith(saved(t, dualRail), ReadOptions{JoinAdapters: true}); !strings.Contains(fmt.Sprint(err), "is for the dumps") {
		t.Error("an edge list:", err)
	}
}

// A grouped fabric must route each port as the subnet's own tables do, and give it the same lanes.
func TestTablesStillHoldWhenAdaptersAreGrouped(t *testing.T) {
	whole := readText(t, dualRail)
	path, tables := saved(t, written(whole.WriteIBSim)), Options{Algorithm: Table}
	tables.Tables = saved(t, written(route(whole, Options{}).WriteTables))
	lanes := must(whole.NewLaneTables())
	for host := range whole.Hosts() {
		lanes.At(host, 0, 0)[0] = uint8(1 + host)
	}
	lanesFile := saved(t, written(lanes.Write))
	apart := route(quiet(Read(path)), tables)
	// adapter returns the host of apart that is cabled as a port of g is.
	adapter := func(g *Graph, host, port int) int {
		leaf, in := g.Peer(host, port)
		own, _ := apart.Graph().Peer(apart.Graph().Find(g.Name(leaf)), in)
		return own
	}
	for _, options := range []ReadOptions{{JoinAdapters: true}, {ServerGPUs: 2}} {
		g := quiet(ReadWith(path, options))
		r, lanes := route(g, tables), quiet(g.ReadLaneTables(lanesFile))
		if src, dst, found := r.Unreachable(); found {
			t.Fatalf("%+v: %d does not reach %d", options, src, dst)
		}
		eachPair(g, func(src, dst int) {
			for port := range g.Ports(src) {
				from, to := adapter(g, src, port), adapter(g, dst, port%g.Ports(dst))
				var got, want []string
				for _, s := range walk(t, apart, from, to)[1:] {
					want = append(want, fmt.Sprint(apart.Graph().Name(s.node), apart.Graph().PortNumber(s.node, s.Port)))
				}
				var c Course
				for node, in := g.Peer(src, port); node != dst && len(got) < 9; {
					out := r.Next(node, in, dst, &c).Port
					got = append(got, fmt.Sprint(g.Name(node), g.PortNumber(node, out)))
					node, in = g.Peer(node, out)
				}
				if !slices.Equal(got, want) {
					t.Errorf("%+v: port %d of %s to %s takes %v, want %v", options, port, g.Name(src), g.Name(dst), got, want)
				}
				if lane := lanes.At(src, 0, port)[0]; int(lane) != 1+whole.Find(apart.Graph().Name(from)) {
					t.Errorf("%+v: port %d of %s has lane %d", options, port, g.Name(src), lane)
				}
			}
		})
	}
}

// By the first words of its descriptions, this dump has 109 machines with 4 adapters, 11 with 3 and 2 with 2.
// Another 69 adapters have their vendor's description. Leaf IBLEAF-0r-0s is on rail r of segment s. One server
// has its last two cables swapped.
func TestServersOfARealDump(t *testing.T) {
	path := shared(t, "public/infiniband/real-ndr/ibnetdiscover.txt")
	if g := quiet(ReadWith(path, ReadOptions{JoinAdapters: true})); g.Hosts() != 109+11+2+69 || g.Links() != 1074 {
		t.Errorf("joined, there are %d hosts and %d links", g.Hosts(), g.Links())
	}
	g := quiet(ReadWith(path, ReadOptions{ServerGPUs: 4}))
	if g.Hosts() != 109*4 {
		t.Errorf("there are %d GPUs", g.Hosts())
	}
	for host := range g.Hosts() {
		rail := host%4 + 1
		if strings.HasPrefix(g.Name(host), "b08-p1-dgx-08-c01 ") && rail > 2 {
			rail = 7 - rail
		}
		if leaf, _ := g.Peer(host, 0); !strings.Contains(g.Name(leaf), fmt.Sprintf("IBLEAF-0%d-", rail)) {
			t.Errorf("host %d, %s, is on %s", host, g.Name(host), g.Name(leaf))
		}
	}
}

func TestRailsComeBackFromTheirDump(t *testing.T) {
	built := must(RailOptimised(RailSizes{3, 4, 1, 2, 4, 12}))
	g, warnings, err := ReadWith(saved(t, written(built.WriteIBSim)), ReadOptions{ServerGPUs: 3})
	if err != nil || !slices.Equal(hostNames(g), hostNames(built)) || !strings.Contains(fmt.Sprint(warnings), "order of their names") {
		t.Error(hostNames(g), warnings, err)
	}
}
