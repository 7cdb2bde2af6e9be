package collective

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// The compositions in this file work within each host, and among the hosts' leaders. They are never a step of
// another, so their group is the whole communicator. All but the allgather follow MPICH's ch4 device.

// The numbers of their parts. The collective among the leaders may itself have two.
const firstInHost, amongLeaders, lastInHost = 0, 1, 3

// hostGroup returns the ranks that share a rank's host. Its root is the leader.
func (s *Schedule) hostGroup(rank int) group {
	return group{members: s.layout.ranksOn[s.layout.hostOf[rank]], rank: s.layout.localRank[rank]}
}

// rootedHostGroup is like hostGroup, but on the host of the call's root it has that root.
func (s *Schedule) rootedHostGroup(g group) (_ group, hasRoot bool) {
	host := s.hostGroup(g.rank)
	hasRoot = s.layout.hostOf[g.rank] == s.layout.hostOf[g.root]
	if hasRoot {
		host.root = s.layout.localRank[g.root]
	}
	return host, hasRoot
}

// planInHost plans a step on the whole vector within a host.
func (s *Schedule) planInHost(op vef.Op, c shape, host group, number int) {
	s.planPart(s.partShape(c, op, len(host.members), c.bytes), host, number)
}

// planAmongLeaders plans c's own operation among the leaders, if the rank is one. The root's leader stands for it.
func (s *Schedule) planAmongLeaders(c shape, g group) {
	if l := s.layout; l.localRank[g.rank] == 0 {
		leaders := s.partShape(c, c.op, len(l.leaders), c.bytes)
		leaders.shares = c.shares
		s.planPart(leaders, group{members: l.leaders, rank: l.hostOf[g.rank], root: l.hostOf[g.root]}, amongLeaders)
	}
}

// broadcastInTwoLevels begins within the root's host if the root is not its leader.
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

// reduceInTwoLevels leaves the root's host until last.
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
	toLeader      = inPhases(rootToFirst).inRankOrder()
	fromFirstRank = inPhases(firstToRoot).inRankOrder()
)

// broadcastFromLeader has the root hand the vector to its leader, so that the other hosts get it sooner.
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

func allreduceInTwoLevels(s *Schedule, c shape, g group, _ int) {
	s.planInHost(vef.Reduce, c, s.hostGroup(g.rank), firstInHost)
	s.planAmongLeaders(c, g)
	s.planInHost(vef.Broadcast, c, s.hostGroup(g.rank), lastInHost)
}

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
