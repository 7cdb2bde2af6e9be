package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file derives and checks the buffers of regions and gateways.
//
// A zone is a set of switch inputs that are built alike. The rest of the fabric and each region have two: the inputs of
// their own switches, and the inputs of gateways on their links. A zone is described by a Config, that of a fabric
// whose switches are all of its kind, so that the same code derives and checks its buffer.

// A zoneID says which zone a Config describes. The zero value stands for the fabric's own switches.
type zoneID struct {
	region    int // as in topology.Link
	atGateway bool
}

func (id zoneID) index() int {
	if id.atGateway {
		return 2*id.region + 1
	}
	return 2 * id.region
}

// Zones returns the fabric's zones. The first is the fabric itself, and without regions there is no other.
func (c *Config) Zones() []*Config { return append([]*Config{c}, c.otherZones...) }

// ZoneAt returns the zone of the input at a node's port, with its index in [Config.Zones]. For a host, that is the zone
// of the switches in the region of the port's link.
func (c *Config) ZoneAt(node, port int) (zone *Config, index int) {
	index = zoneID{c.Routes.Graph().Link(node, port).Region, c.IsGateway(node)}.index()
	if index == 0 {
		return c, 0
	}
	return c.otherZones[index-1], index
}

// IsOfGateways reports whether a zone is one of gateways' inputs.
func (c *Config) IsOfGateways() bool { return c.zone.atGateway }

// newZone returns the fabric's settings with the hardware of the switches of region.i.
func (c *Config) newZone(i int) *Config {
	z, r := *c, &c.Regions[i]
	z.zone, z.Regions, z.otherZones = zoneID{region: i + 1}, nil, nil
	z.Flow.Control, z.Transport.AckSize = r.FlowControl, r.AckSize
	z.Packet.Header, z.Packet.ControlFrame = r.Header, r.ControlFrame
	z.Switch.Architecture, z.Switch.Forwarding, z.Switch.Latency = r.Architecture, r.Forwarding, r.Latency
	z.Switch.Buffer, z.Switch.Alpha = r.Buffer, r.Alpha
	var given config.PFC
	if c.Flow.Control != "pfc" && r.FlowControl == "pfc" { // the fabric's own pfc keys can only be meant for regions
		given = c.PFC
	}
	z.PFC.XOff, z.PFC.Headroom = cmp.Or(r.XOff, given.XOff), cmp.Or(r.Headroom, given.Headroom)
	z.PFC.Hysteresis = cmp.Or(r.Hysteresis, given.Hysteresis)
	z.deriveBuffer()
	return &z
}

// newGatewayZone returns the zone of the gateways' inputs on the links of zone z, with a buffer that may be auto. They
// take z's hysteresis. They also take its headroom if that is more than they need, and a fixed pause threshold that
// the user has chosen if their buffer has room for it.
func newGatewayZone(z *Config, buffer unit.Size) *Config {
	g := *z
	g.zone.atGateway, g.Regions, g.otherZones = true, nil, nil
	g.Switch.Architecture, g.Switch.Buffer, g.Switch.Alpha, g.PFC.XOff = "voq", buffer, 0, 0
	g.PFC.Headroom = max(z.PFC.Headroom, g.headroom())
	g.deriveBuffer()
	if z.PFC.XOff > 0 && z.PFC.XOff != z.highestXOff() {
		g.PFC.XOff = min(g.PFC.XOff, z.PFC.XOff)
	}
	return &g
}

// deriveZones fills in the buffers of the regions and the gateways, and builds their zones.
func (c *Config) deriveZones() {
	if len(c.Regions) == 0 {
		return
	}
	sides := []*Config{c}
	for i := range c.Regions {
		z, r := c.newZone(i), &c.Regions[i]
		sides = append(sides, z)
		if c.links.regions[i+1].hasSwitches {
			r.Buffer, r.Alpha = z.Switch.Buffer, z.Switch.Alpha
			r.XOff, r.Hysteresis, r.Headroom = z.PFC.XOff, z.PFC.Hysteresis, z.PFC.Headroom
		}
		c.warn(!c.links.regions[i+1].hasSwitches && (r.Buffer != 0 || r.Alpha != 0), "region.%d.switch.buffer and "+
			"alpha have no effect, since the region's only switches are gateways: set gateway.buffer", i)
	}
	setZones := func() {
		c.otherZones = []*Config{newGatewayZone(c, c.Gateway.Buffer)}
		for _, z := range sides[1:] {
			c.otherZones = append(c.otherZones, z, newGatewayZone(z, c.Gateway.Buffer))
		}
	}
	setZones()
	if len(c.links.gateways) > 0 && c.Gateway.Buffer == 0 {
		c.Gateway.Buffer = c.usualGatewayBuffer()
		setZones()
	}
}

// usualGatewayBuffer returns the most that the gateways' zones have derived. Where they drop, each lane also holds the
// usual window, so that a lone flow from a faster side loses nothing.
func (c *Config) usualGatewayBuffer() (most unit.Size) {
	for _, z := range c.otherZones {
		if z.zone.atGateway {
			most = max(most, z.Switch.Buffer)
		}
		if z.Flow.Control == "none" {
			window := float64(c.usualWindow()/c.Packet.MTU+1) * float64(z.wire())
			most = max(most, unit.Size(min(window*float64(c.bufferedLanes()), schema.MaxBuffer)))
		}
	}
	return most
}

// inputs returns the links that lead to the zone, and the longest time from a packet's arrival until it is ready.
func (c *Config) inputs() regionLinks {
	links := c.links.regions[c.zone.region]
	if c.zone.atGateway {
		links.latency += c.Gateway.Latency
	}
	return links
}

// anyZone reports whether something holds of any zone.
func (c *Config) anyZone(holds func(*Config) bool) bool { return slices.ContainsFunc(c.Zones(), holds) }

// Key returns the name by which a key of the whole fabric, such as switch.buffer, is set for the zone.
func (c *Config) Key(name string) string {
	switch {
	case c.zone.atGateway && name == "switch.buffer":
		return "gateway.buffer"
	case c.zone.atGateway || c.zone.region == 0:
		return name
	}
	return fmt.Sprintf("region.%d.%s", c.zone.region-1, name)
}

// checkBuffers is checkBuffer for each zone that the fabric has, with the zone's names for the keys.
func (c *Config) checkBuffers(refuse schema.Report) {
	for _, z := range c.Zones() {
		var names []string
		switch {
		case z.zone.atGateway && len(c.links.gateways) > 0:
			// No key lowers a gateway's headroom, so the message must not name one.
			names = []string{"pfc.headroom=", "a PFC headroom of "}
		case z.zone.atGateway || z != c && !z.inputs().hasSwitches:
			continue
		}
		for _, key := range []string{
			"switch.buffer", "switch.alpha", "switch.architecture", "pfc.xoff", "pfc.headroom",
		} {
			names = append(names, key, z.Key(key))
		}
		rename := strings.NewReplacer(names...)
		z.checkBuffer(func(bad bool, format string, args ...any) {
			if bad {
				refuse(bad, rename.Replace(format), args...)
			}
		})
	}
}
