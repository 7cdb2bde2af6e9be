package shape

import (
	"math/big"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("slim-fly", Kind{
		derive:  deriveSlimFly,
		build:   func(t *config.Topology) (*topology.Graph, error) { return topology.SlimFly(t.Q, t.HostsPerSwitch) },
		Routing: "minimal", HasDiameterTwo: true,
	})
}

// deriveSlimFly takes the smallest odd prime q whose 2q² switches hold the hosts.
func deriveSlimFly(t *config.Topology, hosts int, _ schema.Report) {
	grow(t, hosts, func(t *config.Topology, n int) []int {
		for n < 3 || !big.NewInt(int64(n)).ProbablyPrime(0) {
			n++
		}
		schema.Derive(&t.Q, n)
		schema.Derive(&t.HostsPerSwitch, (3*t.Q+3)/4) // half the links to other switches, rounded up
		return []int{2, t.Q, t.Q, t.HostsPerSwitch}
	})
}
