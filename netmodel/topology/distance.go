package topology

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// breadthFirst searches the switches over the links that work, starting from the nodes in queue. It fills hops, by
// switch, with the distance or -1, and returns the nodes that it has reached, nearest first.
func (g *Graph) breadthFirst(queue []int32, hops []int32) []int32 {
	for i := range hops {
		hops[i] = -1
	}
	for _, node := range queue {
		hops[int(node)-g.hosts] = 0
	}
	for i := 0; i < len(queue); i++ {
		next := hops[int(queue[i])-g.hosts] + 1
		for _, e := range g.endsOf(int(queue[i])) {
			if g.leadsToSwitch(e) && hops[int(e.node)-g.hosts] < 0 {
				hops[int(e.node)-g.hosts], queue = next, append(queue, e.node)
			}
		}
	}
	return queue
}

// A site is a set of hosts that are attached to the same switches, and so have the same paths up to the last link.
// Routes are searched once for each site.
type site struct {
	switches []int32 // as nodes, in rising order
	widths   []width // of the fastest link to each of them; all 0 if the routes do not depend on them
	hosts    int     // how many
}

// key returns a string that is the same only for sites with the same links.
func (s *site) key() string {
	var key []byte
	for i, node := range s.switches {
		key = binary.LittleEndian.AppendUint64(key, uint64(node)<<16|uint64(s.widths[i]))
	}
	return string(key)
}

// sites groups the hosts, and returns the index of each host's site. w may be nil.
func (g *Graph) sites(w widths) (sites []site, of []int32) {
	of = make([]int32, g.hosts)
	found := map[string]int32{}
	var (
		ends []end
		own  site
	)
	for host := range of {
		ends = append(ends[:0], g.endsOf(host)...)
		slices.SortFunc(ends, func(a, b end) int { return cmp.Or(int(a.node-b.node), cmp.Compare(w.of(b), w.of(a))) })
		own.switches, own.widths = own.switches[:0], own.widths[:0]
		for _, e := range ends {
			if g.leadsToSwitch(e) && !slices.Contains(own.switches, e.node) {
				own.switches, own.widths = append(own.switches, e.node), append(own.widths, w.of(e))
			}
		}
		key := own.key()
		i, ok := found[key]
		if !ok {
			i, found[key] = int32(len(sites)), int32(len(sites))
			sites = append(sites, site{switches: slices.Clone(own.switches), widths: slices.Clone(own.widths)})
		}
		of[host] = i
		sites[i].hosts++
	}
	return sites, of
}

// cabledPairs counts, for each source and destination site, the pairs of hosts that a working cable joins.
func (g *Graph) cabledPairs(siteOf []int32) map[[2]int]int {
	pairs, lastPeer := map[[2]int]int{}, make([]int, g.hosts)
	for host, site := range siteOf {
		for _, e := range g.endsOf(host) {
			if int(e.node) < g.hosts && g.works(e) && lastPeer[e.node] != host+1 {
				lastPeer[e.node] = host + 1
				pairs[[2]int{int(site), int(siteOf[e.node])}]++
			}
		}
	}
	return pairs
}

// Diameter returns the most links between switches on a shortest path between two hosts that have a path. In a large
// regular topology without failures, it measures only from the first host.
func (g *Graph) Diameter() int {
	const quickSteps = 1 << 27
	sites, siteOf := g.sites(nil)
	sources, cabled := sites, g.cabledPairs(siteOf)
	if g.regular != nil && g.failed == 0 && len(sites)*len(g.ends) > quickSteps {
		sources = sites[:1]
	}
	var queue []int32
	hops, diameter := make([]int32, g.Switches()), int32(0)
	for i, from := range sources {
		queue = g.breadthFirst(append(queue[:0], from.switches...), hops)
		for j, to := range sites {
			nearest := int32(-1)
			for _, node := range to.switches {
				if h := hops[int(node)-g.hosts]; nearest < 0 || h >= 0 && h < nearest {
					nearest = h
				}
			}
			if nearest > diameter && cabled[[2]int{i, j}] < from.hosts*to.hosts {
				diameter = nearest
			}
		}
	}
	return int(diameter)
}
