package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is our interpretation of dynamic virtual lanes, DVL (González-Naharro et al., 2019), and IEEE 802.1Qcz;
// docs/congestion.md gives the rules. An output of an output-queued switch moves the flows that congest it to one
// congesting lane, and asks the upstream ports to do the same. The value of its signals is a flow's hash.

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
}

// A dvlTable holds the flows that one output has isolated.
type dvlTable struct {
	hashes  []uint32   // of the flows
	entries []dvlEntry // in the same order
	// fences counts the ordinary packets that hold the congesting lane back until they have left, so that a newly
	// isolated flow does not overtake its own earlier packets.
	fences int
	// pushed and popped count the packets into and out of the congesting queue.
	pushed, popped int64
	busyAt         unit.Time // when the congesting queue last had a packet
	timerSet       bool

	roots int // how many entries are for congestion that was found here, and not signalled from downstream
	// counts finds the heavy flows among those not yet isolated, by their hashes. It exists only while roots > 0.
	counts *[16]byteCount
}

// A dvlEntry is one isolated flow.
type dvlEntry struct {
	row      model.Isolation // for the events table
	used     bool            // the flow has had a packet since it was entered, and row is filled in
	holds    int             // by outputs of the next switch: several, if the flow is sprayed
	last     int64           // the value of the table's pushed after the flow's last packet
	notified []uint16        // the inputs whose upstream ports have been asked to isolate the flow
}

// A byteCount is the bytes that one flow has brought since it took the counter over from another flow.
type byteCount struct {
	hash  uint32
	bytes unit.Size
}

// heavyPackets is the most that a flow may bring and still count as light, however small the threshold is.
const heavyPackets = 8

// congestingLane returns the number of the one lane for isolated flows.
func (d *dvl) congestingLane() int { return d.node.shard.plan.ordinary }

func (d *dvl) queue(o *port, lane int) *outputQueue {
	return &d.node.outputs[int(o.index)*d.node.shard.lanes+lane]
}

// arrived moves a packet into the congesting lane if its flow is in the output's table, or must be entered there.
func (d *dvl) arrived(o *port, p *packet, now unit.Time) {
	s, t := d.node.shard, &d.tables[o.index]
	i := slices.Index(t.hashes, p.flowHash)
	if i < 0 && d.isCongesting(o, p) {
		i = d.enter(t, p.flowHash, now)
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
		if tail := d.queue(o, int(p.lane)).tail; tail != 0 && s.packets[tail].flags&fenceFlag == 0 {
			s.packets[tail].flags |= fenceFlag
			t.fences++
			o.extra.heldLanes = 1 << d.congestingLane()
		}
	}
	p.lane, p.flags = uint8(d.congestingLane()), p.flags|isolatedFlag
	d.noteBusy(o, now)
}

// isCongesting is the detection rule: a packet finds its ordinary queue over isolation.threshold, and the next switch
// is not the cause. It also catches the last heavy flow at a root, which has priority over the isolated flows, and
// so would have the link to itself and never build a queue.
func (d *dvl) isCongesting(o *port, p *packet) bool {
	u, s, t, threshold := d.node, d.node.shard, &d.tables[o.index], d.rules.Threshold
	if d.queue(o, int(p.lane)).bytes > threshold {
		return s.mayBeCongestionRoot(u, o, p.lane)
	}
	lane := d.congestingLane()
	if t.roots == 0 || d.queue(o, lane).bytes <= threshold || !s.mayBeCongestionRoot(u, o, uint8(lane)) {
		return false
	}
	if t.counts == nil {
		t.counts = new([16]byteCount)
	}
	count := &t.counts[p.flowHash%uint32(len(t.counts))]
	if count.hash != p.flowHash {
		*count = byteCount{hash: p.flowHash}
	}
	count.bytes += unit.Size(p.wire)
	return count.bytes > max(threshold, heavyPackets*s.links.fullWire)
}

// enter adds a flow to a table and returns its index. A full table first evicts a flow that has nothing waiting and
// that the next switch does not hold; if it has none, enter returns -1.
func (d *dvl) enter(t *dvlTable, hash uint32, now unit.Time) int {
	if len(t.hashes) == d.rules.TableSize {
		idle := slices.IndexFunc(t.entries, func(e dvlEntry) bool { return e.holds == 0 && e.last <= t.popped })
		if idle < 0 {
			return -1
		}
		d.release(t, idle, now)
	}
	t.hashes, t.entries = append(t.hashes, hash), append(t.entries, dvlEntry{})
	return len(t.hashes) - 1
}

// release removes entry i from a table, and tells the upstream ports that were asked to isolate its flow.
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

// queued asks the upstream port to isolate a packet's flow too, once the congesting queue is over isolation.notify.
func (d *dvl) queued(o *port, id int32, now unit.Time) bool {
	s, t := d.node.shard, &d.tables[o.index]
	p := &s.packets[id]
	if int(p.lane) != d.congestingLane() {
		return false
	}
	e := &t.entries[slices.Index(t.hashes, p.flowHash)]
	t.pushed++
	e.last = t.pushed
	if p.inLane != p.lane && d.queue(o, int(p.lane)).bytes > d.rules.Notify && !slices.Contains(e.notified, p.in) {
		e.notified = append(e.notified, p.in)
		s.sendSignal(d.node, p.in, isolateSignal, p.lane, p.flowHash, now)
	}
	return false
}

func (d *dvl) reachedHead(int32, unit.Time) { panic("DVL runs only in output-queued switches") }

// departed lifts a packet's fence, and follows the congesting queue as it drains.
func (d *dvl) departed(p *packet, lane int, now unit.Time) {
	o, t := &d.node.ports[p.out], &d.tables[p.out]
	switch head := d.queue(o, lane).head; {
	case p.flags&fenceFlag != 0:
		p.flags &^= fenceFlag
		t.fences--
		if t.fences == 0 {
			o.extra.heldLanes = 0
		}
	case lane != d.congestingLane():
	case head == 0:
		t.popped = t.pushed
		d.noteBusy(o, now)
	case head == p.next: // an eviction from the tail does not count, and leaves popped behind until the queue empties
		t.popped++
	}
}

// signal has an output hold a flow in its table for the next switch, or stop holding it.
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
	default:
		t.entries[i].holds = max(t.entries[i].holds-1, 0) // a full table may have refused the request
		d.setTimer(o, now)
	}
}

func (d *dvl) noteBusy(o *port, now unit.Time) {
	d.tables[o.index].busyAt = now
	d.setTimer(o, now)
}

func (d *dvl) setTimer(o *port, now unit.Time) {
	if t := &d.tables[o.index]; !t.timerSet {
		t.timerSet = true
		d.node.events.Push(sim.NewEvent(max(t.busyAt+d.rules.Hold, now+1), isolationTimerEvent, int(o.index), 0, 0))
	}
}

// timer is the release rule: once the congesting queue has been empty for isolation.hold, an output releases the
// flows that the next switch does not hold.
func (d *dvl) timer(port, _ int, now unit.Time) {
	o, t := &d.node.ports[port], &d.tables[port]
	t.timerSet = false
	switch {
	case o.waiting&(1<<d.congestingLane()) != 0: // the timer is set again when the queue empties
	case now < t.busyAt+d.rules.Hold:
		d.setTimer(o, now)
	default:
		for i := len(t.entries) - 1; i >= 0; i-- {
			if t.entries[i].holds == 0 {
				d.release(t, i, now)
			}
		}
	}
}

// A dvlSource is DVL's part in a host.
type dvlSource struct {
	congestingLane uint8
	// holds counts the requests to isolate each flow, by its hash. A sprayed flow can be isolated at several outputs.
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
	if d.holds[f.hash] > 0 {
		return d.congestingLane
	}
	return f.lane
}
