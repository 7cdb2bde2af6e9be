package topology

import "slices"

// This file says which hosts reach each other, without computing a route. Hosts never forward, so two hosts reach each
// other if a cable joins them, or if both have a link into the same connected part of the switches.

// findParts returns, by switch, the number of its connected part.
func (g *Graph) findParts() []int32 {
	parts := slices.Repeat([]int32{-1}, g.Switches())
	var queue []int32
	for first, count := 0, int32(0); first < len(parts); first++ {
		if parts[first] >= 0 {
			continue
		}
		parts[first], queue = count, append(queue[:0], int32(g.hosts+first))
		for i := 0; i < len(queue); i++ {
			for _, e := range g.endsOf(int(queue[i])) {
				if g.leadsToSwitch(e) && parts[int(e.node)-g.hosts] < 0 {
					parts[int(e.node)-g.hosts], queue = count, append(queue, e.node)
				}
			}
		}
		count++
	}
	return parts
}

// A reach knows which hosts of a graph have a path between them.
type reach struct {
	graph  *Graph
	siteOf []int32   // by host
	partOf []int32   // by switch
	parts  [][]int32 // by site: the parts that its switches are in, in rising order
}

func newReach(g *Graph, sites []site, siteOf []int32) reach {
	r := reach{graph: g, siteOf: siteOf, partOf: g.findParts(), parts: make([][]int32, len(sites))}
	for i, site := range sites {
		for _, node := range site.switches {
			r.parts[i] = append(r.parts[i], r.partOf[int(node)-g.hosts])
		}
		slices.Sort(r.parts[i])
		r.parts[i] = slices.Compact(r.parts[i])
	}
	return r
}

func (r *reach) isInPart(site int, part int32) bool {
	_, found := slices.BinarySearch(r.parts[site], part)
	return found
}

// sharePart reports whether switches join the hosts of two sites.
func (r *reach) sharePart(a, b int) bool {
	return slices.ContainsFunc(r.parts[a], func(part int32) bool { return r.isInPart(b, part) })
}

func (r *reach) reaches(src, dst int) bool {
	return r.sharePart(int(r.siteOf[src]), int(r.siteOf[dst])) || r.graph.isAttached(dst, src)
}

// onePartJoinsAll reports whether every host has a link into the same part, as in most fabrics.
func (r *reach) onePartJoinsAll() bool {
	return slices.ContainsFunc(r.parts[0], func(part int32) bool {
		for site := range r.parts {
			if !r.isInPart(site, part) {
				return false
			}
		}
		return true
	})
}

// findUnreachable returns two hosts that have no path between them, or nil.
func (r *reach) findUnreachable() *[2]int {
	if r.onePartJoinsAll() {
		return nil
	}
	hostsAt := make([][]int, len(r.parts))
	for host, site := range r.siteOf {
		hostsAt[site] = append(hostsAt[site], host)
	}
	cabledTo := make([]int, r.graph.nodes()) // by node: the last dst, plus 1, that has a working link to it
	for dst, site := range r.siteOf {
		cabledTo[dst] = dst + 1
		for _, e := range r.graph.endsOf(dst) {
			if r.graph.works(e) {
				cabledTo[e.node] = dst + 1
			}
		}
		for other, sources := range hostsAt {
			if r.sharePart(int(site), other) {
				continue
			}
			if i := slices.IndexFunc(sources, func(src int) bool { return cabledTo[src] != dst+1 }); i >= 0 {
				return &[2]int{sources[i], dst}
			}
		}
	}
	return nil
}

// Reaches reports whether a packet from host src arrives at host dst. A host reaches itself. Only forwarding tables
// can make the answer differ for the way back.
func (r *Routing) Reaches(src, dst int) bool {
	if r.unreachable == nil || src == dst {
		return true
	}
	switch p := r.paths.(type) {
	case *searched:
		return p.reaches(src, dst)
	case *forwardingTables:
		return p.reaches(src, dst)
	}
	return r.Port(src, dst) != NoPort
}

// Unreachable returns two hosts between which there is no route, if there are any.
func (r *Routing) Unreachable() (src, dst int, found bool) {
	if r.unreachable == nil {
		return 0, 0, false
	}
	return r.unreachable[0], r.unreachable[1], true
}
