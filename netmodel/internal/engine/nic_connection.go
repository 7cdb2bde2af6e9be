package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file keeps a transport's connections. The messages of a connection, like those of an InfiniBand queue pair,
// share their sequence numbers, RTO and congestion control, and are delivered in order.

// A pairKey names a connection within its sender's host.
type pairKey struct {
	// jobAndPort has the job above the index of the host's port, since a pair has a connection on each that it uses.
	jobAndPort uint32
	src, dst   int32
	// tag tells apart the connections of a pair. One word for both its parts keeps the key quick to hash.
	tag uint32
}

func (m *message) pair() pairKey {
	jobAndPort := uint32(m.Job)*topology.MaxSwitchPorts + uint32(m.out.index)
	return pairKey{jobAndPort, int32(m.SrcTask), int32(m.DstTask), m.connectionTag()}
}

// connectionTag joins a message's class, which is under 256, with its channel.
func (m *message) connectionTag() uint32 { return m.Channel<<8 | uint32(m.Class) }

// joinsConnection reports whether the message shares a flow with the others of its pair.
func (m *message) joinsConnection() bool { return m.Connected && !m.Handshake }

// A connection is what a transport keeps for a pair of tasks for the whole run. It has a flow only while it has
// messages to send or to be acknowledged, since the connections of an alltoall grow with the square of its ranks.
type connection struct {
	// The sender's fields. While flow is not nil, the flow has the current values of the other three.
	flow    *flow
	control rateControl
	rto     rtoEstimate
	nextSeq int64 // sequence numbers go on from one flow to the next

	// The receiver's fields.
	nextCNPAt    unit.Time // no CNP goes before this
	deliveredSeq int64     // the messages before this packet have been delivered
}

// flowOf returns the flow that a message joins, which may be new.
func (t *transport) flowOf(m *message) *flow {
	if !m.joinsConnection() {
		f := t.newFlow(m)
		t.startRateControl(f, m.mtu)
		t.drawJitter(f)
		return f
	}
	if t.connections == nil {
		t.connections = map[pairKey]*connection{}
	}
	c := t.connections[m.pair()]
	switch {
	case c == nil:
		c = &connection{flow: t.newFlow(m)}
		t.connections[m.pair()], c.flow.connection = c, c
		t.startRateControl(c.flow, m.mtu)
		t.drawJitter(c.flow)
	case c.flow == nil:
		t.resume(c, m)
	}
	return c.flow
}

// suspend has a connection take over the state of its flow, which has nothing left to send or to be acknowledged.
func (t *transport) suspend(f *flow) {
	c := f.connection
	c.flow, c.rto, c.nextSeq = nil, f.rto, f.endSeq
	if !t.ownsControl(f) {
		c.control = f.control
	}
}

// resume gives an idle connection a new flow for message m, which goes on where the last flow ended.
func (t *transport) resume(c *connection, m *message) {
	f := t.newFlow(m)
	c.flow, f.connection = f, c
	f.control, f.rto = c.control, c.rto
	f.nextSeq, f.endSeq, f.acked, f.received = c.nextSeq, c.nextSeq, ring.SetBelow(c.nextSeq), ring.SetBelow(c.nextSeq)
	if t.ownsControl(f) {
		t.startRateControl(f, m.mtu)
	}
}

// A messageKey names a connection's message by the sequence number of its first packet.
type messageKey struct {
	connection *connection
	firstSeq   int64
}

// awaitsEarlier reports whether a message that has arrived whole must wait for an earlier message of its connection. If
// so, it keeps the message for nextInOrder.
func (t *transport) awaitsEarlier(m *message) bool {
	c := m.flow.connection
	if c == nil || m.firstSeq == c.deliveredSeq {
		return false
	}
	if t.outOfOrder == nil {
		t.outOfOrder = map[messageKey]*message{}
	}
	t.outOfOrder[messageKey{c, m.firstSeq}] = m
	return true
}

// nextInOrder notes that a message has been delivered, and returns the next message of its connection if that has been
// waiting for it, or nil.
func (t *transport) nextInOrder(m *message) *message {
	c := m.flow.connection
	if c == nil {
		return nil
	}
	c.deliveredSeq = m.endSeq
	place := messageKey{c, m.endSeq}
	next := t.outOfOrder[place]
	delete(t.outOfOrder, place)
	return next
}
