package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has what transport.recovery=uet does otherwise than selective recovery, after uet-htsim. It is made for
// sprayed packets, which mostly come out of order. So a gap sets off no ACK and implies no loss: only a NACK does, or a
// packet's own timeout.

// coalescing is the receiver's account of the packets that no ACK has reported yet.
type coalescing struct {
	unreported            int32 // how many there are
	isAsked               bool  // a packet has asked for an ACK, and there has been a gap ever since
	firstHeld, latestHeld int64 // the lowest and the highest of their sequence numbers
	// trimmedRequestAt is when the latest packet left that has asked for an ACK and come as a trimmed header. The
	// header has overtaken the earlier packets, so its NACK could not report them.
	trimmedRequestAt unit.Time
}

// sackWindow is how many packets the SACK bits of one reply cover.
const sackWindow = 64

// firstSACKed returns the first of the packets that the SACK bits of a reply cover. They end at the packet that it
// names, so that one ACK can report any packets that lie close together, unless the cumulative ACK lets them reach
// further.
func firstSACKed(h *transportHeader) int64 { return max(h.seq-(sackWindow-1), h.cumAck) }

// answerData answers a data packet that has been noted as received, or frees it if its ACK can wait. isUrgent means
// that it is marked or a duplicate, or has earned a grant. Otherwise an ACK goes out for a packet that asks or that a
// trimmed request has overtaken, for every transport.ack_every packets, and when the last gap closes after a request.
func (t *transport) answerData(f *flow, id int32, isUrgent bool) {
	s, c := t.shard, &f.coalescing
	seq, wantsAck := s.headers[id].seq, s.headers[id].wantsAck
	isUrgent = isUrgent || s.headers[id].sentAt < c.trimmedRequestAt
	first, latest := seq, seq
	if cumAck := f.received.FirstMissing(); c.unreported > 0 && c.latestHeld >= cumAck {
		first, latest = min(first, max(c.firstHeld, cumAck)), max(latest, c.latestHeld)
		if latest-first >= sackWindow { // no ACK could report this packet with the others
			t.reportHeld(f, id)
			first, latest = seq, seq
		}
	}
	c.unreported, c.firstHeld, c.latestHeld = c.unreported+1, first, latest
	isWhole := !f.received.HasGap()
	isDue := isUrgent || wantsAck || c.isAsked && isWhole || int(c.unreported) >= t.rules.ackEvery
	c.isAsked = (c.isAsked || wantsAck) && !isWhole
	if isDue {
		c.unreported = 0
		t.reply(f, id, ackPacket, latest)
	} else {
		s.freePacket(id)
	}
}

// reportHeld sends an ACK for the packets that are unreported. It echoes the time and the path of packet id.
func (t *transport) reportHeld(f *flow, id int32) {
	s := t.shard
	extra := s.newPacket()
	s.packets[extra], s.headers[extra] = s.packets[id], s.headers[id]
	s.headers[extra].moreFollows = true
	clear(s.telemetryRoom(extra))
	t.reply(f, extra, ackPacket, f.coalescing.latestHeld)
	f.coalescing.unreported = 0
}

// packetRTO returns for how long a packet may be in flight once an ACK is due for it. Only a fixed timer backs off,
// since nothing else would stop one that is shorter than the RTT from flooding the fabric. Jitter adds up to a half
// after a timeout, so that flows do not retry in lockstep.
func (f *flow) packetRTO(r *transportRules) unit.Time {
	rto := f.rto.baseRTO(r)
	if !r.measuresRTT {
		rto <<= min(f.timeouts, mostDoublings)
	}
	if f.timeouts > 0 {
		rto += unit.Time(float64(rto) * f.rto.jitter / 2)
	}
	return rto
}

// timeoutsWithin returns how many timeouts without back-off last as long as the given number of retries do with it. A
// flow thus outlasts the same outage under every recovery.
func timeoutsWithin(retries int) (timeouts int) {
	for i := range retries {
		timeouts += 1 << min(i, mostDoublings)
	}
	return timeouts
}

// watchPackets restarts a flow's RTO under uetRecovery. It only makes sure that the timer comes within one RTO, when
// expirePackets finds the overdue packets. Handling an ACK therefore need not read any packet's time.
func (t *transport) watchPackets(f *flow) {
	f.rtoStart = t.now
	if f.bytesInFlight > 0 || f.awaitsGrant() {
		t.checkPacketsBy(f, t.now+f.packetRTO(t.rules))
	}
}

func (t *transport) checkPacketsBy(f *flow, at unit.Time) {
	if f.rtoDeadline == 0 || at < f.rtoDeadline {
		f.rtoDeadline = min(at, unit.MaxTime)
		t.watchDeadline(f)
	}
}

// ackDueAt returns when the sender could first count on an ACK for a packet in flight: when it sent a packet that
// asked for one, or the last of transport.ack_every packets. It returns sim.Never if it has done neither yet.
func (f *flow) ackDueAt(seq int64, r *transportRules) unit.Time {
	sent, due := f.at(seq), sim.Never
	if sent.wantedAck {
		return sent.sentAt
	}
	if f.lastRequestAt >= sent.sentAt {
		due = f.lastRequestAt
	}
	if last := seq + int64(r.ackEvery) - 1; last < f.nextSeq {
		due = min(due, f.at(last).sentAt)
	}
	return due
}

// expirePackets is the flow's timer: it takes each packet for lost whose ACK is an RTO overdue. The next check comes no
// sooner than a sixteenth of the RTO, so that a whole lost window does not take a search for each of its packets.
func (t *transport) expirePackets(f *flow) {
	rto, next, hasExpired := f.packetRTO(t.rules), sim.Never, false
	for seq := f.acked.FirstMissing(); seq < f.nextSeq; seq++ {
		if !f.inFlight(seq) {
			continue
		}
		if due := f.ackDueAt(seq, t.rules); due <= t.now-rto {
			t.lose(f, seq, entropy.TimedOut)
			hasExpired = true
		} else if due != sim.Never {
			next = min(next, due+rto)
		}
	}
	cause := cc.TimedOut
	if !hasExpired && next == sim.Never && f.awaitsGrant() {
		cause, next = cc.GrantTimedOut, f.rtoStart+rto+t.rules.grantWait
		hasExpired = next <= t.now
	}
	f.rtoDeadline = 0
	if hasExpired {
		if !t.survivesTimeout(f, rto) {
			return
		}
		t.reportLoss(f, &cc.Loss{Cause: cause})
	}
	if next != sim.Never {
		t.checkPacketsBy(f, max(next, t.now+rto/16+1))
	}
	t.watchForGrant(f)
	t.enqueueFlow(f)
}

// survivesTimeout counts a timeout, and reports whether the flow goes on. Towards transport.retries it counts only if a
// whole RTO has passed since the last one that did, and since any progress.
func (t *transport) survivesTimeout(f *flow, rto unit.Time) bool {
	t.shard.totals.Timeouts++
	if t.now-f.rtoStart >= rto {
		f.timeouts, f.rtoStart = f.timeouts+1, t.now
		if int(f.timeouts) > t.rules.retries {
			t.giveUp(f)
			return false
		}
		t.drawJitter(f)
	}
	return true
}
