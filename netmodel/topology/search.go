package topology

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump"
)

// maxEntries bounds the entries, by destination and switch, of the tables that routing computes or reads.
const maxEntries = dump.MaxRoutes

// An order ranks the switches, so that each link leads up one way and down the other. Paths that go up and then down
// cannot deadlock, so a path takes the next layer wherever it turns from down to up.
type order struct {
	*Graph
	rank []int32 // by node: from 1 for the lowest switch, and 0 for a host
}

// newOrder ranks by level in a regular topology. In an irregular graph it ranks first by closeness, the sum of the
// distances to all hosts, which puts the spines on top even if they have a few hosts of their own.
func newOrder(g *Graph, sites []site) order {
	far, hops := make([]int64, g.nodes()), make([]int32, g.Switches())
	var queue []int32
	for i := 0; g.regular == nil && i < len(sites); i++ {
		queue = g.breadthFirst(append(queue[:0], sites[i].switches...), hops)
		for _, node := range queue {
			far[node] += int64(hops[int(node)-g.hosts]) * int64(sites[i].hosts)
		}
	}
	o := order{Graph: g}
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

// searched holds the [paths] of any graph: the shortest ones, and among those the ones with the fewest turns from down
// to up, which need the fewest layers.
type searched struct {
	order
	reach
	costs           [][]routeCost // by site and switch
	mostHops, turns int           // the most of any route between hosts
	chosen          portTable     // the balanced usual ports; nil in a regular topology, which prefers its own
}

// search finds the paths of a graph. If upDown is set, it allows no turn from down to up, and so may take longer paths.
func search(g *Graph, upDown bool) (*searched, error) {
	sites, siteOf := g.sites()
	destinations := len(sites)
	if g.regular == nil {
		destinations = g.hosts
	}
	if destinations*g.Switches() > maxEntries || g.Switches() >= unreached {
		return nil, fmt.Errorf("its %d switches and %d destinations need over %d table entries",
			g.Switches(), destinations, maxEntries)
	}
	s := &searched{order: newOrder(g, sites), reach: newReach(g, sites, siteOf)}
	s.costs = make([][]routeCost, len(sites))
	s.searchAll(sites, nil)
	if upDown && s.turns > 0 {
		s.rankByDepth()
		s.searchAll(sites, s.sortedSwitches(s.byRank))
	}
	if g.regular == nil {
		s.chosen = balance(s, sites)
	}
	return s, nil
}

// searchAll fills in costs by a breadth-first search from each site. If upDown holds the switches in rising rank, it
// finds only paths without a turn from down to up.
func (s *searched) searchAll(sites []site, upDown []int) {
	s.mostHops, s.turns = 0, 0
	var queue []int32
	for i, site := range sites {
		row := slices.Repeat([]routeCost{{hops: unreached}}, s.Switches())
		for _, node := range site.switches {
			row[int(node)-s.hosts] = routeCost{}
		}
		queue = append(queue[:0], site.switches...)
		for next := 0; next < len(queue); next++ {
			near := queue[next]
			here := row[int(near)-s.hosts]
			for _, e := range s.endsOf(int(near)) {
				if !s.leadsToSwitch(e) {
					continue
				}
				known := &row[int(e.node)-s.hosts]
				if known.hops <= here.hops {
					continue
				}
				switch found := s.extend(int(e.node), end{node: near}, here); {
				case upDown != nil && found.turnCode > 0:
				case known.hops == unreached:
					*known, queue = found, append(queue, e.node)
				default:
					known.turnCode = min(known.turnCode, found.turnCode)
				}
			}
		}
		for _, node := range slices.Backward(upDown) { // a switch that cannot come straight down goes up
			if row[node-s.hosts].hops == unreached {
				row[node-s.hosts] = s.upwards(node, row)
			}
		}
		s.costs[i] = row
		for _, source := range sites {
			for _, node := range source.switches {
				if r := row[int(node)-s.hosts]; r.hops != unreached {
					s.mostHops, s.turns = max(s.mostHops, int(r.hops)), max(s.turns, int(r.turnCode/2))
				}
			}
		}
	}
}

// upwards returns the cost of a switch's shortest route that starts upwards, given the costs of the higher switches.
func (s *searched) upwards(node int, row []routeCost) routeCost {
	best := routeCost{hops: unreached}
	for _, e := range s.endsOf(node) {
		leadsUp := s.leadsToSwitch(e) && s.rank[e.node] > s.rank[node]
		if leadsUp && int(row[int(e.node)-s.hosts].hops)+1 < int(best.hops) {
			best = s.extend(node, e, row[int(e.node)-s.hosts])
		}
	}
	return best
}

func (s *searched) layers() int  { return s.turns + 1 }
func (s *searched) longest() int { return s.mostHops }

// isNextHop reports whether the port e of a switch starts one of its best paths to host dst.
func (s *searched) isNextHop(node int, e end, dst int) bool {
	if int(e.node) < s.hosts || !s.works(e) {
		return int(e.node) == dst && s.works(e)
	}
	row := s.costs[s.siteOf[dst]]
	next := row[int(e.node)-s.hosts]
	return next.hops != unreached && s.extend(node, e, next) == row[node-s.hosts]
}

// equalCostPorts gives a host its cables to dst, or else the ports to those of its switches that are nearest to dst.
func (s *searched) equalCostPorts(ports []int, node, dst int) []int {
	row, first, nearest := s.costs[s.siteOf[dst]], len(ports), unreached-1
	for port, e := range s.endsOf(node) {
		if node >= s.hosts {
			if s.isNextHop(node, e, dst) {
				ports = append(ports, port)
			}
			continue
		}
		hops := unreached
		if s.leadsToSwitch(e) {
			hops = int(row[int(e.node)-s.hosts].hops)
		} else if int(e.node) == dst && s.works(e) {
			hops = -1
		}
		if hops < nearest {
			ports, nearest = ports[:first], hops
		}
		if hops == nearest {
			ports = append(ports, port)
		}
	}
	return ports
}

// port keeps to a regular topology's own port, where that still starts a best path.
func (s *searched) port(node, dst int) int {
	switch {
	case node < s.hosts:
	case s.chosen != nil:
		return s.chosen.port(node-s.hosts, dst)
	default:
		if port := s.regular.port(node, dst); s.isNextHop(node, *s.end(node, port), dst) {
			return port
		}
	}
	var room [64]int
	ports := s.equalCostPorts(room[:0], node, dst)
	if len(ports) == 0 {
		return NoPort
	}
	return ports[(node+dst)%len(ports)]
}
