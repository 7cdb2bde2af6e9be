package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

type receiver struct {
	received  ring.Set
	count     int64     // of marks, or under NDP of pulls, for the replies
	nextCNPAt unit.Time // no CNP goes before this; a connection has its own

	owed   int64    // pulls
	latest *message // for replies to point to; an old one would keep all that follow it in memory
}

// receive takes any packet that has reached the host.
func (t *transport) receive(id int32) {
	s := t.shard
	p := &s.packets[id]
	switch f := p.message.flow; p.kind {
	case dataPacket, trimmedPacket:
		t.receiveData(f, id)
		return
	case cnpPacket:
		t.notify(f)
	case completionPacket:
		t.throttle.complete(p.message)
	default:
		t.takeReply(f, p, &s.headers[id])
		if f.isUnreferenced(p) {
			s.recycle(f, p.message)
		}
	}
	s.freePacket(id)
}

// count adds a copy of one of its packets, arrived or lost, to a message's row.
func (m *message) count(p *packet, lost bool) {
	if p.blame != 0 {
		m.blameTally.add(p)
		m.blameTally.dropped = m.blameTally.dropped || lost
	}
	if lost {
		m.Drops++
	}
	if p.flags&resentFlag != 0 {
		m.Retransmits++
	}
	if p.flags&isolatedFlag != 0 {
		m.Isolated = true
	}
}

// receiveData answers a packet, in its own place, before its message is delivered:
// the program may send, and so move the pool.
func (t *transport) receiveData(f *flow, id int32) {
	s, r := t.shard, t.rules
	p, h := s.packets[id], s.headers[id]
	m, whole, expected := p.message, p.kind == dataPacket, f.received.Floor()
	m.count(&p, !whole)
	fresh := whole && (!r.recovers || (r.selective || h.seq == expected) && f.received.Add(h.seq))

	marked := whole && p.flags&markedFlag != 0
	if marked && !r.ndp {
		f.count++
	}
	f.latest = m
	if r.ndp && (!whole || p.flags&wantsPullFlag != 0) {
		t.owePull(f)
	}
	switch {
	case !r.recovers:
		s.freePacket(id)
	case !whole:
		t.reply(f, id, nackPacket, h.seq)
	case !r.selective && h.seq > expected:
		t.reply(f, id, nackPacket, expected)
	case p.flags&wantsAckFlag != 0 || h.seq != expected || f.received.Floor() > expected+1:
		t.reply(f, id, ackPacket, h.seq)
	default:
		s.freePacket(id)
	}
	if marked && r.paced {
		t.notifySender(f)
	}
	if fresh {
		t.takePayload(m, &p, &h)
	}
}

// notifySender answers a mark with a BECN, or with a CNP unless the last one is recent.
func (t *transport) notifySender(f *flow) {
	quietTo := &f.nextCNPAt
	if f.connection != nil {
		quietTo = &f.connection.nextCNPAt
	}
	if t.now < *quietTo {
		return
	}
	if t.rules.Rate.Control == "dcqcn" {
		*quietTo = t.now + t.rules.DCQCN.CNPInterval
	}
	t.reply(f, t.shard.newPacket(), cnpPacket, 0)
}

// reply makes a packet, whose header keeps its time of sending, into a control packet, and sends it.
func (t *transport) reply(f *flow, id int32, kind packetKind, seq int64) {
	s := t.shard
	s.packets[id] = packet{
		message: f.latest, kind: kind, dst: f.src, wire: int32(s.links.controlWire), flowHash: f.hash, lane: uint8(s.plan.control),
	}
	h := &s.headers[id]
	h.readyAtPlusOne = 0
	h.seq, h.cumAck, h.sackBits, h.count = seq, f.received.Floor(), f.received.Word(seq), f.count
	s.sendControl(t.node, t.portTo(int(f.src), f.hash), id, t.now)
}

func (t *transport) takePayload(m *message, p *packet, h *transportHeader) {
	s := t.shard
	payload := m.payload(h.seq)
	m.arrived += payload
	s.delivered.AddBytes(payload)
	if t.bus != nil && m.charged {
		t.bus.absorb(payload, t.now)
	}
	m.packetsDue--
	if m.packetsDue > 0 {
		return
	}
	delay, inHost := m.lateness(t.now), m.SlotWait+m.HostWait
	m.Recovery = min(max(h.recoveryDelay, 0), delay-inHost)
	lateBy := h.sentAt - m.Issue - m.leavesAfter
	m.splitDelay(p, delay-m.Recovery, max(lateBy-m.Recovery, inHost))

	if t.awaitsEarlier(m) {
		return
	}
	for held := m; held != nil; held = t.nextInLine(held) {
		if late := held.lateness(t.now) - held.Recovery - held.SourceWait - held.NetworkWait; m.Recovery > 0 {
			held.Recovery += late
		} else {
			held.NetworkWait += late
			if held.WorstPort < 0 && late > 0 {
				held.WorstPort = m.WorstPort
			}
		}
		if t.throttle != nil && !t.rules.recovers && !held.Handshake { // otherwise an ACK says so
			held.flow.latest = held
			t.reply(held.flow, s.newPacket(), completionPacket, 0)
		}
		t.arrive(held)
	}
}

// owePull lets the sender send one more packet. Pulls leave no faster than the link
// could bring those packets; one that can go at once rides on the reply.
func (t *transport) owePull(f *flow) {
	if t.pullers.Len() == 0 && t.now >= t.pullAt {
		f.count++
		t.pullAt = t.now + t.packetTime(&t.node.ports[0], f.latest)
		return
	}
	f.owed++
	if f.owed == 1 {
		t.pullers.Push(f)
	}
	t.setPullTimer()
}

func (t *transport) setPullTimer() {
	if !t.pullTimer && t.pullers.Len() > 0 {
		t.pullTimer = true
		t.setTimer(t.pullAt, pullTimer, 0)
	}
}

// pullNext serves the flows that are owed pulls in turn.
func (t *transport) pullNext() {
	f := *t.pullers.At(0)
	t.pullers.Pop()
	f.owed--
	if f.owed > 0 {
		t.pullers.Push(f)
	}
	f.count++
	t.pullAt = t.now + t.packetTime(&t.node.ports[0], f.latest)
	t.reply(f, t.shard.newPacket(), grantPacket, 0)
	t.setPullTimer()
}
