package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/internal/shape"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func (c *Config) routingOptions() topology.Options {
	return topology.Options{
		Algorithm: c.chosen.algorithm.paths, Tables: c.Topology.Routes, Detour: c.chosen.detour,
		Layers: c.Routing.Layers,
		Stage:  c.Adaptive.Stage, Subset: c.Adaptive.Subset, IsolateAdapted: c.Adaptive.Isolate,
		KeepsRails: shape.JoinsAdapters.Rows[c.Topology.Adapters] || c.Host.Stripe.Threshold > 0,
	}
}

// route computes or reads the routes, derives routing.layers, and reads topology.sl2vl. If earlier is not nil and was
// routed with the same options, its routes are taken over.
func (c *Config) route(g *topology.Graph, earlier *Config) (err error) {
	c.checkRouting(schema.FirstRefusal(&err))
	if err != nil {
		return err
	}
	if gap := c.chosen.algorithm.gap; gap != 0 && c.Flowlet.Gap == config.AutoTime {
		c.Flowlet.Gap = gap
	}
	// A cluster's tables come without layers, and a fabric that drops cannot deadlock.
	fromTables, drops := c.chosen.algorithm.paths == topology.Table, !c.HasLosslessLinks()
	if fromTables || drops && !c.Adaptive.Isolate {
		schema.Derive(&c.Routing.Layers, 1)
	}
	if earlier != nil {
		options := c.routingOptions()
		schema.Derive(&options.Layers, earlier.NeededLayers())
		if options == earlier.routingOptions() {
			c.Routing.Layers, c.Routes, c.LaneTables = options.Layers, earlier.Routes, earlier.LaneTables
			c.Reroutes = earlier.Reroutes
			return nil
		}
	}
	var warnings []string
	c.Routes, warnings, err = topology.NewRouting(g, c.routingOptions())
	if err != nil && fromTables {
		return fmt.Errorf("topology.routes: %w", err)
	} else if err != nil {
		return err
	}
	if err := c.findReroutes(); err != nil {
		return err
	}
	schema.Derive(&c.Routing.Layers, c.NeededLayers())
	if layers, _ := c.Routes.Layers(); layers != c.Routing.Layers { // a later routing needs more than the first
		return c.route(g, nil)
	}
	c.Warnings = append(c.Warnings, warnings...)
	c.warnOfRouting(fromTables, drops)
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

func (c *Config) warnOfRouting(fromTables, drops bool) {
	name, algorithm := c.Routing.Algorithm, c.chosen.algorithm
	layers, needed := c.Routing.Layers, c.NeededLayers()
	c.warn(layers < needed && !drops && !fromTables, "routing.layers=%d may deadlock, "+
		"since %s routing needs %d here: vef-fabric check looks for a cycle", layers, name, needed)
	c.warn(layers > needed && !fromTables, "routing.layers=%d leaves lanes and their buffers unused, "+
		"since %s routing needs %d here: set it to auto", layers, name, needed)
	c.warn(algorithm.paths == topology.Adaptive && c.Routes.Graph().Switches() > 1 && !c.hasAdaptiveChoice(),
		"routing.algorithm=%s finds no second port to choose: check adaptive.stage, which counts the leaves as 1, "+
			"and adaptive.subset, or use a fabric with more paths", name)
	c.warn(c.Routing.Bias != schema.UsualBias && !algorithm.readsBias,
		"routing.bias has no effect with routing.algorithm=%s: set it to ugal or par", name)
	c.warn(c.Entropy.Values != schema.UsualEntropyValues && !algorithm.readsValues,
		"entropy.values has no effect with routing.algorithm=%s: set it to spray-mixed or one like it", name)
	c.warn(c.Flowlet.Gap != config.AutoTime && algorithm.gap == 0,
		"flowlet.gap has no effect with routing.algorithm=%s: set it to flowlet or flowlet-adaptive", name)
	c.warn(c.Topology.Routes != "" && !fromTables,
		"topology.routes has no effect with routing.algorithm=%s: set it to table", name)
}

// A choiceProbe is a [topology.Chooser] that records whether a router has asked it to choose.
type choiceProbe struct{ asked bool }

func (*choiceProbe) Draw(int) int { return 0 }
func (p *choiceProbe) Choose([]topology.Hop) int {
	p.asked = true
	return 0
}

// hasAdaptiveChoice reports whether some switch has ports to choose among. It tries a sample of up to 64 destinations.
func (c *Config) hasAdaptiveChoice() bool {
	var p choiceProbe
	g, router := c.Routes.Graph(), c.Routes.NewRouter(&p)
	for dst := 0; dst < g.Hosts() && !p.asked; dst += g.Hosts()/64 + 1 {
		for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
			router.Next(node, 0, dst, &topology.Course{})
		}
	}
	return p.asked
}

// checkRouting refuses an algorithm that does not suit the topology, and keys that need another algorithm.
func (c *Config) checkRouting(refuse schema.Report) {
	kind, algorithm, name := c.chosen.kind, c.chosen.algorithm, c.Routing.Algorithm
	adaptive := algorithm.paths == topology.Adaptive
	unfit := func(bad bool, why, instead string) {
		refuse(bad, "routing.algorithm=%s %s, and this is topology.kind=%s: use %s",
			name, why, c.Topology.Kind, instead)
	}
	unfit(algorithm.family != "" && kind.Routing != name, "is for "+algorithm.family, "auto")
	unfit(adaptive && !kind.HasUpPorts, "chooses among the up ports of a tree", "ugal or par")
	unfit(algorithm.detours && kind.IsTree, "makes detours, which gain nothing in a tree", "adaptive or spray")
	unfit(algorithm.paths == topology.PAR && kind.SecondSwitchHasNoHosts,
		"decides again at the second switch, which offers no detour here", "ugal")
	refuse(algorithm.paths == topology.Table && c.Topology.Routes == "",
		"routing.algorithm=table needs its tables: set topology.routes to their file or folder")

	refuse(c.Control.NeedsOnePath && algorithm.perPacket, "rate.control=%s compares each ACK's telemetry with "+
		"the last, which needs one path for each flow, and routing.algorithm=%s gives it several: set that to ecmp",
		c.Rate.Control, name)
	refuse(c.Entropy.Values&(c.Entropy.Values-1) != 0,
		"entropy.values is %d, but must be a power of two, such as 64", c.Entropy.Values)

	refuse(c.chosen.detour != topology.AnyDetour && !algorithm.detours,
		"routing.detour=%s needs detours: set routing.algorithm to valiant, ugal or par", c.Routing.Detour)
	suitable := slices.DeleteFunc(shape.Kinds.Names(), func(kindName string) bool {
		return !shape.Kinds.Rows[kindName].HasDiameterTwo
	})
	refuse(c.chosen.detour == topology.Neighbour && !kind.HasDiameterTwo,
		"routing.detour=three-hop is for topology.kind=%s: use no-turnaround", strings.Join(suitable, " or "))

	a := &c.Adaptive
	refuse(!algorithm.readsThreshold && (a.Threshold != 0 || a.Release != 0 || a.Isolate), "adaptive.threshold, "+
		"adaptive.release and adaptive.isolate need routing.algorithm=adaptive: set it, or leave them out")
	refuse(!adaptive && (a.Stage != 0 || a.Subset != 1),
		"adaptive.stage and adaptive.subset need routing.algorithm=adaptive or port-groups, or flowlet-adaptive: "+
			"set it, or leave them out")
	refuse(a.Release > a.Threshold,
		"adaptive.release is %v, but must be at most adaptive.threshold=%v", a.Release, a.Threshold)
}
