// Package fabric is the part of a network that never changes: its topology, routes, lanes and link timings. It answers
// what can be asked without a run: a description, a path, a check for deadlock, and the tables for export.
package fabric

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/qos"
	"github.com/vefkit/vefkit/netmodel/internal/queuing"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// A Fabric is a topology with its routes and lanes. It holds none of the state that a run needs, and never changes.
type Fabric struct{ parts Parts }

// Parts are what the engine builds a network from. They never change, but for the transport's keys in Config, which
// external switches have derived anew before the run.
type Parts struct {
	Config *resolve.Config
	Queues *queuing.Scheme
	QoS    *qos.Plan
	// FirstPort holds the ID of each node's first port, and last the number of all ports.
	FirstPort []int32
	// CutsThrough means that some switches forward a packet before its last byte has come.
	CutsThrough bool

	links linkTimings
}

// PartsOf returns the parts of a fabric. It is a function and not a method, so that the parts stay out of the public
// type's method set.
func PartsOf(f *Fabric) Parts { return f.parts }

// New builds the fabric that c describes. A topology whose size c leaves open gets at least the given number of hosts.
// A fabric in which some hosts cannot reach each other is not an error; [Fabric.Check] finds them.
func New(c config.Config, hosts int) (*Fabric, error) {
	resolved, err := resolve.New(c, hosts)
	if err != nil {
		return nil, err
	}
	if _, err := resolved.Host.ChargesLibraries(); err != nil {
		return nil, err
	}
	f := &Fabric{Parts{Config: resolved, FirstPort: []int32{0}}}
	for _, zone := range resolved.Zones() {
		stores, err := storesAndForwards.Find(zone.Switch.Forwarding)
		if err != nil {
			return nil, err
		}
		f.parts.CutsThrough = f.parts.CutsThrough || !stores
	}
	f.parts.links = f.parts.findLinkTimings()
	g := f.Topology()
	for node := range g.Hosts() + g.Switches() {
		f.parts.FirstPort = append(f.parts.FirstPort, f.parts.FirstPort[node]+int32(g.Ports(node)))
	}
	f.parts.QoS, err = qos.New(resolved)
	if err != nil {
		return nil, err
	}
	f.parts.Queues, err = resolved.NewQueuing()
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Config returns the configuration with every derived value filled in.
func (f *Fabric) Config() config.Config { return f.parts.Config.Config }

// HasLosslessLinks reports whether some links have flow control, without which a fabric cannot deadlock.
func (f *Fabric) HasLosslessLinks() bool { return f.parts.Config.HasLosslessLinks() }

// Topology returns the fabric's graph.
func (f *Fabric) Topology() *topology.Graph { return f.parts.Config.Routes.Graph() }

// Routing returns the routes through the fabric's graph.
func (f *Fabric) Routing() *topology.Routing { return f.parts.Config.Routes }
