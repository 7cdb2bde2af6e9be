package rate

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// DCTCP is the congestion window of Alizadeh et al., SIGCOMM 2010. Packets go by
// their sequence numbers, and next is that of the first not yet sent.
type DCTCP struct {
	g, mtu, limit float64

	window, slowStartEnd float64 // bytes
	alpha                float64

	roundEnd        int64 // the round trip is over when this packet is acknowledged
	packets, marked int64 // in it so far
	cutEnd          int64 // earlier packets belong to a window that has been cut for
}

// NewDCTCP returns a new flow's window.
func NewDCTCP(c *config.Config) *DCTCP {
	limit := float64(c.Transport.Window)
	if c.Transport.Window == config.Off {
		limit = 1 << 60
	}
	return &DCTCP{
		g: c.DCTCP.G, mtu: float64(c.Packet.MTU), limit: limit, window: min(float64(c.DCTCP.InitialWindow), limit), slowStartEnd: limit, alpha: 1,
	}
}

// Window returns the bytes that may be in flight.
func (c *DCTCP) Window() unit.Size { return unit.Size(c.window) }

// Acknowledge takes the ACK that packet seq set off, which covers so many new
// packets and bytes, and reports so many new marks.
func (c *DCTCP) Acknowledge(seq, next, packets, marked int64, bytes unit.Size) {
	c.packets, c.marked = c.packets+packets, c.marked+marked
	if seq >= c.roundEnd && c.packets > 0 {
		c.alpha = (1-c.g)*c.alpha + c.g*min(float64(c.marked)/float64(c.packets), 1)
		c.roundEnd, c.packets, c.marked = next, 0, 0
	}
	switch {
	case marked > 0:
		c.cut(seq, next, 1-c.alpha/2)
	case c.window < c.slowStartEnd:
		c.window = min(c.window+float64(bytes), c.slowStartEnd)
	case seq >= c.cutEnd:
		c.window = min(c.window+c.mtu*float64(bytes)/c.window, c.limit)
	}
}

// Lose takes the news that a packet is lost.
func (c *DCTCP) Lose(seq, next int64) { c.cut(seq, next, 0.5) }

// TimeOut starts again from one packet.
func (c *DCTCP) TimeOut(next int64) {
	c.cut(next, next, 0.5)
	c.window = min(c.mtu, c.limit)
}

func (c *DCTCP) cut(seq, next int64, factor float64) {
	if seq >= c.cutEnd {
		c.window = min(max(c.window*factor, 2*c.mtu), c.limit)
		c.slowStartEnd, c.cutEnd = c.window, next
	}
}
