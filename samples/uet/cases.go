package main

import (
	"fmt"
	"strings"
)

// A matrix is a connection matrix in htsim's format, with the radix of the full three-level fat tree that it fills.
// All its flows start at time 0. docs/validation.md says where the files come from.
type matrix struct {
	file  string
	radix int
}

var (
	loneFlow         = matrix{"one.cm", 4}
	permutation      = matrix{"perm_128n_128c_2MB.cm", 8}
	incast           = matrix{"incast_32to1_2MB.cm", 8}
	largePermutation = matrix{"perm_1024n_1024c_0u_2000000b.cm", 16}
)

// links returns the length of the path between two hosts. Both simulators number the hosts leaf by leaf.
func (m matrix) links(src, dst int) int64 {
	switch perLeaf := m.radix / 2; {
	case src/perLeaf == dst/perLeaf:
		return 2
	case src/(perLeaf*perLeaf) == dst/(perLeaf*perLeaf):
		return 4
	}
	return 6
}

// A mechanism is the same choice in both simulators: htsim_uec's flags, and our KEY=VALUE settings.
type mechanism struct{ flags, settings string }

// Without any mechanism, both simulators have NSCC, mixed spraying and trimming.
var (
	oblivious = mechanism{"-load_balancing_algo oblivious", "routing.algorithm=spray-oblivious"}
	bitmap    = mechanism{"-load_balancing_algo bitmap", "routing.algorithm=spray-bitmap"}
	reps      = mechanism{"-load_balancing_algo reps", "routing.algorithm=spray-reps"}
	ecmp      = mechanism{"-load_balancing_algo oblivious -paths 1", "routing.algorithm=ecmp"}
	flowlets  = mechanism{ecmp.flags + " -strat ecmp_ar -ar_granularity flow", "routing.algorithm=flowlet-adaptive"}
	rccc      = mechanism{"-receiver_cc_only", "rate.control=rccc"}
	both      = mechanism{"-sender_cc -receiver_cc", "rate.control=nscc+rccc"}
	noTrim    = mechanism{"-disable_trim", "drop.policy=tail"}
	slowLinks = mechanism{"-failed 8", slowLinkEvents()}
)

// slowLinkEvents gives a quarter of their rate to the eight links between the core and the first two aggregation
// switches of the tree of 128 hosts. That is not quite the peer's fabric, which slows only their downward direction,
// and cuts its queue and ECN thresholds to a quarter too.
func slowLinkEvents() string {
	const firstAggregationSwitch, firstUpPort, upPorts = 32, 4, 4
	var settings strings.Builder
	for i := range 2 * upPorts {
		fmt.Fprintf(&settings, "link.event.%d.at=0s link.event.%[1]d.rate=25Gbps link.event.%[1]d.link=switch%d:%d ",
			i, firstAggregationSwitch+i/upPorts, firstUpPort+i%upPorts)
	}
	return settings.String()
}

// A scenario is a row of the tables.
type scenario struct {
	name string
	matrix
	mechanisms []mechanism
}

func newScenario(name string, m matrix, mechanisms ...mechanism) scenario {
	return scenario{name, m, mechanisms}
}

var scenarios = []scenario{
	newScenario("lone-flow", loneFlow),
	newScenario("128-mixed", permutation),
	newScenario("128-bitmap", permutation, bitmap),
	newScenario("128-reps", permutation, reps),
	newScenario("128-oblivious", permutation, oblivious),
	newScenario("128-rccc", permutation, rccc),
	newScenario("128-nscc+rccc", permutation, both),
	newScenario("128-no-trimming", permutation, noTrim),
	newScenario("1024-mixed", largePermutation),
	newScenario("1024-rccc", largePermutation, rccc),
	newScenario("incast-nscc", incast),
	newScenario("incast-rccc", incast, rccc),
	newScenario("incast-nscc+rccc", incast, both),
	newScenario("128-flowlets", permutation, flowlets),
	newScenario("128-ecmp", permutation, ecmp),
	newScenario("slow-mixed", permutation, slowLinks),
	newScenario("slow-bitmap", permutation, slowLinks, bitmap),
	newScenario("slow-reps", permutation, slowLinks, reps),
	newScenario("slow-oblivious", permutation, slowLinks, oblivious),
}
