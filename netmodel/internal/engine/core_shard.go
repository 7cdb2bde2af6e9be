package engine

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/qos"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the shard: how it runs its nodes through one window, and how events get from one node to another.

// A shard is a set of nodes that only one thread runs at a time, with everything that they change while running.
type shard struct {
	_           sim.CacheLinePad
	net         *Network
	packetRules     // copied from net, to save a load on the packet path
	index       int // in Network.shards

	router  *topology.Router // asks chooser wherever the routing leaves a choice
	chooser routeChooser
	path    []*fabric.LinkTiming // scratch for ideal

	nodes      []*node
	nextEvents sim.NextEventTree // the time of each node's next event, indexed like nodes

	packets      []packet          // packets[0] is unused, so that 0 can mean none
	headers      []transportHeader // indexed like packets; nil without a transport or a log of hops
	freePackets  []int32
	freeMessages []*message
	freeFlows    []*flow
	freeSenders  []cc.Sender
	freeBacklogs []*backlog
	ccArguments  ccArguments
	failedFlows  []*flow // those that have given up

	portsToArbitrate []uint16          // outputs of the current node to arbitrate at this instant; may repeat
	tiedArrivals     []int32           // packets that an output-queued switch has yet to admit at this instant
	currentStage     []uint16          // scratch for arbitrateHierarchy
	offer            qos.Offer         // scratch for pickLane
	activePorts      []int32           // IDs of the ports that the next collect must visit
	totals           model.Totals      // of the measured window, without what the ports count
	isolations       []model.Isolation // rows not yet handed to Options.Isolations
	hops             []model.Hop       // rows not yet handed to Options.Hops
	lastIncident     unit.Time         // the time of the latest pause, mark or drop
	// pending counts the messages that its hosts have sent and the wake-ups that their programs wait for, less the
	// messages delivered to its hosts. It can be negative: only the sum over all shards has a meaning.
	pending       int64
	handledEvents int          // in the current window
	refused       *refusedSend // the first of its hosts' messages that had no route, or nil

	wholeMessages int          // the constant, unless a test changes it; at least 2
	backlogEntry  backlogEntry // scratch for pushBacklog

	// For runBatch.
	minBatchEvents int // the constant, unless a test changes it
	sorter         sim.BatchSorter
	ownEvents      sim.Heap // the storage for what a switch queues for itself

	// start is the start of the current window. No event anywhere is earlier.
	start unit.Time
	// outbox is nil unless other shards are running at the same time. It holds, by receiving shard, the events to be
	// picked up before the next window. earliestOut is the time of the earliest of them.
	outbox      [][]remoteEvent
	earliestOut unit.Time
	_           sim.CacheLinePad
}

// A remoteEvent is an event on its way to another shard. An arrival carries a copy of its packet, and the receiving
// shard fills in the packet's index in its own pool.
type remoteEvent struct {
	to     *node
	event  sim.Event
	packet packet
	header transportHeader
}

// run handles all events before end, node by node. Nothing that one node sends
// in a window is due before its end, so the order does not matter.
func (s *shard) run(start, end unit.Time) {
	s.start, s.handledEvents = start, 0
	if s.nextEvents.Earliest < end {
		s.nextEvents.Earliest = s.visit(len(s.nextEvents.Levels)-1, 0, end)
	}
}

// visit runs the nodes that have events before end under one row of the next-event tree, and returns the row's new
// minimum.
func (s *shard) visit(level, index int, end unit.Time) unit.Time {
	row := &s.nextEvents.Levels[level][index]
	for busy := row.Before(end); busy != 0; busy &= busy - 1 {
		i := bits.TrailingZeros8(busy) % sim.FanOut
		if level > 0 {
			row[i] = s.visit(level-1, index*sim.FanOut+i, end)
		} else {
			row[i] = s.runNode(s.nodes[index*sim.FanOut+i], end)
		}
	}
	return row.Earliest()
}

// runNode handles a node's events before end, instant by instant, and returns the time of its next event. It also
// decides whether the node is busy enough to use runBatch in its next window.
func (s *shard) runNode(u *node, end unit.Time) unit.Time {
	if u.unordered {
		return s.runBatch(u, end)
	}
	if u.kind == hostNode {
		s.prefetchHosts(u, end)
	}
	now, handled := u.next, 0
	for ; now < end; now = u.events.Next() {
		for more := true; more; handled++ {
			e := u.events.Pop()
			s.handleEvent(u, e, u.events.Next() != now && len(s.portsToArbitrate) == 0)
			more = u.events.Next() == now
		}
		s.arbitrateNode(u, now)
	}
	s.handledEvents += handled
	u.next, u.unordered = now, handled >= s.minBatchEvents && u.kind != hostNode && len(u.ports) <= maxBatchPorts
	return now
}

// post queues an event for one of the shard's nodes from outside that node. A running node pushes its own events
// straight into its heap.
func (s *shard) post(to *node, e sim.Event) {
	if e.At < to.next {
		to.next = e.At
		s.nextEvents.Lower(to.place, e.At)
	}
	to.events = append(to.events, e)
	if !to.unordered {
		to.events.Raise(len(to.events)-1, e)
	}
}

// sendToShard passes an event to another shard: through the outbox while shards run in parallel, and else directly.
func (s *shard) sendToShard(p *remoteEvent) {
	to := p.to.shard
	if s.outbox == nil {
		to.acceptRemote(p, s.start)
		return
	}
	s.outbox[to.index] = append(s.outbox[to.index], *p)
	s.earliestOut = min(s.earliestOut, p.event.At)
}

// acceptRemote queues an event that has come from another shard. No event anywhere is earlier than start.
func (s *shard) acceptRemote(p *remoteEvent, start unit.Time) {
	switch p.event.Kind() {
	case creditEvent:
		s.applyCredit(p.to, p.event, start)
	case signalEvent:
		s.post(p.to, p.event)
	case arrivalEvent:
		id := s.newPacket()
		s.packets[id] = p.packet
		if s.headers != nil {
			s.headers[id] = p.header
		}
		s.post(p.to, p.event.WithArg(uint64(id)))
	default:
		panic("an event that belongs to one node has crossed to another shard")
	}
}

// dispatch queues a packet's arrival at a node of any shard. That node then owns the packet.
func (s *shard) dispatch(to *node, arrival sim.Event, id int32) {
	if to.shard == s {
		s.post(to, arrival.WithArg(uint64(id)))
		return
	}
	p := remoteEvent{to: to, event: arrival, packet: s.packets[id]}
	if s.headers != nil {
		p.header = s.headers[id]
	}
	s.sendToShard(&p)
	s.freePacket(id)
}
