package shape

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("dragonfly", Kind{
		fit: deriveDragonfly,
		build: func(t *config.Topology) (*topology.Graph, error) {
			return topology.Dragonfly(t.Groups, t.SwitchesPerGroup, t.GlobalLinks, t.HostsPerSwitch)
		},
		Routing: "minimal",
	})
}

// deriveDragonfly aims at the balanced dragonfly of Kim et al. (2008): a switch has n hosts and n global links, a
// group has 2n switches, and there are as many groups as those links can join.
func deriveDragonfly(t *config.Topology, need Need, _ schema.Report) {
	grow(t, need.Hosts, need.Domain, func(t *config.Topology, n int) []int {
		for t.Groups > cmp.Or(t.SwitchesPerGroup, 2*n)*n+1 { // a group must reach all the others
			n++
		}
		if switches := t.SwitchesPerGroup; switches != 0 {
			toReachAll := (t.Groups + switches - 2) / switches
			schema.Derive(&t.GlobalLinks, max((switches+1)/2, toReachAll))
		}
		schema.Derive(&t.GlobalLinks, n)
		schema.Derive(&t.SwitchesPerGroup, 2*t.GlobalLinks)
		schema.Derive(&t.HostsPerSwitch, t.GlobalLinks)
		schema.Derive(&t.Groups, t.SwitchesPerGroup*t.GlobalLinks+1)
		return []int{t.Groups, t.SwitchesPerGroup, t.HostsPerSwitch}
	})
}
