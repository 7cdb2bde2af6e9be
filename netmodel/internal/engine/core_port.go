package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/aqm"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the output port that hosts and switches share: when it is woken, and when it is stalled.

// A port is the sending end of a link, in a host or a switch. It takes two cache lines, and a packet that does not wait
// needs only the first.
type port struct {
	link    *fabric.LinkTiming // shared by all links of one kind, so never written
	freeAt  unit.Time          // when the current packet's last byte will have left
	waiting laneSet            // lanes that have a packet to send
	queued  unit.Size          // bytes in the node that wait for this port
	// These count the packets of the two usual sizes that are not in counters yet; see shard.publish.
	fullPackets, smallControlPackets uint32

	readingQueue    int32  // in an input-queued switch, the queue that the current packet came from
	id              int32  // its index in Network.ports
	peerID          uint32 // the id of peer
	index           uint16 // its index in node.ports
	peerPort        uint16 // the index, in peer, of the port at the far end
	nextLane        uint8  // where the round robin among lanes resumes
	controlRun      uint8  // control packets since the last data packet; see drop.header_burst
	toHost          bool   // a host takes packets at the link's rate, so it needs no credits
	hasIncidents    bool   // it has had some since the last collect
	leavesShard     bool   // peer belongs to another shard
	sentEventQueued bool   // a sentEvent is queued for it
	active          bool   // it is in shard.activePorts
	// isStalled means that the link is idle, since stalledAt, because no waiting
	// packet has credits. Otherwise stalledAt is when the last stall ended, or 0.
	isStalled bool

	stalledAt unit.Time
	counters  model.Counters // since the last collect
	peer      *node          // the node at the link's far end
	extra     *portExtra     // nil in a creditOnly fabric
}

// A portExtra is the state that a port needs only in a fabric that is not creditOnly.
type portExtra struct {
	red       aqm.RED
	emptyAt   unit.Time // for RED: when its queue will have drained, as of the last packet that had to wait
	busySince unit.Time // for marking in a switch with input buffers: since when it has been sending without a break
	// fencedLanes are the ordinary lanes with a packet that must leave before DVL's congesting lane may send.
	fencedLanes laneSet
	// overtaken is the ordinary bytes that have passed waiting congesting traffic, less those for which that has had
	// its turn; see core_floor.go.
	overtaken unit.Size
	// longCongestionQueues counts the isolator's long queues that have this port as their root. CCFIT marks while there
	// is one.
	longCongestionQueues int
	arbiter              *arbiter // nil unless the fabric is scheduled
	sleep                sleepState
	avoidedLanes         laneSet // lanes that adaptive routing avoids until they fall to adaptive.release
	// marksAtFullRate chooses ibcc.marking_rate over the mild rate. Only an ibccMonitor changes it during a run.
	marksAtFullRate bool

	bytesSent unit.Size // since the start of the run; only with telemetry
	// history is nil unless the link has events. linkTimerAt is the time of the last timer that a host has set for the
	// link's return.
	history     *resolve.LinkHistory
	linkTimerAt unit.Time
}

// canSend reports whether a packet of so many bytes has credits on lane l. A paused lane has none.
func (o *port) canSend(l *lane, wire unit.Size) bool { return o.toHost || l.credits >= wire }

// wakeWhenFree makes sure that a busy port gets a sentEvent when its packet has left.
func (u *node) wakeWhenFree(o *port) {
	if !o.sentEventQueued {
		u.queueSentEvent(o)
	}
}

// queueSentEvent is wakeWhenFree for a port that has no sentEvent queued.
func (u *node) queueSentEvent(o *port) {
	o.sentEventQueued = true
	s, key := u.shard, sim.NewKey(sentEvent, int(o.index), 0, 0)
	if o.freeAt < s.end {
		s.ownEvents.Add(sim.Event{At: o.freeAt, Key: key, Node: uint32(u.id)})
		return
	}
	switch u.kind {
	case outputQueuedNode:
		key |= uint64(u.outputs[int(o.index)*s.lanes].head)
	case inputQueuedNode:
		key |= uint64(u.queues[o.readingQueue].head)
	}
	s.calendar.Add(sim.Event{At: o.freeAt, Key: key, Node: uint32(u.id)})
}

// needsSentEvent reports whether packets wait for a port that has no sentEvent queued.
func (o *port) needsSentEvent() bool { return bit(o.waiting != 0)&^bit(o.sentEventQueued) != 0 }

// mayStart reports whether a port is idle and has packets waiting. A busy port with packets waiting is woken when it
// becomes idle.
func (u *node) mayStart(o *port, now unit.Time) bool {
	if o.waiting != 0 && o.freeAt > now {
		u.wakeWhenFree(o)
		return false
	}
	return o.waiting != 0
}

// beginStall notes that the port is idle although packets wait for it.
func (o *port) beginStall(now unit.Time) {
	if !o.isStalled {
		o.isStalled, o.stalledAt = true, now
	}
}

// endStall adds the port's stall, if it has one, to its counters.
func (o *port) endStall(now unit.Time) {
	if o.isStalled {
		o.isStalled = false
		o.counters.Stalled += now - o.stalledAt
		o.stalledAt = now
	}
}

// laneReopened has a port arbitrate again after credits or a resume have come for lane l, which has the given number.
// wasShort means that the lane lacked room for a full packet until now. Any stall is put down to cause, the next
// switch's output for which the lane's packets wait most.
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
	if !s.inHost(o) { // a host tries all its ports
		s.portsToArbitrate = append(s.portsToArbitrate, o.index)
	}
}

// bit returns 1 for true, and 0 for false. Conditions that are combined as bits take one branch between them.
func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
