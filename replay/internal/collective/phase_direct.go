package collective

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// The phases in this file send each block straight to the rank that needs it.

// A pairSize returns the bytes that one rank has for another. One of the two is the Schedule's own.
type pairSize func(s *Schedule, from, to int) int64

func sendersBlock(s *Schedule, from, _ int) int64 { return blocks(s, from, from+1) }
func receiversBlock(s *Schedule, _, to int) int64 { return blocks(s, to, to+1) }

// evenBlock is for an alltoall: it splits the sender's share evenly among the other ranks.
func evenBlock(s *Schedule, from, to int) int64 {
	distance := s.wrap(to - from)
	return pieces(blocks(s, from, from+1), s.n-1, distance-1, distance)
}

// listedBlock is for an alltoallv.
func listedBlock(s *Schedule, from, to int) int64 {
	list, peer := s.outgoing, to
	if from != s.me {
		list, peer = s.incoming, from
	}
	if i, found := findPeer(list, peer); found {
		return list[i].Bytes
	}
	return 0
}

func findPeer(list []vef.Block, peer int) (index int, found bool) {
	return slices.BinarySearchFunc(list, peer, func(b vef.Block, peer int) int { return cmp.Compare(b.Peer, peer) })
}

// A peerOrder returns the i-th of the n-1 other ranks.
type peerOrder func(s *Schedule, i int) int

func nextFirst(s *Schedule, i int) int     { return s.wrap(s.me + 1 + i) }
func previousFirst(s *Schedule, i int) int { return s.wrap(s.me - 1 - i + s.n) }

func lowestFirst(s *Schedule, i int) int {
	if i < s.me {
		return i
	}
	return i + 1
}

// postFrom posts the receives from the ranks that are lo up to hi places ahead.
func (s *Schedule) postFrom(lo, hi, label int, size pairSize) {
	messages := hi - lo
	for distance := lo; s.skipEmpty && distance < hi; distance++ {
		if size(s, s.wrap(s.me+distance), s.me) == 0 {
			messages--
		}
	}
	s.post(label, messages)
}

// allAtOnce posts all receives and starts all sends before it waits for any.
func allAtOnce(size pairSize, peer peerOrder) phase {
	// Handing the sends out a few at a time keeps the ranks' memory from growing with the square of their number.
	const batch = 64
	return func(s *Schedule, k int) bool {
		if k == 0 {
			s.postFrom(1, s.n, 0, size)
		}
		end := min((k+1)*batch, s.n-1)
		for i := k * batch; i < end; i++ {
			to := peer(s, i)
			s.isend(to, 0, size(s, s.me, to))
		}
		s.overlap = end < s.n-1
		return s.overlap
	}
}

// listedAtOnce does what allAtOnce does for the blocks of an alltoallv that are not empty, beginning with
// the next rank. Its time does not grow with the ranks that have no block.
func listedAtOnce(s *Schedule, _ int) bool {
	s.post(0, len(s.incoming))
	first, _ := findPeer(s.outgoing, s.me)
	for i := range s.outgoing {
		block := s.outgoing[(first+i)%len(s.outgoing)]
		s.isend(block.Peer, 0, block.Bytes)
	}
	return false
}

// windowedExchange exchanges blocks with 32 ranks at a time, as MPICH does. It receives from those ahead and
// sends to those behind. The first window counts the rank itself.
func windowedExchange(size pairSize) phase {
	const window = 32
	return func(s *Schedule, k int) bool {
		lo, hi := max(k*window, 1), min((k+1)*window, s.n)
		s.postFrom(lo, hi, k, size)
		for distance := lo; distance < hi; distance++ {
			to := s.wrap(s.me - distance)
			s.isend(to, k, size(s, s.me, to))
		}
		return hi < s.n
	}
}

// pairwiseShift sends to one rank and receives from one in each step, ever further round the circle.
func pairwiseShift(size pairSize) phase {
	return func(s *Schedule, k int) bool {
		to := nextFirst(s, k)
		s.sendrecv(to, k, size(s, s.me, to))
		return k+2 < s.n
	}
}

// pairwiseXOR exchanges blocks with rank me XOR 1, me XOR 2... if n is a power of two, and else in shifts.
func pairwiseXOR(size pairSize) phase {
	otherwise := pairwiseShift(size)
	return func(s *Schedule, k int) bool {
		if !isPowerOfTwo(s.n) {
			return otherwise(s, k)
		}
		partner := s.me ^ (k + 1)
		s.sendrecv(partner, k, size(s, s.me, partner))
		return k+2 < s.n
	}
}
