package engine

import (
	"math"
	"slices"
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file lists the state that goes into a picture. A field that changes while a long message is under way must be
// added here, unless Network.canSkip rules out its mechanism. TestPicturesKnowEveryField asks about each new field.

// addOutline adds what tells most pictures of a port apart.
func (p *picture) addOutline(u *node, o *port) {
	p.addSame(int64(max(o.freeAt-p.now, -1)))
	if u.kind != hostNode {
		p.addSame(int64(o.queued))
	}
}

// addSetState adds all but the outline.
func (p *picture) addSetState(k *skipper, set *flowSet) {
	for i, m := range set.members {
		p.addMember(k.net, m, i)
	}
	for _, at := range set.outputs {
		p.addOutput(at.node, at.port)
	}
	for _, at := range set.inputs {
		p.addInput(at.node, int(at.port.index))
	}
	// The nodes' random streams may move on, provided that no number has decided anything.
	var streams sim.Stream
	for _, u := range set.nodes {
		streams += u.random
		p.addSum((*int64)(unsafe.Pointer(&u.random)))
		p.addNode(u)
	}
	for _, s := range k.shards {
		streams = streams.Before(s.idleDraws)
		p.addSame(s.totals.Retransmits + s.totals.Timeouts)
		for events := range s.calendar.Chunks(sim.AllKinds) {
			p.events = append(p.events, events...)
		}
	}
	p.addSame(int64(streams))
	p.addEvents(k.net)
}

func (p *picture) addMember(n *Network, member member, index int) {
	m := member.message
	m.memberIndex = int32(index)
	p.addSame(int64(m.Start))
	p.addSame((m.Drops+m.Retransmits)<<1 | bit(m.Isolated))
	p.addSum((*int64)(&m.unsent))
	p.addSum((*int64)(&m.arrived))
	p.addSum(&m.packetsDue)
	p.members = append(p.members, memberReading{n.nodes[m.DstHost].shard, member.unsent() - m.mtu, m.arrived})
	if f := m.flow; f != nil {
		p.flows = append(p.flows, flowReading{f, f.nextSeq})
		p.addFlow(f, index, member.host.transport.rules)
	}
}

// addFlow adds both ends of a flow. Only a flow without losses, gaps or changes of rate can repeat.
func (p *picture) addFlow(f *flow, index int, r *transportRules) {
	p.isIrregular = p.isIrregular || f.lost > 0 || f.resentSinceNew || !isAtRest(f.control.sender) ||
		f.lastTrimmed > f.acked.FirstMissing()
	limits := &f.control.limits
	p.same = append(p.same,
		bit(f.isReady)|bit(limits.AwaitsGrant)<<1|bit(f.latest == f.current)<<2|bit(f.control.sender == nil)<<3|
			bit(f.replyPort == nil)<<4|int64(f.packetsSent)<<8|int64(f.lastNewWire)<<16,
		int64(f.recoveryDelay), f.streamEnd, int64(f.bytesInFlight), int64(f.unrequestedBytes),
		int64(f.unrequestedPackets), int64(f.rto.smoothedRTT), int64(f.rtoTimerAt),
		int64(f.timeouts)<<32|int64(f.rewinds), int64(limits.Window), limits.Grants,
		int64(f.marksHeard)<<32|int64(f.marksSeen), int64(f.sent.Len())<<32|int64(f.sendLog.Len()))
	for _, t := range [...]*unit.Time{
		&f.lastNewSentAt, &f.paceTimerAt, &limits.NextSend, &f.lastRequestAt, &f.rtoStart, &f.rtoDeadline,
	} {
		p.addClock(t)
	}
	p.addSum(&f.nextSeq)
	if r.recovery == noRecovery {
		return
	}
	p.addSet(&f.acked, index)
	p.addSet(&f.received, index)
	for i := range f.sent.Len() {
		p.addMoving(&f.sent.At(i).sentAt)
	}
	for i := range f.sendLog.Len() {
		p.addSequence(&f.sendLog.At(i).seq, index)
		p.addMoving(&f.sendLog.At(i).at)
	}
}

// addOutput adds the sending side of a port.
func (p *picture) addOutput(u *node, o *port) {
	s, first := u.shard, int(o.index)*u.shard.lanes
	p.same = append(p.same, int64(o.waiting), int64(o.readingQueue)<<32|int64(o.nextLane)<<16|int64(o.controlRun)<<8|
		bit(o.sentEventQueued)<<2|bit(o.isStalled)<<1|bit(o.active))
	for i := first; i < first+s.lanes; i++ {
		l := &u.lanes[i]
		p.same = append(p.same, int64(l.credits), int64(l.requests)<<48^int64(l.nextRequester)<<16^int64(l.starvedBy))
		p.addClock(&l.starvedAt)
	}
	if !o.active { // nothing has waited for it or left it since the last collect
		return
	}
	s.publish(o)
	p.longestPacket = max(p.longestPacket, o.link.FullTime)
	p.addClock(&o.freeAt)
	p.addClock(&o.stalledAt)
	c := &o.counters
	for _, sum := range [...]*int64{(*int64)(&c.Bytes), &c.Packets, (*int64)(&c.Busy), (*int64)(&c.Stalled)} {
		p.addSum(sum)
	}
	for stall := s.net.measured.stalls[o.id]; stall != nil; stall = stall.next {
		p.addSame(int64(stall.cause))
		p.addSum((*int64)(&stall.time))
		p.addSum((*int64)(&stall.recent))
	}
	if !s.creditOnly {
		incidents := &s.newIncidents[o.id]
		p.addSame(incidents.Marks + incidents.AllDrops())
		p.addSum(&incidents.Pauses)
		p.addClock(&o.extra.busySince)
	}
	p.addWaiting(u, o)
}

// addWaiting adds what waits for a port.
func (p *picture) addWaiting(u *node, o *port) {
	s, first := u.shard, int(o.index)*u.shard.lanes
	if u.kind == hostNode {
		p.addSum((*int64)(&o.queued))
	}
	for lane := first; lane < first+s.lanes && o.waiting != 0; lane++ {
		switch {
		case u.kind == inputQueuedNode:
			for _, word := range u.requesters(lane) {
				p.addSame(int64(word))
			}
		case u.kind == outputQueuedNode:
			p.addQueue(s, u.outputs[lane].head, u.outputs[lane].tail)
		case u.host.transport != nil:
			ready := &u.host.transport.ready[lane]
			p.addSame(int64(ready.Len())<<1 | bit(ready.headServed))
			for i := range ready.Len() {
				p.addSame(int64((*ready.At(i)).slot))
			}
		default:
			ring := &u.host.flows[lane]
			p.addSame(int64(ring.inFront)<<1 | bit(ring.headServed))
			for m := ring.front.head; m != nil; m = m.next {
				p.addSame(int64(m.memberIndex))
			}
		}
	}
}

// addInput adds the receiving side of a switch's port.
func (p *picture) addInput(u *node, input int) {
	s := u.shard
	for i := input * s.lanes; i < (input+1)*s.lanes; i++ {
		l := &u.lanes[i]
		p.addSame(int64(math.Float32bits(l.lead))<<16 | int64(l.blocker))
		if u.buffer.inputs != nil {
			in := &u.buffer.inputs[i]
			p.same = append(p.same, int64(in.held), int64(in.headroom)<<1|bit(in.paused))
		}
	}
	if s.flowControl == pfc {
		p.addClock(&s.lastSignalAt[u.ports[input].id])
	}
	for index := range s.queuesOf(u, input) {
		q := &u.queues[index]
		p.addSame(int64(q.lastOutput))
		p.addQueue(s, q.head, q.tail)
	}
}

// addNode adds what belongs to a node as a whole.
func (p *picture) addNode(u *node) {
	p.addSame(int64(u.lossRandom))
	if u.kind != hostNode {
		p.addSame(int64(u.buffer.free))
		return
	}
	p.addClock(&u.host.lastArrival)
	if b := u.host.bus; b != nil {
		for _, t := range [...]*unit.Time{&b.sentAt, &b.absorbedAt, &b.bothAt, &b.readyAt, &b.timer} {
			p.addClock(t)
		}
	}
}

func (p *picture) addQueue(s *shard, head, tail int32) {
	for q, id := range s.queued(head, tail) {
		p.addSame(int64(q.in)<<32 | int64(q.out)<<8 | int64(q.inLane))
		p.addMoving(&q.ready)
		p.addPacket(s, id, p.now-q.ready)
	}
	p.addSame(-1)
}

// addEvents adds the events, which have been gathered in no order, and the packets that are on links.
func (p *picture) addEvents(n *Network) {
	slices.SortFunc(p.events, func(a, b sim.Event) int {
		if a.Node != b.Node {
			return int(a.Node) - int(b.Node)
		}
		return a.Compare(b)
	})
	fixed := len(p.events)
	for i := range p.events {
		switch e := &p.events[i]; {
		case isFixedEvent(e):
			p.events = append(p.events, *e)
		case e.Kind() == arrivalEvent:
			p.same = append(p.same, int64(e.At-p.now), int64(e.Node)<<32|int64(e.Cargo), int64(withPacket(*e, 0).Key))
			p.addPacket(n.nodes[e.Node].shard, packetOf(e), 0)
		case e.Kind() == sentEvent:
			p.same = append(p.same, int64(e.At-p.now), int64(e.Node), int64(withPacket(*e, 0).Key))
		default:
			p.same = append(p.same, int64(e.At-p.now), int64(e.Node), int64(e.Key))
		}
	}
	// These come last, since they change places with the events that move.
	for _, e := range p.events[fixed:] {
		p.same = append(p.same, int64(e.At), int64(e.Node), int64(e.Key))
		p.firstFixedEvent = min(p.firstFixedEvent, e.At)
	}
}

// addPacket adds a packet that has been waiting in its switch for some time, or is on a link.
func (p *picture) addPacket(s *shard, id int32, waiting unit.Time) {
	q := &s.packets[id]
	member := int(q.message.memberIndex)
	p.longestWait = max(p.longestWait, min(unit.Time(q.worstWait), unit.MaxTime/2)+waiting)
	p.same = append(p.same, int64(member)<<32|int64(q.wire),
		int64(math.Float32bits(q.worstWait))<<32|int64(uint32(q.blame)),
		int64(q.worstPort)<<32|int64(q.lane)<<16|int64(q.kind)<<8|int64(q.flags))
	if s.headers == nil {
		return
	}
	h := &s.headers[id]
	p.isIrregular = p.isIrregular || q.flags != 0 || q.kind != dataPacket && q.kind != ackPacket
	p.addSequence(&h.seq, member)
	p.addMoving(&h.sentAt)
	p.same = append(p.same, int64(h.recoveryDelay), int64(h.marks)<<32|bit(h.moreFollows)<<1|bit(h.wantsAck))
	if q.kind == ackPacket {
		p.addSequence(&h.cumAck, member)
		p.acks, p.isIrregular = append(p.acks, h), p.isIrregular || h.sackBits != sackBitsWithoutGap(h)
	}
}
