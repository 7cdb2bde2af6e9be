package engine

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file binds lanes to destinations on demand, for queues.scheme=voqnet with fewer lanes than hosts. Few
// destinations have packets at one port at once, so each can still have a queue and credits of its own.

// A vlBinding says which destination one lane of a port serves. The lane is free once it has no bytes and no packet
// waits for it.
type vlBinding struct {
	dst   int32     // a host
	bytes unit.Size // of the packets that have been given the lane, and whose credits are not back
}

func (s *shard) bindingOf(u *node, o *port, lane uint8) *vlBinding {
	return &u.vlBindings[int(o.index)*s.lanes+int(lane)]
}

// bindVL returns a destination's lane within a routing layer: the lane that is bound to it, or else a free lane, which
// it binds. If there is neither, the destination shares a lane.
func (s *shard) bindVL(u *node, o *port, layer int, dst int32, c topology.Course) uint8 {
	first, count := s.net.queues.Layer(layer, c)
	free := -1
	for lane := first + count - 1; lane >= first; lane-- {
		if l := s.bindingOf(u, o, uint8(lane)); l.bytes == 0 && o.waiting&(1<<lane) == 0 {
			free = lane
		} else if l.dst == dst {
			return uint8(lane)
		}
	}
	if free < 0 {
		return uint8(first + int(dst)%count)
	}
	s.bindingOf(u, o, uint8(free)).dst = dst
	return uint8(free)
}
