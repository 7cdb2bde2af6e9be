// Package shape has the kinds of topology among which topology.kind chooses. A kind derives the sizes that are auto,
// builds its graph, and says which routing suits it.
//
// A new kind is one file here, whose init adds a [Kind] to [Kinds], and its name and keys in config/topology.go.
// With [topology.New] it needs nothing else: routes, deadlock-free layers and pictures come from the graph.
package shape

import (
	"fmt"
	"math"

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
	// fit takes the place of derive if the hosts come in steps, which must be made to suit the servers.
	fit fitFunc
	// load takes the place of build if the graph comes from a file, or depends on the servers. The warnings say what
	// was left out.
	load func(t *config.Topology, need Need) (g *topology.Graph, warnings []string, err error)

	// ServerGPUs is what server.gpus=auto gives, if the wiring is made for servers.
	ServerGPUs int
	// HasSeparateRails means that the hosts of each rail reach each other, and no others.
	HasSeparateRails bool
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

// A fitFunc is a [deriveFunc] that also aims at whole servers.
type fitFunc func(t *config.Topology, need Need, refuse schema.Report)

// A Need is what a topology is sized for. Each number is a multiple of the next.
type Need struct {
	Hosts  int // the least
	Domain int // the hosts of a scale-up domain, or 1
	Server int // the hosts of a server, or 1
}

// A buildFunc makes the graph. Its error completes the sentence "there is no such topology, since".
type buildFunc func(t *config.Topology) (*topology.Graph, error)

// Build fills in the sizes of t that are auto, and makes the graph. The warnings say what was left out of a file.
func (k Kind) Build(t *config.Topology, need Need) (g *topology.Graph, warnings []string, err error) {
	need.Hosts = roundUp(max(need.Hosts, 1), need.Domain)
	if k.fit != nil {
		k.fit(t, need, schema.FirstRefusal(&err))
	} else if k.derive != nil {
		k.derive(t, need.Hosts, schema.FirstRefusal(&err))
	}
	switch {
	case err != nil:
		return nil, nil, err
	case k.load != nil:
		g, warnings, err = k.load(t, need)
	default:
		g, err = k.build(t)
		err = explain(t, err)
	}
	if err != nil || t.Planes <= 1 {
		return g, warnings, err
	}
	g, err = g.InPlanes(t.Planes)
	if err != nil {
		return nil, nil, fmt.Errorf("topology.planes is %d, but %w: lower it, or leave it out", t.Planes, err)
	}
	return g, warnings, nil
}

// explain completes the error of a [buildFunc], which may be nil.
func explain(t *config.Topology, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("there is no %v, since %w: change the sizes, or topology.kind", *t, err)
}

// grow finds the smallest scale n, from 1, at which the topology has enough hosts and they are a multiple of whole.
// Failing that it takes the smallest with enough hosts, or else the one with the most. deriveAt fills in the open sizes
// of a copy of t for one scale, and returns the factors of its number of hosts.
func grow(t *config.Topology, hosts, whole int, deriveAt func(t *config.Topology, n int) (factors []int)) {
	given, most := *t, 0.0
	for n := 1; n <= topology.MaxSwitchPorts; n++ {
		trial := given
		size := product(deriveAt(&trial, n))
		if size >= float64(hosts) && math.Mod(size, float64(whole)) == 0 {
			*t = trial
			return
		}
		if size > most && most < float64(hosts) {
			*t, most = trial, size
		}
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// lcm returns the least common multiple of two positive numbers.
func lcm(a, b int) int {
	gcd, rest := a, b
	for rest != 0 {
		gcd, rest = rest, gcd%rest
	}
	return a / gcd * b
}

// product returns a float, so that it cannot overflow.
func product(factors []int) float64 {
	all := 1.0
	for _, factor := range factors {
		all *= float64(factor)
	}
	return all
}
