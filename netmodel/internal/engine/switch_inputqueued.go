package engine

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the input-queued switch, with a FIFO or with virtual output queues (VOQs) for each lane of each input:
// its queues, its round-robin arbitration, and the departure of a packet. switch_singlelane_input.go has short branches
// for the commonest fabric, which must change with it.

// A crossbar holds the input queues of a switch and their requests.
//
// A requester is a lane of an input, numbered input*lanes + lane. It has one FIFO, or with VOQs one queue for each
// output. Either way, a queue that is not being read requests the output and lane that its first packet needs.
type crossbar struct {
	setWords  int32 // the 64-bit words in one set of requesters
	stride    int32 // a packet's queue is its output*stride + its requester; 0 without VOQs
	queues    []queue
	requests  []uint64            // a set of requesters for each lane of each output
	allocator *allocator          // nil unless switch.speedup is finite or the allocator is iSLIP
	tree      topology.TreeSwitch // the switch's place in a whole tree, for a treePolicy
}

// A switchSize holds the dimensions of one switch's crossbar.
type switchSize struct{ ports, setWords, stride, queues, requestWords int }

func sizeSwitch(ports, lanes int, a architecture) switchSize {
	if a.kind == outputQueuedNode {
		return switchSize{ports: ports}
	}
	requesters := ports * lanes
	size := switchSize{ports: ports, setWords: (requesters + 63) / 64, queues: requesters}
	size.requestWords = ports * lanes * size.setWords
	switch {
	case a.hasVOQs:
		size.stride, size.queues = requesters, ports*requesters
	case a.kind == hierarchicalNode:
		size.queues = 2 * requesters
	}
	return size
}

// A queue is a list of packets through packet.next. The zero value is empty.
type queue struct {
	head, tail int32  // packets; tail has no meaning while head is 0
	lastOutput uint16 // the output, or the hierarchy's gate, that took the last packet to leave
}

// requesters returns the set of requesters for an output lane, which is numbered output*lanes + lane.
func (x *crossbar) requesters(lane int) []uint64 {
	return x.requests[lane*int(x.setWords):][:x.setWords]
}

// requestWord returns the word that holds a requester's bit in the set for an output lane.
func (x *crossbar) requestWord(lane int, requester int32) *uint64 {
	return &x.requests[lane*int(x.setWords)+int(uint32(requester)/64)]
}

// push appends a packet, whose next must be 0, to a queue. It reports whether the packet is the queue's first.
func (s *shard) push(q *queue, id int32) bool {
	if q.head != 0 {
		s.packets[q.tail].next, q.tail = id, id
		return false
	}
	q.head, q.tail = id, id
	return true
}

// reader returns the output that is still busy with the packet that it last took from a queue, or nil. The queue's new
// head makes its request only in that output's sentEvent.
func (u *node) reader(index int32, now unit.Time) *port {
	if o := &u.ports[u.queues[index].lastOutput]; o.readingQueue == index && (o.freeAt > now || o.sentEventQueued) {
		return o
	}
	return nil
}

// request has a requester, whose queue's first packet is p, request p's output and lane.
func (s *shard) request(u *node, requester int32, p *packet) {
	lane := int(p.out)*s.lanes + int(p.lane)
	*u.requestWord(lane, requester) |= 1 << (uint32(requester) % 64)
	u.lanes[lane].requests++
	u.ports[p.out].waiting |= 1 << (p.lane % 64)
	s.portsToArbitrate = append(s.portsToArbitrate, p.out)
}

// packetLeft handles an output's sentEvent. It frees the output, and lets the queue that it was reading make its next
// request.
func (s *shard) packetLeft(u *node, out int, now unit.Time) {
	o := &u.ports[out]
	o.sentEventQueued = false
	requester := o.readingQueue - int32(out)*u.stride
	if u.allocator != nil {
		u.allocator.release(int(requester), s.lanes)
	}
	if head := u.queues[o.readingQueue].head; head != 0 {
		p := &s.packets[head]
		if u.stride == 0 {
			s.endWaitBehind(u, p, now)
		}
		if u.isolator != nil {
			u.isolator.reachedHead(requester, now)
		} else {
			s.request(u, requester, p)
			if p.out == o.index {
				return
			}
		}
	}
	if o.waiting != 0 || u.allocator != nil {
		s.portsToArbitrate = append(s.portsToArbitrate, uint16(out))
	}
}

// serveFromInputs arbitrates for one idle output: round robin among the lanes that have credits, and within a lane
// among the requesters. A packet that lacks credits holds up its lane, so that smaller packets cannot starve it.
func (s *shard) serveFromInputs(u *node, o *port, now unit.Time) {
	if s.scheduled {
		s.serveScheduled(u, o, now)
		return
	}
	out := int(o.index)
	for untried := o.waiting; untried != 0; {
		l := s.plan.next(untried, o.nextLane)
		lane := &u.lanes[out*s.lanes+l]
		requester := nextInSet(u.requesters(out*s.lanes+l), lane.nextRequester)
		if o.canSend(lane, unit.Size(s.headPacket(u, out, requester).wire)) {
			s.grant(u, o, l, requester, now)
			return
		}
		untried = untried.without(l)
	}
	o.beginStall(now)
}

// serveScheduled is serveFromInputs with the lane chosen by the output's arbiter.
func (s *shard) serveScheduled(u *node, o *port, now unit.Time) {
	if l := s.scheduleLane(o.extra.arbiter, o.waiting, func(l int) unit.Size { return s.inputHead(u, o, l) }); l >= 0 {
		s.grant(u, o, l, s.nextRequester(u, o, l), now)
	} else {
		o.beginStall(now)
	}
}

// nextRequester returns the requester whose turn it is in a lane of an output. The lane must have a request.
func (s *shard) nextRequester(u *node, o *port, lane int) int32 {
	index := int(o.index)*s.lanes + lane
	return nextInSet(u.requesters(index), u.lanes[index].nextRequester)
}

// inputHead is the headFunc of an output that reads from the inputs.
func (s *shard) inputHead(u *node, o *port, lane int) unit.Size {
	return s.sizeIfCredited(u, o, lane, unit.Size(s.headPacket(u, int(o.index), s.nextRequester(u, o, lane)).wire))
}

// headPacket returns the packet with which a requester requests an output.
func (s *shard) headPacket(u *node, out int, requester int32) *packet {
	return &s.packets[u.queues[int32(out)*u.stride+requester].head]
}

// nextInSet returns the first member of a bit set at or after start, wrapping around. The set must not be empty.
func nextInSet(set []uint64, start int32) int32 {
	word := int(uint32(start) / 64)
	if word < len(set) {
		if rest := set[word] >> (uint32(start) % 64); rest != 0 {
			return start + int32(bits.TrailingZeros64(rest))
		}
	}
	for {
		word++
		if word >= len(set) {
			word = 0
		}
		if set[word] != 0 {
			return int32(word*64 + bits.TrailingZeros64(set[word]))
		}
	}
}

// grant withdraws a requester's request for lane l of an output, and forwards its packet.
func (s *shard) grant(u *node, o *port, l int, requester int32, now unit.Time) {
	s.forward(u, o, s.withdrawRequest(u, o, l, requester), requester, now)
}

// withdrawRequest takes back a requester's request for lane l of an output, and returns that lane.
func (s *shard) withdrawRequest(u *node, o *port, l int, requester int32) *lane {
	index := int(o.index)*s.lanes + l
	*u.requestWord(index, requester) &^= 1 << (uint32(requester) % 64)
	lane := &u.lanes[index]
	lane.requests--
	if lane.requests == 0 {
		o.waiting = o.waiting.without(l)
	}
	return lane
}

// forward sends a requester's first packet and returns its credits upstream,
// to arrive one link delay after its last byte has left the buffer.
func (s *shard) forward(u *node, o *port, lane *lane, requester int32, now unit.Time) {
	lane.nextRequester = requester + 1
	o.readingQueue = int32(o.index)*u.stride + requester
	q := &u.queues[o.readingQueue]
	id := q.head
	p := &s.packets[id]
	q.head, q.lastOutput = p.next, o.index
	if q.head != 0 {
		prefetch(&s.packets[q.head])
	}
	o.queued -= unit.Size(p.wire)
	in := s.ingressHistory(u, p)
	if now == p.ready && q.head == 0 && u.stride == 0 {
		in.lead = 0 // the lane is empty, so its earlier waits no longer count
	}
	// An output that is slower than the input holds the queue up, even if the packet did not wait.
	in.vote(o.index, now-p.ready+max(o.link.FullTime-u.ports[p.in].link.FullTime, 0))
	s.endWait(u, o, p, now)
	input, inLane, wire := &u.ports[p.in], p.inLane, unit.Size(p.wire)
	credited := s.creditOnly
	if !credited {
		wire, credited = u.heldSize(p), s.leaveInput(u, p, requester, now)
	}

	s.transmit(u, o, lane, id, now)
	if o.waiting != 0 || q.head != 0 {
		u.wakeWhenFree(o)
	}
	if credited {
		s.returnCredits(input, inLane, wire, in.blocker, o.freeAt)
	}
}

// leaveInput tells flow control and the isolator of a packet that a requester is about to send, in a fabric that is not
// creditOnly. It reports whether credits go back for the packet.
func (s *shard) leaveInput(u *node, p *packet, requester int32, now unit.Time) bool {
	o := &u.ports[p.out]
	if now > o.freeAt && (s.marksECN || s.net.mark != nil) {
		o.extra.busySince = now
	}
	if p.kind != dataPacket {
		return false
	}
	credited := u.buffer.rulesAt(p.in).flow == credits
	if !credited {
		s.releaseIngress(u, p, now)
	}
	if s.marksECN && u.isBottleneck(o, p, now) {
		s.markECN(u, o, p, o.queued, now)
	}
	if u.isolator != nil {
		u.isolator.departed(p, int(requester)%s.lanes, now)
	}
	return credited
}

// joinInputQueue appends a packet to a queue, and reports whether it can request its output now.
func (s *shard) joinInputQueue(u *node, index, id int32, now unit.Time) bool {
	if !s.push(&u.queues[index], id) {
		return false
	}
	reader := u.reader(index, now)
	if reader != nil {
		u.wakeWhenFree(reader)
	}
	return reader == nil
}
