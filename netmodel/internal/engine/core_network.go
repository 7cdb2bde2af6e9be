package engine

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/queuing"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file builds a Network from a configuration, and holds the rules that its handlers read.

// A Network is a fabric together with the state of one run. Build it with New, give hosts their programs with
// [Network.Attach], and call [Network.Run] once.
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
	transport     *transportRules // nil if hosts have the basic NIC
	zones         []zoneRules     // see core_zones.go
	sharedBuffers sharedBuffers   // of hierarchical switches

	// The hosts' costs for a message without and with model.Message.Library.
	bareCosts, libraryCosts hostcost.Model

	supervisor   Supervisor    // nil for none
	cosimulation *Cosimulation // nil without external switches

	connected      bool              // every host can send to every other
	reorders       bool              // the packets of a flow may take different paths
	switchesChoose bool              // adds that the switches choose for each packet, and not its hash
	treePaths      []treePaths       // for ideal times; nil unless the fabric is a whole tree
	treePlaces     []int32           // see topology.Graph.TreePlaces
	quickest       fabric.LinkTiming // for ideal times in any other fabric that reorders: a bound on all links
	quickestTrees  quickestTrees     // for ideal times where hosts have several ports

	fabricState
	measured measurements
	hops     *hopFilter // nil unless hops are logged
	shards   []*shard   // nil until the run starts
	shardOf  []int32    // by node: the index of its shard
}

// fabricState holds the state of all nodes, in arrays that can be reached without reading a node.
type fabricState struct {
	nodes     []node  // numbered as in the topology, with the hosts first
	allHosts  []Host  // numbered likewise
	hosts     uint32  // how many hosts there are
	hostPorts int32   // how many ports they have
	firstPort []int32 // by node: the ID of its first port
	ports     []port  // indexed by port ID, node by node
	allLanes  []lane  // port by port

	// These are indexed by port ID, and nil in a creditOnly fabric. They lie apart from the portExtra, since PFC needs
	// them often.
	newIncidents []model.Incidents // since the last collect
	lastSignalAt []unit.Time       // when the port's last signal will have left
}

// inHost reports whether a port is a host's own.
func (f *fabricState) inHost(o *port) bool { return o.id < f.hostPorts }

// packetRules holds what every step of a packet needs to know. It does not change during the run.
type packetRules struct {
	links       wireRules
	lanes       int // how many lanes each link has
	plan        lanePlan
	flowControl flowControl // outside any region; the general handlers ask each zone
	// creditOnly means input-queued switches with credits, the basic NIC, and no other mechanism. The packet path then
	// skips the tests for all the others, and ports have no portExtra.
	creditOnly bool
	// treeFastPath means a treePolicy, one ordinary lane, no underruns, no regions, no link events and no log of
	// hops. A packet is then routed without routeInGeneral.
	treeFastPath bool
	routeBits    uint8 // the bits for each output in a route
	routeMask    route // the lowest routeBits bits
	shortcutRules
	xoff, ecnMin unit.Size // copies of the keys pfc.xoff and ecn.min, for the shortcuts
	controlBurst uint8     // drop.header_burst
	entropyBits  uint32    // the bits of a packet's flowHash that its entropy value can change
	// telemetryHops is how many switches' records a packet has room for, or 0 without telemetry.
	telemetryHops int

	dynamicVLs bool // lanes are bound to destinations on demand; see switch_voqnet.go
	// scheduled means that each link has an arbiter, because there are several classes or the switches are
	// hierarchical.
	scheduled, hierarchical bool
	hasRegions              bool // links differ in their flow control and header; see switch_gateway.go
	marksECN                bool // switches mark packets as they leave
	linksSleep              bool // idle links enter low-power mode
	logsHops                bool // Options.Hops is set
	hasLinkEvents           bool // see core_linkevents.go
	// startsSpecially means linksSleep, hasLinkEvents or telemetry, each of which sees every packet before it starts.
	startsSpecially bool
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
	n := &Network{
		Fabric: f, parts: parts, config: r, queues: parts.Queues, reorders: r.Reorders(), connected: f.IsConnected(),
	}
	n.mechanisms, err = chooseMechanisms(r)
	if err != nil {
		return nil, err
	}
	n.switchesChoose = n.reorders && n.routing.entropy == nil
	n.zones, err = newZoneRules(r)
	if err != nil {
		return nil, err
	}
	n.mark, n.transport = markPolicyOf(r, &n.mechanisms), newTransportRules(r, &n.mechanisms)
	n.packetRules = n.newPacketRules()
	n.sharedBuffers = newSharedBuffers(r)
	n.bareCosts, n.libraryCosts = hostcost.New(&r.Config, false), hostcost.New(&r.Config, true)
	if err := n.buildNodes(); err != nil {
		return nil, err
	}
	if _, isTree := g.TreeSwitch(g.Hosts()); isTree && !n.routing.followsTables {
		n.treePlaces = g.TreePlaces()
		n.route = n.routing.tree.byPlace(n.treePlaces)
		if !n.hasRegions { // regions make the paths of one level differ in their times
			n.treePaths = n.findTreePaths()
		}
	}
	if n.treePaths == nil && n.reorders {
		n.quickest = parts.QuickestLink()
	}
	if g.HasMultihomedHosts() {
		n.quickestTrees = make(quickestTrees, g.Switches())
	}
	n.treeFastPath = n.route != nil && n.plan.ordinary == 1 && !n.links.underruns && !n.dynamicVLs && !n.hasRegions &&
		!n.hasLinkEvents
	n.routeBits = uint8(max(bits.Len(uint(n.config.MostSwitchPorts()-1)), 1))
	n.routeMask = 1<<n.routeBits - 1
	n.xoff, n.ecnMin = r.PFC.XOff, r.ECN.Min
	if err := n.checkFilters(); err != nil {
		return nil, err
	}
	return n, nil
}

// newPacketRules derives the packet path's rules, but for its shortcuts, which depend on the routing.
func (n *Network) newPacketRules() packetRules {
	c := n.config
	r := packetRules{
		links: newWireRules(n.parts, &n.mechanisms), plan: newLanePlan(c, &n.mechanisms),
		flowControl: n.zones[0].flow, dynamicVLs: c.LendsLanes(), hasRegions: len(c.Regions) > 0,
		hierarchical: n.zones[0].switches.kind == hierarchicalNode, linksSleep: c.Energy.Idle != config.Off,
	}
	r.controlBurst, r.hasLinkEvents = uint8(c.Drop.HeaderBurst), len(c.Link.Events) > 0
	if n.routing.entropy != nil {
		r.entropyBits = entropy.Mask
	}
	if c.Control.Telemetry != nil {
		for _, routes := range c.Reroutes.Routings {
			r.telemetryHops = max(r.telemetryHops, routes.Longest()+1)
		}
	}
	r.startsSpecially = r.linksSleep || r.hasLinkEvents || r.telemetryHops > 0
	r.lanes = r.plan.count()
	r.marksECN = n.behaviour.Marking == cc.ECNMarking
	r.scheduled = r.hierarchical || c.ScheduledVLs() > 1
	r.creditOnly = n.transport == nil && r.flowControl == credits && n.zones[0].switches.kind == inputQueuedNode &&
		!r.scheduled && !r.startsSpecially && !r.hasRegions
	return r
}

// checkFilters refuses a list of ports or hosts to observe if it names one that the fabric lacks.
func (n *Network) checkFilters() error {
	r, g := n.config, n.Topology()
	for _, list := range []struct {
		key, what string
		numbers   []int
		count     int
	}{
		{"series.ports", "port", r.Series.Ports, len(n.ports)},
		{"packets.ports", "port", r.Packets.Ports, len(n.ports)},
		{"packets.hosts", "host", r.Packets.Hosts, g.Hosts()},
	} {
		if len(list.numbers) > 0 && slices.Max(list.numbers) >= list.count {
			return fmt.Errorf("%s lists %s %d, but the fabric has %[2]ss 0 to %[4]d: "+
				"take the numbers from the ports table", list.key, list.what, slices.Max(list.numbers), list.count-1)
		}
	}
	return nil
}

// Attach gives a host its program. It must be called before the run. A host without a program only receives.
func (n *Network) Attach(host int, p Program) { n.nodes[host].host.program = p }
