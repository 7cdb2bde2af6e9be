package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A markPolicy says whether to mark data that finds so many bytes waiting: in its
// own output queue, or in all the inputs for its output.
type markPolicy func(s *shard, u *node, o *port, p *packet, waiting unit.Size) bool

func markPolicyOf(c *config.Config) markPolicy {
	switch control := c.Rate.Control; {
	case c.Isolation.Scheme == "ccfit":
		return markCCFIT
	case control == "ib-cc" && c.IBCC.Threshold > 0:
		return markFECN
	case control == "dcqcn" || control == "dctcp":
		return markECN
	}
	return nil
}

func (s *shard) markIf(u *node, o *port, p *packet, waiting unit.Size, now unit.Time) {
	if s.net.mark(s, u, o, p, waiting) {
		p.flags |= markedFlag
		s.incidents(o, now).Marks++
	}
}

func markECN(s *shard, u *node, _ *port, _ *packet, waiting unit.Size) bool {
	c := &s.net.config.ECN
	return waiting > c.Max || waiting > c.Min && u.random.Float()*float64(c.Max-c.Min) < c.Probability*float64(waiting-c.Min)
}

// mayBeCongestionRoot reports whether a lane can send, so that a queue for it is not the
// doing of the next switch. Credits that come early never change the answer.
func (s *shard) mayBeCongestionRoot(u *node, o *port, lane uint8) bool {
	return s.sizeIfCredited(u, o, int(lane), s.links.fullWire) > 0
}

// markFECN is the switch's part in InfiniBand's congestion control.
func markFECN(s *shard, u *node, o *port, p *packet, waiting unit.Size) bool {
	return waiting > s.net.laneBuffer/16*unit.Size(16-s.net.config.IBCC.Threshold) && s.marksAtRoot(u, o, p)
}

// markCCFIT marks while a queue of congesting traffic for the output is long.
func markCCFIT(s *shard, u *node, o *port, p *packet, _ unit.Size) bool {
	return u.lines.outputs[o.index].long > 0 && s.marksAtRoot(u, o, p)
}

func (s *shard) marksAtRoot(u *node, o *port, p *packet) bool {
	c := &s.net.config.IBCC
	between := c.MarkingRate
	if !o.extra.marksAtFullRate {
		between = c.MildMarkingRate
	}
	// A port that is fed credits one by one has them for moments, and is no root for that.
	const calmPackets = 8
	calm := !o.isStalled && (o.stalledAt == 0 || p.ready-o.stalledAt > calmPackets*o.link.FullTime)
	return unit.Size(p.wire) >= c.PacketSize && calm && s.mayBeCongestionRoot(u, o, p.lane) && u.random.Below(between+1) == 0
}
