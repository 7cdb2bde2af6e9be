package engine

// This file packs a packet's path into 32 bits, so that a switch can forward it without reading the packet.

// A route holds the outputs that a packet has yet to take, the next in its lowest packetRules.routeBits bits, under a
// leading 1. An arrivalEvent carries it as its cargo. A switch that finds it empty routes the packet itself, so a route
// may be left out, or stop short of the destination.
type route = uint32

// emptyRoute is the largest route without an output.
const emptyRoute route = 1

// routeVia returns the route with one output.
func (s *shard) routeVia(out int) route { return emptyRoute<<(s.routeBits%32) | route(out) }

// nextOutput returns the first output of a route that is not empty.
func (s *shard) nextOutput(r route) uint16 { return uint16(r & s.routeMask) }

// restOf returns a route without its first output.
func (s *shard) restOf(r route) route { return r >> (s.routeBits % 32) }

// findRoute returns as much as fits of the route from a host's port to another host. It reads nothing that changes
// during the run, so the switches may belong to other shards.
func (s *shard) findRoute(o *port, dst int32, flowHash uint32) (r route) {
	if !s.hasRoutes {
		return emptyRoute
	}
	var used uint8
	for ; !o.toHost && used+s.routeBits < 32; used += s.routeBits {
		out := s.net.route(o.peer, dst, flowHash)
		r, o = r|route(out)<<used, &o.peer.ports[out]
	}
	return r | emptyRoute<<used
}
