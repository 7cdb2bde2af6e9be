package queuing

import "slices"

func init() {
	Variants.Add("path2sl", Variant{build: buildPath2SL, needsUsualPath: true, perPair: true})
}

// buildPath2SL is our interpretation of Path2SL (Maglione-Mathey et al., 2019): each route in turn takes the lane in
// which it meets the fewest other destinations, summed over its links.
func buildPath2SL(s *Scheme) error {
	// A lane counts the destinations that are routed through it. last is the newest of them, plus 1.
	type lane struct{ destinations, last int32 }
	lanes := make([][]lane, s.graph.Hosts()+s.graph.Switches())
	for node := range lanes {
		lanes[node] = make([]lane, s.graph.Ports(node)*s.count)
	}
	others := make([]int32, s.count)
	s.assignByRoute(func(route []hop) int {
		clear(others)
		own := int32(route[0].dst + 1)
		for _, h := range route {
			for level, l := range lanes[h.node][h.Port*s.count:][:s.count] {
				others[level] += l.destinations
				if l.last == own {
					others[level]--
				}
			}
		}
		level := slices.Index(others, slices.Min(others))
		for _, h := range route {
			if l := &lanes[h.node][h.Port*s.count+level]; l.last != own {
				*l = lane{l.destinations + 1, own}
			}
		}
		return level
	})
	return nil
}
