package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the flow, and makes and sends its data packets.

// A flow is a sequence of numbered packets: those of one message, or of a connection's messages until it is idle. Each
// of its two ends is touched only by its own host, perhaps on two threads at once; the fields between them do not
// change. Late packets may point to a flow long after it is done, so only core_freelist.go may reuse it.
type flow struct {
	sender
	src, dst   int32       // hosts
	hash       uint32      // the flowHash of its packets, but for their entropy values
	pairHash   uint32      // that of its messages
	connection *connection // nil for the flow of a single message
	// rail is 1 more than the index of its port, if its replies should leave by the port of the same index, or else 0.
	rail uint16
	receiver
}

// A sender is the part of a flow that only its source host touches.
type sender struct {
	slot               int32 // its index in transport.flowsBySlot, by which timers name it
	isReady, failed    bool  // isReady: it is in a readyFlows; failed: it has given up
	packetsSent        uint8 // retransmissions included, and counted only up to severalPackets
	serviceLevel, lane uint8
	route              route // of its data; 0 until it has sent enough to repay finding that
	out                *port

	// Its messages, linked through message.nextInFlow: the first that is not yet acknowledged, the first with a packet
	// that has never been sent, and the last. oldest is nil once the flow is done.
	oldest, current, newest *message
	nextSeq, endSeq         int64 // the first packet never sent, and the number after its last packet
	// streamEnd is the last packet of its oldest message while the flow streams, and otherwise no more than nextSeq.
	// streamDelay is then the recoveryDelay of each packet's header. See nic_stream.go.
	streamEnd   int64
	streamDelay unit.Time

	recovery
	// recoveryDelay adds up how much retransmissions have delayed new packets. With the next three fields, it only
	// serves to report each message's Recovery.
	recoveryDelay  unit.Time
	lastNewSentAt  unit.Time // when the last new packet was sent, or a message ended the flow's idleness
	lastNewWire    int32     // the wire size of that packet, or 0
	resentSinceNew bool      // a retransmission has left since then

	control     rateControl
	paceTimerAt unit.Time // the time of the last timer that was set for control.limits.NextSend
	// The receiver's counts of marks and grants, as last heard.
	marksHeard, grantsHeard uint32
	grantsAsked             uint32          // its running count of the grants that it has asked for
	sharesPaths             bool            // paths is its pair's
	paths                   entropy.Chooser // nil unless it chooses its packets' paths
}

// severalPackets is where sender.packetsSent stops, since isUnreferenced only asks whether a flow has sent just one.
const severalPackets = 2

// newFlow returns an empty flow with the route of message m, and gives it a slot.
func (t *transport) newFlow(m *message) *flow {
	slot := int32(len(t.flowsBySlot))
	if n := len(t.freeSlots); n > 0 {
		slot, t.freeSlots = t.freeSlots[n-1], t.freeSlots[:n-1]
	} else {
		t.flowsBySlot = append(t.flowsBySlot, nil)
	}
	return t.flowInSlot(m, slot)
}

// flowInSlot is newFlow for a slot that is already taken for it.
func (t *transport) flowInSlot(m *message, slot int32) *flow {
	f := t.shard.emptyFlow()
	f.src, f.dst, f.hash, f.pairHash = t.node.id, int32(m.DstHost), m.flowHash, m.pairHash
	f.serviceLevel, f.lane, f.out = m.serviceLevel, m.lane, m.out
	f.slot, t.flowsBySlot[slot] = slot, f
	if t.onlyPort == nil && (m.Adapter != 0 || m.stripes != 0 || t.shard.net.config.Topology.Planes > 1) {
		f.rail = m.out.index + 1
	}
	if t.rules.entropy != nil {
		t.choosePaths(f, m)
	}
	return f
}

// append adds a message to the flow, and numbers its packets.
func (f *flow) append(m *message, now unit.Time) {
	m.flow, m.firstSeq = f, f.endSeq
	f.endSeq += m.packetsDue
	m.endSeq = f.endSeq
	if f.newest != nil {
		f.newest.nextInFlow = m
	}
	f.newest = m
	if f.oldest == nil {
		f.oldest = m
	}
	if f.current == nil {
		f.current, f.lastNewSentAt, f.lastNewWire, f.resentSinceNew = m, now, 0, false
	}
	m.recoveryDelayBefore = f.recoveryDelay
}

// payload returns the payload of the message's packet with a sequence number of its flow.
func (m *message) payload(seq int64) unit.Size {
	return min(m.size-unit.Size(seq-m.firstSeq)*m.mtu, m.mtu)
}

// nextPacket returns the packet that a flow sends next. Lost packets go before new ones.
func (f *flow) nextPacket() (m *message, seq int64) {
	if f.lost == 0 {
		return f.current, f.nextSeq
	}
	seq = f.nextLost()
	return f.at(seq).message, seq
}

// windowBytes returns how much of the window a packet takes.
func (r *transportRules) windowBytes(payload unit.Size) unit.Size {
	return max(payload, r.minWindowBytes)
}

// canSend reports whether the flow has a packet that its grants and window allow; pacing is left to maySendNow. If the
// window has shrunk onto packets that asked for no ACK, one more may go, to ask for the ACK that will open it.
func (f *flow) canSend(r *transportRules) bool {
	return f.hasPacket() && !f.failed && f.isAllowed(r)
}

// isAllowed reports whether the flow's grants and window allow another packet.
func (f *flow) isAllowed(r *transportRules) bool {
	return f.control.limits.Grants > 0 && (!f.isWindowFull(r) || f.bytesInFlight == 0 || f.unrequestedBytes > 0)
}

// hasPacket reports whether the flow has a packet to send, new or lost.
func (f *flow) hasPacket() bool { return f.lost > 0 || f.current != nil }

// isWindowFull reports whether the window has no room for another full packet.
func (f *flow) isWindowFull(r *transportRules) bool {
	return f.bytesInFlight+r.mtu > f.control.limits.Window
}

// send starts the next packet of the flow at the head of a lane. It reports false, and does nothing, if the lane lacks
// the credits.
func (t *transport) send(f *flow, lane int) bool {
	u, s, r, now := t.node, t.shard, t.rules, t.now
	o, isResend := f.out, f.lost > 0
	m, seq := f.nextPacket()
	payload := m.payload(seq)
	wire, l := o.link.WireSize(payload), &u.lanes[int(o.index)*s.lanes+lane]
	if !o.canSend(l, wire) {
		return false
	}
	if s.linksSleep {
		now = s.wake(o, now) // the packet's times count from its start
	}
	if s.dynamicVLs {
		s.bindingOf(u, o, uint8(lane)).bytes += wire
	}
	if s.plan.hasFloor {
		s.chargeFloor(o, lane, wire)
	}
	if f.route == 0 && f.endSeq > seq+1 {
		f.route = s.findRoute(o, f.dst, f.hash)
	}
	id := s.newPacket()
	p := &s.packets[id]
	*p = packet{message: m, dst: f.dst, wire: int32(wire), flowHash: f.hash, route: f.route, lane: uint8(lane)}
	p.course.ServiceLevel = f.serviceLevel
	if f.paths != nil {
		p.flowHash ^= uint32(f.paths.Next(now, &t.node.random))
	}
	if lane >= s.plan.ordinary {
		p.flags = isolatedFlag
	}
	if r.controlsOnlyRegions && !t.isInScope(f) {
		p.flags |= notECTFlag
	}
	// The header carries how much of this message's time has gone into recovery, for the receiver to report.
	recoveryDelay, last := f.recoveryDelay, seq+1 == m.endSeq
	if recoveryDelay > 0 {
		recoveryDelay -= m.recoveryDelayBefore
	}
	if isResend {
		p.flags |= resentFlag
		f.lost--
		s.totals.Retransmits++
		f.resentSinceNew = true
		if m == f.current {
			recoveryDelay += now - f.lastNewSentAt
		} else {
			recoveryDelay = m.recoveryDelayAtEnd + now - m.lastPacketSentAt
		}
	} else {
		recoveryDelay += t.sendNew(f, payload, last, now)
		t.startStream(f, m)
	}
	h := &s.headers[id]
	*h = transportHeader{seq: seq, sentAt: now, recoveryDelay: recoveryDelay}
	if f.control.sender != nil {
		t.reportSend(f, h, wire)
	}
	if r.recovery != noRecovery {
		// A flow's first ACK should come soon, since it is the first that the sender hears of its paths and its credit.
		t.track(f, h, r.windowBytes(payload), isResend || last || r.recovery == uetRecovery && f.packetsSent == 0)
		switch {
		case isResend:
			*f.at(seq) = newSentPacket(f, p, h)
		case !s.losesNothing:
			f.sent.Push(newSentPacket(f, p, h))
		}
	}
	s.transmit(u, o, l, id, now)
	f.packetsSent = min(f.packetsSent+1, severalPackets)

	if t.bus != nil && m.charged {
		t.bus.pace(payload, now)
	}
	if last && !isResend {
		s.noteSource(m, uint8(lane), now)
		if m.Blocking {
			t.releaseSenderOfSent(m, o.freeAt)
		}
	}
	t.readyFlowsOf(o, lane).headServed = true
	if !t.maySendNow(f) {
		t.dequeueFlow(o, lane)
	}
	if last && r.recovery == noRecovery {
		t.retire(f)
	}
	return true
}

// sendNew moves a flow past a packet that is sent for the first time, and returns
// how long recovery has delayed it.
func (t *transport) sendNew(f *flow, payload unit.Size, last bool, now unit.Time) (delay unit.Time) {
	m := f.current
	if f.nextSeq == m.firstSeq {
		m.Start = now
	}
	f.out.queued -= payload
	if f.resentSinceNew {
		delay = now - f.lastNewSentAt
		if f.lastNewWire > 0 { // this packet would have waited for that one anyway
			delay = max(delay-f.out.link.Serialization(unit.Size(f.lastNewWire)), 0)
		}
	}
	f.lastNewWire = int32(f.out.link.WireSize(payload))
	f.nextSeq, f.recoveryDelay, f.lastNewSentAt, f.resentSinceNew = f.nextSeq+1, f.recoveryDelay+delay, now, false
	if last {
		f.current, m.lastPacketSentAt, m.recoveryDelayAtEnd = m.nextInFlow, now, f.recoveryDelay-m.recoveryDelayBefore
	}
	return delay
}

// retire forgets a flow's oldest message. If that was its last, the flow gives up its slot, and leaves its state with
// its connection.
func (t *transport) retire(f *flow) {
	f.oldest = f.oldest.nextInFlow
	if f.oldest != nil {
		return
	}
	t.flowsBySlot[f.slot], t.freeSlots = nil, append(t.freeSlots, f.slot)
	f.timeouts = 0
	if len(t.backingOff) > 0 {
		t.passOnRoom(f.dst)
	}
	if f.connection != nil {
		t.suspend(f)
	}
}
