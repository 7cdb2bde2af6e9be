package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has the short branches of the output-queued switch, for a singleLane fabric without credits. A full packet
// that need not wait is usually forwarded from its arrivalEvent alone: its entry in the pool is not read, which saves a
// cache miss. Each function gives the result of the general branch in switch_outputqueued.go, which the tests'
// reference scheduler takes for every packet.

// admitByEvent is shard.admit for an arrival that has a summary.
func (s *shard) admitByEvent(u *node, e *sim.Event) {
	o, start := &u.ports[s.nextOutput(e.Cargo)], e.At
	var length unit.Time
	switch {
	case summaryOf(e) == smallControl:
		if !o.active || !s.letsControlPass(o, start) {
			s.admit(u, e)
			return
		}
		start, length = max(start, o.freeAt), o.link.ControlTime
		o.endStall(start)
		o.smallControlPackets++
	case o.waiting != 0 || o.freeAt > start || u.lanes[int(o.index)*s.lanes].credits <= 0:
		s.queueData(u, o, e)
		return
	case summaryOf(e) == fullData && o.active && !o.isStalled:
		length, o.controlRun = o.link.FullTime, 0
		o.fullPackets++
		u.lanes[e.Port()*s.lanes].voteWithoutWait(o.index)
	default:
		s.passRead(u, o, e)
		return
	}
	s.shortcuts[passedOutput]++
	o.freeAt = start + length
	// This is shard.launch, written out for nearly half of all hops.
	at, key := start+o.link.Arrival(length), sim.NewKey(arrivalEvent, int(o.peerPort), 0, e.LaneAndArg())
	if o.leavesShard || !s.calendar.TryAdd(at, key, o.peerID, s.restOf(e.Cargo)) {
		s.sendOver(o, sim.Event{At: at, Key: key, Node: o.peerID, Cargo: s.restOf(e.Cargo)})
	}
	if o.needsSentEvent() {
		u.queueSentEvent(o)
	}
}

// passRead is shard.admit for data that need not wait, but must be read: it is short or a victim, or the first since
// its output was idle or stalled.
func (s *shard) passRead(u *node, o *port, e *sim.Event) {
	id := packetOf(e)
	p := &s.packets[id]
	p.route, o.controlRun = s.restOf(e.Cargo), 0
	s.addQueued(o, unit.Size(p.wire))
	o.queued -= unit.Size(p.wire)
	u.lanes[e.Port()*s.lanes].voteWithoutWait(o.index)
	if p.blame == -blameOn(o) {
		s.passBlame(u, o, p, false, e.At)
	}
	s.transmitData(o, p, id, e.At)
}

// queueData is shard.admit for data that has to wait.
func (s *shard) queueData(u *node, o *port, e *sim.Event) {
	id, now := packetOf(e), e.At
	p := &s.packets[id]
	p.in, p.inLane, p.ready, p.next, p.out, p.route = uint16(e.Port()), 0, now, 0, o.index, s.restOf(e.Cargo)
	hasRoom := false // true if the buffer has taken the packet, and no policy needs to see it
	switch {
	case s.net.mark != nil:
	case s.flowControl == pfc:
		hasRoom = s.reserveQuietly(&u.buffer, e.Port()*s.lanes, unit.Size(p.wire)) || s.reserveIngress(u, p, now)
	case !s.net.drop.hasState && s.fits(u, o, p, 0):
		hasRoom = true
		u.buffer.free -= unit.Size(p.wire)
	}
	if hasRoom { // This is shard.pushOutput for lane 0, written out to save the call.
		q := &u.outputs[int(o.index)*s.lanes]
		if q.head == 0 {
			q.head = id
		} else {
			s.packets[q.tail].next = id
		}
		if s.previous != nil {
			s.previous[id] = q.tail
		}
		q.tail, q.bytes, o.waiting = id, q.bytes+unit.Size(p.wire), o.waiting|1
		s.addQueued(o, unit.Size(p.wire))
	} else {
		s.admitData(u, o, id, now)
	}
	if o.freeAt <= now {
		s.portsToArbitrate = append(s.portsToArbitrate, o.index)
	} else if o.needsSentEvent() {
		u.queueSentEvent(o)
	}
}

// leftOutputQueue handles a sentEvent that is alone in its instant, with the arbitration. The switch has no other event
// before quietUntil. Control packets that have been scheduled since the event was queued may still keep the port busy,
// but if they end before then, there is no need for another event.
func (s *shard) leftOutputQueue(u *node, o *port, quietUntil unit.Time) {
	o.sentEventQueued = false
	switch {
	case o.waiting != 1:
		s.portsToArbitrate = append(s.portsToArbitrate, o.index)
	case o.freeAt >= quietUntil:
		u.queueSentEvent(o)
	default:
		s.serveData(u, o, o.freeAt)
	}
}

// serveData is shard.serveOutput for an output for which only data waits.
func (s *shard) serveData(u *node, o *port, now unit.Time) {
	index := int(o.index) * s.lanes
	if u.lanes[index].credits <= 0 && !o.toHost {
		o.beginStall(now)
		return
	}
	q := &u.outputs[index]
	id := q.head
	p := &s.packets[id]
	wire := unit.Size(p.wire)
	q.bytes, o.queued, o.controlRun = q.bytes-wire, o.queued-wire, 0
	if id == q.tail {
		q.head, q.tail, o.waiting = 0, 0, 0
	} else {
		q.head = p.next
	}
	input := int(p.in) * s.lanes
	u.lanes[input].vote(o.index, now-p.ready)
	switch b := &u.buffer; {
	case s.flowControl != pfc:
		b.free += wire
	case !b.inputs[input].paused:
		b.inputs[input].held, b.free = b.inputs[input].held-wire, b.free+wire
	default:
		s.releaseIngress(u, p, now)
	}
	if s.marksECN && q.bytes > s.ecnMin {
		s.markECN(u, o, p, q.bytes, now)
	}
	if long := now != p.ready && p.noteWait(o, now); long || p.blame == -blameOn(o) {
		s.passBlame(u, o, p, long, now)
	}
	s.shortcuts[servedOutput]++
	s.transmitData(o, p, id, now)
	if o.waiting != 0 {
		if o.freeAt < s.end { // a sentEvent in a later window names the packet
			prefetch(&s.packets[q.head])
		}
		u.wakeWhenFree(o)
	}
}
