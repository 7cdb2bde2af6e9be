package queuing

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Variants.Add("sf2lq", Variant{
		build:   buildSF2LQ,
		derive:  func(*config.Config, *topology.Graph) int { return 2 },
		onlyFor: "slim-fly", picksLanes: true,
	})
}

// buildSF2LQ is our interpretation of Slim Fly two-level queuing (Yébenes et al., 2017): the destination's switch in
// the first layer, and the destination in the others.
func buildSF2LQ(s *Scheme) error {
	s.queue = func(h hop) int {
		if h.Layer == 0 {
			return s.leafOf(h.dst)
		}
		return h.dst
	}
	return nil
}
