package engine

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is loss recovery at the sender, by go-back-N or selective repeat: what is in flight, what a reply
// acknowledges, and which packets are taken to be lost. The RTO is in nic_rto.go.

// at returns the record of a packet that has been sent and is not below the cumulative ACK.
func (f *flow) at(seq int64) *sentPacket { return f.sent.At(int(seq - f.acked.FirstMissing())) }

// nextLost returns the sequence number of the first lost packet. There must be one.
func (f *flow) nextLost() int64 {
	for f.firstLost = max(f.firstLost, f.acked.FirstMissing()); !f.at(f.firstLost).lost; {
		f.firstLost++
	}
	return f.firstLost
}

// track counts a packet that is being sent, and decides whether it asks for an ACK. It does so if needsAck is set,
// after transport.ack_every packets, and when the flow must stop for its window or for lack of grants. Under
// uetRecovery, the receiver counts to transport.ack_every itself.
func (t *transport) track(f *flow, h *transportHeader, windowBytes unit.Size, needsAck bool) {
	r := t.rules
	f.bytesInFlight += windowBytes
	f.unrequestedPackets++
	if needsAck || f.unrequestedPackets >= r.askEvery || f.isWindowFull(r) || f.control.limits.Grants <= 0 {
		h.wantsAck, f.lastRequestAt = true, h.sentAt
		f.unrequestedBytes, f.unrequestedPackets = 0, 0
	} else {
		f.unrequestedBytes += windowBytes
	}
	if r.minRTO == 0 {
		return
	}
	if r.recovery == selectiveRecovery {
		f.sendLog.Push(sendLogEntry{h.seq, h.sentAt})
	}
	if f.rtoDeadline == 0 {
		t.restartRTO(f)
	}
}

// takeReply handles an ACK, a NACK or a grant at the sender. Any progress restarts the RTO.
func (t *transport) takeReply(f *flow, id int32) {
	if f.failed || f.oldest == nil {
		return
	}
	p, h := &t.shard.packets[id], &t.shard.headers[id]
	marks, grants := advanceCount(&f.marksHeard, h.marks), advanceCount(&f.grantsHeard, h.grants)
	progress := grants > 0
	if progress && f.control.sender != nil {
		f.control.sender.OnGrant(&f.control.limits, grants)
	}
	if p.kind != grantPacket {
		if t.rules.measuresRTT {
			f.rto.addSample(t.now - h.sentAt)
		}
		if f.paths != nil {
			t.reportPath(f, p)
		}
		packets, bytes := t.acknowledgeAll(f, h)
		if t.rules.behaviour.NewSender != nil {
			t.reportAck(f, id, packets, bytes, marks)
		}
		if packets > 0 {
			f.rewinds, f.timeouts = 0, 0
		}
		mayShowLoss := p.kind == nackPacket || f.sendLog.Len() > 0
		progress = mayShowLoss && t.findLosses(f, p, h.seq, h.sentAt) || packets > 0 || progress
	}
	if f.connection != nil {
		t.reportBacklog(f)
	}
	if progress && t.rules.minRTO != 0 {
		t.restartRTO(f)
	}
	if !f.isReady {
		t.enqueueFlow(f)
	}
}

// advanceCount moves a count that may wrap around up to the value in a reply, and returns by how much. A reply that
// another has overtaken moves it by 0.
func advanceCount(heard *uint32, inReply uint32) int64 {
	news := max(int32(inReply-*heard), 0)
	*heard += uint32(news)
	return int64(news)
}

// acknowledgeAll applies a reply's cumulative ACK and SACK bits, and retires the messages that are complete. It returns
// the packets that are acknowledged for the first time, and their bytes as the window counts them.
func (t *transport) acknowledgeAll(f *flow, h *transportHeader) (packets int64, bytes unit.Size) {
	for f.acked.FirstMissing() < h.cumAck {
		packets, bytes = packets+1, bytes+t.acknowledge(f, f.acked.FirstMissing())
	}
	first, known := h.seq&^63, f.acked.Word(h.seq)
	if t.rules.recovery == uetRecovery {
		first, known = firstSACKed(h), f.acked.Bits(firstSACKed(h))
	}
	for news := h.sackBits &^ known; news != 0; news &= news - 1 {
		packets, bytes = packets+1, bytes+t.acknowledge(f, first+int64(bits.TrailingZeros64(news)))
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

// acknowledge takes the first ACK of one packet, and returns the packet's bytes as the window counts them.
func (t *transport) acknowledge(f *flow, seq int64) unit.Size {
	cumAck, windowBytes, wasLost := f.acked.FirstMissing(), t.rules.mtu, false
	switch {
	case seq < f.streamEnd: // it is full and not lost
	case t.shard.losesNothing:
		m := f.oldest
		for m.endSeq <= seq {
			m = m.nextInFlow
		}
		windowBytes = t.rules.windowBytes(m.payload(seq))
	default:
		sent := f.at(seq)
		windowBytes, wasLost, sent.lost = t.rules.windowBytes(sent.message.payload(seq)), sent.lost, false
	}
	if wasLost {
		f.lost--
	} else {
		f.bytesInFlight -= windowBytes
	}
	f.acked.Add(seq)
	if !t.shard.losesNothing {
		f.sent.Skip(int(f.acked.FirstMissing() - cumAck))
	}
	return windowBytes
}

// inFlight reports whether a packet is neither acknowledged nor known to be lost.
func (f *flow) inFlight(seq int64) bool { return !f.acked.Has(seq) && !f.at(seq).lost }

// maxRewinds is how often go-back-N starts again without progress before it ignores NACKs and waits for its RTO. Flows
// can fall into lockstep so that each round loses its first packet, and only the RTO's jitter and retry limit end that.
const maxRewinds = 64

// findLosses marks the packets that a reply shows to be lost. The reply names packet seq, and answers a packet that
// left at echoedSentAt. It reports whether the reply is a NACK that reveals a new loss.
//
// Under selective recovery, an ACK shows the loss of all packets in flight that left more than reorderWindow before the
// packet that it answers, as in TCP's RACK.
func (t *transport) findLosses(f *flow, reply *packet, seq int64, echoedSentAt unit.Time) bool {
	if reply.kind == ackPacket {
		for ; f.sendLog.Len() > 0; f.sendLog.Pop() {
			if c := f.sendLog.At(0); f.inFlight(c.seq) && f.at(c.seq).sentAt == c.at {
				if c.at >= echoedSentAt-f.reorderWindow(t.rules) {
					break
				}
				t.lose(f, c.seq, entropy.Lost)
			}
		}
		return false
	}
	switch {
	case !f.inFlight(seq) || f.at(seq).sentAt > echoedSentAt: // the NACK is about an earlier copy
		return false
	case f.rewinds == maxRewinds && t.rules.minRTO != 0:
		return false
	case t.rules.recovery == goBackN:
		f.rewinds++
		t.loseFrom(f, seq, entropy.Lost)
		return true
	}
	t.markLost(f, seq, &cc.Loss{Cause: cc.Nacked, AtLastHop: reply.flags&lastHopFlag != 0})
	return true
}

// reorderWindow returns how much later a packet must have been sent for its ACK to show that an earlier packet is lost.
func (f *flow) reorderWindow(r *transportRules) unit.Time {
	if !r.reorders {
		return 0
	}
	return f.rto.baseRTO(r) / 2
}

// lose is markLost for a packet that has vanished. No reply names its path, so the sender's own record has to.
func (t *transport) lose(f *flow, seq int64, outcome entropy.Outcome) {
	if f.paths != nil {
		f.paths.Hear(f.at(seq).entropy, outcome, t.now)
	}
	t.markLost(f, seq, &cc.Loss{Cause: cc.Inferred})
}

// markLost marks a packet that is in flight as lost, so that it is sent again. It completes loss, and reports it.
func (t *transport) markLost(f *flow, seq int64, loss *cc.Loss) {
	sent := f.at(seq)
	sent.lost, f.streamEnd = true, 0
	if f.lost == 0 || seq < f.firstLost {
		f.firstLost = seq
	}
	f.lost++
	loss.Seq, loss.Bytes, loss.WantedGrant = seq, t.rules.windowBytes(sent.message.payload(seq)), sent.wantsGrant
	f.bytesInFlight -= loss.Bytes
	t.reportLoss(f, loss)
}

// loseFrom marks all packets in flight from seq on as lost.
func (t *transport) loseFrom(f *flow, seq int64, outcome entropy.Outcome) {
	for ; seq < f.nextSeq; seq++ {
		if f.inFlight(seq) {
			t.lose(f, seq, outcome)
		}
	}
	f.unrequestedBytes, f.unrequestedPackets = 0, 0
}

// A sentPacket is the sender's record of a packet that has been sent and is not below the cumulative ACK.
type sentPacket struct {
	message *message
	sentAt  unit.Time // when its latest copy left
	lost    bool      // it is taken to be lost, and has not been sent again yet
	// These are as in the latest copy.
	wantsGrant, wantedAck bool
	entropy               entropy.Value
}

// newSentPacket returns the record of a packet that is being sent.
func newSentPacket(f *flow, p *packet, h *transportHeader) sentPacket {
	return sentPacket{
		message: p.message, sentAt: h.sentAt, wantsGrant: h.wantsGrant, wantedAck: h.wantsAck,
		entropy: entropy.Value(p.flowHash ^ f.hash),
	}
}

// recovery is what a sender knows of its packets. It is unused under noRecovery.
type recovery struct {
	acked         ring.Set              // its FirstMissing is the cumulative ACK
	sent          ring.Ring[sentPacket] // from the cumulative ACK up to nextSeq, unless the fabric losesNothing
	bytesInFlight unit.Size             // neither acknowledged nor lost, by windowBytes
	// These count the packets since the last one that asked for an ACK. No ACK is due for them, so they start no RTO.
	unrequestedBytes   unit.Size
	unrequestedPackets int
	lastRequestAt      unit.Time // when the last packet that asked for an ACK left

	lost      int64                   // how many packets wait to be sent again
	firstLost int64                   // no earlier packet is lost
	sendLog   ring.Ring[sendLogEntry] // in the order sent; kept only under selective recovery with an RTO

	rto         rtoEstimate
	rtoStart    unit.Time // since when a reply has been awaited
	rtoDeadline unit.Time // 0 if no reply is awaited
	rtoTimerAt  unit.Time // the time of the event that watches the deadline, or 0
	timeouts    int32     // RTOs since the last progress
	rewinds     int32     // go-back-N's restarts for a NACK, since the last progress or RTO

	isInBackOffList bool // transport.backingOff points to the flow
}

// A sendLogEntry records one copy of a packet. It is stale once the packet is acknowledged, lost or sent again.
type sendLogEntry struct {
	seq int64
	at  unit.Time
}
