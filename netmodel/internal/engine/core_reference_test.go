package engine

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// reference is the textbook scheduler: one queue for the whole network, taken
// in order. It uses none of the engine's shortcuts: every credit is an event,
// and every packet goes through arbitration. It also logs the traffic on every
// link, from which the tests work out what the buffers held.
type reference struct {
	shard *shard
	queue globalQueue
	log   map[laneID][]occupancy
}

type queued struct {
	sim.Event
	node *node
}

type globalQueue []queued

func (q globalQueue) Len() int      { return len(q) }
func (q globalQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *globalQueue) Push(x any)   { *q = append(*q, x.(queued)) }

func (q globalQueue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].At, q[j].At), cmp.Compare(q[i].node.id, q[j].node.id), cmp.Compare(q[i].Key, q[j].Key)) < 0
}

func (q *globalQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// A laneID names the buffer that a port's lane feeds.
type laneID struct {
	port int32
	lane int
}

type occupancy struct {
	at     unit.Time
	change unit.Size
}

func newReference(n *Network) *reference {
	n.start(1)
	r := &reference{shard: n.shards[0], log: map[laneID][]occupancy{}}
	r.shard.links.maxBytesPerPS = math.Inf(1)
	r.take(nil)
	return r
}

// take moves the events that the handlers have queued into the one queue. from is the node that has run.
func (r *reference) take(from *node) {
	for _, e := range r.shard.calendar.Drain(nil) {
		u := &r.shard.nodes[e.Node]
		heap.Push(&r.queue, queued{e, u})
		switch in := &u.ports[e.Port()%len(u.ports)]; {
		case r.shard.net.zones[in.link.Zone].flow != credits: // the same in both directions
		case e.Kind() == arrivalEvent && u.host == nil && e.Lane() != r.shard.plan.control:
			p, sender := &r.shard.packets[packetOf(&e)], &in.peer.ports[in.peerPort]
			if id, wire := (laneID{sender.id, e.Lane()}), unit.Size(p.wire); u != from {
				r.log[id] = append(r.log[id], occupancy{e.At - sender.link.Ready(sender.link.Serialization(wire)) + sender.link.Delay, wire})
			}
		case e.Kind() == creditEvent:
			id := laneID{in.id, e.Lane()}
			r.log[id] = append(r.log[id], occupancy{e.At - in.link.Delay, -creditBytes(&e)})
		}
	}
}

func (r *reference) next(unit.Time) unit.Time {
	if len(r.queue) == 0 {
		return sim.Never
	}
	return r.queue[0].At
}

func (r *reference) forEachShard(_ int, do func(int)) { do(0) }

func (r *reference) catchUp(unit.Time) {}

func (r *reference) onlyCreditsLeft() bool {
	return !slices.ContainsFunc(r.queue, func(q queued) bool { return q.Kind() != creditEvent })
}

func (r *reference) advance(unit.Time) (unit.Time, int) {
	now, events := r.next(0), 0
	for r.next(0) == now {
		u := r.queue[0].node
		for r.next(0) == now && r.queue[0].node == u {
			if e := heap.Pop(&r.queue).(queued).Event; u.kind == hostNode {
				u.host.handleEvent(&e)
			} else {
				r.shard.handleSwitchEvent(u, &e, false)
			}
			r.take(u)
			events++
		}
		if u.kind == hostNode {
			u.host.serve(now)
		} else if len(r.shard.portsToArbitrate) > 0 {
			r.shard.arbitrateSwitch(u, now)
		}
		r.take(u)
	}
	return now + 1, events
}

// worstOverflow returns the most bytes by which any lane's buffer was overfilled, counting a packet from its first byte
// in to its last byte out.
func (r *reference) worstOverflow() (most unit.Size) {
	for id, log := range r.log {
		slices.SortFunc(log, func(a, b occupancy) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.change, b.change)) })
		var held unit.Size
		for _, o := range log {
			held += o.change
			most = max(most, held-r.shard.net.zoneAhead(&r.shard.ports[id.port]).laneBuffer)
		}
	}
	return most
}
