package topology

import (
	"math"
	"math/bits"
	"slices"
)

// A balancer spreads the routes between all pairs of hosts over the equal-cost paths of a search.
//
// It gives each destination in turn the paths whose links have the fewest routes so far for their rate, as the SSSP
// routing of Hoefler, Schneider and Lumsdaine (2009) does. That sends all sources of a destination down one link, which
// is too coarse where hosts and links do not divide evenly. So it then moves the routes of single switches while that
// evens out the links, in as many passes as the fabric's size allows.
type balancer struct {
	*searched
	load    []float64 // by port: the routes through it, times its link's weight
	weights []float64 // by kind of link: in inverse proportion to its rate

	stops   []stop    // by switch, and one more for the destination itself
	cost    []float64 // like stops: the sum of the loads along the path to the destination
	options []option  // by port; a switch's options take the places of its first ports

	dst       int              // the destination that is being routed, or -1
	row       *row             // that of its site
	nearFirst []int32          // the switches that reach it, by rising distance and then by number
	firstWith map[uint64]int32 // scratch for findTwins
}

// A stop is a switch's part in the routes to the destination.
type stop struct {
	first, count int32 // its options
	chosen       int32 // one of them, counting from first
	// twin is an earlier switch whose options lead to the same switches and have the same loads, so that it makes the
	// same choice, or -1. In a tree most switches have one.
	twin    int32
	sources float64 // its share of the hosts that it has a link to
	routes  float64 // those to the destination that cross it
	added   float64 // the load that they have put on the chosen port
}

// An option is a port that starts a best path.
type option struct {
	port int32 // its ID
	next int32 // the stop that it leads to
}

func newBalancer(s *searched) *balancer {
	b := &balancer{
		searched: s, load: make([]float64, len(s.ends)), options: make([]option, len(s.ends)),
		stops: make([]stop, s.Switches()+1), cost: make([]float64, s.Switches()+1),
		dst: -1, firstWith: map[uint64]int32{},
	}
	for _, kind := range s.linkKinds {
		b.weights = append(b.weights, (1<<40)/float64(max(kind.Rate, 1)))
	}
	for _, site := range s.sites {
		for _, node := range site.switches {
			b.stops[int(node)-s.hosts].sources += float64(site.hosts) / float64(len(site.switches))
		}
	}
	return b
}

// passes returns how often the routes may be improved once all have been chosen.
func (b *balancer) passes() int {
	const mostPasses, mostSteps = 8, 1 << 26
	return min(mostPasses, mostSteps/b.hosts/len(b.ends)/max(b.mostHops, 1))
}

// routeAll chooses and improves the routes to all destinations.
func (b *balancer) routeAll() portTable {
	table := make(portTable, b.hosts)
	for dst := range table {
		b.choose(dst)
		table[dst] = b.chosenPorts()
	}
	for range b.passes() {
		moved := false
		for dst, ports := range table {
			moved = b.improve(dst, ports) || moved
		}
		if !moved {
			break
		}
	}
	return table
}

// setDestination finds the options of each switch. Within a site only the last links differ, and successive sites
// mostly differ in a few switches.
func (b *balancer) setDestination(dst int) {
	before := b.row
	b.dst, b.row = dst, b.rowOf(b.siteOf[dst])
	if b.row != before {
		b.sortSwitches()
		stale := make([]bool, b.nodes())
		for sw, cost := range b.row.costs {
			if before == nil || cost != before.costs[sw] || b.widths != nil && b.row.widths[sw] != before.widths[sw] {
				stale[b.hosts+sw] = true
				for _, e := range b.endsOf(b.hosts + sw) {
					stale[e.node] = true
				}
			}
		}
		for _, sw := range b.nearFirst {
			b.stops[sw].twin = -1
			if stale[b.hosts+int(sw)] {
				b.findOptions(sw)
			}
		}
		if dst+1 < b.hosts && b.siteOf[dst+1] == b.siteOf[dst] { // for a single host, that would not repay
			b.findTwins()
		}
	}
	for i := 0; i < len(b.nearFirst) && b.row.costs[b.nearFirst[i]].hops == 0; i++ {
		b.findOptions(b.nearFirst[i])
	}
}

// sortSwitches fills in nearFirst by a counting sort.
func (b *balancer) sortSwitches() {
	starts := make([]int32, 1, 16) // by distance
	for _, cost := range b.row.costs {
		if cost.hops != unreached {
			for len(starts) <= int(cost.hops)+1 {
				starts = append(starts, 0)
			}
			starts[cost.hops+1]++
		}
	}
	for hops := range starts[1:] {
		starts[hops+1] += starts[hops]
	}
	count := int(starts[len(starts)-1])
	b.nearFirst = slices.Grow(b.nearFirst[:0], count)[:count]
	for sw, cost := range b.row.costs {
		if cost.hops != unreached {
			b.nearFirst[starts[cost.hops]] = int32(sw)
			starts[cost.hops]++
		}
	}
}

func (b *balancer) findOptions(sw int32) {
	node, s := b.hosts+int(sw), &b.stops[sw]
	s.first, s.count = b.firstPort[node], 0
	for port, e := range b.endsOf(node) {
		if !b.isNextHop(b.row, node, e, b.dst) {
			continue
		}
		next := e.node - int32(b.hosts)
		if next < 0 {
			next = int32(b.Switches())
		}
		b.options[s.first+s.count] = option{s.first + int32(port), next}
		s.count++
	}
}

func (b *balancer) optionsOf(s *stop) []option { return b.options[s.first:][:s.count] }
func (b *balancer) chosenOf(s *stop) option    { return b.options[s.first+s.chosen] }

// findTwins gives each switch its twin, if it has one. They stay twins for as long as they add the same loads.
func (b *balancer) findTwins() {
	isAlike := func(x, y option) bool { return x.next == y.next && b.load[x.port] == b.load[y.port] }
	clear(b.firstWith)
	for _, sw := range b.nearFirst {
		s := &b.stops[sw]
		if s.count < 2 || b.row.costs[sw].hops == 0 {
			continue
		}
		var hash uint64
		for _, o := range b.optionsOf(s) {
			hash = bits.RotateLeft64(hash, 7) + math.Float64bits(b.load[o.port]) + uint64(o.next)
		}
		first, found := b.firstWith[hash]
		if !found {
			b.firstWith[hash] = sw
		} else if slices.EqualFunc(b.optionsOf(s), b.optionsOf(&b.stops[first]), isAlike) {
			s.twin = first
		}
	}
}

// chosenPorts returns the destination's row of a [portTable].
func (b *balancer) chosenPorts() []int16 {
	ports := slices.Repeat([]int16{NoPort}, b.Switches())
	for _, sw := range b.nearFirst {
		ports[sw] = b.chosenPort(&b.stops[sw])
	}
	return ports
}

func (b *balancer) chosenPort(s *stop) int16 { return int16(b.chosenOf(s).port - s.first) }

// weigh returns the load that routes add to a port. The conversion rounds the product, so that no processor fuses it
// with a following sum and so chooses other routes.
func (b *balancer) weigh(routes float64, port int32) float64 {
	return float64(routes * b.weights[b.ends[port].kind])
}

// choose routes a destination for the first time.
func (b *balancer) choose(dst int) {
	b.setDestination(dst)
	load, cost, stops := b.load, b.cost, b.stops
	for _, sw := range b.nearFirst {
		s := &stops[sw]
		s.routes = s.sources
		if s.twin >= 0 {
			cost[sw], s.chosen = cost[s.twin], stops[s.twin].chosen
			continue
		}
		least, best := math.Inf(1), 0
		for i, o := range b.optionsOf(s) {
			if total := load[o.port] + cost[o.next]; total < least {
				least, best = total, i
			}
		}
		cost[sw], s.chosen = least, int32(best)
	}
	b.passOnRoutes()
	for _, sw := range b.nearFirst {
		s := &stops[sw]
		s.added = 0
		if s.routes > 0 {
			port := b.chosenOf(s).port
			s.added = b.weigh(s.routes, port)
			load[port] += s.added
		}
		if s.twin >= 0 && s.added != stops[s.twin].added {
			s.twin = -1
		}
	}
}

// passOnRoutes adds each stop's routes, which start as its sources, to the stops that they go on to.
func (b *balancer) passOnRoutes() {
	for i := len(b.nearFirst) - 1; i >= 0; i-- {
		if s := &b.stops[b.nearFirst[i]]; s.routes > 0 {
			b.stops[b.chosenOf(s).next].routes += s.routes
		}
	}
}

// improve gives each switch its cheapest port in a destination's row, and reports whether any routes have moved. It
// works outwards from the destination, so a move changes the counts only of switches that have had their turn.
func (b *balancer) improve(dst int, ports []int16) (moved bool) {
	const clearly = 1 - 1e-9 // a gain must be larger than the errors of rounding
	b.setDestination(dst)
	for _, sw := range b.nearFirst {
		s := &b.stops[sw]
		s.routes, s.chosen = s.sources, 0
		for b.chosenPort(s) != ports[sw] {
			s.chosen++
		}
	}
	b.passOnRoutes()
	for _, sw := range b.nearFirst {
		s := &b.stops[sw]
		b.add(-s.routes, sw)
		old, least := s.chosen, b.price(s.routes, b.chosenOf(s))
		for i, o := range b.optionsOf(s) {
			if int32(i) == old {
				continue
			}
			if price := b.price(s.routes, o); price < least*clearly {
				s.chosen, least = int32(i), price
			}
		}
		ports[sw], moved = b.chosenPort(s), moved || s.chosen != old && s.routes > 0
		b.add(s.routes, sw)
	}
	return moved
}

// add puts routes on every link of the path from a switch, or takes them off if the number is negative.
func (b *balancer) add(routes float64, sw int32) {
	for int(sw) < b.Switches() {
		o := b.chosenOf(&b.stops[sw])
		b.load[o.port] += b.weigh(routes, o.port)
		sw = o.next
	}
}

// price returns the cost, for each route, of sending some routes by an option. The cost is half the growth of the sum
// over all links of the squared load divided by the weight.
func (b *balancer) price(routes float64, o option) (sum float64) {
	for {
		sum += b.load[o.port] + b.weigh(routes/2, o.port)
		if int(o.next) == b.Switches() {
			return sum
		}
		o = b.chosenOf(&b.stops[o.next])
	}
}
