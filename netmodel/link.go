package netmodel

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// links holds the timing that all links and switches share.
type links struct {
	rate                     unit.Rate
	delay                    unit.Time
	switchLatency            unit.Time
	storeAndForward, sprayed bool
	mtu, header              unit.Size
	fullWire                 unit.Size // of a packet of mtu bytes
	fullTime                 unit.Time
	controlWire              unit.Size // of an ACK and the like
	controlTime, signalTime  unit.Time
	errorRate                float64
	// bytesPerPS is a little over the rate; see shard.credit.
	bytesPerPS float64
}

func newLinks(c *config.Config) links {
	l := links{
		rate: c.Link.Rate, delay: c.Link.Delay, switchLatency: c.Switch.Latency,
		storeAndForward: c.Switch.Forwarding == "store-and-forward", sprayed: c.Routing.Algorithm == "spray",
		mtu: c.Packet.MTU, header: c.Packet.Header, fullWire: c.Packet.MTU + c.Packet.Header,
		controlWire: c.Transport.AckSize, signalTime: c.Link.Rate.TimeFor(config.PauseFrame), errorRate: c.Link.ErrorRate,
		bytesPerPS: 1.001 * float64(c.Link.Rate) / 8 / float64(unit.Second),
	}
	l.controlTime = max(l.rate.TimeFor(l.controlWire), 1)
	if l.rate == unit.Unlimited {
		l.bytesPerPS = math.Inf(1)
	}
	l.fullTime = max(l.rate.TimeFor(l.fullWire), 1)
	return l
}

// wire returns a packet's size on the wire. Even without payload and header it
// takes a byte, and so a credit.
func (l *links) wire(payload unit.Size) unit.Size { return max(payload+l.header, 1) }

// time returns how long a packet holds a link: at least a picosecond.
func (l *links) time(wire unit.Size) unit.Time {
	if wire == l.fullWire {
		return l.fullTime
	}
	if wire == l.controlWire {
		return l.controlTime
	}
	return max(l.rate.TimeFor(wire), 1)
}

// packets returns how many packets a message has.
func (l *links) packets(bytes unit.Size) int64 { return int64(max((bytes+l.mtu-1)/l.mtu, 1)) }

// ready returns the time from a packet's first byte leaving a port until the
// next switch can start to send it on. length is the packet's time on the link.
func (l *links) ready(length unit.Time) unit.Time {
	if l.storeAndForward {
		return l.delay + length + l.switchLatency
	}
	return l.delay + l.switchLatency
}

// ideal returns how long a lone message takes over so many links, from its
// first byte leaving to its last arriving.
func (l *links) ideal(bytes unit.Size, hops int) unit.Time {
	full := l.packets(bytes) - 1
	last := l.time(l.wire(bytes - unit.Size(full)*l.mtu))
	largest := l.time(l.wire(min(bytes, l.mtu)))
	switches := func(length unit.Time) unit.Time { return l.ready(length).Times(int64(hops - 1)) }
	after := last + switches(largest)
	if l.sprayed && hops > 2 && full > 0 { // a short last packet may overtake on another path
		after = max(switches(largest), last+switches(last))
	}
	return min(l.fullTime.Times(full)+after+l.delay, unit.MaxTime)
}

// roundTripBytes returns the buffer that a lane needs to keep its link busy
// with full packets until the credits of the first come back.
func (l *links) roundTripBytes() unit.Size {
	roundTrip := l.ready(l.fullTime) + l.fullTime + l.delay
	return unit.Size(unit.Time(l.fullWire).Times(int64((roundTrip + l.fullTime - 1) / l.fullTime))) // saturates
}
