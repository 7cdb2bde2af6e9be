package shape

import (
	"cmp"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	single := tree(nil, func(t *config.Topology) (*topology.Graph, error) { return topology.SingleSwitch(t.Hosts) })
	single.derive = deriveSingleSwitch
	Kinds.Add("single-switch", single)
	Kinds.Add("leaf-spine", tree(checkLeafSpine, func(t *config.Topology) (*topology.Graph, error) {
		return topology.LeafSpine(t.Leaves, t.Spines, t.HostsPerLeaf)
	}))
	Kinds.Add("k-ary-n-tree", tree(deriveKAryNTree, func(t *config.Topology) (*topology.Graph, error) {
		return topology.KAryNTree(t.Arity, t.Levels)
	}))
	Kinds.Add("xgft", tree(deriveXGFT, func(t *config.Topology) (*topology.Graph, error) {
		return topology.XGFT(t.Children, t.Parents[1:])
	}))
}

// tree returns the row of a folded Clos network, which is routed by D-mod-K.
func tree(fit fitFunc, build buildFunc) Kind {
	return Kind{fit: fit, build: build, Routing: "dmodk", IsTree: true, HasUpPorts: true}
}

func deriveSingleSwitch(t *config.Topology, hosts int, _ schema.Report) {
	schema.Derive(&t.Hosts, hosts)
}

func checkLeafSpine(t *config.Topology, _ Need, refuse schema.Report) {
	refuse(t.Leaves == 0 || t.Spines == 0 || t.HostsPerLeaf == 0,
		"a leaf-spine needs its sizes: set topology.leaves, topology.spines and topology.hosts_per_leaf")
}

// deriveKAryNTree puts whole servers under each leaf.
func deriveKAryNTree(t *config.Topology, need Need, _ schema.Report) {
	deriveLevels(t, need.Hosts, t.Arity, 1)
	grow(t, need.Hosts, need.Domain, func(t *config.Topology, n int) []int {
		schema.Derive(&t.Arity, roundUp(n+1, need.Server))
		return slices.Repeat([]int{t.Arity}, t.Levels)
	})
}

// deriveXGFT lets topology.parents leave out its first item, which is a host's one parent.
func deriveXGFT(t *config.Topology, _ Need, refuse schema.Report) {
	if len(t.Parents) == len(t.Children)-1 {
		t.Parents = append([]int{1}, t.Parents...)
	}
	refuse(len(t.Children) == 0 || len(t.Parents) != len(t.Children) || t.Parents[0] != 1,
		"an xgft needs the children of each level of switches, and the parents of each level below the top, "+
			"with 1 for the hosts: set, say, topology.children=4,4,8 and topology.parents=1,2,2")
}

// A tree whose arity is auto gets the fewest levels, up to usualLevels, that switches of usualRadix ports allow.
const (
	usualLevels = 3
	usualRadix  = 64
)

// deriveLevels fills in topology.levels for a tree of factor × arity^levels hosts. The arity is 0 if it is auto.
func deriveLevels(t *config.Topology, hosts, arity, factor int) {
	if t.Levels != 0 {
		return
	}
	most := usualLevels
	if arity != 0 {
		most = schema.MaxLevels
	}
	t.Levels = 1
	if t.Oversubscription != 0 { // it is a ratio of up links, which one level lacks
		t.Levels = 2
	}
	for t.Levels < most && treeHosts(cmp.Or(arity, usualRadix/2), t.Levels, factor) < float64(hosts) {
		t.Levels++
	}
}

func treeHosts(arity, levels, factor int) float64 {
	return float64(factor) * math.Pow(float64(arity), float64(levels))
}
