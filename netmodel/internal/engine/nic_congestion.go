package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the NIC's side of the seam to package cc: it tells a flow's cc.Sender what happens, and carries out
// what the host's cc.Receiver asks for. It names no particular congestion control.

// A rateControl is the congestion control of one flow or connection at its sender.
type rateControl struct {
	sender cc.Sender // nil without a control, or until the first CNP if the control starts only then
	limits cc.Limits
}

// ccArguments is a shard's scratch space for the arguments of calls into package cc. An argument on the stack would
// escape through the interface, and so be allocated for each packet. Those of every packet are filled field by field:
// a composite literal is built on the stack and copied, which stalls the processor.
type ccArguments struct {
	flow    cc.Flow
	backlog cc.Backlog
	sent    cc.Sent
	ack     cc.Ack
	loss    cc.Loss
	data    cc.Data
}

// startRateControl gives a new flow its first limits and, unless that waits for a CNP, its sender.
func (t *transport) startRateControl(f *flow, mtu unit.Size) {
	f.control = rateControl{limits: cc.Limits{Window: t.rules.window, Grants: 1}}
	if t.rules.controlsOnlyRegions && !t.isInScope(f) {
		f.control.limits.Window = cc.Unlimited
	} else if b := &t.rules.behaviour; b.NewSender != nil && !b.StartsAtFirstCNP {
		t.startSender(&f.control, f, mtu)
	}
}

// isInScope reports whether a flow has an end in a region: it leaves by a link of one, or its destination has no other.
func (t *transport) isInScope(f *flow) bool {
	ports := t.shard.nodes[f.dst].ports
	for i := range ports {
		if ports[i].link.Region == 0 {
			return f.out.link.Region > 0
		}
	}
	return true
}

// startSender gives the rateControl of a flow, or of its connection, a cc.Sender.
func (t *transport) startSender(control *rateControl, f *flow, mtu unit.Size) {
	s := t.shard
	control.sender = s.newSender()
	s.ccArguments.flow = cc.Flow{LineRate: f.out.link.Rate, MTU: mtu, LinksLose: t.rules.linksLose}
	s.ccArguments.flow.MostSwitches = t.rules.mostSwitches
	if t.rules.behaviour.CountsSwitches && !f.out.toHost {
		linksBetween, _ := s.router.Least(int(f.out.peerID), int(f.dst))
		s.ccArguments.flow.Switches = linksBetween + 1
	}
	control.sender.Start(&control.limits, &s.ccArguments.flow)
}

// ownsControl reports whether a flow's rateControl ends with the flow, and is not passed on to its connection.
func (t *transport) ownsControl(f *flow) bool {
	return f.connection == nil || t.rules.behaviour.RestartsWhenIdle
}

// currentControl returns where a flow's rateControl is now. An ACK can end the flow before the control hears of that
// ACK, and a CNP can come later still. The control has then moved to the connection, or on to its next flow.
func (t *transport) currentControl(f *flow) *rateControl {
	switch {
	case t.ownsControl(f):
		return &f.control
	case f.connection.flow == nil:
		return &f.connection.control
	}
	return &f.connection.flow.control
}

// reportBacklog tells a flow's cc.Sender how many packets the flow has, unless the flow has ended.
func (t *transport) reportBacklog(f *flow) {
	if control := &f.control; control.sender != nil && f.oldest != nil {
		backlog := &t.shard.ccArguments.backlog
		*backlog = cc.Backlog{Unsent: f.endSeq - f.nextSeq, Outstanding: f.nextSeq - f.acked.FirstMissing() - f.lost}
		backlog.IsNewFlow = f.packetsSent == 0
		control.sender.OnBacklog(&control.limits, backlog)
	}
}

// reportSend tells a flow's sender, which must exist, of a packet that starts, and completes the packet's header.
func (t *transport) reportSend(f *flow, h *transportHeader, wire unit.Size) {
	sent := &t.shard.ccArguments.sent
	sent.Now, sent.Start, sent.Wire, sent.Duration = t.now, h.sentAt, wire, f.out.link.Serialization(wire)
	sent.Waiting, sent.Flows = f.lost+f.endSeq-f.nextSeq, int64(len(t.flowsBySlot)-len(t.freeSlots))
	sent.WantsGrant, sent.Request = false, 0
	f.control.sender.OnSend(&f.control.limits, sent)
	f.grantsAsked += sent.Request
	h.wantsGrant, h.grants, h.following = sent.WantsGrant, f.grantsAsked, uint16(min(f.endSeq-h.seq-1, math.MaxUint16))
}

// reportAck passes on reply id, with the packets and bytes that it is the first to acknowledge, and the marks that it
// is the first to echo.
func (t *transport) reportAck(f *flow, id int32, packets int64, bytes unit.Size, marks int64) {
	control := t.currentControl(f)
	if control.sender == nil {
		return
	}
	s := t.shard
	p, h, ack := &s.packets[id], &s.headers[id], &s.ccArguments.ack
	ack.Now, ack.RTT, ack.Seq, ack.NextSeq = t.now, t.now-h.sentAt, h.seq, f.nextSeq
	ack.Packets, ack.Bytes, ack.Marks, ack.InFlight = packets, bytes, marks, f.bytesInFlight
	ack.Marked, ack.IsNACK = p.flags&echoedMarkFlag != 0, p.kind == nackPacket
	if s.telemetryHops > 0 {
		ack.Hops = nil
		if !ack.IsNACK {
			ack.Hops = s.telemetryOf(id)
		}
	}
	control.sender.OnAck(&control.limits, ack)
}

// reportLoss tells a flow's cc.Sender of a lost packet or an RTO. It adds to loss what it knows of the whole flow.
func (t *transport) reportLoss(f *flow, loss *cc.Loss) {
	if control := &f.control; control.sender != nil {
		argument := &t.shard.ccArguments.loss
		*argument = *loss
		argument.Now, argument.NextSeq, argument.InFlight = t.now, f.nextSeq, f.bytesInFlight
		control.sender.OnLoss(&control.limits, argument)
	}
}

// cnpArrived takes a CNP or BECN for the flow of message m at its sender. A control without a cc.Sender ignores it.
func (t *transport) cnpArrived(m *message) {
	if t.rules.behaviour.NewSender == nil {
		return
	}
	f, control := m.flow, t.currentControl(m.flow)
	before := control.limits
	if control.sender == nil {
		t.startSender(control, f, m.mtu)
	}
	control.sender.OnCNP(&control.limits, t.now)
	if !t.ownsControl(f) {
		f = f.connection.flow // nil while the connection is idle
	}
	if f != nil && control.limits != before {
		t.watchForGrant(f)
		t.enqueueFlow(f)
	}
}

// reportData tells a cc.Receiver, which must exist, of a data packet or a trimmed header. It is that of the port by
// which the flow's replies leave.
func (t *transport) reportData(f *flow, h *transportHeader, marked, trimmed bool) cc.Reply {
	var port int32
	if len(t.ccReceivers) > 1 {
		if f.replyPort == nil {
			t.chooseReplyPort(f)
		}
		port = int32(f.replyPort.index)
	}
	if f.ccState.Flow == nil {
		f.ccState.Flow = f
		f.ccState.PacketTime = t.node.ports[port].link.PacketTime(f.latest.mtu)
	}
	data := &t.shard.ccArguments.data
	f.knownEndSeq = max(f.knownEndSeq, h.seq+1+int64(h.following))
	data.Now, data.Marked, data.Trimmed, data.WantsGrant = t.now, marked, trimmed, h.wantsGrant
	data.Missing, data.Request = f.knownEndSeq-f.received.FirstMissing(), advanceCount(&f.grantsAskedFor, h.grants)
	reply := t.ccReceivers[port].OnData(&f.ccState, data)
	f.grantsSent += reply.Grants
	if reply.Timer != 0 {
		t.setReceiverTimer(reply.Timer, port)
	}
	return reply
}

// setReceiverTimer sets the timer that a cc.Reply asks for, if any.
func (t *transport) setReceiverTimer(at unit.Time, port int32) {
	switch {
	case at > t.now:
		t.setTimer(at, receiverTimer, port)
	case at != 0: // the host would never leave this instant
		panic("a congestion control's receiver has set a timer that is not in the future")
	}
}

// receiverTimerDue calls a port's cc.Receiver for a timer that it has set, and sends what it asks for.
func (t *transport) receiverTimerDue(port int32) {
	state, reply := t.ccReceivers[port].OnTimer(t.now)
	t.setReceiverTimer(reply.Timer, port)
	if state == nil {
		return
	}
	f := state.Flow.(*flow)
	if reply.Grants > 0 {
		f.grantsSent += reply.Grants
		t.reply(f, t.shard.newPacket(), grantPacket, 0)
	}
	if reply.CNP {
		t.sendCNP(f)
	}
}

// sendCNP sends a CNP or BECN, unless the last one for the flow or its connection is too recent.
func (t *transport) sendCNP(f *flow) {
	nextAt := &f.nextCNPAt
	if f.connection != nil {
		nextAt = &f.connection.nextCNPAt
	}
	if t.now >= *nextAt {
		*nextAt = t.now + t.rules.behaviour.CNPInterval
		t.reply(f, t.shard.newPacket(), cnpPacket, 0)
	}
}
