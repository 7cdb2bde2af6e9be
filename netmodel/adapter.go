package netmodel

import "github.com/vefkit/vefkit/netmodel/unit"

// A flowRing holds the first message of each active flow in one lane of a
// host's adapter, which serves them in turn, packet by packet.
type flowRing struct {
	messageList
	// headServed means that the head sent the last packet. It goes to the back
	// only when the next is chosen, behind the flows that came meanwhile.
	headServed bool
}

type pairKey struct{ job, src, dst, class int }

func (m *message) pair() pairKey { return pairKey{m.Job, m.SrcTask, m.DstTask, m.Class} }

// admit gives a message to the adapter.
func (h *Host) admit(m *message) {
	s := h.node.shard
	hash, pair := mix(mix(uint64(s.net.config.Seed))+uint64(m.Job)), s.net.config.Transport.Flow == "pair"
	if m.flowHash = uint32(mix(hash + uint64(m.ID))); pair {
		m.flowHash = uint32(mix(mix(mix(hash+uint64(m.SrcTask))+uint64(m.DstTask)) + uint64(m.Class)))
	}
	if h.transport != nil {
		h.transport.admit(m)
		return
	}
	s.await(&h.node.ports[0], m.Bytes)
	if !pair {
		h.activate(m)
		return
	}
	if h.pairs == nil {
		h.pairs = map[pairKey]*message{}
	}
	if before := h.pairs[m.pair()]; before != nil {
		before.follower = m
	} else {
		h.activate(m)
	}
	h.pairs[m.pair()] = m
}

func (h *Host) activate(m *message) {
	lane := h.node.shard.ordinaryLane(m.DstHost)
	h.flows[lane].push(m)
	h.node.ports[0].waiting |= 1 << lane
}

// serve starts a packet if the link is idle: round robin among the lanes that
// have credits, and within a lane among the flows.
func (h *Host) serve(now unit.Time) {
	if h.transport != nil {
		h.transport.serve(now)
		return
	}
	u := h.node
	o, links := &u.ports[0], &u.shard.links
	if !u.mayStart(o, now) {
		return
	}
	for untried := o.waiting; untried != 0; {
		lane := untried.from(o.nextLane)
		ring := &h.flows[lane]
		if ring.headServed && ring.head != ring.tail {
			ring.push(ring.pop())
			ring.headServed = false
		}
		if payload := min(ring.head.unsent, links.mtu); o.canSend(&u.lanes[lane], links.wire(payload)) {
			h.inject(lane, payload, now)
			return
		}
		untried = untried.without(lane)
	}
	o.beginStall(now)
}

// inject makes and sends the next packet of the first flow in a lane.
func (h *Host) inject(lane int, payload unit.Size, now unit.Time) {
	u, s, ring := h.node, h.node.shard, &h.flows[lane]
	o, m := &u.ports[0], ring.head
	if m.Start < 0 {
		m.Start = now
	}
	m.unsent -= payload
	o.queued -= payload
	ring.headServed = true

	id := s.newPacket()
	s.packets[id] = packet{
		message: m, dst: int32(m.DstHost), wire: int32(s.links.wire(payload)), flowHash: m.flowHash, lane: uint8(lane),
	}
	s.transmit(u, o, &u.lanes[lane], id, now)
	if m.unsent == 0 {
		m.lateBy = now - m.Issue - s.net.config.Host.Latency - s.links.fullTime.Times(s.links.packets(m.Bytes)-1)
		h.retire(lane)
		if m.Blocking {
			h.WakeAt(o.freeAt, m.Slot)
		}
	}
	if o.waiting != 0 {
		u.wakeWhenFree(o)
	}
}

// retire takes the first message of a lane, which has left, out of the adapter.
func (h *Host) retire(lane int) {
	ring := &h.flows[lane]
	m := ring.head
	if next := m.follower; next != nil {
		// The flow keeps its place in the ring.
		m.follower, next.next, ring.head = nil, m.next, next
		if ring.tail == m {
			ring.tail = next
		}
		return
	}
	ring.pop()
	ring.headServed = false
	if h.pairs != nil {
		delete(h.pairs, m.pair())
	}
	if ring.head == nil {
		h.node.ports[0].waiting &^= 1 << lane
	}
}
