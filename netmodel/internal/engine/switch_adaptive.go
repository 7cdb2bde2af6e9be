package engine

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has the adaptive routings' choice among a packet's possible hops. The algorithms are our interpretations;
// docs/routing.md gives the rules.

// A choosePolicy returns the index of the hop that a packet takes, judging by the load on the switch's outputs. hops[0]
// is the hop of minimal routing.
type choosePolicy func(s *shard, u *node, p *packet, hops []topology.Hop) int

// outputLoad returns the bytes that are ahead of a packet at an output: those that wait for the port or are leaving it,
// and those that the next switch holds of the given lanes, beyond what an unhindered link has in flight.
func (s *shard) outputLoad(u *node, out, firstLane, lanes int, now unit.Time) unit.Size {
	o := &u.ports[out]
	laneBuffer := s.net.zoneAhead(o).laneBuffer
	var beyond unit.Size
	for _, l := range u.lanes[out*s.lanes+firstLane:][:lanes] {
		beyond += max(laneBuffer-l.credits, 0) // a pause counts as a full buffer
	}
	load := o.queued + max(beyond-o.link.CreditRoundTrip, 0)
	if left := o.freeAt - now; left > 0 {
		load += 1 + unit.Size(float64(left)/float64(o.link.FullTime)*float64(o.link.FullWire))
	}
	return load
}

// portLoad returns the load of a hop's output over all ordinary lanes.
func (s *shard) portLoad(u *node, p *packet, h topology.Hop) unit.Size {
	return s.outputLoad(u, h.Port, 0, s.plan.ordinary, p.ready)
}

// laneLoad returns the load of the lane that the packet would take on a hop, and that lane. With dynamicVLs, it returns
// the load of all the lanes that the packet could be bound to, and the first of them.
func (s *shard) laneLoad(u *node, p *packet, h topology.Hop) (load unit.Size, lane int) {
	lane, lanes := s.net.queues.Layer(h.Layer, p.course)
	if !s.dynamicVLs {
		lane, lanes = s.net.queues.Lane(int(u.id), int(p.in), h, int(p.dst), p.course), 1
	}
	return s.outputLoad(u, h.Port, lane, lanes, p.ready), lane
}

// leastLoaded returns the index and the load of the least loaded hop. It breaks ties at random.
func leastLoaded(u *node, hops []topology.Hop, load func(topology.Hop) unit.Size) (best int, least unit.Size) {
	ties := 0
	for i, h := range hops {
		switch l := load(h); {
		case i == 0 || l < least:
			best, least, ties = i, l, 1
		case l == least:
			ties++
			if u.random.Below(ties) == 0 {
				best = i
			}
		}
	}
	return best, least
}

// chooseRestricted is routing.algorithm=adaptive. It keeps to the minimal hop until that hop's load is over
// adaptive.threshold, and then takes any less loaded hop until the load has fallen to adaptive.release.
func chooseRestricted(s *shard, u *node, p *packet, hops []topology.Hop) int {
	usual, lane := s.laneLoad(u, p, hops[0])
	c, avoided := &s.net.config.Adaptive, &u.ports[hops[0].Port].extra.avoidedLanes
	if usual <= c.Threshold && (*avoided&(1<<lane) == 0 || c.Release == 0 || usual <= c.Release) {
		*avoided = avoided.without(lane)
		return 0
	}
	*avoided |= 1 << lane
	best, least := leastLoaded(u, hops[1:], func(h topology.Hop) unit.Size {
		load, _ := s.laneLoad(u, p, h)
		return load
	})
	if least < usual {
		return 1 + best
	}
	return 0
}

// chooseInGroup is InfiniBand's adaptive routing, in which no port of a group is preferred.
func chooseInGroup(s *shard, u *node, p *packet, hops []topology.Hop) int {
	best, _ := leastLoaded(u, hops, func(h topology.Hop) unit.Size { return s.portLoad(u, p, h) })
	return best
}

// chooseUGAL chooses between the minimal hop and one detour, whose path it takes to be twice as long.
func chooseUGAL(s *shard, u *node, p *packet, hops []topology.Hop) int {
	if s.portLoad(u, p, hops[0]) <= 2*s.portLoad(u, p, hops[1])+s.net.config.Routing.Bias {
		return 0
	}
	return 1
}
