package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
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

func newBuffer(c *resolve.Config, ports, lanes int) buffer {
	b, shared := buffer{}, c.Switch.Buffer
	if c.Flow.Control == "pfc" {
		shared -= c.PFCReserve()
	}
	if c.Flow.Control == "pfc" || c.Switch.Architecture != "output-queued" {
		b.inputs = make([]ingress, ports*lanes)
	}
	b.free = min(shared, unlimitedCredits/unit.Size(ports)) * unit.Size(ports)
	return b
}

// dynamicLimit is the dynamic threshold of Choudhury and Hahne (1998).
func (s *shard) dynamicLimit(free unit.Size) unit.Size {
	return unit.Size(min(s.net.config.Switch.Alpha*float64(free), float64(unlimitedCredits)))
}

func (s *shard) pauseAbove(b *buffer) unit.Size {
	if xoff := s.net.config.PFC.XOff; xoff != config.Dynamic {
		return xoff
	}
	return s.dynamicLimit(b.free)
}

// holdAtInput counts data against the lane by which it came, pauses that if need
// be, and reports whether there was room.
func (s *shard) holdAtInput(u *node, p *packet, now unit.Time) bool {
	in, wire := &u.buffer.inputs[int(p.in)*s.lanes+int(p.inLane)], unit.Size(p.wire)
	switch {
	case s.flowControl == noFlowControl && in.held+wire > s.net.laneBuffer:
		return false
	case in.paused && in.headroom+wire > s.net.config.PFC.Headroom:
		return false
	case in.paused:
		in.headroom += wire
		return true
	}
	in.held += wire
	u.buffer.free -= wire
	if s.flowControl == pfc && in.held > s.pauseAbove(&u.buffer) {
		in.paused = true
		s.sendSignal(u, p.in, pauseSignal, p.inLane, 0, now)
	}
	return true
}

// releaseAtInput undoes holdAtInput. The headroom empties first, so that all of it
// is there for the next pause.
func (s *shard) releaseAtInput(u *node, p *packet, now unit.Time) {
	in, wire := &u.buffer.inputs[int(p.in)*s.lanes+int(p.inLane)], unit.Size(p.wire)
	fromHeadroom := min(wire, in.headroom)
	in.headroom -= fromHeadroom
	in.held -= wire - fromHeadroom
	u.buffer.free += wire - fromHeadroom
	if in.paused && in.headroom == 0 && in.held <= max(s.pauseAbove(&u.buffer)-s.net.config.PFC.Hysteresis, 0) {
		in.paused = false
		s.sendSignal(u, p.in, resumeSignal, p.inLane, uint32(s.inLane(u, p).blocker), now)
	}
}
