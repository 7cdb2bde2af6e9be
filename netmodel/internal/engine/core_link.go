package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the sizes and bounds that all links share. Each link's own rate and delay are its fabric.LinkTiming.

// wireRules holds what all links share.
type wireRules struct {
	// These are the wire sizes of a packet with packet.mtu bytes of payload, and of an ACK or any other control packet.
	// A region has other sizes, so they are only for the shortcuts and the mechanisms that rule regions out.
	fullWire, controlWire unit.Size
	// lookahead is the shortest delay of a link, or of anything else between two hosts. Nothing that a node does
	// reaches another sooner, so it bounds a window.
	lookahead unit.Time
	// maxBytesPerPS is a little over the highest link rate, in bytes per picosecond. It is infinite if credits must
	// never be added early; see shard.applyCredit.
	maxBytesPerPS float64
	// underruns means that switches cut through and that links differ in rate. A packet may then have to wait before a
	// faster output, which would otherwise run out of bytes to send.
	underruns bool
}

func newWireRules(parts fabric.Parts, chosen *mechanisms) wireRules {
	c := parts.Config
	slowest, fastest := c.Rates()
	l := wireRules{
		fullWire: c.Packet.MTU + c.DataHeader(), controlWire: c.Transport.AckSize,
		lookahead: parts.LeastDelay(), maxBytesPerPS: 1.001 * float64(fastest) / 8 / float64(unit.Second),
		underruns: slowest != fastest && parts.CutsThrough,
	}
	if c.ScaleUp.GPUs > 1 {
		l.lookahead = min(l.lookahead, c.ScaleUp.Latency)
	}
	if c.Collectives.UseSwitches() {
		l.lookahead = min(l.lookahead, model.SignalTime)
	}
	// Adaptive routing, dynamic VLs and shared buffers read the exact number of credits.
	// Regions need each credit at its own time too, since applyCredit assumes that all full packets have one size.
	readsCredits := chosen.routing.choose != nil || c.LendsLanes() || c.IsHierarchical()
	if fastest == unit.Unlimited || readsCredits || len(c.Regions) > 0 {
		l.maxBytesPerPS = math.Inf(1)
	}
	return l
}

// packetsOf returns how many packets a message has. An empty message has one.
func packetsOf(bytes, mtu unit.Size) int64 { return int64(max((bytes+mtu-1)/mtu, 1)) }
