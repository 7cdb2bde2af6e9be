// Package schema holds what the keys of config share with their resolution and the engine: limits, the [Table] from
// which a key chooses a variant, and the helpers with which a variant derives and refuses settings.
package schema

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Limits that the engine's packed events and 64-bit times rely on.
const (
	MaxLanes  = 64       // on a link, in all VLs and layers and with those of isolation and ACKs
	MaxVLs    = 32       // the virtual lanes among which a link's scheduler chooses
	MaxLevels = 8        // of switches in a tree
	MaxBuffer = 1 << 50  // in bytes
	MaxHeader = 64 << 10 // in bytes, and of any control packet
	MaxDelay  = 1000 * unit.Second
	MinRate   = unit.Rate(1e6)
	Classes   = 256 // traffic classes: as many as a trace's labels can name
)

// MaxHeaderBurst bounds drop.header_burst, which the engine counts in a byte.
const MaxHeaderBurst = 250

// UsualBias is the default of routing.bias.
const UsualBias unit.Size = 2 << 10

// UsualEntropyValues is the default of entropy.values.
const UsualEntropyValues = 64

// File is the topology.kind that a topology.path implies.
const File = "file"

// Grids lists the kinds that have topology.dimensions, which a change from one of them to another keeps.
func Grids() []string { return []string{"torus", "mesh", "hyperx", "kns"} }

// Kind returns the name of the topology, given topology.kind, which is empty for auto, and topology.path.
func Kind(kind, path string) string {
	if kind == "" && path != "" {
		return File
	}
	return cmp.Or(kind, "fat-tree")
}
