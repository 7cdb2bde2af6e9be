package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/aqm"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the output port that hosts and switches share: how it sends a packet, and when it is stalled.

// A port is the sending end of a link, in a host or a switch. It takes two cache lines, and a packet that does not wait
// needs only the first.
type port struct {
	link    *fabric.LinkTiming // shared by all links of one kind, so never written
	freeAt  unit.Time          // when the current packet's last byte will have left
	waiting laneSet            // lanes that have a packet to send
	queued  unit.Size          // bytes in the node that wait for this port
	// These count the packets of the two usual sizes that are not in counters yet; see port.publish.
	fullPackets, smallControlPackets uint32

	readingQueue    int32  // in an input-queued switch, the queue that the current packet came from
	id              int32  // its index in Network.ports
	peerID          uint32 // the id of peer
	index           uint16 // its index in node.ports
	peerPort        uint16 // the index, in peer, of the port at the far end
	nextLane        uint8  // where the round robin among lanes resumes
	controlRun      uint8  // control packets since the last data packet; see ControlBurst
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
}

// canSend reports whether a packet of so many bytes has credits on lane l. A paused lane has none.
func (o *port) canSend(l *lane, wire unit.Size) bool { return o.toHost || l.credits >= wire }

// transmit starts packet id on lane l of a port that is idle at now. It takes the credits and queues the arrival, or
// loses the packet to a link error. The packet then belongs to the next node, so the caller must not touch it again.
func (s *shard) transmit(u *node, o *port, l *lane, id int32, now unit.Time) {
	p := &s.packets[id]
	if s.linksSleep && !s.inHost(o) { // a host has woken its link itself
		now = s.wake(o, now)
		p.noteWait(o, now)
	}
	wire := unit.Size(p.wire)
	length := s.occupy(o, wire, now)
	if p.kind == dataPacket {
		o.nextLane = p.lane + 1
	}
	summary := noSummary
	if s.singleLane {
		summary = s.summarize(p)
	} else if s.isLostOnLink(u, o, id, now) {
		return
	}
	if s.flowControl == credits && !o.toHost && p.kind == dataPacket {
		l.credits -= wire
	}
	s.launch(o, now+o.link.Arrival(length), sim.NewKey(0, 0, int(p.lane), uint64(summary)|uint64(id)), p.route)
}

// transmitData is transmit for data in a singleLane fabric. The caller takes the credits.
func (s *shard) transmitData(o *port, p *packet, id int32, now unit.Time) {
	length, summary := o.link.FullTime, fullData
	if unit.Size(p.wire) == s.links.fullWire {
		o.freeAt = now + length
		o.fullPackets++
		o.endStall(now)
	} else {
		length, summary = s.occupy(o, unit.Size(p.wire), now), shortData
	}
	if p.blame < 0 {
		summary = victimData
	}
	at, key := now+o.link.Arrival(length), sim.NewKey(arrivalEvent, int(o.peerPort), 0, uint64(summary)|uint64(id))
	if o.leavesShard || !s.calendar.TryAdd(at, key, o.peerID, p.route) { // shard.launch, written out
		s.sendOver(o, sim.Event{At: at, Key: key, Node: o.peerID, Cargo: p.route})
	}
}

// summarize returns the summary of a packet in a singleLane fabric.
func (s *shard) summarize(p *packet) packetSummary {
	switch wire := unit.Size(p.wire); {
	case p.kind != dataPacket && wire == s.links.controlWire:
		return smallControl
	case p.kind != dataPacket:
		return noSummary
	case p.blame < 0:
		return victimData
	case wire == s.links.fullWire:
		return fullData
	}
	return shortData
}

// launch queues the arrival of a packet at the far end of a port's link, which then owns the packet.
func (s *shard) launch(o *port, at unit.Time, laneAndArg uint64, rest route) {
	key := sim.NewKey(arrivalEvent, int(o.peerPort), 0, laneAndArg)
	if o.leavesShard || !s.calendar.TryAdd(at, key, o.peerID, rest) {
		s.sendOver(o, sim.Event{At: at, Key: key, Node: o.peerID, Cargo: rest})
	}
}

// occupy has an idle port send so many bytes from now on, and returns for how long that keeps it busy.
func (s *shard) occupy(o *port, wire unit.Size, now unit.Time) (length unit.Time) {
	switch wire {
	case s.links.fullWire:
		length = o.link.FullTime
		o.fullPackets++
	case s.links.controlWire:
		length = o.link.ControlTime
		o.smallControlPackets++
	default:
		length = o.link.Serialization(wire)
		o.counters.Bytes += wire
		o.counters.Packets++
		o.counters.Busy += length
	}
	o.freeAt = now + length
	o.endStall(now)
	return length
}

// isLostOnLink decides whether a link error destroys the packet that port o has just started, and if so drops it. It
// also writes the log of hops.
func (s *shard) isLostOnLink(u *node, o *port, id int32, now unit.Time) bool {
	if o.link.ErrorRate == 0 || u.lossRandom.Float() >= o.link.ErrorRate {
		if s.logsHops {
			if hop := s.logHop(o, id, now); hop != nil {
				hop.End = o.freeAt
			}
		}
		return false
	}
	if p := &s.packets[id]; s.dynamicVLs && p.kind == dataPacket && !o.toHost {
		s.bindingOf(u, o, p.lane).bytes -= unit.Size(p.wire)
	}
	s.drop(o, id, model.DropError, now) // a link resynchronizes its credits, so a lost packet takes none
	return true
}

// wakeWhenFree makes sure that a busy port gets a sentEvent when its packet has left.
func (u *node) wakeWhenFree(o *port) {
	if !o.sentEventQueued {
		u.queueSentEvent(o)
	}
}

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

// sendControl starts a control packet now or, if the port is busy, schedules it right behind the current packet.
// Control packets have priority and never lack credits, so no arbitration is needed.
func (s *shard) sendControl(u *node, o *port, id int32, now unit.Time) {
	s.activate(o)
	if s.linksSleep {
		now = s.wake(o, now)
	}
	s.transmit(u, o, &u.lanes[int(o.index)*s.lanes+s.plan.control], id, max(now, o.freeAt))
}
