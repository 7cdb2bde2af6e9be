package shape

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("megafly", Kind{
		fit: deriveMegafly,
		build: func(t *config.Topology) (*topology.Graph, error) {
			return topology.Megafly(t.Groups, t.Leaves, t.Spines, t.GlobalLinks, t.HostsPerLeaf)
		},
		Routing: "minimal", HasUpPorts: true, SecondSwitchHasNoHosts: true,
	})
}

// deriveMegafly makes the four sizes of a group equal, and takes as many groups as the global links can join.
func deriveMegafly(t *config.Topology, need Need, _ schema.Report) {
	grow(t, need.Hosts, need.Domain, func(t *config.Topology, n int) []int {
		for t.Groups > n*cmp.Or(t.GlobalLinks, n)+1 { // a group must reach all the others
			n++
		}
		for _, size := range []*int{&t.Leaves, &t.Spines, &t.GlobalLinks, &t.HostsPerLeaf} {
			schema.Derive(size, cmp.Or(t.Leaves, t.Spines, n))
		}
		schema.Derive(&t.Groups, t.Spines*t.GlobalLinks+1)
		return []int{t.Groups, t.Leaves, t.HostsPerLeaf}
	})
}
