package topology

import "fmt"

// NoPort stands for a port where there is no route.
const NoPort = -1

// An Algorithm says which paths a [Routing] offers.
type Algorithm uint8

// The algorithms. Those from Multipath on leave their choices to a [Chooser].
const (
	// Minimal takes one path to each host: by D-mod-K in a tree, in dimension order in a grid, over one global link in
	// a dragonfly, and a shortest one in an irregular graph. It goes round failed links.
	Minimal Algorithm = iota
	// UpDown is up*/down* routing (Schroeder et al., 1991), which needs one layer in any graph.
	UpDown
	// Table follows the tables in [Options.Tables].
	Table
	// Multipath draws at random among the equal-cost ports, as ECMP and packet spraying do.
	Multipath
	// Adaptive lets the Chooser pick among the equal-cost ports.
	Adaptive
	// Valiant makes a detour by way of a random intermediate switch, or in a dragonfly a random group.
	Valiant
	// UGAL (universal globally adaptive load-balanced routing) chooses at the first switch between Minimal and a
	// detour.
	UGAL
	// PAR (progressive adaptive routing) is UGAL that chooses again at the second switch, if the packet has stayed
	// minimal.
	PAR
)

// A Detour says which intermediates Valiant, UGAL and PAR may draw.
type Detour uint8

// The detours. The last two are those of Yébenes et al. (2017) for Slim Fly.
const (
	AnyDetour    Detour = iota // any switch that has hosts
	NoTurnaround               // only one for which the path does not come back over a link
	Neighbour                  // only one a link away, so that a path through a Slim Fly has at most three links
)

// Options say how to route. The zero value is Minimal.
type Options struct {
	Algorithm Algorithm
	Tables    string // for Table: a file or a folder, as OpenSM, dump_fts or ibroute writes them
	Detour    Detour
	// Layers is how many layers of lanes there are, or 0 for as many as are needed. With fewer, the last layer stands
	// in for the missing ones, and the fabric may deadlock.
	Layers int

	// Stage, unless it is 0, is the only level of switches at which Adaptive chooses.
	Stage int
	// Subset, if it is n > 1, lets Adaptive choose only every nth equal-cost port, counting from Minimal's.
	Subset int
	// IsolateAdapted gives a packet that has left Minimal's port layers of its own, and no further choice.
	IsolateAdapted bool
	// KeepsRails sends a packet that left by a host's kth port to the kth port of its destination, as far as a best
	// path leads there. It has no effect on an algorithm that makes detours.
	KeepsRails bool
}

// paths are the minimal routes of a graph, and the layers that keep them free of deadlock. A regular topology is asked
// only about switches, unless it has separate rails or planes. The others also accept a host as node.
type paths interface {
	// port returns the usual port from a node towards host dst, or NoPort.
	port(node, dst int) int
	// equalCostPorts appends the usual port and all that are as good.
	equalCostPorts(ports []int, node, dst int) []int
	// layer returns the layer that a hop takes. The caller caps it at layers()-1.
	layer(h hop) int
	// layers returns how many layers the paths need.
	layers() int
	// longest returns a bound on the links between switches in a path.
	longest() int
}

// A hop is a step from the switch node, which was entered by port in, to the switch peer, on a minimal path to host
// dst.
type hop struct {
	node, in, peer, dst int
	underway            bool // it is not the first such step of its path
	layer               int  // the layer of the previous hop, or 0
}

// oneLayer is embedded in the paths that cannot deadlock in a single layer.
type oneLayer struct{}

func (oneLayer) layer(hop) int { return 0 }
func (oneLayer) layers() int   { return 1 }

// A Routing is the routes through a graph. It is safe for concurrent use.
//
// A link's lanes are divided into layers, or virtual networks, and each hop names the one to take.
// That keeps the routes free of deadlock, whichever lane of a layer a packet takes.
type Routing struct {
	graph   *Graph
	options Options
	paths   paths
	// byTarget is paths, if those are tables that have routes to several ports of a host, and otherwise nil.
	byTarget   *forwardingTables
	keepsRails bool // [Options.KeepsRails] has an effect

	firstLayer     [legs]int // by leg: where its layers start
	needed, layers int       // see [Routing.Layers]
	byGroups       bool      // a detour's first leg ends on entering the intermediate's group
	// skippedLayers is how many of a minimal path's layers a detour's first leg does without, since it ends early.
	skippedLayers int
	intermediates intermediates // empty unless the algorithm makes detours
	bounds        boundCache
	unreachable   *[2]int // a source and a destination between which there is no route, or nil
}

// NewRouting routes a graph, whose hosts need not all reach each other. The warnings say what
// was left out of the tables.
func NewRouting(g *Graph, o Options) (r *Routing, warnings []string, err error) {
	r = &Routing{graph: g, options: o, paths: g.regular}
	switch {
	case o.Algorithm == Table:
		r.paths, warnings, err = g.readTables(o.Tables)
	case g.regular == nil || o.Algorithm == UpDown || g.hasRegionOnTheWay() || g.failed > 0 && !g.canReroute():
		r.paths, err = search(g, o.Algorithm == UpDown)
	case g.failed > 0:
		r.paths, err = reroute(g)
	}
	if err != nil && o.Algorithm != Table {
		return nil, nil, fmt.Errorf("the fabric is too large to search for routes, "+
			"as a file, failed links, regions or up*/down* need: %w", err)
	} else if err != nil {
		return nil, nil, err
	}
	switch p := r.paths.(type) {
	case *forwardingTables:
		r.unreachable = p.unreachable
		if p.arrives != nil {
			r.byTarget = p
		}
	case *rerouted:
		r.unreachable = p.unreachable
	case *searched:
		r.unreachable = p.findUnreachable()
		r.keepsRails = o.KeepsRails && !r.detours() && g.HasMultihomedHosts()
	default:
		if g.hasSeparateRails() {
			r.unreachable = &[2]int{1, 0}
		}
	}
	if r.detours() {
		r.intermediates = newIntermediates(g)
	}
	r.planLayers()
	r.bounds = newBoundCache(r)
	return r, warnings, nil
}

// hasRegionOnTheWay reports whether a regular topology's own routes might lead through a region between hosts outside
// it. In a tree they pass no other leaf or pod, and a region of spines can only be meant to carry them.
func (g *Graph) hasRegionOnTheWay() bool {
	switch g.onePlane().(type) {
	case *tree, *railTree:
		return false
	}
	if !g.hasRegions {
		return false
	}
	var inside, outside bool // of the links between switches
	for _, e := range g.ends[g.firstPort[g.hosts]:] {
		if g.leadsToSwitch(e) {
			isInside := g.linkKinds[e.kind].Region > 0
			inside, outside = inside || isInside, outside || !isInside
		}
	}
	return inside && outside
}

func (r *Routing) detours() bool { return r.options.Algorithm >= Valiant }

// planLayers gives each leg of a path its own layers, above those of the legs before it. A packet thus never returns to
// an earlier leg's layers, and the legs cannot wait for each other in a cycle.
func (r *Routing) planLayers() {
	each := r.paths.layers()
	if r.options.Algorithm == PAR {
		r.firstLayer[toIntermediate] = 1
	}
	_, searches := r.paths.(*searched)
	if d, ok := r.graph.onePlane().(*dragonfly); ok && !searches {
		r.byGroups, r.skippedLayers = true, d.layers()-1
	}
	if r.options.Detour == Neighbour {
		r.skippedLayers = each - 1
	}
	if r.detours() {
		r.firstLayer[toHost] = r.firstLayer[toIntermediate] + each - r.skippedLayers
	}
	r.needed = r.firstLayer[toHost] + each
	if r.options.Algorithm == Adaptive && r.options.IsolateAdapted {
		r.firstLayer[adapted], r.needed = each, 2*each
	}
	r.layers = r.options.Layers
	if r.layers == 0 {
		r.layers = r.needed
	}
}

// Graph returns the graph that is routed.
func (r *Routing) Graph() *Graph { return r.graph }

// Layers returns how many layers there are, and how many suffice to keep the routes free of deadlock.
func (r *Routing) Layers() (count, needed int) { return r.layers, r.needed }

// Longest returns a bound on the links between switches in any path.
func (r *Routing) Longest() int {
	if r.detours() {
		return 2*r.paths.longest() + 1
	}
	return r.paths.longest()
}

// Port returns the usual port from a node towards host dst, or [NoPort]. Under Minimal, UpDown and Table that is the
// only port. Under the other algorithms it is the port that Minimal would take.
func (r *Routing) Port(node, dst int) int {
	if node < r.graph.hosts && r.isRegular() && r.unreachable == nil && r.graph.Ports(node) == 1 {
		return 0
	}
	return r.paths.port(node, dst)
}

// isRegular reports whether the paths are a regular topology's own, which they are not after a failure, under UpDown or
// from tables.
func (r *Routing) isRegular() bool { return r.paths == r.graph.regular }
