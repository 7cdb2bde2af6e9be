package topology

import (
	"container/heap"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file routes the graphs in which a host has several ports and the links differ in rate. Such a graph often holds
// networks for different ends, such as NVLink, a data fabric and a management switch, and their lengths say nothing
// about which to use. So every node takes the widest paths, those whose slowest link is fastest, and among them the
// shortest.
//
// A link of a region is narrower than one of the same rate outside, in any graph, so that routes keep out of a region
// that they do not need.

// A width orders the links of a graph, from 1 for the narrowest: by the class of their rate, and then by whether they
// are outside the regions. That of a path is its narrowest link's. Nearly equal rates are one class, so that a slightly
// slower link neither causes a detour nor idles a rail.
type width uint16

const maxWidth width = math.MaxUint16

// widths holds the width of each kind of link. It is nil if the routes do not depend on them.
type widths []width

func (w widths) of(e end) width {
	if w == nil {
		return 0
	}
	return w[e.kind]
}

// HasMultihomedHosts reports whether some host has several ports.
func (g *Graph) HasMultihomedHosts() bool {
	for host := range g.hosts {
		if g.Ports(host) > 1 {
			return true
		}
	}
	return false
}

func (g *Graph) findWidths() widths {
	var tops []unit.Rate // nil if the rates play no part
	if g.HasMultihomedHosts() {
		var rates []unit.Rate
		for _, kind := range g.linkKinds {
			rates = append(rates, kind.Rate)
		}
		slices.Sort(rates)
		tops = classTops(slices.Compact(rates))
	}
	if len(tops) < 2 && !g.hasRegions {
		return nil
	}
	w := make(widths, len(g.linkKinds))
	for i, kind := range g.linkKinds {
		class, _ := slices.BinarySearch(tops, kind.Rate)
		w[i] = width(min(1+2*class, int(maxWidth)-1))
		if kind.Region == 0 {
			w[i]++
		}
	}
	return w
}

// classTops divides rising rates into classes, and returns the highest rate of each. It cuts at the largest step until
// no class has a rate under nearlyAsFast of its highest.
func classTops(rates []unit.Rate) []unit.Rate {
	// At about 1/√2, sharing two paths evenly gains as much as a flow loses by taking the slower.
	const nearlyAsFast = 0.7
	// Steps under this count as equal, and are cut in the middle. That bounds the classes, and the work, where a file
	// has thousands of different rates.
	const leastStep = 1.01
	last := len(rates) - 1
	if float64(rates[0]) >= nearlyAsFast*float64(rates[last]) {
		return []unit.Rate{rates[last]}
	}
	cut, largest := len(rates)/2, leastStep
	for i := 1; i <= last; i++ {
		if step := float64(rates[i]) / float64(rates[i-1]); step > largest {
			cut, largest = i, step
		}
	}
	return append(classTops(rates[:cut]), classTops(rates[cut:])...)
}

// A frontier is a heap of the switches that a search has reached. Each item has the order of its route in the upper 48
// bits, and the switch in the rest.
type frontier []uint64

func (f frontier) Len() int           { return len(f) }
func (f frontier) Less(i, j int) bool { return f[i] < f[j] }
func (f frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(item any)     { *f = append(*f, item.(uint64)) }

func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

// frontierItem orders a switch by falling width, and then by two more numbers, rising.
func frontierItem(w width, second, third uint16, sw int) uint64 {
	return uint64(^w)<<48 | uint64(second)<<32 | uint64(third)<<16 | uint64(sw)
}

// searchWidest is Dijkstra's search from a site. Under up*/down*, a switch that can come straight down at its full
// width does so even if that is longer, since the switches above it may have no other way.
func (s *searched) searchWidest(site site) *row {
	r := &row{s.unreachedCosts(), make([]width, s.Switches())}
	best := slices.Repeat([]uint64{math.MaxUint64}, s.Switches())
	var reached frontier
	offer := func(sw int, w width, cost routeCost) {
		item := frontierItem(w, cost.hops, cost.turnCode, sw)
		if s.upDown != nil {
			item = frontierItem(w, cost.turnCode, cost.hops, sw)
		}
		if item < best[sw] && (s.upDown == nil || cost.turnCode < 2) {
			best[sw], r.widths[sw], r.costs[sw] = item, w, cost
			heap.Push(&reached, item)
		}
	}
	for i, node := range site.switches {
		offer(int(node)-s.hosts, site.widths[i], routeCost{})
	}
	for len(reached) > 0 {
		item := heap.Pop(&reached).(uint64)
		sw := int(uint16(item))
		if item != best[sw] {
			continue
		}
		for _, e := range s.endsOf(s.hosts + sw) {
			if peer := int(e.node) - s.hosts; s.leadsToSwitch(e) && best[peer] > item {
				cost := s.extend(int(e.node), end{node: int32(s.hosts + sw)}, r.costs[sw])
				offer(peer, min(r.widths[sw], s.widths[e.kind]), cost)
			}
		}
	}
	return r
}

// rankByWidestTree is [order.rankByDepth] for a graph with widths. It ranks the switches as Prim's algorithm adds them
// to a spanning tree of the fastest links. That tree has a widest path between any two, which goes up and then down.
func (s *searched) rankByWidestTree() {
	byRank, rank := s.sortedSwitches(s.byRank), make([]int32, s.nodes())
	slices.Reverse(byRank)
	next := int32(len(byRank))
	for place := range byRank { // the root of each connected part is its highest switch so far
		for reached := (frontier{frontierItem(0, 0, 0, place)}); len(reached) > 0; {
			item := heap.Pop(&reached).(uint64)
			node, depth := byRank[uint16(item)], uint16(item>>32)
			if rank[node] != 0 {
				continue
			}
			rank[node], next = next, next-1
			for _, e := range s.endsOf(node) {
				if s.leadsToSwitch(e) && rank[e.node] == 0 {
					heap.Push(&reached, frontierItem(s.widths[e.kind], depth+1, 0, len(byRank)-int(s.rank[e.node])))
				}
			}
		}
	}
	s.rank = rank
}

// splitByPart returns the distinct pieces that the sites have in each connected part. Where every host is a site of
// its own, as on rails, there are far fewer of those.
func (s *searched) splitByPart() (pieces []site) {
	known := map[string]bool{}
	for i, whole := range s.sites {
		for _, part := range s.parts[i] {
			var piece site
			for j, node := range whole.switches {
				if s.partOf[int(node)-s.hosts] == part {
					piece.switches, piece.widths = append(piece.switches, node), append(piece.widths, whole.widths[j])
				}
			}
			if key := piece.key(); !known[key] {
				known[key], pieces = true, append(pieces, piece)
			}
		}
	}
	return pieces
}

// narrowestByPart returns the least width of a link between the switches of each connected part.
func (s *searched) narrowestByPart() []width {
	narrowest := slices.Repeat([]width{maxWidth}, s.Switches())
	for sw, part := range s.partOf {
		for _, e := range s.endsOf(s.hosts + sw) {
			if s.leadsToSwitch(e) {
				narrowest[part] = min(narrowest[part], s.widths[e.kind])
			}
		}
	}
	return narrowest
}

// isAsWide reports whether a detour from a switch by way of host via is as wide as the switch's own route to dst. Its
// first leg decides, since the second could at worst come back the same way. via must be reachable.
func (r *Routing) isAsWide(node, via, dst int) bool {
	s, ok := r.paths.(*searched)
	if !ok || s.widths == nil {
		return true
	}
	for need := s.rowOf(s.siteOf[dst]).widths[node-s.hosts]; !s.isAttached(node, via); {
		e := s.end(node, s.port(node, via))
		if s.widths[e.kind] < need {
			return false
		}
		node = int(e.node)
	}
	return true
}

// LeastRate returns a rate under which no route between hosts uses a link, or 0 if it knows of none. It is exported
// only for netmodel, which must not derive its settings from a management network that carries nothing.
func (r *Routing) LeastRate() (least unit.Rate) {
	s, ok := r.paths.(*searched)
	if !ok || s.widths == nil {
		return 0
	}
	var bound width // at which all hosts reach one switch, and so each other
	for _, hub := range s.sites[0].switches {
		toHub, narrowest := s.searchWidest(site{switches: []int32{hub}, widths: []width{maxWidth}}), maxWidth
		for _, site := range s.sites {
			var widest width
			for i, node := range site.switches {
				widest = max(widest, min(site.widths[i], toHub.widths[int(node)-s.hosts]))
			}
			narrowest = min(narrowest, widest)
		}
		bound = max(bound, narrowest)
	}
	for kind, w := range s.widths {
		if rate := s.linkKinds[kind].Rate; bound > 0 && w >= bound && (least == 0 || rate < least) {
			least = rate
		}
	}
	return least
}
