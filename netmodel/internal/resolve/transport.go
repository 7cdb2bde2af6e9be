package resolve

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file says how a fabric can lose packets, and derives the transport that makes up for it.

// Lossy reports whether the fabric can lose packets.
func (c *Config) Lossy() bool { return c.switchesDrop() || c.LinksLose() }

// needsRecovery reports whether the fabric loses packets in its ordinary working. Link events do not count: a run with
// them is to differ from one without by those events alone, and not by ACKs that they bring.
func (c *Config) needsRecovery() bool { return c.switchesDrop() || c.links.lose }

// losesSilently reports whether a packet can be lost without a NACK, which only an RTO can make up for. A switch that
// trims loses none so, as long as it has room for every header.
func (c *Config) losesSilently() bool {
	keepsHeaders := c.Drop.Policy == "trim" && c.Drop.HeaderQueue == config.Off
	return c.LinksLose() || c.switchesDrop() && !keepsHeaders
}

// switchesDrop reports whether a full buffer loses packets, instead of holding up the port that feeds it.
func (c *Config) switchesDrop() bool { return c.anyZone((*Config).zoneDrops) }

// zoneDrops is switchesDrop for one zone.
func (c *Config) zoneDrops() bool {
	return c.Flow.Control == "none" || c.Flow.Control == "pfc" && c.PFC.AllowDrops
}

// derivePreferredRecovery takes transport.preferred_recovery, or selective recovery in place of a go-back-N that the
// other mechanisms rule out.
func (c *Config) derivePreferredRecovery() {
	t := &c.Transport
	if t.PreferredRecovery == "go-back-n" && (c.Reorders() || c.Drop.Policy == "trim" || c.Control.NeedsSACKs) {
		schema.Derive(&t.Recovery, "selective")
	}
	schema.Derive(&t.Recovery, t.PreferredRecovery)
}

// deriveTransport fills in the recovery, the window and the RTO.
func (c *Config) deriveTransport() {
	t := &c.Transport
	if t.Timeout > 0 { // the user has asked for that very RTO
		schema.Derive(&t.Timer, "fixed")
	}
	schema.Derive(&t.Timer, "measured")
	if c.needsRecovery() || c.Control.NeedsACKs || c.chosen.algorithm.hearsACKs {
		schema.Derive(&t.Recovery, "selective")
	}
	schema.Derive(&t.Recovery, "none")
	if t.Recovery == "none" {
		return
	}
	// A window changes what a flow does without any loss, so it must not depend on whether links have an error rate.
	if c.switchesDrop() || c.Control.NeedsACKs {
		schema.Derive(&t.Window, c.usualWindow())
	}
	schema.Derive(&t.Window, config.Off)
	if !c.losesSilently() {
		schema.Derive(&t.Timeout, config.Off)
	}
	if t.Recovery == "uet" && c.switchesDrop() && c.Switch.Alpha == config.Off && len(c.Regions) == 0 {
		schema.Derive(&t.Timeout, c.uetRTO())
	}
	schema.Derive(&t.Timeout, c.minRTO())
}

// uetRTO returns uet-htsim's timeout for switches whose ports have buffers of their own: 15 µs, and the time for six
// full queues. A longer round trip raises the first, and a longer path the second.
func (c *Config) uetRTO() unit.Time {
	roundTrip := max(15*unit.Microsecond, c.idleRTT()+c.idleRTT()/16) + c.wakeDelayInRTT()
	drain := min(c.links.slowestInUse.TimeFor(c.Switch.Buffer), schema.MaxDelay)
	return min(roundTrip+min(drain.Times(int64(max(c.MostSwitchesOnPath()+1, 6))), schema.MaxDelay), schema.MaxDelay)
}

// usualWindow returns two BDPs. On short links those may not cover the packets that wait for a coalesced ACK, and it
// then returns more.
func (c *Config) usualWindow() unit.Size { return max(2*c.bdp(), c.lineRateWindow()) }

// minRTO returns the RTO of a flow that has measured nothing yet. It outlasts the queues that can hold up a packet that
// is not lost.
func (c *Config) minRTO() unit.Time {
	floor := 100 * unit.Microsecond
	if c.Drop.Policy == "trim" { // then only a lost header needs the timer
		floor = unit.Millisecond
	}
	var wait unit.Time
	for _, z := range c.Zones() {
		if !z.zone.atGateway || z.zoneDrops() { // a lossless gateway only passes on the backlog of its region
			backlog := unit.Size(min(z.longestBacklog(), schema.MaxBuffer))
			wait = max(wait, min(c.drainRate(z).TimeFor(backlog), schema.MaxDelay))
		}
	}
	return min(max(2*c.idleRTT()+c.wakeDelayInRTT()+wait, floor), schema.MaxDelay)
}

// drainRate returns the rate of the slowest link for which the backlog in a zone may have to wait. For a lossless zone
// only lossless links count: a zone that drops sends no back-pressure, so its slow links hold up nobody else.
func (c *Config) drainRate(zone *Config) unit.Rate {
	slowest := unit.Unlimited
	for _, z := range c.Zones() {
		if z.zoneDrops() && !zone.zoneDrops() {
			continue
		}
		for _, link := range z.inputs().kinds {
			slowest = min(slowest, link.Rate)
		}
	}
	return max(slowest, c.links.slowestInUse)
}

// longestBacklog returns the bytes that a link of a zone may have to send before it comes to a packet, in an incast of
// all hosts.
func (c *Config) longestBacklog() float64 {
	buffer, hosts, wire := float64(c.Switch.Buffer), float64(c.Routes.Graph().Hosts()), float64(c.wire())
	switch alpha := c.Switch.Alpha; {
	case !c.zoneDrops(): // each host fills a buffer
		return hosts * buffer
	case c.Drop.Policy == "trim":
		// Each host's first window becomes headers, which share the link with data. They can be overtaken on other
		// paths, and half an RTO of that is taken for loss. A flow also waits for a pull to each of the others.
		headerSize := float64(c.Transport.AckSize)
		headers := hosts * float64(max(c.Transport.Window, 0)/c.Packet.MTU)
		if c.Drop.HeaderQueue != config.Off {
			headers = min(headers, float64(c.Drop.HeaderQueue)/headerSize)
		}
		return buffer + max(2*headers*(headerSize+wire/float64(c.Drop.HeaderBurst)), 2*hosts*wire)
	case alpha != config.Off:
		return buffer * float64(c.links.ports) * alpha / (1 + alpha)
	}
	return buffer
}

// wakeDelayInRTT returns the most that sleeping links add to a round trip.
func (c *Config) wakeDelayInRTT() unit.Time {
	if c.Energy.Idle == config.Off {
		return 0
	}
	return min((c.Energy.SleepTime + c.Energy.WakeTime).Times(2*int64(c.MostSwitchesOnPath()+1)), schema.MaxDelay)
}
