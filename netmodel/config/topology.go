package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// Topology is the shape of the fabric. Each kind uses some of the sizes, and
// the others must be zero. Sizes are auto, except those of a leaf-spine and an XGFT.
type Topology struct {
	Kind string // auto

	Hosts                        int // single-switch
	Radix, Arity, Levels         int // fat-tree, k-ary-n-tree
	Oversubscription             float64
	Leaves, Spines, HostsPerLeaf int   // leaf-spine, and a group of a megafly
	Children, Parents            []int // xgft

	Groups, SwitchesPerGroup, GlobalLinks int // dragonfly, megafly
	Q                                     int // slim-fly
	Dimensions                            []int
	LineLevels                            int // kns
	HostsPerSwitch                        int

	Path          string // file
	Routes, SL2VL string // files of InfiniBand's tables

	FailedLinks    []string
	RandomFailures int
}

func (t *Topology) settings() []setting {
	const most = topology.MaxSwitchPorts
	count := func(name string, field *int, kinds ...string) setting {
		return integer("topology."+name, field, 1, most).orAuto().onlyFor(kinds...)
	}
	return []setting{
		choice("topology.kind", &t.Kind, slices.Concat(schema.Trees(), []string{schema.Dragonfly, schema.Megafly, schema.SlimFly}, schema.Grids(), []string{schema.File})...).orAuto(),
		count("hosts", &t.Hosts, schema.SingleSwitch),
		integer("topology.radix", &t.Radix, 2, most).orAuto().onlyFor(schema.FatTree),
		count("arity", &t.Arity, schema.KAryNTree),
		integer("topology.levels", &t.Levels, 1, schema.MaxLevels).orAuto().onlyFor(schema.FatTree, schema.KAryNTree),
		factor("topology.oversubscription", &t.Oversubscription, 1, most).orAuto().onlyFor(schema.FatTree),
		count("leaves", &t.Leaves, schema.LeafSpine, schema.Megafly),
		count("spines", &t.Spines, schema.LeafSpine, schema.Megafly),
		count("hosts_per_leaf", &t.HostsPerLeaf, schema.LeafSpine, schema.Megafly),
		sizeList("topology.children", &t.Children, 1, schema.XGFT),
		sizeList("topology.parents", &t.Parents, 1, schema.XGFT),
		integer("topology.groups", &t.Groups, 1, topology.MaxHosts).orAuto().onlyFor(schema.Dragonfly, schema.Megafly),
		count("switches_per_group", &t.SwitchesPerGroup, schema.Dragonfly),
		count("global_links", &t.GlobalLinks, schema.Dragonfly, schema.Megafly),
		count("q", &t.Q, schema.SlimFly),
		sizeList("topology.dimensions", &t.Dimensions, 2, schema.Grids()...),
		integer("topology.line_levels", &t.LineLevels, 1, schema.MaxLevels).orAuto().onlyFor(schema.KNS),
		count("hosts_per_switch", &t.HostsPerSwitch, append(schema.Grids(), schema.Dragonfly, schema.SlimFly)...),
		text("topology.path", &t.Path).orAuto().onlyFor(schema.File),
		text("topology.routes", &t.Routes).or("none", "").orAuto(),
		text("topology.sl2vl", &t.SL2VL).or("none", "").orAuto(),
		several("topology.failed_links", &t.FailedLinks, text("", nil)),
		integer("topology.random_failures", &t.RandomFailures, 0, 1<<24),
	}
}

func (t *Topology) kind() string { return schema.Kind(t.Kind, t.Path) }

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
