package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/aqm"
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file says which queue a switch measures for ECN or FECN marking. The thresholds are in package aqm.

// A markPolicy says whether to mark a data packet for output o. waiting is the bytes ahead of it: those in its own
// queue in an output-queued switch, and otherwise all in the switch that are bound for that output.
type markPolicy func(s *shard, u *node, o *port, p *packet, waiting unit.Size) bool

// markPolicyOf returns nil if nothing is marked as it arrives. An isolation scheme's own rule replaces the congestion
// control's.
func markPolicyOf(c *resolve.Config, chosen *mechanisms) markPolicy {
	if chosen.isolation.mark != nil {
		return chosen.isolation.mark
	}
	switch chosen.behaviour.Marking {
	case cc.NoMarking, cc.ECNMarking:
		return nil
	case cc.FECNMarking:
		if c.IBCC.Threshold == 0 { // which turns marking off, in InfiniBand's specification
			return nil
		}
		return markFECN
	default:
		panic("unknown rule for marking")
	}
}

// markIf marks a data packet if the fabric's markPolicy, which must exist, says so.
func (s *shard) markIf(u *node, o *port, p *packet, waiting unit.Size, now unit.Time) {
	if s.net.mark(s, u, o, p, waiting) {
		s.setMark(o, p, now)
	}
}

// setMark sets a packet's ECN or FECN bit, and counts the mark at output o.
func (s *shard) setMark(o *port, p *packet, now unit.Time) {
	p.flags |= markedFlag
	s.incidents(o, now).Marks++
}

// isBottleneck reports whether output o of a switch with input buffers is itself what keeps its packets waiting, and
// not head-of-line blocking at their inputs. It is if some queue's first packet is requesting the output.
//
// A queue makes no request while it is being read, so that test misses a single faster input that overloads the output.
// If packet p came by such an input, it is enough that the output has sent several packets back to back.
func (u *node) isBottleneck(o *port, p *packet, now unit.Time) bool {
	const unbrokenPackets = 8
	return o.waiting != 0 || o.link.FullTime > u.ports[p.in].link.FullTime &&
		o.freeAt >= now && now-o.extra.busySince > unbrokenPackets*o.link.FullTime
}

// markECN decides on a data packet as it leaves by output o, with so many bytes still waiting behind it. A mark set on
// arrival would tell the sender of the queue only after it had waited in it, and the sender would cut its rate for a
// queue that has long been draining.
func (s *shard) markECN(u *node, o *port, p *packet, behind unit.Size, now unit.Time) {
	if behind <= s.ecnMin || p.kind != dataPacket || p.flags&notECTFlag != 0 ||
		o.toHost && s.net.behaviour.SparesLastHop {
		return
	}
	if aqm.MarksECN(&s.net.config.ECN, behind, &u.random) {
		s.setMark(o, p, now)
	}
}

// markFECN is the switch's part in InfiniBand's congestion control.
func markFECN(s *shard, u *node, o *port, p *packet, waiting unit.Size) bool {
	threshold := aqm.FECNThreshold(&s.net.config.IBCC, u.buffer.rules.laneBuffer, o.link.FullWire)
	return waiting > threshold && s.marksAtRoot(u, o, p)
}

// markCCFIT marks while a queue of congesting traffic for the output is long.
func markCCFIT(s *shard, u *node, o *port, p *packet, _ unit.Size) bool {
	return o.extra.longCongestionQueues > 0 && s.marksAtRoot(u, o, p)
}

// marksAtRoot decides whether to mark a packet at a congested output, by InfiniBand's rules. The packet must be at
// least ibcc.packet_size, and the output a root of congestion, not a victim. Of such packets, it marks one in
// ibcc.marking_rate + 1 at random.
func (s *shard) marksAtRoot(u *node, o *port, p *packet) bool {
	c := &s.net.config.IBCC
	between := c.MarkingRate
	if !o.extra.marksAtFullRate {
		between = c.MildMarkingRate
	}
	// A victim port that gets its credits one by one has some for moments. So a root must also have gone without a
	// stall for the time of a few packets.
	const unstalledPackets = 8
	unstalled := !o.isStalled && (o.stalledAt == 0 || p.ready-o.stalledAt > unstalledPackets*o.link.FullTime)
	return unit.Size(p.wire) >= c.PacketSize && unstalled && s.mayBeCongestionRoot(u, o, p.lane) &&
		u.random.Below(between+1) == 0
}
