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

func newLinks(c *resolve.Config, cables cables) links {
	slowest, fastest := c.Rates()
	l := links{
		header: c.Packet.Header, fullWire: c.Packet.MTU + c.Packet.Header, controlWire: c.Transport.AckSize,
		leastDelay: unit.MaxTime, bytesPerPS: 1.001 * float64(fastest) / 8 / float64(unit.Second),
		underruns: slowest != fastest && c.Switch.Forwarding == "cut-through",
	}
	if fastest == unit.Unlimited || choosePolicies[c.Routing.Algorithm] != nil || c.LendsLanes() || c.IsHierarchical() {
		l.bytesPerPS = math.Inf(1)
	}
	for kind := range cables {
		l.leastDelay = min(l.leastDelay, kind.delay)
	}
	return l
}

// wire returns a packet's size on the wire. Even without payload and header it
// takes a byte, and so a credit.
func (l *links) wire(payload unit.Size) unit.Size { return max(payload+l.header, 1) }

// packetsOf returns how many packets a message has.
func packetsOf(bytes, mtu unit.Size) int64 { return int64(max((bytes+mtu-1)/mtu, 1)) }

// A cable is the timing of one direction of a link. Ports that are alike share one.
type cable struct {
	fullWire, controlWire unit.Size
	fullTime, controlTime unit.Time
	cableKind
	storeAndForward bool
	signalTime      unit.Time
	// roundTrip is the buffer that a lane needs to keep the link busy with full
	// packets until the credits of the first come back.
	roundTrip unit.Size
}

type cableKind struct {
	delay unit.Time
	// Of the switch at its end, or 0: until a packet is ready, and in a hierarchical one after that.
	latency, outputLatency unit.Time
	errorRate              float64
	rate                   unit.Rate
}

// cables holds a fabric's distinct ones.
type cables map[cableKind]*cable

func findCables(c *resolve.Config) cables {
	found, g := cables{}, c.Routes.Graph()
	for node := range g.Hosts() + g.Switches() {
		for port := range g.Ports(node) {
			if kind := cableKindAt(c, node, port); found[kind] == nil {
				found[kind] = newCable(c, kind)
			}
		}
	}
	return found
}

func cableKindAt(c *resolve.Config, node, port int) cableKind {
	g := c.Routes.Graph()
	link := g.Link(node, port)
	kind := cableKind{rate: link.Rate, delay: link.Delay, errorRate: link.ErrorRate}
	if peer, _ := g.Peer(node, port); peer >= g.Hosts() {
		kind.outputLatency = outputLatency(c, peer)
		kind.latency = c.SwitchLatency(g, peer) - kind.outputLatency
	}
	return kind
}

func newCable(c *resolve.Config, kind cableKind) *cable {
	l := &cable{
		cableKind: kind, fullWire: c.Packet.MTU + c.Packet.Header, controlWire: c.Transport.AckSize,
		storeAndForward: c.Switch.Forwarding == "store-and-forward", signalTime: kind.rate.TimeFor(resolve.PauseFrame),
	}
	l.fullTime, l.controlTime = max(l.rate.TimeFor(l.fullWire), 1), max(l.rate.TimeFor(l.controlWire), 1)
	trip := l.ready(l.fullTime) + l.fullTime + l.delay
	l.roundTrip = unit.Size(unit.Time(l.fullWire).Times(int64((trip + l.fullTime - 1) / l.fullTime))) // saturates
	return l
}

// time returns how long a packet holds the link: at least a picosecond.
func (l *cable) time(wire unit.Size) unit.Time {
	if wire == l.fullWire {
		return l.fullTime
	}
	if wire == l.controlWire {
		return l.controlTime
	}
	return max(l.rate.TimeFor(wire), 1)
}

// ready returns the time from a packet's first byte leaving a port until the next
// switch can start to send it on, at no higher rate. length is the packet's time on the link.
func (l *cable) ready(length unit.Time) unit.Time {
	if l.storeAndForward {
		return l.delay + length + l.latency
	}
	return l.delay + l.latency
}

// passage is ready for a packet that meets no other, up to its start on the next link. It leaves out a central crossbar.
func (l *cable) passage(length unit.Time) unit.Time { return l.ready(length) + l.outputLatency }

// lead returns how much longer a packet waits for a link on which it takes the time next, so that
// its last byte does not leave before it has come.
func (l *cable) lead(length, next unit.Time) unit.Time {
	if l.storeAndForward {
		return 0
	}
	return max(length-next, 0)
}
