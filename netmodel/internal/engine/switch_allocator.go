package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the crossbar allocator of an input-queued switch with a finite switch.speedup.

// An allocator arbitrates for a switch whose inputs can each feed only so many outputs at once.
//
// An output passes over a requester whose input is busy. Packets end at unrelated times, so that input and that output
// might never be free together. An output therefore makes a reservation for the first requester that it passes over,
// and once its patience has run out it stays idle for that requester. The oldest reservation is served first.
//
// In a scheduled fabric all this happens within the VL whose turn it is. An output waits rather than pass over a whole
// VL, which would undo the scheduler.
type allocator struct {
	speedup      int           // how many outputs one input can feed at once
	patience     unit.Time     // how old a reservation must be before its output waits for it
	reading      []int         // by input: how many packets are leaving it
	free         []uint64      // a bit for each requester whose input can feed another output
	reservations []reservation // perOutput for each output
	perOutput    int           // one for each VL, and one for the control lane
	lastOut      int           // the output that started a packet last

	order    []outputClaim // scratch for allocate
	eligible []uint64      // scratch for nextFree
}

// An outputClaim is what one idle output may serve in a round of allocation.
type outputClaim struct {
	out         int
	lanes       laneSet // the lanes that it may serve
	start       uint8   // where the round robin among those lanes begins
	reservation *reservation
}

// A reservation names the requester that an output passed over first, and the output lane that it wants.
type reservation struct {
	since     unit.Time // when it was passed over; sim.Never if there is no reservation
	requester int32
	lane      int
}

func (n *Network) newAllocator(size switchSize, packetTime unit.Time) *allocator {
	speedup, vls := n.config.InputSpeedup(), n.config.ScheduledVLs()
	return &allocator{
		speedup: speedup, patience: packetTime.Times(4 * int64(size.ports)),
		reading:      make([]int, size.ports),
		reservations: slices.Repeat([]reservation{{since: sim.Never}}, size.ports*(vls+1)), perOutput: vls + 1,
		free: slices.Repeat([]uint64{^uint64(0)}, size.setWords), eligible: make([]uint64, size.setWords),
	}
}

func (a *allocator) isFree(requester int32) bool { return a.free[requester/64]>>(requester%64)&1 != 0 }

// occupy notes that a packet has begun to leave a requester's input. lanes is the number of lanes per link.
func (a *allocator) occupy(requester, lanes int) {
	a.reading[requester/lanes]++
	if a.reading[requester/lanes] == a.speedup {
		a.flipInput(requester/lanes, lanes)
	}
}

// release undoes occupy once the packet has left.
func (a *allocator) release(requester, lanes int) {
	a.reading[requester/lanes]--
	if a.reading[requester/lanes] == a.speedup-1 {
		a.flipInput(requester/lanes, lanes)
	}
}

// flipInput toggles the bits in free of all the requesters of one input.
func (a *allocator) flipInput(input, lanes int) {
	for requester := input * lanes; requester < (input+1)*lanes; requester++ {
		a.free[requester/64] ^= 1 << (requester % 64)
	}
}

// allocate gives each idle output its turn: those with reservations first, from the oldest, and the others round robin.
func (s *shard) allocate(u *node, now unit.Time) {
	a := u.allocator
	a.order = a.order[:0]
	for i := range u.ports {
		if o := &u.ports[(a.lastOut+1+i)%len(u.ports)]; u.mayStart(o, now) {
			a.order = append(a.order, s.claimOf(u, o))
		}
	}
	slices.SortStableFunc(a.order, func(x, y outputClaim) int {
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
		o, p := &u.ports[c.out], s.headPacket(u, c.out, requester)
		if s.scheduled {
			s.chargeArbiter(o.extra.arbiter, int(p.lane), unit.Size(p.wire))
		}
		s.grant(u, o, int(p.lane), requester, now)
		u.wakeWhenFree(o) // to release the input
	}
}

// claimOf returns an idle output's claim. In a scheduled fabric that covers only the VL that the arbiter picks.
func (s *shard) claimOf(u *node, o *port) outputClaim {
	reservations := u.allocator.reservations[int(o.index)*u.allocator.perOutput:]
	c := outputClaim{int(o.index), o.waiting, o.nextLane, &reservations[0]}
	if !s.scheduled {
		return c
	}
	lane, wire := s.pickLane(o.extra.arbiter, o.waiting, func(l int) unit.Size { return s.inputHead(u, o, l) })
	if wire > 0 {
		vl := s.plan.vlOf(lane)
		c.lanes, c.start, c.reservation = o.waiting&s.plan.lanesOf(vl), uint8(lane), &reservations[vl]
	} else {
		c.lanes = 0
	}
	return c
}

// chooseRequester is the arbitration of serveFromInputs, among only the requesters whose input is free. It returns -1
// if the output must stay idle.
func (s *shard) chooseRequester(u *node, c outputClaim, now unit.Time) int32 {
	a, out, o := u.allocator, c.out, &u.ports[c.out]
	hasCredits := func(l int, requester int32) bool {
		return o.canSend(&u.lanes[out*s.lanes+l], unit.Size(s.headPacket(u, out, requester).wire))
	}
	reserved, untried := c.reservation, c.lanes
	if now-reserved.since > a.patience && untried != 0 {
		if hasCredits(reserved.lane, reserved.requester) {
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
		if !hasCredits(l, requester) {
			continue
		}
		starved = false
		if a.isFree(requester) {
			return requester
		}
		if reserved.since == sim.Never {
			reserved.since, reserved.requester, reserved.lane = now, requester, l
		}
		if other := a.nextFree(requesters, requester); other >= 0 && hasCredits(l, other) {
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

// nextFree returns the first of the requesters after start whose input is free, or -1.
func (a *allocator) nextFree(requesters []uint64, start int32) int32 {
	var found uint64
	for i, word := range requesters {
		a.eligible[i] = word & a.free[i]
		found |= a.eligible[i]
	}
	if found == 0 {
		return -1
	}
	return nextInSet(a.eligible, start)
}
