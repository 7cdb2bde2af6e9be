package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the rule by which the lanes of one port share a buffer in a hierarchical switch.

// A sharedBuffer describes a buffer that several lanes share. Each lane is sure of a minimum, and may take from the
// shared rest up to a cap. The state is in the lanes, whose credits count down from that cap.
type sharedBuffer struct {
	lanes                int       // how many share it; the control lane does not, and never fills
	minimum, cap, shared unit.Size // minimum and cap are for each lane; shared is what the minimums leave
}

// sharedBuffers describes the three buffers that each port of a hierarchical switch has.
type sharedBuffers struct{ input, central, output sharedBuffer }

func newSharedBuffers(c *resolve.Config) sharedBuffers {
	h, lanes := &c.Hierarchical, c.OrdinaryLanes()
	of := func(buffer unit.Size) sharedBuffer {
		return sharedBuffer{lanes, h.LaneMinimum, c.LaneCap(buffer), buffer - unit.Size(lanes)*h.LaneMinimum}
	}
	return sharedBuffers{of(c.Switch.Buffer), of(h.CentralBuffer), of(h.OutputBuffer)}
}

// empty returns the lanes of so many ports' empty buffers, with stride lanes for each port.
func (p *sharedBuffer) empty(ports, stride int) []lane {
	lanes := make([]lane, ports*stride)
	for i := range lanes {
		lanes[i].credits = p.cap
		if i%stride >= p.lanes {
			lanes[i].credits = unlimitedCredits
		}
	}
	return lanes
}

// admit returns wire if a lane has room for a packet of that size, and otherwise 0. lanes starts at the first lane of
// the port. It takes no room.
func (p *sharedBuffer) admit(lanes []lane, lane int, wire unit.Size) unit.Size {
	beyond := p.cap - lanes[lane].credits + wire - p.minimum
	if lane >= p.lanes || beyond <= 0 {
		return wire
	}
	for i := range p.lanes {
		if i != lane {
			beyond += max(p.cap-lanes[i].credits-p.minimum, 0)
		}
	}
	if wire > lanes[lane].credits || beyond > p.shared {
		return 0
	}
	return wire
}
