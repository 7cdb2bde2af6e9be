package queuing

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// single puts all packets of a layer in one queue.
func init() {
	Variants.Add("single", Variant{
		build:       func(*Scheme) error { return nil },
		derive:      func(*config.Config, *topology.Graph) int { return 1 },
		usesOneLane: true,
	})
}
