package resolve

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// algorithms leaves out the names of [topology.Minimal].
var algorithms = map[string]topology.Algorithm{
	"updown": topology.UpDown, "table": topology.Table, "ecmp": topology.Multipath, "spray": topology.Multipath,
	"adaptive": topology.Adaptive, "port-groups": topology.Adaptive, "valiant": topology.Valiant, "ugal": topology.UGAL, "par": topology.PAR,
}

var detours = map[string]topology.Detour{"no-turnaround": topology.NoTurnaround, "three-hop": topology.Neighbour}

// Reorders reports whether the packets of one flow may take different paths.
func (c *Config) Reorders() bool {
	return algorithms[c.Routing.Algorithm] >= topology.Multipath && c.Routing.Algorithm != "ecmp"
}

func (c *Config) usualAlgorithm() string {
	switch t := &c.Topology; {
	case t.Routes != "":
		return "table"
	case slices.Contains(schema.Trees(), t.Kind):
		return "dmodk"
	case slices.Contains(schema.Grids(), t.Kind):
		return "dimension-order"
	case t.Kind == schema.File && (c.Queues.Scheme == "voqsw" || t.SL2VL != "" || c.Isolation.Scheme != "none"): // these need a single layer
		return "updown"
	}
	return "minimal"
}

func (c *Config) routingOptions() topology.Options {
	return topology.Options{
		Algorithm: algorithms[c.Routing.Algorithm], Tables: c.Topology.Routes, Detour: detours[c.Routing.Detour], Layers: c.Routing.Layers,
		Stage: c.Adaptive.Stage, Subset: c.Adaptive.Subset, IsolateAdapted: c.Adaptive.Isolate,
	}
}

func (c *Config) route(g *topology.Graph, earlier *Config) (err error) {
	r := &c.Routing
	schema.Derive(&r.Algorithm, c.usualAlgorithm())
	c.checkRouting(schema.FirstRefusal(&err))
	if err != nil {
		return err
	}
	// A cluster's tables come without layers, and a fabric that drops cannot deadlock.
	drops := c.Flow.Control == "none"
	if r.Algorithm == "table" || drops && !c.Adaptive.Isolate {
		schema.Derive(&r.Layers, 1)
	}
	if earlier != nil {
		options := c.routingOptions()
		_, needed := earlier.Routes.Layers()
		schema.Derive(&options.Layers, needed)
		if options == earlier.routingOptions() {
			r.Layers, c.Routes, c.LaneTables = options.Layers, earlier.Routes, earlier.LaneTables
			return nil
		}
	}
	var warnings []string
	c.Routes, warnings, err = topology.NewRouting(g, c.routingOptions())
	if err != nil && r.Algorithm == "table" {
		return fmt.Errorf("topology.routes: %w", err)
	} else if err != nil {
		return err
	}
	c.Warnings = append(c.Warnings, warnings...)
	var needed int
	r.Layers, needed = c.Routes.Layers()
	c.warn(r.Layers < needed && !drops && r.Algorithm != "table", "routing.layers=%d may deadlock, since %s routing needs %d here: "+
		"vef-fabric check looks for a cycle", r.Layers, r.Algorithm, needed)
	c.warn(r.Layers > needed && r.Algorithm != "table", "routing.layers=%d leaves lanes and their buffers unused, since %s routing needs %d here: "+
		"set it to auto", r.Layers, r.Algorithm, needed)
	c.warn(algorithms[r.Algorithm] == topology.Adaptive && g.Switches() > 1 && !c.adapts(), "routing.algorithm=%s finds no second port to choose: "+
		"check adaptive.stage, which counts the leaves as 1, and adaptive.subset, or use a fabric with more paths", r.Algorithm)
	c.warn(r.Bias != schema.UsualBias && r.Algorithm != "ugal" && r.Algorithm != "par", "routing.bias has no effect with routing.algorithm=%s: set it to ugal or par", r.Algorithm)
	c.warn(c.Topology.Routes != "" && r.Algorithm != "table", "topology.routes has no effect with routing.algorithm=%s: set it to table", r.Algorithm)
	if c.Topology.SL2VL == "" {
		return nil
	}
	c.LaneTables, warnings, err = g.ReadLaneTables(c.Topology.SL2VL)
	if err != nil {
		return fmt.Errorf("topology.sl2vl: %w", err)
	}
	c.Warnings = append(c.Warnings, warnings...)
	return nil
}

// A probe notes that a router had a choice.
type probe struct{ asked bool }

func (*probe) Draw(int) int { return 0 }
func (p *probe) Choose([]topology.Hop) int {
	p.asked = true
	return 0
}

// adapts reports whether some switch has a choice, towards one of a few hosts.
func (c *Config) adapts() bool {
	var p probe
	g, router := c.Routes.Graph(), c.Routes.NewRouter(&p)
	for dst := 0; dst < g.Hosts() && !p.asked; dst += g.Hosts()/64 + 1 {
		for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
			router.Next(node, 0, dst, &topology.Course{})
		}
	}
	return p.asked
}

func (c *Config) checkRouting(refuse schema.Report) {
	kind, name, a := c.Topology.Kind, c.Routing.Algorithm, &c.Adaptive
	algorithm, isTree := algorithms[name], slices.Contains(schema.Trees(), kind)
	unfit := func(bad bool, why, instead string) {
		refuse(bad, "routing.algorithm=%s %s, and this is topology.kind=%s: use %s", name, why, kind, instead)
	}
	unfit(name == "dmodk" && !isTree, "is for the built-in trees", "auto")
	unfit(name == "dimension-order" && !slices.Contains(schema.Grids(), kind), "is for grids", "auto")
	unfit(algorithm == topology.Adaptive && !isTree && !slices.Contains([]string{schema.Megafly, schema.KNS, schema.File}, kind),
		"chooses among the up ports of a tree", "ugal or par")
	unfit(algorithm >= topology.Valiant && isTree, "makes detours, which gain nothing in a tree", "adaptive or spray")
	unfit(name == "par" && (kind == schema.Megafly || kind == schema.KNS), "decides again at the second switch, which offers no detour here", "ugal")
	refuse(name == "table" && c.Topology.Routes == "", "routing.algorithm=table needs its tables: set topology.routes to their file or folder")

	detour := c.Routing.Detour
	refuse(detour != "any" && algorithm < topology.Valiant, "routing.detour=%s needs detours: set routing.algorithm to valiant, ugal or par", detour)
	refuse(detour == "three-hop" && kind != schema.SlimFly, "routing.detour=three-hop is for topology.kind=slim-fly: use no-turnaround")
	refuse(name != "adaptive" && (a.Threshold != 0 || a.Release != 0 || a.Isolate),
		"adaptive.threshold, adaptive.release and adaptive.isolate need routing.algorithm=adaptive: set it, or leave them out")
	refuse(algorithm != topology.Adaptive && (a.Stage != 0 || a.Subset != 1),
		"adaptive.stage and adaptive.subset need routing.algorithm=adaptive or port-groups: set it, or leave them out")
	refuse(a.Release > a.Threshold, "adaptive.release is %v, but must be at most adaptive.threshold=%v", a.Release, a.Threshold)
}
