package netmodel

import "github.com/vefkit/vefkit/netmodel/unit"

// A Message is what a [Program] sends.
type Message struct {
	// A flow is one (Job, ID), or under transport.flow=pair one (Job, SrcTask,
	// DstTask, Class).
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
	// Data is carried to the receiver untouched.
	Data [4]int64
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
	// Ideal is its duration alone in the network. The two waits are those of its
	// last packet, and with Ideal they add up to Finish - Issue.
	Ideal, SourceWait, NetworkWait unit.Time
	// WorstPort is where the last packet waited longest.
	WorstPort int
}

// A message is a Delivery in flight. The source's node writes the sender's
// fields and the destination's node the receiver's, perhaps on two threads. The
// receiver reads the sender's only after the last packet has come.
type message struct {
	// The receiver's.
	packetsDue int64
	Delivery

	// The sender's.
	unsent   unit.Size
	lateBy   unit.Time // how much later than alone its last packet left
	flowHash uint32
	next     *message // in a messageList
	follower *message // the next of its flow, which starts when this one has left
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

// A packet lives in the pool of the shard whose node holds it or is about to.
type packet struct {
	message   *message  // nil while the place is free
	ready     unit.Time // since when it has been waiting in this switch
	worstWait unit.Time
	worstPort int32
	next      int32 // in its queue
	dst       int32 // host
	wire      int32 // bytes
	flowHash  uint32
	in, out   uint16  // its ports in this switch
	inLane    uint8   // by which it came
	lane      uint8   // on the link that it is on, or waits for
	_         [8]byte // to 64 bytes, so that no packet lies in two cache lines
}

// endWait puts the time since the packet was ready down to a port.
func (p *packet) endWait(o *port, now unit.Time) {
	if waited := now - p.ready; waited > p.worstWait {
		p.worstWait, p.worstPort = waited, o.id
	}
	p.ready = now
}

// splitDelay fills in the waits of a message whose last packet is p.
//
// The time lost at the source can exceed the whole delay: alone, a short last
// packet waits behind the full one in each store-and-forward switch, and
// leaving late spares it that.
func (m *message) splitDelay(p *packet) {
	delay := m.Finish - m.Issue - m.Ideal
	m.SourceWait = min(m.lateBy, delay)
	m.NetworkWait = delay - m.SourceWait
	if m.SourceWait < min(p.worstWait, m.NetworkWait) {
		m.WorstPort = int(p.worstPort)
	} else if delay > 0 {
		m.WorstPort = m.SrcHost
	}
}

// unfinished returns the messages that are still on their way at the given
// time, in no particular order.
func (n *Network) unfinished(now unit.Time) []Delivery {
	var found []Delivery
	add := func(m *message) {
		// packetsDue doubles as the mark of a message already found.
		for ; m != nil && m.packetsDue >= 0; m = m.follower {
			m.packetsDue = -1
			if m.Start >= now { // a copy that is only scheduled
				m.Start = -1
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
	for i := range n.tree.Hosts() {
		h := n.nodes[i].host
		addList(h.posted)
		for _, ring := range h.flows {
			addList(ring.messageList)
		}
		for _, c := range h.copiers {
			addList(c.messageList)
		}
	}
	return found
}
