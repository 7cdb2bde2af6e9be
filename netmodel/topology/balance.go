package topology

import (
	"cmp"
	"math"
	"slices"
)

// A balancer spreads the routes between all pairs of hosts over the equal-cost paths of a search.
type balancer struct {
	*searched
	load    []float64 // by port: the routes through it, times its link's weight
	weights []float64 // by kind of link: in inverse proportion to its rate
	sources []float64 // by node: the hosts whose first switch it is

	// The other fields belong to the destination that is being routed.
	dst       int
	ports     []int16   // by switch: its row of the table
	nearFirst []int     // the switches' nodes, by rising distance from dst
	routes    []float64 // by node: the routes to dst that cross it
	cost      []float64 // by node: the sum of the loads along its path to dst
}

// balance gives each destination in turn the paths whose links have the fewest routes so far for their rate, as the
// SSSP routing of Hoefler, Schneider and Lumsdaine (2009) does. That sends all sources of a destination down one link,
// which is too coarse where hosts and links do not divide evenly. So balance then moves the routes of single switches
// while that evens out the links, in as many passes as the fabric's size allows.
func balance(s *searched, sites []site) portTable {
	const mostPasses, mostSteps = 8, 1 << 26
	b := &balancer{
		searched: s, load: make([]float64, len(s.ends)),
		sources: make([]float64, s.nodes()), routes: make([]float64, s.nodes()), cost: make([]float64, s.nodes()),
	}
	for _, kind := range s.linkKinds {
		b.weights = append(b.weights, (1<<40)/float64(max(kind.Rate, 1)))
	}
	for _, site := range sites {
		for _, node := range site.switches {
			b.sources[node] += float64(site.hosts) / float64(len(site.switches))
		}
	}
	table := make(portTable, s.hosts)
	for dst := range table {
		table[dst] = slices.Repeat([]int16{NoPort}, s.Switches())
		b.setDestination(dst, table[dst])
		b.choose()
	}
	for range min(mostPasses, mostSteps/s.hosts/len(s.ends)/max(s.mostHops, 1)) {
		moved := false
		for dst, ports := range table {
			b.setDestination(dst, ports)
			moved = b.improve() || moved
		}
		if !moved {
			break
		}
	}
	return table
}

func (b *balancer) setDestination(dst int, ports []int16) {
	if row := b.costs[b.siteOf[dst]]; dst == 0 || b.siteOf[dst] != b.siteOf[dst-1] {
		b.nearFirst = b.sortedSwitches(func(x, y int) int {
			return cmp.Or(cmp.Compare(row[x-b.hosts].hops, row[y-b.hosts].hops), x-y)
		})
	}
	b.dst, b.ports = dst, ports
}

func (b *balancer) portAt(node int) int { return int(b.ports[node-b.hosts]) }

// weigh returns the load that routes add to a port. The conversion rounds the product, so that no processor fuses it
// with a following sum and so chooses other routes.
func (b *balancer) weigh(routes float64, node, port int) float64 {
	return float64(routes * b.weights[b.end(node, port).kind])
}

// choose routes a destination for the first time.
func (b *balancer) choose() {
	for _, node := range b.nearFirst {
		b.cost[node] = math.Inf(1)
		for port, e := range b.endsOf(node) {
			total := b.load[b.portID(node, port)] + b.cost[e.node]
			if total < b.cost[node] && b.isNextHop(node, e, b.dst) {
				b.cost[node], b.ports[node-b.hosts] = total, int16(port)
			}
		}
	}
	b.countRoutes()
	for _, node := range b.nearFirst {
		if port := b.portAt(node); port != NoPort {
			b.load[b.portID(node, port)] += b.weigh(b.routes[node], node, port)
		}
	}
}

// countRoutes finds how many of the destination's routes cross each switch.
func (b *balancer) countRoutes() {
	copy(b.routes, b.sources)
	for _, node := range slices.Backward(b.nearFirst) {
		if port := b.portAt(node); port != NoPort {
			b.routes[b.end(node, port).node] += b.routes[node]
		}
	}
}

// improve gives each switch its cheapest port, and reports whether any routes have moved. It works outwards from the
// destination, so a move changes the counts only of switches that have had their turn.
func (b *balancer) improve() (moved bool) {
	const clearly = 1 - 1e-9 // a gain must be larger than the errors of rounding
	b.countRoutes()
	for _, node := range b.nearFirst {
		old, routes := b.portAt(node), b.routes[node]
		if old == NoPort {
			continue
		}
		b.add(-routes, node)
		best, least := old, b.price(routes, node, old)
		for port, e := range b.endsOf(node) {
			if port == old || !b.isNextHop(node, e, b.dst) {
				continue
			}
			if price := b.price(routes, node, port); price < least*clearly {
				best, least = port, price
			}
		}
		b.ports[node-b.hosts], moved = int16(best), moved || best != old && routes > 0
		b.add(routes, node)
	}
	return moved
}

// add puts routes on every link of the path from a switch, or takes them off if the number is negative.
func (b *balancer) add(routes float64, node int) {
	for ; node != b.dst; node = int(b.end(node, b.portAt(node)).node) {
		b.load[b.portID(node, b.portAt(node))] += b.weigh(routes, node, b.portAt(node))
	}
}

// price returns the cost, for each route, of sending some routes out of a switch's port. The cost is half the growth of
// the sum over all links of the squared load divided by the weight.
func (b *balancer) price(routes float64, node, port int) (sum float64) {
	for {
		sum += b.load[b.portID(node, port)] + b.weigh(routes/2, node, port)
		node = int(b.end(node, port).node)
		if node == b.dst {
			return sum
		}
		port = b.portAt(node)
	}
}
