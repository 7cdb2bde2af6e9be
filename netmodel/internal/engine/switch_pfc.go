package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is priority flow control (PFC): when a switch pauses a lane of the upstream port, when it resumes that
// lane, and what the upstream port does then. It also keeps the inputs' accounts of a switch that drops at its inputs.

// pauseThreshold returns XOFF: the bytes that one lane of an input may hold before the switch pauses it.
func (r *zoneRules) pauseThreshold(b *buffer) unit.Size {
	if r.xoff != config.Dynamic {
		return r.xoff
	}
	return r.dynamicLimit(b.free)
}

// mayResume is the resume rule. A paused lane resumes at XON, which is pfc.hysteresis below XOFF, provided that its
// headroom is empty again. The switch asks whenever a packet of that lane leaves.
func (r *zoneRules) mayResume(b *buffer, in *ingress) bool {
	return in.headroom == 0 && in.held <= max(r.pauseThreshold(b)-r.hysteresis, 0)
}

// reserveIngress counts a data packet against the input lane by which it came, and reports whether there was room. This
// is the pause rule: under PFC, it pauses a lane that goes over XOFF.
func (s *shard) reserveIngress(u *node, p *packet, now unit.Time) bool {
	in, wire := &u.buffer.inputs[int(p.in)*s.lanes+int(p.inLane)], u.heldSize(p)
	rules := u.buffer.rulesAt(p.in)
	switch {
	case rules.flow == noFlowControl && in.held+wire > rules.laneBuffer:
		return false
	case in.paused && in.headroom+wire > rules.headroom:
		return false
	case in.paused:
		in.headroom += wire
		return true
	}
	in.held += wire
	u.buffer.free -= wire
	if rules.flow == pfc && in.held > rules.pauseThreshold(&u.buffer) {
		in.paused = true
		s.sendSignal(u, p.in, pauseSignal, p.inLane, 0, now)
	}
	return true
}

// reserveQuietly is reserveIngress under PFC for a lane that is not paused, and stays so. For any other it does
// nothing, and reports false. It is small enough to be inlined, since it leaves a dynamic threshold to reserveIngress.
func (s *shard) reserveQuietly(b *buffer, lane int, wire unit.Size) bool {
	in := &b.inputs[lane]
	if in.paused || in.held+wire > s.xoff {
		return false
	}
	in.held += wire
	b.free -= wire
	return true
}

// releaseIngress undoes reserveIngress, and resumes the lane if it may. The headroom empties first, so that all of it
// is there for the next pause.
func (s *shard) releaseIngress(u *node, p *packet, now unit.Time) {
	in, wire := &u.buffer.inputs[int(p.in)*s.lanes+int(p.inLane)], u.heldSize(p)
	fromHeadroom := min(wire, in.headroom)
	in.headroom -= fromHeadroom
	in.held -= wire - fromHeadroom
	u.buffer.free += wire - fromHeadroom
	if in.paused && u.buffer.rulesAt(p.in).mayResume(&u.buffer, in) {
		in.paused = false
		s.sendSignal(u, p.in, resumeSignal, p.inLane, uint32(s.ingressHistory(u, p).blocker), now)
	}
}

// pauseArrived stops a lane of a host's or a switch's port. A pause is kept as a lack of credits, so that the
// arbiters need not know which flow control a fabric has.
func (s *shard) pauseArrived(u *node, o *port, lane int, now unit.Time) {
	u.lanes[int(o.index)*s.lanes+lane].credits = 0
	incidents := s.incidents(o, now)
	incidents.Pauses++
	if lane >= s.plan.ordinary {
		incidents.CongestingPauses++
	}
}

// resumeArrived restarts a lane. cause is the port of the next switch for which the lane's packets waited most.
func (s *shard) resumeArrived(u *node, o *port, lane int, cause uint16, now unit.Time) {
	l := &u.lanes[int(o.index)*s.lanes+lane]
	l.credits = unlimitedCredits
	s.laneReopened(o, l, lane, cause, true, now)
}
