package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the engine's record of a message, from its issue to its delivery.

// A message is a Delivery in flight. The source host writes the sender's fields and the destination host the
// receiver's, perhaps on two threads at once. The receiver reads the sender's fields only after the last packet has
// come. It takes 512 bytes, the most that Go allocates in line with the cache. What each end writes for every packet
// has a cache line of its own, since moving a line between cores can take longer than several hops.
type message struct {
	// The first cache line holds fields that are set before the first packet leaves.
	flow             *flow         // nil without a transport
	firstSeq, endSeq int64         // the sequence numbers, in the flow, of its first packet and after its last
	size, mtu        unit.Size     // size is a copy of Bytes, and mtu the payload of a full packet of its class
	receiveWork      hostcost.Work // what the receiver's core must do for it

	// The sender's fields. What a basic NIC needs for each packet comes first, in one cache line.
	unsent             unit.Size // in a basic NIC: the payload that has yet to leave
	out                *port     // the port by which it leaves its host
	next               *message  // in a messageList
	flowHash, pairHash uint32    // see Host.route
	route              route     // in a basic NIC: that of its packets, if it has several
	sourceBlame        blame     // the next switch's port that stalled its own, or its own if that was down
	serviceLevel, lane uint8
	holdsCore          bool // its sender waits until the core has sent it
	holdsSender        bool // its sender waits until the throttle lets it pass
	charged            bool // it pays the costs of a library; fixed when it is issued
	crossesScaleUp     bool // the scale-up network lies ahead of it, until a relay has it
	hasDrops           bool // the receiver's: a switch has dropped or trimmed some of its packets
	// stripes is into how many the NIC cuts it, 0 if it stays whole, or oneStripe. It is fixed when it is issued.
	stripes uint8

	nextInFlow *message  // the next message of its flow, which starts when this one has left
	leftCore   unit.Time // when its core had finished sending it

	// The receiver's fields start the third cache line.
	packetsDue int64     // the packets that have yet to arrive
	arrived    unit.Size // the payload so far, which becomes Delivered
	blameTally blameTally

	// memberIndex is written between windows. It is its index in census.members or flowSet.members, if it is there.
	memberIndex int32

	// These fields of the sender are written only once or twice.
	delay               unit.Time // its costs between its core and the NIC
	recoveryDelayBefore unit.Time // the flow's recoveryDelay when the message joined it
	// With a transport: when its last packet first left, and how much recovery had delayed that packet.
	lastPacketSentAt, recoveryDelayAtEnd unit.Time
	lastPacketLateBy                     unit.Time // in a basic NIC: how much later than ideal its last packet left
	// idealLastStart is how long after Issue its last packet would start if it were alone. In a message that has
	// stripes, it is when their first packets would.
	idealLastStart unit.Time
	// linkIdle is for how long its port was idle while the message was in the NIC, and linkIdleBefore is the port's
	// total idle time when it got there. Blame uses them.
	linkIdle, linkIdleBefore unit.Time

	model.Delivery // the sender writes this until the last packet has left, and the receiver throughout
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
	if l.head == nil {
		l.tail = nil // or it would keep the message in memory
	}
	return m
}
