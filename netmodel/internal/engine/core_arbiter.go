package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/qos"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// An arbiter gives out one link of a scheduled fabric: to a virtual lane (VL) by qos.scheduler,
// and then round robin to one of its lanes, which is our interpretation of CHADS (Yébenes et al., 2014).
type arbiter struct {
	qos.Arbiter
	nextLane []uint8 // by VL
}

func (n *Network) newArbiter() *arbiter {
	return &arbiter{n.parts.QoS.NewArbiter(), make([]uint8, len(n.parts.QoS.Lanes))}
}

// A headFunc returns the size of the packet that a lane would send, or 0 if that has no room ahead.
type headFunc func(lane int) unit.Size

// pickLane returns the lane of a set that is to send and its packet's size, or 0 for that if none can.
// The control lane comes before the scheduler's, and that of congesting traffic after them.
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

// chargeArbiter counts a packet of the VL that was picked last.
func (s *shard) chargeArbiter(a *arbiter, lane int, wire unit.Size) {
	if lane < s.plan.ordinary {
		vl := s.plan.vlOf(lane)
		a.Charge(vl, wire)
		a.nextLane[vl] = uint8(lane + 1)
	}
}

// scheduleLane picks and charges a lane, or returns -1.
func (s *shard) scheduleLane(a *arbiter, waiting laneSet, head headFunc) int {
	lane, wire := s.pickLane(a, waiting, head)
	if wire == 0 {
		return -1
	}
	s.chargeArbiter(a, lane, wire)
	return lane
}
