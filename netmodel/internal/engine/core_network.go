package engine

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/queuing"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Network is a fabric that can be run once.
type Network struct {
	*fabric.Fabric
	parts fabric.Parts
	// These are copied from parts, to save a load on the packet path.
	config *resolve.Config
	queues *queuing.Scheme

	mechanisms
	packetRules
	route         treePolicy      // nil if the router must be asked
	mark          markPolicy      // nil if nothing is marked
	transport     *transportRules // nil if hosts have the plain adapter
	laneBuffer    unit.Size       // at an input, for an ordinary lane
	sharedBuffers sharedBuffers   // of hierarchical switches

	bareCosts, libraryCosts hostcost.Model

	// For ideal times:
	reorders  bool              // the packets of a flow may take different paths
	treePaths []treePaths       // nil unless it is a whole tree
	quickest  fabric.LinkTiming // of any other fabric that reorders

	nodes    []node // numbered as in the graph
	ports    []port // node by node
	measured measurements
	hops     *hopFilter // nil unless they are logged
	shards   []*shard
}

// packetRules is what every step of a packet needs to know.
type packetRules struct {
	links       wireRules
	lanes       int // per link
	plan        lanePlan
	flowControl flowControl
	// creditOnly means input buffers with credits and nothing more, for which the packet
	// path takes no turn towards the other mechanisms.
	creditOnly bool
	// treeFastPath likewise means a tree policy, one ordinary lane and no underruns.
	treeFastPath bool
	dynamicVLs   bool // lanes to destinations
	// scheduled means that each link has an arbiter: for several classes, or for the shared buffers of hierarchical switches.
	scheduled, hierarchical bool
	linksSleep              bool // links do
	logsHops                bool // hops
}

// New builds the fabric that c describes, ready to run. A topology whose size c
// leaves open gets at least the given number of hosts.
func New(c config.Config, hosts int) (*Network, error) {
	f, err := fabric.New(c, hosts)
	if err != nil {
		return nil, err
	}
	parts, g := fabric.PartsOf(f), f.Topology()
	r := parts.Config
	if src, dst, found := r.Routes.Unreachable(); found {
		return nil, fmt.Errorf("the fabric has no route from %s to %s: vef-fabric check, with the same settings, shows where routes end",
			g.Name(src), g.Name(dst))
	}
	n := &Network{Fabric: f, parts: parts, config: r, queues: parts.Queues, reorders: r.Reorders()}
	n.mechanisms, err = chooseMechanisms(r)
	if err != nil {
		return nil, err
	}
	n.mark, n.transport = markPolicyOf(r, &n.mechanisms), newTransportRules(r, &n.mechanisms)
	n.packetRules = n.newPacketRules()
	n.sharedBuffers = newSharedBuffers(r)
	n.bareCosts, n.libraryCosts = hostcost.New(&r.Config, false), hostcost.New(&r.Config, true)
	n.laneBuffer, _ = r.LaneBuffers()
	if err := n.buildNodes(); err != nil {
		return nil, err
	}
	if _, isTree := g.TreeSwitch(g.Hosts()); isTree && !n.routing.followsTables {
		n.route, n.treePaths = n.routing.tree, n.findTreePaths()
	} else if n.reorders {
		n.quickest = parts.QuickestLink()
	}
	n.treeFastPath = n.route != nil && n.plan.ordinary == 1 && !n.links.underruns && !n.dynamicVLs
	if err := n.checkFilters(); err != nil {
		return nil, err
	}
	return n, nil
}

// newPacketRules leaves treeFastPath unset, which depends on the routing.
func (n *Network) newPacketRules() packetRules {
	c := n.config
	r := packetRules{
		links: newWireRules(c, &n.mechanisms, n.parts.LeastDelay()), plan: newLanePlan(c, &n.mechanisms),
		flowControl: n.linkFlow, dynamicVLs: c.LendsLanes(),
		hierarchical: n.architecture.kind == hierarchicalNode, linksSleep: c.Energy.Idle != config.Off,
	}
	r.lanes = r.plan.count()
	r.scheduled = r.hierarchical || c.ScheduledVLs() > 1
	r.creditOnly = n.transport == nil && r.flowControl == credits && n.architecture.kind == inputQueuedNode &&
		!r.scheduled && !r.linksSleep
	return r
}

// checkFilters refuses a list of ports or hosts to observe that names one which the fabric lacks.
func (n *Network) checkFilters() error {
	r, g := n.config, n.Topology()
	for _, list := range []struct {
		key, what string
		numbers   []int
		count     int
	}{
		{"series.ports", "port", r.Series.Ports, len(n.ports)}, {"packets.ports", "port", r.Packets.Ports, len(n.ports)},
		{"packets.hosts", "host", r.Packets.Hosts, g.Hosts()},
	} {
		if len(list.numbers) > 0 && slices.Max(list.numbers) >= list.count {
			return fmt.Errorf("%s lists %s %d, but the fabric has %[2]ss 0 to %[4]d: take the numbers from the ports table",
				list.key, list.what, slices.Max(list.numbers), list.count-1)
		}
	}
	return nil
}

// Attach gives a host its program, before the run.
func (n *Network) Attach(host int, p Program) { n.nodes[host].host.program = p }
