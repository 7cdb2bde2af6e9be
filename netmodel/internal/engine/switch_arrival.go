package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// arrive is enqueue for a fabric that is not plain, once the packet is routed. It
// reports whether the packet still has to join the queue of its input's lane.
func (s *shard) arrive(u *node, id int32, alone bool, now unit.Time) bool {
	p := &s.packets[id]
	data := p.kind == dataPacket
	if data && s.treeFastPath {
		p.lane = 0 // whether it came isolated or not
	}
	if u.outputs != nil {
		if s.hierarchical {
			s.enterHierarchy(u, id, now)
		} else if alone {
			s.admit(u, id, now)
		} else {
			s.tiedArrivals, s.portsToArbitrate = append(s.tiedArrivals, id), append(s.portsToArbitrate, p.out)
		}
		return false
	}
	o := &u.ports[p.out]
	if !data {
		return true
	}
	if s.flowControl != credits && !s.holdAtInput(u, p, now) {
		s.drop(o, id, model.DropFull, now)
		return false
	}
	if u.lines != nil {
		p.lane = u.lines.outputs[p.out].lanes.of(p.dst)
	}
	// Packets that wait only behind others at their input are no sign that their output is congested.
	if s.net.mark != nil && (o.waiting != 0 || u.lines != nil) {
		s.markIf(u, o, p, o.queued, now)
	}
	if u.lines == nil {
		return true
	}
	s.addQueued(o, unit.Size(p.wire))
	u.lines.inputs[p.in].ordinary += unit.Size(p.wire)
	if requester := int32(int(p.in) * s.lanes); s.joinInputQueue(u, requester, id, now) {
		s.offerHead(u, requester, now)
	}
	return false
}

// leaveInput is told of a packet that a requester is about to send, in a fabric
// that is not plain. It reports whether credits go back for it.
func (s *shard) leaveInput(u *node, p *packet, requester int32, now unit.Time) bool {
	switch queue := int(requester) % s.lanes; {
	case p.kind != dataPacket:
		return false
	case s.flowControl != credits:
		s.releaseAtInput(u, p, now)
		return false
	case u.lines == nil:
	case queue == 0:
		u.lines.inputs[p.in].ordinary -= unit.Size(p.wire)
	default:
		s.fillLine(u, p.in, queue, -unit.Size(p.wire), now)
	}
	return true
}
