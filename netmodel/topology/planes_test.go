package topology

import (
	"slices"
	"testing"
)

// A packet must take the same ports and layers in its plane as it would in the original.
func TestEachPlaneRoutesAsTheOriginal(t *testing.T) {
	for _, c := range shapes {
		one := must(c.build())
		g := must(one.InPlanes(3))
		if g.Hosts() != one.Hosts() || g.Switches() != 3*one.Switches() || g.Links() != 3*one.Links() || g.Diameter() != c.diameter {
			t.Fatalf("%s has %d hosts, %d switches and %d links", c.name, g.Hosts(), g.Switches(), g.Links())
		}
		original, r, used := route(one, Options{}), route(g, Options{}), map[int]bool{}
		eachPair(g, func(src, dst int) {
			want, got := walk(t, original, src, dst)[1:], walk(t, r, src, dst)
			plane := got[0].Port
			for i := range want {
				want[i].node = g.Hosts() + (want[i].node-g.Hosts())*3 + plane
			}
			last := got[len(got)-1]
			if _, port := g.Peer(last.node, last.Port); !slices.Equal(got[1:], want) || port != plane {
				t.Fatalf("%s: %v to port %d, want %v", c.name, got, port, want)
			}
			used[plane] = true
		})
		if len(used) != 3 {
			t.Errorf("%s uses the planes %v", c.name, used)
		}
		for _, algorithm := range []Algorithm{Multipath, Valiant, PAR} {
			r := route(g, Options{Algorithm: algorithm})
			_, want := route(one, Options{Algorithm: algorithm}).Layers()
			if _, got := r.Layers(); got != want {
				t.Errorf("%s: algorithm %d needs %d layers, and %d in one plane", c.name, algorithm, got, want)
			}
			eachPair(g, func(src, dst int) { walk(t, r, src, dst) })
		}
	}
}

func TestAnotherPlaneStandsInForAFailedLink(t *testing.T) {
	g := must(must(FatTree(4, 2, 2)).InPlanes(2))
	g.Fail(3, 1)
	r := route(g, Options{})
	eachPair(g, func(src, dst int) { walk(t, r, src, dst) })
}

func TestSeparateRailsStaySoInPlanes(t *testing.T) {
	g := must(must(RailOnly(RailSizes{3, 2, 1, 1, 2, 4})).InPlanes(2))
	r := route(g, Options{Algorithm: Multipath})
	eachPair(g, func(src, dst int) {
		if want := src%3 == dst%3; r.Reaches(src, dst) != want || (r.Next(src, 0, dst, &Course{}).Port != NoPort) != want {
			t.Errorf("that %d reaches %d should be %v", src, dst, want)
		}
	})
}
