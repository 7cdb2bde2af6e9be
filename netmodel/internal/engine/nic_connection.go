package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/rate"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A pairKey names a connection within its sender's host.
type pairKey struct{ job, src, dst, class int32 }

func (m *message) pair() pairKey {
	return pairKey{int32(m.Job), int32(m.SrcTask), int32(m.DstTask), int32(m.Class)}
}

// joinsConnection reports whether the message shares a flow with the others of its pair.
func (m *message) joinsConnection() bool { return m.Connected && !m.Handshake }

// A connection is what a transport keeps of a pair of tasks for the whole run. It has a flow only while
// it has messages to send or to be acknowledged, since an alltoall makes connections in the square of its ranks.
type connection struct {
	// The sender's. While there is a flow, that has the fields after it.
	flow      *flow
	pacer     rate.Pacer
	window    *rate.DCTCP
	notBefore unit.Time
	rto       unit.Time
	nextSeq   int64 // its packets are numbered on from flow to flow

	// The receiver's.
	nextCNPAt    unit.Time // no CNP goes before this
	deliveredSeq int64     // the messages before this packet have been delivered
}

// flowOf returns the flow that a message joins, which may be new.
func (t *transport) flowOf(m *message) *flow {
	if !m.joinsConnection() {
		f := t.newFlow(m)
		t.startControl(f)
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
		t.startControl(c.flow)
	case c.flow == nil:
		c.resume(t.newFlow(m))
	}
	return c.flow
}

// suspend takes over the state of a flow that has nothing left.
func (c *connection) suspend(f *flow) {
	c.flow, c.pacer, c.window, c.notBefore, c.rto, c.nextSeq = nil, f.pacer, f.window, f.notBefore, f.rto, f.endSeq
}

// resume has a new flow go on where the last one ended.
func (c *connection) resume(f *flow) {
	c.flow, f.connection = f, c
	f.pacer, f.window, f.notBefore, f.rto = c.pacer, c.window, c.notBefore, c.rto
	f.nextSeq, f.endSeq, f.acked, f.received = c.nextSeq, c.nextSeq, ring.SetBelow(c.nextSeq), ring.SetBelow(c.nextSeq)
}

// currentPacer returns where the pacer is that a notification for the flow is meant for. That may come after the flow has ended.
func (f *flow) currentPacer() *rate.Pacer {
	switch c := f.connection; {
	case c == nil:
		return &f.pacer
	case c.flow == nil:
		return &c.pacer
	default:
		return &c.flow.pacer
	}
}

// A messageKey names a connection's message by its first packet.
type messageKey struct {
	connection *connection
	firstSeq   int64
}

// awaitsEarlier reports whether a message that is complete must wait for one before it, and if so keeps it.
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

// nextInLine notes that a message has been delivered, and returns the one that has waited for that, or nil.
func (t *transport) nextInLine(m *message) *message {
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
