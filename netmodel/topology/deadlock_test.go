package topology

import (
	"slices"
	"testing"
)

// A channel is a layer of a link, in one direction.
type channel struct {
	node int
	Hop
}

// hasCycle reports whether channels can wait for each other in a ring (Dally and Seitz, 1987). It
// takes so many paths between each pair of hosts.
func hasCycle(t *testing.T, r *Router, tries int) bool {
	next, waiting := map[channel][]channel{}, map[channel]int{}
	eachPair(r.Graph(), func(src, dst int) {
		for range tries {
			path := walk(t, r, src, dst)
			for i := 2; i < len(path)-1; i++ {
				if from, to := (channel{path[i-1].node, path[i-1].Hop}), (channel{path[i].node, path[i].Hop}); !slices.Contains(next[from], to) {
					next[from] = append(next[from], to)
					waiting[to]++
				}
			}
		}
	})
	var free []channel
	for c := range next {
		if waiting[c] == 0 {
			free = append(free, c)
		}
	}
	for ; len(free) > 0; free = free[1:] {
		for _, c := range next[free[0]] {
			waiting[c]--
			if waiting[c] == 0 {
				free = append(free, c)
				delete(waiting, c)
			}
		}
	}
	return len(waiting) > 0
}

func TestNoAlgorithmHasADependencyCycle(t *testing.T) {
	eachGraph(t, func(t *testing.T, g *Graph) {
		for _, o := range []Options{
			{}, {Algorithm: UpDown}, {Algorithm: Multipath}, {Algorithm: Adaptive}, {Algorithm: Adaptive, IsolateAdapted: true},
			{Algorithm: Valiant}, {Algorithm: UGAL, Detour: NoTurnaround}, {Algorithm: UGAL, Detour: Neighbour},
			{Algorithm: PAR}, {Algorithm: PAR, Detour: Neighbour},
		} {
			if hasCycle(t, route(g, o), 1+4000/g.Hosts()/g.Hosts()) {
				t.Errorf("%+v can deadlock", o)
			}
		}
	})
}

func TestOneLayerIsTooFewWhereMoreAreAskedFor(t *testing.T) {
	for i, g := range []*Graph{must(Torus([]int{5}, 1)), must(Dragonfly(9, 4, 2, 2)), must(SlimFly(5, 1))} {
		if !hasCycle(t, route(g, Options{Layers: 1}), 1) {
			t.Errorf("graph %d has no cycle", i)
		}
	}
}
