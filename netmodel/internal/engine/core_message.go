package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A message is a Delivery in flight. The source's node writes the sender's
// fields and the destination's node the receiver's, perhaps on two threads. The
// receiver reads the sender's only after the last packet has come.
type message struct {
	// What each arriving packet needs comes first, in one cache line. With a transport, flow
	// and the numbers of its packets there are set before the first leaves.
	flow      *flow
	firstSeq  int64
	size, mtu unit.Size // the former is Bytes again

	// The receiver's.
	packetsDue int64
	arrived    unit.Size // becomes Delivered
	blameTally blameTally
	model.Delivery

	// What the hosts take for it, which is known from its issue. charged means that it pays costs.
	charged        bool
	delay, service unit.Time
	receiveWork    hostcost.Work

	// The sender's.
	leftCore            unit.Time // when its core had sent it
	endSeq              int64
	recoveryDelayBefore unit.Time // its flow's, when it was admitted
	// When its last packet first left, and how much recovery had delayed that.
	lastPacketSentAt, recoveryDelayAtEnd unit.Time
	unsent                               unit.Size
	lastPacketLateBy                     unit.Time // how much later than alone its last packet left
	idealLastStart                       unit.Time // its last packet would, alone and unhindered, from its issue
	// linkIdle is for how long its link was idle while it was in the adapter, and idleBefore for how long before.
	linkIdle, linkIdleBefore unit.Time
	out                      *port
	flowHash                 uint32
	serviceLevel, lane       uint8
	sourceBlame              blame
	holdsCore                bool     // its sender waits until its core has sent it
	holdsSender              bool     // until it has a slot
	next                     *message // in a messageList
	nextInFlow               *message // the next of its flow, which starts when this one has left
}

// A messageList is a FIFO. A message is in at most one.
type messageList struct{ head, tail *message }

func (l *messageList) push(m *message) {
	m.next = nil
	if l.head == nil {
		l.head = m
	} else {
		l.tail.next = m
	}
	l.tail = m
}

func (l *messageList) pop() *message {
	m := l.head
	l.head = m.next
	return m
}
