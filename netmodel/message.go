package netmodel

import "github.com/vefkit/vefkit/netmodel/unit"

// A Message is what a [Program] sends.
type Message struct {
	// A flow is one (Job, ID), or for a connection one (Job, SrcTask, DstTask, Class).
	Job              int
	ID               int64
	SrcTask, DstTask int
	Class            int

	DstHost int
	Bytes   unit.Size
	// Slot is the sender's place on its host, counted from 0. Each slot makes
	// one copy within the host at a time.
	Slot int
	// Blocking asks for a Wake of the slot when the last byte has left.
	Blocking bool
	// MayHold lets inline throttling hold the sender until the message has a slot.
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
	Finish    unit.Time // its last byte arrived
	Delivered unit.Size // payload that has arrived
	// Ideal is its duration alone in the network. The other three are delays of its
	// last packet to arrive, and with Ideal they add up to Finish - Issue.
	Ideal, SourceWait, NetworkWait, Recovery unit.Time
	// SlotWait is the part of SourceWait for which host.throttle held it back.
	SlotWait unit.Time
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

	// The sender's.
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
	if m.SourceWait < min(unit.Time(p.worstWait), m.NetworkWait) {
		m.WorstPort = int(p.worstPort)
	} else if delay > 0 {
		m.WorstPort = int(m.out.id)
	}
}

// unfinished returns the messages that are still on their way at the given
// time, in no particular order.
func (n *Network) unfinished(now unit.Time) []Delivery {
	var found []Delivery
	add := func(m *message) {
		// packetsDue doubles as the mark of a message already found.
		for ; m != nil && m.packetsDue >= 0; m = m.follower {
			if m.packetsDue = -1; m.Finish >= 0 {
				continue
			}
			m.SourceWait, m.NetworkWait, m.Recovery, m.WorstPort = -1, -1, 0, -1 // one that waits for an earlier one has them
			if m.Start >= now {                                                  // a copy that is only scheduled
				m.Start = -1
			}
			if m.Delivered = m.arrived; m.arrived > 0 {
				if m.lateBy == 0 && m.endedAt == 0 { // its last packet has not left
					n.shards[0].noteSource(m, m.lane, now)
				}
				m.passVerdict(now - m.Issue - unit.Time(float64(m.Ideal)*float64(m.arrived)/float64(m.size)))
			}
			found = append(found, m.Delivery)
		}
	}
	addList := func(l messageList) {
		for m := l.head; m != nil; m = m.next {
			add(m)
		}
	}
	for _, s := range n.shards {
		for i := range s.packets {
			add(s.packets[i].message)
		}
	}
	for i := range n.Topology().Hosts() {
		h := n.nodes[i].host
		addList(h.posted)
		addList(h.localHandshakes)
		if t := h.throttle; t != nil {
			addList(t.handedOff)
			addList(t.served)
			for _, w := range t.tasks {
				addList(w.waiting)
			}
		}
		for _, ring := range h.flows {
			addList(ring.messageList)
		}
		if h.transport != nil {
			for _, f := range h.transport.sending {
				if f != nil {
					add(f.oldest)
				}
			}
			for _, m := range h.transport.outOfOrder {
				add(m)
			}
		}
		for _, c := range h.copiers {
			addList(c.messageList)
		}
	}
	return found
}
