package topology

import "testing"

func TestHostsOfOneRailAndSegmentShareALeaf(t *testing.T) {
	for _, build := range []func(RailSizes) (*Graph, error){RailOptimised, RailOnly} {
		g := must(build(RailSizes{Rails: 3, Servers: 4, Segments: 2, Levels: 2, Uplinks: 4, Radix: 8}))
		eachPair(g, func(a, b int) {
			leafA, _ := g.Peer(a, 0)
			leafB, _ := g.Peer(b, 0)
			if want := a%3 == b%3 && a/12 == b/12; (leafA == leafB) != want {
				t.Fatalf("hosts %d and %d are on the nodes %d and %d", a, b, leafA, leafB)
			}
		})
	}
}

// Parallel links must be told apart on the way down too, or flows would meet there.
func TestDModKRoutesEveryShiftOnRailsWithoutSharingALink(t *testing.T) {
	for _, sizes := range []RailSizes{{2, 4, 2, 2, 4, 8}, {4, 8, 1, 2, 8, 16}, {2, 4, 4, 3, 4, 8}, {2, 4, 1, 3, 4, 8}} {
		g := must(RailOptimised(sizes))
		r := route(g, Options{})
		for shift := 1; shift < g.Hosts(); shift++ {
			used := map[[2]int]bool{}
			for src := range g.Hosts() {
				for _, s := range walk(t, r, src, (src+shift)%g.Hosts()) {
					if used[[2]int{s.node, s.Port}] {
						t.Fatalf("%+v: shift %d puts two flows on %v", sizes, shift, s)
					}
					used[[2]int{s.node, s.Port}] = true
				}
			}
		}
	}
}

func TestSeparateRailsReachOnlyThemselves(t *testing.T) {
	for _, sizes := range []RailSizes{{3, 5, 1, 1, 5, 8}, {2, 4, 3, 2, 4, 8}, {2, 2, 4, 3, 2, 4}} {
		for failures := range min(sizes.Levels, 2) {
			g := must(RailOnly(sizes))
			must(0, g.FailAtRandom(2*failures, 1))
			for _, algorithm := range []Algorithm{Minimal, UpDown, Multipath, Adaptive} {
				r := route(g, Options{Algorithm: algorithm})
				if src, dst, found := r.Unreachable(); !found || src%sizes.Rails == dst%sizes.Rails {
					t.Errorf("%+v: %d and %d are given as out of reach: %v", sizes, src, dst, found)
				}
				eachPair(g, func(src, dst int) {
					leaf, _ := g.Peer(src, 0)
					want := src%sizes.Rails == dst%sizes.Rails
					if r.Reaches(src, dst) != want || (r.Next(leaf, 0, dst, &Course{}).Port != NoPort) != want {
						t.Fatalf("%+v: that %d reaches %d should be %v", sizes, src, dst, want)
					}
					if want && len(walk(t, r, src, dst)) != linksTo(g, dst)[src] {
						t.Fatalf("%+v: %v is no shortest path", sizes, walk(t, r, src, dst))
					}
				})
			}
		}
	}
}
