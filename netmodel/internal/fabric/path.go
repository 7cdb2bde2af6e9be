package fabric

import (
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Path is a packet's way through an idle fabric.
type Path struct {
	// ScaleUp is nil unless the path starts on the scale-up network. Steps is empty if it ends there too.
	ScaleUp      *ScaleUpStep `json:"scale_up,omitempty"`
	ServiceLevel int          `json:"service_level"`
	Steps        []Step       `json:"hops"`
	// Varies means that other flows or packets between these hosts may take another path.
	Varies bool `json:"varies"`
	// Fault says why the path does not reach the destination, and is empty if it does.
	Fault string `json:"fault,omitempty"`
	// Cause says what in the fabric makes for that fault, and its remedy.
	Cause string `json:"cause,omitempty"`
}

// A ScaleUpStep is the way between two hosts of a scale-up domain.
type ScaleUpStep struct {
	From    string    `json:"from"`
	To      string    `json:"to"`
	Rate    unit.Rate `json:"rate_bps"`
	Latency unit.Time `json:"latency_ps"`
}

// A Step is one link of a path.
type Step struct {
	model.Channel
	Rate  unit.Rate `json:"rate_bps"`
	Delay unit.Time `json:"delay_ps"`
	// Region is the N of the region.N to which the link belongs, or nil.
	Region *int `json:"region,omitempty"`
	// Node and NodePort are the link's start, as the [topology.Graph] numbers it.
	Node     int `json:"-"`
	NodePort int `json:"-"`
}

// Route returns a path between two different hosts, for the first traffic class. The configuration's seed decides the
// routing's random choices.
func (f *Fabric) Route(src, dst int) Path {
	entry, path := f.entryOf(src, dst), Path{Steps: []Step{}}
	if entry != dst {
		path = f.routeInFabric(entry, dst)
	}
	if g, network := f.Topology(), f.parts.Config.ScaleUp; entry != src {
		path.ScaleUp = &ScaleUpStep{g.Name(src), g.Name(entry), network.Rate, network.Latency}
	}
	return path
}

func (f *Fabric) routeInFabric(src, dst int) Path {
	g, o := f.Topology(), &scriptedChooser{random: rand.New(rand.NewPCG(uint64(f.parts.Config.Seed), 0))}
	router, course := f.Routing().NewRouter(o), f.parts.Queues.Start(src, dst, 0)
	path := Path{ServiceLevel: int(course.ServiceLevel), Steps: []Step{}}
	var been []packetState
	for node, in := src, 0; node != dst; {
		here := packetState{node: int32(node), course: course}
		if slices.Contains(been, here) {
			path.Fault = "it loops at " + g.Name(node)
			break
		}
		been, o.draw, o.draws, o.choices = append(been, here), o.random.Int(), 0, 0
		hop := router.Next(node, in, dst, &course)
		if hop.Port == topology.NoPort || node < g.Hosts() && node != src {
			path.Fault = "it ends at " + g.Name(node)
			break
		}
		link, lane := g.Link(node, hop.Port), f.laneAt(node, in, nextHop{Hop: hop, course: course}, dst)
		channel := f.parts.Channel(ChannelOf(f.parts.FirstPort[node]+int32(hop.Port), lane))
		step := Step{Channel: channel, Rate: link.Rate, Delay: link.Delay, Node: node, NodePort: hop.Port}
		if link.Region > 0 {
			step.Region = new(link.Region - 1)
		}
		path.Steps = append(path.Steps, step)
		path.Varies = path.Varies || max(o.draws, o.choices) > 1
		node, in = g.Peer(node, hop.Port)
	}
	path.Cause = f.causeOfFault(src, dst)
	return path
}

// HasSeveralPaths reports whether the routing may use more than one path between two hosts.
func (f *Fabric) HasSeveralPaths() bool { return f.parts.Config.IsMultipath() }
