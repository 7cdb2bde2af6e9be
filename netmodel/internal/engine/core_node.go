package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A node is a host or a switch. During a window only its shard touches it.
type node struct {
	// What a neighbour needs in order to post an event comes first, in one cache line.
	events    sim.Heap
	next      unit.Time // of the earliest of them, except while the node runs
	shard     *shard
	place     uint32 // in the shard
	unordered bool   // events is not kept as a heap; see runBatch
	lanes     []lane // port by port

	id       int32
	ports    []port
	host     *Host // nil in a switch
	crossbar       // zero in a host
	random   sim.Stream

	// In a switch of a fabric that is not plain:
	outputs    []outputQueue // port by port, if it is output-queued or hierarchical
	buffer     buffer
	lines      *lines
	vlBindings []vlBinding // by lane, in a host too
	hierarchy  *hierarchy

	_ [16]byte // to whole cache lines
}

// handleEvent changes a node's state for one event. Packets start in settle, once all
// events of the instant are in, so that ties go to the arbiters. alone promises
// that there is no tie: no other event of this instant needs settling.
func (s *shard) handleEvent(u *node, e sim.Event, alone bool) {
	switch kind := e.Kind(); {
	case kind == creditEvent:
		s.creditsArrived(u, e)
	case u.host != nil:
		u.host.apply(e)
	case kind == arrivalEvent:
		s.packetArrived(u, e, alone)
	case kind == sentEvent && u.outputs == nil:
		s.packetLeft(u, e.Port(), e.At)
	case kind == sentEvent:
		u.ports[e.Port()].sentEventQueued = false
		s.portsToArbitrate = append(s.portsToArbitrate, uint16(e.Port()))
	case kind == signalEvent:
		s.signalArrived(u, e)
	case s.hierarchical:
		s.applyInHierarchy(u, e)
	case u.lines != nil:
		s.lineTimerDue(u, e.Port(), e.Lane(), e.At)
	default:
		s.tableTimerDue(u, &u.ports[e.Port()], e.At)
	}
}

// arbitrateNode starts whatever the events of this instant have made possible.
func (s *shard) arbitrateNode(u *node, now unit.Time) {
	switch {
	case u.host != nil:
		u.host.serve(now)
	case len(s.portsToArbitrate) == 0:
	case u.outputs != nil:
		if s.hierarchical {
			s.settleHierarchy(u, now)
			return
		}
		s.admitTied(u, now)
		for _, out := range s.portsToArbitrate {
			if o := &u.ports[out]; u.mayStart(o, now) {
				s.serveOutput(u, o, now)
			}
		}
	case u.allocator != nil:
		s.allocate(u, now)
	default:
		for _, out := range s.portsToArbitrate {
			if o := &u.ports[out]; u.mayStart(o, now) {
				s.serve(u, o, now)
			}
		}
	}
	s.portsToArbitrate = s.portsToArbitrate[:0]
}
