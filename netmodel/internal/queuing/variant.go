package queuing

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// Variants holds the values of queues.scheme. Each scheme's file adds its row.
var Variants = schema.Table[Variant]{Key: "queues.scheme"}

// A Variant is one queuing scheme: how it picks lanes, and what it needs, derives and refuses. Only build is required.
type Variant struct {
	// build sets s.serviceLevel, s.queue or both, and computes any tables that they need.
	build func(s *Scheme) error
	// derive fills in the scheme's own keys that are auto, and returns the queues.count that it would like.
	// Without derive, that is [defaultCount].
	derive func(c *config.Config, g *topology.Graph) (count int)
	// check refuses what the properties below do not cover.
	check func(setup Setup, refuse schema.Report)

	// onlyFor is the one topology.kind whose structure the scheme relies on, or empty.
	onlyFor string
	// needsUsualPath means that the scheme predicts a packet's ports, which it cannot under ECMP or spraying.
	needsUsualPath bool
	// perPair means that it stores a service level for each pair of hosts, which limits them to [maxPairHosts].
	perPair bool
	// picksLanes means that a service level cannot stand for its choice, so topology.sl2vl cannot give the lanes.
	picksLanes bool
	// usesOneLane means that further lanes would stay empty.
	usesOneLane bool
	// lanePerHost means that it wants a lane for each destination. With fewer, the engine binds lanes on demand.
	lanePerHost bool
	// FillsLaneTables means that it computes InfiniBand's SL-to-VL tables. It then has all 16 service levels in each
	// VL, reads queues.service_levels and queues.map_injection, and prefers a routing of one layer.
	FillsLaneTables bool
}

const (
	defaultCount = 4
	maxPairHosts = 1 << 13
)

// A Setup is the fabric for which a scheme is checked and built. Its queues.count and escape_count are derived.
type Setup struct {
	Config     *config.Config
	Routes     *topology.Routing
	LaneTables *topology.LaneTables // those of topology.sl2vl, or nil
	VLs        int                  // how many the traffic classes take
	Lanes      int                  // the ordinary lanes of a link, in all VLs and layers
	// HasUsualPath is false if the routing draws among equal ports even in an idle fabric.
	HasUsualPath bool
}

// Derive fills in the scheme's own keys that are auto, and returns the queues.count that it would like. The caller
// lowers that to what the buffer and the link allow.
func (v Variant) Derive(c *config.Config, g *topology.Graph) (count int) {
	if v.derive == nil {
		return defaultCount
	}
	return v.derive(c, g)
}

// BindsOnDemand reports whether the scheme wants a lane for each destination, and some layer has fewer.
func (v Variant) BindsOnDemand(q *config.Queues, g *topology.Graph) bool {
	return v.lanePerHost && min(q.Count, q.EscapeCount) < g.Hosts()
}

// Check refuses a fabric in which the scheme cannot work.
func (v Variant) Check(setup Setup, refuse schema.Report) {
	c, g := setup.Config, setup.Routes.Graph()
	name := c.Queues.Scheme
	refuse(v.onlyFor != "" && c.Topology.Kind != v.onlyFor,
		"queues.scheme=%s is for topology.kind=%s: use dbbm", name, v.onlyFor)
	refuse(v.needsUsualPath && !setup.HasUsualPath, "queues.scheme=%s must know a packet's usual path, "+
		"and routing.algorithm=%s has none: set that to minimal or adaptive", name, c.Routing.Algorithm)
	refuse(v.perPair && g.Hosts() > maxPairHosts, "queues.scheme=%s gives each pair of hosts a service level, "+
		"which works for up to %d hosts, not %d: use obqa or flow2sl", name, maxPairHosts, g.Hosts())
	refuse(v.BindsOnDemand(&c.Queues, g) && (c.Flow.Control != "credit" || c.Isolation.Scheme != "none"),
		"queues.scheme=%s with fewer lanes than the %d hosts lends them by their credits: "+
			"set flow.control=credit and isolation.scheme=none, or raise queues.count to the hosts", name, g.Hosts())
	if v.check != nil {
		v.check(setup, refuse)
	}
	refuse(v.picksLanes && setup.LaneTables != nil, "topology.sl2vl gives the lanes, and so does queues.scheme=%s: "+
		"leave it out, or use a scheme that gives service levels, such as flow2sl", name)
}

// Warn reports a number of lanes that does not suit the scheme.
func (s *Scheme) Warn(warn schema.Report) {
	q := &s.config.Queues
	warn(s.variant.usesOneLane && q.Count > 1, "queues.scheme=%s leaves all but one of the %d lanes and their "+
		"buffers unused: set another scheme", q.Scheme, q.Count)
	warn(!s.variant.usesOneLane && max(q.Count, q.EscapeCount) == 1,
		"queues.scheme=%s has no effect with one lane: raise queues.count", q.Scheme)
	warn(s.variant.BindsOnDemand(q, s.graph), "queues.scheme=%s has %d lanes for %d hosts, so destinations share a "+
		"queue wherever more than that meet at a port: switch.buffer=auto gives the most lanes, up to 62",
		q.Scheme, min(q.Count, q.EscapeCount), s.graph.Hosts())
}
