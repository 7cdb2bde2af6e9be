package gpu

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// A comparison holds what two ranks' common calls say about their clocks.
type comparison struct {
	a, b *Rank
	// gapsPS has, for each call, how much longer after its own start a ended it than b did.
	gapsPS []int64
	// contradicts means that by the clocks, one rank ended a call that needs the other before that began it.
	contradicts bool
}

// add notes a common call, which b cannot end before a has begun it, and if mutual, the other way round too.
func (c *comparison) add(inA, inB *Op, mutual bool) {
	c.gapsPS = append(c.gapsPS, inA.EndPS-inB.EndPS)
	apartNS := c.b.StartNS - c.a.StartNS
	// Old profiles round their times to microseconds.
	const slackNS = 2000
	c.contradicts = c.contradicts || apartNS+slackNS < (inA.StartPS-inB.EndPS)/1000 ||
		mutual && apartNS-slackNS > (inA.EndPS-inB.StartPS)/1000
}

// compareClocks returns a comparison for each pair of files that have common calls.
func (j *job) compareClocks() (list []*comparison) {
	pairs := map[[2]*Rank]*comparison{}
	pair := func(a, b *Rank) *comparison {
		if pairs[[2]*Rank{a, b}] == nil {
			list = append(list, &comparison{a: a, b: b})
			pairs[[2]*Rank{a, b}] = list[len(list)-1]
		}
		return pairs[[2]*Rank{a, b}]
	}
	for _, g := range j.groups {
		first := g.users[0]
		for _, u := range g.users[1:] {
			for _, index := range first.group.ops {
				// The members of the other operations need not all wait for each other.
				op := &first.rank.Ops[index]
				if g.complete[op.Key] && !op.Operation.HasRoot() && op.Operation != vef.Alltoall {
					pair(first.rank, u.rank).add(op, u.op(op.Key), true)
				}
			}
		}
	}
	for _, s := range j.seats[:min(j.world, len(j.seats))] {
		for i := range s.Ops {
			if to, ok := s.partners[int32(i)]; ok && s.Ops[i].Kind == Send {
				pair(s.Rank, j.seats[to.rank].Rank).add(&s.Ops[i], &j.seats[to.rank].Ops[to.op], false)
			}
		}
	}
	return list
}

// alignClocks sets each file's offsetPS, and returns how many clocks it has corrected. Ranks start at different times,
// which the output keeps. A clock that contradicts another is moved, so that their common calls end together.
func (j *job) alignClocks() (corrected int, err error) {
	neighbours := map[*Rank][]*comparison{}
	contradicts := map[[2]*Rank]bool{}
	for _, c := range j.compareClocks() {
		neighbours[c.a], neighbours[c.b] = append(neighbours[c.a], c), append(neighbours[c.b], c)
		if c.contradicts {
			contradicts[[2]*Rank{c.a, c.b}], contradicts[[2]*Rank{c.b, c.a}] = true, true
		}
	}
	startsNS := map[*Rank]int64{}
	var files []*Rank // in the order in which they are reached
	for _, s := range j.seats {
		if _, reached := startsNS[s.Rank]; reached {
			continue
		}
		startsNS[s.Rank], files = s.StartNS, append(files, s.Rank)
		for next := len(files) - 1; next < len(files); next++ {
			from := files[next]
			for _, c := range neighbours[from] {
				to, sign := c.b, int64(1)
				if to == from {
					to, sign = c.a, -1
				}
				if _, reached := startsNS[to]; reached {
					continue
				}
				apartNS := to.StartNS - from.StartNS
				if contradicts[[2]*Rank{from, to}] {
					slices.Sort(c.gapsPS)
					apartNS = sign * c.gapsPS[len(c.gapsPS)/2] / 1000
				}
				startsNS[to], files = startsNS[from]+apartNS, append(files, to)
				if startsNS[to] != to.StartNS {
					corrected++
				}
			}
		}
	}
	firstNS := startsNS[files[0]]
	for _, r := range files {
		firstNS = min(firstNS, startsNS[r])
	}
	for _, r := range files {
		if startsNS[r]-firstNS > MaxTimePS/1000 {
			return 0, fmt.Errorf("%s starts days after another file: check that they are those of one run", r.Path)
		}
		r.offsetPS = (startsNS[r] - firstNS) * 1000
	}
	return corrected, nil
}
