package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file takes a packet from its arrival at a switch to the queue in which it waits.

// packetArrived routes a packet that has become ready in a switch, and puts it in its queue. If it is alone, as the
// only event of its instant that needs arbitration, and nothing stands in its way, it leaves at once: arbitration would
// come to the same.
func (s *shard) packetArrived(u *node, e *sim.Event, alone bool) {
	if e.Cargo <= emptyRoute {
		e.Cargo = s.routePacket(u, e)
		if e.Cargo == emptyRoute {
			return
		}
	}
	if u.kind == outputQueuedNode {
		if alone {
			s.admitAny(u, e)
		} else {
			s.deferTied(e)
		}
		return
	}
	if s.singleFIFOs {
		s.reachFIFO(u, e, alone)
		return
	}
	id, p := packetOf(e), s.takeIn(e)
	out := int(p.out)
	if !s.creditOnly {
		if u.kind == hierarchicalNode {
			s.enterHierarchy(u, id, e.At)
			return
		}
		if p.kind == dataPacket && !s.admitAtInput(u, id, e.At) {
			return
		}
		alone = alone && !s.scheduled // an arbiter must see every packet
	}
	o := &u.ports[out]
	s.addQueued(o, unit.Size(p.wire))

	requester := int32(e.Port()*s.lanes + e.Lane())
	index := int32(out)*u.stride + requester
	if !s.push(&u.queues[index], id) {
		return
	}
	if reader := u.reader(index, e.At); reader != nil {
		u.wakeWhenFree(reader)
		return
	}
	if lane := &u.lanes[out*s.lanes+int(p.lane)]; alone && o.waiting == 0 && o.freeAt <= e.At && u.allocator == nil &&
		o.canSend(lane, unit.Size(p.wire)) {
		s.forward(u, o, lane, requester, e.At)
		return
	}
	s.request(u, requester, p)
}

// takeIn returns the packet of an arrival that has been routed, and writes into it where and since when it waits.
func (s *shard) takeIn(e *sim.Event) *packet {
	p := &s.packets[packetOf(e)]
	p.in, p.inLane, p.ready, p.next = uint16(e.Port()), uint8(e.Lane()), e.At, 0
	p.out, p.route = s.nextOutput(e.Cargo), s.restOf(e.Cargo)
	if s.plan.congesting > 0 && s.treeFastPath && p.kind == dataPacket {
		p.lane = 0 // the one ordinary lane, even if it came in a congesting one
	}
	return p
}

// admitAtInput applies flow control, isolation and marking to data in an input-queued switch. It reports whether the
// packet has still to be queued, which it has not if it was dropped or the isolator has queued it.
func (s *shard) admitAtInput(u *node, id int32, now unit.Time) bool {
	p := &s.packets[id]
	o := &u.ports[p.out]
	if u.buffer.rulesAt(p.in).flow != credits && !s.reserveIngress(u, p, now) {
		s.drop(o, id, model.DropFull, now)
		return false
	}
	if u.isolator != nil {
		u.isolator.arrived(o, p, now)
	}
	// An isolator is there to remove blocking at the inputs, so with one every packet counts.
	if s.net.mark != nil && (u.isBottleneck(o, p, now) || u.isolator != nil) {
		s.markIf(u, o, p, o.queued, now)
	}
	return u.isolator == nil || !u.isolator.queued(o, id, now)
}
