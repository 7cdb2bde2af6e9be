package config

import (
	"fmt"
	"math"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// Topology holds the shape of the fabric. Each kind uses some of the sizes, and the others must be zero. A size is
// auto while it is zero, except that a leaf-spine and an XGFT must be given theirs.
type Topology struct {
	Kind string // auto: "file" if Path is set, and otherwise "fat-tree"

	Hosts                        int     // of a single-switch
	Radix, Arity, Levels         int     // a fat-tree has Radix and a k-ary-n-tree Arity; both have Levels
	Oversubscription             float64 // of a fat-tree: a leaf's hosts divided by its up links
	RadixStep                    int     // of a fat-tree: a Radix that is auto becomes a multiple of it
	Leaves, Spines, HostsPerLeaf int     // of a leaf-spine, or of one group of a megafly
	Segments                     int     // of rails, which also have Radix, Levels, Oversubscription and HostsPerLeaf
	Children, Parents            []int   // of an xgft, by level; Parents starts with the 1 of the hosts

	Groups, SwitchesPerGroup, GlobalLinks int   // of a dragonfly; a megafly has Groups and GlobalLinks
	Q                                     int   // the odd prime of a slim-fly
	Dimensions                            []int // of a torus, mesh, hyperx or kns: the switches along each
	LineLevels                            int   // of a kns: the levels of the tree that joins each line
	HostsPerSwitch                        int   // of the grids, a dragonfly, a slim-fly, or a file of switches

	Planes int // the copies of a built-in topology, in each of which every host has a port; auto is 1

	Path          string // the file that holds the graph
	Adapters      string // "joined" if the ports of one machine in an InfiniBand dump form a host; auto is "separate"
	Routes, SL2VL string // the files of InfiniBand's forwarding tables and SL-to-VL tables

	FailedLinks    []string // each as NODE-NODE or NODE:PORT
	RandomFailures int      // how many more links between switches fail, drawn by the seed
}

const maxPlanes = 64

// settings lists the keys. Each name of topology.kind has a row in netmodel/internal/shape.
func (t *Topology) settings() []setting {
	const most = topology.MaxSwitchPorts
	count := func(name string, field *int, kinds ...string) setting {
		return integer("topology."+name, field, 1, most).orAuto().onlyFor(kinds...)
	}
	railsOr := func(kinds ...string) []string { return append(kinds, "rail-optimised", "rail-only") }
	return []setting{
		choice("topology.kind", &t.Kind, "single-switch", "fat-tree", "leaf-spine", "k-ary-n-tree", "xgft",
			"rail-optimised", "rail-only",
			"dragonfly", "megafly", "slim-fly", "torus", "mesh", "hyperx", "kns", schema.File).orAuto(),
		count("hosts", &t.Hosts, "single-switch"),
		integer("topology.radix", &t.Radix, 2, most).orAuto().onlyFor(railsOr("fat-tree")...),
		integer("topology.radix_step", &t.RadixStep, 2, most).orAuto().onlyFor("fat-tree"),
		count("arity", &t.Arity, "k-ary-n-tree"),
		integer("topology.levels", &t.Levels, 1, schema.MaxLevels).orAuto().
			onlyFor(railsOr("fat-tree", "k-ary-n-tree")...),
		factor("topology.oversubscription", &t.Oversubscription, 1, most).orAuto().onlyFor(railsOr("fat-tree")...),
		count("leaves", &t.Leaves, "leaf-spine", "megafly"),
		count("spines", &t.Spines, "leaf-spine", "megafly"),
		count("hosts_per_leaf", &t.HostsPerLeaf, railsOr("leaf-spine", "megafly")...),
		integer("topology.segments", &t.Segments, 1, topology.MaxHosts).orAuto().onlyFor(railsOr()...),
		sizeList("topology.children", &t.Children, 1, "xgft"),
		sizeList("topology.parents", &t.Parents, 1, "xgft"),
		integer("topology.groups", &t.Groups, 1, topology.MaxHosts).orAuto().onlyFor("dragonfly", "megafly"),
		count("switches_per_group", &t.SwitchesPerGroup, "dragonfly"),
		count("global_links", &t.GlobalLinks, "dragonfly", "megafly"),
		count("q", &t.Q, "slim-fly"),
		sizeList("topology.dimensions", &t.Dimensions, 1, schema.Grids()...),
		integer("topology.line_levels", &t.LineLevels, 1, schema.MaxLevels).orAuto().onlyFor("kns"),
		count("hosts_per_switch", &t.HostsPerSwitch, append(schema.Grids(), "dragonfly", "slim-fly", schema.File)...),
		integer("topology.planes", &t.Planes, 1, maxPlanes).orAuto(),
		text("topology.path", &t.Path).orAuto().onlyFor(schema.File),
		choice("topology.adapters", &t.Adapters, "separate", "joined").orAuto().onlyFor(schema.File),
		text("topology.routes", &t.Routes).or("none", "").orAuto(),
		text("topology.sl2vl", &t.SL2VL).or("none", "").orAuto(),
		several("topology.failed_links", &t.FailedLinks, text("", nil)),
		integer("topology.random_failures", &t.RandomFailures, 0, 1<<24),
	}
}

func (t *Topology) kind() string { return schema.Kind(t.Kind, t.Path) }

// TaperedRadixStep is where topology.radix_step=auto starts if the oversubscription is given. A leaf then has a
// multiple of four hosts, which the usual ratios of 1, 2 and 4 all divide.
const TaperedRadixStep = 8

// CanTaper reports whether a leaf with leafHosts hosts has a whole number of up links at the oversubscription.
func (t *Topology) CanTaper(leafHosts int) bool {
	hosts, ratio := float64(leafHosts), max(t.Oversubscription, 1)
	return math.Abs(math.Round(hosts/ratio)*ratio-hosts) < 1e-6
}

// String gives the kind and the sizes that are set, as in "fat-tree with topology.radix=8".
func (t Topology) String() string {
	var sizes []string
	for _, s := range t.settings() {
		if s.topologies() != nil && !s.isUnset() {
			sizes = append(sizes, fmt.Sprintf("%s=%v", s.key(), s.value()))
		}
	}
	return strings.TrimSuffix(t.kind()+" with "+strings.Join(sizes, ", "), " with ")
}
