package engine

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the rules that may differ from one switch input to another. They do so only in a fabric with regions.

// zoneRules describes the switch inputs of one zone, as package resolve calls a set of inputs that are built alike.
type zoneRules struct {
	flow     flowControl
	switches architecture
	// These are the zone's values of pfc.xoff, pfc.hysteresis, pfc.headroom and switch.alpha.
	xoff, hysteresis, headroom unit.Size
	alpha                      float64
	portBuffer                 unit.Size // switch.buffer
	pooled                     unit.Size // what each port adds to its switch's pool: portBuffer, less PFC's reserve
	// laneBuffer is an input's buffer for one ordinary lane, and congestingBuffer for one of congesting traffic.
	laneBuffer, congestingBuffer unit.Size
}

// newZoneRules returns the rules of each of resolve.Config.Zones.
func newZoneRules(c *resolve.Config) (zones []zoneRules, _ error) {
	for _, z := range c.Zones() {
		r := zoneRules{
			xoff: z.PFC.XOff, hysteresis: z.PFC.Hysteresis, headroom: z.PFC.Headroom,
			alpha: z.Switch.Alpha, portBuffer: z.Switch.Buffer, pooled: z.Switch.Buffer,
		}
		r.laneBuffer, r.congestingBuffer = z.LaneBuffers()
		err := cmp.Or(
			lookUp(&r.flow, &flowControls, z.Flow.Control),
			lookUp(&r.switches, &architectures, z.Switch.Architecture),
		)
		if err != nil {
			return nil, err
		}
		if r.flow == pfc {
			r.pooled -= z.PFCReserve()
		}
		zones = append(zones, r)
	}
	return zones, nil
}

// architectureOf returns how a switch is built. A gateway that counts as one of the fabric's own switches keeps their
// architecture, and not that of its inputs' zones.
func (n *Network) architectureOf(node int) architecture {
	if n.config.IsFabricSwitch(node) {
		return n.zones[0].switches
	}
	return n.zoneOf(node).switches
}

// zoneOf returns the rules of a switch. In a gateway they are those of its first input, whose size of buffer the others
// share.
func (n *Network) zoneOf(node int) *zoneRules {
	if !n.hasRegions || n.Topology().Ports(node) == 0 {
		return &n.zones[0]
	}
	_, index := n.config.ZoneAt(node, 0)
	return &n.zones[index]
}

// zoneAhead returns the rules of the input to which a port sends.
func (n *Network) zoneAhead(o *port) *zoneRules { return &n.zones[o.link.Zone] }

// startingCredits returns the credits that a lane starts with, on a link that leads to the zone.
func (r *zoneRules) startingCredits(plan *lanePlan, lane int) unit.Size {
	switch {
	case r.flow != credits || lane == plan.control:
		return unlimitedCredits
	case lane < plan.ordinary:
		return r.laneBuffer
	}
	return r.congestingBuffer
}
