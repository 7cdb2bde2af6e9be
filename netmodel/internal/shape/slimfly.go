package shape

import (
	"math/big"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("slim-fly", Kind{
		fit:     deriveSlimFly,
		build:   func(t *config.Topology) (*topology.Graph, error) { return topology.SlimFly(t.Q, t.HostsPerSwitch) },
		Routing: "minimal", HasDiameterTwo: true,
	})
}

// deriveSlimFly takes the smallest odd prime q whose 2q² switches hold the hosts.
func deriveSlimFly(t *config.Topology, need Need, _ schema.Report) {
	grow(t, need.Hosts, need.Server, func(t *config.Topology, n int) []int {
		for n < 3 || !big.NewInt(int64(n)).ProbablyPrime(0) {
			n++
		}
		schema.Derive(&t.Q, n)
		switches := 2 * t.Q * t.Q
		// A switch has half as many hosts as links to other switches, rounded up so that they make whole servers.
		schema.Derive(&t.HostsPerSwitch, roundUp((3*t.Q+3)/4, lcm(switches, need.Server)/switches))
		return []int{switches, t.HostsPerSwitch}
	})
}
