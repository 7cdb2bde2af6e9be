package topology

// This file lets a switch go round a link that has failed since the routes were computed.

// A Repairer knows the dead ports of the switch at which a [Router] is asked. It is exported only for netmodel's
// engine.
type Repairer interface {
	// IsDead reports whether the switch avoids a port.
	IsDead(port int) bool
	// Replace returns the one of some ports, all alive, that takes the place of a dead one. It must not keep the slice.
	Replace(ports []int) int
}

// RepairWith has the router replace a switch's dead port by an equal-cost one, in the layer that this needs. If there
// is none, the router keeps to the dead port. It is exported only for netmodel's engine.
func (r *Router) RepairWith(repairer Repairer) { r.repairer = repairer }

// Repaired returns the port that a switch takes towards host dst in place of the given one, which is that one unless
// it is dead. It is exported only for netmodel's engine.
func (r *Router) Repaired(node, port, dst int) int {
	if port == NoPort || node < r.graph.hosts || !r.repairer.IsDead(port) {
		return port
	}
	r.spare = r.paths.equalCostPorts(r.spare[:0], node, dst)
	alive := r.spare[:0]
	for _, other := range r.spare {
		if other != NoPort && !r.repairer.IsDead(other) {
			alive = append(alive, other)
		}
	}
	if len(alive) == 0 {
		return port
	}
	return r.repairer.Replace(alive)
}
