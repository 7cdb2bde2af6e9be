package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file takes a message into the NIC, and holds the sending side of the basic NIC. The basic NIC cuts messages into
// packets and sends them round robin, with no state for each flow and no ACKs. A host with a transport uses that
// instead.

// route gives a message its hashes, port, service level and first lane. The flowHash chooses among equal paths, and
// the pairHash names its connection to DVL. Only on a connection are the two the same. The port may be a relay's.
func (h *Host) route(m *message) {
	s, u := h.node.shard, h.node
	if m.Via != 0 {
		u = &s.nodes[s.net.nicHost(m)]
	}
	hash := sim.Mix(sim.Mix(uint64(s.net.config.Seed)) + uint64(m.Job))
	if m.Connected || s.plan.congesting > 0 {
		ofTasks := sim.Mix(sim.Mix(hash+uint64(m.SrcTask)) + uint64(m.DstTask))
		m.pairHash = uint32(sim.Mix(ofTasks + uint64(m.connectionTag())))
	}
	if m.Connected {
		m.flowHash = m.pairHash
	} else {
		m.flowHash = uint32(sim.Mix(hash + uint64(m.ID)))
	}
	m.out = s.portFrom(u, m.DstHost, m.flowHash, m.Issue)
	if !s.treeFastPath {
		s.chooseLane(u, m)
	}
	if len(u.ports) > 1 {
		s.choosePorts(u, m)
	}
}

// chooseLane gives a message its service level, and its lane at its port of host u.
func (s *shard) chooseLane(u *node, m *message) {
	course := s.net.queues.Start(int(u.id), m.DstHost, s.net.config.VLOf(int(m.Class)))
	lane := s.net.queues.Lane(int(u.id), 0, topology.Hop{Port: int(m.out.index)}, m.DstHost, course)
	m.serviceLevel, m.lane = course.ServiceLevel, uint8(lane)
}

// admit gives a message to the NIC. In a basic NIC, a connection's message waits behind the previous one. The
// caller must not use the message afterwards.
func (h *Host) admit(m *message) {
	s := h.node.shard
	m.linkIdleBefore = s.idleUntil(m.out, h.now)
	if m.stripes > oneStripe {
		h.admitStripes(m)
		return
	}
	h.noteLongMessage(m.Bytes)
	if h.transport != nil {
		h.transport.admit(m)
		return
	}
	s.addQueued(m.out, m.Bytes)
	if !m.joinsConnection() || h.joinPair(m) {
		m.out.waiting |= 1 << m.lane
		h.pushFlow(&h.flows[int(m.out.index)*s.lanes+int(m.lane)], m, true)
	}
}

// serve is a host's arbitration: it starts a packet on each idle port that has one.
func (h *Host) serve(now unit.Time) {
	for i := range h.node.ports {
		if o := &h.node.ports[i]; o.needsSentEvent() {
			h.servePort(o, now)
		}
	}
}

// servePort is serve for a port that has packets waiting, and no sentEvent queued.
func (h *Host) servePort(o *port, now unit.Time) {
	h.now = now
	switch t := h.transport; {
	case o.freeAt > now:
		h.node.queueSentEvent(o)
	case h.bus != nil && h.awaitsBus(now):
	case o.extra == nil: // the fabric is creditOnly
		h.serveRings(o, now)
	case t != nil && t.shard.streams:
		if !t.serveStream(o, now) {
			t.serve(o, now)
		}
	case o.extra.history != nil && h.awaitsLink(o, now):
	case t != nil:
		t.serve(o, now)
	case h.node.shard.scheduled:
		h.serveScheduled(o, now)
	default:
		h.serveRings(o, now)
	}
}

// serveRings starts a packet of the basic NIC: round robin among the lanes that have credits, and within a lane among
// the flows.
func (h *Host) serveRings(o *port, now unit.Time) {
	u := h.node
	first := int(o.index) * u.shard.lanes
	for untried := o.waiting; untried != 0; {
		lane := untried.from(o.nextLane)
		payload := h.nextPayload(&h.flows[first+lane])
		if o.canSend(&u.lanes[first+lane], o.link.WireSize(payload)) {
			h.inject(first+lane, payload, now)
			return
		}
		untried = untried.without(lane)
	}
	o.beginStall(now)
}

// serveScheduled is serveRings with the lane chosen by the port's arbiter.
func (h *Host) serveScheduled(o *port, now unit.Time) {
	u, s := h.node, h.node.shard
	first := int(o.index) * s.lanes
	lane := s.scheduleLane(o.extra.arbiter, o.waiting, func(lane int) unit.Size {
		return s.sizeIfCredited(u, o, lane, o.link.WireSize(h.nextPayload(&h.flows[first+lane])))
	})
	if lane >= 0 {
		h.inject(first+lane, h.nextPayload(&h.flows[first+lane]), now)
	} else {
		o.beginStall(now)
	}
}

// inject makes and sends the next packet of the first flow in a lane, which is numbered port*lanes + lane.
func (h *Host) inject(lane int, payload unit.Size, now unit.Time) {
	u, s, ring := h.node, h.node.shard, &h.flows[lane]
	m := ring.front.head
	o := m.out
	if s.linksSleep {
		now = s.wake(o, now)
	}
	if m.Start < 0 {
		m.Start = now
		if m.unsent > payload {
			m.route = s.findRoute(o, int32(m.DstHost), m.flowHash)
		}
	}
	m.unsent -= payload
	o.queued -= payload
	ring.headServed = true

	id := s.newPacket()
	p, wire := &s.packets[id], o.link.WireSize(payload)
	*p = packet{}
	p.message, p.dst, p.wire, p.flowHash, p.route = m, int32(m.DstHost), int32(wire), m.flowHash, m.route
	p.lane, p.course.ServiceLevel = m.lane, m.serviceLevel
	if s.headers != nil {
		s.headers[id] = transportHeader{seq: int64(max(m.size-m.unsent-1, 0) / m.mtu)}
	}
	if s.singleFIFOs {
		o.takeCredits(&u.lanes[lane], wire)
		s.transmitData(o, p, id, now)
	} else {
		s.transmit(u, o, &u.lanes[lane], id, now)
	}
	if h.bus != nil && m.charged {
		h.bus.pace(payload, now)
	}
	if m.unsent == 0 {
		m.lastPacketLateBy = now - m.Issue - m.idealLastStart
		s.noteSource(m, m.lane, now)
		h.retire(ring)
		if m.Blocking {
			h.releaseSenderOfSent(m, o.freeAt)
		}
	}
	if o.waiting != 0 {
		u.wakeWhenFree(o)
	}
}

// portFrom returns the usual port by which a flow that starts at a time leaves the host u, which may be another
// shard's.
func (s *shard) portFrom(u *node, dst int, flowHash uint32, at unit.Time) *port {
	if len(u.ports) == 1 {
		return &u.ports[0]
	}
	s.chooser = routeChooser{shard: s, node: u, flowHash: flowHash}
	return &u.ports[s.routerOfHost(u, dst, at).Next(int(u.id), 0, dst, &topology.Course{}).Port]
}
