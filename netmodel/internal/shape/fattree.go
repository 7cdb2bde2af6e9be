package shape

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("fat-tree", tree(deriveFatTree, func(t *config.Topology) (*topology.Graph, error) {
		return topology.FatTree(t.Radix, t.Levels, leafUplinks(t))
	}))
}

// deriveFatTree takes the fewest levels, and then the smallest radix that holds the hosts and that the
// oversubscription divides.
func deriveFatTree(t *config.Topology, hosts int, refuse schema.Report) {
	schema.Derive(&t.Oversubscription, 1)
	refuse(t.Radix%2 != 0, "topology.radix is %d, but must be even: half of a switch's ports lead up", t.Radix)
	deriveLevels(t, hosts, t.Radix/2, 2)
	if t.Radix == 0 {
		fits := func() bool { return treeHosts(t.Radix/2, t.Levels, 2) >= float64(hosts) && hasWholeUplinks(t) }
		t.Radix = 2
		for !fits() && t.Radix < topology.MaxSwitchPorts {
			t.Radix += 2
		}
		refuse(!fits(), "no fat tree with topology.levels=%d and topology.oversubscription=%v holds %d hosts: "+
			"add a level, or use a simpler ratio", t.Levels, t.Oversubscription, hosts)
	}
	refuse(t.Levels == 1 && t.Oversubscription > 1,
		"topology.oversubscription needs up links, and a fat tree of one level has none: raise topology.levels")
	refuse(!hasWholeUplinks(t), "topology.oversubscription is %v, but must divide a leaf's %d hosts into a whole "+
		"number of up links: change it or topology.radix", t.Oversubscription, t.Radix/2)
}

func leafUplinks(t *config.Topology) int {
	return int(math.Round(float64(t.Radix/2) / t.Oversubscription))
}

// hasWholeUplinks reports whether the oversubscription divides the hosts of a leaf.
func hasWholeUplinks(t *config.Topology) bool {
	return math.Abs(float64(leafUplinks(t))*t.Oversubscription-float64(t.Radix/2)) < 1e-6
}
