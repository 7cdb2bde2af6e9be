package collective

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// The compositions in this file are hierarchical: they work within each host, and among the hosts' leaders. None is
// ever a part of another composition, so their group is the whole communicator. All but the allgather follow MPICH's
// ch4 device.

// These are the numbers of a two-level algorithm's parts. The collective among the leaders may itself be a composition
// of two parts, so it takes the numbers 1 and 2.
const firstInHost, amongLeaders, lastInHost = 0, 1, 3

// hostGroup returns the group of the ranks that share the given rank's host. Its root is the host's leader.
func (s *Schedule) hostGroup(rank int) group {
	return group{members: s.layout.ranksOn[s.layout.hostOf[rank]], rank: s.layout.localRank[rank]}
}

// rootedHostGroup returns the group of the ranks on this rank's host, and whether the call's root is among them. If
// so, the call's root is the group's root. Otherwise the host's leader is.
func (s *Schedule) rootedHostGroup(g group) (_ group, hasRoot bool) {
	host := s.hostGroup(g.rank)
	hasRoot = s.layout.hostOf[g.rank] == s.layout.hostOf[g.root]
	if hasRoot {
		host.root = s.layout.localRank[g.root]
	}
	return host, hasRoot
}

// planInHost plans the operation op on c's whole vector among the ranks of one host.
func (s *Schedule) planInHost(op vef.Op, c shape, host group, number int) {
	s.planPart(s.partShape(c, op, len(host.members), c.bytes), host, number)
}

// planAmongLeaders plans c's own operation among the hosts' leaders, if this rank is a leader. The leader of the
// root's host acts as the root.
func (s *Schedule) planAmongLeaders(c shape, g group) {
	if l := s.layout; l.localRank[g.rank] == 0 {
		leaders := s.partShape(c, c.op, len(l.leaders), c.bytes)
		leaders.shares = c.shares
		s.planPart(leaders, group{members: l.leaders, rank: l.hostOf[g.rank], root: l.hostOf[g.root]}, amongLeaders)
	}
}

// broadcastInTwoLevels broadcasts among the leaders, and then within each host. If the root is not a leader, its
// host's broadcast comes first instead, which brings the vector to the leader.
func broadcastInTwoLevels(s *Schedule, c shape, g group, _ int) {
	host, _ := s.rootedHostGroup(g)
	if host.root > 0 {
		s.planInHost(vef.Broadcast, c, host, firstInHost)
	}
	s.planAmongLeaders(c, g)
	if host.root == 0 {
		s.planInHost(vef.Broadcast, c, host, lastInHost)
	}
}

// reduceInTwoLevels reduces within each host but the root's, then among the leaders, and last within the root's host.
func reduceInTwoLevels(s *Schedule, c shape, g group, _ int) {
	host, hasRoot := s.rootedHostGroup(g)
	if !hasRoot {
		s.planInHost(vef.Reduce, c, host, firstInHost)
	}
	s.planAmongLeaders(c, g)
	if hasRoot {
		s.planInHost(vef.Reduce, c, host, lastInHost)
	}
}

var (
	// These variants move the whole vector in one message: from the root to rank 0 of the group, and the other way.
	toLeader      = inPhases(rootToFirst).inRankOrder()
	fromFirstRank = inPhases(firstToRoot).inRankOrder()
)

// broadcastFromLeader has the root send the vector to its leader, and then broadcasts among the leaders and within
// each host. The other hosts thus need not wait for a whole broadcast within the root's host.
func broadcastFromLeader(s *Schedule, c shape, g group, _ int) {
	host, _ := s.rootedHostGroup(g)
	s.planVariant(toLeader, s.partShape(c, c.op, len(host.members), c.bytes), host, firstInHost)
	s.planAmongLeaders(c, g)
	s.planInHost(vef.Broadcast, c, s.hostGroup(g.rank), lastInHost)
}

// reduceToFirstRank reduces within all hosts at once and then to rank 0, which sends the result to the root.
func reduceToFirstRank(s *Schedule, c shape, g group, _ int) {
	s.planInHost(vef.Reduce, c, s.hostGroup(g.rank), firstInHost)
	s.planAmongLeaders(c, group{rank: g.rank})
	s.planVariant(fromFirstRank, c, g, lastInHost)
}

// allreduceInTwoLevels reduces to each host's leader, runs an allreduce among the leaders, and broadcasts within each
// host.
func allreduceInTwoLevels(s *Schedule, c shape, g group, _ int) {
	s.planInHost(vef.Reduce, c, s.hostGroup(g.rank), firstInHost)
	s.planAmongLeaders(c, g)
	s.planInHost(vef.Broadcast, c, s.hostGroup(g.rank), lastInHost)
}

// barrierInTwoLevels runs a barrier within each host and one among the leaders, and releases each host by an empty
// broadcast.
func barrierInTwoLevels(s *Schedule, c shape, g group, _ int) {
	s.planInHost(vef.Barrier, c, s.hostGroup(g.rank), firstInHost)
	s.planAmongLeaders(c, g)
	s.planInHost(vef.Broadcast, c, s.hostGroup(g.rank), lastInHost)
}

// allgatherInTwoLevels gathers each host's blocks, has the leaders exchange them as one block for each host,
// and broadcasts all blocks within each host.
func allgatherInTwoLevels(s *Schedule, c shape, g group, _ int) {
	share := func(rank int) int64 {
		if c.shares == nil {
			return c.bytes
		}
		return c.shares[rank]
	}
	host := s.hostGroup(g.rank)
	s.hostShares = s.hostShares[:0]
	for _, rank := range host.members {
		s.hostShares = append(s.hostShares, share(rank))
	}
	gather := s.partShape(c, vef.Gather, len(host.members), slices.Max(s.hostShares))
	gather.shares = unlessEqual(s.hostShares)
	s.planPart(gather, host, firstInHost)

	if host.rank == 0 {
		s.leaderShares = s.leaderShares[:0]
		for _, ranks := range s.layout.ranksOn {
			var sum int64
			for _, rank := range ranks {
				sum += share(rank)
			}
			s.leaderShares = append(s.leaderShares, sum)
		}
		byHost := c
		byHost.bytes, byHost.shares = slices.Max(s.leaderShares), unlessEqual(s.leaderShares)
		s.planAmongLeaders(byHost, g)
	}
	s.planPart(s.partShape(c, vef.Broadcast, len(host.members), c.total()), host, lastInHost)
}

// unlessEqual returns shares, or nil if they are all the same.
func unlessEqual(shares []int64) []int64 {
	if slices.Min(shares) == slices.Max(shares) {
		return nil
	}
	return shares
}
