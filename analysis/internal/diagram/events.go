package diagram

import "image/color"

// eventPen draws the band that lies under a link which has events.
var eventPen = pen{color.NRGBA{255, 150, 150, 255}, 5, false}

// A changingGraph is a graph that knows which of its links have events.
type changingGraph struct {
	Graph
	ends map[[2]int]bool // by node and port
}

// WithEvents returns g for a picture that marks the links at the given ports. Their IDs count node by node.
func WithEvents(g Graph, portIDs map[int]bool) Graph {
	if len(portIDs) == 0 {
		return g
	}
	marked, id := changingGraph{g, map[[2]int]bool{}}, 0
	for node := range g.Hosts() + g.Switches() {
		for port := range g.Ports(node) {
			if portIDs[id] {
				marked.ends[[2]int{node, port}] = true
			}
			id++
		}
	}
	return marked
}

// linksWithEvents returns both ends of each link that [WithEvents] has marked.
func (f *fabric) linksWithEvents() map[[2]int]bool {
	g, _ := f.Graph.(changingGraph)
	return g.ends
}
