package topology

import "slices"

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

// switchesOf appends the switches that a host has a working link to, each once.
func (g *Graph) switchesOf(list []int32, host int) []int32 {
	for _, e := range g.endsOf(host) {
		if g.leadsToSwitch(e) && !slices.Contains(list, e.node) {
			list = append(list, e.node)
		}
	}
	return list
}

// A site is a set of hosts that are attached to the same switches, and so have the same paths up to the last link.
// Routes are searched once for each site.
type site struct {
	switches []int32 // as nodes, in rising order
	hosts    int     // how many
}

// sites groups the hosts, and returns the index of each host's site.
func (g *Graph) sites() (sites []site, of []int32) {
	of = make([]int32, g.hosts)
	found := map[string]int32{}
	var switches []int32
	for host := range of {
		switches = g.switchesOf(switches[:0], host)
		slices.Sort(switches)
		var key []byte
		for _, node := range switches {
			key = append(key, byte(node), byte(node>>8), byte(node>>16), byte(node>>24))
		}
		i, ok := found[string(key)]
		if !ok {
			i, sites = int32(len(sites)), append(sites, site{switches: slices.Clone(switches)})
			found[string(key)] = i
		}
		of[host] = i
		sites[i].hosts++
	}
	return sites, of
}

// Diameter returns the most links between switches on a shortest path between two hosts that have a path. In a large
// regular topology without failures, it measures only from the first host.
func (g *Graph) Diameter() int {
	const quickSteps = 1 << 27
	sites, _ := g.sites()
	sources := sites
	if g.regular != nil && g.failed == 0 && len(sites)*len(g.ends) > quickSteps {
		sources = sites[:1]
	}
	var queue []int32
	hops, diameter := make([]int32, g.Switches()), int32(0)
	for _, from := range sources {
		queue = g.breadthFirst(append(queue[:0], from.switches...), hops)
		for _, to := range sites {
			nearest := int32(-1)
			for _, node := range to.switches {
				if h := hops[int(node)-g.hosts]; nearest < 0 || h >= 0 && h < nearest {
					nearest = h
				}
			}
			diameter = max(diameter, nearest)
		}
	}
	return int(diameter)
}
