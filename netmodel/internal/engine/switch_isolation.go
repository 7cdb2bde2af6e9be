package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the seam for congestion isolation. Each scheme is a file that adds its row to isolationSchemes.

// An isolator sets congesting traffic apart in one switch, in lanes of its own, so that it blocks no other traffic.
// Only data is shown to it, except that reachedHead is called for every input queue.
type isolator interface {
	// arrived is called once a packet is routed, before it is admitted or marked. It may change the packet's lane.
	arrived(o *port, p *packet, now unit.Time)
	// queued is called as an admitted packet is about to join its queue. In an input-queued switch the isolator may
	// put the packet into a queue itself, and then reports true.
	queued(o *port, id int32, now unit.Time) (taken bool)
	// reachedHead is called in an input-queued switch when a requester's queue has a new first packet and is not being
	// read. The isolator must make the queue's request.
	reachedHead(requester int32, now unit.Time)
	// lanesToServe is called in an output-queued switch when idle output o is about to choose a packet. It returns
	// those of the waiting lanes that may send now.
	lanesToServe(o *port, now unit.Time) laneSet
	// departed is called when a packet has been taken out of a queue, numbered within its input or output.
	departed(p *packet, queue int, now unit.Time)
	// signal is called when an isolateSignal or a releaseSignal has come from the switch after port o.
	signal(o *port, kind signal, lane uint8, value uint32, now unit.Time)
	// timer is called for an isolationTimerEvent that the isolator has queued.
	timer(port, lane int, now unit.Time)
}

// A sourceIsolator is an isolation scheme's part in a host, which sends a flow in the lane that its switch asks for.
type sourceIsolator interface {
	// signal is called when an isolateSignal or a releaseSignal has come from the switch after port o.
	signal(o *port, kind signal, lane uint8, value uint32)
	// laneOf returns the lane in which a flow is to send now.
	laneOf(f *flow) uint8
}

// An isolationScheme is a row of isolationSchemes. That of "none" is empty, and every other needs both newSwitch
// and newSource. A hierarchical switch calls no isolator, so package resolve refuses the two together.
type isolationScheme struct {
	newSwitch func(u *node, c *config.Isolation) isolator
	newSource func(n *Network) sourceIsolator
	// hasPriority means that isolation.priority says how the first congesting lane shares a link with the ordinary
	// lanes.
	hasPriority bool
	// mark, if set, decides on marking in place of the congestion control's rule.
	mark markPolicy
}

var isolationSchemes = schema.Table[isolationScheme]{Key: "isolation.scheme", Rows: map[string]isolationScheme{
	"none": {},
}}

// mayBeCongestionRoot reports whether a lane of an output has credits for a full packet, so that a queue for it is not
// the next switch's doing. Credits that are added early never change the answer.
func (s *shard) mayBeCongestionRoot(u *node, o *port, lane uint8) bool {
	return s.sizeIfCredited(u, o, int(lane), o.link.FullWire) > 0
}

// newIsolation returns the row for isolating packet p's traffic at output o. The isolators keep it as their record of
// that traffic, and log it with logIsolation.
func newIsolation(o *port, p *packet, root bool) model.Isolation {
	m := p.message
	return model.Isolation{
		Port: int(o.id), Input: -1, Root: root, Job: m.Job, ID: m.ID, SrcHost: m.SrcHost, DstHost: m.DstHost,
	}
}
