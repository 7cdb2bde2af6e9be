package shape

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("mesh", grid(2, topology.Mesh))
	Kinds.Add("torus", grid(3, topology.Torus))
	Kinds.Add("hyperx", grid(2, topology.HyperX))
	Kinds.Add("kns", Kind{
		fit: func(t *config.Topology, need Need, _ schema.Report) {
			schema.Derive(&t.LineLevels, 1)
			deriveGrid(t, need, 2, t.LineLevels)
		},
		build: func(t *config.Topology) (*topology.Graph, error) {
			return topology.KNS(t.Dimensions, t.LineLevels, t.HostsPerSwitch)
		},
		Routing: "dimension-order", HasUpPorts: true, SecondSwitchHasNoHosts: true,
	})
}

// grid returns the row of a direct network that has so many dimensions unless topology.dimensions is set.
func grid(dimensions int, build func(sizes []int, hostsPerSwitch int) (*topology.Graph, error)) Kind {
	return Kind{
		fit:     func(t *config.Topology, need Need, _ schema.Report) { deriveGrid(t, need, dimensions, 1) },
		build:   func(t *config.Topology) (*topology.Graph, error) { return build(t.Dimensions, t.HostsPerSwitch) },
		Routing: "dimension-order",
	}
}

// deriveGrid gives all dimensions one size, which is a whole number from 2 raised to the given power.
func deriveGrid(t *config.Topology, need Need, dimensions, power int) {
	schema.Derive(&t.HostsPerSwitch, 1)
	grow(t, need.Hosts, need.Domain, func(t *config.Topology, n int) []int {
		if t.Dimensions == nil {
			size := int(product(slices.Repeat([]int{n + 1}, power)))
			t.Dimensions = slices.Repeat([]int{size}, dimensions)
		}
		return append([]int{t.HostsPerSwitch}, t.Dimensions...)
	})
}
