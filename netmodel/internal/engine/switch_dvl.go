package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A dvlTable holds the flows that one output of an output-queued switch has set
// apart in its congesting lane. This is our interpretation of dynamic virtual
// lanes (González-Naharro et al., 2019) and IEEE 802.1Qcz; docs/congestion.md gives the rules.
type dvlTable struct {
	hashes  []uint32
	entries []dvlEntry // in the same order
	// fences counts the ordinary packets that hold the congesting lane back, so that
	// no isolated flow overtakes itself.
	fences int
	// pushed and popped count the packets into and out of the congesting queue.
	pushed, popped int64
	busyAt         unit.Time // when that last had a packet
	timerSet       bool

	roots  int            // entries for congestion that was found here
	counts *[16]byteCount // by hash, while there are such
}

// heavyPackets is the most that a flow may bring and surely be light, however small the buffer.
const heavyPackets = 8

// A byteCount is the bytes of one flow since it took the place from another.
type byteCount struct {
	hash  uint32
	bytes unit.Size
}

type dvlEntry struct {
	row      model.Isolation
	used     bool     // it has had a packet, and row is filled in
	holds    int      // by outputs of the next switch: several, if the flow is sprayed
	last     int64    // the value of pushed after its last packet
	notified []uint16 // the inputs whose feeders have been told
}

// classify moves data into the congesting lane if its flow is in the output's
// table, or must be entered.
func (s *shard) classify(u *node, o *port, p *packet, now unit.Time) {
	t, q := &o.extra.flows, &u.outputs[int(o.index)*s.lanes+int(p.lane)]
	i := slices.Index(t.hashes, p.flowHash)
	if i < 0 && s.isCongesting(u, o, p) {
		i = s.enter(u, o, p.flowHash, now)
	}
	if i < 0 {
		return
	}
	if e := &t.entries[i]; !e.used {
		e.used, e.row = true, newIsolation(o, p, e.holds == 0)
		s.logIsolation(e.row, false, now)
		if e.row.Root {
			t.roots++
		}
		if q.tail != 0 && s.packets[q.tail].flags&fenceFlag == 0 {
			s.packets[q.tail].flags |= fenceFlag
			t.fences++
		}
	}
	p.lane, p.flags = uint8(s.plan.ordinary), p.flags|isolatedFlag
	s.keepBusy(u, o, now)
}

// isCongesting reports whether data finds its ordinary queue long. It also catches
// the last heavy flow at a root, which by its priority over those already isolated
// would have the link to itself and never build a queue.
func (s *shard) isCongesting(u *node, o *port, p *packet) bool {
	t, queues, threshold := &o.extra.flows, u.outputs[int(o.index)*s.lanes:], s.net.config.Isolation.Threshold
	if queues[p.lane].bytes > threshold {
		return s.mayBeCongestionRoot(u, o, p.lane)
	}
	if t.roots == 0 || queues[s.plan.ordinary].bytes <= threshold || !s.mayBeCongestionRoot(u, o, uint8(s.plan.ordinary)) {
		return false
	}
	if t.counts == nil {
		t.counts = new([16]byteCount)
	}
	c := &t.counts[p.flowHash%uint32(len(t.counts))]
	if c.hash != p.flowHash {
		*c = byteCount{hash: p.flowHash}
	}
	c.bytes += unit.Size(p.wire)
	return c.bytes > max(threshold, heavyPackets*s.links.fullWire)
}

// enter returns a flow's new place in the table, or -1. In a full table it takes
// that of a flow with nothing waiting.
func (s *shard) enter(u *node, o *port, hash uint32, now unit.Time) int {
	t := &o.extra.flows
	if len(t.hashes) == s.net.config.Isolation.TableSize {
		idle := slices.IndexFunc(t.entries, func(e dvlEntry) bool { return e.holds == 0 && e.last <= t.popped })
		if idle < 0 {
			return -1
		}
		s.releaseFlow(u, t, idle, now)
	}
	t.hashes, t.entries = append(t.hashes, hash), append(t.entries, dvlEntry{})
	return len(t.hashes) - 1
}

func (s *shard) releaseFlow(u *node, t *dvlTable, i int, now unit.Time) {
	e := &t.entries[i]
	if e.used {
		s.logIsolation(e.row, true, now)
	}
	if e.row.Root {
		t.roots--
		if t.roots == 0 {
			t.counts = nil
		}
	}
	for _, input := range e.notified {
		s.sendSignal(u, input, releaseSignal, uint8(s.plan.ordinary), t.hashes[i], now)
	}
	t.hashes, t.entries = slices.Delete(t.hashes, i, i+1), slices.Delete(t.entries, i, i+1)
}

// queuedUnderDVL is told of data that is about to join its queue. Once the
// congesting queue is long, the feeder of each flow in it is asked to isolate it too.
func (s *shard) queuedUnderDVL(u *node, o *port, p *packet, now unit.Time) {
	if int(p.lane) != s.plan.ordinary {
		return
	}
	t := &o.extra.flows
	e := &t.entries[slices.Index(t.hashes, p.flowHash)]
	t.pushed++
	e.last = t.pushed
	if p.inLane != p.lane && u.outputs[int(o.index)*s.lanes+int(p.lane)].bytes > s.net.config.Isolation.Notify && !slices.Contains(e.notified, p.in) {
		e.notified = append(e.notified, p.in)
		s.sendSignal(u, p.in, isolateSignal, p.lane, p.flowHash, now)
	}
}

// leftUnderDVL is told of data that has been taken out of queue q.
func (s *shard) leftUnderDVL(u *node, o *port, p *packet, q *outputQueue, now unit.Time) {
	t := &o.extra.flows
	switch {
	case p.flags&fenceFlag != 0:
		p.flags &^= fenceFlag
		t.fences--
	case int(p.lane) != s.plan.ordinary:
	case q.head == 0:
		t.popped = t.pushed
		s.keepBusy(u, o, now)
	case q.head == p.next: // and not from the tail, which leaves popped behind until the queue empties
		t.popped++
	}
}

// notified takes a signal from the next switch.
func (s *shard) notified(u *node, o *port, kind signal, hash uint32, now unit.Time) {
	t := &o.extra.flows
	i := slices.Index(t.hashes, hash)
	if i < 0 && kind == isolateSignal {
		i = s.enter(u, o, hash, now)
	}
	switch {
	case i < 0:
	case kind == isolateSignal:
		t.entries[i].holds++
	default:
		t.entries[i].holds = max(t.entries[i].holds-1, 0) // a full table may have refused its request
		s.setTableTimer(u, o, now)
	}
}

func (s *shard) keepBusy(u *node, o *port, now unit.Time) {
	o.extra.flows.busyAt = now
	s.setTableTimer(u, o, now)
}

func (s *shard) setTableTimer(u *node, o *port, now unit.Time) {
	if t := &o.extra.flows; !t.timerSet {
		t.timerSet = true
		u.events.Push(sim.NewEvent(max(t.busyAt+s.net.config.Isolation.Hold, now+1), policyEvent, int(o.index), 0, 0))
	}
}

// tableTimerDue releases the flows that the next switch does not hold, once the
// congesting queue has been empty for isolation.hold.
func (s *shard) tableTimerDue(u *node, o *port, now unit.Time) {
	t := &o.extra.flows
	t.timerSet = false
	switch {
	case o.waiting&(1<<s.plan.ordinary) != 0: // its emptying sets the timer again
	case now < t.busyAt+s.net.config.Isolation.Hold:
		s.setTableTimer(u, o, now)
	default:
		for i := len(t.entries) - 1; i >= 0; i-- {
			if t.entries[i].holds == 0 {
				s.releaseFlow(u, t, i, now)
			}
		}
	}
}
