package topology

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// An order ranks the switches, so that each link leads up one way and down the other. Paths that go up and then down
// cannot deadlock, so a path takes the next layer wherever it turns from down to up.
type order struct {
	*Graph
	rank []int32 // by node: from 1 for the lowest switch, and 0 for a host
}

// newOrder ranks by level in a regular topology. In an irregular graph it ranks first by closeness, the sum of the
// distances to all hosts, which puts the spines on top even if they have a few hosts of their own.
func newOrder(g *Graph, sites []site) order {
	o, far := order{Graph: g, rank: make([]int32, g.nodes())}, make([]int64, g.nodes())
	if g.regular == nil {
		o.sweep(sites, func(node int, batch []site, reached uint64, cost routeCost) {
			var hosts int64
			for ; reached != 0; reached &= reached - 1 {
				hosts += int64(batch[bits.TrailingZeros64(reached)].hosts)
			}
			far[node] += int64(cost.hops) * hosts
		})
	}
	o.rankBy(func(a, b int) int { return cmp.Or(cmp.Compare(far[b], far[a]), g.Level(a)-g.Level(b), a-b) })
	return o
}

// sortedSwitches returns the nodes of all switches in the order of compare.
func (o *order) sortedSwitches(compare func(a, b int) int) []int {
	switches := make([]int, o.Switches())
	for i := range switches {
		switches[i] = o.hosts + i
	}
	slices.SortFunc(switches, compare)
	return switches
}

func (o *order) rankBy(compare func(a, b int) int) {
	rank := make([]int32, o.nodes())
	for i, node := range o.sortedSwitches(compare) {
		rank[node] = int32(i + 1)
	}
	o.rank = rank
}

func (o *order) byRank(a, b int) int { return int(o.rank[a] - o.rank[b]) }

// rankByDepth ranks the switches as up*/down* routing does, by their distance from a root, so that every other switch
// has a link up. The root of each connected part is its highest switch so far.
func (o *order) rankByDepth() {
	hops, depth := make([]int32, o.Switches()), slices.Repeat([]int32{-1}, o.nodes())
	for _, top := range slices.Backward(o.sortedSwitches(o.byRank)) {
		if depth[top] < 0 {
			for _, node := range o.breadthFirst([]int32{int32(top)}, hops) {
				depth[node] = hops[int(node)-o.hosts]
			}
		}
	}
	o.rankBy(func(a, b int) int { return cmp.Or(cmp.Compare(depth[b], depth[a]), o.byRank(a, b)) })
}

// layer returns the next layer if the hop turns from down to up, and otherwise keeps the layer.
func (o *order) layer(h hop) int {
	if here := o.rank[h.node]; h.underway && o.rank[o.end(h.node, h.in).node] > here && o.rank[h.peer] > here {
		return h.layer + 1
	}
	return h.layer
}

// A routeCost measures the route from a switch to a site. Fewer hops are better, and then a lower turnCode.
type routeCost struct {
	hops uint16 // links between switches, or unreached
	// turnCode is twice the route's turns from down to up, plus 1 if it starts upwards.
	turnCode uint16
}

const unreached = math.MaxUint16

// extend returns the cost of the route that leaves a switch by e and then follows a route of the cost next.
func (o *order) extend(node int, e end, next routeCost) routeCost {
	if o.rank[e.node] > o.rank[node] {
		return routeCost{next.hops + 1, next.turnCode | 1}
	}
	return routeCost{next.hops + 1, next.turnCode + next.turnCode%2}
}

// sweepSites is how many sites a sweep searches from at once: the bits of a word.
const sweepSites = 64

// sweep finds the cost of the best route from every switch to every site that it reaches, and keeps none. It searches
// breadth first from a batch of sites at once, with a bit for each. visit is told for which sites of a batch a switch
// has a cost.
func (o *order) sweep(sites []site, visit func(node int, batch []site, reached uint64, cost routeCost)) {
	type arrival struct {
		node     int32
		turnCode uint16
		sites    uint64
	}
	var (
		near, next []arrival // of two successive distances, by rising turnCode
		touched    []int32   // the switches that have bits in found
	)
	seen, found := make([]uint64, o.nodes()), make([]uint64, o.nodes())
	reach := func(node int32, sites uint64) {
		if found[node] == 0 {
			touched = append(touched, node)
		}
		found[node], seen[node] = found[node]|sites, seen[node]|sites
	}
	for batch := range slices.Chunk(sites, sweepSites) {
		settle := func(cost routeCost) {
			for _, node := range touched {
				visit(int(node), batch, found[node], cost)
				next, found[node] = append(next, arrival{node, cost.turnCode, found[node]}), 0
			}
			touched = touched[:0]
		}
		clear(seen[o.hosts:])
		for i, site := range batch {
			for _, node := range site.switches {
				reach(node, 1<<i)
			}
		}
		settle(routeCost{})
		for hops := uint16(1); len(next) > 0; hops++ {
			near, next = next, near[:0]
			// A link keeps a turnCode or adds 1. The lower codes go first, so that each site gets its lowest.
			for rest, code := near, near[0].turnCode; len(rest) > 0; code++ {
				for i := 0; i < len(rest) && rest[i].turnCode <= code; i++ {
					a := rest[i]
					for _, e := range o.endsOf(int(a.node)) {
						fresh := a.sites &^ seen[e.node]
						if fresh != 0 && o.leadsToSwitch(e) && (o.rank[a.node] > o.rank[e.node]) == (code%2 == 1) {
							reach(e.node, fresh)
						}
					}
				}
				settle(routeCost{hops, code})
				for len(rest) > 0 && rest[0].turnCode < code {
					rest = rest[1:]
				}
			}
		}
	}
}
