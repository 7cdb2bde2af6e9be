package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is switch.allocator=round-robin, for a switch with a finite switch.speedup.

// A roundRobinAllocator lets each output choose as soon as it is idle, among the inputs that are free then.
//
// An output passes over a requester whose input is busy. Packets end at unrelated times, so that input and that output
// might never be free together. An output therefore makes a reservation for the first requester that it passes over,
// and once its patience has run out it stays idle for that requester. The oldest reservation is served first.
//
// In a scheduled fabric all this happens within the VL whose turn it is. An output waits rather than pass over a whole
// VL, which would undo the scheduler.
type roundRobinAllocator struct {
	freeInputs
	speedup      int           // how many outputs one input can feed at once
	patience     unit.Time     // how old a reservation must be before its output waits for it
	reading      []int         // by input: how many packets are leaving it
	reservations []reservation // perOutput for each output
	perOutput    int           // one for each VL, and one for the control lane
	lastOut      int           // the output that started a packet last

	order []reservedClaim // scratch for allocateRoundRobin
}

// A reservedClaim is an output's claim, with its reservation for the VL of those lanes.
type reservedClaim struct {
	outputClaim
	reservation *reservation
}

// A reservation names the requester that an output passed over first, and the output lane that it wants.
type reservation struct {
	since     unit.Time // when it was passed over; sim.Never if there is no reservation
	requester int32
	lane      int
}

func newRoundRobinAllocator(c *resolve.Config, size switchSize, packetTime unit.Time) *allocator {
	speedup, vls := c.InputSpeedup(), c.ScheduledVLs()
	return &allocator{roundRobin: &roundRobinAllocator{
		speedup: speedup, patience: packetTime.Times(4 * int64(size.ports)),
		reading:      make([]int, size.ports),
		reservations: slices.Repeat([]reservation{{since: sim.Never}}, size.ports*(vls+1)), perOutput: vls + 1,
		freeInputs: newFreeInputs(size),
	}}
}

// occupy notes that a packet has begun to leave a requester's input. lanes is the number of lanes per link.
func (a *roundRobinAllocator) occupy(requester, lanes int) {
	a.reading[requester/lanes]++
	if a.reading[requester/lanes] == a.speedup {
		a.flipInput(requester/lanes, lanes)
	}
}

// release undoes occupy once the packet has left.
func (a *roundRobinAllocator) release(requester, lanes int) {
	a.reading[requester/lanes]--
	if a.reading[requester/lanes] == a.speedup-1 {
		a.flipInput(requester/lanes, lanes)
	}
}

// allocateRoundRobin gives each idle output its turn: those with reservations first, from the oldest, and the others
// round robin.
func (s *shard) allocateRoundRobin(u *node, now unit.Time) {
	a := u.allocator.roundRobin
	a.order = a.order[:0]
	for i := range u.ports {
		if o := &u.ports[(a.lastOut+1+i)%len(u.ports)]; u.mayStart(o, now) {
			c := s.claimOf(u, o)
			a.order = append(a.order, reservedClaim{c, &a.reservations[c.out*a.perOutput+c.vl]})
		}
	}
	slices.SortStableFunc(a.order, func(x, y reservedClaim) int {
		return cmp.Compare(x.reservation.since, y.reservation.since)
	})
	for _, c := range a.order {
		requester := s.chooseRequester(u, c, now)
		if requester < 0 {
			continue
		}
		if requester == c.reservation.requester {
			c.reservation.since = sim.Never
		}
		a.occupy(int(requester), s.lanes)
		a.lastOut = c.out
		s.startAllocated(u, &u.ports[c.out], requester, now)
	}
}

// chooseRequester is the arbitration of serveFromInputs, among only the requesters whose input is free. It returns -1
// if the output must stay idle.
func (s *shard) chooseRequester(u *node, c reservedClaim, now unit.Time) int32 {
	a, out, o := u.allocator.roundRobin, c.out, &u.ports[c.out]
	reserved, untried := c.reservation, c.lanes
	if now-reserved.since > a.patience && untried != 0 {
		if s.hasCredits(u, o, reserved.lane, reserved.requester) {
			o.endStall(now)
			if a.isFree(reserved.requester) {
				return reserved.requester
			}
			return -1
		}
		untried = untried.without(reserved.lane)
	}
	starved := true // every lane so far has lacked credits
	for untried != 0 {
		l := s.plan.next(untried, c.start)
		untried = untried.without(l)
		requesters := u.requesters(out*s.lanes + l)
		requester := nextInSet(requesters, u.lanes[out*s.lanes+l].nextRequester)
		if !s.hasCredits(u, o, l, requester) {
			continue
		}
		starved = false
		if a.isFree(requester) {
			return requester
		}
		if reserved.since == sim.Never {
			reserved.since, reserved.requester, reserved.lane = now, requester, l
		}
		if other := a.nextFree(requesters, requester); other >= 0 && s.hasCredits(u, o, l, other) {
			return other
		}
	}
	if starved {
		o.beginStall(now)
	} else {
		o.endStall(now)
	}
	return -1
}
