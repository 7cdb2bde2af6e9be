package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the engine's record of a message, from its issue to its delivery.

// A message is a Delivery in flight. The source host writes the sender's fields and the destination host the
// receiver's, perhaps on two threads at once. The receiver reads the sender's fields only after the last packet has
// come.
type message struct {
	// What each arriving packet needs comes first, in one cache line. These four are set before the first packet
	// leaves.
	flow      *flow     // nil without a transport
	firstSeq  int64     // the sequence number, in the flow, of its first packet
	size, mtu unit.Size // size is a copy of Bytes, and mtu the payload of a full packet of its class

	// The receiver's fields.
	packetsDue     int64     // the packets that have yet to arrive
	arrived        unit.Size // the payload so far, which becomes Delivered
	blameTally     blameTally
	model.Delivery // the sender writes this too, until the last packet has left

	// The hosts' costs, which are fixed when it is issued.
	charged        bool          // it pays the costs of a library
	delay, service unit.Time     // between its core and the NIC, and then in the NIC's service
	receiveWork    hostcost.Work // what the receiver's core must do for it

	// The sender's fields.
	leftCore            unit.Time // when its core had finished sending it
	endSeq              int64     // the sequence number after that of its last packet
	recoveryDelayBefore unit.Time // the flow's recoveryDelay when the message joined it
	// With a transport: when its last packet first left, and how much recovery had delayed that packet.
	lastPacketSentAt, recoveryDelayAtEnd unit.Time
	unsent                               unit.Size // in a basic NIC: the payload that has yet to leave
	lastPacketLateBy                     unit.Time // in a basic NIC: how much later than ideal its last packet left
	idealLastStart                       unit.Time // how long after Issue its last packet would start if it were alone
	// linkIdle is for how long its port was idle while the message was in the NIC, and linkIdleBefore is the port's
	// total idle time when it got there. Blame uses them.
	linkIdle, linkIdleBefore unit.Time
	out                      *port  // the port by which it leaves its host
	flowHash, pairHash       uint32 // see Host.route
	route                    route  // in a basic NIC: that of its packets, if it has several
	serviceLevel, lane       uint8
	sourceBlame              blame    // the next switch's port that stalled its own
	holdsCore                bool     // its sender waits until the core has sent it
	holdsSender              bool     // its sender waits until the throttle lets it pass
	next                     *message // in a messageList
	nextInFlow               *message // the next message of its flow, which starts when this one has left

	// These are written between windows: the last census that enlisted it, and its index in flowSet.members.
	censusRound uint32
	memberIndex int32
}

// A messageList is a FIFO of messages, linked through message.next. A message is in at most one list.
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
