package queuing

import (
	"github.com/vefkit/vefkit/netmodel/topology"
)

// assignByRoute visits the usual route of every pair of hosts, destination by destination, and gives the pair the
// service level that visit returns. visit must not keep the route. A variant that calls this is perPair.
func (s *Scheme) assignByRoute(visit func(route []hop) (level int)) {
	hosts := s.graph.Hosts()
	levels := make([]uint8, hosts*hosts)
	var route []hop
	for dst := range hosts {
		for src := range hosts {
			route = s.usualRoute(route[:0], src, dst)
			if len(route) > 0 {
				levels[dst*hosts+src] = uint8(visit(route))
			}
		}
	}
	s.serviceLevel = func(src, dst int) int { return int(levels[dst*hosts+src]) }
}

// usualRoute appends to the empty route the hops of [topology.Routing.Port] from src to dst, without the last link,
// whose lane is fixed. The result is empty if the route does not arrive.
func (s *Scheme) usualRoute(route []hop, src, dst int) []hop {
	for node, in := src, 0; src != dst && len(route) <= s.graph.Switches(); {
		port := s.routes.Port(node, dst)
		if port == topology.NoPort {
			break
		}
		peer, peerPort := s.graph.Peer(node, port)
		if len(route) > 0 {
			route[len(route)-1].next = port
		}
		if peer == dst {
			return route
		} else if peer < s.graph.Hosts() {
			break
		}
		route = append(route, hop{Hop: topology.Hop{Port: port}, node: node, in: in, peer: peer, dst: dst})
		node, in = peer, peerPort
	}
	return route[:0]
}
