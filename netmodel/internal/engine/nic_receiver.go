package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the receiving end of a transport. It answers data with ACKs and NACKs, and puts messages together.

// A receiver is the part of a flow that only its destination host touches.
type receiver struct {
	received ring.Set // the sequence numbers that have arrived; unused without recovery
	// Every reply carries these two running counts, so that a lost reply loses no mark or grant. They may wrap around.
	marksSeen, grantsSent uint32
	replyPort             *port      // nil until the first reply
	replyRoute            route      // empty unless the first reply is for a message of several packets
	nextCNPAt             unit.Time  // no CNP goes before this; a connection has its own
	lastTrimmed           int64      // the highest sequence number that has come as a trimmed header, or 0
	coalescing            coalescing // only under uetRecovery
	// latestHash is the flowHash of the latest packet, which the replies have.
	latestHash     uint32
	grantsAskedFor uint32 // the sender's running count, as last heard

	ccState     cc.FlowState
	knownEndSeq int64    // the sender's endSeq, as far as its packets have told it; only with a cc.Receiver
	latest      *message // what replies point to; an older message would keep all its successors in memory
}

// receive takes any packet that has reached the host, as the receiver of data or as the sender of a flow.
func (t *transport) receive(id int32) {
	s := t.shard
	p := &s.packets[id]
	switch f := p.message.flow; p.kind {
	case dataPacket, trimmedPacket:
		if !s.streams || p.kind == trimmedPacket || !t.receiveStream(id) {
			t.receiveData(f, id)
		}
		return
	case cnpPacket:
		t.cnpArrived(p.message)
	case completionPacket:
		t.throttle.complete(p.message)
	case ackPacket, nackPacket, grantPacket:
		h := &s.headers[id]
		if t.takeStreamAck(f, p, h) {
			break
		}
		oldest := f.oldest
		t.takeReply(f, id)
		if f.isUnreferenced(p, h) {
			s.recycle(f, p.message, t.ownsControl(f))
		} else if f.oldest != oldest && s.losesNothing && p.kind == ackPacket && !h.moreFollows {
			t.recycleAcknowledged(f, oldest)
		}
	default:
		panic("unknown kind of packet")
	}
	s.freePacket(id)
}

// receiveData takes a data packet or a trimmed header, and decides on its ACK or NACK. An ACK is left out only for a
// packet that asks for none, comes in order, fills no gap and earns no grant. Nor may a trimmed header have overtaken
// it: that may be the packet which asked for the ACK, and its NACK could not cover this one.
//
// The reply reuses the packet's entry in the pool. It is sent before the message is delivered, since the program may
// then send, and so move the pool.
func (t *transport) receiveData(f *flow, id int32) {
	s, r := t.shard, t.rules
	p, h := s.packets[id], s.headers[id]
	m, whole, expected := p.message, p.kind == dataPacket, f.received.FirstMissing()
	s.countCopy(&p, !whole)
	// A packet is fresh unless it is a duplicate, or go-back-N discards it for following a gap.
	fresh := whole && (r.recovery == noRecovery ||
		(r.recovery != goBackN || h.seq == expected) && f.received.Add(h.seq))

	marked := whole && p.flags&markedFlag != 0
	if marked {
		f.marksSeen++
	}
	f.latest, f.latestHash = m, p.flowHash
	var ccReply cc.Reply
	if t.ccReceivers != nil {
		ccReply = t.reportData(f, &h, marked, !whole)
		s.headers[id].moreFollows = ccReply.CNP || f.ccState.IsHeld()
	}
	switch {
	case r.recovery == noRecovery:
		s.freePacket(id)
	case !whole:
		f.lastTrimmed = max(f.lastTrimmed, h.seq)
		if h.wantsAck {
			f.coalescing.trimmedRequestAt = max(f.coalescing.trimmedRequestAt, h.sentAt)
		}
		t.reply(f, id, nackPacket, h.seq)
	case r.recovery == uetRecovery:
		t.answerData(f, id, marked || !fresh || ccReply.Grants > 0)
	case r.recovery == goBackN && h.seq > expected:
		t.reply(f, id, nackPacket, expected)
	case h.wantsAck || ccReply.Grants > 0 || h.seq != expected || f.received.FirstMissing() > expected+1,
		h.seq < f.lastTrimmed:
		t.reply(f, id, ackPacket, h.seq)
	default:
		s.freePacket(id)
	}
	if ccReply.CNP {
		t.sendCNP(f)
	}
	if fresh {
		t.takePayload(m, &p, &h)
	}
}

// portForReplies returns the port by which a flow's receiver answers. A flow that is tied to a rail is answered on
// that, so that each stripe has a receiver of its own under a control that grants.
func (h *Host) portForReplies(f *flow) *port {
	u, s := h.node, h.node.shard
	if f.rail != 0 && len(u.ports) > 1 {
		router := s.routerOfHost(u, int(f.src), h.now)
		if port := int(f.rail-1) % len(u.ports); router.Leads(int(u.id), port, int(f.src)) {
			return &u.ports[port]
		}
	}
	return s.portFrom(u, int(f.src), f.hash, h.now)
}

// chooseReplyPort fixes the port and the route of a flow's replies, for as long as the flow lasts.
func (t *transport) chooseReplyPort(f *flow) {
	f.replyPort = t.portForReplies(f)
	if f.latest.size > f.latest.mtu {
		f.replyRoute = t.shard.findRoute(f.replyPort, f.src, f.hash)
	}
}

// reply turns packet id into a control packet for the flow's sender, and sends it. The header keeps its sentAt, so that
// a reply made from a data packet echoes that time. An ACK or a NACK, which always is, also echoes its mark.
func (t *transport) reply(f *flow, id int32, kind packetKind, seq int64) {
	s := t.shard
	if f.replyPort == nil {
		t.chooseReplyPort(f)
	}
	p, h := &s.packets[id], &s.headers[id]
	var echoed packetFlags
	if kind <= nackPacket && p.flags != 0 {
		echoed = p.flags&lastHopFlag | packetFlags(bit(p.flags&markedFlag != 0))*echoedMarkFlag
	}
	*p = packet{}
	p.message, p.kind, p.flags, p.dst, p.flowHash, p.route = f.latest, kind, echoed, f.src, f.latestHash, f.replyRoute
	p.wire, p.lane = int32(f.replyPort.link.ControlWire), uint8(s.plan.control)
	h.readyAtPlusOne = 0
	h.seq, h.cumAck, h.sackBits = seq, f.received.FirstMissing(), f.received.Word(seq)
	if t.rules.recovery == uetRecovery {
		h.sackBits = f.received.Bits(firstSACKed(h))
	}
	h.marks, h.grants = f.marksSeen, f.grantsSent
	s.sendControl(t.node, f.replyPort, id, t.now)
}

// takePayload counts a data packet that has arrived for the first time. If that completes its message, it passes the
// message on, with any later messages of the connection that were waiting for it.
func (t *transport) takePayload(m *message, p *packet, h *transportHeader) {
	s := t.shard
	if !t.countPayload(m, m.payload(h.seq)) {
		return
	}
	delay, inHost := m.finalLateness(t.now, s.hasLinkEvents), m.SlotWait+m.HostWait
	m.Recovery = min(max(h.recoveryDelay, 0), delay-inHost)
	lateBy := h.sentAt - m.Issue - m.idealLastStart
	m.splitDelay(p, delay-m.Recovery, max(lateBy-m.Recovery, inHost))

	if t.awaitsEarlier(m) {
		return
	}
	// A message that has waited for m puts that wait down to the cause of m's delay.
	for held := m; held != nil; held = t.nextInOrder(held) {
		if late := held.lateness(t.now) - held.Recovery - held.SourceWait - held.NetworkWait; m.Recovery > 0 {
			held.Recovery += late
		} else {
			held.NetworkWait += late
			if held.WorstPort < 0 && late > 0 {
				held.WorstPort = m.WorstPort
			}
		}
		// Without ACKs, the sender's throttle needs a packet to learn of the delivery.
		if t.throttle != nil && t.rules.recovery == noRecovery && !held.Handshake {
			held.flow.latest = held
			t.reply(held.flow, s.newPacket(), completionPacket, 0)
		}
		t.arrive(held)
	}
}
