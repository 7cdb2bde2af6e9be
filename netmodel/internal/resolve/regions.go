package resolve

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// This file gives each region its kind of hardware and its links. zones.go derives the regions' buffers.
//
// The keys count regions from 0. A topology.Link counts them from 1, and has 0 for the rest of the fabric.

// usualPresets names the preset from which a region with another flow control than the fabric's takes its hardware.
var usualPresets = schema.Table[string]{Key: "region.0.flow.control", Rows: map[string]string{
	"credit": "infiniband", "pfc": "roce", "none": "ethernet",
}}

// deriveRegionHardware fills in those of the regions' keys that do not depend on the topology.
func (c *Config) deriveRegionHardware() error {
	for i := range c.Regions {
		r, like := &c.Regions[i], c.Config
		schema.Derive(&r.FlowControl, c.Flow.Control)
		if r.FlowControl != c.Flow.Control {
			name, err := usualPresets.Find(r.FlowControl)
			if err != nil {
				return err
			}
			like, err = config.Preset(name)
			if err != nil {
				return err
			}
		} else if c.IsHierarchical() { // which only the fabric's own switches can be
			like.Switch.Architecture = "voq"
		}
		schema.Derive(&r.Header, like.Packet.Header)
		schema.Derive(&r.ControlFrame, like.Packet.ControlFrame)
		schema.Derive(&r.AckSize, max(r.Header, r.ControlFrame))
		schema.Derive(&r.Architecture, like.Switch.Architecture)
		schema.Derive(&r.Forwarding, like.Switch.Forwarding)
		if r.Latency == config.AutoTime {
			r.Latency = like.Switch.Latency
		}
	}
	return nil
}

// assignRegions gives each link its region, with that region's rate and delay. A host's link is in the region that
// lists the host, or else its switch. A link between switches is in the lower of their two regions, so the gateway is
// the switch in the higher.
func (c *Config) assignRegions(g *topology.Graph) error {
	if len(c.Regions) == 0 {
		return nil
	}
	regionOf, err := c.regionsOfNodes(g)
	if err != nil {
		return err
	}
	hasLinks := make([]bool, len(c.Regions))
	for node := range regionOf {
		for port := range g.Ports(node) {
			peer, _ := g.Peer(node, port)
			region := min(regionOf[node], regionOf[peer])
			if node < g.Hosts() {
				region = cmp.Or(regionOf[node], regionOf[peer])
			}
			if peer > node && region > 0 { // hosts have the lower numbers
				r, link := &c.Regions[region-1], g.Link(node, port)
				link.Region, link.Rate, link.Delay = region, cmp.Or(r.Rate, link.Rate), cmp.Or(r.Delay, link.Delay)
				g.SetLink(node, port, link)
				hasLinks[region-1] = true
			}
		}
	}
	if i := slices.Index(hasLinks, false); i >= 0 {
		return fmt.Errorf("region.%d has no links: list its hosts in region.%[1]d.hosts, or in "+
			"region.%[1]d.switches some switches that have hosts or are cabled to each other", i)
	}
	return nil
}

// regionsOfNodes returns, by node, the region that lists it.
func (c *Config) regionsOfNodes(g *topology.Graph) ([]int, error) {
	regionOf := make([]int, g.Hosts()+g.Switches())
	for i, r := range c.Regions {
		for _, list := range []nodeList{
			{fmt.Sprintf("region.%d.hosts", i), "host", 0, g.Hosts(), r.Hosts, r.HostNames},
			{fmt.Sprintf("region.%d.switches", i), "switch", g.Hosts(), g.Switches(), r.Switches, r.SwitchNames},
		} {
			nodes, err := list.find(g)
			if err != nil {
				return nil, err
			}
			for _, node := range nodes {
				if other := regionOf[node] - 1; other >= 0 && other != i {
					return nil, fmt.Errorf("%s is in both region.%d and region.%d: keep it in one",
						g.Name(node), other, i)
				}
				regionOf[node] = i + 1
			}
		}
	}
	return regionOf, nil
}

// IsGateway reports whether a node is a switch whose links are not all in one region.
func (c *Config) IsGateway(node int) bool {
	_, found := slices.BinarySearch(c.links.gateways, node)
	return found
}

// IsFabricSwitch reports whether a switch has the fabric's own switch.architecture, speedup and allocator. A gateway
// with hosts outside the regions keeps those if they queue at the inputs, so that a port for storage on a leaf does not
// rid that leaf's other hosts of their head-of-line blocking.
func (c *Config) IsFabricSwitch(node int) bool {
	g := c.Routes.Graph()
	if len(c.Regions) == 0 || g.Ports(node) == 0 {
		return true
	} else if !c.IsGateway(node) {
		return g.Link(node, 0).Region == 0
	}
	for port := range g.Ports(node) {
		if peer, _ := g.Peer(node, port); peer < g.Hosts() && g.Link(node, port).Region == 0 {
			return c.Switch.Architecture == "input-queued" || c.Switch.Architecture == "voq"
		}
	}
	return false
}

// Gateways returns the nodes that are gateways, in order.
func (c *Config) Gateways() []int { return c.links.gateways }

func findGateways(g *topology.Graph) (gateways []int) {
	for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
		for port := range g.Ports(node) {
			if g.Link(node, port).Region != g.Link(node, 0).Region {
				gateways = append(gateways, node)
				break
			}
		}
	}
	return gateways
}

// hasFlowControl reports whether the fabric, or one of its regions, has one of the given values of flow.control.
func (c *Config) hasFlowControl(names ...string) bool {
	return slices.Contains(names, c.Flow.Control) ||
		slices.ContainsFunc(c.Regions, func(r config.Region) bool { return slices.Contains(names, r.FlowControl) })
}

// HasLosslessLinks reports whether some links have flow control, without which a fabric cannot deadlock.
func (c *Config) HasLosslessLinks() bool { return c.hasFlowControl("credit", "pfc") }

// checkRegions refuses the mechanisms that cannot reach through a gateway.
func (c *Config) checkRegions(refuse schema.Report) {
	isSet := c.Gateway != config.Gateway{Latency: config.DefaultGatewayLatency}
	c.warn(isSet && len(c.links.gateways) == 0, "gateway.buffer and gateway.latency have no effect, since no switch "+
		"joins two regions: list a part of the fabric in region.0.switches or region.0.hosts")
	if len(c.Regions) == 0 {
		return
	}
	refuse(c.Isolation.Scheme != "none", "isolation.scheme=%s needs its queues and signals in every switch, and a "+
		"gateway has neither: set it to none, and keep the traffic apart by classes or queues.scheme",
		c.Isolation.Scheme)
	refuse(c.Drop.Policy == "trim",
		"drop.policy=trim needs every switch to keep a dropped packet's header, and a gateway does not: "+
			"set it to tail or red")
	refuse(c.LendsLanes(), "queues.scheme=%s with fewer lanes than hosts lends them by their credits, which does "+
		"not work through a gateway: raise queues.count to the hosts, or use dbbm", c.Queues.Scheme)
}
