package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// wireRules holds what all links share.
type wireRules struct {
	header      unit.Size
	fullWire    unit.Size // of a packet of packet.mtu bytes
	controlWire unit.Size // of an ACK and the like
	// lookahead is how far a node may run ahead of the others.
	lookahead unit.Time
	// maxBytesPerPS is a little over the highest rate, or infinite if credits may never come early; see shard.credit.
	maxBytesPerPS float64
	// underruns means that switches cut through, and that some links are faster than others.
	underruns bool
}

func newWireRules(c *resolve.Config, chosen *mechanisms, leastDelay unit.Time) wireRules {
	slowest, fastest := c.Rates()
	l := wireRules{
		header: c.Packet.Header, fullWire: c.Packet.MTU + c.Packet.Header, controlWire: c.Transport.AckSize,
		lookahead: leastDelay, maxBytesPerPS: 1.001 * float64(fastest) / 8 / float64(unit.Second),
		underruns: slowest != fastest && chosen.cutsThrough,
	}
	if fastest == unit.Unlimited || chosen.routing.choose != nil || c.LendsLanes() || c.IsHierarchical() {
		l.maxBytesPerPS = math.Inf(1)
	}
	return l
}

// wireSize returns a packet's size on the wire. Even without payload and header it
// takes a byte, and so a credit.
func (l *wireRules) wireSize(payload unit.Size) unit.Size { return max(payload+l.header, 1) }

// packetsOf returns how many packets a message has.
func packetsOf(bytes, mtu unit.Size) int64 { return int64(max((bytes+mtu-1)/mtu, 1)) }
