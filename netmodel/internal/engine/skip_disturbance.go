package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds out, before a shard runs a window, whether any of its events would touch a frozen set. The shard then
// puts the window off until the set has thawed. The handlers therefore know nothing of frozen sets.

// isDisturbing lists in disturbedSets the frozen sets that some events would touch, and reports whether there are any.
func (s *shard) isDisturbing(due sim.Day) bool {
	owners, byNode := s.skipper.owners, s.skipper.census.byNode
	for events := range due.Chunks {
		for i := range events {
			switch e := &events[i]; {
			case byNode:
				s.disturb(owners[e.Node])
			case s.nodes[e.Node].kind == hostNode:
				s.checkHost(e)
			case e.Kind() == arrivalEvent:
				s.checkArrival(e)
			}
		}
	}
	return len(s.disturbedSets) > 0
}

// disturb lists a set, unless its index is 0.
func (s *shard) disturb(set int32) {
	if set != 0 {
		s.disturbedSets = append(s.disturbedSets, set)
	}
}

// checkHost disturbs the sets of a host's ports, since almost any event may make its program send. The exception is a
// packet that is surely not the last of its message in this window.
func (s *shard) checkHost(e *sim.Event) {
	for _, set := range s.skipper.owners[s.firstPort[e.Node]:s.firstPort[e.Node+1]] {
		if set != 0 && (e.Kind() != arrivalEvent || isOffFabric(e) || s.mayCompleteMessage(e)) {
			s.disturb(set)
		}
	}
}

// mayCompleteMessage reports whether the message of a packet that reaches its host may end in the same window.
func (s *shard) mayCompleteMessage(arrival *sim.Event) bool {
	p := &s.packets[packetOf(arrival)]
	packetTime := s.nodes[arrival.Node].ports[arrival.Port()].link.Serialization(unit.Size(p.wire))
	return packetTime.Times(max(p.message.packetsDue-2, 0)) <= s.end-arrival.At
}

// checkArrival disturbs the sets of the output that a packet will take in a switch, and of the output that its lane
// blames for head-of-line blocking.
func (s *shard) checkArrival(e *sim.Event) {
	u, owners := &s.nodes[e.Node], s.skipper.owners[s.firstPort[e.Node]:]
	out := int(s.nextOutput(e.Cargo))
	if e.Cargo <= emptyRoute {
		p := &s.packets[packetOf(e)]
		course := p.course
		out = s.fixedOutput(u, e.Port(), int(p.dst), p.flowHash, &course)
	}
	s.disturb(owners[out])
	if l := &u.lanes[e.Port()*s.lanes+e.Lane()]; l.lead > 0 && u.stride == 0 {
		s.disturb(owners[l.blocker])
	}
}
