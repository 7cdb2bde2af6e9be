package fabric

import (
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// storesAndForwards says, for each value of switch.forwarding, whether a switch waits for a packet's last byte.
var storesAndForwards = schema.Table[bool]{
	Key: "switch.forwarding", Rows: map[string]bool{"cut-through": false, "store-and-forward": true},
}

// A LinkTiming holds the timing of one direction of a link, and of the switch at its far end. Ports that are alike
// share one, so it must not be changed.
type LinkTiming struct {
	FullWire, ControlWire unit.Size // the size of a full packet and of an ACK, with their headers
	// FullTime and ControlTime are the serialization times of those two sizes, which are computed once for speed.
	FullTime, ControlTime unit.Time
	// A packet's arrival is due lastByteMask&length + flight after its first byte leaves; see Arrival.
	flight, lastByteMask unit.Time
	// TakesCredits means that a data packet needs credits: the link has that flow control, and leads to a switch.
	TakesCredits bool
	// SharesCredits adds that the lanes share the buffer ahead, which is a hierarchical switch's.
	SharesCredits   bool
	storeAndForward bool
	linkKind
	Header         unit.Size // of each data packet
	gatewayLatency unit.Time // gateway.latency
	// SignalTime is the serialization time of a PFC pause frame or a notification of isolation.
	SignalTime unit.Time
	// CreditRoundTrip is the buffer that a lane needs to keep the link busy with full
	// packets until the credits of the first come back.
	CreditRoundTrip unit.Size
	// Inbound is the timing of the link's other direction, which the switch at the near end needs for the Lead or the
	// Crossing of a packet that it has received. It points to this very timing, unless the far end is an external
	// switch, which may forward in another way.
	Inbound *LinkTiming
}

// A linkKind holds the values that a [LinkTiming] is derived from.
type linkKind struct {
	Delay unit.Time // of propagation
	// latency is how long the switch at the far end takes until a packet is ready, and outputLatency how long a
	// hierarchical switch takes after its crossbars. Both are 0 if the far end is a host.
	latency, outputLatency unit.Time
	ErrorRate              float64 // the share of packets that the link loses
	Rate                   unit.Rate
	Region                 int // as in topology.Link
	Zone                   int // that of the input at the far end, as an index into resolve.Config.Zones
	toHost                 bool
}

// linkTimings holds the distinct timings of a fabric.
type linkTimings map[linkKind]*LinkTiming

func (p Parts) findLinkTimings() linkTimings {
	found, g, zones := linkTimings{}, p.Config.Routes.Graph(), p.Config.Zones()
	for node := range g.Hosts() + g.Switches() {
		for port := range g.Ports(node) {
			if kind := linkKindAt(p.Config, node, port); found[kind] == nil {
				found[kind] = newLinkTiming(zones[kind.Zone], kind)
			}
		}
	}
	return found
}

func linkKindAt(c *resolve.Config, node, port int) linkKind {
	g := c.Routes.Graph()
	link := g.Link(node, port)
	peer, peerPort := g.Peer(node, port)
	zone, index := c.ZoneAt(peer, peerPort)
	kind := linkKind{Rate: link.Rate, Delay: link.Delay, ErrorRate: link.ErrorRate, Region: link.Region, Zone: index}
	kind.toHost = peer < g.Hosts()
	if !kind.toHost {
		kind.outputLatency = OutputLatency(zone, peer)
		kind.latency = zone.SwitchLatency(g, peer) - kind.outputLatency
	}
	return kind
}

// newLinkTiming returns the timing of a link that leads to a zone.
func newLinkTiming(zone *resolve.Config, kind linkKind) *LinkTiming {
	packet := &zone.Packet
	l := &LinkTiming{
		linkKind: kind, Header: zone.DataHeader(),
		FullWire: packet.MTU + zone.DataHeader(), ControlWire: zone.Transport.AckSize,
		TakesCredits:    zone.Flow.Control == "credit" && !kind.toHost,
		SharesCredits:   zone.IsHierarchical() && !kind.toHost,
		storeAndForward: storesAndForwards.Rows[zone.Switch.Forwarding],
		gatewayLatency:  zone.Gateway.Latency, SignalTime: kind.Rate.TimeFor(packet.ControlFrame),
	}
	l.FullTime, l.ControlTime = max(l.Rate.TimeFor(l.FullWire), 1), max(l.Rate.TimeFor(l.ControlWire), 1)
	l.flight, l.Inbound = l.Delay+l.latency, l
	if l.storeAndForward || l.toHost {
		l.lastByteMask = -1
	}
	wait, stores := 2*l.Delay+l.latency, l.storeAndForward
	if zone.IsOfGateways() {
		wait, stores = wait+l.gatewayLatency, true
	}
	l.CreditRoundTrip = resolve.CreditTrip(l.Rate, l.FullWire, wait, stores)
	return l
}

// WireSize returns a data packet's size on the link. Even without payload and header it takes a byte, and so a credit.
func (l *LinkTiming) WireSize(payload unit.Size) unit.Size { return max(payload+l.Header, 1) }

// PacketTime returns how long a data packet with the given payload holds the link.
func (l *LinkTiming) PacketTime(payload unit.Size) unit.Time {
	return l.Serialization(l.WireSize(payload))
}

// Serialization returns how long a packet holds the link: at least a picosecond.
func (l *LinkTiming) Serialization(wire unit.Size) unit.Time {
	if wire == l.FullWire {
		return l.FullTime
	}
	if wire == l.ControlWire {
		return l.ControlTime
	}
	return max(l.Rate.TimeFor(wire), 1)
}

// Ready returns the time from a packet's first byte leaving a port until the next
// switch can start to send it on, at no higher rate. length is the packet's time on the link.
func (l *LinkTiming) Ready(length unit.Time) unit.Time {
	if l.storeAndForward {
		return l.Delay + length + l.latency
	}
	return l.Delay + l.latency
}

// Arrival is Ready for a link to a switch. For a link to a host, it is the time until the last byte has arrived.
func (l *LinkTiming) Arrival(length unit.Time) unit.Time { return l.flight + length&l.lastByteMask }

// Passage returns the time from a packet's first byte leaving a port until it starts on the next link, if it meets no
// other packet. It leaves out the central crossbar of a hierarchical switch.
func (l *LinkTiming) Passage(length unit.Time) unit.Time { return l.Ready(length) + l.outputLatency }

// Lead returns how much longer a cut-through packet must wait before a faster link, so that its last byte does not
// leave before it has arrived. length is its serialization time on this link, and next on the following one.
func (l *LinkTiming) Lead(length, next unit.Time) unit.Time {
	if l.storeAndForward {
		return 0
	}
	return max(length-next, 0)
}

// Crossing returns how much longer than Ready a packet takes if it leaves the link's region at the far end. The gateway
// stores it whole, and then takes its latency.
func (l *LinkTiming) Crossing(length unit.Time) unit.Time {
	if l.storeAndForward {
		return l.gatewayLatency
	}
	return length + l.gatewayLatency
}

// Until returns the time from a packet's start on the link to its start on the next, if it meets no other packet. It
// holds the two links for length and nextLength.
func (l *LinkTiming) Until(next *LinkTiming, length, nextLength unit.Time) unit.Time {
	if next.Region != l.Region {
		return l.Passage(length) + l.Crossing(length)
	}
	return l.Passage(length) + l.Lead(length, nextLength)
}

// OutputLatency returns the part of a switch's latency that follows its crossbars.
func OutputLatency(c *resolve.Config, node int) unit.Time {
	if !c.IsHierarchical() {
		return 0
	}
	return min(c.Hierarchical.OutputLatency, c.SwitchLatency(c.Routes.Graph(), node))
}

// QuickestLink returns a timing that no link between switches can beat, for a lower bound: the highest rate, the least
// latency of a switch, the smallest header, cut-through if any switch does that, and no delay.
func (p Parts) QuickestLink() LinkTiming {
	g, quickest := p.Config.Routes.Graph(), *p.Config
	kind := linkKind{latency: unit.MaxTime}
	kind.Rate, _ = p.Config.Rates()
	for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
		for port := range g.Ports(node) {
			zone, _ := p.Config.ZoneAt(node, port)
			kind.latency = min(kind.latency, zone.SwitchLatency(g, node))
			quickest.Packet.Header = min(quickest.Packet.Header, zone.Packet.Header)
			if !storesAndForwards.Rows[zone.Switch.Forwarding] {
				quickest.Switch.Forwarding = zone.Switch.Forwarding
			}
			if link := g.Link(node, port); link.Level > 0 {
				kind.Rate = max(kind.Rate, link.Rate)
			}
		}
	}
	return *newLinkTiming(&quickest, kind)
}

// LinkAt returns the timing of the link that leaves a node's port.
func (p Parts) LinkAt(node, port int) *LinkTiming { return p.links[linkKindAt(p.Config, node, port)] }

// LeastDelay returns the shortest propagation delay of any link.
func (p Parts) LeastDelay() unit.Time {
	least := unit.MaxTime
	for kind := range p.links {
		least = min(least, kind.Delay)
	}
	return least
}
