package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/qos"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file chooses the lane that sends next on a link of a scheduled fabric. The schedulers are in package qos.

// An arbiter shares out one link of a scheduled fabric: first among the virtual lanes (VLs), by qos.scheduler, and then
// round robin among the chosen VL's lanes. The second step is our interpretation of CHADS (Yébenes et al., 2014).
type arbiter struct {
	qos.Arbiter
	nextLane []uint8 // by VL: where the round robin among its lanes resumes
}

func (n *Network) newArbiter() *arbiter {
	return &arbiter{n.parts.QoS.NewArbiter(), make([]uint8, len(n.parts.QoS.Lanes))}
}

// A headFunc returns the wire size of the packet that a lane would send next, or 0 if the buffer ahead has no room for
// that packet. It is called only for lanes that have a packet.
type headFunc func(lane int) unit.Size

// pickLane returns which of the waiting lanes is to send, and the size of its packet. The size is 0 if no lane can
// send. The control lane comes before the scheduler's lanes, and a yielding lane of congesting traffic after them. A
// caller that does send the packet must call chargeArbiter.
func (s *shard) pickLane(a *arbiter, waiting laneSet, head headFunc) (lane int, wire unit.Size) {
	plan, offer := &s.plan, &s.offer
	if waiting&plan.servedFirst != 0 {
		return plan.control, head(plan.control)
	}
	var lanes [len(offer.Wire)]uint8
	offer.Active = 0
	for rest := waiting &^ plan.servedLast; rest != 0; {
		vl := plan.vlOf(rest.from(0))
		untried := rest & plan.lanesOf(vl)
		for rest &^= untried; untried != 0; untried = untried.without(lane) {
			lane = untried.from(a.nextLane[vl])
			offer.Wire[vl] = head(lane)
			if offer.Wire[vl] > 0 {
				offer.Active, lanes[vl] = offer.Active|1<<vl, uint8(lane)
				break
			}
		}
	}
	switch {
	case offer.Active != 0:
		vl := a.Pick(offer)
		return int(lanes[vl]), offer.Wire[vl]
	case waiting&plan.servedLast != 0:
		return plan.ordinary, head(plan.ordinary)
	}
	return 0, 0
}

// chargeArbiter counts a packet against the VL that pickLane has just chosen. Only ordinary lanes count.
func (s *shard) chargeArbiter(a *arbiter, lane int, wire unit.Size) {
	if lane < s.plan.ordinary {
		vl := s.plan.vlOf(lane)
		a.Charge(vl, wire)
		a.nextLane[vl] = uint8(lane + 1)
	}
}

// scheduleLane picks a lane and charges the arbiter for its packet. It returns -1 if no lane can send.
func (s *shard) scheduleLane(a *arbiter, waiting laneSet, head headFunc) int {
	lane, wire := s.pickLane(a, waiting, head)
	if wire == 0 {
		return -1
	}
	s.chargeArbiter(a, lane, wire)
	return lane
}
