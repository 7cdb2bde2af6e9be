package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/external"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file hands switches to an outside program before the run. It refuses what cannot work with one, and fits the
// links, credits, transport and ideal times to what the program declares.

// A Cosimulation is an outside program together with the switches that it simulates.
type Cosimulation struct {
	// External describes it, and Warnings lists what works but will probably surprise.
	External *model.External
	Warnings []string

	net      *Network
	session  *external.Session
	design   external.Design
	switches []*externalSwitch // by their numbers in the protocol
	// patience is how long, in simulated time, the program may sit on a packet or on credits; see external_watchdog.go.
	patience unit.Time

	held    map[int64]*heldPacket // the packets in its switches, by their numbers in the protocol
	packets int64                 // how many it has been given, and so the number of the next
	owed    unit.Size             // the credits that all inputs have yet to return
	next    unit.Time             // when it wants to run again without further input, or sim.Never
	fault   error                 // what has ended the run, or nil
}

// Cosimulate starts a program that takes the place of some switches. It may be called once, before [Network.Run], and
// ctx must last for the run. An [external.Fault] is the program's doing. The caller must close the result.
func (n *Network) Cosimulate(ctx context.Context, program external.Program) (*Cosimulation, error) {
	nodes, err := n.findSwitches(program.Switches)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(nodes, func(u *node) bool { return n.zoneOf(int(u.id)) != &n.zones[0] }); i >= 0 {
		return nil, fmt.Errorf("--external cannot simulate %s, which is a gateway or in a region: "+
			"list other switches in --external-switches", n.Topology().Name(int(nodes[i].id)))
	}
	needs := n.needsOf(nodes)
	if err := n.checkForExternal(needs); err != nil {
		return nil, err
	}
	x := &Cosimulation{net: n, held: map[int64]*heldPacket{}, next: sim.Never}
	x.session, err = external.Start(ctx, program)
	if err != nil {
		return nil, err
	}
	x.design, err = x.session.Greet(needs)
	if err == nil {
		err = x.checkDesign(needs)
	}
	if err != nil {
		x.Close()
		return nil, err
	}
	x.External = &model.External{Design: x.design}
	x.takeOver(nodes)
	x.fitTransport()
	x.fitIdealTimes()
	x.describeSwitches()
	n.cosimulation = x
	return x, nil
}

// Close ends the program, if it still runs, and whatever it has started.
func (x *Cosimulation) Close() { x.session.Close() }

// findSwitches returns the switches of a list, each once and in the order of their numbers.
func (n *Network) findSwitches(list string) (nodes []*node, err error) {
	g := n.Topology()
	if g.Switches() == 0 {
		return nil, fmt.Errorf("--external has nothing to simulate, since %s has no switch: leave it out",
			n.config.Topology.Path)
	}
	if list == "all" {
		list = fmt.Sprintf("0-%d", g.Switches()-1)
	}
	ids, err := resolve.FindSwitches(g, "--external-switches", list)
	if err != nil {
		return nil, err
	} else if len(ids) == 0 {
		return nil, errors.New("--external-switches is empty: write all, or a list such as switch[0-3,8]")
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		nodes = append(nodes, &n.nodes[id])
	}
	return nodes, nil
}

func (n *Network) needsOf(switches []*node) external.Needs {
	needs := external.Needs{
		Lanes: n.lanes, Buffer: n.zones[0].laneBuffer,
		Smallest: max(n.config.DataHeader(), 1), Largest: n.links.fullWire,
	}
	if n.plan.control >= 0 {
		needs.Smallest = min(needs.Smallest, n.links.controlWire)
		needs.Largest = max(needs.Largest, n.links.controlWire)
	}
	for _, u := range switches {
		needs.Ports = max(needs.Ports, len(u.ports))
		for i := range u.ports {
			needs.Rate = max(needs.Rate, u.ports[i].link.Rate)
		}
	}
	return needs
}

// checkForExternal refuses the mechanisms in which a switch has a part that the protocol cannot express.
func (n *Network) checkForExternal(needs external.Needs) (err error) {
	c, first := n.config, schema.FirstRefusal(&err)
	refuse := func(bad bool, setting, reason, remedy string) {
		first(bad, "%s cannot work with --external, since %s: %s", setting, reason, remedy)
	}
	refuse(n.flowControl != credits, "flow.control="+c.Flow.Control, "the protocol has neither pauses nor drops",
		"use a fabric with credits, such as --fabric infiniband")
	refuse(n.hierarchical, "switch.architecture=hierarchical", "its lanes share their credits",
		"set it to input-queued or voq")
	refuse(n.isolation.newSwitch != nil, "isolation.scheme="+c.Isolation.Scheme,
		"the protocol has no signals between switches", "set it to none")
	refuse(n.behaviour.Marking != cc.NoMarking, "rate.control="+c.Rate.Control,
		"an external switch marks no packets", "set it to none")
	refuse(n.telemetryHops > 0, "rate.control="+c.Rate.Control,
		"an external switch adds no telemetry", "set it to none")
	refuse(n.hasLinkEvents, "link.event", "the protocol has no link that changes",
		"use topology.failed_links or link.rates for the whole run")
	refuse(n.routing.choose != nil, "routing.algorithm="+c.Routing.Algorithm,
		"it chooses by the queues, which only the design knows", "use a routing that does not look at the load")
	refuse(n.dynamicVLs, "queues.scheme="+c.Queues.Scheme, "it binds lanes by the queues, which only the design knows",
		"use a scheme with fixed lanes, such as dbbm")
	refuse(n.linksSleep, "energy.idle="+c.Energy.Idle.String(), "the protocol cannot wake a link", "set it to none")
	refuse(needs.Rate == unit.Unlimited, "a link of unlimited rate", "no datapath can fill it",
		"give link.rate or link.rates a rate")
	return err
}

// checkDesign refuses a design that is too small for the fabric.
func (x *Cosimulation) checkDesign(needs external.Needs) (err error) {
	d, refuse := &x.design, schema.FirstRefusal(&err)
	refuse(d.Ports < needs.Ports, "the external switch %q has %d ports, but the fabric needs %d: "+
		"build it with more, or hand it smaller switches", d.Name, d.Ports, needs.Ports)
	refuse(d.Lanes < needs.Lanes, "the fabric needs %d lanes (queues.count, and those of classes, routing and ACKs), "+
		"but the external switch %q has %d: build it with more, or use fewer", needs.Lanes, d.Name, d.Lanes)
	refuse(d.Rate < needs.Rate, "the external switch %q serves links of up to %v, but one has %v: "+
		"lower link.rate or link.rates, or widen its datapath", d.Name, d.Rate, needs.Rate)
	refuse(d.Buffer < x.net.links.fullWire, "the external switch %q has %v for each lane, which cannot hold a packet "+
		"of %v: build it with more, or lower packet.mtu", d.Name, d.Buffer, x.net.links.fullWire)
	return err
}

// takeOver makes the nodes external, and gives the ports that lead to them the design's timing and credits.
func (x *Cosimulation) takeOver(nodes []*node) {
	n, d := x.net, &x.design
	var (
		timings   = map[*fabric.LinkTiming]*fabric.LinkTiming{}
		roundTrip unit.Size
		slowest   unit.Time
	)
	for _, u := range nodes {
		u.kind, u.external = externalNode, &externalSwitch{
			node: u, owner: x, number: len(x.switches),
			inputs: make([]externalInput, len(u.lanes)), outputs: make([]externalOutput, len(u.lanes)),
		}
		x.switches = append(x.switches, u.external)
		x.External.Switches = append(x.External.Switches, n.Topology().Name(int(u.id)))
		for i := range u.ports {
			o := &u.ports[i]
			upstream := &o.peer.ports[o.peerPort]
			if timings[upstream.link] == nil {
				timings[upstream.link] = upstream.link.ToExternal(d.Latency, d.StoreAndForward)
			}
			upstream.link = timings[upstream.link]
			roundTrip, slowest = max(roundTrip, upstream.link.CreditRoundTrip), max(slowest, upstream.link.FullTime)
			for lane := range n.plan.ordinary {
				o.peer.lanes[int(o.peerPort)*n.lanes+lane].credits = d.Buffer
			}
		}
	}
	x.patience = min(leastPatience+(d.Latency+slowest).Times(patientPassages), unit.MaxTime/4)
	n.links.maxBytesPerPS = math.Inf(1) // the program must hear of each credit at its own time
	x.findWarnings(roundTrip)
}

// findWarnings lists the settings that the design undercuts. roundTrip is the buffer that its slowest credits need.
func (x *Cosimulation) findWarnings(roundTrip unit.Size) {
	c, d := x.net.config, &x.design
	warn := func(bad bool, format string, args ...any) {
		if bad {
			x.Warnings = append(x.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(d.Buffer < roundTrip, "the external switch's %v for each lane do not cover the round trip of its credits, "+
		"so even a lone message is slower than its ideal time: build it with %v", d.Buffer, roundTrip)
	warn(c.ScheduledVLs() > 1 && c.QoS.Scheduler != "round-robin", "qos.scheduler=%s holds only at hosts and "+
		"built-in switches: an external one shares its links among the lanes as its design does", c.QoS.Scheduler)
}

// fitTransport renews the hosts' window and RTO, so that they cover a round trip through the design.
func (x *Cosimulation) fitTransport() {
	if n := x.net; n.transport != nil {
		n.config.AllowForExternalLatency(x.design.Latency)
		*n.transport = *newTransportRules(n.config, &n.mechanisms) // in place, since every host points to them
	}
}

// fitIdealTimes renews what ideal times take from the links. The paths of a tree stay alike only if each level is
// external as a whole or not at all.
func (x *Cosimulation) fitIdealTimes() {
	n, g := x.net, x.net.Topology()
	isExternalLevel := map[int]bool{}
	for _, sw := range x.switches {
		isExternalLevel[g.Level(int(sw.id))] = true
	}
	hasMixedLevel := false
	for id := g.Hosts(); id < len(n.nodes); id++ {
		hasMixedLevel = hasMixedLevel || n.nodes[id].kind != externalNode && isExternalLevel[g.Level(id)]
	}
	if hasMixedLevel {
		n.treePaths = nil
	} else if n.treePaths != nil {
		n.treePaths = n.findTreePaths()
	}
	d, quickest := &x.design, n.parts.QuickestLink()
	if len(x.switches) == g.Switches() {
		n.quickest = *quickest.ToExternal(d.Latency, d.StoreAndForward)
	} else {
		n.quickest = quickest.OrExternal(d.Latency, d.StoreAndForward)
	}
}

// describeSwitches tells the program of its switches and their ports.
func (x *Cosimulation) describeSwitches() {
	n := x.net
	if n.plan.control >= 0 {
		x.session.ControlLane(n.plan.control)
	}
	for _, sw := range x.switches {
		x.session.Switch(sw.number, len(sw.ports), x.External.Switches[sw.number])
		for i := range sw.ports {
			ahead := slices.Repeat([]int64{external.NoCredits}, n.lanes)
			for lane := 0; lane < n.plan.ordinary && !sw.ports[i].toHost; lane++ {
				ahead[lane] = int64(sw.lanes[i*n.lanes+lane].credits)
			}
			x.session.Port(sw.number, i, sw.ports[i].link.Rate, ahead)
		}
	}
}
