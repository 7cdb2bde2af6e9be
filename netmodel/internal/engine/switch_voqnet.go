package engine

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A vlBinding is a lane's service to one destination, under voqnet with fewer lanes than hosts. Few
// destinations have packets at a port at once, so each can still have a queue and credits of its own.
type vlBinding struct {
	dst   int32
	bytes unit.Size // that have been given the lane, and whose credits are not back
}

func (s *shard) bindingOf(u *node, o *port, lane uint8) *vlBinding {
	return &u.vlBindings[int(o.index)*s.lanes+int(lane)]
}

// bindVL returns a destination's lane in a layer: the one that it has, or a free one. If there
// is neither, it shares one.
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
