package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file takes a message from its sender to the NIC, and from the NIC to its receiver. The stages are the sender's
// core, the throttle, the delay and the NIC's service queue; and after the fabric, the bus and the receiver's core. A
// message within a host has only the cores and the delay. Within a scale-up domain, that network follows the delay in
// place of the NIC; and a relayed message then enters these stages again at its relay's throttle.

// Send hands a copy of a message to the host, and returns at once. It reports whether the sender is held, as it is by a
// Blocking message and can be by one with MayHold. [Program.Wake] is then called for the message's Slot when the sender
// may go on. A message that has no route is not sent, and ends the run with the error of [fabric.Fabric.CheckPair].
func (h *Host) Send(msg *model.Message) (held bool) {
	if !h.canSend(msg.DstHost) {
		h.refuse(msg.DstHost)
		return msg.Blocking
	}
	s := h.node.shard
	s.pending++
	m := s.newMessage()
	work := h.prepare(m, msg)
	if m.Signal {
		h.sendSignal(m)
		return false
	}
	withinHost := m.DstHost == m.SrcHost
	// Even an empty message stays behind those that its core has yet to send, unless it is a handshake.
	if work.Time > 0 || (m.charged || withinHost) && !m.Handshake && h.core(m.Core).busy {
		m.holdsCore = m.charged && m.MayHold || withinHost && m.Blocking
		held = m.holdsCore || m.Blocking
		h.submitWork(m.Core, workItem{Work: work, message: m})
		return held
	}
	if withinHost {
		m.Start = h.now
		if m.Blocking {
			h.releaseSender(m, h.now)
		}
	}
	return h.leaveCore(m) || msg.Blocking
}

// Describe returns the Delivery that a message would have if it were issued now, with its ideal time and its cost. It
// does not send the message, and may also be called after the run. A message that has no route gets no ideal time.
func (h *Host) Describe(msg *model.Message) model.Delivery {
	var m message
	h.prepare(&m, msg)
	return m.Delivery
}

// prepare makes m a message that is issued now, with its costs, route and ideal time. It returns the work for the
// sender's core.
func (h *Host) prepare(m *message, msg *model.Message) hostcost.Work {
	s := h.node.shard
	*m = message{}
	m.Message, m.size, m.SrcHost, m.Issue = *msg, msg.Bytes, int(h.node.id), h.now
	m.Start, m.Finish, m.SourceWait, m.NetworkWait, m.WorstPort, m.BlamedPort, m.Held = -1, -1, -1, -1, -1, -1, -1
	if m.Signal {
		m.Ideal, m.Via = model.SignalTime, 0
		return hostcost.Work{}
	}
	var cost hostcost.Message
	s.net.applyHostCosts(m, &cost)
	if m.DstHost == m.SrcHost {
		m.Ideal, m.Via = cost.Total(), 0
		return cost.Send
	}
	if !h.canSend(m.DstHost) { // only Describe gets here
		return cost.Send
	}
	s.net.chooseWay(m)
	if m.crossesScaleUp && m.Via == 0 {
		m.Ideal = cost.Total().Plus(s.net.scaleUpTime(m)) - cost.Service
		m.Cost = max(m.Cost-cost.Service, unit.Time(m.LatencyPS))
		return cost.Send
	}
	c := s.net.config
	if scope := s.net.flowScope; scope != senderDecides {
		m.Connected = scope == flowPerPair
	}
	if h.throttle != nil && !m.Handshake {
		m.SlotWait = -1
	}
	m.mtu = c.MTUOf(int(m.Class))
	m.unsent, m.packetsDue = m.Bytes, packetsOf(m.Bytes, m.mtu)
	h.route(m)
	spacing, inHosts := m.out.link.PacketTime(m.mtu), min(cost.Total(), unit.MaxTime/2)
	if m.crossesScaleUp {
		inHosts = min(inHosts+s.net.scaleUpTime(m), unit.MaxTime/2)
	}
	if m.stripes != 0 {
		m.Ideal, m.idealLastStart = inHosts+h.stripedIdeal(m), inHosts-cost.Receive.Time
		return cost.Send
	}
	if h.bus != nil && m.charged {
		spacing = max(spacing, h.bus.timeFor(m.mtu))
		m.Ideal = inHosts + s.pacedIdeal(m, spacing)
	} else {
		m.Ideal = inHosts + s.ideal(m)
	}
	m.idealLastStart = inHosts - cost.Receive.Time + spacing.Times(m.packetsDue-1)
	return cost.Send
}

// applyHostCosts prices a message, stores in it what its later stages need, and all its costs in an empty cost.
func (n *Network) applyHostCosts(m *message, cost *hostcost.Message) {
	model, transfer := n.costsOf(m), hostcost.Eager
	switch {
	case m.Handshake:
		transfer = hostcost.Handshake
	case m.Direct:
		transfer = hostcost.Direct
	}
	if m.DstHost == m.SrcHost {
		*cost = model.WithinHost(m.Bytes, transfer)
	} else {
		model.BetweenHosts(cost, m.Bytes, transfer)
	}
	cost.Delay += unit.Time(m.LatencyPS)
	m.charged, m.delay, m.receiveWork = model.Charged, cost.Delay, cost.Receive
	if m.charged {
		m.Cost = cost.Total()
	} else {
		m.Cost, m.Core = unit.Time(m.LatencyPS), m.Slot
	}
}

func (n *Network) costsOf(m *message) *hostcost.Model {
	if m.Library {
		return &n.libraryCosts
	}
	return &n.bareCosts
}

// serviceTime returns for how long the NIC serves a message, without any penalties.
func (h *Host) serviceTime(m *message) unit.Time {
	if m.Handshake {
		return 0
	}
	return h.node.shard.net.costsOf(m).Service
}

// leaveCore takes a message for which its core has done its work, and reports whether the throttle holds the sender.
func (h *Host) leaveCore(m *message) (held bool) {
	m.leftCore = h.now
	if h.throttle != nil && !m.Handshake && m.DstHost != m.SrcHost && !m.crossesScaleUp {
		return h.throttle.take(m)
	}
	h.enterDelay(m)
	return false
}

// releaseSender wakes, at the given time, the sender that a message has held.
func (h *Host) releaseSender(m *message, at unit.Time) {
	m.Held = at - m.Issue
	h.WakeAt(at, int(m.Slot))
}

// The timers of handoverOwner.
const (
	latencyOver      = iota // the first message of Host.delayed is due
	handedOver              // the first message of throttle.handedOff has reached its proxy
	serviceOver             // the NIC has served the first message of Host.serviceQueue
	ownLatencyOver          // the first message of offFabric.latent is due
	offFabricArrived        // all of this instant's offFabric.arrivals are there
	scaleUpFree             // the scale-up port has sent its piece
	scaleUpReceived         // the first message of scaleUpPort.receiving is in
)

func (h *Host) handoverTimerDue(timer int) {
	switch timer {
	case latencyOver:
		h.reachNIC(h.delayed.pop())
	case handedOver:
		h.throttle.offer(h.throttle.handedOff.pop())
	case serviceOver:
		h.endService()
	case ownLatencyOver:
		h.endLatency()
	case offFabricArrived:
		h.takeOffFabric()
	case scaleUpFree:
		h.serveScaleUp()
	case scaleUpReceived:
		h.leaveScaleUp(h.offFabric.scaleUp.receiving.pop())
	default:
		panic("unknown timer of the handover")
	}
}

// enterDelay starts a message's delay on its way to the NIC, or to a receiver in the same host. Messages that leave the
// host and pay no costs all wait host.latency, so one FIFO serves them.
func (h *Host) enterDelay(m *message) {
	switch {
	case m.LatencyPS > 0:
		h.enterLatency(m)
	case m.charged || m.DstHost == m.SrcHost:
		h.enterCoreDelay(m)
	case m.delay == 0:
		h.reachNIC(m)
	default:
		h.delayed.push(m)
		h.setHostTimer(h.now+m.delay, handoverOwner, latencyOver, 0)
	}
}

// reachNIC queues a message for the NIC's service, which takes one message at a time before its packets can leave.
func (h *Host) reachNIC(m *message) {
	if m.crossesScaleUp {
		h.enterScaleUp(m)
		return
	}
	contends := h.throttle != nil && h.throttle.contends && !m.Handshake
	if h.serviceTime(m) == 0 && !contends {
		h.admit(m)
		return
	}
	h.serviceQueue.push(m)
	if h.serviceQueue.head == m {
		h.beginService()
	}
}

func (h *Host) beginService() {
	length := h.serviceTime(h.serviceQueue.head)
	if h.throttle != nil {
		length += h.throttle.penalty()
	}
	h.setHostTimer(h.now.Plus(length), handoverOwner, serviceOver, 0)
}

func (h *Host) endService() {
	m := h.serviceQueue.pop()
	if h.serviceQueue.head != nil {
		h.beginService()
	}
	h.admit(m)
}

// arriveOffFabric takes a message that has come whole without crossing the fabric.
func (h *Host) arriveOffFabric(m *message) {
	m.SourceWait, m.NetworkWait, m.Delivered = m.lateness(h.now), 0, m.Bytes
	h.node.shard.totals.AddBytes(m.Bytes)
	h.receiveInCore(m)
}

// arrive takes a message that has come whole over the fabric, and whose waits so far are filled in.
func (h *Host) arrive(m *message) {
	if m.stripes == oneStripe {
		m = h.joinStripe(m)
		if m == nil {
			return
		}
	}
	m.Delivered = m.Bytes
	m.assignBlame(m.lateness(h.now))
	if !m.charged {
		h.deliver(m)
		return
	}
	if m.flow != nil { // go on with a copy, since the sender may reuse the message as soon as it has the ACK
		original := m
		m = h.node.shard.newMessage()
		*m = message{Delivery: original.Delivery, mtu: original.mtu, charged: true, receiveWork: original.receiveWork}
		original.Finish = h.now
	}
	if h.bus == nil {
		h.receiveInCore(m)
		return
	}
	completeAt := h.bus.completeMessage(m.mtu, h.now)
	m.HostWait, m.SourceWait = m.HostWait+completeAt-h.now, m.SourceWait+completeAt-h.now
	h.bus.absorbing.push(m)
	h.setCoreTimer(completeAt, absorbed, 0)
}

// receiveInCore has the receiver's core do its work for a message. Even without work, a message that pays costs waits
// for a busy core.
func (h *Host) receiveInCore(m *message) {
	if m.receiveWork.Time > 0 || m.charged && !h.core(m.DstCore).isIdle() {
		h.submitWork(m.DstCore, workItem{Work: m.receiveWork, message: m, receive: true})
	} else {
		h.deliver(m)
	}
}

// deliver finishes a message, shows it to the program, and frees it.
func (h *Host) deliver(m *message) {
	s := h.node.shard
	s.pending--
	m.Finish, h.lastArrival = h.now, h.now
	if !m.Handshake {
		s.totals.Messages++
		h.lastProgramCall = h.now
	}
	if h.program != nil {
		h.program.Receive(h, &m.Delivery)
	}
	s.freeMessage(m)
}
