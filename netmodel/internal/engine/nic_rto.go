package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the retransmission timeout (RTO): its back-off, its timer, and giving up after transport.retries.

// drawRTO sets a flow's RTO. The base doubles for each timeout since the last progress, up to ten times. Random jitter
// adds up to half again, so that flows do not retry in lockstep.
func (t *transport) drawRTO(f *flow) {
	if base := t.rules.baseRTO; base != 0 {
		f.rto = unit.Time(float64(base<<min(f.timeouts, 10)) * (1 + t.node.random.Float()/2))
	}
}

// endBackOff returns to the base RTO, once a flow has made progress.
func (t *transport) endBackOff(f *flow) {
	if f.timeouts > 0 {
		f.timeouts = 0
		t.drawRTO(f)
	}
}

// restartRTO sets the deadline for the next reply, or clears it if no reply is awaited.
func (t *transport) restartRTO(f *flow) {
	awaitsGrant := f.control.limits.AwaitsGrant && f.hasPacket()
	f.rtoDeadline = 0
	if f.rto == 0 || f.bytesInFlight <= f.unrequestedBytes && !awaitsGrant {
		return
	}
	f.rtoDeadline = min(t.now+f.rto, unit.MaxTime)
	t.watchDeadline(f)
}

// watchForGrant starts the RTO of a flow that awaits a grant and has no deadline. Such a flow cannot send, so no packet
// would start it.
func (t *transport) watchForGrant(f *flow) {
	if limits := &f.control.limits; limits.Grants <= 0 && limits.AwaitsGrant && f.rtoDeadline == 0 && !f.failed {
		t.restartRTO(f)
	}
}

// watchDeadline makes sure that a timer comes no later than the deadline. Timers cannot be withdrawn, so when the
// deadline moves on, the old timer stays and sets the next one.
func (t *transport) watchDeadline(f *flow) {
	if f.rtoTimerAt == 0 || f.rtoDeadline < f.rtoTimerAt {
		f.rtoTimerAt = f.rtoDeadline
		t.setTimer(f.rtoDeadline, rtoTimer, f.slot)
	}
}

// rtoTimerDue handles the flow's timer. If the deadline has come, all packets in flight are taken to be lost.
func (t *transport) rtoTimerDue(f *flow) {
	f.rtoTimerAt = 0
	switch {
	case f.rtoDeadline == 0:
		return
	case f.rtoDeadline > t.now:
		t.watchDeadline(f)
		return
	}
	t.shard.totals.Timeouts++
	f.rtoDeadline, f.rewinds = 0, 0
	f.timeouts++
	if int(f.timeouts) > t.rules.retries {
		t.giveUp(f)
		return
	}
	t.drawRTO(f)
	t.loseFrom(f, f.acked.FirstMissing())
	t.reportLoss(f, cc.TimedOut, 0, false)
	t.watchForGrant(f)
	t.enqueueFlow(f)
}

// giveUp stops a flow for good, and leaves its messages unfinished.
func (t *transport) giveUp(f *flow) {
	f.failed = true
	for m := f.current; m != nil; m = m.nextInFlow {
		f.out.queued -= m.Bytes - unit.Size(max(f.nextSeq-m.firstSeq, 0))*m.mtu
	}
	// Free the messages' slots in the throttle. That may add messages to this flow, whose slots admit frees.
	for m, end := f.oldest, f.endSeq; t.throttle != nil && m != nil && m.firstSeq < end; m = m.nextInFlow {
		t.throttle.complete(m)
	}
}
