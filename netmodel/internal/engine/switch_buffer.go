package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file counts the buffer of a switch without credits, and says whether an output queue has room. switch_pfc.go
// keeps the inputs' accounts.

// A buffer counts the data in a switch that has no credits to keep it from filling. A packet counts from when it is
// ready until it starts to leave.
type buffer struct {
	free   unit.Size // what is left of the pool that all ports share
	inputs []ingress // by input and lane; nil in a lossy output-queued switch, where only outputs count
	rules  *zoneRules
	// gatewayInputs has the rules of each input of a gateway, and is nil in any other switch.
	gatewayInputs []*zoneRules
}

func (n *Network) newBuffer(u *node) buffer {
	b := buffer{rules: n.zoneOf(int(u.id))}
	isGateway := n.config.IsGateway(int(u.id))
	for i := 0; isGateway && i < len(u.ports); i++ {
		_, zone := n.config.ZoneAt(int(u.id), i)
		b.gatewayInputs = append(b.gatewayInputs, &n.zones[zone])
	}
	if b.rules.flow != credits {
		b.free = b.rules.sharedPool(len(u.ports))
	}
	if isGateway || b.rules.flow == pfc || b.rules.flow == noFlowControl && u.kind != outputQueuedNode {
		b.inputs = make([]ingress, len(u.lanes))
	}
	return b
}

// rulesAt returns the rules of one input.
func (b *buffer) rulesAt(input uint16) *zoneRules {
	if b.gatewayInputs != nil {
		return b.gatewayInputs[input]
	}
	return b.rules
}

// An ingress counts the data that one lane of one input has in the switch.
type ingress struct {
	held     unit.Size // bytes in the shared pool
	headroom unit.Size // bytes that came during a pause, and lie in the lane's PFC headroom
	paused   bool      // the switch has sent a pause, and no resume since
}

// sharedPool returns the size of the pool in a switch with so many ports.
func (r *zoneRules) sharedPool(ports int) unit.Size {
	return min(r.pooled, unlimitedCredits/unit.Size(ports)) * unit.Size(ports)
}

// dynamicLimit returns how much one queue may hold while the pool has so much free: the dynamic threshold of Choudhury
// and Hahne (1998).
func (r *zoneRules) dynamicLimit(free unit.Size) unit.Size {
	return unit.Size(min(r.alpha*float64(free), float64(unlimitedCredits)))
}

// fits reports whether a data packet has room at output o of a lossy output-queued switch. spared is how many bytes the
// caller could evict to make room, or 0.
func (s *shard) fits(u *node, o *port, p *packet, spared unit.Size) bool {
	queues, wire := u.outputs[int(o.index)*s.lanes:], unit.Size(p.wire)
	rules := u.buffer.rules
	if rules.alpha == config.Off {
		if s.scheduled && s.plan.congesting == 0 { // each VL gets an equal part, so that none takes it all
			var held unit.Size
			for _, q := range queues[s.plan.vlOf(int(p.lane))*s.plan.perVL:][:s.plan.perVL] {
				held += q.bytes
			}
			return held+wire <= rules.portBuffer/unit.Size(s.plan.ordinary/s.plan.perVL)
		}
		return o.queued-queues[s.plan.control].bytes-spared+wire <= rules.portBuffer
	}
	held, free := queues[p.lane].bytes, u.buffer.free+spared
	return wire <= free && (held == 0 || held+wire <= rules.dynamicLimit(free))
}
