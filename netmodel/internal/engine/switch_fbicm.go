package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is our interpretation of FBICM (Escudero-Sahuquillo et al., 2008), and of CCFIT, which adds marking to it;
// docs/congestion.md gives the rules. It works in input-queued switches with credits.
//
// All data enters its input's queue 0, whatever lane it came by, and moves to a congestion queue only when it reaches
// the head. That keeps it in order. Congestion queue k of an input is that input's queue k and has the credits of
// lane k, which stand in for the paper's Stop and Go. The value of either signal is a destination host.

func init() {
	scheme := func(reclaims bool, mark markPolicy) isolationScheme {
		return isolationScheme{
			newSwitch: func(u *node, c *config.Isolation) isolator {
				inputs, downstream := make([]fbicmInput, len(u.ports)), make([]destinationLanes, len(u.ports))
				return &fbicm{node: u, rules: c, reclaims: reclaims, inputs: inputs, downstream: downstream}
			},
			newSource: func(*Network) sourceIsolator { return new(fbicmSource) },
			mark:      mark,
		}
	}
	isolationSchemes.Add("fbicm", scheme(false, nil))
	isolationSchemes.Add("ccfit", scheme(true, markCCFIT))
}

// An fbicm is the isolator of one switch.
type fbicm struct {
	node  *node
	rules *config.Isolation
	// reclaims lets a tree that blocks queue 0 take another's queue while that is empty. CCFIT needs it, since
	// throttled trees keep their queues through long gaps.
	reclaims   bool
	inputs     []fbicmInput
	downstream []destinationLanes // by output: what the next switch has isolated
	// changes counts the signals received and the destinations entered. Only these can divide a queue's tree.
	changes uint64
}

type fbicmInput struct {
	ordinary unit.Size         // bytes in queue 0
	queues   []congestionQueue // from queue 1; nil until one is needed
}

// A congestionQueue holds the packets of one congestion tree at an input. It is free while it has no destination.
type congestionQueue struct {
	out      uint16            // the output that its packets take
	lane     uint8             // that the next switch has for the tree, or 0 at the tree's root
	rows     []model.Isolation // one for each of its destinations
	notified int               // how many of those destinations the upstream port has been told
	checked  uint64            // fbicm.changes when all its destinations were last found to be of that tree

	bytes    unit.Size
	long     bool      // it has passed isolation.high, and not yet fallen below isolation.low
	busyAt   unit.Time // when it last gained or lost a packet
	timerSet bool
}

// destinationLanes holds the lanes of the destinations that the next switch has isolated.
type destinationLanes []destinationLane

type destinationLane struct {
	dst  int32
	lane uint8
}

// of returns a destination's lane, or 0 if it is not isolated.
func (d destinationLanes) of(dst int32) uint8 {
	for _, entry := range d {
		if entry.dst == dst {
			return entry.lane
		}
	}
	return 0
}

// update applies a signal.
func (d *destinationLanes) update(kind signal, lane uint8, dst int32) {
	if kind == isolateSignal {
		*d = append(*d, destinationLane{dst, lane})
	} else {
		*d = slices.DeleteFunc(*d, func(entry destinationLane) bool { return entry.dst == dst })
	}
}

// arrived gives a packet the lane that it would take now, for the marking to see.
func (f *fbicm) arrived(_ *port, p *packet, _ unit.Time) { p.lane = f.downstream[p.out].of(p.dst) }

// queued puts a packet into its input's queue 0.
func (f *fbicm) queued(o *port, id int32, now unit.Time) bool {
	s := f.node.shard
	p := &s.packets[id]
	s.addQueued(o, unit.Size(p.wire))
	f.inputs[p.in].ordinary += unit.Size(p.wire)
	if requester := int32(int(p.in) * s.lanes); s.joinInputQueue(f.node, requester, id, now) {
		f.sortOrdinary(requester, now)
	}
	return true
}

// reachedHead makes a queue's first packet request its output, after moving away the packets that belong elsewhere.
func (f *fbicm) reachedHead(requester int32, now unit.Time) {
	u, s := f.node, f.node.shard
	q, number := &u.queues[requester], int(requester)%s.lanes
	switch number {
	case 0:
		f.sortOrdinary(requester, now)
	case s.plan.control:
		s.request(u, requester, &s.packets[q.head])
	default:
		released := f.followTree(requester, now)
		if q.head != 0 {
			p := &s.packets[q.head]
			p.lane = f.downstream[p.out].of(p.dst)
			s.request(u, requester, p)
		}
		if released.head != 0 {
			f.returnToOrdinary(requester-int32(number), released, now)
		}
	}
}

// sortOrdinary moves the leading packets of an input's queue 0 to their congestion queues, until one stays. That one
// requests its output.
func (f *fbicm) sortOrdinary(requester int32, now unit.Time) {
	u, s := f.node, f.node.shard
	for q := &u.queues[requester]; q.head != 0; {
		id := q.head
		p := &s.packets[id]
		p.lane = f.downstream[p.out].of(p.dst)
		k := f.congestionQueueFor(p, now)
		if k == 0 {
			s.request(u, requester, p)
			return
		}
		q.head, p.next, p.flags = p.next, 0, p.flags|isolatedFlag
		f.inputs[p.in].ordinary -= unit.Size(p.wire)
		f.addBytes(p.in, k, unit.Size(p.wire), now)
		if index := requester + int32(k); s.joinInputQueue(u, index, id, now) {
			s.request(u, index, p)
		}
	}
}

// congestionQueueFor returns the number of the congestion queue for the packet at the head of queue 0, or 0 if it
// stays there. This is the detection rule: it enters a destination that the next switch has isolated, or whose output
// is the root of congestion while both queue 0 and all that waits for that output are over isolation.threshold.
func (f *fbicm) congestionQueueFor(p *packet, now unit.Time) int {
	u, s := f.node, f.node.shard
	in, o := &f.inputs[p.in], &u.ports[p.out]
	sameTree, free := -1, -1
	for i := len(in.queues) - 1; i >= 0; i-- {
		switch q := &in.queues[i]; {
		case slices.ContainsFunc(q.rows, func(row model.Isolation) bool { return row.DstHost == int(p.dst) }):
			return i + 1
		case len(q.rows) == 0:
			free = i
		case q.out == p.out && q.lane == p.lane && len(q.rows) < f.rules.TableSize:
			sameTree = i
		}
	}
	isRoot := p.lane == 0
	if isRoot && (min(in.ordinary, o.queued) <= f.rules.Threshold || !s.mayBeCongestionRoot(u, o, 0)) {
		return 0
	}
	if in.queues == nil {
		in.queues, free = make([]congestionQueue, s.plan.congesting), 0
	}
	chosen := sameTree
	if chosen < 0 {
		chosen = free
	}
	if chosen < 0 && f.reclaims && in.ordinary > f.rules.Threshold {
		chosen = f.reclaim(p.in, now)
	}
	if chosen < 0 {
		return 0
	}
	row := newIsolation(o, p, isRoot)
	row.Input = int(p.in)
	s.logIsolation(row, false, now)
	q := &in.queues[chosen]
	q.out, q.lane, q.rows = p.out, p.lane, append(q.rows, row)
	f.changes++
	return chosen + 1
}

// reclaim frees the congestion queue of an input that has been empty for longest, without waiting for isolation.hold.
// It returns that queue's index, or -1 if all have packets.
func (f *fbicm) reclaim(input uint16, now unit.Time) int {
	queues, oldest := f.inputs[input].queues, -1
	for i := range queues {
		if queues[i].bytes == 0 && (oldest < 0 || queues[i].busyAt < queues[oldest].busyAt) {
			oldest = i
		}
	}
	if oldest >= 0 {
		f.release(input, oldest+1, everyDestination, now)
	}
	return oldest
}

func everyDestination(int32) bool { return true }

// followTree keeps a congestion queue, which has packets and no request, to one tree. Destinations that met at a
// congested output part when the next switch isolates only some of them. The queue then goes with those, and the
// others are released. They would otherwise wait behind a hot spot that they do not pass, for as long as it lasts.
// It takes their packets out of the queue, and returns them.
func (f *fbicm) followTree(requester int32, now unit.Time) (released queue) {
	u, s := f.node, f.node.shard
	head, k := &s.packets[u.queues[requester].head], int(requester)%s.lanes
	q := &f.inputs[head.in].queues[k-1]
	out, lane := head.out, f.downstream[head.out].of(head.dst)
	if q.checked == f.changes && (lane == 0 || out == q.out && lane == q.lane) {
		return queue{}
	}
	for i := 0; lane == 0 && i < len(q.rows); i++ {
		out, lane = q.out, f.downstream[q.out].of(int32(q.rows[i].DstHost))
	}
	if lane != 0 {
		f.setLong(q, false) // the root has moved on, and with it the marking
	}
	q.out, q.lane, q.checked = out, lane, f.changes
	isOutside := func(dst int32) bool { return f.downstream[out].of(dst) != lane }
	if !f.release(head.in, k, isOutside, now) {
		return queue{}
	}
	from := &u.queues[requester]
	id := from.head
	for from.head = 0; id != 0; {
		p, to := &s.packets[id], from
		if isOutside(p.dst) {
			to = &released
			f.addBytes(p.in, k, -unit.Size(p.wire), now)
			f.inputs[p.in].ordinary += unit.Size(p.wire)
		}
		next := p.next
		p.next = 0
		s.push(to, id)
		id = next
	}
	return released
}

// release takes the destinations that leave out of an input's congestion queue k, and tells the upstream port of those
// that it knows. It reports whether there were any.
func (f *fbicm) release(input uint16, k int, leaves func(dst int32) bool, now unit.Time) bool {
	s, q := f.node.shard, &f.inputs[input].queues[k-1]
	rows, notified := q.rows, q.notified
	q.rows = rows[:0]
	for i, row := range rows {
		if !leaves(int32(row.DstHost)) {
			q.rows = append(q.rows, row)
			continue
		}
		s.logIsolation(row, true, now)
		if i < notified {
			q.notified--
			s.sendSignal(f.node, input, releaseSignal, uint8(k), uint32(row.DstHost), now)
		}
	}
	return len(q.rows) < len(rows)
}

// returnToOrdinary puts released packets at the front of an input's queue 0. They are older than all that is there, so
// each flow stays in order.
func (f *fbicm) returnToOrdinary(requester int32, released queue, now unit.Time) {
	u, s := f.node, f.node.shard
	ordinary, reader := &u.queues[requester], u.reader(requester, now)
	// A packet that has made its request keeps its place. It is for another destination, or it would have been moved.
	hasRequest, link := ordinary.head != 0 && reader == nil, &ordinary.head
	if hasRequest {
		link = &s.packets[ordinary.head].next
	}
	if *link == 0 {
		ordinary.tail = released.tail
	}
	*link, s.packets[released.tail].next = released.head, *link
	switch {
	case reader != nil:
		u.wakeWhenFree(reader)
	case !hasRequest:
		f.sortOrdinary(requester, now)
	}
}

func (f *fbicm) departed(p *packet, queue int, now unit.Time) {
	if queue == 0 {
		f.inputs[p.in].ordinary -= unit.Size(p.wire)
	} else {
		f.addBytes(p.in, queue, -unit.Size(p.wire), now)
	}
}

// addBytes changes the depth of an input's congestion queue k. Over isolation.notify, the upstream port is told of
// the queue's destinations.
func (f *fbicm) addBytes(input uint16, k int, bytes unit.Size, now unit.Time) {
	u, q := f.node, &f.inputs[input].queues[k-1]
	q.bytes, q.busyAt = q.bytes+bytes, now
	for ; q.bytes > f.rules.Notify && q.notified < len(q.rows); q.notified++ {
		u.shard.sendSignal(u, input, isolateSignal, uint8(k), uint32(q.rows[q.notified].DstHost), now)
	}
	f.setLong(q, q.lane == 0 && q.bytes > f.rules.High || q.long && q.bytes >= max(f.rules.Low, 1))
	if q.bytes == 0 {
		f.setTimer(q, int(input), k)
	}
}

// setLong says whether a queue counts among the long ones of its output, for CCFIT's marking.
func (f *fbicm) setLong(q *congestionQueue, long bool) {
	switch out := f.node.ports[q.out].extra; {
	case long && !q.long:
		out.longCongestionQueues++
	case q.long && !long:
		out.longCongestionQueues--
	}
	q.long = long
}

// signal notes what the next switch has isolated or released, and has the queues that this may concern ask for the
// output again. A packet would otherwise go on waiting for a lane that is no longer its own.
func (f *fbicm) signal(o *port, kind signal, lane uint8, dst uint32, now unit.Time) {
	u, s := f.node, f.node.shard
	f.downstream[o.index].update(kind, lane, int32(dst))
	f.changes++
	for requester := range int32(len(u.queues)) {
		head := u.queues[requester].head
		if head == 0 || u.reader(requester, now) != nil {
			continue
		}
		p, isOrdinary := &s.packets[head], int(requester)%s.lanes == 0
		if p.kind == dataPacket && p.out == o.index && (!isOrdinary || p.dst == int32(dst)) {
			s.withdrawRequest(u, o, int(p.lane), requester)
			f.reachedHead(requester, now)
		}
	}
	if o.waiting == 0 {
		o.endStall(now)
	}
}

func (f *fbicm) lanesToServe(*port, unit.Time) laneSet {
	panic("FBICM runs only in input-queued switches")
}

func (f *fbicm) setTimer(q *congestionQueue, input, k int) {
	if !q.timerSet {
		q.timerSet = true
		f.node.queueEvent(q.busyAt+f.rules.Hold, isolationTimerEvent, input, k, 0)
	}
}

// timer is the release rule: it frees an input's congestion queue k once that has been empty for isolation.hold.
func (f *fbicm) timer(input, k int, now unit.Time) {
	q := &f.inputs[input].queues[k-1]
	q.timerSet = false
	switch {
	case q.bytes > 0: // the timer is set again when the queue empties
	case now < q.busyAt+f.rules.Hold:
		f.setTimer(q, input, k)
	default:
		f.release(uint16(input), k, everyDestination, now)
	}
}

// An fbicmSource is FBICM's part in a host.
type fbicmSource struct {
	downstream map[*port]destinationLanes // what the switch after each port has isolated
}

func (f *fbicmSource) signal(o *port, kind signal, lane uint8, dst uint32) {
	if f.downstream == nil {
		f.downstream = map[*port]destinationLanes{}
	}
	lanes := f.downstream[o]
	lanes.update(kind, lane, int32(dst))
	f.downstream[o] = lanes
}

func (f *fbicmSource) laneOf(flow *flow) uint8 {
	return max(f.downstream[flow.out].of(flow.dst), flow.lane)
}
