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

// A shard is a set of nodes that one thread runs at a time, with everything
// that they change while running.
type shard struct {
	_           sim.CacheLinePad
	net         *Network
	packetRules // copied from net, to save a load on the packet path
	index       int

	router  *topology.Router
	chooser routeChooser
	path    []*fabric.LinkTiming // scratch

	nodes      []*node
	nextEvents sim.NextEventTree

	packets      []packet          // packets[0] is unused, so that 0 can mean none
	headers      []transportHeader // nil without a transport or a log
	freePackets  []int32
	freeMessages []*message
	freeFlows    []*flow
	freeSenders  []cc.Sender
	ccArguments  ccArguments

	portsToArbitrate []uint16  // outputs of the current node to arbitrate at this instant
	tiedArrivals     []int32   // packets that an output-queued switch has yet to admit at this instant
	currentStage     []uint16  // scratch for settleHierarchy
	offer            qos.Offer // and for pick
	activePorts      []int32
	totals           model.Totals // without what the ports count
	isolations       []model.Isolation
	hops             []model.Hop
	lastIncident     unit.Time
	// pending counts its hosts' timers set and messages sent, less those that are due
	// or delivered there. The run is over when that adds up to 0.
	pending       int64
	handledEvents int // handled in the current window

	// For runBatch.
	minBatchEvents int
	sorter         sim.BatchSorter
	ownEvents      sim.Heap

	// start is a time before which no event is left anywhere.
	start unit.Time
	// outbox is nil unless other shards are running. It holds, by shard, what
	// they must pick up before the next window; earliestOut is its first event.
	outbox      [][]remoteEvent
	earliestOut unit.Time
	_           sim.CacheLinePad
}

// A remoteEvent is an event on its way to another shard, with its packet if it is an
// arrival. The receiver fills in the packet's place.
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

// visit runs the busy nodes under one row of the agenda and returns the row's new minimum.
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

// runNode handles a node's events before end and returns the time of its next.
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

// post queues an event for one of the shard's nodes from outside that node.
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

func (s *shard) sendToShard(p *remoteEvent) {
	to := p.to.shard
	if s.outbox == nil {
		to.acceptRemote(p, s.start)
		return
	}
	s.outbox[to.index] = append(s.outbox[to.index], *p)
	s.earliestOut = min(s.earliestOut, p.event.At)
}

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

// dispatch queues a packet's arrival at another node, which then owns it.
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
