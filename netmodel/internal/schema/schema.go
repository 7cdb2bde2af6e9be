// Package schema holds the limits and names that the keys of config share with their resolution and the engine.
package schema

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Limits that the engine's packed events and 64-bit times rely on.
const (
	MaxLanes  = 64
	MaxVLs    = 32 // among which a link is divided
	MaxLevels = 8
	MaxBuffer = 1 << 50
	MaxDelay  = 1000 * unit.Second
	MinRate   = unit.Rate(1e6)
	Classes   = 256 // as many as a trace's labels can name
)

// UsualBias is the default of routing.bias.
const UsualBias unit.Size = 2 << 10

// The kinds of topology.
const (
	SingleSwitch = "single-switch"
	FatTree      = "fat-tree"
	LeafSpine    = "leaf-spine"
	KAryNTree    = "k-ary-n-tree"
	XGFT         = "xgft"
	Dragonfly    = "dragonfly"
	Megafly      = "megafly"
	SlimFly      = "slim-fly"
	Torus        = "torus"
	Mesh         = "mesh"
	HyperX       = "hyperx"
	KNS          = "kns"
	File         = "file"
)

// Trees lists the kinds that are trees.
func Trees() []string { return []string{SingleSwitch, FatTree, LeafSpine, KAryNTree, XGFT} }

// Grids lists the kinds that have dimensions.
func Grids() []string { return []string{Torus, Mesh, HyperX, KNS} }

// Kind returns what topology.kind stands for, given topology.path.
func Kind(kind, path string) string {
	if kind == "" && path != "" {
		return File
	}
	return cmp.Or(kind, FatTree)
}
