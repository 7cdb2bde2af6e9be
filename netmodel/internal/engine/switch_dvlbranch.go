package engine

import (
	"iter"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file keeps DVL from trapping a victim. An output is a branch of a congestion tree while the next switch keeps
// stopping its congesting lane. That queue then moves at the pace of a root further on, and never empties, so a pair
// that once had a burst at this output would go at that pace for as long as the tree lasts. A branch therefore keeps
// the queue for the pairs that the next switch holds. The rule is our own.

// A stopHistory follows when the next switch keeps a congesting queue waiting, by a pause or for lack of credits.
type stopHistory struct {
	isStopped bool
	changedAt unit.Time // when isStopped last changed
	total     unit.Time // of the stops before changedAt, since they were last forgotten
}

// branchMemory is how many times isolation.hold an output must go without a stop to forget the earlier ones. In that
// time a released pair can work off its backlog, which would otherwise have it isolated again at once.
const branchMemory = 8

// isBranch reports whether an output's recent stops add up to isolation.hold. A single short pause does not count: it
// may come from a burst that the next switch is about to pass on.
func (d *dvl) isBranch(o *port, now unit.Time) bool {
	h := &d.tables[o.index].stops
	if h.isStopped {
		return h.total+now-h.changedAt >= d.rules.Hold
	}
	return h.total >= d.rules.Hold && now-h.changedAt <= d.rules.Hold.Times(branchMemory)
}

// noteStop records whether an output's congesting queue is stopped now.
func (d *dvl) noteStop(o *port, isStopped bool, now unit.Time) {
	h, hold := &d.tables[o.index].stops, d.rules.Hold
	if h.isStopped == isStopped {
		return
	}
	if h.isStopped {
		h.total += now - h.changedAt
	} else if now-h.changedAt > hold.Times(branchMemory) {
		h.total = 0
	}
	h.isStopped, h.changedAt = isStopped, now
	switch {
	case !isStopped:
	case h.total >= hold:
		d.releaseUnheld(o, now)
	default:
		d.node.queueEvent(now+hold-h.total, isolationTimerEvent, int(o.index), branchTimer, 0)
	}
}

// releaseTrapped releases the pairs that the next switch does not hold, if the output is a branch. Those may be able
// to send at once.
func (d *dvl) releaseTrapped(o *port, now unit.Time) {
	if d.isBranch(o, now) {
		d.releaseUnheld(o, now)
		d.node.shard.portsToArbitrate = append(d.node.shard.portsToArbitrate, o.index)
	}
}

// releaseUnheld releases the pairs that the next switch does not hold. Their waiting packets go to the back of their
// ordinary queues, so that later ones cannot overtake them.
func (d *dvl) releaseUnheld(o *port, now unit.Time) {
	s, t, waiting := d.node.shard, &d.tables[o.index], 0
	for i := len(t.entries) - 1; i >= 0; i-- {
		if t.entries[i].holds == 0 {
			waiting += t.entries[i].waiting
			d.release(t, i, now)
		}
	}
	if waiting == 0 {
		return
	}
	for id := range d.takeAll(o, d.congestingLane()) {
		if p := &s.packets[id]; t.find(p) < 0 {
			p.lane = s.headers[id].ordinaryLane
		}
		s.pushOutput(d.node, o, id)
	}
	if d.queue(o, d.congestingLane()).head == 0 {
		d.emptied(o, now)
	}
}

// gatherHeld moves the waiting packets of entry i, whose pair the next switch has just asked for, to the congesting
// queue. A pair that was released too early may have a long backlog. If that went on in the ordinary lane, it would
// fill that lane's buffer in the next switch and have it paused.
func (d *dvl) gatherHeld(o *port, i int, now unit.Time) {
	s, t := d.node.shard, &d.tables[o.index]
	if t.entries[i].waiting > 0 { // those are later packets, which must stay behind
		return
	}
	for lane := range d.congestingLane() {
		for id := range d.takeAll(o, lane) {
			if p := &s.packets[id]; p.message.pairHash == t.hashes[i] {
				if p.flags&fenceFlag != 0 { // the fence passes to the packet before it
					d.liftFence(o, p)
					d.setFence(o, p.lane)
				}
				d.isolate(o, &t.entries[i], p, now)
				d.queued(o, id, now)
			}
			s.pushOutput(d.node, o, id)
		}
	}
	s.portsToArbitrate = append(s.portsToArbitrate, o.index)
}

// takeAll empties a queue and yields its packets in order. They keep their room in the switch's buffer, and the caller
// must put each into a queue of the same output.
func (d *dvl) takeAll(o *port, lane int) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		q, packets := d.queue(o, lane), d.node.shard.packets
		id := q.head
		o.queued, o.waiting = o.queued-q.bytes, o.waiting.without(lane)
		*q = outputQueue{}
		for id != 0 {
			next := packets[id].next
			if !yield(id) {
				panic("a queue's packets were left out of every queue")
			}
			id = next
		}
	}
}
