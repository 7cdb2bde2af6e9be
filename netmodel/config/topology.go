package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/topology"
)

// The kinds of topology.
const (
	singleSwitch = "single-switch"
	fatTree      = "fat-tree"
	leafSpine    = "leaf-spine"
	kAryNTree    = "k-ary-n-tree"
	xgft         = "xgft"
	dragonfly    = "dragonfly"
	megafly      = "megafly"
	slimFly      = "slim-fly"
	torus        = "torus"
	mesh         = "mesh"
	hyperX       = "hyperx"
	kns          = "kns"
	fromFile     = "file"
)

func treeKinds() []string { return []string{singleSwitch, fatTree, leafSpine, kAryNTree, xgft} }
func gridKinds() []string { return []string{torus, mesh, hyperX, kns} }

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
		choice("topology.kind", &t.Kind, slices.Concat(treeKinds(), []string{dragonfly, megafly, slimFly}, gridKinds(), []string{fromFile})...).orAuto(),
		count("hosts", &t.Hosts, singleSwitch),
		integer("topology.radix", &t.Radix, 2, most).orAuto().onlyFor(fatTree),
		count("arity", &t.Arity, kAryNTree),
		integer("topology.levels", &t.Levels, 1, maxLevels).orAuto().onlyFor(fatTree, kAryNTree),
		factor("topology.oversubscription", &t.Oversubscription, 1, most).orAuto().onlyFor(fatTree),
		count("leaves", &t.Leaves, leafSpine, megafly),
		count("spines", &t.Spines, leafSpine, megafly),
		count("hosts_per_leaf", &t.HostsPerLeaf, leafSpine, megafly),
		sizeList("topology.children", &t.Children, 1, xgft),
		sizeList("topology.parents", &t.Parents, 1, xgft),
		integer("topology.groups", &t.Groups, 1, topology.MaxHosts).orAuto().onlyFor(dragonfly, megafly),
		count("switches_per_group", &t.SwitchesPerGroup, dragonfly),
		count("global_links", &t.GlobalLinks, dragonfly, megafly),
		count("q", &t.Q, slimFly),
		sizeList("topology.dimensions", &t.Dimensions, 2, gridKinds()...),
		integer("topology.line_levels", &t.LineLevels, 1, maxLevels).orAuto().onlyFor(kns),
		count("hosts_per_switch", &t.HostsPerSwitch, append(gridKinds(), dragonfly, slimFly)...),
		text("topology.path", &t.Path).orAuto().onlyFor(fromFile),
		text("topology.routes", &t.Routes).or("none", "").orAuto(),
		text("topology.sl2vl", &t.SL2VL).or("none", "").orAuto(),
		several("topology.failed_links", &t.FailedLinks, text("", nil)),
		integer("topology.random_failures", &t.RandomFailures, 0, 1<<24),
	}
}

func (t *Topology) kind() string {
	if t.Kind == "" && t.Path != "" {
		return fromFile
	}
	return cmp.Or(t.Kind, fatTree)
}

// build fills in the sizes that are open, so that there are at least so many hosts, and makes the graph.
func (t *Topology) build(hosts int) (g *topology.Graph, warnings []string, err error) {
	if t.Kind = t.kind(); t.Kind == fromFile {
		if t.Path == "" {
			return nil, nil, errors.New("topology.kind=file needs its file: set topology.path")
		}
		if g, warnings, err = topology.Read(t.Path); err != nil {
			err = fmt.Errorf("topology.path: %w", err)
		}
		return g, warnings, err
	}
	if err := t.fill(hosts); err != nil {
		return nil, nil, err
	}
	switch t.Kind {
	case singleSwitch:
		g, err = topology.SingleSwitch(t.Hosts)
	case fatTree:
		g, err = topology.FatTree(t.Radix, t.Levels, t.leafUplinks())
	case leafSpine:
		g, err = topology.LeafSpine(t.Leaves, t.Spines, t.HostsPerLeaf)
	case kAryNTree:
		g, err = topology.KAryNTree(t.Arity, t.Levels)
	case xgft:
		g, err = topology.XGFT(t.Children, t.Parents[1:])
	case dragonfly:
		g, err = topology.Dragonfly(t.Groups, t.SwitchesPerGroup, t.GlobalLinks, t.HostsPerSwitch)
	case megafly:
		g, err = topology.Megafly(t.Groups, t.Leaves, t.Spines, t.GlobalLinks, t.HostsPerLeaf)
	case slimFly:
		g, err = topology.SlimFly(t.Q, t.HostsPerSwitch)
	case torus:
		g, err = topology.Torus(t.Dimensions, t.HostsPerSwitch)
	case mesh:
		g, err = topology.Mesh(t.Dimensions, t.HostsPerSwitch)
	case hyperX:
		g, err = topology.HyperX(t.Dimensions, t.HostsPerSwitch)
	default:
		g, err = topology.KNS(t.Dimensions, t.LineLevels, t.HostsPerSwitch)
	}
	if err != nil {
		var sizes []string
		for _, s := range t.settings() {
			if s.topologies() != nil && !s.isUnset() {
				sizes = append(sizes, fmt.Sprintf("%s=%v", s.key(), s.value()))
			}
		}
		err = fmt.Errorf("there is no %s with %s, since %w: change the sizes, or topology.kind", t.Kind, strings.Join(sizes, ", "), err)
	}
	return g, nil, err
}
