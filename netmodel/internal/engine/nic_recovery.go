package engine

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// at returns a packet that has been sent and is not under the floor.
func (f *flow) at(seq int64) *sentPacket { return f.sent.At(int(seq - f.acked.FirstMissing())) }

// nextLost returns the first lost packet. There must be one.
func (f *flow) nextLost() int64 {
	for f.firstLost = max(f.firstLost, f.acked.FirstMissing()); !f.at(f.firstLost).lost; {
		f.firstLost++
	}
	return f.firstLost
}

// track notes a packet that is being sent, and decides what it asks of the receiver.
func (t *transport) track(f *flow, p *packet, h *transportHeader, windowBytes unit.Size, needsAck bool) {
	r := t.rules
	if p.flags&resentFlag == 0 {
		f.sent.Push(sentPacket{})
	}
	f.bytesInFlight += windowBytes
	f.unrequestedPackets++
	if needsAck || f.unrequestedPackets >= r.ackEvery || f.isWindowFull(r) {
		h.wantsAck = true
		f.unrequestedBytes, f.unrequestedPackets = 0, 0
	} else {
		f.unrequestedBytes += windowBytes
	}
	*f.at(h.seq) = sentPacket{message: p.message, sentAt: h.sentAt, wantsGrant: h.wantsGrant}
	if r.recovery == selectiveRecovery && f.rto != 0 {
		f.sendLog.Push(sendLogEntry{h.seq, h.sentAt})
	}
	if f.rtoDeadline == 0 {
		t.restartRTO(f)
	}
}

// takeReply handles an ACK, a NACK or a pull at the sender.
func (t *transport) takeReply(f *flow, p *packet, h *transportHeader) {
	if f.failed || f.oldest == nil {
		return
	}
	marks, grants := advanceCount(&f.marksHeard, h.marks), advanceCount(&f.grantsHeard, h.grants)
	progress := grants > 0
	if progress && f.control.sender != nil {
		f.control.sender.OnGrant(&f.control.limits, grants)
	}
	if p.kind != grantPacket {
		packets, bytes := t.acknowledgeAll(f, h)
		t.reportAck(f, h, packets, bytes, marks)
		if packets > 0 {
			f.rewinds = 0
			t.endBackOff(f)
		}
		progress = t.findLosses(f, p.kind, h.seq, h.sentAt) || packets > 0 || progress
	}
	if f.connection != nil {
		t.reportBacklog(f)
	}
	if progress {
		t.restartRTO(f)
	}
	t.enqueueFlow(f)
}

// advanceCount moves a count that may wrap around up to the value in a reply, and returns by how much. A reply
// that another has overtaken brings no news.
func advanceCount(heard *uint32, inReply uint32) int64 {
	news := max(int32(inReply-*heard), 0)
	*heard += uint32(news)
	return int64(news)
}

// acknowledgeAll takes in what a reply says has arrived, and returns how much of it is news.
func (t *transport) acknowledgeAll(f *flow, h *transportHeader) (packets int64, bytes unit.Size) {
	for f.acked.FirstMissing() < h.cumAck {
		packets, bytes = packets+1, bytes+t.acknowledge(f, f.acked.FirstMissing())
	}
	for news := h.sackBits &^ f.acked.Word(h.seq); news != 0; news &= news - 1 {
		packets, bytes = packets+1, bytes+t.acknowledge(f, h.seq&^63+int64(bits.TrailingZeros64(news)))
	}
	for f.oldest != nil && f.oldest.endSeq <= f.acked.FirstMissing() {
		m := f.oldest
		t.retire(f)
		if t.throttle != nil {
			t.throttle.complete(m)
		}
	}
	return packets, bytes
}

func (t *transport) acknowledge(f *flow, seq int64) unit.Size {
	sent, cumAck := f.at(seq), f.acked.FirstMissing()
	windowBytes := t.rules.windowBytes(sent.message.payload(seq))
	if sent.lost {
		sent.lost = false
		f.lost--
	} else {
		f.bytesInFlight -= windowBytes
	}
	for f.acked.Add(seq); cumAck < f.acked.FirstMissing(); cumAck++ {
		f.sent.Pop()
	}
	return windowBytes
}

// inFlight reports whether a packet is neither acknowledged nor known to be lost.
func (f *flow) inFlight(seq int64) bool { return !f.acked.Has(seq) && !f.at(seq).lost }

// maxRewinds is how often go-back-N starts again in vain before it waits for its timeout. Flows can
// fall into a step in which each round loses its first packet, and only the timeout's jitter and limit end that.
const maxRewinds = 64

// findLosses draws the conclusions from a reply to a packet that was sent at echo,
// and reports whether it is a NACK that tells something new.
func (t *transport) findLosses(f *flow, reply packetKind, seq int64, echoedSentAt unit.Time) bool {
	if reply == ackPacket {
		for ; f.sendLog.Len() > 0; f.sendLog.Pop() {
			if c := f.sendLog.At(0); f.inFlight(c.seq) && f.at(c.seq).sentAt == c.at {
				if c.at >= echoedSentAt-t.rules.reorderWindow {
					break
				}
				t.lose(f, c.seq, cc.Inferred)
			}
		}
		return false
	}
	switch {
	case !f.inFlight(seq) || f.at(seq).sentAt > echoedSentAt: // it speaks of an earlier copy
		return false
	case f.rewinds == maxRewinds && f.rto != 0:
		return false
	case t.rules.recovery == goBackN:
		f.rewinds++
		t.loseFrom(f, seq)
		return true
	}
	t.lose(f, seq, cc.Nacked)
	return true
}

// lose marks a packet that is in flight to be sent again.
func (t *transport) lose(f *flow, seq int64, cause cc.LossCause) {
	sent := f.at(seq)
	sent.lost = true
	if f.lost == 0 || seq < f.firstLost {
		f.firstLost = seq
	}
	f.lost++
	f.bytesInFlight -= t.rules.windowBytes(sent.message.payload(seq))
	t.reportLoss(f, cause, seq, sent.wantsGrant)
}

func (t *transport) loseFrom(f *flow, seq int64) {
	for ; seq < f.nextSeq; seq++ {
		if f.inFlight(seq) {
			t.lose(f, seq, cc.Inferred)
		}
	}
	f.unrequestedBytes, f.unrequestedPackets = 0, 0
}

// A sentPacket is one that has been sent, and is not under the floor of acknowledged ones.
type sentPacket struct {
	message    *message
	sentAt     unit.Time // last
	lost       bool      // and not yet sent again
	wantsGrant bool
}

// recovery is what a sender knows of its packets.
type recovery struct {
	acked         ring.Set
	sent          ring.Ring[sentPacket] // from acked's floor up to next
	bytesInFlight unit.Size             // as the window counts
	// unrequestedBytes is the part of that in the last few packets, which asked for no ACK.
	unrequestedBytes   unit.Size
	unrequestedPackets int

	lost      int64
	firstLost int64                   // no earlier packet is lost
	sendLog   ring.Ring[sendLogEntry] // in the order sent, under selective recovery

	rto         unit.Time // with back-off and jitter; 0 if there is no timer
	rtoDeadline unit.Time // 0 if nothing is awaited
	rtoTimerAt  unit.Time // of the event that watches it, or 0
	timeouts    int32     // since the last progress
	rewinds     int32     // for NACKs, since the last progress or timeout
}

type sendLogEntry struct {
	seq int64
	at  unit.Time
}
