package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/qos"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the shard, and queues the events that do not cross a link.

// A shard is a set of nodes that only one thread runs at a time, with everything that they change while running.
type shard struct {
	_           sim.CacheLinePad
	net         *Network
	packetRules     // copied from net, like fabricState, to save a load on the packet path
	fabricState     // of all shards
	index       int // in Network.shards

	router    *topology.Router // asks chooser wherever the routing leaves a choice
	chooser   routeChooser
	rerouters []*topology.Router   // see switch_reroute.go; nil without link events
	path      []*fabric.LinkTiming // scratch for ideal

	// start and end bound the current window. No event anywhere is earlier than start.
	start, end    unit.Time
	calendar      *sim.Calendar // the pending events of its nodes
	sorter        sim.Sorter
	ownEvents     sim.Agenda // those that the running node has queued for itself, before end
	handledEvents int        // in the current window

	pools // packets[0] is unused, so that 0 can mean none
	// previous has, like packets, the packet before each in its output queue. It is nil unless the drop policy takes
	// packets from the back of a queue.
	previous     []int32
	freePackets  []int32
	freeMessages []*message
	freeFlows    []*flow
	freeSenders  []cc.Sender
	freeBacklogs []*backlog
	ccArguments  ccArguments
	failedFlows  []*flow // those that have given up
	// damaged holds the messages for its hosts that have lost a packet in a fabric without recovery.
	damaged []*message

	portsToArbitrate []uint16          // outputs of the current node to arbitrate at this instant; may repeat
	tiedArrivals     []sim.Event       // those that an output-queued switch has yet to admit at this instant
	currentStage     []uint16          // scratch for arbitrateHierarchy
	offer            qos.Offer         // scratch for pickLane
	activePorts      []int32           // IDs of the ports that the next collect must visit
	totals           model.Totals      // of the measured window, without what the ports count
	isolations       []model.Isolation // rows not yet handed to Options.Isolations
	hops             []model.Hop       // rows not yet handed to Options.Hops
	lastIncident     unit.Time         // the time of the latest pause, mark or drop
	// pending counts the messages that its hosts have sent and the wake-ups that their programs wait for, less the
	// messages delivered to its hosts. It can be negative: only the sum over all shards has a meaning.
	pending int64
	refused *refusedSend // the first of its hosts' messages that had no route, or nil

	wholeMessages int          // the constant, unless a test changes it; at least 2
	backlogEntry  backlogEntry // scratch for pushBacklog

	shortcuts [shortcuts]int64 // how often each has been taken

	// For skipping steady state; see skip_scheduler.go.
	skipper *skipper // nil if nothing is skipped
	// candidates are its hosts that may be sending a message of at least longMessage bytes, and are not frozen.
	candidates      []*Host
	hasNewCandidate bool // since the last census
	longMessage     unit.Size
	disturbedSets   []int32 // those for which it has put off the current window; may repeat
	runsAlone       bool    // its calendar has only the events of one frozen set
	// isWatched means that a period is being looked for. It then notes the packets' votes, and counts the random
	// numbers that have decided nothing.
	isWatched bool
	votes     []vote
	idleDraws uint64

	// outbox is nil unless other shards are running at the same time. It holds, by receiving shard, the events to be
	// picked up before the next window. earliestOut is the time of the earliest of them.
	outbox      []mailbag
	earliestOut unit.Time
	_           sim.CacheLinePad
}

// queueOwn queues an event of the running node for itself.
func (s *shard) queueOwn(e sim.Event) {
	if e.At < s.end {
		s.ownEvents.Add(e)
	} else {
		s.calendar.Add(e)
	}
}

// queueEvent has a running node queue an event for itself.
func (u *node) queueEvent(at unit.Time, kind sim.Kind, port, lane int, arg uint64) {
	u.shard.queueOwn(sim.Event{At: at, Key: sim.NewKey(kind, port, lane, arg), Node: uint32(u.id)})
}

// post queues an event for a node between windows.
func (u *node) post(at unit.Time, kind sim.Kind, port, lane int, arg uint64) {
	u.shard.calendar.Add(sim.Event{At: at, Key: sim.NewKey(kind, port, lane, arg), Node: uint32(u.id)})
}
