package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has the transport's short branches, for a flow that streams: one in the middle of a message of full-sized
// packets, with nothing to recover. Most packets are of that kind, and need no look at their message at the sender.
// Each function gives the result of the general branch, which the tests' reference scheduler takes for every packet.

// startStream lets a flow that has just sent a new packet stream the rest of its message, if it may. A loss ends that.
func (t *transport) startStream(f *flow, m *message) {
	if t.shard.streams && m.mtu == t.rules.mtu && f.lost == 0 && f.oldest == m && (t.bus == nil || !m.charged) {
		f.streamEnd = m.endSeq - 1
		f.streamDelay = 0
		if f.recoveryDelay > 0 {
			f.streamDelay = f.recoveryDelay - m.recoveryDelayBefore
		}
	}
}

// serveStream is transport.serve. It reports false if the flow whose turn it is does not stream or may not send.
func (t *transport) serveStream(o *port, now unit.Time) bool {
	s, r := t.shard, t.rules
	index := int(o.index) * s.lanes
	ready, l := &t.ready[index], &t.node.lanes[index]
	if ready.headServed && ready.Len() > 1 {
		t.rotate(ready)
	}
	f := *ready.At(0)
	seq := f.nextSeq
	if seq >= f.streamEnd || !f.isAllowed(r) || f.control.limits.NextSend > now {
		return false
	}
	if !o.canSend(l, s.links.fullWire) {
		o.beginStall(now)
		return true
	}
	o.takeCredits(l, s.links.fullWire)
	f.nextSeq, f.lastNewSentAt = seq+1, now
	f.packetsSent = severalPackets // a stream starts only after its flow's first packet
	o.queued -= r.mtu
	id := s.newPacket()
	p, h := &s.packets[id], &s.headers[id]
	*p = packet{}
	p.message, p.dst, p.wire, p.flowHash = f.current, f.dst, int32(s.links.fullWire), f.hash
	p.course.ServiceLevel = f.serviceLevel
	if f.paths != nil {
		p.flowHash ^= uint32(f.paths.Next(now, &t.node.random))
	}
	*h = transportHeader{}
	h.seq, h.sentAt, h.recoveryDelay = seq, now, f.streamDelay
	if f.control.sender != nil {
		t.reportSend(f, h, s.links.fullWire)
	}
	t.track(f, h, r.mtu, false)
	if !s.losesNothing {
		f.sent.Push(newSentPacket(f, p, h))
	}

	o.occupyWithFull(now)
	s.shortcuts[streamSent]++
	ready.headServed = true
	s.launch(o, now+o.link.Arrival(o.link.FullTime), uint64(fullData)|uint64(id), f.route)
	if (!f.isAllowed(r) || f.control.limits.NextSend > o.freeAt) && !t.maySendNow(f) {
		t.dequeueFlow(o, 0)
	}
	if o.waiting != 0 {
		t.node.queueSentEvent(o)
	}
	return true
}

// receiveStream is transport.receiveData. It reports false, and does nothing, unless the packet is full, is one that
// its flow takes and has lacked, is neither first nor last in its message, and is not marked, isolated or resent.
func (t *transport) receiveStream(id int32) bool {
	s := t.shard
	p, h := &s.packets[id], &s.headers[id]
	m := p.message
	f := m.flow
	expected := f.received.FirstMissing()
	if p.flags != 0 || m.packetsDue <= 1 || f.latest != m || t.bus != nil ||
		unit.Size(p.wire) != s.links.fullWire || h.seq < f.lastTrimmed {
		return false
	}
	if !f.received.AddNext(h.seq) && (t.rules.recovery == goBackN || !f.received.Add(h.seq)) {
		return false
	}
	if p.blame != 0 {
		s.countBlame(p)
	}
	m.arrived, m.packetsDue = m.arrived+t.rules.mtu, m.packetsDue-1
	s.shortcuts[streamReceived]++
	s.totals.AddBytes(t.rules.mtu)
	var ccReply cc.Reply
	if t.ccReceivers != nil {
		ccReply = t.reportData(f, h, false, false)
		h.moreFollows = ccReply.CNP || f.ccState.IsHeld()
	}
	f.latestHash = p.flowHash
	switch {
	case t.rules.recovery == uetRecovery:
		t.answerData(f, id, ccReply.Grants > 0)
	case h.wantsAck || ccReply.Grants > 0 || f.received.FirstMissing() != expected+1:
		t.reply(f, id, ackPacket, h.seq)
	default:
		s.freePacket(id)
	}
	if ccReply.CNP {
		t.sendCNP(f)
	}
	return true
}

// takeStreamAck is transport.takeReply for a flow that streams. It reports false, and does nothing, unless the reply is
// an ACK that only moves the cumulative ACK on, and has neither a congestion control nor an RTO to inform.
func (t *transport) takeStreamAck(f *flow, p *packet, h *transportHeader) bool {
	s, packets := t.shard, h.cumAck-f.acked.FirstMissing()
	// In a fabric that loses nothing, replies come in order and have no SACK bits beyond their cumulative ACK.
	if !s.losesNothing || p.kind != ackPacket || h.cumAck > f.streamEnd || packets <= 0 || f.control.sender != nil ||
		h.grants != f.grantsHeard {
		return false
	}
	s.shortcuts[streamAcknowledged]++
	f.acked.AddUpTo(h.cumAck)
	f.marksHeard = h.marks
	f.bytesInFlight -= unit.Size(packets) * t.rules.mtu
	if !f.isReady {
		t.enqueueFlow(f)
	}
	return true
}
