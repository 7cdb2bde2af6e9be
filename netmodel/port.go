package netmodel

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A port is the sending end of a link, in a host or a switch.
type port struct {
	peer     *node
	freeAt   unit.Time // when the current packet's last byte has left
	waiting  laneSet   // lanes that have a packet to send
	queued   unit.Size // bytes in the node that wait for this port
	source   int32     // in a switch, the queue of the current packet
	id       int32     // in the network
	index    uint16    // in the node
	peerPort uint16
	nextLane uint8 // where the round robin resumes
	toHost   bool  // a host takes packets at the link's rate, so it needs no credits
	wakeSet  bool  // a sentEvent is queued
	active   bool  // in the shard's list of ports to sample
	// isStalled means that the link is idle, since stalledAt, because no waiting
	// packet has credits.
	isStalled bool
	stalledAt unit.Time
	counters  Counters // since the last sample
}

// A lane is one virtual lane of a port.
type lane struct {
	credits unit.Size // room in the lane's buffer at the other end, as far as is known here
	// In a switch: how many queues request the lane, and where their round robin resumes.
	requests, nextRequester int32
}

// A laneSet has a bit for each lane.
type laneSet uint64

// from returns the set's first lane at or after start, going round.
func (set laneSet) from(start uint8) int {
	return (bits.TrailingZeros64(bits.RotateLeft64(uint64(set), -int(start))) + int(start)) & 63
}

func (set laneSet) without(lane int) laneSet { return set &^ (1 << (lane & 63)) }

// canSend reports whether a packet of so many bytes has credits on lane l.
func (o *port) canSend(l *lane, wire unit.Size) bool { return o.toHost || l.credits >= wire }

// transmit starts packet id on a lane of an idle port. The packet then belongs
// to the next node.
func (s *shard) transmit(o *port, l *lane, id int32, now unit.Time) {
	p := &s.packets[id]
	wire := unit.Size(p.wire)
	length := s.links.time(wire)
	o.freeAt, o.nextLane = now+length, p.lane+1
	o.endStall(now)
	o.counters.Bytes += wire
	o.counters.Packets++
	o.counters.Busy += length

	at := o.freeAt + s.links.delay
	if !o.toHost {
		l.credits -= wire
		at = now + s.links.ready(length)
	}
	if arrival := newEvent(at, arrivalEvent, int(o.peerPort), int(p.lane), 0); o.peer.shard == s {
		s.post(o.peer, arrival.withArg(uint64(id)))
	} else {
		s.export(&parcel{o.peer, arrival, *p})
		s.freePacket(id)
	}
}

// wakeWhenFree makes sure that a busy port gets its sentEvent.
func (u *node) wakeWhenFree(o *port) {
	if !o.wakeSet {
		o.wakeSet = true
		u.events.push(newEvent(o.freeAt, sentEvent, int(o.index), 0, 0))
	}
}

// mayStart reports whether a port is idle and has packets waiting. A busy one
// is woken when it becomes idle.
func (u *node) mayStart(o *port, now unit.Time) bool {
	if o.waiting != 0 && o.freeAt > now {
		u.wakeWhenFree(o)
		return false
	}
	return o.waiting != 0
}

func (o *port) beginStall(now unit.Time) {
	if !o.isStalled {
		o.isStalled, o.stalledAt = true, now
	}
}

func (o *port) endStall(now unit.Time) {
	if o.isStalled {
		o.isStalled = false
		o.counters.Stalled += now - o.stalledAt
	}
}

// creditsArrived adds credits to a lane. If the port was stalled for them, the
// stall is put down to the port through which the next switch made the room.
func (s *shard) creditsArrived(u *node, e event) {
	out := e.port()
	o := &u.ports[out]
	l := &u.lanes[out*s.lanes+e.lane()]
	wasShort := l.credits < s.links.fullWire
	l.credits += e.credits()
	if !wasShort || o.waiting&(1<<e.lane()) == 0 {
		return
	}
	if o.isStalled {
		s.net.measured.blame(o.id, uint16(e.creditCause()), e.at-o.stalledAt)
		o.endStall(e.at)
	}
	s.changed = append(s.changed, uint16(out))
}

// await counts bytes that have started to wait for a port.
func (s *shard) await(o *port, bytes unit.Size) {
	o.queued += bytes
	o.counters.PeakQueue = max(o.counters.PeakQueue, o.queued)
	if !o.active {
		o.active = true
		s.activePorts = append(s.activePorts, o.id)
	}
}
