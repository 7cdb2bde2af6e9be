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

	links    links
	route    routePolicy
	lane     lanePolicy // nil with a single queue
	lanes    int        // per link
	nodes    []node     // numbered as in the tree
	ports    []port     // node by node, so a host's port has the host's number
	measured measurements
	shards   []*shard
}

// New builds the fabric that c describes. A topology whose size c leaves open
// gets at least the given number of hosts.
func New(c config.Config, hosts int) (*Network, error) {
	c, err := c.Resolve(hosts)
	if err != nil {
		return nil, err
	}
	n := &Network{
		config: c, tree: buildTree(c.Topology), links: newLinks(&c), lanes: c.Queues.Count,
		route: routePolicies[c.Routing.Algorithm], lane: lanePolicies[c.Queues.Scheme],
	}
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
	c, lanes := &n.config, unit.Size(n.lanes)
	if need := n.links.roundTripBytes(); c.Switch.Buffer/lanes < need {
		warnings = append(warnings, fmt.Sprintf("a lane's %v of buffer do not cover the round trip of its credits, "+
			"so even a lone message is slower than its ideal time: raise switch.buffer to %v", c.Switch.Buffer/lanes, need*lanes))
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
