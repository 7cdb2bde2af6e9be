package topology

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/vefkit/vefkit/netmodel/internal/dump"
)

// maxEntries bounds the entries, by destination and switch, of the tables that routing computes or reads.
const maxEntries = dump.MaxRoutes

// searched holds the [paths] of any graph: the shortest ones, and among those the ones with the fewest turns from down
// to up, which need the fewest layers. Where the graph has [widths], the fastest paths come before the shortest.
//
// The routes to a site are searched when they are first needed, and do not depend on when that is.
type searched struct {
	order
	reach
	widths widths
	sites  []site
	// upDown is nil unless paths may not turn from down to up. It then holds the switches in rising rank.
	upDown []int

	rows            []atomic.Pointer[row] // by site
	mostHops, turns int                   // the most of any route between hosts
	usual           *usualPorts           // nil in a regular topology, which prefers its own
}

// A row describes the best routes to one site, by switch.
type row struct {
	costs  []routeCost
	widths []width // of each route's slowest link; nil if the graph has no widths
}

// search finds the paths of a graph. If upDown is set, it allows no turn from down to up, and so may take longer paths.
func search(g *Graph, upDown bool) (*searched, error) {
	widths := g.findWidths()
	sites, siteOf := g.sites(widths)
	destinations := len(sites)
	if g.regular == nil {
		destinations = g.hosts
	}
	if destinations*g.Switches() > maxEntries || g.Switches() >= unreached {
		return nil, fmt.Errorf("its %d switches and %d destinations need over %d table entries",
			g.Switches(), destinations, maxEntries)
	}
	s := &searched{
		order: newOrder(g, sites), reach: newReach(g, sites, siteOf), widths: widths, sites: sites,
		rows: make([]atomic.Pointer[row], len(sites)),
	}
	s.measure()
	if upDown && s.turns > 0 {
		if widths == nil {
			s.rankByDepth()
		} else {
			s.rankByWidestTree()
		}
		s.upDown = s.sortedSwitches(s.byRank)
		s.measure()
	}
	if g.regular == nil {
		s.usual = newUsualPorts(s)
	}
	return s, nil
}

// measure sets mostHops and turns from the routes to all sites, since the layers and the derived settings must not
// depend on which hosts a job uses.
func (s *searched) measure() {
	s.mostHops, s.turns = 0, 0
	hasHosts := make([]bool, s.nodes())
	for _, site := range s.sites {
		for _, node := range site.switches {
			hasHosts[node] = true
		}
	}
	note := func(node int, cost routeCost) {
		if hasHosts[node] && cost.hops != unreached {
			s.mostHops, s.turns = max(s.mostHops, int(cost.hops)), max(s.turns, int(cost.turnCode/2))
		}
	}
	noteRow := func(r *row) {
		for sw, cost := range r.costs {
			note(s.hosts+sw, cost)
		}
	}
	var plain []site // those whose routes are simply the shortest
	switch {
	case s.widths != nil:
		narrowest := s.narrowestByPart()
		for _, piece := range s.splitByPart() {
			first := piece.widths[0]
			isEven := slices.Max(piece.widths) == first && slices.Min(piece.widths) == first
			if s.upDown == nil && isEven && first <= narrowest[s.partOf[int(piece.switches[0])-s.hosts]] {
				plain = append(plain, piece)
			} else {
				noteRow(s.searchWidest(piece))
			}
		}
	case s.upDown != nil:
		for site := range s.sites {
			noteRow(s.rowOf(int32(site)))
		}
	default:
		plain = s.sites
	}
	s.sweep(plain, func(node int, _ []site, _ uint64, cost routeCost) { note(node, cost) })
}

// rowOf returns the routes to a site. Two threads may both search for them, and find the same.
func (s *searched) rowOf(site int32) *row {
	if s.rows[site].Load() == nil {
		switch {
		case s.widths != nil:
			s.rows[site].CompareAndSwap(nil, s.searchWidest(s.sites[site]))
		case s.upDown != nil:
			s.rows[site].CompareAndSwap(nil, s.searchUpDown(s.sites[site]))
		default:
			s.searchBatch(int(site) / sweepSites * sweepSites)
		}
	}
	return s.rows[site].Load()
}

func (s *searched) unreachedCosts() []routeCost {
	return slices.Repeat([]routeCost{{hops: unreached}}, s.Switches())
}

// searchBatch finds the shortest routes to a site and to those after it that cost a sweep no more.
func (s *searched) searchBatch(first int) {
	rows := make([]row, min(sweepSites, len(s.sites)-first))
	for i := range rows {
		rows[i].costs = s.unreachedCosts()
	}
	s.sweep(s.sites[first:][:len(rows)], func(node int, _ []site, reached uint64, cost routeCost) {
		for ; reached != 0; reached &= reached - 1 {
			rows[bits.TrailingZeros64(reached)].costs[node-s.hosts] = cost
		}
	})
	for i := range rows {
		s.rows[first+i].CompareAndSwap(nil, &rows[i])
	}
}

// searchUpDown finds the routes to a site that have no turn from down to up. It searches breadth first for the switches
// that can come straight down, and the others go up.
func (s *searched) searchUpDown(site site) *row {
	costs := s.unreachedCosts()
	for _, node := range site.switches {
		costs[int(node)-s.hosts] = routeCost{}
	}
	for queue := slices.Clone(site.switches); len(queue) > 0; queue = queue[1:] {
		near := int(queue[0])
		for _, e := range s.endsOf(near) {
			if s.leadsToSwitch(e) && s.rank[e.node] > s.rank[near] && costs[int(e.node)-s.hosts].hops == unreached {
				costs[int(e.node)-s.hosts], queue = routeCost{hops: costs[near-s.hosts].hops + 1}, append(queue, e.node)
			}
		}
	}
	for _, node := range slices.Backward(s.upDown) {
		if costs[node-s.hosts].hops == unreached {
			costs[node-s.hosts] = s.upwards(node, costs)
		}
	}
	return &row{costs: costs}
}

// upwards returns the cost of a switch's shortest route that starts upwards, given the costs of the higher switches.
func (s *searched) upwards(node int, costs []routeCost) routeCost {
	best := routeCost{hops: unreached}
	for _, e := range s.endsOf(node) {
		leadsUp := s.leadsToSwitch(e) && s.rank[e.node] > s.rank[node]
		if leadsUp && int(costs[int(e.node)-s.hosts].hops)+1 < int(best.hops) {
			best = s.extend(node, e, costs[int(e.node)-s.hosts])
		}
	}
	return best
}

func (s *searched) layers() int  { return s.turns + 1 }
func (s *searched) longest() int { return s.mostHops }

// isNextHop reports whether the port e of a switch starts one of its best paths to host dst, whose site has the row r.
func (s *searched) isNextHop(r *row, node int, e end, dst int) bool {
	sw, peer := node-s.hosts, int(e.node)-s.hosts
	if peer < 0 {
		return int(e.node) == dst && s.works(e) && (r.widths == nil || s.widths[e.kind] == r.widths[sw])
	}
	next := r.costs[peer]
	return next.hops != unreached && s.extend(node, e, next) == r.costs[sw] && s.works(e) &&
		(r.widths == nil || min(s.widths[e.kind], r.widths[peer]) == r.widths[sw])
}

func (s *searched) equalCostPorts(ports []int, node, dst int) []int {
	r := s.rowOf(s.siteOf[dst])
	if node < s.hosts {
		return s.hostPorts(ports, r, node, dst)
	}
	for port, e := range s.endsOf(node) {
		if s.isNextHop(r, node, e, dst) {
			ports = append(ports, port)
		}
	}
	return ports
}

// hostPorts appends the ports of a host that start its fastest paths to dst, and of those the shortest.
func (s *searched) hostPorts(ports []int, r *row, host, dst int) []int {
	first, widest, fewest := len(ports), width(0), unreached
	for port, e := range s.endsOf(host) {
		w, switches := s.widths.of(e), 0
		switch sw := int(e.node) - s.hosts; {
		case int(e.node) == dst && s.works(e):
		case !s.leadsToSwitch(e) || r.costs[sw].hops == unreached:
			continue
		default:
			switches = 1 + int(r.costs[sw].hops)
			if r.widths != nil {
				w = min(w, r.widths[sw])
			}
		}
		if w > widest || w == widest && switches < fewest {
			ports, widest, fewest = ports[:first], w, switches
		}
		if w == widest && switches == fewest {
			ports = append(ports, port)
		}
	}
	return ports
}

// port keeps to a regular topology's own port, where that still starts a best path.
func (s *searched) port(node, dst int) int {
	switch {
	case node < s.hosts:
	case s.usual != nil:
		return int(s.usual.to(dst)[node-s.hosts])
	default:
		port := s.regular.port(node, dst)
		if port != NoPort && s.isNextHop(s.rowOf(s.siteOf[dst]), node, *s.end(node, port), dst) {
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
