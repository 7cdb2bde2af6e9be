package resolve

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file derives the values of the mechanisms' keys that are auto: buffers and PFC's thresholds. The window and the
// RTO are in transport.go. Each congestion control derives its own keys, in package cc, and each isolation scheme in
// isolation.go.

// wire returns the size of a full packet on the wire.
func (c *Config) wire() unit.Size { return c.Packet.MTU + c.DataHeader() }

// storesAndForwards reports whether a switch waits for a packet's last byte before it forwards the packet.
// A gateway does so with those that change their region.
func (c *Config) storesAndForwards() bool {
	return c.Switch.Forwarding == "store-and-forward" || c.zone.atGateway
}

// bufferedLanes returns how many lanes divide a port's buffer. The control lane has a buffer of its own.
func (c *Config) bufferedLanes() unit.Size {
	return unit.Size(c.OrdinaryLanes() + c.IsolationLanes())
}

// LaneBuffers returns an input's buffer for each ordinary lane, and for each lane of congesting traffic.
func (c *Config) LaneBuffers() (ordinary, congesting unit.Size) {
	if c.chosen.isolation.atInputs {
		return c.Switch.Buffer / 2, c.Switch.Buffer / 2 / unit.Size(c.Isolation.Queues)
	}
	each := c.Switch.Buffer / c.bufferedLanes()
	if c.IsHierarchical() {
		each = c.LaneCap(c.Switch.Buffer)
	}
	return each, each
}

// PFCReserve returns the part of a port's buffer that is not shared: for each lane
// the headroom, and the packet that sets off the pause.
func (c *Config) PFCReserve() unit.Size { return c.bufferedLanes() * (c.PFC.Headroom + c.wire()) }

// highestXOff returns the fixed pause threshold at which the lanes use all of a port's buffer.
func (c *Config) highestXOff() unit.Size {
	return max((c.Switch.Buffer-c.PFCReserve())/c.bufferedLanes(), 1)
}

// MostSwitchesOnPath returns a bound on the switches that a packet passes before any link event.
func (c *Config) MostSwitchesOnPath() int { return c.Routes.Longest() + 1 }

// idleRTT returns the round-trip time (RTT) of a full packet and its ACK on the longest path, when that is idle. With
// regions it is a bound, which takes every switch for the slowest and has the path cross up to two gateways.
func (c *Config) idleRTT() unit.Time {
	links, crossings := int64(c.MostSwitchesOnPath()+1), int64(min(len(c.links.gateways), 2))
	packetAndAck, latency := unit.Size(0), c.externalLatency
	sent := 1 + crossings // how often the two are sent whole
	for _, z := range c.Zones() {
		if z.zone.atGateway {
			continue
		}
		packetAndAck, latency = max(packetAndAck, z.wire()+z.Transport.AckSize), max(latency, z.inputs().latency)
		if z.storesAndForwards() {
			sent = links
		}
	}
	if c.IsHierarchical() {
		latency += c.Hierarchical.CentralLatency
	}
	sending := c.links.slowestInUse.TimeFor(packetAndAck).Times(sent)
	onLinks := min(4*c.links.hostDelay+c.links.switchDelay.Times(2*links-4), unit.MaxTime/4)
	inSwitches := min(latency.Times(2*links-2), unit.MaxTime/4) + c.Gateway.Latency.Times(2*crossings)
	return min(sending, schema.MaxDelay) + onLinks + inSwitches
}

// payloadIn returns the payload of the whole packets that keep a host's link busy for a time.
func (c *Config) payloadIn(t unit.Time) unit.Size {
	return min((schema.BytesIn(c.links.hostRate, t)/c.wire()+1)*c.Packet.MTU, schema.MaxBuffer/2)
}

// bdp returns the bandwidth-delay product (BDP) of an idle path, as payload.
func (c *Config) bdp() unit.Size { return c.payloadIn(c.idleRTT()) }

// twoWayRTT returns the RTT of a path that also carries data the other way. An ACK or a grant has priority, but on each
// link it may have to wait for a full packet that has just been started.
func (c *Config) twoWayRTT() unit.Time {
	wait := c.links.slowestInUse.TimeFor(c.wire()).Times(int64(c.MostSwitchesOnPath() + 1))
	return c.idleRTT() + min(wait, schema.MaxDelay)
}

// twoWayBDP returns the BDP of the twoWayRTT.
func (c *Config) twoWayBDP() unit.Size { return c.payloadIn(c.twoWayRTT()) }

// lineRateWindow returns the least window that keeps a link busy when ACKs are coalesced.
func (c *Config) lineRateWindow() unit.Size {
	return c.twoWayBDP() + min(unit.Size(c.Transport.AckEvery-1)*c.Packet.MTU, schema.MaxBuffer/2)
}

// headroom returns the PFC headroom: the bytes that can still arrive once a switch has decided to pause. They cover a
// packet that holds up the pause frame, the frame itself, the link's round trip, and a packet that the upstream port
// has just started.
func (c *Config) headroom() unit.Size {
	packets := unit.Size(2)
	// A packet may also be waiting so as not to underrun a faster link, or to be whole before it changes its region.
	if c.links.slowest != c.links.fastest || c.zone.atGateway {
		packets++
	}
	return min(c.inFlight(c.PFC.Response)+packets*c.wire()+c.Packet.ControlFrame, schema.MaxBuffer)
}

// inFlight returns the most bytes that any link carries during its round trip, a switch's latency and more.
func (c *Config) inFlight(more unit.Time) (most unit.Size) {
	inputs := c.inputs()
	for _, l := range inputs.kinds {
		most = max(most, schema.BytesIn(l.Rate, 2*l.Delay+inputs.latency+more))
	}
	return most
}

// deriveMechanisms fills in what is auto in the mechanisms that are on.
func (c *Config) deriveMechanisms() error {
	isolation := &c.chosen.isolation
	if isolation.deriveFirst != nil {
		isolation.deriveFirst(c)
	}
	c.deriveRegionsControl()
	schema.Derive(&c.Rate.Control, "none")
	ackSize := max(c.Packet.Header, c.Packet.ControlFrame) + max(c.Packet.Telemetry, 0)
	schema.Derive(&c.Transport.AckSize, min(ackSize, schema.MaxHeader))
	// A burst takes a sixth of a full packet's time, and so the headers a seventh of a link.
	schema.Derive(&c.Drop.HeaderBurst, int(min(max(c.wire()/6/c.Transport.AckSize, 1), schema.MaxHeaderBurst)))
	c.deriveBuffer()
	if c.Drop.HeaderQueue == config.AutoHeaderQueue {
		c.Drop.HeaderQueue = min(2*c.Switch.Buffer, schema.MaxBuffer)
	}
	c.deriveHierarchy()
	c.deriveAllocator()
	c.deriveZones()
	if isolation.deriveThresholds != nil {
		isolation.deriveThresholds(c)
		schema.Derive(&c.Isolation.Hold, min(c.idleRTT(), schema.MaxDelay))
	}
	control, err := cc.Find(c.Rate.Control)
	_, noSizing := sizesByBDP.Find(c.Switch.Sizing)
	if err := cmp.Or(err, noSizing, cc.CheckVariants(&c.Config)); err != nil {
		return err
	}
	c.Control = control
	c.deriveEndToEnd()
	return c.deriveScope()
}

// deriveEndToEnd fills in the keys of the congestion control, and then those of the transport that it has left auto.
func (c *Config) deriveEndToEnd() {
	c.derivePreferredRecovery()
	if c.Control.Derive != nil {
		c.Control.Derive(&c.Config, c.factsForControl())
	}
	c.deriveTransport()
}

// AllowForExternalLatency derives transport.window, transport.timeout and Swift's target anew, unless the user has set
// them, for round trips through external switches. Their latency is known only once their program runs.
func (c *Config) AllowForExternalLatency(latency unit.Time) {
	c.externalLatency = latency
	c.Transport.Window, c.Transport.Timeout = c.givenTransport.Window, c.givenTransport.Timeout
	c.Swift = c.givenSwift
	c.deriveEndToEnd()
}

// deriveBuffer fills in the switches' buffer, how it is shared, and the thresholds of PFC and RED.
func (c *Config) deriveBuffer() {
	sw, wire := &c.Switch, c.wire()
	shared := sw.Architecture == "output-queued" && c.Flow.Control != "credit" && c.Drop.Policy != "trim"
	byBDP := c.Flow.Control == "none" && sizesByBDP.Rows[sw.Sizing]
	switch {
	case !shared || byBDP:
		schema.Derive(&sw.Alpha, config.Off)
	case c.Flow.Control == "pfc":
		schema.Derive(&sw.Alpha, 1.0/8)
	default:
		schema.Derive(&sw.Alpha, 1)
	}
	usual := max(512<<10, 16*wire*c.bufferedLanes())
	switch {
	case c.Flow.Control == "credit":
		schema.Derive(&sw.Buffer, c.creditBuffer())
	case byBDP:
		schema.Derive(&sw.Buffer, c.bdpBuffer())
	case c.Drop.Policy == "trim":
		schema.Derive(&sw.Buffer, wire*max(8*unit.Size(c.vls), c.bufferedLanes()))
	case c.Flow.Control == "pfc":
		schema.Derive(&c.PFC.Headroom, c.headroom())
		schema.Derive(&sw.Buffer, min(usual+c.PFCReserve(), schema.MaxBuffer))
		schema.Derive(&c.PFC.Hysteresis, 2*wire)
		if sw.Alpha != config.Off {
			schema.Derive(&c.PFC.XOff, config.Dynamic)
		}
		schema.Derive(&c.PFC.XOff, c.highestXOff())
	default:
		schema.Derive(&sw.Buffer, usual)
	}
	if c.Drop.Policy == "red" {
		schema.Derive(&c.RED.Min, max(min(5*wire, sw.Buffer/4), 1))
		schema.Derive(&c.RED.Max, min(3*c.RED.Min, schema.MaxBuffer))
	}
}

// sizesByBDP says, for each value of switch.sizing, whether the buffer of a switch that drops follows from the BDP.
var sizesByBDP = schema.Table[bool]{Key: "switch.sizing", Rows: map[string]bool{"fixed": false, "bdp": true}}

// bdpBuffer returns a port's buffer under switch.sizing=bdp: for each VL one BDP of cc.DesignRTT in whole packets, or
// five where a loss costs a timeout because nothing is trimmed.
func (c *Config) bdpBuffer() unit.Size {
	bdp := schema.BytesIn(c.links.hostRate, cc.DesignRTT(c.idleRTT(), c.links.hostRate, c.wire()))
	packets := max((bdp+c.wire()-1)/c.wire(), 1)
	if c.Drop.Policy != "trim" {
		packets *= 5
	}
	bytes := max(float64(packets)*float64(c.vls), float64(c.bufferedLanes())) * float64(c.wire())
	return unit.Size(min(bytes, schema.MaxBuffer))
}

// factsForControl returns what a congestion control derives its settings from.
func (c *Config) factsForControl() *cc.Fabric {
	laneBuffer, _ := c.LaneBuffers()
	return &cc.Fabric{
		HostRate: c.links.hostRate, SlowestRate: c.links.slowestInUse, FullPacket: c.wire(),
		RTT:        min(max(c.idleRTT(), unit.Nanosecond), schema.MaxDelay),
		TwoWayRTT:  min(max(c.twoWayRTT(), unit.Nanosecond), schema.MaxDelay),
		LaneBuffer: laneBuffer, BDP: c.bdp(), TwoWayBDP: c.twoWayBDP(), LineRateWindow: c.lineRateWindow(),
		ThrottlesIsolatedTrees: c.chosen.isolation.throttles,
	}
}
