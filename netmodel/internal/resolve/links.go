package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// linkFacts are the extremes of a graph's links and switches, from which buffers, windows and timeouts are derived.
type linkFacts struct {
	regions                []regionLinks  // by topology.Link.Region
	gateways               []int          // the switches that have links in several regions, in order
	slowest, fastest       unit.Rate      // of any link
	slowestInUse           unit.Rate      // no route has a slower link; known once the graph is routed
	hostRate               unit.Rate      // of the fastest link of a host
	hostDelay, switchDelay unit.Time      // the longest delay of a host's link, and of a link between switches
	ports                  int            // the most that a switch has
	lose                   bool           // some link has an error rate from the start
	histories              []*LinkHistory // of the links that have events
}

// regionLinks are the linkFacts by which the buffers of one region, or of the rest of the fabric, are sized.
type regionLinks struct {
	kinds       []topology.Link // its distinct links, in no order
	latency     unit.Time       // the longest of any switch at the end of one
	hasSwitches bool            // some switch has all its links there, and so is no gateway
}

// buildGraph makes the topology for at least so many hosts, fails its links, and gives each its rate and delay.
func (c *Config) buildGraph(hosts int) (g *topology.Graph, err error) {
	need, err := c.needFor(hosts)
	if err != nil {
		return nil, err
	}
	g, c.Warnings, err = c.chosen.kind.Build(&c.Topology, need)
	if err != nil {
		return nil, err
	}
	for _, name := range c.Topology.FailedLinks {
		node, port, err := findLink(g, name)
		if err != nil {
			return nil, fmt.Errorf("topology.failed_links has %q, but %w: %s", name, err, howToNameALink)
		}
		g.Fail(node, port)
	}
	if n := c.Topology.RandomFailures; n > 0 {
		if err := g.FailAtRandom(n, c.Seed); err != nil {
			return nil, fmt.Errorf("topology.random_failures is %d, but %w: lower it", n, err)
		}
	}
	c.setLinks(g)
	if err := cmp.Or(c.assignRegions(g), c.applyHostTypes(g)); err != nil {
		return nil, err
	}
	c.findExtremes(g)
	l := &c.links
	if l.slowest < schema.MinRate || max(l.hostDelay, l.switchDelay) > schema.MaxDelay ||
		slices.ContainsFunc(l.regions, func(r regionLinks) bool { return r.latency > schema.MaxDelay }) {
		return nil, fmt.Errorf("%s has a link under %v, or a delay over %v: correct it",
			c.Topology.Path, schema.MinRate, schema.MaxDelay)
	}
	return g, c.findLinkHistories(g)
}

const howToNameALink = "write two nodes as in switch0-switch8, or a port as in switch0:5, " +
	"with the names that vef-fabric route prints"

// findLink returns the port that a name such as NODE:PORT stands for. NODE-NODE stands for the first link between those
// nodes that still works.
func findLink(g *topology.Graph, name string) (node, port int, err error) {
	err = errors.New("the fabric has no such nodes")
	for i, r := range name { // a node's name may hold - or : too, so try each as the separator
		if r != '-' && r != ':' {
			continue
		}
		node, rest := g.Find(strings.TrimSpace(name[:i])), strings.TrimSpace(name[i+1:])
		peer := g.Find(rest)
		if node < 0 || r == '-' && peer < 0 {
			continue
		}
		for port := range g.Ports(node) {
			to, _ := g.Peer(node, port)
			byPeer := r == '-' && to == peer && !g.Link(node, port).Failed
			byNumber := r == ':' && rest == strconv.Itoa(g.PortNumber(node, port))
			if byPeer || byNumber {
				return node, port, nil
			}
		}
		err = fmt.Errorf("%s has no such link that works", g.Name(node))
	}
	return 0, 0, err
}

// setLinks gives each link the rate of its level in link.rates, or else the rate in its file, or else link.rate. Delays
// have the same precedence.
func (c *Config) setLinks(g *topology.Graph) {
	link, levels := &c.Link, 0
	// A grid has no dimension for a side of 1, but the lists still have a place for it.
	places := []int{0} // by level of a grid
	for d, size := range c.Topology.Dimensions {
		if size > 1 {
			places = append(places, d+1)
		}
	}
	var rateUsed, delayUsed bool
	g.SetLinks(func(l topology.Link) topology.Link {
		place := l.Level
		if place < len(places) {
			place = places[place]
		}
		if n := len(link.Rates); n > 0 {
			l.Rate = link.Rates[min(place, n-1)]
		}
		if n := len(link.Delays); n > 0 {
			l.Delay = link.Delays[min(place, n-1)]
		}
		l.Rate, l.Delay = cmp.Or(l.Rate, link.Rate), cmp.Or(l.Delay, link.Delay)
		l.ErrorRate = cmp.Or(link.ErrorRate, l.ErrorRate)
		levels = max(levels, l.Level+1, len(c.Topology.Dimensions)+1)
		rateUsed, delayUsed = rateUsed || l.Rate == link.Rate, delayUsed || l.Delay == link.Delay
		return l
	})
	c.warn(max(len(link.Rates), len(link.Delays)) > levels,
		"link.rates or link.delays has more values than the fabric's %d levels of links", levels)
	// A value that some preset has was probably not the user's choice, and so gets no warning.
	for names := config.Presets(); len(names) > 0 && (!rateUsed || !delayUsed); names = names[1:] {
		preset, _ := config.Preset(names[0])
		rateUsed, delayUsed = rateUsed || link.Rate == preset.Link.Rate, delayUsed || link.Delay == preset.Link.Delay
	}
	c.warn(!rateUsed, "link.rate=%v has no effect, since every link has a rate of its own: "+
		"set link.rates to override them", link.Rate)
	c.warn(!delayUsed, "link.delay=%v has no effect, since every link has a delay of its own: "+
		"set link.delays to override them", link.Delay)
}

// findExtremes fills in c.links.
func (c *Config) findExtremes(g *topology.Graph) {
	facts, kinds := &c.links, map[topology.Link]bool{}
	facts.regions, facts.slowest = make([]regionLinks, len(c.Regions)+1), unit.Unlimited
	latencies := []unit.Time{c.Switch.Latency} // by region
	for _, r := range c.Regions {
		latencies = append(latencies, r.Latency)
	}
	if len(c.Regions) > 0 {
		facts.gateways = findGateways(g)
	}
	var last topology.Link
	for node := range g.Hosts() + g.Switches() {
		for port := range g.Ports(node) {
			l := g.Link(node, port)
			if l != last {
				kinds[l], last = true, l
			}
			if region := &facts.regions[l.Region]; node >= g.Hosts() {
				facts.ports = max(facts.ports, port+1)
				region.hasSwitches = region.hasSwitches || !c.IsGateway(node)
				region.latency = max(region.latency, latencyOr(latencies[l.Region], g, node))
			}
		}
	}
	for l := range kinds {
		facts.regions[l.Region].kinds = append(facts.regions[l.Region].kinds, l)
		facts.lose = facts.lose || l.ErrorRate > 0
		facts.slowest, facts.fastest = min(facts.slowest, l.Rate), max(facts.fastest, l.Rate)
		if l.Level == 0 {
			facts.hostRate, facts.hostDelay = max(facts.hostRate, l.Rate), max(facts.hostDelay, l.Delay)
		} else {
			facts.switchDelay = max(facts.switchDelay, l.Delay)
		}
	}
}

// SwitchLatency returns the latency of a switch: its file's, or else switch.latency.
func (c *Config) SwitchLatency(g *topology.Graph, node int) unit.Time {
	return latencyOr(c.Switch.Latency, g, node)
}

func latencyOr(usual unit.Time, g *topology.Graph, node int) unit.Time {
	if latency, given := g.Latency(node); given {
		return latency
	}
	return usual
}

// Rates returns the lowest and the highest rate of a link.
func (c *Config) Rates() (slowest, fastest unit.Rate) { return c.links.slowest, c.links.fastest }

// MostSwitchPorts returns how many ports the largest switch has.
func (c *Config) MostSwitchPorts() int { return c.links.ports }

// LinksLose reports whether some link has an error rate, or loses packets after an event.
func (c *Config) LinksLose() bool { return c.links.lose || c.eventsLosePackets() }
