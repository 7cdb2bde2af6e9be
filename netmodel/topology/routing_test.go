package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// dice makes every choice at random.
type dice struct{ *rand.Rand }

func newDice() dice                     { return dice{rand.New(rand.NewPCG(1, 2))} }
func (d dice) Draw(n int) int           { return d.IntN(n) }
func (d dice) Choose(hops []Hop) int    { return d.IntN(len(hops)) }
func route(g *Graph, o Options) *Router { return quiet(NewRouting(g, o)).NewRouter(newDice()) }

// A step is how a packet has left a node.
type step struct {
	node int
	Hop
	course Course
}

// walk returns the steps from one host to another, with those over both hosts' links.
func walk(t testing.TB, r *Router, src, dst int) (path []step) {
	g := r.Graph()
	var c Course
	layers, _ := r.Layers()
	for node, in := src, 0; node != dst; {
		hop := r.Next(node, in, dst, &c)
		path = append(path, step{node, hop, c})
		if hop.Port == NoPort || g.Link(node, hop.Port).Failed || hop.Layer >= layers || len(path)-2 > r.Longest() || node < g.Hosts() && len(path) > 1 {
			t.Fatalf("from %d to %d in %d layers and %d links at most: %v", src, dst, layers, r.Longest(), path)
		}
		node, in = g.Peer(node, hop.Port)
	}
	return path
}

func eachPair(g *Graph, do func(src, dst int)) {
	for dst := range g.Hosts() {
		for src := range g.Hosts() {
			if src != dst {
				do(src, dst)
			}
		}
	}
}

// eachGraph runs a test on each shape: whole, with failed links, and read from a file.
func eachGraph(t *testing.T, test func(t *testing.T, g *Graph)) {
	for _, c := range shapes {
		whole, damaged := must(c.build()), must(c.build())
		if err := damaged.FailAtRandom((whole.Links()-whole.Hosts()-whole.Switches()+3)/4, 1); err != nil {
			t.Fatal(c.name, err)
		}
		for i, g := range []*Graph{whole, damaged, readText(t, written(whole.WriteEdges))} {
			t.Run(c.name+[]string{"", ", damaged", ", file"}[i], func(t *testing.T) { test(t, g) })
		}
	}
	t.Run("hosts with two links", func(t *testing.T) {
		test(t, readText(t, "hosts a b c d\na s\na t\nb t\nb t\nc u\nc w\nd v\ns t\nt u\nu v\nv w\nw s"))
	})
}

func TestFailuresChangeOnlyTheRoutesThatCrossedThem(t *testing.T) {
	for _, c := range shapes {
		whole, damaged := must(c.build()), must(c.build())
		if damaged.FailAtRandom(2, 1) != nil {
			continue // it has no links to spare
		}
		before, after, changed := route(whole, Options{}), route(damaged, Options{}), 0
		eachPair(whole, func(src, dst int) {
			was, is := walk(t, before, src, dst), walk(t, after, src, dst)
			if slices.ContainsFunc(was, func(s step) bool { return damaged.Link(s.node, s.Port).Failed }) {
				changed++
			} else if !slices.Equal(was, is) {
				t.Fatalf("%s: %v has become %v", c.name, was, is)
			}
		})
		if changed == 0 {
			t.Errorf("%s: no route crossed a failed link", c.name)
		}
	}
}

func TestMinimalPathsAreShortest(t *testing.T) {
	eachGraph(t, func(t *testing.T, g *Graph) {
		if _, slim := g.regular.(*slimFly); g.failed > 0 && g.Group(g.Hosts()) >= 0 && !slim {
			return // what follows a bypass keeps to one global link, even where more would be shorter
		}
		for _, algorithm := range []Algorithm{Minimal, Multipath, Adaptive} {
			r := route(g, Options{Algorithm: algorithm})
			_, isDragonfly := r.paths.(*dragonfly)
			for dst := range g.Hosts() {
				for src, links := range linksTo(g, dst)[:g.Hosts()] {
					path, levels := walk(t, r, src, dst), ""
					for _, s := range path {
						levels += fmt.Sprint(g.Link(s.node, s.Port).Level)
					}
					// A dragonfly's is local, global, local, or a part of that.
					if isDragonfly && !strings.Contains("121", strings.Trim(levels, "0")) || !isDragonfly && len(path) != links {
						t.Fatalf("algorithm %d takes %v from %d to %d, and the shortest path has %d links", algorithm, path, src, dst, links)
					}
				}
			}
		}
	})
}

// The walk itself checks Longest, the layers' number and the failed links.
func TestEveryAlgorithmArrivesAsExpected(t *testing.T) {
	eachGraph(t, func(t *testing.T, g *Graph) {
		for _, o := range []Options{
			{Algorithm: UpDown}, {Algorithm: Adaptive, IsolateAdapted: true}, {Algorithm: Valiant}, {Algorithm: Valiant, Layers: 1},
			{Algorithm: UGAL, Detour: NoTurnaround}, {Algorithm: PAR}, {Algorithm: PAR, Detour: Neighbour},
		} {
			r := route(g, o)
			if src, dst, found := r.Unreachable(); found {
				t.Fatalf("%+v: %d does not reach %d", o, src, dst)
			}
			if _, needed := r.Layers(); o.Algorithm == UpDown && needed != 1 {
				t.Errorf("up*/down* needs %d layers", needed)
			}
			eachPair(g, func(src, dst int) {
				path := walk(t, r, src, dst)
				for i, s := range path[1:] {
					if before := path[i].course; before.leg >= toIntermediate && r.Expect(s.node, dst, before) != s.Port {
						t.Fatalf("%+v: step %d of %v is not the one expected", o, i+1, path)
					}
				}
			})
		}
	})
}

func TestLeastIsTheLeast(t *testing.T) {
	eachGraph(t, func(t *testing.T, g *Graph) {
		for _, delays := range [][]unit.Time{{0, 5, 5, 5}, {0, 1, 50, 7}, {0, 5, 7, 7}, {0, 50, 1, 7}} {
			g.SetLinks(func(l Link) Link { l.Delay = delays[l.Level]; return l })
			r := route(g, Options{Algorithm: Valiant})
			for dst := range g.Hosts() {
				links, least := linksTo(g, dst), costsTo(g, dst, func(l Link) int { return int(l.Delay) })
				for node := g.Hosts(); node < len(links); node++ {
					if hops, delay := r.Least(node, dst); hops != links[node]-1 || int(delay) != least[node] {
						t.Fatalf("delays %v, from %d to %d: got %d links and %d, want %d and %d", delays, node, dst, hops, delay, links[node]-1, least[node])
					}
				}
			}
		}
	})
}

func TestDModKRoutesEveryShiftWithoutSharingALink(t *testing.T) {
	for _, g := range []*Graph{must(KAryNTree(4, 3)), must(FatTree(8, 3, 4))} {
		r := route(g, Options{})
		for shift := 1; shift < g.Hosts(); shift++ {
			used := map[step]bool{}
			for src := range g.Hosts() {
				for _, s := range walk(t, r, src, (src+shift)%g.Hosts()) {
					s.course = (Course{})
					if used[s] {
						t.Fatalf("shift %d puts two flows on %v", shift, s)
					}
					used[s] = true
				}
			}
		}
	}
}

func TestTreeSwitchOffersExactlyTheShortestPaths(t *testing.T) {
	eachGraph(t, func(t *testing.T, g *Graph) {
		for dst := range g.Hosts() {
			links := linksTo(g, dst)
			for node := g.Hosts(); node < len(links); node++ {
				s, ok := g.TreeSwitch(node)
				if !ok {
					return
				}
				place := dst
				if places := g.TreePlaces(); places != nil {
					place = int(places[dst])
				}
				first, count := s.Toward(place)
				for port := range g.Ports(node) {
					if peer, _ := g.Peer(node, port); (port >= first && port < first+count) != (links[peer] < links[node]) {
						t.Fatalf("from %d to %d, %d ports from %d are offered, which is wrong for %d", node, dst, count, first, port)
					}
				}
			}
		}
	})
}

func TestRestrictedAdaptivity(t *testing.T) {
	const k = 4
	g := must(KAryNTree(k, 3))
	for _, c := range []struct {
		o    Options
		most [2]int // ports to one destination, at levels 1 and 2
	}{
		{Options{}, [2]int{k, k}},
		{Options{Subset: 2}, [2]int{k / 2, k / 2}},
		{Options{Subset: k}, [2]int{1, 1}},
		{Options{Stage: 1}, [2]int{k, 1}},
		{Options{Stage: 2, Subset: 2}, [2]int{1, k / 2}},
	} {
		c.o.Algorithm = Adaptive
		r, used, most := route(g, c.o), map[[2]int]map[int]bool{}, [3]int{}
		eachPair(g, func(src, dst int) {
			for _, s := range walk(t, r, src, dst)[1:] {
				key, level := [2]int{s.node, dst}, g.Level(s.node)-1
				if digit := dst / []int{1, k, k * k}[level] % k; (s.Port-digit)%max(c.o.Subset, 1) != 0 {
					t.Fatalf("%+v: %v is outside the subset of D-mod-K's port %d", c.o, s, digit)
				}
				if used[key] == nil {
					used[key] = map[int]bool{}
				}
				used[key][s.Port] = true
				most[level] = max(most[level], len(used[key]))
			}
		})
		if [2]int(most[:]) != c.most {
			t.Errorf("%+v: a destination uses up to %v ports, want %v", c.o, most, c.most)
		}
	}
}

func TestAdaptedPacketsAloneTakeTheReservedLayer(t *testing.T) {
	g := must(KAryNTree(3, 3))
	r := route(g, Options{Algorithm: Adaptive, IsolateAdapted: true})
	eachPair(g, func(src, dst int) {
		path, diversions := walk(t, r, src, dst), 0
		for _, s := range path[:len(path)-1] {
			if s.Port != r.Port(s.node, dst) {
				diversions++
			}
			if s.Layer != diversions || s.course.Adapted() != (diversions == 1) {
				t.Fatalf("after %d diversions: %v", diversions, path)
			}
		}
	})
}

// loaded draws a given number first, and then at random.
type loaded struct {
	dice
	first *int
}

func (l loaded) Draw(n int) int {
	if first := *l.first; first >= 0 {
		*l.first = -1
		return first % n
	}
	return l.IntN(n)
}

func TestSlimFlyDetours(t *testing.T) {
	g := must(SlimFly(5, 1))
	for _, c := range []struct {
		detour                   Detour
		eighths, longest, layers int
	}{{AnyDetour, 1, 4, 4}, {NoTurnaround, 0, 4, 4}, {Neighbour, -1, 3, 3}} {
		first, turns, longest := 0, 0, 0
		r := quiet(NewRouting(g, Options{Algorithm: Valiant, Detour: c.detour})).NewRouter(loaded{newDice(), &first})
		eachPair(g, func(src, dst int) {
			for stop := range g.Hosts() {
				first = stop
				if stop == src || stop == dst {
					continue
				}
				path := walk(t, r, src, dst)
				longest = max(longest, len(path)-2)
				for i := range path[2:] {
					if path[i].node == path[i+2].node {
						turns++
						break
					}
				}
			}
		})
		if _, layers := r.Layers(); c.eighths >= 0 && 8*turns != c.eighths*50*49*48 || longest != c.longest || layers != c.layers {
			t.Errorf("%+v: %d paths turn around, the longest has %d links, and there are %d layers", c, turns, longest, layers)
		}
	}
}

func TestDragonflyDetoursCrossAThirdGroup(t *testing.T) {
	g := must(Dragonfly(9, 4, 2, 2))
	r := route(g, Options{Algorithm: Valiant})
	if _, layers := r.Layers(); layers != 3 {
		t.Errorf("got %d layers, want 3", layers)
	}
	eachPair(g, func(src, dst int) {
		var groups []int
		for _, s := range walk(t, r, src, dst)[1:] {
			groups = append(groups, g.Group(s.node))
		}
		if near := src/8 == dst/8; near && len(groups) > 2 || !near && len(slices.Compact(groups)) != 3 {
			t.Fatalf("from %d to %d through groups %v", src, dst, groups)
		}
	})
}

func TestUnreachable(t *testing.T) {
	fail := func(g *Graph, ends ...[2]int) *Graph {
		for _, end := range ends {
			g.Fail(end[0], end[1])
		}
		return g
	}
	for name, g := range map[string]*Graph{
		"a host's link":  fail(must(LeafSpine(2, 2, 2)), [2]int{3, 0}),
		"all hosts'":     fail(must(SingleSwitch(2)), [2]int{0, 0}, [2]int{1, 0}),
		"a leaf's links": fail(must(LeafSpine(3, 2, 2)), [2]int{7, 2}, [2]int{7, 3}),
		"two islands":    readText(t, "a s\nb s\nc t\nd t"),
	} {
		for _, algorithm := range []Algorithm{Minimal, UpDown, Multipath, Adaptive, Valiant, PAR} {
			r := route(g, Options{Algorithm: algorithm})
			if src, dst, found := r.Unreachable(); !found || linksTo(g, dst)[src] >= 0 || r.Next(src, 0, dst, &Course{}).Port != NoPort {
				t.Errorf("%s, algorithm %d: got %d, %d, %v", name, algorithm, src, dst, found)
			}
			eachPair(g, func(src, dst int) {
				if linksTo(g, dst)[src] >= 0 {
					walk(t, r, src, dst)
				}
			})
		}
	}
}

// A switch that is cut off must not be the root of the others.
func TestUpDownWithASwitchCutOff(t *testing.T) {
	for seed := range int64(20) {
		g := must(Torus([]int{4, 4}, 1))
		if err := g.FailAtRandom(10, seed); err != nil {
			t.Fatal(err)
		}
		g = readText(t, written(g.WriteEdges)+"x y\n")
		r := route(g, Options{Algorithm: UpDown})
		eachPair(g, func(src, dst int) { walk(t, r, src, dst) })
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	eachGraph(t, func(t *testing.T, g *Graph) {
		for _, algorithm := range []Algorithm{Minimal, Adaptive, PAR} {
			r, dst := route(g, Options{Algorithm: algorithm, Detour: NoTurnaround}), g.Hosts()-1
			var c Course
			if n := testing.AllocsPerRun(20, func() {
				c = Course{}
				for node, in := 0, 0; node != dst; {
					node, in = g.Peer(node, r.Next(node, in, dst, &c).Port)
				}
			}); n > 0 {
				t.Errorf("algorithm %d allocates %v times a path", algorithm, n)
			}
		}
	})
}

// BenchmarkReady builds and routes over 100,000 hosts, and follows a path from each.
func BenchmarkReady(b *testing.B) {
	for _, c := range []struct {
		name      string
		build     func() (*Graph, error)
		algorithm Algorithm
	}{
		{"fat-tree", func() (*Graph, error) { return FatTree(74, 3, 37) }, Minimal},
		{"dragonfly", func() (*Graph, error) { return Dragonfly(297, 26, 13, 13) }, UGAL},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				g := must(c.build())
				r := route(g, Options{Algorithm: c.algorithm})
				for src := range g.Hosts() {
					dst, course := (src+g.Hosts()/2)%g.Hosts(), Course{}
					node, in := g.Peer(src, 0)
					r.Least(node, dst)
					for node != dst {
						node, in = g.Peer(node, r.Next(node, in, dst, &course).Port)
					}
				}
			}
		})
	}
}
