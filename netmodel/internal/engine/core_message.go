package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Message is what a [Program] sends.
type Message struct {
	// A flow is one (Job, ID), or for a connection one (Job, SrcTask, DstTask, Class).
	Job              int
	ID               int64
	SrcTask, DstTask int
	Class            int

	DstHost int
	Bytes   unit.Size
	// Slot is the sender's place on its host, counted from 0.
	Slot int
	// Core and DstCore, counted like slots, do the work of sending and of receiving a message that pays costs.
	// Any other is sent by the core of its Slot.
	Core, DstCore int32
	// Library makes it pay the costs of a communication library, unless host.costs is none.
	Library bool
	// Direct marks the data of a rendezvous, which is not copied through the library's buffers.
	Direct bool
	// Blocking asks for a Wake of the slot when the last byte has left.
	Blocking bool
	// MayHold holds the sender while its core sends the message, and under inline throttling until that has a slot.
	MayHold bool
	// Connected sends it after the earlier ones of its connection, and has it delivered after them.
	// Unless transport.flow is auto, that key decides instead.
	Connected bool
	// Handshake marks an empty message of a protocol. It takes its connection's path and lane, but passes
	// the data that waits there, and the host's throttle. Its packet is counted, but it is not.
	Handshake bool
	// Data and Attachment are carried to the receiver untouched.
	Data       [4]int64
	Attachment any
}

// A Delivery is a message and what became of it. What has not happened, or does
// not apply, is -1.
type Delivery struct {
	Message
	SrcHost   int
	Issue     unit.Time // it was handed to the host
	Start     unit.Time // its first byte left
	Finish    unit.Time // its last byte arrived, and its receiver's core had done its work
	Delivered unit.Size // payload that has arrived
	// Ideal is its duration alone in the network. The other three are delays of its
	// last packet to arrive, and with Ideal they add up to Finish - Issue.
	Ideal, SourceWait, NetworkWait, Recovery unit.Time
	// SlotWait is the part of SourceWait for which host.throttle held it back.
	SlotWait unit.Time
	// Cost is the part of Ideal that the hosts' costs take. HostWait is the part of SourceWait by which
	// those took longer, at either end, because a core, a memory or a bus was busy.
	Cost, HostWait unit.Time
	// WorstPort is where the last packet waited longest.
	WorstPort int
	// BlamedPort is the port whose congestion delayed it most, and Blamed the delay that is put down to that, or 0. A Victim
	// did not take that port, but was held up by packets for it.
	BlamedPort int
	Blamed     unit.Time
	Victim     bool
	// Held is for how long it held its sender.
	Held unit.Time
	// Drops and Retransmits count its packets that were lost, and the further copies
	// that arrived or were lost, before it finished.
	Drops, Retransmits int64
	Isolated           bool // some packet of it was set apart as congesting
}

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
	verdict    verdict
	Delivery

	// What the hosts take for it, which is known from its issue. charged means that it pays costs.
	charged        bool
	delay, service unit.Time
	receiveWork    hostcost.Work

	// The sender's.
	leftCore         unit.Time // when its core had sent it
	endSeq           int64
	recoveringBefore unit.Time // its flow's, when it was admitted
	// When its last packet first left, and how much recovery had delayed that.
	endedAt, recoveringAtEnd unit.Time
	unsent                   unit.Size
	lateBy                   unit.Time // how much later than alone its last packet left
	leavesAfter              unit.Time // its last packet would, alone and unhindered, from its issue
	// heldBack is for how long its link was idle while it was in the adapter, and idleBefore for how long before.
	heldBack, idleBefore unit.Time
	out                  *port
	flowHash             uint32
	serviceLevel, lane   uint8
	sourceBlame          blame
	holdsCore            bool     // its sender waits until its core has sent it
	holdsSender          bool     // until it has a slot
	next                 *message // in a messageList
	follower             *message // the next of its flow, which starts when this one has left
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

// splitDelay divides a message's delay between the waits of its last packet p,
// which left so much later than it would have alone.
//
// That can exceed the whole delay: alone, a short last packet waits behind the
// full one in each store-and-forward switch, and leaving late spares it that.
func (m *message) splitDelay(p *packet, delay, lateBy unit.Time) {
	m.SourceWait = min(lateBy, delay)
	m.NetworkWait = delay - m.SourceWait
	if m.SourceWait-m.HostWait < min(unit.Time(p.worstWait), m.NetworkWait) {
		m.WorstPort = int(p.worstPort)
	} else if delay > m.HostWait {
		m.WorstPort = int(m.out.id)
	}
}
