package graphfile

import "slices"

// joinDirections makes one cable of two edges that are its two directions. That is certain of opposite arcs in a
// directed graph, and of edges that name the same two ports. Other opposite edges are joined only if every edge has
// its opposite, since a repeated edge is otherwise a parallel cable.
func (b *builder) joinDirections() {
	type route struct {
		ends  [2]int
		ports [2]string
	}
	// Only a pair of nodes that has edges in both directions needs a closer look.
	isListed := make(map[[2]int32]bool, len(b.edges))
	for _, e := range b.edges {
		isListed[[2]int32{int32(e.ends[0]), int32(e.ends[1])}] = true
	}
	var pairs [][2]int // the indices of an edge and of its later opposite
	waiting := map[route][]int{}
	for i, e := range b.edges {
		if !isListed[[2]int32{int32(e.ends[1]), int32(e.ends[0])}] {
			continue
		}
		back := route{[2]int{e.ends[1], e.ends[0]}, [2]string{e.ports[1], e.ports[0]}}
		if opposites := waiting[back]; len(opposites) > 0 {
			pairs, waiting[back] = append(pairs, [2]int{opposites[0], i}), opposites[1:]
		} else {
			waiting[route{e.ends, e.ports}] = append(waiting[route{e.ends, e.ports}], i)
		}
	}
	for _, pair := range pairs {
		first, second := &b.edges[pair[0]], &b.edges[pair[1]]
		switch {
		case first.isDirected && second.isDirected, first.ports[0] != "" && first.ports[1] != "":
		case 2*len(pairs) == len(b.edges):
			b.Warn("every cable is listed in both directions, and is taken once: "+
				"write parallel cables in the same direction", b.place(*second))
		default:
			b.Warn("some cables are listed in both directions, and are taken as two parallel ones: "+
				"list each cable once, and parallel ones in the same direction", b.place(*second))
			continue
		}
		b.join(first, second)
	}
	b.edges = slices.DeleteFunc(b.edges, func(e edge) bool { return e.ends[0] < 0 })
}

// join gives first what is known of both edges, and marks second as gone.
func (b *builder) join(first, second *edge) {
	if min(first.rate(), second.rate()) > 0 && first.rate() != second.rate() ||
		min(first.delay(), second.delay()) >= 0 && first.delay() != second.delay() {
		b.Warn("the two directions of some cables differ, and the lower rate and the longer delay are taken",
			b.place(*second))
	}
	if rate := second.rate(); rate > 0 && (first.rate() == 0 || rate < first.rate()) {
		first.named.Rate = rate
	}
	first.named.Delay = max(first.delay(), second.delay())
	b.nodes[second.ends[0]].degree--
	b.nodes[second.ends[1]].degree--
	second.ends[0] = -1
}
