// Package netmodel simulates a network packet by packet. It knows hosts and
// messages, not traces: a [Program] attached to a host sends messages and is
// told of those that arrive.
//
// Every host and switch is a node with its own event queue, and nodes talk only
// over links. So each can run one link delay ahead of the others, which the
// engine uses to keep a node's state in cache and to split nodes among threads.
// Results never depend on the number of threads. docs/model.md describes what is
// modelled and docs/architecture.md how.
package netmodel

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Network is a fabric that can be run once.
type Network struct {
	config config.Config
	tree   *topology.Tree

	setup
	route      routePolicy
	lane       lanePolicy // nil with a single queue
	drop       dropPolicy
	mark       markPolicy      // nil if nothing is marked
	transport  *transportRules // nil if hosts have the plain adapter
	laneBuffer unit.Size       // at an input, for an ordinary lane

	nodes    []node // numbered as in the tree
	ports    []port // node by node, so a host's port has the host's number
	measured measurements
	shards   []*shard
}

// setup is what every step of a packet needs to know.
type setup struct {
	links       links
	lanes       int // per link
	plan        lanePlan
	flowControl flowControl
	// plain means input buffers with credits and nothing more, for which the packet
	// path takes no turn towards the other mechanisms.
	plain bool
}

type flowControl uint8

const (
	credits flowControl = iota
	pfc
	noFlowControl
)

var flowControls = map[string]flowControl{"credit": credits, "pfc": pfc, "none": noFlowControl}

// New builds the fabric that c describes. A topology whose size c leaves open
// gets at least the given number of hosts.
func New(c config.Config, hosts int) (*Network, error) {
	c, err := c.Resolve(hosts)
	if err != nil {
		return nil, err
	}
	n := &Network{
		config: c, tree: buildTree(c.Topology), route: routePolicies[c.Routing.Algorithm], lane: lanePolicies[c.Queues.Scheme],
		drop: dropPolicies[c.Drop.Policy], mark: markPolicyOf(&c),
		setup: setup{links: newLinks(&c), plan: newLanePlan(&c), flowControl: flowControls[c.Flow.Control]},
	}
	n.transport, n.lanes = newTransportRules(&n.config), n.plan.count()
	n.plain = n.transport == nil && n.flowControl == credits && c.Switch.Architecture != "output-queued"
	n.laneBuffer, _ = c.LaneBuffers()
	if err := n.buildNodes(); err != nil {
		return nil, err
	}
	if ports := c.Series.Ports; len(ports) > 0 && slices.Max(ports) >= len(n.ports) {
		return nil, fmt.Errorf("series.ports lists port %d, but the fabric has ports 0 to %d: take the numbers from the ports table",
			slices.Max(ports), len(n.ports)-1)
	}
	return n, nil
}

func buildTree(t config.Topology) *topology.Tree {
	switch t.Kind {
	case "single-switch":
		return topology.SingleSwitch(t.Hosts)
	case "leaf-spine":
		return topology.LeafSpine(t.Leaves, t.Spines, t.HostsPerLeaf)
	}
	return topology.FatTree(t.Radix, t.Levels, t.LeafUplinks())
}

// Config returns the configuration with every derived value filled in.
func (n *Network) Config() config.Config { return n.config }

// Topology returns the fabric's graph.
func (n *Network) Topology() *topology.Tree { return n.tree }

// Warnings lists the settings that work but probably do not do what was meant.
func (n *Network) Warnings() []string {
	var warnings []string
	c, lanes := &n.config, n.plan.ordinary
	if need := n.links.roundTripBytes(); n.flowControl == credits && n.laneBuffer < need {
		warnings = append(warnings, fmt.Sprintf("a lane's %v of buffer do not cover the round trip of its credits, "+
			"so even a lone message is slower than its ideal time: raise switch.buffer to %v", n.laneBuffer, need*(c.Switch.Buffer/n.laneBuffer)))
	}
	if _, line := c.LaneBuffers(); n.flowControl == credits && line < n.laneBuffer && line < n.links.roundTripBytes() {
		warnings = append(warnings, fmt.Sprintf("a queue of congesting traffic has %v, which do not cover the round trip of its credits, "+
			"so it can slow a flow more than the congestion does: raise switch.buffer, or lower isolation.queues", line))
	}
	if c.Rate.Control == "ib-cc" && n.links.fullWire < c.IBCC.PacketSize {
		warnings = append(warnings, fmt.Sprintf("every packet is under ibcc.packet_size=%v, so none is ever marked: lower it", c.IBCC.PacketSize))
	}
	if n.lane == nil && lanes > 1 {
		warnings = append(warnings, fmt.Sprintf("queues.scheme=single leaves all but one of the %d lanes and their buffers unused: "+
			"set another scheme", lanes))
	}
	if n.lane != nil && lanes == 1 {
		warnings = append(warnings, fmt.Sprintf("queues.scheme=%s has no effect with one lane: raise queues.count", c.Queues.Scheme))
	}
	return warnings
}

// Attach gives a host its program, before the run.
func (n *Network) Attach(host int, p Program) { n.nodes[host].host.program = p }
