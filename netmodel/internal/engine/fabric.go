package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/qos"
	"github.com/vefkit/vefkit/netmodel/internal/queuing"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Fabric is a topology with its routes and lanes. It can be asked about those without the
// state that a run needs.
type Fabric struct {
	config    *resolve.Config
	queues    *queuing.Scheme
	qos       *qos.Plan
	cables    cables
	firstPort []int32 // by node, and one more
}

// NewFabric builds what c describes. A topology whose size c leaves open gets at least the
// given number of hosts. They need not all reach each other.
func NewFabric(c config.Config, hosts int) (*Fabric, error) {
	resolved, err := resolve.New(c, hosts)
	if err != nil {
		return nil, err
	}
	f := &Fabric{config: resolved, cables: findCables(resolved), firstPort: []int32{0}}
	g := f.Topology()
	for node := range g.Hosts() + g.Switches() {
		f.firstPort = append(f.firstPort, f.firstPort[node]+int32(g.Ports(node)))
	}
	f.qos, err = qos.New(resolved)
	if err != nil {
		return nil, err
	}
	f.queues, err = queuing.New(resolved)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Unresolve undoes what building a fabric did to the settings of its mechanisms, so that changing one key of a saved
// run has the others follow: each value that auto would give becomes auto. It leaves alone a configuration that
// did not come from [Fabric.Config].
func Unresolve(c config.Config) config.Config { return resolve.Undo(c) }

// Config returns the configuration with every derived value filled in.
func (f *Fabric) Config() config.Config { return f.config.Config }

// Topology returns the fabric's graph.
func (f *Fabric) Topology() *topology.Graph { return f.config.Routes.Graph() }

// Routing returns the routes through it.
func (f *Fabric) Routing() *topology.Routing { return f.config.Routes }

// A Description is a fabric in brief.
type Description struct {
	Kind        string `json:"kind"`
	Hosts       int    `json:"hosts"`
	Switches    int    `json:"switches"`
	Links       int    `json:"links"` // with those of the hosts, and those that have failed
	FailedLinks int    `json:"failed_links"`
	// Rate is that of the fastest links.
	Rate        unit.Rate `json:"rate_bps"`
	SlowestRate unit.Rate `json:"slowest_rate_bps"`
	Routing     string    `json:"routing"`
	Scheme      string    `json:"queuing_scheme"`
	Lanes       int       `json:"lanes"` // of a link, for data that is not isolated
	// Under voqsw: the service levels that it uses, and the share of hops whose lane is the one wanted.
	ServiceLevels int      `json:"service_levels,omitempty"`
	MappedShare   *float64 `json:"mapped_share,omitempty"`
	Sleeps        bool     `json:"links_sleep"`
	QoS           *QoS     `json:"qos,omitempty"` // nil if there is one class
}

// Rates gives that of the links, or their range.
func (d *Description) Rates() string {
	if d.SlowestRate == d.Rate {
		return d.Rate.String()
	}
	return fmt.Sprintf("%v to %v", d.SlowestRate, d.Rate)
}

// Mapping says how well voqsw has done. MappedShare must not be nil.
func (d *Description) Mapping() string {
	// It rounds down, so that 100% means all.
	return fmt.Sprintf("%.1f%% of the hops get the lane that they should, with %d of the service levels", math.Floor(*d.MappedShare*1000)/10, d.ServiceLevels)
}

// Describe counts the fabric's parts.
func (f *Fabric) Describe() Description {
	c, g := f.config, f.Topology()
	d := Description{
		Kind: c.Topology.Kind, Hosts: g.Hosts(), Switches: g.Switches(), Links: g.Links(), FailedLinks: g.FailedLinks(),
		Routing: c.Routing.Algorithm, Scheme: c.Queues.Scheme, Lanes: c.OrdinaryLanes(),
		Sleeps: c.Energy.Idle != config.Off, QoS: f.describeQoS(),
	}
	d.SlowestRate, d.Rate = c.Rates()
	if m := f.queues.Mapping; m != nil {
		d.ServiceLevels, d.MappedShare = m.ServiceLevels, new(1-float64(m.Hops-m.Mapped)/float64(max(m.Hops, 1)))
	}
	return d
}

// Warnings lists the settings that work but probably do not do what was meant.
func (f *Fabric) Warnings() []string {
	c := f.config
	warnings := slices.Clone(c.Warnings)
	warn := func(bad bool, format string, args ...any) {
		if bad {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	var need unit.Size
	for _, cable := range f.cables {
		need = max(need, cable.roundTrip)
	}
	ordinary, line := c.LaneBuffers()
	credited, q := c.Flow.Control == "credit", &c.Queues
	remedy := fmt.Sprint("switch.buffer to ", need*(c.Switch.Buffer/ordinary))
	if c.IsHierarchical() {
		remedy = fmt.Sprintf("switch.buffer to %v, and hierarchical.lane_cap to %v", need*unit.Size(c.OrdinaryLanes()), need)
	}
	warn(credited && ordinary < need, "a lane's %v of buffer do not cover the round trip of its credits, "+
		"so even a lone message is slower than its ideal time: raise %s", ordinary, remedy)
	warn(credited && line < ordinary && line < need, "a queue of congesting traffic has %v, which do not cover the round trip of its credits, "+
		"so it can slow a flow more than the congestion does: raise switch.buffer, or lower isolation.queues", line)
	warn(c.Rate.Control == "ib-cc" && c.Packet.MTU+c.Packet.Header < c.IBCC.PacketSize,
		"every packet is under ibcc.packet_size=%v, so none is ever marked: lower it", c.IBCC.PacketSize)
	warn(q.Scheme == "single" && q.Count > 1, "queues.scheme=single leaves all but one of the %d lanes and their buffers unused: "+
		"set another scheme", q.Count)
	warn(q.Scheme != "single" && max(q.Count, q.EscapeCount) == 1, "queues.scheme=%s has no effect with one lane: raise queues.count", q.Scheme)
	warn(c.LendsLanes(), "queues.scheme=voqnet has %d lanes for %d hosts, so destinations share a queue wherever more than that meet at a port: "+
		"a larger switch.buffer gives more lanes, up to 62", min(q.Count, q.EscapeCount), f.Topology().Hosts())
	return warnings
}

// DeadlockRemedy says which settings would rid the fabric of a cycle.
func (f *Fabric) DeadlockRemedy() string {
	if layers, needed := f.Routing().Layers(); layers < needed && f.config.LaneTables == nil && f.config.IsolationLanes() == 0 {
		return fmt.Sprintf("set routing.layers=%d, which these routes need, or routing.algorithm=updown", needed)
	}
	return "set routing.algorithm=updown"
}

// channel names one.
func (f *Fabric) channel(id channelID) model.Channel {
	g, portID := f.Topology(), int32(id/maxLanes)
	next, _ := slices.BinarySearch(f.firstPort, portID+1)
	node, port := next-1, int(portID-f.firstPort[next-1])
	peer, peerPort := g.Peer(node, port)
	return model.Channel{
		Port: int(portID), Lane: int(id % maxLanes),
		From: g.Name(node), FromPort: g.PortNumber(node, port), To: g.Name(peer), ToPort: g.PortNumber(peer, peerPort),
	}
}
