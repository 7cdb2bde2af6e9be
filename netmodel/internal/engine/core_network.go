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

	packetRules
	route         treePolicy // nil if the router must be asked
	choose        choosePolicy
	drop          dropPolicy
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

type flowControl uint8

const (
	credits flowControl = iota
	pfc
	noFlowControl
)

var flowControls = map[string]flowControl{"credit": credits, "pfc": pfc, "none": noFlowControl}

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
	n := &Network{
		Fabric: f, parts: parts, config: r, queues: parts.Queues,
		choose: choosePolicies[r.Routing.Algorithm], drop: dropPolicies[r.Drop.Policy], mark: markPolicyOf(&r.Config),
		transport: newTransportRules(r), reorders: r.Reorders(),
		packetRules: packetRules{links: newLinks(r, parts.LeastDelay()), plan: newLanePlan(r), flowControl: flowControls[r.Flow.Control], dynamicVLs: r.LendsLanes()},
	}
	n.hierarchical, n.linksSleep, n.sharedBuffers = r.IsHierarchical(), r.Energy.Idle != config.Off, newSharedBuffers(r)
	n.scheduled = n.hierarchical || r.ScheduledVLs() > 1
	n.lanes = n.plan.count()
	n.bareCosts, n.libraryCosts = hostcost.New(&r.Config, false), hostcost.New(&r.Config, true)
	n.creditOnly = n.transport == nil && n.flowControl == credits && r.Switch.Architecture != "output-queued" && !n.scheduled && !n.linksSleep
	n.laneBuffer, _ = r.LaneBuffers()
	if err := n.buildNodes(); err != nil {
		return nil, err
	}
	if _, isTree := g.TreeSwitch(g.Hosts()); isTree && r.Routing.Algorithm != "table" {
		n.route, n.treePaths = treePolicies[r.Routing.Algorithm], n.findTreePaths()
	} else if n.reorders {
		n.quickest = parts.QuickestLink()
	}
	n.treeFastPath = n.route != nil && n.plan.ordinary == 1 && !n.links.underruns && !n.dynamicVLs
	for _, list := range []struct {
		key, what string
		numbers   []int
		count     int
	}{
		{"series.ports", "port", r.Series.Ports, len(n.ports)}, {"packets.ports", "port", r.Packets.Ports, len(n.ports)},
		{"packets.hosts", "host", r.Packets.Hosts, g.Hosts()},
	} {
		if len(list.numbers) > 0 && slices.Max(list.numbers) >= list.count {
			return nil, fmt.Errorf("%s lists %s %d, but the fabric has %[2]ss 0 to %[4]d: take the numbers from the ports table",
				list.key, list.what, slices.Max(list.numbers), list.count-1)
		}
	}
	return n, nil
}

// Attach gives a host its program, before the run.
func (n *Network) Attach(host int, p Program) { n.nodes[host].host.program = p }
