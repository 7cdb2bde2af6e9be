package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the state of a node, and hands its events and its arbitration to the handlers for its kind.

// A node is a host or a switch. During a window only its shard touches it.
type node struct {
	// What a switch needs for most events comes first, in one cache line.
	ports        []port
	lanes        []lane // port by port
	*switchState        // nil in a host
	id           int32  // its number in the topology
	kind         nodeKind

	shard  *shard
	host   *Host // nil in a switch
	random sim.Stream
	// lossRandom is for link errors and the jitter of RTOs. Since they draw nothing from random, an error rate that
	// loses no packet changes no route, mark or drop.
	lossRandom sim.Stream
	vlBindings []vlBinding // port by port; nil without dynamicVLs
	_          [8]byte     // to fill the second cache line
}

// A switchState is the part of a node that only a switch has.
type switchState struct {
	// These four are unused in a fabric that is creditOnly.
	outputs   []outputQueue // port by port, in an output-queued or a hierarchical switch
	buffer    buffer        // zero under credits
	isolator  isolator      // nil unless the switch isolates congesting traffic
	hierarchy *hierarchy    // nil unless the switch is hierarchical

	crossbar
	external *externalSwitch // nil unless an outside program simulates the switch
	flowlets *flowletTable   // nil until the switch first routes a flowlet
}

// A nodeKind picks the handlers of a node. They are static calls, so that the common ones can be inlined.
type nodeKind uint8

const (
	hostNode         nodeKind = iota
	inputQueuedNode           // a switch with a FIFO, or with VOQs, for each lane of each input
	outputQueuedNode          // a switch whose packets wait at their outputs
	hierarchicalNode          // a switch with groups of ports around a central crossbar
	externalNode              // a switch in an outside program, whose events never come here; see external_scheduler.go
)

// handleSwitchEvent changes a switch's state for one event. Packets start in arbitrateSwitch,
// once all events of the instant are in, so that ties go to the arbiters. alone promises that there is no tie: no other
// event of this instant needs arbitration.
func (s *shard) handleSwitchEvent(u *node, e *sim.Event, alone bool) {
	switch kind := e.Kind(); {
	case kind == arrivalEvent && s.singleFIFOs && e.Cargo > emptyRoute:
		s.reachFIFO(u, e, alone)
	case kind == arrivalEvent && !alone && u.kind == outputQueuedNode && e.Cargo > emptyRoute:
		s.deferTied(e)
	case kind == arrivalEvent:
		s.packetArrived(u, e, alone)
	case kind == sentEvent && s.singleFIFOs && alone:
		s.leftFIFO(u, &u.ports[e.Port()], e.At)
	case kind == sentEvent && u.kind == inputQueuedNode:
		s.packetLeft(u, e.Port(), e.At)
	case kind == sentEvent:
		u.ports[e.Port()].sentEventQueued = false
		s.portsToArbitrate = append(s.portsToArbitrate, uint16(e.Port()))
	case kind == creditEvent:
		s.creditsArrived(u, e)
	case kind == signalEvent:
		s.signalArrived(u, e)
	case kind == isolationTimerEvent:
		u.isolator.timer(e.Port(), e.Lane(), e.At)
	case kind == hierarchyEvent:
		s.handleHierarchyEvent(u, e)
	default:
		panic("a switch got an event that is for a host")
	}
}

// arbitrateSwitch starts whatever packets the events of this instant have made possible. It is called only if there
// are portsToArbitrate.
func (s *shard) arbitrateSwitch(u *node, now unit.Time) {
	switch {
	case u.kind == outputQueuedNode:
		if len(s.tiedArrivals) > 0 {
			s.admitTied(u)
		}
		for _, out := range s.portsToArbitrate {
			switch o := &u.ports[out]; {
			case o.waiting == 0:
			case o.freeAt > now:
				u.wakeWhenFree(o)
			case s.singleOutputLane && o.waiting == 1:
				s.serveData(u, o, now)
			default:
				s.serveOutput(u, o, now)
			}
		}
	case u.kind == inputQueuedNode && u.allocator == nil:
		for _, out := range s.portsToArbitrate {
			switch o := &u.ports[out]; {
			case o.waiting == 0:
			case o.freeAt > now:
				u.wakeWhenFree(o)
			case s.singleFIFOs:
				s.serveFIFOs(u, o, now)
			default:
				s.serveFromInputs(u, o, now)
			}
		}
	case u.kind == inputQueuedNode:
		s.allocate(u, now)
	case u.kind == hierarchicalNode:
		s.arbitrateHierarchy(u, now)
	default:
		panic("unknown kind of node")
	}
	s.portsToArbitrate = s.portsToArbitrate[:0]
}
