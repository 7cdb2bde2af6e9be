package topology

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func quiet[T any](v T, _ []string, err error) T { return must(v, err) }

// The counts are worked out from the shapes' definitions.
var shapes = []struct {
	name     string
	build    func() (*Graph, error)
	hosts    int
	degrees  map[int]int // switches by their ports
	diameter int
}{
	{"single", func() (*Graph, error) { return SingleSwitch(5) }, 5, map[int]int{5: 1}, 0},
	{"leaf-spine", func() (*Graph, error) { return LeafSpine(3, 2, 4) }, 12, map[int]int{6: 3, 3: 2}, 2},
	{"fat tree, one level", func() (*Graph, error) { return FatTree(8, 1, 4) }, 8, map[int]int{8: 1}, 0},
	{"fat tree", func() (*Graph, error) { return FatTree(4, 3, 2) }, 16, map[int]int{4: 20}, 4},
	{"fat tree, four levels", func() (*Graph, error) { return FatTree(4, 4, 2) }, 32, map[int]int{4: 56}, 6},
	{"fat tree, thinned", func() (*Graph, error) { return FatTree(6, 3, 1) }, 54, map[int]int{4: 18, 6: 6 + 3}, 4},
	{"3-ary 3-tree", func() (*Graph, error) { return KAryNTree(3, 3) }, 27, map[int]int{6: 18, 3: 9}, 4},
	{"xgft", func() (*Graph, error) { return XGFT([]int{2, 3, 4}, []int{3, 5}) }, 24, map[int]int{5: 12, 8: 12, 4: 15}, 4},
	{"rails", func() (*Graph, error) { return RailOptimised(RailSizes{2, 4, 2, 2, 4, 8}) }, 16, map[int]int{8: 4 + 2}, 2},
	{"rails, thinned", func() (*Graph, error) { return RailOptimised(RailSizes{3, 4, 1, 2, 2, 6}) }, 12, map[int]int{6: 3 + 1}, 2},
	{"rails, three levels", func() (*Graph, error) { return RailOptimised(RailSizes{2, 4, 3, 3, 4, 8}) }, 24, map[int]int{8: 6 + 6, 6: 4}, 4},
	{"mesh", func() (*Graph, error) { return Mesh([]int{3, 4}, 2) }, 24, map[int]int{4: 4, 5: 6, 6: 2}, 5},
	{"torus", func() (*Graph, error) { return Torus([]int{4, 5}, 1) }, 20, map[int]int{5: 20}, 4},
	{"torus, short rings", func() (*Graph, error) { return Torus([]int{2, 3, 2}, 2) }, 24, map[int]int{6: 12}, 3},
	{"hyperx", func() (*Graph, error) { return HyperX([]int{3, 4, 2}, 1) }, 24, map[int]int{7: 24}, 3},
	{"kns", func() (*Graph, error) { return KNS([]int{3, 5}, 1, 2) }, 30, map[int]int{4: 15, 3: 5, 5: 3}, 4},
	{"kns of trees", func() (*Graph, error) { return KNS([]int{4, 9}, 2, 1) }, 36, map[int]int{3: 36 + 12, 4: 18, 2: 18, 6: 12}, 8},
	{"dragonfly", func() (*Graph, error) { return Dragonfly(9, 4, 2, 2) }, 72, map[int]int{7: 36}, 3},
	{"dragonfly, parallel links", func() (*Graph, error) { return Dragonfly(3, 2, 4, 2) }, 12, map[int]int{7: 6}, 2},
	{"dragonfly, spare ports", func() (*Graph, error) { return Dragonfly(4, 4, 1, 1) }, 16, map[int]int{5: 12, 4: 4}, 3},
	{"dragonfly, one group", func() (*Graph, error) { return Dragonfly(1, 3, 2, 2) }, 6, map[int]int{4: 3}, 1},
	{"dragonfly, one switch a group", func() (*Graph, error) { return Dragonfly(4, 1, 3, 2) }, 8, map[int]int{5: 4}, 1},
	{"megafly", func() (*Graph, error) { return Megafly(7, 2, 3, 2, 2) }, 28, map[int]int{5: 14, 4: 21}, 3},
	{"megafly, parallel links", func() (*Graph, error) { return Megafly(3, 3, 2, 3, 1) }, 9, map[int]int{3: 9, 6: 6}, 3},
	{"slim fly 3", func() (*Graph, error) { return SlimFly(3, 2) }, 36, map[int]int{2 + 5: 18}, 2},
	{"slim fly 5", func() (*Graph, error) { return SlimFly(5, 1) }, 50, map[int]int{1 + 7: 50}, 2},
	{"slim fly 7", func() (*Graph, error) { return SlimFly(7, 1) }, 98, map[int]int{1 + 11: 98}, 2},
}

// costsTo returns the least cost from each node to a host over links that work, or -1. It knows
// nothing of shapes, and passes through no other host.
func costsTo(g *Graph, dst int, cost func(Link) int) []int {
	costs := slices.Repeat([]int{-1}, g.Hosts()+g.Switches())
	costs[dst] = 0
	for queue := []int{dst}; len(queue) > 0; queue = queue[1:] {
		for port := range g.Ports(queue[0]) {
			peer, _ := g.Peer(queue[0], port)
			link := g.Link(queue[0], port)
			if c := costs[queue[0]] + cost(link); !link.Failed && (costs[peer] < 0 || c < costs[peer]) {
				costs[peer] = c
				if peer >= g.Hosts() {
					queue = append(queue, peer)
				}
			}
		}
	}
	return costs
}

func linksTo(g *Graph, dst int) []int { return costsTo(g, dst, func(Link) int { return 1 }) }

func TestShapes(t *testing.T) {
	for _, c := range shapes {
		g := must(c.build())
		degrees, ports, diameter := map[int]int{}, 0, 0
		levels := slices.Repeat([]int{math.MaxInt}, g.Hosts()+g.Switches())
		for host := range g.Hosts() {
			links := linksTo(g, host)
			diameter = max(diameter, slices.Max(links[:g.Hosts()])-2)
			for node := range levels {
				levels[node] = min(levels[node], links[node])
			}
		}
		for node, level := range levels {
			ports += g.Ports(node)
			if node >= g.Hosts() {
				degrees[g.Ports(node)]++
			}
			if g.Level(node) != level {
				t.Fatalf("%s: node %d has level %d, want %d", c.name, node, g.Level(node), level)
			}
			for port := range g.Ports(node) {
				if back, backPort := g.Peer(g.Peer(node, port)); back != node || backPort != port || g.Link(node, port) != g.Link(g.Peer(node, port)) {
					t.Fatalf("%s: the link from %d.%d comes back to %d.%d, or differs there", c.name, node, port, back, backPort)
				}
			}
		}
		if g.Hosts() != c.hosts || !maps.Equal(degrees, c.degrees) || 2*g.Links() != ports || diameter != c.diameter || g.Diameter() != diameter {
			t.Errorf("%s has %d hosts, %d links, degrees %v and diameter %d, which it gives as %d; want %v", c.name, g.Hosts(), g.Links(), degrees, diameter, g.Diameter(), c)
		}
	}
}

func TestLargeShapes(t *testing.T) {
	for _, c := range []struct {
		g    *Graph
		want string // hosts, switches, diameter and dimensions
	}{
		{must(FatTree(36, 3, 18)), "11664 1620 4 []"},
		{must(Dragonfly(4*2+1, 4, 2, 2)), "72 36 3 []"},
		{must(Mesh([]int{30, 20, 10}, 1)), "6000 6000 57 [30 20 10]"},
		{must(SlimFly(11, 1)), "242 242 2 []"},
		{must(SlimFly(13, 1)), "338 338 2 []"},
	} {
		if got := fmt.Sprint(c.g.Hosts(), c.g.Switches(), c.g.Diameter(), c.g.Dimensions()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

// Group g reaches g' by global link j = g', or g' - 1 if g' > g, which is global port j mod h of switch j div h.
func TestDragonflyGlobalLinks(t *testing.T) {
	const a, h, p = 4, 2, 2
	g := must(Dragonfly(a*h+1, a, h, p))
	for from := range a*h + 1 {
		for j := range a * h {
			node, port, want := g.Hosts()+from*a+j/h, p+a-1+j%h, j
			if j >= from {
				want++
			}
			if peer, _ := g.Peer(node, port); g.Group(node) != from || g.Group(peer) != want || g.Link(node, port).Level != 2 {
				t.Errorf("link %d of group %d leads to group %d, want %d", j, from, g.Group(peer), want)
			}
		}
	}
}

func TestImpossibleSizes(t *testing.T) {
	message := func(_ *Graph, err error) string { return fmt.Sprint(err) }
	for i, c := range [][2]string{
		{message(SingleSwitch(MaxSwitchPorts + 1)), "ports"},
		{message(FatTree(64, 6, 32)), "hosts"},
		{message(FatTree(4, 0, 2)), "levels"},
		{message(FatTree(2, 1000, 1)), "levels"},
		{message(KAryNTree(4, 0)), "levels"},
		{message(KAryNTree(1, 1000)), "levels"},
		{message(XGFT([]int{2, 2}, nil)), "parents"},
		{message(XGFT([]int{1, 1, 1}, []int{8000, 8000})), "links"},
		{message(Torus(nil, 1)), "at least 1"},
		{message(Mesh([]int{4, 0}, 1)), "at least 1"},
		{message(KNS([]int{8}, 2, 1)), "power"},
		{message(Dragonfly(10, 4, 2, 2)), "at most 9 groups"},
		{message(Megafly(8, 2, 3, 2, 2)), "at most 7 groups"},
		{message(SlimFly(2, 1)), "odd prime"},
		{message(SlimFly(9, 1)), "odd prime"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("case %d gives %s, want %s", i, c[0], c[1])
		}
	}
}

// Each size in turn, and each two, take values that no graph can have.
func TestExtremeSizesAreErrors(t *testing.T) {
	for name, c := range map[string]struct {
		sizes []int
		build func(s []int) (*Graph, error)
	}{
		"leaf-spine": {[]int{2, 2, 2}, func(s []int) (*Graph, error) { return LeafSpine(s[0], s[1], s[2]) }},
		"fat tree":   {[]int{4, 3, 2}, func(s []int) (*Graph, error) { return FatTree(s[0], s[1], s[2]) }},
		"k-ary":      {[]int{2, 2}, func(s []int) (*Graph, error) { return KAryNTree(s[0], s[1]) }},
		"torus":      {[]int{3, 3, 1}, func(s []int) (*Graph, error) { return Torus(s[:2], s[2]) }},
		"hyperx":     {[]int{3, 3, 1}, func(s []int) (*Graph, error) { return HyperX(s[:2], s[2]) }},
		"kns":        {[]int{4, 4, 2, 1}, func(s []int) (*Graph, error) { return KNS(s[:2], s[2], s[3]) }},
		"dragonfly":  {[]int{3, 2, 2, 2}, func(s []int) (*Graph, error) { return Dragonfly(s[0], s[1], s[2], s[3]) }},
		"megafly":    {[]int{3, 2, 2, 2, 2}, func(s []int) (*Graph, error) { return Megafly(s[0], s[1], s[2], s[3], s[4]) }},
		"slim fly":   {[]int{5, 1}, func(s []int) (*Graph, error) { return SlimFly(s[0], s[1]) }},
	} {
		must(c.build(c.sizes))
		for pair := range len(c.sizes) * len(c.sizes) {
			for _, size := range []int{0, -1, -2, math.MinInt, math.MaxInt32, math.MaxInt/2 + 1, math.MaxInt} {
				sizes := slices.Clone(c.sizes)
				sizes[pair/len(sizes)], sizes[pair%len(sizes)] = size, size
				if _, err := c.build(sizes); err == nil {
					t.Errorf("a %s of %v is built", name, sizes)
				}
			}
		}
	}
}

func TestFind(t *testing.T) {
	regular, file := must(LeafSpine(2, 1, 2)), readText(t, "hosts host1 Ab ab\nhost1 s\nAb s\nab s")
	for name, want := range map[string][2]int{
		"host0": {0, 0}, "host1": {1, 0}, "HOST3": {3, -1}, "host4": {-1, -1}, "switch0": {4, 3}, "Switch2": {6, -1},
		"ab": {-1, 2}, "AB": {-1, 1}, "S": {-1, 3}, "": {-1, -1}, "0": {-1, -1}, "host-1": {-1, -1}, "host99999999999999999999": {-1, -1},
	} {
		if got := [2]int{regular.Find(name), file.Find(name)}; got != want {
			t.Errorf("%q is found as %v, want %v", name, got, want)
		}
	}
}

func TestFailAtRandom(t *testing.T) {
	const spare = 2*16 - 15 // beyond a spanning tree
	var before []bool
	for count := -1; count <= spare+1; count++ {
		g := must(Torus([]int{4, 4}, 1))
		if err := g.FailAtRandom(count, 7); (err != nil) != (count < 0 || count > spare) {
			t.Fatalf("failing %d links gives %v", count, err)
		} else if err != nil {
			continue
		}
		var failed []bool
		ends := 0
		for node := range g.Hosts() + g.Switches() {
			for port := range g.Ports(node) {
				failed = append(failed, g.Link(node, port).Failed)
				if failed[len(failed)-1] {
					ends++
				} else if before != nil && before[len(failed)-1] {
					t.Errorf("link %d.%d works again with %d failures", node, port, count)
				}
			}
		}
		before = failed
		if ends != 2*count || slices.Contains(linksTo(g, 0), -1) {
			t.Errorf("failing %d links fails %d ends, or cuts a node off", count, ends)
		}
	}
}
