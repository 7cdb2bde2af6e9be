package queuing

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// voqnet is virtual output queuing at the network level, which is DBBM with a queue for each destination.
func init() {
	Variants.Add("voqnet", Variant{
		build:      buildDBBM,
		derive:     func(_ *config.Config, g *topology.Graph) int { return g.Hosts() },
		picksLanes: true, lanePerHost: true,
	})
}
