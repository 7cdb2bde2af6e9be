package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is routing.algorithm=flowlet-adaptive, after uet-htsim. A switch keeps each flow on one port, and may move
// it to a less loaded one only after a silence. Flowlets with a random choice need no switch; see package entropy.

// A flowletTable is what a switch remembers of its flows, by their hashes. It forgets those that have long been silent,
// so that its size follows the flows in flight: every so often, recent becomes older, and what was older is dropped.
type flowletTable struct {
	recent, older map[uint32]flowlet
	agedAt        unit.Time
}

type flowlet struct {
	lastAt unit.Time // when the flow's last packet came
	port   int
}

// A switch remembers a silent flow for at least keptGaps times flowlet.gap, and at least for leastKept.
const keptGaps, leastKept = 100, unit.Millisecond

// chooseForFlowlet gives a new flow the least loaded port. After a gap it looks again with a chance of one half, so
// that not all flows leave a port at once, and moves the flow only to a less loaded port.
func chooseForFlowlet(s *shard, u *node, p *packet, hops []topology.Hop) int {
	gap, now := s.net.config.Flowlet.Gap, p.ready
	if u.flowlets == nil {
		u.flowlets = &flowletTable{recent: map[uint32]flowlet{}, older: map[uint32]flowlet{}}
	}
	table := u.flowlets
	if now-table.agedAt > max(gap.Times(keptGaps), leastKept) {
		clear(table.older)
		table.recent, table.older, table.agedAt = table.older, table.recent, now
	}
	last, isKnown := table.recent[p.flowHash]
	if !isKnown {
		last, isKnown = table.older[p.flowHash]
	}
	choice := slices.IndexFunc(hops, func(h topology.Hop) bool { return isKnown && h.Port == last.port })
	if choice < 0 || now-last.lastAt > gap && u.random.Below(2) == 0 {
		load := func(h topology.Hop) unit.Size { return s.portLoad(u, p, h) }
		if best, least := leastLoaded(u, hops, load); choice < 0 || least < load(hops[choice]) {
			choice = best
		}
	}
	table.recent[p.flowHash] = flowlet{now, hops[choice].Port}
	return choice
}
