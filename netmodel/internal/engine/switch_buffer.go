package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A buffer counts the data in a switch that has no credits to keep it from filling.
// A packet counts from when it is ready until it starts to leave.
type buffer struct {
	free   unit.Size // of the part that the ports share
	inputs []ingress // by input and lane; nil where only outputs count
}

// An ingress is what one lane of an input has in the switch.
type ingress struct {
	held     unit.Size // without headroom
	headroom unit.Size // of what came after the pause
	paused   bool
}

func (n *Network) newBuffer(ports int) buffer {
	c := n.config
	b, shared := buffer{}, c.Switch.Buffer
	if n.flowControl == pfc {
		shared -= c.PFCReserve()
	}
	if n.flowControl == pfc || n.architecture.kind != outputQueuedNode {
		b.inputs = make([]ingress, ports*n.lanes)
	}
	b.free = min(shared, unlimitedCredits/unit.Size(ports)) * unit.Size(ports)
	return b
}

// dynamicLimit is the dynamic threshold of Choudhury and Hahne (1998).
func (s *shard) dynamicLimit(free unit.Size) unit.Size {
	return unit.Size(min(s.net.config.Switch.Alpha*float64(free), float64(unlimitedCredits)))
}

// fits reports whether there is room for data, if spared bytes of it were gone.
func (s *shard) fits(u *node, o *port, p *packet, spared unit.Size) bool {
	queues, wire := u.outputs[int(o.index)*s.lanes:], unit.Size(p.wire)
	if c := &s.net.config.Switch; c.Alpha == config.Off {
		if s.scheduled && s.plan.congesting == 0 { // each VL has its part, or one could take the room of all
			var held unit.Size
			for _, q := range queues[s.plan.vlOf(int(p.lane))*s.plan.perVL:][:s.plan.perVL] {
				held += q.bytes
			}
			return held+wire <= c.Buffer/unit.Size(s.plan.ordinary/s.plan.perVL)
		}
		return o.queued-queues[s.plan.control].bytes-spared+wire <= c.Buffer
	}
	held, free := queues[p.lane].bytes, u.buffer.free+spared
	return wire <= free && (held == 0 || held+wire <= s.dynamicLimit(free))
}
