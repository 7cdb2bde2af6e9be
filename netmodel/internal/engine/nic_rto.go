package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the retransmission timeout (RTO): its estimate, its back-off, its timer, and giving up after
// transport.retries.

// An rtoEstimate is what a flow or a connection knows of its round-trip time (RTT).
type rtoEstimate struct {
	smoothedRTT unit.Time // 0 before the first sample, and under transport.timer=fixed
	jitter      float64   // a random number from 0 to 1, so that flows do not retry in lockstep
}

// addSample takes the RTT of one packet, with RFC 6298's gain. A reply echoes when its packet left, so retransmissions
// give samples too.
func (e *rtoEstimate) addSample(rtt unit.Time) {
	if e.smoothedRTT == 0 {
		e.smoothedRTT = rtt
	}
	e.smoothedRTT += (rtt - e.smoothedRTT) / 8
}

// baseRTO returns the RTO before back-off and jitter: 1.3 smoothed RTTs, the least that RFC 793 suggests. The floor
// already allows for a queue that fills at once. RFC 6298's term for the variation would allow for it a second time,
// and the link of an incast would idle meanwhile.
func (e *rtoEstimate) baseRTO(r *transportRules) unit.Time {
	return min(max(e.smoothedRTT/10*13, r.minRTO), schema.MaxDelay)
}

// drawJitter gives a flow's RTO a new random part.
func (t *transport) drawJitter(f *flow) {
	if t.rules.minRTO != 0 {
		f.rto.jitter = t.node.lossRandom.Float()
	}
}

// restartRTO starts the wait for the next reply, or clears the deadline if no reply is awaited.
//
// A measured RTO counts from the last packet that asked for an ACK, as QUIC's does (RFC 9002). Counted from the last
// ACK, it would pay twice for the queue in which that ACK's packet waited. An eighth of it is always left, so that it
// does not expire amid ACKs that are merely late.
func (t *transport) restartRTO(f *flow) {
	r, awaitsGrant := t.rules, f.awaitsGrant()
	if r.recovery == uetRecovery && r.minRTO != 0 {
		t.watchPackets(f)
		return
	}
	f.rtoDeadline = 0
	if r.minRTO == 0 || f.bytesInFlight <= f.unrequestedBytes && !awaitsGrant {
		return
	}
	f.rtoStart = t.now
	if r.measuresRTT && !awaitsGrant {
		f.rtoStart = max(f.lastRequestAt, t.now-f.rto.baseRTO(r)/8*7)
	}
	if f.bytesInFlight <= f.unrequestedBytes {
		f.rtoStart += r.grantWait
	}
	t.setDeadline(f)
}

// awaitsGrant reports whether the flow has packets for which it needs a grant that may never come. The grant may have
// been lost. Or the flow has forfeited its grants after its last packets, which thus asked for no ACK, and nothing else
// would show that they and their request were lost.
func (f *flow) awaitsGrant() bool {
	limits := &f.control.limits
	return (limits.AwaitsGrant || limits.Grants <= 0 && f.unrequestedBytes > 0 && f.bytesInFlight > 0) && f.hasPacket()
}

// mostDoublings bounds the back-off of an RTO.
const mostDoublings = 10

// setDeadline sets the deadline of a running RTO. The base doubles for each timeout since the last progress, up to ten
// times. Jitter adds up to an eighth at first, and up to a half in back-off.
func (t *transport) setDeadline(f *flow) {
	rto, jitter := f.rto.baseRTO(t.rules)<<min(f.timeouts, mostDoublings), f.rto.jitter/8
	if f.timeouts > 0 {
		jitter *= 4
	}
	f.rtoDeadline = min(max(f.rtoStart+rto+unit.Time(float64(rto)*jitter), t.now+1), unit.MaxTime)
	t.watchDeadline(f)
}

// listBackOff puts a flow that has timed out behind the others that are backing off from its destination.
func (t *transport) listBackOff(f *flow) {
	if f.isInBackOffList {
		return
	}
	if t.backingOff == nil {
		t.backingOff = map[int32]ring.Ring[*flow]{}
	}
	flows := t.backingOff[f.dst]
	flows.Push(f)
	t.backingOff[f.dst], f.isInBackOffList = flows, true
}

// passOnRoom is called when a flow to dst has ended. It ends the back-off of the flow to dst that has been backing off
// longest. TCP ends a back-off at the next sample of the RTT, and here a host's flows to one destination share that
// evidence, one for one. Without it, they would sleep for about as long as an overload has lasted, beside an idle link.
func (t *transport) passOnRoom(dst int32) {
	flows := t.backingOff[dst]
	for passed := false; !passed && flows.Len() > 0; flows.Pop() {
		f := *flows.At(0)
		f.isInBackOffList, passed = false, f.timeouts > 0 && f.rtoDeadline != 0
		if passed {
			f.timeouts = 0
			t.setDeadline(f)
		}
	}
	if flows.Len() == 0 {
		delete(t.backingOff, dst)
	} else {
		t.backingOff[dst] = flows
	}
}

// watchForGrant starts the RTO of a flow that awaits a grant and has no deadline. Such a flow cannot send, so no packet
// would start it.
func (t *transport) watchForGrant(f *flow) {
	if f.control.limits.Grants <= 0 && f.rtoDeadline == 0 && !f.failed && f.awaitsGrant() {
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
	case t.rules.recovery == uetRecovery:
		t.expirePackets(f)
		return
	}
	t.shard.totals.Timeouts++
	f.rtoDeadline, f.rewinds = 0, 0
	f.timeouts++
	if int(f.timeouts) > t.rules.retries {
		t.giveUp(f)
		return
	}
	t.drawJitter(f)
	if t.rules.measuresRTT {
		t.listBackOff(f)
	}
	cause := cc.TimedOut
	if f.bytesInFlight == 0 && f.awaitsGrant() {
		cause = cc.GrantTimedOut
	}
	t.loseFrom(f, f.acked.FirstMissing(), entropy.TimedOut)
	t.reportLoss(f, &cc.Loss{Cause: cause})
	t.watchForGrant(f)
	t.enqueueFlow(f)
}

// giveUp stops a flow for good, and leaves its messages unfinished.
func (t *transport) giveUp(f *flow) {
	f.streamEnd = 0
	f.failed, t.shard.failedFlows = true, append(t.shard.failedFlows, f)
	for m := f.current; m != nil; m = m.nextInFlow {
		f.out.queued -= m.Bytes - unit.Size(max(f.nextSeq-m.firstSeq, 0))*m.mtu
	}
	// Free the messages' slots in the throttle. That may add messages to this flow, whose slots admit frees.
	for m, end := f.oldest, f.endSeq; t.throttle != nil && m != nil && m.firstSeq < end; m = m.nextInFlow {
		t.throttle.complete(m)
	}
}
