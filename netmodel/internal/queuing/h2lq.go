package queuing

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Variants.Add("h2lq", Variant{
		build:   buildH2LQ,
		derive:  func(*config.Config, *topology.Graph) int { return 2 },
		onlyFor: "dragonfly", picksLanes: true,
	})
}

// buildH2LQ is our interpretation of hierarchical two-level queuing (Yébenes et al., 2015): the destination's group in
// the first layer, and the destination in the others.
func buildH2LQ(s *Scheme) error {
	s.queue = func(h hop) int {
		if h.Layer == 0 {
			leaf, _ := s.graph.Peer(h.dst, 0)
			return s.graph.Group(leaf)
		}
		return h.dst
	}
	return nil
}
