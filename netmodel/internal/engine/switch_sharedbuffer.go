package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A sharedBuffer is the rule of a buffer that its lanes share. Each is sure of a minimum, and may take from
// the rest up to a cap. A lane's credits count down from that cap.
type sharedBuffer struct {
	lanes                int // without the control lane, which never fills
	minimum, cap, shared unit.Size
}

// sharedBuffers holds those of a port in a hierarchical switch.
type sharedBuffers struct{ input, central, output sharedBuffer }

func newSharedBuffers(c *resolve.Config) sharedBuffers {
	h, lanes := &c.Hierarchical, c.OrdinaryLanes()
	of := func(buffer unit.Size) sharedBuffer {
		return sharedBuffer{lanes, h.LaneMinimum, c.LaneCap(buffer), buffer - unit.Size(lanes)*h.LaneMinimum}
	}
	return sharedBuffers{of(c.Switch.Buffer), of(h.CentralBuffer), of(h.OutputBuffer)}
}

// empty returns the lanes of so many ports' buffers, of which each port has stride.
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

// admit returns a packet's size if a lane has room for it, and otherwise 0.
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
