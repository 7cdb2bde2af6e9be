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
	return (bits.TrailingZeros64(bits.RotateLeft64(uint64(set), -int(start))) + int(start)) % 64
}

// canSend reports whether a packet of so many bytes has credits on lane l.
func (o *port) canSend(l *lane, wire unit.Size) bool { return o.toHost || l.credits >= wire }

// transmit starts packet id on an idle port, in the packet's lane, and returns
// when its last byte will have left. The packet then belongs to the next node.
func (s *shard) transmit(u *node, out int, id int32, now unit.Time) unit.Time {
	o, p := &u.ports[out], &s.packets[id]
	wire := unit.Size(p.wire)
	length := s.links.time(wire)
	o.freeAt, o.nextLane = now+length, p.lane+1
	o.endStall(now)
	o.counters.Bytes += wire
	o.counters.Packets++
	o.counters.Busy += length

	at := o.freeAt + s.links.delay
	if !o.toHost {
		u.lanes[out*s.lanes+int(p.lane)].credits -= wire
		at = now + s.links.ready(length)
	}
	s.sendPacket(o.peer, newEvent(at, arrivalEvent, int(o.peerPort), int(p.lane), 0), id)
	return o.freeAt
}

// wakeWhenFree makes sure that a busy port gets its sentEvent.
func (u *node) wakeWhenFree(out int) {
	if o := &u.ports[out]; !o.wakeSet {
		o.wakeSet = true
		u.events.push(newEvent(o.freeAt, sentEvent, out, 0, 0))
	}
}

// mayStart reports whether a port is idle and has packets waiting. A busy one
// is woken when it becomes idle.
func (u *node) mayStart(out int, now unit.Time) bool {
	o := &u.ports[out]
	if o.waiting != 0 && o.freeAt > now {
		u.wakeWhenFree(out)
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
		s.net.measured.blame(u.firstPort+int32(out), o.peer.firstPort+int32(e.creditCause()), e.at-o.stalledAt)
		o.endStall(e.at)
	}
	s.changed = append(s.changed, uint16(out))
}

// await counts bytes that have started to wait for a port.
func (s *shard) await(u *node, out int, bytes unit.Size) {
	o := &u.ports[out]
	o.queued += bytes
	o.counters.PeakQueue = max(o.counters.PeakQueue, o.queued)
	if !o.active {
		o.active = true
		s.activePorts = append(s.activePorts, u.firstPort+int32(out))
	}
}
