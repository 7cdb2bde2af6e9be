package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has what the crossbar's allocators share. They are in switch_roundrobin.go and switch_islip.go.

// An allocator arbitrates for a switch whose inputs can each feed only so many outputs at once. One field is set.
type allocator struct {
	roundRobin *roundRobinAllocator
	islip      *islip
}

// An allocatorBuilder makes the allocator of one switch. packetTime is that of a full packet on its slowest link.
type allocatorBuilder func(c *resolve.Config, size switchSize, packetTime unit.Time) *allocator

// allocate starts whatever packets the switch's allocator lets cross now.
func (s *shard) allocate(u *node, now unit.Time) {
	if u.allocator.islip != nil {
		s.allocateISLIP(u, now)
	} else {
		s.allocateRoundRobin(u, now)
	}
}

// release notes that a packet has left a requester's input. iSLIP need not be told, since it looks at the outputs.
func (a *allocator) release(requester, lanes int) {
	if a.roundRobin != nil {
		a.roundRobin.release(requester, lanes)
	}
}

// An outputClaim is what one idle output may serve in a round of allocation.
type outputClaim struct {
	out   int
	vl    int     // the VL whose turn it is; 0 unless the fabric is scheduled
	lanes laneSet // the lanes that it may serve
	start uint8   // where the round robin among those lanes begins
}

// claimOf returns an idle output's claim. In a scheduled fabric that covers only the VL that the arbiter picks.
func (s *shard) claimOf(u *node, o *port) outputClaim {
	c := outputClaim{out: int(o.index), lanes: o.waiting, start: o.nextLane}
	if !s.scheduled {
		return c
	}
	lane, wire := s.pickLane(o.extra.arbiter, o.waiting, func(l int) unit.Size { return s.inputHead(u, o, l) })
	if wire > 0 {
		c.vl = s.plan.vlOf(lane)
		c.lanes, c.start = o.waiting&s.plan.lanesOf(c.vl), uint8(lane)
	} else {
		c.lanes = 0
	}
	return c
}

// hasCredits reports whether lane l of an output has credits for the packet with which a requester requests it.
func (s *shard) hasCredits(u *node, o *port, l int, requester int32) bool {
	return o.canSend(&u.lanes[int(o.index)*s.lanes+l], unit.Size(s.headPacket(u, int(o.index), requester).wire))
}

// startAllocated sends the packet with which a requester requests an output. The output always gets its sentEvent,
// since another may be waiting for the input.
func (s *shard) startAllocated(u *node, o *port, requester int32, now unit.Time) {
	p := s.headPacket(u, int(o.index), requester)
	if s.scheduled {
		s.chargeArbiter(o.extra.arbiter, int(p.lane), unit.Size(p.wire))
	}
	s.grant(u, o, int(p.lane), requester, now)
	u.wakeWhenFree(o)
}

// freeInputs is the set of the requesters whose input can feed another output.
type freeInputs struct {
	free     []uint64
	eligible []uint64 // scratch for nextFree
}

func newFreeInputs(size switchSize) freeInputs {
	return freeInputs{slices.Repeat([]uint64{^uint64(0)}, size.setWords), make([]uint64, size.setWords)}
}

func (f *freeInputs) isFree(requester int32) bool { return f.free[requester/64]>>(requester%64)&1 != 0 }

// flipInput toggles the bits of all the requesters of one input. lanes is the number of lanes per link.
func (f *freeInputs) flipInput(input, lanes int) {
	for requester := input * lanes; requester < (input+1)*lanes; requester++ {
		f.free[requester/64] ^= 1 << (requester % 64)
	}
}

// nextFree returns the first of the requesters at or after start whose input is free, or -1.
func (f *freeInputs) nextFree(requesters []uint64, start int32) int32 {
	var found uint64
	for i, word := range requesters {
		f.eligible[i] = word & f.free[i]
		found |= f.eligible[i]
	}
	if found == 0 {
		return -1
	}
	return nextInSet(f.eligible, start)
}
