package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// links holds what all links share.
type links struct {
	header      unit.Size
	fullWire    unit.Size // of a packet of packet.mtu bytes
	controlWire unit.Size // of an ACK and the like
	// leastDelay is how far a node may run ahead of the others.
	leastDelay unit.Time
	// bytesPerPS is a little over the highest rate, or infinite if credits may never come early; see shard.credit.
	bytesPerPS float64
	// underruns means that switches cut through, and that some links are faster than others.
	underruns bool
}

func newLinks(c *resolve.Config, leastDelay unit.Time) links {
	slowest, fastest := c.Rates()
	l := links{
		header: c.Packet.Header, fullWire: c.Packet.MTU + c.Packet.Header, controlWire: c.Transport.AckSize,
		leastDelay: leastDelay, bytesPerPS: 1.001 * float64(fastest) / 8 / float64(unit.Second),
		underruns: slowest != fastest && c.Switch.Forwarding == "cut-through",
	}
	if fastest == unit.Unlimited || choosePolicies[c.Routing.Algorithm] != nil || c.LendsLanes() || c.IsHierarchical() {
		l.bytesPerPS = math.Inf(1)
	}
	return l
}

// wire returns a packet's size on the wire. Even without payload and header it
// takes a byte, and so a credit.
func (l *links) wire(payload unit.Size) unit.Size { return max(payload+l.header, 1) }

// packetsOf returns how many packets a message has.
func packetsOf(bytes, mtu unit.Size) int64 { return int64(max((bytes+mtu-1)/mtu, 1)) }
