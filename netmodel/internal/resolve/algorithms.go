package resolve

import (
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// An algorithm is a value of routing.algorithm. The package topology finds its paths, and the engine chooses among
// them.
type algorithm struct {
	paths topology.Algorithm
	// family names, for a message, the only topologies that the algorithm is for: those whose [shape.Kind] gives it as
	// their Routing. It is empty if the algorithm needs no such structure.
	family string
	// multipath means that two hosts may have several paths, and perPacket that one flow may use several of them.
	multipath, perPacket bool
	// hearsACKs means that the sender chooses each packet's path by how the earlier ones have fared.
	hearsACKs bool
	// readsValues means that entropy.values applies. gap is the default of flowlet.gap, and 0 if that does not apply.
	readsValues bool
	gap         unit.Time
	// detours means that a path may go by way of an intermediate switch.
	detours bool
	// noPreferredPort means that a switch does not favour the minimal routing's port, even in an idle fabric.
	noPreferredPort bool
	// readsBias means that routing.bias applies, and readsThreshold that adaptive.threshold, release and isolate do.
	readsBias, readsThreshold bool
}

var algorithms = schema.Table[algorithm]{Key: "routing.algorithm", Rows: map[string]algorithm{
	"minimal":         {paths: topology.Minimal},
	"dmodk":           {paths: topology.Minimal, family: "the built-in trees"},
	"dimension-order": {paths: topology.Minimal, family: "grids"},
	"updown":          {paths: topology.UpDown},
	"table":           {paths: topology.Table},
	"ecmp":            {paths: topology.Multipath, multipath: true},
	"spray":           {paths: topology.Multipath, multipath: true, perPacket: true},
	"spray-oblivious": {paths: topology.Multipath, multipath: true, perPacket: true, readsValues: true},
	"spray-bitmap":    sprayByACKs,
	"spray-reps":      sprayByACKs,
	"spray-mixed":     sprayByACKs,
	"flowlet":         {paths: topology.Multipath, multipath: true, perPacket: true, gap: 100 * unit.Microsecond},
	"flowlet-adaptive": {
		paths: topology.Adaptive, multipath: true, perPacket: true, noPreferredPort: true, gap: 10 * unit.Microsecond,
	},
	"adaptive":    {paths: topology.Adaptive, multipath: true, perPacket: true, readsThreshold: true},
	"port-groups": {paths: topology.Adaptive, multipath: true, perPacket: true, noPreferredPort: true},
	"valiant":     {paths: topology.Valiant, multipath: true, perPacket: true, detours: true},
	"ugal":        {paths: topology.UGAL, multipath: true, perPacket: true, detours: true, readsBias: true},
	"par":         {paths: topology.PAR, multipath: true, perPacket: true, detours: true, readsBias: true},
}}

var sprayByACKs = algorithm{
	paths: topology.Multipath, multipath: true, perPacket: true, readsValues: true, hearsACKs: true,
}

var detours = schema.Table[topology.Detour]{Key: "routing.detour", Rows: map[string]topology.Detour{
	"any": topology.AnyDetour, "no-turnaround": topology.NoTurnaround, "three-hop": topology.Neighbour,
}}

// defaultAlgorithm returns what routing.algorithm=auto stands for.
func (c *Config) defaultAlgorithm() string {
	needsOneLayer := c.chosen.scheme.FillsLaneTables || c.Topology.SL2VL != "" || c.Isolation.Scheme != "none"
	switch preferred := c.Routing.Preferred; {
	case preferred != "" && algorithms.Rows[preferred].perPacket && c.Control.NeedsOnePath:
		return "ecmp"
	case preferred != "":
		return preferred
	case c.Topology.Routes != "":
		return "table"
	case c.chosen.kind.Routing != "":
		return c.chosen.kind.Routing
	case needsOneLayer: // the shortest paths of a searched graph may need several
		return "updown"
	}
	return "minimal"
}

// Reorders reports whether the packets of one flow may take different paths.
func (c *Config) Reorders() bool { return c.chosen.algorithm.perPacket }

// IsMultipath reports whether the routing may use more than one path between two hosts.
func (c *Config) IsMultipath() bool { return c.chosen.algorithm.multipath }

// PrefersMinimalPort reports whether an adaptive choice in an idle fabric takes the minimal routing's port.
func (c *Config) PrefersMinimalPort() bool { return !c.chosen.algorithm.noPreferredPort }
