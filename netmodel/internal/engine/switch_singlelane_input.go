package engine

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has the short branches of the input-queued switch, for a fabric with singleFIFOs. There a queue, a
// requester, a lane and a port all have the same number. A full packet that need not wait is usually forwarded from its
// arrivalEvent alone: its entry in the pool is not read, which saves a cache miss. Each function gives the result of
// the general branch in switch_inputqueued.go, which the tests' reference scheduler takes for every packet.

// reachFIFO is shard.packetArrived for a packet that has been routed.
func (s *shard) reachFIFO(u *node, e *sim.Event, alone bool) {
	input, now := int32(e.Port()), e.At
	o, q := &u.ports[s.nextOutput(e.Cargo)], &u.queues[input]
	var reader *port
	if q.head == 0 {
		reader = u.reader(input, now)
		if reader == nil && alone && o.waiting == 0 && o.freeAt <= now && s.passFIFO(u, o, e) {
			return
		}
	}
	id := packetOf(e)
	p := &s.packets[id]
	p.in, p.inLane, p.ready, p.next, p.out, p.route = uint16(input), 0, now, 0, o.index, s.restOf(e.Cargo)
	s.addQueued(o, unit.Size(p.wire))
	switch {
	case !s.push(q, id):
	case reader != nil:
		u.wakeWhenFree(reader)
	default:
		s.requestFromFIFO(u, o, input, alone, now)
	}
}

// passFIFO forwards a packet from an empty FIFO to an idle output, and reports whether it could. It cannot if the
// packet lacks credits, or is a victim.
func (s *shard) passFIFO(u *node, o *port, e *sim.Event) bool {
	l, wire, length, now := &u.lanes[o.index], s.links.fullWire, o.link.FullTime, e.At
	if summaryOf(e) == shortData {
		wire = unit.Size(s.packets[packetOf(e)].wire)
	}
	if summaryOf(e) == victimData || !o.canSend(l, wire) {
		return false
	}
	if summaryOf(e) == fullData && o.queued == 0 && o.active && !o.isStalled {
		o.freeAt = now + length
		o.fullPackets++
	} else {
		s.addQueued(o, wire)
		o.queued -= wire
		length = s.occupy(o, wire, now)
	}
	o.takeCredits(l, wire)
	input := e.Port()
	l.nextRequester, o.readingQueue, u.queues[input].lastOutput = int32(input+1), int32(input), o.index
	in, history := &u.ports[input], &u.lanes[input].laneHistory
	history.blocker, history.lead = o.index, float32(max(o.link.FullTime-in.link.FullTime, 0))
	s.shortcuts[passedFIFO]++
	s.launch(o, now+o.link.Arrival(length), e.LaneAndArg(), s.restOf(e.Cargo))
	s.returnCredits(in, 0, wire, o.index, o.freeAt)
	return true
}

// requestFromFIFO is shard.request. If the request is alone in its instant, it also arbitrates.
func (s *shard) requestFromFIFO(u *node, o *port, input int32, alone bool, now unit.Time) {
	u.requests[o.index] |= 1 << (uint32(input) % 64)
	u.lanes[o.index].requests++
	o.waiting = 1
	switch {
	case !alone:
		s.portsToArbitrate = append(s.portsToArbitrate, o.index)
	case o.freeAt > now:
		u.wakeWhenFree(o)
	default:
		s.serveFIFOs(u, o, now)
	}
}

// leftFIFO is shard.packetLeft, with the arbitration, for a sentEvent that is alone in its instant.
func (s *shard) leftFIFO(u *node, o *port, now unit.Time) {
	o.sentEventQueued = false
	if head := u.queues[o.readingQueue].head; head != 0 {
		p := &s.packets[head]
		s.endWaitBehind(u, p, now)
		s.requestFromFIFO(u, &u.ports[p.out], o.readingQueue, true, now)
		if p.out == o.index {
			return
		}
	}
	if o.waiting != 0 {
		s.serveFIFOs(u, o, now)
	}
}

// serveFIFOs is shard.serveFromInputs and shard.forward.
func (s *shard) serveFIFOs(u *node, o *port, now unit.Time) {
	l, requests := &u.lanes[o.index], &u.requests[o.index]
	input := (bits.TrailingZeros64(bits.RotateLeft64(*requests, -int(l.nextRequester))) + int(l.nextRequester)) % 64
	q := &u.queues[input]
	id := q.head
	p := &s.packets[id]
	wire := unit.Size(p.wire)
	if !o.canSend(l, wire) {
		o.beginStall(now)
		return
	}
	o.takeCredits(l, wire)
	*requests &^= 1 << (uint(input) % 64)
	l.requests--
	o.waiting = laneSet(min(l.requests, 1))
	l.nextRequester, o.readingQueue, o.queued = int32(input+1), int32(input), o.queued-wire
	q.head, q.lastOutput = p.next, o.index
	in, history := &u.ports[input], &u.lanes[input].laneHistory
	if q.head != 0 {
		prefetch(&s.packets[q.head])
	} else if now == p.ready {
		history.lead = 0
	}
	history.vote(o.index, now-p.ready+max(o.link.FullTime-in.link.FullTime, 0))
	if long := now != p.ready && p.noteWait(o, now); long || p.blame == -blameOn(o) {
		s.passBlame(u, o, p, long, now)
	}
	s.shortcuts[servedFIFO]++
	s.transmitData(o, p, id, now)
	if o.waiting != 0 || q.head != 0 {
		u.wakeWhenFree(o)
	}
	s.returnCredits(in, 0, wire, history.blocker, o.freeAt)
}
