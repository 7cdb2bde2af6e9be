package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// lines is the state of FBICM (Escudero-Sahuquillo et al., 2008) in one
// input-queued switch, by our interpretation; docs/congestion.md gives the rules.
//
// All data enters its input's queue 0, whatever lane it came by, and only at the
// head moves to the queue of a line. That keeps it in order. Line k of an input
// has queue k, and the credits of lane k, which stand in for Stop and Go.
type lines struct {
	inputs  []fbicmInput
	outputs []fbicmOutput
}

type fbicmInput struct {
	ordinary unit.Size         // bytes in queue 0
	queues   []congestionQueue // from line 1; nil until one is needed
}

// A congestionQueue is one congestion tree at an input. It is free while it has no destination.
type congestionQueue struct {
	out      uint16
	lane     uint8             // that the next switch has for the tree, or 0 at its root
	rows     []model.Isolation // one for each destination
	notified int               // how many of those the feeder knows

	bytes    unit.Size
	long     bool // for CCFIT
	busyAt   unit.Time
	timerSet bool
}

// fbicmOutput is what an output has been told by the next switch.
type fbicmOutput struct {
	lanes destinationLanes
	long  int // lines at the inputs that have this output as their root, and are long
}

// destinationLanes holds the lanes of the destinations that the next switch has set apart.
type destinationLanes []destinationLane

type destinationLane struct {
	dst  int32
	lane uint8
}

func (d destinationLanes) of(dst int32) uint8 {
	for _, entry := range d {
		if entry.dst == dst {
			return entry.lane
		}
	}
	return 0
}

func (d *destinationLanes) take(kind signal, lane uint8, dst int32) {
	if kind == isolateSignal {
		*d = append(*d, destinationLane{dst, lane})
	} else {
		*d = slices.DeleteFunc(*d, func(entry destinationLane) bool { return entry.lane == lane })
	}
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

// offerHead makes the first packet of a queue that is not being read request its
// output. From queue 0 it first moves away those that belong to a line.
func (s *shard) offerHead(u *node, requester int32, now unit.Time) {
	q, queue := &u.queues[requester], int(requester)%s.lanes
	for q.head != 0 {
		id := q.head
		p := &s.packets[id]
		if queue == s.plan.control {
			s.request(u, requester, p)
			return
		}
		p.lane = u.lines.outputs[p.out].lanes.of(p.dst)
		k := 0
		if queue == 0 {
			k = s.lineFor(u, p, now)
		}
		if k == 0 {
			s.request(u, requester, p)
			return
		}
		q.head, p.next, p.flags = p.next, 0, p.flags|isolatedFlag
		u.lines.inputs[p.in].ordinary -= unit.Size(p.wire)
		s.fillLine(u, p.in, k, unit.Size(p.wire), now)
		if index := requester + int32(k); s.joinInputQueue(u, index, id, now) {
			s.request(u, index, p)
		}
	}
}

// lineFor returns the line of the packet at the head of queue 0, or 0. It enters
// a destination that the next switch has set apart, or that is congested here.
func (s *shard) lineFor(u *node, p *packet, now unit.Time) int {
	in, o, c := &u.lines.inputs[p.in], &u.ports[p.out], &s.net.config.Isolation
	same, free := -1, -1
	for i := len(in.queues) - 1; i >= 0; i-- {
		switch l := &in.queues[i]; {
		case slices.ContainsFunc(l.rows, func(row model.Isolation) bool { return row.DstHost == int(p.dst) }):
			return i + 1
		case len(l.rows) == 0:
			free = i
		case l.out == p.out && l.lane == p.lane && len(l.rows) < c.TableSize:
			same = i
		}
	}
	if p.lane == 0 && (in.ordinary <= c.Threshold || o.queued <= c.Threshold || !s.mayBeCongestionRoot(u, o, 0)) {
		return 0
	}
	if in.queues == nil {
		in.queues, free = make([]congestionQueue, s.plan.congesting), 0
	}
	if same < 0 {
		same = free
		if free < 0 {
			return 0
		}
	}
	row := newIsolation(o, p, p.lane == 0)
	row.Input = int(p.in)
	s.logIsolation(row, false, now)
	l := &in.queues[same]
	l.out, l.lane, l.rows = p.out, p.lane, append(l.rows, row)
	return same + 1
}

// fillLine adds bytes to the queue of line k, or takes them away.
func (s *shard) fillLine(u *node, input uint16, k int, bytes unit.Size, now unit.Time) {
	l, c := &u.lines.inputs[input].queues[k-1], &s.net.config.Isolation
	l.bytes, l.busyAt = l.bytes+bytes, now
	for ; l.bytes > c.Notify && l.notified < len(l.rows); l.notified++ {
		s.sendSignal(u, input, isolateSignal, uint8(k), uint32(l.rows[l.notified].DstHost), now)
	}
	if long := &u.lines.outputs[l.out].long; !l.long && l.lane == 0 && l.bytes > c.High {
		l.long, *long = true, *long+1
	} else if l.long && l.bytes < max(c.Low, 1) {
		l.long, *long = false, *long-1
	}
	if l.bytes == 0 {
		s.setLineTimer(u, l, int(input), k)
	}
}

func (s *shard) setLineTimer(u *node, l *congestionQueue, input, k int) {
	if !l.timerSet {
		l.timerSet = true
		u.events.Push(sim.NewEvent(l.busyAt+s.net.config.Isolation.Hold, policyEvent, input, k, 0))
	}
}

// lineTimerDue frees a line whose queue has been empty for isolation.hold.
func (s *shard) lineTimerDue(u *node, input, k int, now unit.Time) {
	l := &u.lines.inputs[input].queues[k-1]
	l.timerSet = false
	switch {
	case l.bytes > 0:
	case now < l.busyAt+s.net.config.Isolation.Hold:
		s.setLineTimer(u, l, input, k)
	default:
		for _, row := range l.rows {
			s.logIsolation(row, true, now)
		}
		if l.notified > 0 {
			s.sendSignal(u, uint16(input), releaseSignal, uint8(k), 0, now)
		}
		*l = congestionQueue{rows: l.rows[:0]}
	}
}
