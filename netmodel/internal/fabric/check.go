package fabric

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/cycle"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// Findings are what [Fabric.Check] found. A route is a pair of hosts. Where chance picks among paths, each path counts
// with its share of the route, and adaptive choices count as in an idle fabric. The search for a cycle covers every
// path.
type Findings struct {
	// Complete is false if only some of the destinations, or of the random choices, were followed.
	Complete     bool `json:"complete"`
	Destinations int  `json:"destinations_checked"` // how many were followed
	// Unreachable counts the routes that end before their destination, and Looping those that never end.
	Unreachable Fault `json:"unreachable"`
	Looping     Fault `json:"looping"`
	// WithinDomain counts the routes that use only the scale-up network, and are in no other count. Relayed counts
	// those that cross it to a host which the fabric joins to their destination.
	WithinDomain int `json:"within_domain,omitempty"`
	Relayed      int `json:"relayed,omitempty"`
	// Cycle is a cycle in the channel dependency graph, through which a lossless fabric can deadlock, or empty.
	Cycle []model.Channel `json:"cycle"`
	// PathLengths holds the routes by how many switches they cross.
	PathLengths map[int]float64 `json:"path_lengths"`
	// RoutesPerLink covers the links between switches that work, each direction apart.
	RoutesPerLink []LevelLoad `json:"routes_per_link"`
}

// A Fault counts the routes that have some fault, and names the hosts of one of them.
type Fault struct {
	Routes float64 `json:"routes"`
	Src    string  `json:"src,omitempty"`
	Dst    string  `json:"dst,omitempty"`
	// Cause says why that route fails, and the remedy.
	Cause string `json:"cause,omitempty"`
}

// A LevelLoad says how many routes cross the links of one level. Ports counts each direction of a link, Min, Mean and
// Max are in routes for each port, and Busiest names a link that has Max.
type LevelLoad struct {
	Level   int     `json:"level"`
	Ports   int     `json:"ports"`
	Min     float64 `json:"min"`
	Mean    float64 `json:"mean"`
	Max     float64 `json:"max"`
	Busiest string  `json:"busiest"`
}

const (
	// quickSteps is the number of routing steps after which a quick check takes no further destination. They take a
	// few seconds.
	quickSteps = 1 << 25
	// waitSteps is how many steps recording a new dependency counts as.
	waitSteps = 32
)

// Check follows the routes between all hosts, and looks for routes that do not arrive and for a cycle that could
// deadlock. Unless all is set, it settles for a random sample of a large fabric's destinations. Its only error is that
// of ctx.
func (f *Fabric) Check(ctx context.Context, all bool) (*Findings, error) {
	g := f.Topology()
	c := &checker{
		Fabric: f, findings: &Findings{Complete: true, Cycle: []model.Channel{}, PathLengths: map[int]float64{}},
		routes: make([]float64, f.parts.FirstPort[len(f.parts.FirstPort)-1]),
		index:  map[packetState]int{}, waits: map[[2]ChannelID]struct{}{},
	}
	c.chooser.random = rand.New(rand.NewPCG(uint64(f.parts.Config.Seed), 0))
	c.router = f.Routing().NewRouter(&c.chooser)
	c.maxDraws = max(quickSteps/32/g.Hosts(), 2)
	if all {
		c.maxDraws = topology.MaxHosts
	}
	for _, dst := range c.chooser.random.Perm(g.Hosts()) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if c.steps+waitSteps*len(c.waits) > quickSteps && !all {
			c.findings.Complete = false
			break
		}
		c.followAll(dst)
		c.findings.Destinations++
	}
	next := map[ChannelID][]ChannelID{}
	for wait := range c.waits {
		next[wait[0]] = append(next[wait[0]], wait[1])
	}
	for _, awaited := range next {
		slices.Sort(awaited)
	}
	for _, channel := range cycle.Find(next) {
		c.findings.Cycle = append(c.findings.Cycle, f.parts.Channel(channel))
	}
	c.findings.RoutesPerLink = c.levelLoads()
	return c.findings, nil
}

// A checker advances the routes from all sources to one destination a hop at a time. It merges the routes that reach
// the same state, which keeps the work near the size of the graph.
type checker struct {
	*Fabric
	findings *Findings
	router   *topology.Router
	chooser  scriptedChooser
	maxDraws int // the most outcomes of a random draw that are tried at one hop
	steps    int // calls of the router so far

	routes []float64                 // by port ID: the routes that leave by it
	waits  map[[2]ChannelID]struct{} // the channel dependency graph: a packet in the first may wait for the second

	next     []routeBundle       // the routes after the current hop
	index    map[packetState]int // where each state is in next
	nextHops []nextHop           // scratch of nextHopsAt
}

// A packetState is everything but the destination that decides a packet's further path and lanes.
type packetState struct {
	node, in int32
	channel  ChannelID // by which it came, or -1 for a host's channel, which can be in no cycle
	course   topology.Course
}

// A routeBundle is the routes that are in one state.
type routeBundle struct {
	packetState
	routes float64 // how many; 0 for a path that is followed only for its dependencies
	src    int     // the source of one of them, to name in a fault
}

// followAll follows the routes from every other host to dst.
func (c *checker) followAll(dst int) {
	g := c.Topology()
	var now []routeBundle
	// The VLs are alike and share no lane, so one stands for all, unless the fabric's own tables give the lanes.
	vls := 1
	if c.parts.Config.LaneTables != nil {
		vls = c.parts.Config.VLs()
	}
	for src := range g.Hosts() {
		entry := c.entryOf(src, dst)
		switch entry {
		case src:
		case dst:
			c.findings.WithinDomain++
		default:
			c.findings.Relayed++
		}
		for vl := 0; vl < vls && entry != dst; vl++ {
			start := packetState{node: int32(entry), channel: -1, course: c.parts.Queues.Start(entry, dst, vl)}
			routes := float64(1 - min(vl, 1)) // a pair of hosts counts only in its first VL
			now = append(now, routeBundle{start, routes, src})
		}
	}
	for switches := 0; len(now) > 0; switches++ {
		clear(c.index)
		for _, t := range now {
			if switches > 2*g.Switches()+2 { // more than the two legs of a detour can take
				c.fault(&c.findings.Looping, t, dst)
				continue
			}
			for _, o := range c.nextHopsAt(t.packetState, dst) {
				c.move(routeBundle{t.packetState, t.routes * o.share, t.src}, o, dst, switches)
			}
		}
		now, c.next = c.next, now[:0]
	}
}

func (c *checker) fault(f *Fault, t routeBundle, dst int) {
	f.Routes += t.routes
	if f.Src == "" {
		f.Src, f.Dst = c.Topology().Name(t.src), c.Topology().Name(dst)
		f.Cause = c.causeOfFault(t.src, dst)
	}
}

// move takes a bundle, which has crossed the given number of switches, over one link.
func (c *checker) move(t routeBundle, o nextHop, dst, switches int) {
	g, node := c.Topology(), int(t.node)
	peer, peerPort := -1, 0
	if o.Port != topology.NoPort {
		peer, peerPort = g.Peer(node, o.Port)
	}
	switch {
	case peer == dst && t.routes > 0:
		c.findings.PathLengths[switches] += t.routes
	case peer == dst:
	case peer < g.Hosts():
		c.fault(&c.findings.Unreachable, t, dst)
	case node < g.Hosts():
		c.next = append(c.next, routeBundle{packetState{int32(peer), int32(peerPort), -1, o.course}, t.routes, t.src})
	default:
		port := c.parts.FirstPort[node] + int32(o.Port)
		to := packetState{int32(peer), int32(peerPort), ChannelOf(port, c.laneAt(node, int(t.in), o, dst)), o.course}
		c.routes[port] += t.routes
		// A lossy link waits for no room, and so breaks a cycle. A fabric of only such links is checked as if it were
		// lossless, to tell what flow control would risk.
		ahead, _ := c.parts.Config.ZoneAt(peer, peerPort)
		if t.channel >= 0 && (ahead.Flow.Control != "none" || !c.HasLosslessLinks()) {
			c.waits[[2]ChannelID{t.channel, to.channel}] = struct{}{}
		}
		if i, met := c.index[to]; met {
			c.next[i].routes += t.routes
		} else {
			c.index[to], c.next = len(c.next), append(c.next, routeBundle{to, t.routes, t.src})
		}
	}
}

// laneAt returns the lane of a hop. Where lanes are bound on demand, the first lane of the layer stands for all.
func (f *Fabric) laneAt(node, in int, o nextHop, dst int) uint8 {
	lane, _ := f.parts.Queues.Layer(o.Layer, o.course)
	if !f.parts.Config.LendsLanes() {
		lane = f.parts.Queues.Lane(node, in, o.Hop, dst, o.course)
	}
	return uint8(lane)
}

// A nextHop is one way to leave a node, with the course after it and the share of packets that take it in an idle
// fabric.
type nextHop struct {
	topology.Hop
	course topology.Course
	share  float64
}

// A scriptedChooser is a [topology.Chooser] that gives the answers it is told to, and records how many answers there
// could have been.
type scriptedChooser struct {
	random         *rand.Rand
	draw, choice   int  // the answers to give
	draws, choices int  // the possible answers, or 0 if the router has not asked
	redrawn        bool // the router refused the draw and asked again
}

// Draw gives the scripted answer the first time. A second call means that the router has refused that answer.
func (o *scriptedChooser) Draw(n int) int {
	o.redrawn = o.draws > 0
	if o.redrawn {
		return o.random.IntN(n)
	}
	o.draws = n
	return o.draw % n
}

func (o *scriptedChooser) Choose(hops []topology.Hop) int {
	o.choices = len(hops)
	return o.choice % len(hops)
}

// nextHopsAt tries every answer to the router's questions, or a sample of the draws if they exceed maxDraws. The result
// is valid until the next call.
func (c *checker) nextHopsAt(p packetState, dst int) []nextHop {
	o, even := &c.chooser, !c.parts.Config.PrefersMinimalPort()
	c.nextHops = c.nextHops[:0]
	var last nextHop
	var total float64
	for draw, draws := 0, 1; draw < draws; draw++ {
		o.draw = draw
		if o.draws > c.maxDraws && draw > 0 {
			o.draw, c.findings.Complete = o.random.IntN(o.draws), false
		}
		for choice, choices := 0, 1; choice < choices; choice++ {
			o.choice, o.draws, o.choices, o.redrawn = choice, 0, 0, false
			last = nextHop{course: p.course}
			last.Hop = c.router.Next(int(p.node), int(p.in), dst, &last.course)
			c.steps++
			if choice == 0 || even {
				last.share = 1
			}
			draws = min(o.draws, c.maxDraws)
			if !o.redrawn {
				c.nextHops, choices, total = append(c.nextHops, last), o.choices, total+last.share
			}
		}
	}
	if total == 0 {
		c.nextHops, total = append(c.nextHops, last), 1
	}
	for i := range c.nextHops {
		c.nextHops[i].share /= total
	}
	return c.nextHops
}

// levelLoads sums up the routes on the working links between switches, by level.
func (c *checker) levelLoads() []LevelLoad {
	g, levels := c.Topology(), map[int]LevelLoad{}
	for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
		for port := range g.Ports(node) {
			link, id := g.Link(node, port), c.parts.FirstPort[node]+int32(port)
			if link.Level == 0 || link.Failed {
				continue
			}
			l, routes := levels[link.Level], c.routes[id]
			if l.Ports == 0 || routes < l.Min {
				l.Min = routes
			}
			if l.Ports == 0 || routes > l.Max {
				l.Max, l.Busiest = routes, c.parts.Channel(ChannelOf(id, 0)).Link()
			}
			l.Level, l.Ports, l.Mean = link.Level, l.Ports+1, l.Mean+routes
			levels[link.Level] = l
		}
	}
	loads := slices.AppendSeq([]LevelLoad{}, maps.Values(levels))
	for i := range loads {
		loads[i].Mean /= float64(loads[i].Ports)
	}
	slices.SortFunc(loads, func(a, b LevelLoad) int { return cmp.Compare(a.Level, b.Level) })
	return loads
}
