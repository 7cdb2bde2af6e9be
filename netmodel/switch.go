package netmodel

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A crossbar is the state of an input-buffered switch.
//
// A requester is a lane of an input, numbered input*lanes + lane. Input-queued,
// it has one queue; with VOQs, one for each output. Either way, a queue that is
// not being read requests the output and lane that its first packet needs.
type crossbar struct {
	setWords  int32 // in one set of requesters
	stride    int32 // a packet's queue is its output*stride + its requester
	queues    []queue
	requests  []uint64 // a set of requesters for each lane of each output
	allocator *allocator
	router    topology.Router
}

type switchSize struct{ ports, setWords, stride, queues, requestWords int }

func sizeSwitch(ports, lanes int, voq bool) switchSize {
	requesters := ports * lanes
	size := switchSize{ports: ports, setWords: (requesters + 63) / 64, queues: requesters}
	size.requestWords = ports * lanes * size.setWords
	if voq {
		size.stride, size.queues = requesters, ports*requesters
	}
	return size
}

// A queue is a list of packets through packet.next. The zero value is empty.
type queue struct {
	head, tail int32
	lastOutput uint16 // of the packet that left last
}

// requesters returns the set that requests a lane, numbered within the node.
func (x *crossbar) requesters(lane int) []uint64 {
	return x.requests[lane*int(x.setWords):][:x.setWords]
}

// enqueue routes a packet that has become ready and puts it in its queue.
func (s *shard) enqueue(u *node, e event) {
	id := int32(e.arg())
	p := &s.packets[id]
	out := s.net.route(u, p)
	p.out, p.ready, p.next = uint16(out), e.at, 0
	if s.net.lane != nil {
		p.lane = uint8(s.net.lane(int(p.dst), s.lanes))
	}
	s.await(u, out, unit.Size(p.wire))

	requester := int32(e.port()*s.lanes + e.lane())
	index := int32(out)*u.stride + requester
	q := &u.queues[index]
	if q.head != 0 {
		s.packets[q.tail].next, q.tail = id, id
		return
	}
	q.head, q.tail = id, id
	if reader := &u.ports[q.lastOutput]; reader.freeAt > e.at && reader.source == index {
		u.wakeWhenFree(int(q.lastOutput))
	} else {
		s.request(u, requester, p)
	}
}

// request enters a queue, whose first packet is p, in the contest for p's output.
func (s *shard) request(u *node, requester int32, p *packet) {
	lane := int(p.out)*s.lanes + int(p.lane)
	u.requesters(lane)[uint32(requester)/64] |= 1 << (uint32(requester) % 64)
	u.lanes[lane].requests++
	u.ports[p.out].waiting |= 1 << (p.lane % 64)
	s.changed = append(s.changed, p.out)
}

// packetLeft frees an output and the queue that it was reading.
func (s *shard) packetLeft(u *node, out int) {
	o := &u.ports[out]
	o.wakeSet = false
	requester := o.source - int32(out)*u.stride
	if u.allocator != nil {
		u.allocator.release(int(requester), s.lanes)
	}
	if o.waiting != 0 || u.allocator != nil {
		s.changed = append(s.changed, uint16(out))
	}
	if head := u.queues[o.source].head; head != 0 {
		s.request(u, requester, &s.packets[head])
	}
}

// serve arbitrates for one output: round robin among the lanes that have
// credits, and within a lane among the requesters. A packet that lacks credits
// holds up its lane, so that smaller ones cannot starve it.
func (s *shard) serve(u *node, out int, now unit.Time) {
	if !u.mayStart(out, now) {
		return
	}
	o := &u.ports[out]
	for untried := o.waiting; untried != 0; {
		l := untried.from(o.nextLane)
		lane := &u.lanes[out*s.lanes+l]
		requester := nextInSet(u.requesters(out*s.lanes+l), lane.nextRequester)
		if o.canSend(lane, unit.Size(s.head(u, out, requester).wire)) {
			s.forward(u, out, requester, now)
			return
		}
		untried &^= 1 << l
	}
	o.beginStall(now)
}

// head returns the packet with which a requester requests an output.
func (s *shard) head(u *node, out int, requester int32) *packet {
	return &s.packets[u.queues[int32(out)*u.stride+requester].head]
}

// nextInSet returns the first member at or after start, going round. The set
// must not be empty.
func nextInSet(set []uint64, start int32) int32 {
	word := int(uint32(start) / 64)
	if word < len(set) {
		if rest := set[word] >> (uint32(start) % 64); rest != 0 {
			return start + int32(bits.TrailingZeros64(rest))
		}
	}
	for {
		if word++; word >= len(set) {
			word = 0
		}
		if set[word] != 0 {
			return int32(word*64 + bits.TrailingZeros64(set[word]))
		}
	}
}

// forward sends a requester's first packet and returns its credits upstream,
// to arrive one link delay after its last byte has left the buffer.
func (s *shard) forward(u *node, out int, requester int32, now unit.Time) {
	o := &u.ports[out]
	o.source = int32(out)*u.stride + requester
	q := &u.queues[o.source]
	id := q.head
	p := &s.packets[id]
	q.head, q.lastOutput = p.next, uint16(out)
	wire := p.wire
	o.queued -= unit.Size(wire)
	if waited := now - p.ready; waited > p.worstWait {
		p.worstWait, p.worstPort = waited, u.firstPort+int32(out)
	}

	l := out*s.lanes + int(p.lane)
	u.requesters(l)[uint32(requester)/64] &^= 1 << (uint32(requester) % 64)
	lane := &u.lanes[l]
	lane.nextRequester = requester + 1
	if lane.requests--; lane.requests == 0 {
		o.waiting &^= 1 << (p.lane % 64)
	}

	left := s.transmit(u, out, id, now)
	if o.waiting != 0 || q.head != 0 {
		u.wakeWhenFree(out)
	}
	in, inLane := &u.ports[uint32(requester)/uint32(s.lanes)], int(uint32(requester)%uint32(s.lanes))
	s.sendCredit(in.peer, newEvent(left+s.links.delay, creditEvent, int(in.peerPort), inLane, uint64(out)<<creditBits|uint64(wire)))
}
