package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is our interpretation of dynamic virtual lanes, DVL (González-Naharro et al., 2019), and IEEE 802.1Qcz;
// docs/congestion.md gives the rules. An output of an output-queued switch moves the traffic that congests it to one
// congesting lane, and asks the upstream ports to do the same.
//
// It isolates pairs: all that one task sends to another in one class. A sender's next message therefore need not be
// detected again. The value of a signal is a message.pairHash. switch_dvlbranch.go has the rules that move packets
// which are already waiting, and core_floor.go the congesting lane's share of a link.

func init() {
	isolationSchemes.Add("dvl", isolationScheme{
		newSwitch: func(u *node, c *config.Isolation) isolator {
			return &dvl{node: u, rules: c, tables: make([]dvlTable, len(u.ports))}
		},
		newSource:   func(n *Network) sourceIsolator { return &dvlSource{congestingLane: uint8(n.plan.ordinary)} },
		hasPriority: true,
	})
}

// A dvl is the isolator of one switch.
type dvl struct {
	node   *node
	rules  *config.Isolation
	tables []dvlTable // by output
	// ordinaryLane is the lane out of which isolate has just moved a packet, until queued notes it in the header.
	ordinaryLane uint8
}

// A dvlTable holds the pairs that one output has isolated.
type dvlTable struct {
	hashes  []uint32   // of the pairs
	entries []dvlEntry // in the same order
	// fences has the lane of each ordinary packet that holds the congesting lane back until it has left, so that a
	// newly isolated pair does not overtake its own earlier packets.
	fences   []uint8
	busyAt   unit.Time // when the congesting queue last had a packet
	timerSet bool
	stops    stopHistory

	roots int // how many entries are for congestion that was found here, and not signalled from downstream
	// counts finds the heavy pairs among those not yet isolated, by their hashes. It exists only while roots > 0.
	counts *[16]byteCount
}

// A dvlEntry is one isolated pair.
type dvlEntry struct {
	// An entry that was made here covers only the flow that was detected, until a second flow of the pair is detected
	// or the next switch holds the pair. One large message thus does not take the pair's small ones with it.
	firstFlow uint32
	allFlows  bool

	row      model.Isolation // for the events table
	used     bool            // the pair has had a packet since it was entered, and row is filled in
	fenced   laneSet         // the ordinary lanes in which its earlier packets have been fenced
	holds    int             // by outputs of the next switch: several, if the pair's packets take several paths
	waiting  int             // its packets in the congesting queue
	notified []uint16        // the inputs whose upstream ports have been asked to isolate the pair
}

// widen has an entry cover all flows of its pair. Those may have ordinary packets waiting, and so need new fences.
func (e *dvlEntry) widen() {
	if !e.allFlows {
		e.allFlows, e.fenced = true, 0
	}
}

// A byteCount is the bytes that one pair has brought since a time.
type byteCount struct {
	hash  uint32
	bytes unit.Size
	since unit.Time
}

// A pair is heavy if it brings more than heavyPackets, and more than isolation.threshold, while taking over
// 1/heavyShare of a link.
const heavyPackets, heavyShare = 8, 8

// congestingLane returns the number of the one lane for isolated pairs.
func (d *dvl) congestingLane() int { return d.node.shard.plan.ordinary }

func (d *dvl) queue(o *port, lane int) *outputQueue {
	return &d.node.outputs[int(o.index)*d.node.shard.lanes+lane]
}

// find returns the index of a packet's pair in the table, or -1.
func (t *dvlTable) find(p *packet) int {
	if len(t.hashes) == 0 { // as it mostly is, and reading the message may miss the cache
		return -1
	}
	return slices.Index(t.hashes, p.message.pairHash)
}

// arrived moves a packet into the congesting lane if its pair is in the output's table, or must be entered there.
func (d *dvl) arrived(o *port, p *packet, now unit.Time) {
	t := &d.tables[o.index]
	i := t.find(p)
	switch {
	case i >= 0 && (t.entries[i].allFlows || t.entries[i].firstFlow == d.node.shard.flowOfPacket(p)):
	case !d.isCongesting(o, p, now):
		return
	case i >= 0:
		t.entries[i].widen()
	default:
		i = d.enter(t, p.message.pairHash, now)
		if i < 0 {
			return
		}
		t.entries[i].firstFlow = d.node.shard.flowOfPacket(p)
	}
	e := &t.entries[i]
	if e.fenced&(1<<p.lane) == 0 {
		e.fenced |= 1 << p.lane
		d.setFence(o, p.lane)
	}
	d.isolate(o, e, p, now)
}

// isolate gives the congesting lane to a packet of an entry's pair. The packet must be in no queue.
func (d *dvl) isolate(o *port, e *dvlEntry, p *packet, now unit.Time) {
	if !e.used {
		e.used, e.row = true, newIsolation(o, p, e.holds == 0)
		d.node.shard.logIsolation(e.row, false, now)
		if e.row.Root {
			d.tables[o.index].roots++
		}
	}
	d.ordinaryLane, p.lane, p.flags = p.lane, uint8(d.congestingLane()), p.flags|isolatedFlag
	d.noteBusy(o, now)
}

// setFence holds the congesting lane back until all that waits in an ordinary lane has left.
func (d *dvl) setFence(o *port, lane uint8) {
	s, t, tail := d.node.shard, &d.tables[o.index], d.queue(o, int(lane)).tail
	if tail != 0 && s.packets[tail].flags&fenceFlag == 0 {
		s.packets[tail].flags |= fenceFlag
		t.fences, o.extra.fencedLanes = append(t.fences, lane), o.extra.fencedLanes|1<<lane
	}
}

// liftFence takes the fence off an ordinary packet that is leaving its queue.
func (d *dvl) liftFence(o *port, p *packet) {
	t := &d.tables[o.index]
	p.flags &^= fenceFlag
	i := slices.Index(t.fences, p.lane)
	t.fences = slices.Delete(t.fences, i, i+1)
	if !slices.Contains(t.fences, p.lane) {
		o.extra.fencedLanes = o.extra.fencedLanes.without(int(p.lane))
	}
}

// isCongesting is the detection rule: a packet finds its ordinary queue over isolation.threshold, and the next switch
// is not the cause.
//
// At a congested port to a host it also catches the last heavy pairs. They have priority over the isolated ones, and so
// could take most of the link without building a queue. Within the fabric such a pair may just be passing by.
func (d *dvl) isCongesting(o *port, p *packet, now unit.Time) bool {
	u, s, t, threshold := d.node, d.node.shard, &d.tables[o.index], d.rules.Threshold
	if d.queue(o, int(p.lane)).bytes > threshold {
		return s.mayBeCongestionRoot(u, o, p.lane) && !d.isBranch(o, now)
	}
	return o.toHost && t.roots > 0 && d.queue(o, d.congestingLane()).bytes > threshold && d.countIsHeavy(o, p, now)
}

// countIsHeavy adds a packet to its pair's count, and reports whether that makes the pair heavy.
func (d *dvl) countIsHeavy(o *port, p *packet, now unit.Time) bool {
	t, hash := &d.tables[o.index], p.message.pairHash
	if t.counts == nil {
		t.counts = new([16]byteCount)
	}
	count := &t.counts[hash%uint32(len(t.counts))]
	limit := max(d.rules.Threshold, heavyPackets*d.node.shard.links.fullWire)
	if count.hash != hash || (now-count.since)/heavyShare >= o.link.Rate.TimeFor(limit) {
		*count = byteCount{hash: hash, since: now}
	}
	count.bytes += unit.Size(p.wire)
	return count.bytes > limit
}

// enter adds a pair to a table and returns its index. A full table first evicts a pair that has nothing waiting and
// that the next switch does not hold; if it has none, enter returns -1.
func (d *dvl) enter(t *dvlTable, hash uint32, now unit.Time) int {
	if len(t.hashes) == d.rules.TableSize {
		idle := slices.IndexFunc(t.entries, func(e dvlEntry) bool { return e.holds == 0 && e.waiting == 0 })
		if idle < 0 {
			return -1
		}
		d.release(t, idle, now)
	}
	t.hashes, t.entries = append(t.hashes, hash), append(t.entries, dvlEntry{})
	return len(t.hashes) - 1
}

// release removes entry i from a table, and tells the upstream ports that were asked to isolate its pair.
func (d *dvl) release(t *dvlTable, i int, now unit.Time) {
	s, e := d.node.shard, &t.entries[i]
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
		s.sendSignal(d.node, input, releaseSignal, uint8(d.congestingLane()), t.hashes[i], now)
	}
	t.hashes, t.entries = slices.Delete(t.hashes, i, i+1), slices.Delete(t.entries, i, i+1)
}

// queued asks the upstream port to isolate a packet's pair too, once the congesting queue is over isolation.notify. It
// asks even if the pair came in the congesting lane, since a branch keeps only the pairs that it was asked for.
func (d *dvl) queued(o *port, id int32, now unit.Time) bool {
	s, t := d.node.shard, &d.tables[o.index]
	p := &s.packets[id]
	if int(p.lane) != d.congestingLane() {
		return false
	}
	e := &t.entries[t.find(p)]
	e.waiting++
	s.headers[id].ordinaryLane = d.ordinaryLane
	if d.queue(o, int(p.lane)).bytes > d.rules.Notify && !slices.Contains(e.notified, p.in) {
		e.notified = append(e.notified, p.in)
		s.sendSignal(d.node, p.in, isolateSignal, p.lane, p.message.pairHash, now)
	}
	return false
}

func (d *dvl) reachedHead(int32, unit.Time) { panic("DVL runs only in output-queued switches") }

// lanesToServe holds the congesting lane back behind a fence, and the ordinary lanes when it is that lane's turn. It is
// also where an output finds that the next switch has stopped or restarted that lane.
func (d *dvl) lanesToServe(o *port, now unit.Time) laneSet {
	u, s, t, lane := d.node, d.node.shard, &d.tables[o.index], d.congestingLane()
	if o.waiting&(1<<lane) == 0 {
		return o.waiting
	}
	d.noteStop(o, s.outputHead(u, o, lane) == 0, now)
	if t.stops.isStopped {
		return o.waiting.without(lane)
	}
	allowed, next := o.waiting, lane
	if fenced := o.extra.fencedLanes; fenced != 0 {
		// The floor's turns go to a lane with a fence, which qos.scheduler might otherwise never serve.
		allowed, next = allowed.without(lane), fenced.from(0)
	}
	if s.floorIsDue(o) && s.outputHead(u, o, next) > 0 {
		return allowed & (s.plan.servedFirst | 1<<next)
	}
	return allowed
}

// departed lifts a packet's fence, and follows the congesting queue as it drains.
func (d *dvl) departed(p *packet, lane int, now unit.Time) {
	o, t := &d.node.ports[p.out], &d.tables[p.out]
	switch {
	case p.flags&fenceFlag != 0:
		d.liftFence(o, p)
	case lane == d.congestingLane():
		t.entries[t.find(p)].waiting--
		if d.queue(o, lane).head == 0 {
			d.emptied(o, now)
		}
	}
}

// signal has an output hold a pair in its table for the next switch, or stop holding it.
func (d *dvl) signal(o *port, kind signal, _ uint8, hash uint32, now unit.Time) {
	t := &d.tables[o.index]
	i := slices.Index(t.hashes, hash)
	if i < 0 && kind == isolateSignal {
		i = d.enter(t, hash, now)
	}
	switch {
	case i < 0:
	case kind == isolateSignal:
		t.entries[i].holds++
		t.entries[i].widen()
		d.gatherHeld(o, i, now)
	default:
		t.entries[i].holds = max(t.entries[i].holds-1, 0) // a full table may have refused the request
		d.setHoldTimer(o, now)
		d.releaseTrapped(o, now)
	}
}

// emptied is called when the last packet has left an output's congesting queue.
func (d *dvl) emptied(o *port, now unit.Time) {
	d.noteStop(o, false, now)
	d.noteBusy(o, now)
}

func (d *dvl) noteBusy(o *port, now unit.Time) {
	d.tables[o.index].busyAt = now
	d.setHoldTimer(o, now)
}

// The timers of an output, which an event names in its lane.
const (
	holdTimer = iota
	branchTimer
)

func (d *dvl) setHoldTimer(o *port, now unit.Time) {
	if t := &d.tables[o.index]; !t.timerSet {
		t.timerSet = true
		at := max(t.busyAt+d.rules.Hold, now+1)
		d.node.queueEvent(at, isolationTimerEvent, int(o.index), holdTimer, 0)
	}
}

// timer is the release rule: once the congesting queue has been empty for isolation.hold, an output releases the
// pairs that the next switch does not hold.
func (d *dvl) timer(port, timer int, now unit.Time) {
	o, t := &d.node.ports[port], &d.tables[port]
	if timer == branchTimer {
		d.releaseTrapped(o, now)
		return
	}
	t.timerSet = false
	switch {
	case o.waiting&(1<<d.congestingLane()) != 0: // the timer is set again when the queue empties
	case now < t.busyAt+d.rules.Hold:
		d.setHoldTimer(o, now)
	default:
		d.releaseUnheld(o, now)
	}
}

// A dvlSource is DVL's part in a host.
type dvlSource struct {
	congestingLane uint8
	// holds counts the requests to isolate each pair, by its hash. A pair can be isolated at several outputs.
	holds map[uint32]int
}

func (d *dvlSource) signal(_ *port, kind signal, _ uint8, hash uint32) {
	if kind == isolateSignal {
		if d.holds == nil {
			d.holds = map[uint32]int{}
		}
		d.holds[hash]++
		return
	}
	d.holds[hash]--
	if d.holds[hash] == 0 {
		delete(d.holds, hash)
	}
}

func (d *dvlSource) laneOf(f *flow) uint8 {
	if d.holds[f.pairHash] > 0 {
		return d.congestingLane
	}
	return f.lane
}
