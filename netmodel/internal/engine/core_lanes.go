package engine

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file says what the lanes of a link are for, and holds the state of one lane. A lane is the unit of queuing and
// of flow control. Package queuing decides which ordinary lane a packet takes.

// A lanePlan numbers the lanes that every link has. The ordinary lanes come first, then those for isolated congesting
// traffic, and last the control lane for ACKs, CNPs and grants, if there is one. The control lane has a buffer of its
// own, which is taken never to fill.
type lanePlan struct {
	ordinary, congesting int // how many lanes there are of each kind
	control              int // the control lane's number, or -1
	// servedFirst has the control lane, which goes before all others. servedLast has the congesting lane if that
	// yields to the ordinary ones. Either may be empty.
	servedFirst, servedLast laneSet
	hasFloor                bool // the lane that is served last has a least share of a link; see core_floor.go
	// perVL is how many consecutive ordinary lanes make one virtual lane (VL), which is what qos.scheduler sees.
	perVL int
	// sharing holds the lanes that share a buffer, so that credits for one of them may make room for another.
	sharing laneSet
}

// unlimitedCredits stands in a lane that does not count credits. No run can use it up.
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
	if chosen.isolation.hasPriority && chosen.priority.yields {
		plan.servedLast, plan.hasFloor = 1<<plan.ordinary, chosen.priority.hasFloor
	}
	return plan
}

func (plan *lanePlan) count() int { return max(plan.ordinary+plan.congesting, plan.control+1) }

func (plan *lanePlan) vlOf(lane int) int { return lane / plan.perVL }

func (plan *lanePlan) lanesOf(vl int) laneSet { return (1<<plan.perVL - 1) << (vl * plan.perVL) }

// next returns the lane of a non-empty set to try first: by priority, and among equals round robin from start.
func (plan *lanePlan) next(set laneSet, start uint8) int {
	if set&plan.servedFirst != 0 {
		return plan.control
	}
	if rest := set &^ plan.servedLast; rest != 0 {
		set = rest
	}
	return set.from(start)
}

// A lane is the state of one lane of a port.
type lane struct {
	// credits is the room in the lane's buffer at the link's far end, in bytes, as far as the port knows. Under PFC or
	// without flow control it is unlimitedCredits, or 0 during a pause.
	credits unit.Size
	// In a switch with input queues, requests counts the queues that request the lane, and nextRequester is where the
	// round robin among them resumes.
	requests, nextRequester int32
	laneHistory
}

// A laneSet has a bit for each lane.
type laneSet uint64

// from returns the first lane at or after start, wrapping around. The set must not be empty.
func (set laneSet) from(start uint8) int {
	return (bits.TrailingZeros64(bits.RotateLeft64(uint64(set), -int(start))) + int(start)) & 63
}

func (set laneSet) without(lane int) laneSet { return set &^ (1 << (lane & 63)) }
