package shape

import (
	"cmp"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("fat-tree", tree(deriveFatTree, func(t *config.Topology) (*topology.Graph, error) {
		return topology.FatTree(t.Radix, t.Levels, uplinks(t, t.Radix/2))
	}))
}

// deriveFatTree takes the fewest levels, and then the smallest radix that holds the hosts in whole scale-up domains,
// with whole servers under each leaf.
//
// An oversubscription that is given, even one of 1, is usually compared with others. So the tree then has leaves and
// spines, and its size depends on the ratio only if that does not divide the hosts of a leaf.
func deriveFatTree(t *config.Topology, need Need, refuse schema.Report) {
	hosts := need.Hosts
	isTapered := t.Oversubscription != 0 && t.Levels != 1
	refuse(t.Radix%2 != 0, "topology.radix is %d, but must be even: half of a switch's ports lead up", t.Radix)
	refuse(t.RadixStep%2 != 0, "topology.radix_step is %d, but must be even, like the radix", t.RadixStep)
	deriveLevels(t, hosts, t.Radix/2, 2)
	schema.Derive(&t.Oversubscription, 1)
	if t.Radix == 0 {
		growUntil := func(step int, isEnough func() bool) {
			for !isEnough() && t.Radix < topology.MaxSwitchPorts {
				t.Radix += step
			}
		}
		holds := func() bool { return t.Radix > 0 && treeHosts(t.Radix/2, t.Levels, 2) >= float64(hosts) }
		fits := func() bool {
			isWhole := math.Mod(treeHosts(t.Radix/2, t.Levels, 2), float64(need.Domain)) == 0 &&
				(t.Levels == 1 || t.Radix/2%need.Server == 0)
			return holds() && t.CanTaper(t.Radix/2) && isWhole
		}
		if isTapered && t.RadixStep == 0 {
			growUntil(config.TaperedRadixStep, holds)
		}
		growUntil(cmp.Or(t.RadixStep, 2), fits)
		refuse(!fits(), "no fat tree with topology.levels=%d and topology.oversubscription=%v holds %d hosts: "+
			"add a level, or use a simpler ratio", t.Levels, t.Oversubscription, hosts)
	}
	refuse(t.Levels == 1 && t.Oversubscription > 1,
		"topology.oversubscription needs up links, and a fat tree of one level has none: raise topology.levels")
	refuse(!t.CanTaper(t.Radix/2), "topology.oversubscription is %v, but must divide a leaf's %d hosts into a "+
		"whole number of up links: change it or topology.radix", t.Oversubscription, t.Radix/2)
}

// uplinks returns the up links of a leaf that has so many hosts.
func uplinks(t *config.Topology, leafHosts int) int {
	return int(math.Round(float64(leafHosts) / max(t.Oversubscription, 1)))
}
