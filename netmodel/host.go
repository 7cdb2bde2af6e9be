package netmodel

import "github.com/vefkit/vefkit/netmodel/unit"

// A Program is what runs on one host. Its methods are called in the order of
// that host's time. Programs of different hosts run at the same time and at
// different simulated times, so they must share nothing that changes, except
// what they keep by [Host.Thread].
type Program interface {
	// Start is called once, at time 0.
	Start(h *Host)
	// Wake is called when a slot's timer is due or a message no longer holds it.
	Wake(h *Host, slot int)
	// Receive is called when a message has arrived. d is reused afterwards.
	Receive(h *Host, d *Delivery)
}

// A Host is a Program's view of the network. It may be used only inside that
// Program's methods.
type Host struct {
	node    *node
	now     unit.Time
	program Program
	// called is when the program was last called, other than for a handshake, and active when anything last came.
	called, active unit.Time

	transport *transport           // or else the plain adapter, with flows and pairs
	throttle  *throttle            // nil unless messages in flight are counted
	flows     []flowRing           // by port and lane
	posted    messageList          // waiting out host.latency
	pairs     map[pairKey]*message // the newest unsent message of each pair's flow
	copiers   []copier             // by slot
	// localHandshakes are those between the host's own tasks, which wait for no copy.
	localHandshakes messageList
}

// Now returns the host's time.
func (h *Host) Now() unit.Time { return h.now }

// Thread returns a number under [Options.Threads] that is fixed for the run.
// Hosts with the same number never run at the same time.
func (h *Host) Thread() int { return h.node.shard.index }

// WakeAt sets a timer for a slot. A time in the past means now.
func (h *Host) WakeAt(t unit.Time, slot int) {
	h.node.shard.pending++
	h.node.events.push(newEvent(min(max(t, h.now), unit.MaxTime), timerEvent, 0, 0, uint64(slot)))
}

// Send hands a copy of a message to the host and returns at once. It reports whether
// the sender is held, and so will be woken: by a Blocking message, or one that MayHold it.
func (h *Host) Send(msg *Message) (held bool) {
	s := h.node.shard
	s.pending++
	m := s.newMessage()
	h.prepare(m, msg)
	switch {
	case m.DstHost == m.SrcHost:
		h.startCopy(m)
	case h.throttle != nil && !m.Handshake:
		return h.throttle.take(m) || msg.Blocking
	default:
		h.post(m)
	}
	return msg.Blocking
}

// Describe returns the state that a message has when it is issued, with its ideal time, and does not send it.
// It may also be called after the run.
func (h *Host) Describe(msg *Message) Delivery {
	var m message
	h.prepare(&m, msg)
	return m.Delivery
}

// prepare makes m a message that is issued now, with its route and its ideal time.
func (h *Host) prepare(m *message, msg *Message) {
	s := h.node.shard
	*m = message{}
	m.Message, m.size, m.SrcHost, m.Issue = *msg, msg.Bytes, int(h.node.id), h.now
	m.Start, m.Finish, m.SourceWait, m.NetworkWait, m.WorstPort, m.BlamedPort, m.Held = -1, -1, -1, -1, -1, -1, -1
	c := s.net.config
	if m.DstHost == m.SrcHost {
		m.Ideal = c.Host.IntraRate.TimeFor(m.Bytes) + c.Host.IntraLatency
		return
	}
	if c.Transport.Flow != "" {
		m.Connected = c.Transport.Flow == "pair"
	}
	if h.throttle != nil && !m.Handshake {
		m.SlotWait = -1
	}
	m.mtu = c.MTUOf(m.Class)
	m.unsent, m.packetsDue = m.Bytes, packetsOf(m.Bytes, m.mtu)
	h.route(m)
	m.Ideal = c.Host.Latency + s.ideal(m)
	m.leavesAfter = c.Host.Latency + m.out.cable.time(s.links.wire(m.mtu)).Times(m.packetsDue-1)
}

// letGo wakes the sender that a message has held.
func (h *Host) letGo(m *message, at unit.Time) {
	m.Held = at - m.Issue
	h.WakeAt(at, m.Slot)
}

// post starts a message's host.latency.
func (h *Host) post(m *message) {
	latency := h.node.shard.net.config.Host.Latency
	if latency == 0 {
		h.reachAdapter(m)
		return
	}
	h.posted.push(m)
	h.node.events.push(newEvent(h.now+latency, postedEvent, 0, latencyOver, 0))
}

func (h *Host) reachAdapter(m *message) {
	if t := h.throttle; t != nil && t.contends && !m.Handshake {
		t.contend(m)
	} else {
		h.admit(m)
	}
}

func (h *Host) apply(e event) {
	h.now = e.at
	switch e.kind() {
	case arrivalEvent:
		h.active = e.at
		h.receivePacket(int32(e.arg()), e.port() == lostPort)
	case signalEvent:
		h.node.shard.signalArrived(h.node, e)
	case policyEvent:
		h.transport.timerDue(e.lane(), int32(e.arg()))
	case sentEvent:
		h.node.ports[e.port()].wakeSet = false
	case copiedEvent:
		h.active = e.at
		h.finishCopy(e.lane(), int(e.arg()))
	case postedEvent:
		switch e.lane() {
		case latencyOver:
			h.reachAdapter(h.posted.pop())
		case handedOver:
			h.throttle.offer(h.throttle.handedOff.pop())
		default:
			h.throttle.endService()
		}
	case timerEvent:
		h.called = e.at
		if e.lane() == startLane {
			h.program.Start(h)
			return
		}
		h.node.shard.pending--
		h.program.Wake(h, int(e.arg()))
	}
}

func (h *Host) receivePacket(id int32, lost bool) {
	s := h.node.shard
	p := &s.packets[id]
	m := p.message
	if lost {
		if p.kind <= trimmedPacket {
			m.count(p, true)
		}
		s.freePacket(id)
		return
	}
	if h.transport != nil {
		h.transport.receive(id)
		return
	}
	if p.blame != 0 {
		m.verdict.add(p)
	}
	payload := min(m.size-m.arrived, m.mtu)
	m.arrived += payload
	s.delivered.addBytes(payload)
	if m.packetsDue--; m.packetsDue > 0 {
		s.freePacket(id)
		return
	}
	m.Finish = h.now
	m.splitDelay(p, m.Finish-m.Issue-m.Ideal, m.lateBy)
	s.freePacket(id)
	h.deliver(m)
}

func (h *Host) deliver(m *message) {
	s := h.node.shard
	s.pending--
	m.Delivered = m.Bytes
	if !m.Handshake {
		s.delivered.Messages++
		h.called = h.now
	}
	if m.out != nil {
		m.passVerdict(m.Finish - m.Issue - m.Ideal)
	}
	if h.program != nil {
		h.program.Receive(h, &m.Delivery)
	}
	s.freeMessage(m)
}
