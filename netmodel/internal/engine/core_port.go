package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/aqm"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A port is the sending end of a link, in a host or a switch.
type port struct {
	peer            *node
	link            *fabric.LinkTiming
	freeAt          unit.Time // when the current packet's last byte has left
	waiting         laneSet   // lanes that have a packet to send
	queued          unit.Size // bytes in the node that wait for this port
	readingQueue    int32     // in a switch, the queue of the current packet
	id              int32     // in the network
	index           uint16    // in the node
	peerPort        uint16
	nextLane        uint8 // where the round robin resumes
	toHost          bool  // a host takes packets at the link's rate, so it needs no credits
	sentEventQueued bool  // a sentEvent is queued
	active          bool  // in the shard's list of ports to sample
	hasIncidents    bool  // it has had incidents since the last sample
	// isStalled means that the link is idle, since stalledAt, because no waiting
	// packet has credits. Otherwise stalledAt is when the last stall ended, or 0.
	isStalled  bool
	controlRun uint8 // control packets since the last data
	stalledAt  unit.Time
	busyTotal  unit.Time      // since the start of the run
	counters   model.Counters // since the last sample
	extra      *portExtra     // nil in a plain fabric
}

// A portExtra is what a port needs only beyond a plain fabric with credits.
type portExtra struct {
	incidents    model.Incidents // since the last sample
	lastSignalAt unit.Time       // when its last signal left
	red          aqm.RED
	emptyAt      unit.Time // for RED: when its queue will have drained, as of the last packet that had to wait
	// heldLanes are lanes that the switch's isolator keeps from sending for now.
	heldLanes laneSet
	// longCongestionQueues counts the isolator's queues that have this port as their root and are long. CCFIT marks then.
	longCongestionQueues int
	arbiter              *arbiter // nil unless the fabric is scheduled
	sleep                sleepState
	avoidedLanes         laneSet // by adaptive routing
	// marksAtFullRate is whether InfiniBand's congestion control marks at its full rate here.
	marksAtFullRate bool
}

// canSend reports whether a packet of so many bytes has credits on lane l.
func (o *port) canSend(l *lane, wire unit.Size) bool { return o.toHost || l.credits >= wire }

// transmit starts packet id on a lane of an idle port. The packet then belongs
// to the next node.
func (s *shard) transmit(u *node, o *port, l *lane, id int32, now unit.Time) {
	p := &s.packets[id]
	if s.linksSleep && u.kind != hostNode { // a host has woken its link itself
		now = s.wake(o, now)
		p.noteWait(o, now)
	}
	wire, link := unit.Size(p.wire), o.link
	length := link.Serialization(wire)
	o.freeAt = now + length
	if p.kind == dataPacket {
		o.nextLane = p.lane + 1
	}
	o.endStall(now)
	o.counters.Bytes += wire
	o.counters.Packets++
	o.counters.Busy += length
	o.busyTotal += length

	lost := link.ErrorRate > 0 && u.random.Float() < link.ErrorRate
	if s.logsHops && !lost {
		if hop := s.logHop(o, id, now); hop != nil {
			hop.End = o.freeAt
		}
	}
	if lost {
		if s.dynamicVLs && p.kind == dataPacket && !o.toHost {
			s.bindingOf(u, o, p.lane).bytes -= wire
		}
		s.drop(o, id, model.DropError, now) // credits are resynchronized, so it takes none
		return
	}
	at := o.freeAt + link.Delay
	if !o.toHost {
		l.credits -= wire
		at = now + link.Ready(length)
	}
	if arrival := sim.NewEvent(at, arrivalEvent, int(o.peerPort), int(p.lane), 0); o.peer.shard == s {
		s.post(o.peer, arrival.WithArg(uint64(id)))
	} else {
		s.dispatch(o.peer, arrival, id)
	}
}

// wakeWhenFree makes sure that a busy port gets its sentEvent.
func (u *node) wakeWhenFree(o *port) {
	if !o.sentEventQueued {
		o.sentEventQueued = true
		u.events.Push(sim.NewEvent(o.freeAt, sentEvent, int(o.index), 0, 0))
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
		o.stalledAt = now
	}
}

// laneReopened lets a port try a lane again. If it was stalled, that is put down
// to cause, the port for which the lane's packets wait in the next switch.
func (s *shard) laneReopened(o *port, l *lane, number int, cause uint16, wasShort bool, now unit.Time) {
	if o.waiting&(1<<number|s.plan.sharing) == 0 {
		return
	}
	if wasShort && o.waiting&(1<<number) != 0 {
		l.starvedAt, l.starvedBy = now, cause
	}
	if o.isStalled {
		s.net.measured.addStall(o.id, cause, now-o.stalledAt)
		o.endStall(now)
	}
	s.portsToArbitrate = append(s.portsToArbitrate, o.index)
}

// sendControl has a control packet follow the one that a port is sending, or start now.
func (s *shard) sendControl(u *node, o *port, id int32, now unit.Time) {
	s.addQueued(o, 0)
	if s.linksSleep {
		now = s.wake(o, now)
	}
	s.transmit(u, o, &u.lanes[int(o.index)*s.lanes+s.plan.control], id, max(now, o.freeAt))
}
