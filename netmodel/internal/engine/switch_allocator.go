package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// An allocator arbitrates for a switch whose inputs can each feed only so many
// outputs at once (switch.speedup).
//
// An output passes over a requester whose input is busy. Packets end at
// unrelated times, so the two might never be free together. An output therefore
// remembers the first requester that it passed over, and once patience has run
// out it stays idle for that one. The oldest such debt is served first.
//
// In a scheduled fabric all that happens within the VL whose turn it is: an output
// waits rather than pass over a whole VL, which would undo the scheduler.
type allocator struct {
	speedup      int
	patience     unit.Time
	reading      []int         // by input: packets that are leaving it
	free         []uint64      // the requesters whose input can feed another output
	reservations []reservation // by output, and within that by VL and for the control lane
	perOutput    int
	lastOut      int // the output that started a packet last

	order    []outputClaim // scratch
	eligible []uint64
}

// A outputClaim is an idle output's on the inputs.
type outputClaim struct {
	out         int
	lanes       laneSet // that it may serve
	start       uint8   // of their round robin
	reservation *reservation
}

type reservation struct {
	since     unit.Time // never if there is none
	requester int32
	lane      int
}

func newAllocator(size switchSize, speedup int, packetTime unit.Time, vls int) *allocator {
	return &allocator{
		speedup: speedup, patience: packetTime.Times(4 * int64(size.ports)),
		reading: make([]int, size.ports), reservations: slices.Repeat([]reservation{{since: sim.Never}}, size.ports*(vls+1)), perOutput: vls + 1,
		free: slices.Repeat([]uint64{^uint64(0)}, size.setWords), eligible: make([]uint64, size.setWords),
	}
}

func (a *allocator) isFree(requester int32) bool { return a.free[requester/64]>>(requester%64)&1 != 0 }

func (a *allocator) occupy(requester, lanes int) {
	a.reading[requester/lanes]++
	if a.reading[requester/lanes] == a.speedup {
		a.flipInput(requester/lanes, lanes)
	}
}

func (a *allocator) release(requester, lanes int) {
	a.reading[requester/lanes]--
	if a.reading[requester/lanes] == a.speedup-1 {
		a.flipInput(requester/lanes, lanes)
	}
}

func (a *allocator) flipInput(input, lanes int) {
	for requester := input * lanes; requester < (input+1)*lanes; requester++ {
		a.free[requester/64] ^= 1 << (requester % 64)
	}
}

// allocate gives each idle output its turn: those in debt first, and the others
// round robin.
func (s *shard) allocate(u *node, now unit.Time) {
	a := u.allocator
	a.order = a.order[:0]
	for i := range u.ports {
		if o := &u.ports[(a.lastOut+1+i)%len(u.ports)]; u.mayStart(o, now) {
			a.order = append(a.order, s.claimOf(u, o))
		}
	}
	slices.SortStableFunc(a.order, func(x, y outputClaim) int { return cmp.Compare(x.reservation.since, y.reservation.since) })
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

// chooseRequester is serve's arbitration among the requesters whose input is free. It
// returns -1 if the output must stay idle.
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
	starved := true // of credits, in every lane so far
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
