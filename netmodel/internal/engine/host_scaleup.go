package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the scale-up network, such as NVLink, that joins the hosts of a domain beside the fabric. It is a
// switch that never blocks, so only each host's own port is simulated: it sends one piece at a time, and receives one
// at a time. docs/scale-up.md gives the rules.

const (
	// leastPiece is the size of the pieces by which long messages share a port. It takes under 3 us on an H100.
	leastPiece unit.Size = 1 << 20
	// mostPieces bounds the events for one message, whose pieces grow instead.
	mostPieces = 1 << 10
)

// A scaleUpPort is one host's end of the scale-up network.
type scaleUpPort struct {
	// queues has one queue for each destination with something to send. They take turns, piece by piece.
	queues     ring.Ring[scaleUpQueue]
	headServed bool      // the first queue has had its turn
	sendFreeAt unit.Time // when the last piece that it began has left
	timerIsSet bool      // for sendFreeAt

	receiving     messageList // the messages whose piece is coming in, in order
	receiveFreeAt unit.Time   // when the last piece that has begun to arrive is in
}

// A scaleUpQueue holds a host's messages for one destination, which leave in order.
type scaleUpQueue struct {
	waiting messageList
	dst     int

	// These describe the message that is leaving, if unsent is above 0. The message itself is nil once a piece has
	// taken it along.
	leaving       *message
	next          int // the host of the domain to which its pieces go: dst, or a relay
	unsent, piece unit.Size
}

// domainStart returns the first host of a host's scale-up domain.
func (n *Network) domainStart(host int) int { return host - host%n.config.ScaleUp.GPUs }

// chooseWay decides whether a message for another host crosses the scale-up network, and whether it then goes on from
// a relay's NIC. It leaves m.Via set only if there is a relay.
func (n *Network) chooseWay(m *message) {
	if n.config.ScaleUp.GPUs == 1 {
		m.Via = 0
		return
	}
	first := n.domainStart(m.SrcHost)
	if n.domainStart(m.DstHost) == first {
		m.Via, m.crossesScaleUp = 0, true
		return
	}
	relay := first + int(m.Via) - 1
	if m.Via == 0 || n.Relay(relay, m.DstHost) != relay {
		relay = n.Relay(m.SrcHost, m.DstHost)
	}
	m.Via, m.crossesScaleUp = 0, relay != m.SrcHost
	if m.crossesScaleUp {
		m.Via = int16(relay - first + 1)
	}
}

// nicHost returns the host from whose NIC a message enters the fabric.
func (n *Network) nicHost(m *message) int {
	if m.Via == 0 {
		return m.SrcHost
	}
	return n.domainStart(m.SrcHost) + int(m.Via) - 1
}

func pieceOf(bytes unit.Size) unit.Size { return max(leastPiece, (bytes+mostPieces-1)/mostPieces) }

// cutsThrough reports whether a relay's NIC starts on a message once its first piece is there. It may if it cannot
// outrun the other pieces. A message that holds its sender must stay with that until it has left.
func (n *Network) cutsThrough(m *message) bool {
	return m.Via != 0 && !m.Blocking && n.config.ScaleUp.Rate/unit.Rate(max(m.stripes, 1)) >= m.out.link.Rate
}

// scaleUpTime returns how long a lone message takes to reach its receiver, or until its relay's NIC can start.
func (n *Network) scaleUpTime(m *message) unit.Time {
	c, piece := &n.config.ScaleUp, pieceOf(m.Bytes)
	if n.cutsThrough(m) {
		return c.Latency.Plus(c.Rate.TimeFor(min(m.Bytes, piece)))
	}
	return c.Latency.Plus(c.Rate.TimeFor(piece).Times(int64(m.Bytes / piece))).Plus(c.Rate.TimeFor(m.Bytes % piece))
}

// enterScaleUp queues a message at its sender's port.
func (h *Host) enterScaleUp(m *message) {
	p := &h.offFabricState().scaleUp
	i := 0
	for i < p.queues.Len() && p.queues.At(i).dst != m.DstHost {
		i++
	}
	if i == p.queues.Len() {
		p.queues.Push(scaleUpQueue{dst: m.DstHost})
	}
	p.queues.At(i).waiting.push(m)
	if !p.timerIsSet {
		h.serveScaleUp()
	}
}

// serveScaleUp starts the next piece if the port is free, and sets a timer if any then remain.
func (h *Host) serveScaleUp() {
	p := &h.offFabric.scaleUp
	if p.sendFreeAt <= h.now {
		if p.headServed {
			served := *p.queues.At(0)
			p.queues.Pop()
			p.queues.Push(served)
		}
		q := p.queues.At(0)
		h.sendPiece(q)
		p.headServed = q.unsent > 0 || q.waiting.head != nil
		if !p.headServed {
			p.queues.Pop()
		}
	}
	p.timerIsSet = p.queues.Len() > 0
	if p.timerIsSet {
		h.setHostTimer(p.sendFreeAt, handoverOwner, scaleUpFree, 0)
	}
}

// sendPiece starts the next piece of a queue. The message's record goes with its last piece, or with its first if the
// relay cuts through, and then belongs to the other host.
func (h *Host) sendPiece(q *scaleUpQueue) {
	n, p := h.node.shard.net, &h.offFabric.scaleUp
	if q.unsent == 0 {
		m := q.waiting.pop()
		q.leaving, q.next, q.unsent, q.piece = m, n.nicHost(m), m.Bytes, pieceOf(m.Bytes)
		if m.Via == 0 {
			q.next, m.Start = m.DstHost, h.now
		}
	}
	bytes := min(q.unsent, q.piece)
	length := n.config.ScaleUp.Rate.TimeFor(bytes)
	q.unsent, p.sendFreeAt = q.unsent-bytes, h.now.Plus(length)

	var carried *message
	if m := q.leaving; m != nil && (q.unsent == 0 || n.cutsThrough(m)) {
		carried, q.leaving = m, nil
		if m.Blocking {
			h.releaseSender(m, p.sendFreeAt)
		}
	}
	h.sendOffFabric(q.next, n.config.ScaleUp.Latency, carried, length)
}

// receivePiece takes the head of a piece, which occupies the port for length. m is the message if this piece carries
// it, and else nil. Pieces that overlap queue at the receiver, and do not hold up their senders.
func (h *Host) receivePiece(m *message, length unit.Time) {
	p := &h.offFabric.scaleUp
	p.receiveFreeAt = max(p.receiveFreeAt, h.now).Plus(length)
	if m != nil {
		p.receiving.push(m)
		h.setHostTimer(p.receiveFreeAt, handoverOwner, scaleUpReceived, 0)
	}
}

// leaveScaleUp passes a message that has crossed the scale-up network to its receiver, or to this relay's NIC.
func (h *Host) leaveScaleUp(m *message) {
	if m.Via == 0 {
		h.arriveOffFabric(m)
		return
	}
	m.crossesScaleUp, m.Blocking, m.MayHold, m.delay, m.LatencyPS = false, false, false, 0, 0
	h.leaveCore(m)
}
