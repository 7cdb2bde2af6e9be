package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the output-queued switch: how it admits a packet, and how an output chooses among its queues. A
// hierarchical switch uses the same queues for its last stage. switch_singlelane_output.go has short branches for the
// commonest fabrics, which must change with it.

// An outputQueue is one lane of an output in an output-queued switch: a list of
// packets through packet.next.
type outputQueue struct {
	head, tail int32
	bytes      unit.Size
}

// pushOutput appends a packet to the output's queue for its lane.
func (s *shard) pushOutput(u *node, o *port, id int32) {
	p := &s.packets[id]
	q := &u.outputs[int(o.index)*s.lanes+int(p.lane)]
	p.next = 0
	if s.previous != nil {
		s.previous[id] = q.tail
	}
	if q.head == 0 {
		q.head = id
	} else {
		s.packets[q.tail].next = id
	}
	q.tail, q.bytes = id, q.bytes+unit.Size(p.wire)
	o.waiting |= 1 << (p.lane % 64)
	s.addQueued(o, unit.Size(p.wire))
}

// takeOutput removes packet id, which must be the first or the last of its queue, and frees its room in the buffer.
func (s *shard) takeOutput(u *node, o *port, lane int, id int32, now unit.Time) {
	q, p := &u.outputs[int(o.index)*s.lanes+lane], &s.packets[id]
	switch {
	case q.head == q.tail:
		q.head, q.tail, o.waiting = 0, 0, o.waiting.without(lane)
	case id == q.head:
		q.head = p.next
		prefetch(&s.packets[q.head])
	default:
		q.tail = s.previous[id]
	}
	q.bytes -= unit.Size(p.wire)
	o.queued -= unit.Size(p.wire)
	switch {
	case p.kind != dataPacket:
		return
	case u.buffer.rules.flow == pfc:
		s.releaseIngress(u, p, now)
	case u.buffer.rules.flow == noFlowControl:
		u.buffer.free += unit.Size(p.wire)
	}
	if u.isolator != nil {
		u.isolator.departed(p, lane, now)
	}
}

// deferTied keeps a routed packet for admitTied.
func (s *shard) deferTied(e *sim.Event) {
	s.tiedArrivals, s.portsToArbitrate = append(s.tiedArrivals, *e), append(s.portsToArbitrate, s.nextOutput(e.Cargo))
}

// admitTied admits the packets that became ready in the same instant in a random
// order, so that no input always gets the last room.
func (s *shard) admitTied(u *node) {
	for i := len(s.tiedArrivals) - 1; i > 0; i-- {
		j := u.random.Below(i + 1)
		s.tiedArrivals[i], s.tiedArrivals[j] = s.tiedArrivals[j], s.tiedArrivals[i]
	}
	free := u.buffer.free
	for i := range s.tiedArrivals {
		s.admitAny(u, &s.tiedArrivals[i])
	}
	if s.isWatched && len(s.tiedArrivals) > 1 {
		s.countIdleDraws(u, free)
	}
	s.tiedArrivals = s.tiedArrivals[:0]
}

// admitAny admits a routed packet by the shortest branch that can.
func (s *shard) admitAny(u *node, e *sim.Event) {
	if s.singleOutputLane && summaryOf(e) != noSummary {
		s.admitByEvent(u, e)
	} else {
		s.admit(u, e)
	}
}

// admit takes a routed packet into an output-queued switch. One that finds its
// output idle goes straight through, and takes no room.
func (s *shard) admit(u *node, e *sim.Event) {
	o, now := &u.ports[s.nextOutput(e.Cargo)], e.At
	id := packetOf(e)
	p := s.takeIn(e)
	if p.kind != dataPacket {
		s.admitControl(u, o, id, now)
	} else {
		if u.isolator != nil {
			u.isolator.arrived(o, p, now)
		}
		l := &u.lanes[int(p.out)*s.lanes+int(p.lane)]
		if o.waiting == 0 && o.freeAt <= now && o.canSend(l, unit.Size(p.wire)) &&
			(!s.scheduled || s.passesArbiter(o, p)) {
			s.addQueued(o, unit.Size(p.wire))
			o.queued, o.controlRun = o.queued-unit.Size(p.wire), 0
			s.ingressHistory(u, p).vote(o.index, 0)
			s.endWait(u, o, p, now)
			s.depart(u, o, l, id, now)
			return
		}
		s.admitData(u, o, id, now)
	}
	if o.freeAt <= now {
		s.portsToArbitrate = append(s.portsToArbitrate, o.index)
	} else if o.waiting != 0 {
		u.wakeWhenFree(o)
	}
}

// passesArbiter reports whether a packet may go straight through an idle output of a scheduled fabric, and if so
// charges the arbiter. Packets that reach one output in the same instant must queue, so that the arbiter decides.
func (s *shard) passesArbiter(o *port, p *packet) bool {
	// Each tied packet has listed its output, so an output that is listed twice has a tie.
	i := slices.Index(s.portsToArbitrate, o.index)
	if len(s.tiedArrivals) > 1 && slices.Contains(s.portsToArbitrate[i+1:], o.index) {
		return false
	}
	return s.scheduleLane(o.extra.arbiter, 1<<p.lane, func(int) unit.Size { return unit.Size(p.wire) }) >= 0
}

// serveOutput starts the next packet of an idle output: a control packet first, unless a whole burst of them has passed
// waiting data, and otherwise from the next lane that has credits.
func (s *shard) serveOutput(u *node, o *port, now unit.Time) {
	first, untried := int(o.index)*s.lanes, o.waiting
	if u.isolator != nil {
		untried = u.isolator.lanesToServe(o, now)
	}
	l := -1
	if s.scheduled {
		l, untried = s.scheduleOutput(u, o, untried), 0
	}
	for ; untried != 0; l, untried = -1, untried.without(l) {
		candidates := untried
		if data := untried &^ s.plan.servedFirst; data != 0 && o.controlRun >= s.controlBurst {
			candidates = data
		}
		l = s.plan.next(candidates, o.nextLane)
		if o.canSend(&u.lanes[first+l], unit.Size(s.packets[u.outputs[first+l].head].wire)) {
			break
		}
	}
	switch {
	case l < 0:
		o.beginStall(now)
		return
	case l != s.plan.control:
		o.controlRun = 0
		if s.plan.hasFloor {
			s.chargeFloor(o, l, unit.Size(s.packets[u.outputs[first+l].head].wire))
		}
	default:
		o.controlRun = min(o.controlRun+1, s.controlBurst)
	}
	id := u.outputs[first+l].head
	if p := &s.packets[id]; u.kind != hierarchicalNode {
		s.ingressHistory(u, p).vote(o.index, now-p.ready)
	}
	s.takeOutput(u, o, l, id, now)
	if s.marksECN {
		behind := u.outputs[first+l].bytes
		if u.kind == hierarchicalNode && o.waiting != 0 { // its earlier stages hold most of what waits for the output
			behind = o.queued
		}
		s.markECN(u, o, &s.packets[id], behind, now)
	}
	s.endWait(u, o, &s.packets[id], now)
	s.depart(u, o, &u.lanes[first+l], id, now)
	if o.waiting != 0 {
		u.wakeWhenFree(o)
	}
}

// scheduleOutput returns the lane that the output's arbiter chooses, or -1. After drop.header_burst, data goes first.
func (s *shard) scheduleOutput(u *node, o *port, waiting laneSet) int {
	head := func(l int) unit.Size { return s.outputHead(u, o, l) }
	if o.controlRun >= s.controlBurst {
		if l := s.scheduleLane(o.extra.arbiter, waiting&^s.plan.servedFirst, head); l >= 0 {
			return l
		}
	}
	return s.scheduleLane(o.extra.arbiter, waiting, head)
}

// outputHead is the headFunc of an output with queues of its own.
func (s *shard) outputHead(u *node, o *port, lane int) unit.Size {
	return s.sizeIfCredited(u, o, lane, unit.Size(s.packets[u.outputs[int(o.index)*s.lanes+lane].head].wire))
}

// depart sends a packet that is in no queue, and returns its credits upstream if the fabric has credits.
func (s *shard) depart(u *node, o *port, l *lane, id int32, now unit.Time) {
	switch p := &s.packets[id]; {
	case u.kind == hierarchicalNode:
		s.leftOutput(u, p)
		s.transmit(u, o, l, id, now)
	case u.buffer.rules.flow != credits || p.kind != dataPacket:
		s.transmit(u, o, l, id, now)
	default:
		in, inLane, wire, cause := &u.ports[p.in], p.inLane, unit.Size(p.wire), s.ingressHistory(u, p).blocker
		s.transmit(u, o, l, id, now)
		s.returnCredits(in, inLane, wire, cause, o.freeAt)
	}
}

// admitData queues a data packet in an output-queued switch, unless the buffer or the drop policy refuses it.
func (s *shard) admitData(u *node, o *port, id int32, now unit.Time) {
	p := &s.packets[id]
	switch u.buffer.rules.flow {
	case pfc:
		if !s.reserveIngress(u, p, now) {
			s.drop(o, id, model.DropFull, now)
			return
		}
	case noFlowControl:
		if !s.net.drop.admits(s, u, o, id, now) {
			return
		}
		u.buffer.free -= unit.Size(p.wire)
	}
	if s.net.mark != nil {
		s.markIf(u, o, p, u.outputs[int(o.index)*s.lanes+int(p.lane)].bytes, now)
	}
	if u.isolator != nil {
		u.isolator.queued(o, id, now)
	}
	s.pushOutput(u, o, id)
}

// letsControlPass reports whether a control packet that arrives now need not queue, and if so counts it.
func (s *shard) letsControlPass(o *port, now unit.Time) bool {
	if o.freeAt <= now && o.waiting == 0 {
		o.controlRun = 0
	}
	if o.controlRun >= s.controlBurst || o.waiting&s.plan.servedFirst != 0 {
		return false
	}
	o.controlRun++
	return true
}

// admitControl schedules a control packet for when the link is next free, since nothing can go before it. Only after
// drop.header_burst does the packet queue, to let data have its turn. A trimmed header is dropped if that queue is over
// drop.header_queue.
func (s *shard) admitControl(u *node, o *port, id int32, now unit.Time) {
	if s.letsControlPass(o, now) {
		s.sendControl(u, o, id, now)
		return
	}
	limit, p := s.net.config.Drop.HeaderQueue, &s.packets[id]
	if p.kind == trimmedPacket && limit != config.Off &&
		u.outputs[int(o.index)*s.lanes+s.plan.control].bytes+unit.Size(p.wire) > limit {
		s.drop(o, id, model.DropFull, now)
		return
	}
	s.pushOutput(u, o, id)
}
