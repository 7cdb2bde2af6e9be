package engine

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A lanePlan says what a link's lanes are for. The ordinary ones come first, then
// those of congesting traffic, and last, if there is one, the control lane of ACKs
// and the like. That has a buffer of its own, which is taken never to fill.
type lanePlan struct {
	ordinary, congesting int
	control              int // its number, or -1
	// servedFirst is served before the others, and last only if they cannot send.
	servedFirst, servedLast laneSet
	// perVL is how many ordinary lanes in a row make a virtual lane, the unit of a scheduler.
	perVL int
	// sharing holds the lanes that share a buffer, so that one's credits may make room for another.
	sharing laneSet
}

// unlimitedCredits is the credits of a lane that does not count them.
const unlimitedCredits unit.Size = 1 << 62

func newLanePlan(c *resolve.Config, chosen *mechanisms) lanePlan {
	plan := lanePlan{ordinary: c.OrdinaryLanes(), congesting: c.IsolationLanes(), control: -1}
	plan.perVL = plan.ordinary / c.ScheduledVLs()
	if c.IsHierarchical() {
		plan.sharing = 1<<plan.ordinary - 1
	}
	if c.HasControlLane() {
		plan.control = plan.ordinary + plan.congesting
		plan.servedFirst = 1 << plan.control
	}
	if chosen.isolation.hasPriority && chosen.congestingYields {
		plan.servedLast = 1 << plan.ordinary
	}
	return plan
}

func (plan *lanePlan) count() int { return max(plan.ordinary+plan.congesting, plan.control+1) }

func (plan *lanePlan) vlOf(lane int) int { return lane / plan.perVL }

func (plan *lanePlan) lanesOf(vl int) laneSet { return (1<<plan.perVL - 1) << (vl * plan.perVL) }

// next returns the lane of a set to try first, round robin from start among equals.
func (plan *lanePlan) next(set laneSet, start uint8) int {
	if set&plan.servedFirst != 0 {
		return plan.control
	}
	if rest := set &^ plan.servedLast; rest != 0 {
		set = rest
	}
	return set.from(start)
}

// initialCredits returns the credits that a lane, numbered within its port, starts with.
func (n *Network) initialCredits(lane int) unit.Size {
	ordinary, congesting := n.config.LaneBuffers()
	switch {
	case n.flowControl != credits || lane == n.plan.control:
		return unlimitedCredits
	case lane < n.plan.ordinary:
		return ordinary
	}
	return congesting
}

// A lane is one virtual lane of a port.
type lane struct {
	// credits is the room in the lane's buffer at the other end, as far as is known
	// here. Without credits it is endless, or 0 during a pause.
	credits unit.Size
	// In a switch: how many queues request the lane, and where their round robin resumes.
	requests, nextRequester int32
	laneHistory
}

// A laneSet has a bit for each lane.
type laneSet uint64

// from returns the set's first lane at or after start, going round.
func (set laneSet) from(start uint8) int {
	return (bits.TrailingZeros64(bits.RotateLeft64(uint64(set), -int(start))) + int(start)) & 63
}

func (set laneSet) without(lane int) laneSet { return set &^ (1 << (lane & 63)) }
