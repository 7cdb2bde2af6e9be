package engine

import "github.com/vefkit/vefkit/netmodel/unit"

// This file holds the basic NIC's queues: the round robin of each lane, and behind it the messages of each connection.

// A flowRing holds the first message of each active flow in one lane of a basic NIC, which serves them round robin,
// packet by packet.
type flowRing struct {
	front   messageList
	backlog *backlog
	inFront int32 // the length of front
	// headServed means that the head sent the last packet. It goes to the back
	// only when the next is chosen, behind the flows that came meanwhile.
	headServed bool
}

// pairs holds the connections of a basic NIC that have messages to send.
type pairs struct {
	// newest has each connection's last message, unless that is packed.
	newest map[pairKey]*message
	// packed has a bit for each connection whose first message is packed, by pairKey.group. second has the message
	// that follows that one, if any does.
	packed map[pairKey]uint64
	second map[pairKey]*message
}

// group returns the key that a connection shares with those to the 63 neighbouring tasks, and its bit among them.
func (k pairKey) group() (group pairKey, bit uint64) {
	bit, k.dst = 1<<(k.dst&63), k.dst>>6
	return k, bit
}

// joinPair adds a message to its connection, and reports whether it is the first there.
func (h *Host) joinPair(m *message) (isFirst bool) {
	if h.pairs == nil {
		h.pairs = &pairs{map[pairKey]*message{}, map[pairKey]uint64{}, map[pairKey]*message{}}
	}
	p, key := h.pairs, m.pair()
	before := p.newest[key]
	p.newest[key] = m
	if before != nil {
		before.nextInFlow = m
		return false
	}
	group, bit := key.group()
	if p.packed[group]&bit != 0 {
		p.second[key] = m
		return false
	}
	return true
}

// notePacked forgets the address of a connection's only message.
func (p *pairs) notePacked(m *message) {
	group, bit := m.pair().group()
	p.packed[group] |= bit
	delete(p.newest, m.pair())
}

// noteUnpacked links a connection's first message, at its new address, to those that have joined meanwhile.
func (p *pairs) noteUnpacked(m *message) {
	key := m.pair()
	group, bit := key.group()
	p.packed[group] &^= bit
	if p.packed[group] == 0 {
		delete(p.packed, group)
	}
	m.nextInFlow = p.second[key]
	if m.nextInFlow == nil {
		p.newest[key] = m
	}
	delete(p.second, key)
}

// pushFlow puts a message at the back of a ring. If it is new, the caller must not use it afterwards.
func (h *Host) pushFlow(r *flowRing, m *message, isNew bool) {
	s := h.node.shard
	if int(r.inFront) < s.wholeMessages {
		r.front.push(m)
		r.inFront++
		return
	}
	if isNew && m.joinsConnection() {
		h.pairs.notePacked(m)
	}
	s.pushBacklog(&r.backlog, backlogItem{workItem: workItem{message: m}}, isNew)
}

// popFlow removes and returns the head of a ring.
func (h *Host) popFlow(r *flowRing) *message {
	head := r.front.pop()
	r.headServed = false
	if r.backlog == nil {
		r.inFront--
		return head
	}
	item, wasPacked := h.popBacklog(&r.backlog)
	if wasPacked && item.message.joinsConnection() {
		h.pairs.noteUnpacked(item.message)
	}
	r.front.push(item.message)
	return head
}

// nextPayload brings the flow whose turn it is to the head of a ring, and returns the payload of its next packet.
func (h *Host) nextPayload(r *flowRing) unit.Size {
	if r.headServed && r.inFront > 1 {
		h.pushFlow(r, h.popFlow(r), false)
	}
	return min(r.front.head.unsent, r.front.head.mtu)
}

// retire takes the first message of a ring out of the basic NIC, once its last packet has started.
func (h *Host) retire(r *flowRing) {
	m := r.front.head
	if next := m.nextInFlow; next != nil {
		// The flow keeps its place in the ring.
		m.nextInFlow, next.next, r.front.head = nil, m.next, next
		if r.front.tail == m {
			r.front.tail = next
		}
		return
	}
	h.popFlow(r)
	if m.joinsConnection() {
		delete(h.pairs.newest, m.pair())
	}
	if r.inFront == 0 {
		m.out.waiting &^= 1 << m.lane
	}
}
