// Package shape has the kinds of topology among which topology.kind chooses. A kind derives the sizes that are auto,
// builds its graph, and says which routing suits it.
//
// A new kind is one file here, whose init adds a [Kind] to [Kinds], and its name and keys in config/topology.go.
// With [topology.New] it needs nothing else: routes, deadlock-free layers and pictures come from the graph.
package shape

import (
	"fmt"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// Kinds holds the values of topology.kind. Each kind's file adds its row.
var Kinds = schema.Table[Kind]{Key: "topology.kind"}

// A Kind is one kind of topology. The zero values of its properties suit a graph from [topology.New].
type Kind struct {
	derive deriveFunc // nil if there is nothing to derive or refuse
	build  buildFunc
	// read takes the place of build if the graph comes from a file. The warnings say what was left out.
	read func(t *config.Topology) (g *topology.Graph, warnings []string, err error)

	// Routing is what routing.algorithm=auto gives a kind that computes its own minimal paths. It is empty if the
	// paths come from a search of the graph.
	Routing string
	// IsTree means that no detour can gain anything, so Valiant, UGAL and PAR are refused.
	IsTree bool
	// HasUpPorts means that a switch may have several equal ports upwards, among which adaptive routing chooses.
	HasUpPorts bool
	// SecondSwitchHasNoHosts means that no detour can start at a path's second switch, so PAR is refused.
	SecondSwitchHasNoHosts bool
	// HasDiameterTwo means that a detour by way of a neighbour takes three hops, as routing.detour=three-hop promises.
	HasDiameterTwo bool
}

// A deriveFunc fills in the sizes that are auto, so that there are at least so many hosts if the given sizes allow it.
// It refuses sizes with a message that names the keys. A second call must change nothing.
type deriveFunc func(t *config.Topology, hosts int, refuse schema.Report)

// A buildFunc makes the graph. Its error completes the sentence "there is no such topology, since".
type buildFunc func(t *config.Topology) (*topology.Graph, error)

// Build fills in the sizes of t that are auto, for at least so many hosts, and makes the graph. The warnings say what
// was left out of a file.
func (k Kind) Build(t *config.Topology, hosts int) (g *topology.Graph, warnings []string, err error) {
	if k.derive != nil {
		k.derive(t, hosts, schema.FirstRefusal(&err))
	}
	switch {
	case err != nil:
		return nil, nil, err
	case k.read != nil:
		return k.read(t)
	}
	g, err = k.build(t)
	if err != nil {
		return nil, nil, fmt.Errorf("there is no %v, since %w: change the sizes, or topology.kind", *t, err)
	}
	return g, nil, nil
}

// grow finds the smallest scale n, from 1, at which the topology has enough hosts, or else the one with the most.
// deriveAt fills in the open sizes of a copy of t for one scale, and returns the factors of its number of hosts.
func grow(t *config.Topology, hosts int, deriveAt func(t *config.Topology, n int) (factors []int)) {
	given, most := *t, 0.0
	for n := 1; n <= topology.MaxSwitchPorts && most < float64(hosts); n++ {
		trial := given
		if size := product(deriveAt(&trial, n)); size > most {
			*t, most = trial, size
		}
	}
}

// product returns a float, so that it cannot overflow.
func product(factors []int) float64 {
	all := 1.0
	for _, factor := range factors {
		all *= float64(factor)
	}
	return all
}
