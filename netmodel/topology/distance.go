package topology

import "slices"

// breadthFirst is a breadth-first search among the switches, from those in queue. It fills in hops, by
// switch, with -1 for those not reached, and returns the others in order.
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
		if g.works(e) && !slices.Contains(list, e.node) {
			list = append(list, e.node)
		}
	}
	return list
}

// A site is the hosts that have the same switches, and so the same paths up to the last link.
type site struct {
	switches []int32
	hosts    int
}

// sites also returns each host's.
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

// Diameter returns the most links between switches on a shortest path between two hosts, among
// those that have one. In a large regular topology without failures it looks only from the first host.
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
