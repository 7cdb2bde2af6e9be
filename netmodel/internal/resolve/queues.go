package resolve

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// maxRouteHosts bounds the schemes that keep a service level for each pair of hosts.
const maxRouteHosts = 1 << 13

func (c *Config) deriveQueues() {
	q, count := &c.Queues, 4
	switch q.Scheme {
	case "single":
		count = 1
	case "h2lq", "sf2lq":
		count = 2
	case "voqsw":
		count = min(c.links.ports, 8)
	case "voqnet":
		count = c.Routes.Graph().Hosts()
	}
	sets := c.Routing.Layers * c.vls
	if c.Switch.Buffer != 0 && c.Flow.Control == "credit" { // no more than it can give the round trip of their credits
		trip := (c.creditTrip() - 1) / c.wire() * c.wire()
		count = min(count, int(c.Switch.Buffer/trip)/sets)
	}
	count = max(min(count, (schema.MaxLanes-2)/sets), 1)
	c.warn(q.EscapeCount != 0 && q.EscapeCount != cmp.Or(q.Count, count) && c.Routing.Layers == 1,
		"queues.escape_count has no effect, since this routing has one layer: leave it out")
	c.warn(q.Scheme != "voqsw" && (q.ServiceLevels != topology.ServiceLevels || !q.MapInjection),
		"queues.service_levels and queues.map_injection have no effect with queues.scheme=%s: set it to voqsw", q.Scheme)
	schema.Derive(&q.Count, count)
	if c.Adaptive.Isolate {
		schema.Derive(&q.EscapeCount, 1)
	}
	schema.Derive(&q.EscapeCount, q.Count)
	c.lanes = c.vls * (q.Count + (c.Routing.Layers-1)*q.EscapeCount)
	if c.LaneTables == nil {
		return
	}
	g := c.Routes.Graph()
	c.lanes = 0
	for node := range g.Hosts() + g.Switches() {
		for out := range g.Ports(node) {
			for in := 0; in < g.Ports(node) && (in == 0 || node >= g.Hosts()); in++ {
				c.lanes = max(c.lanes, 1+int(slices.Max(c.LaneTables.At(node, in, out)[:min(c.vls*q.Count, topology.ServiceLevels)])))
			}
		}
	}
}

// OrdinaryLanes returns how many lanes a link has for data that is not isolated, in all classes and layers.
func (c *Config) OrdinaryLanes() int { return c.lanes }

// LendsLanes reports whether voqnet has too few lanes to give each destination its own for good.
func (c *Config) LendsLanes() bool {
	return c.Queues.Scheme == "voqnet" && min(c.Queues.Count, c.Queues.EscapeCount) < c.Routes.Graph().Hosts()
}

func (c *Config) checkLanes(refuse schema.Report) {
	q, kind, algorithm, isolation := &c.Queues, c.Topology.Kind, c.Routing.Algorithm, c.Isolation.Scheme
	among := func(schemes ...string) bool { return slices.Contains(schemes, q.Scheme) }
	refuse(c.Routing.Layers > 1 && isolation != "none", "isolation.scheme=%s has one set of lanes for congesting traffic, and %s routing "+
		"needs %d layers here: set routing.algorithm=updown, or routing.layers=1 and risk a deadlock", isolation, algorithm, c.Routing.Layers)
	refuse(c.Adaptive.Isolate && c.Routing.Layers == 1, "adaptive.isolate needs a layer for the adapted packets: set routing.layers=auto")
	lanes := int(c.bufferedLanes())
	if c.HasControlLane() {
		lanes++
	}
	classes := ""
	if c.vls > 1 {
		classes = fmt.Sprintf("for each of %d classes ", c.vls)
	}
	refuse(lanes > schema.MaxLanes, "queues.count=%d in routing.layers=%d %smakes %d lanes with those of isolation and ACKs, but a link has at most %d: lower it",
		q.Count, c.Routing.Layers, classes, lanes, schema.MaxLanes)

	refuse(q.Scheme == "h2lq" && kind != schema.Dragonfly, "queues.scheme=h2lq is for topology.kind=dragonfly: use dbbm")
	refuse(q.Scheme == "sf2lq" && kind != schema.SlimFly, "queues.scheme=sf2lq is for topology.kind=slim-fly: use dbbm")
	refuse(among("obqa", "voqsw", "path2sl") && (algorithm == "ecmp" || algorithm == "spray"),
		"queues.scheme=%s must know a packet's usual path, and routing.algorithm=%s has none: set that to auto or adaptive", q.Scheme, algorithm)
	hosts := c.Routes.Graph().Hosts()
	refuse(among("voqsw", "path2sl") && hosts > maxRouteHosts, "queues.scheme=%s gives each pair of hosts a service level, "+
		"which works for up to %d hosts, not %d: use obqa or flow2sl", q.Scheme, maxRouteHosts, hosts)
	refuse(q.Scheme == "voqsw" && max(q.Count, q.EscapeCount) > topology.DataLanes,
		"queues.count is %d, but InfiniBand has %d lanes for data: lower it, or use obqa", max(q.Count, q.EscapeCount), topology.DataLanes)
	refuse(c.LendsLanes() && (c.Flow.Control != "credit" || isolation != "none"), "queues.scheme=voqnet with fewer lanes than the %d hosts "+
		"lends them by their credits: set flow.control=credit and isolation.scheme=none, or raise queues.count to the hosts", hosts)

	if c.LaneTables != nil {
		refuse(among("obqa", "voqsw", "voqnet", "h2lq", "sf2lq"), "topology.sl2vl gives the lanes, and so does queues.scheme=%s: "+
			"leave it out, or use a scheme that gives service levels, such as flow2sl", q.Scheme)
		refuse(c.Routing.Layers > 1, "topology.sl2vl gives the lanes, which leaves none for routing.layers=%d: "+
			"set routing.algorithm=updown, or routing.layers=1", c.Routing.Layers)
		refuse(q.Count > topology.ServiceLevels, "queues.count is %d, but topology.sl2vl has %d service levels: lower it", q.Count, topology.ServiceLevels)
		refuse(c.vls*q.Count > topology.ServiceLevels, "classes 0 to %d with queues.count=%d need more than the %d service levels of topology.sl2vl: "+
			"lower either, or merge classes with qos.sl2sc", c.vls-1, q.Count, topology.ServiceLevels)
		refuse(c.lanes > topology.DataLanes, "%s drops one of the first %d service levels, by giving it lane 15: lower queues.count, or the classes",
			c.Topology.SL2VL, c.vls*q.Count)
	}
}
