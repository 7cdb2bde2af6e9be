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

// newZone returns the fabric's settings with the hardware of a zone. What depends on its buffer is still auto.
func (c *Config) newZone(id zoneID) *Config {
	z := *c
	z.zone, z.Regions, z.otherZones = id, nil, nil
	z.Switch.Speedup, z.Switch.Allocator = 0, "round-robin"
	z.Switch.Buffer, z.Switch.Alpha, z.PFC.XOff, z.PFC.Hysteresis, z.PFC.Headroom = 0, 0, 0, 0, 0
	if id.region > 0 {
		r := &c.Regions[id.region-1]
		z.Flow.Control, z.Transport.AckSize = r.FlowControl, r.AckSize
		z.Packet.Header, z.Packet.ControlFrame = r.Header, r.ControlFrame
		z.Switch.Architecture, z.Switch.Forwarding, z.Switch.Latency = r.Architecture, r.Forwarding, r.Latency
	}
	if id.atGateway {
		z.Switch.Architecture, z.Switch.Buffer = "voq", c.Gateway.Buffer
	}
	return &z
}

// deriveZones fills in the buffers of the regions and the gateways, and builds their zones.
func (c *Config) deriveZones() {
	if len(c.Regions) == 0 {
		return
	}
	if len(c.links.gateways) > 0 {
		var most unit.Size
		for region := range len(c.Regions) + 1 {
			most = max(most, c.newGatewayZone(region).Switch.Buffer)
		}
		schema.Derive(&c.Gateway.Buffer, most)
	}
	c.otherZones = []*Config{c.newGatewayZone(0)}
	for i := range c.Regions {
		c.otherZones = append(c.otherZones, c.newRegionZone(i), c.newGatewayZone(i+1))
	}
}

func (c *Config) newGatewayZone(region int) *Config {
	z := c.newZone(zoneID{region, true})
	z.deriveBuffer()
	return z
}

// newRegionZone returns the zone of the switches of region.i, and writes what it derives into that region's keys.
func (c *Config) newRegionZone(i int) *Config {
	z, r := c.newZone(zoneID{region: i + 1}), &c.Regions[i]
	z.Switch.Buffer, z.Switch.Alpha = r.Buffer, r.Alpha
	var given config.PFC
	if c.Flow.Control != "pfc" && r.FlowControl == "pfc" { // the fabric's own pfc keys can only be meant for regions
		given = c.PFC
	}
	z.PFC.XOff, z.PFC.Headroom = cmp.Or(r.XOff, given.XOff), cmp.Or(r.Headroom, given.Headroom)
	z.PFC.Hysteresis = cmp.Or(r.Hysteresis, given.Hysteresis)
	z.deriveBuffer()
	r.Buffer, r.Alpha = z.Switch.Buffer, z.Switch.Alpha
	r.XOff, r.Hysteresis, r.Headroom = z.PFC.XOff, z.PFC.Hysteresis, z.PFC.Headroom
	return z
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
		if z.zone.atGateway && len(c.links.gateways) == 0 {
			continue
		}
		var names []string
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
