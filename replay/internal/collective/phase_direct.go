package collective

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// The phases in this file send each block straight to the rank that needs it.

// A pairSize returns the size of the block that one rank has for another. One of the two must be the Schedule's own
// rank.
type pairSize func(s *Schedule, from, to int) int64

// sendersBlock is the pairSize of an allgather, and receiversBlock that of a reduce-scatter.
func sendersBlock(s *Schedule, from, _ int) int64 { return blocks(s, from, from+1) }
func receiversBlock(s *Schedule, _, to int) int64 { return blocks(s, to, to+1) }

// evenBlock is the pairSize of an alltoall. It splits the sender's share evenly among the other ranks.
func evenBlock(s *Schedule, from, to int) int64 {
	distance := s.wrap(to - from)
	return pieces(blocks(s, from, from+1), s.n-1, distance-1, distance)
}

// listedBlock is the pairSize of an alltoallv, whose blocks the trace lists.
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

// findPeer returns the index of a peer's block in a sorted list, or the index where that block would be.
func findPeer(list []vef.Block, peer int) (index int, found bool) {
	return slices.BinarySearchFunc(list, peer, func(b vef.Block, peer int) int { return cmp.Compare(b.Peer, peer) })
}

// A peerOrder is the order in which a rank sends to the n-1 other ranks. It returns the rank that comes i-th, from 0.
type peerOrder func(s *Schedule, i int) int

func nextFirst(s *Schedule, i int) int     { return s.wrap(s.me + 1 + i) }
func previousFirst(s *Schedule, i int) int { return s.wrap(s.me - 1 - i + s.n) }

func lowestFirst(s *Schedule, i int) int {
	if i < s.me {
		return i
	}
	return i + 1
}

// postFrom posts, under one label, the receives from the ranks me+lo up to me+hi, modulo n. It leaves out the blocks
// that are skipped as empty.
func (s *Schedule) postFrom(lo, hi, label int, size pairSize) {
	messages := hi - lo
	for distance := lo; s.skipEmpty && distance < hi; distance++ {
		if size(s, s.wrap(s.me+distance), s.me) == 0 {
			messages--
		}
	}
	s.post(label, messages)
}

// allAtOnce is the linear exchange, which posts all receives and starts all sends before it waits for any.
func allAtOnce(size pairSize, peer peerOrder) phase {
	// The sends are handed to the driver in batches. Otherwise the lists of all ranks together would take memory in
	// proportion to n squared.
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

// listedAtOnce is the linear alltoallv without its empty blocks, beginning with the next higher rank. Unlike
// allAtOnce, it spends no simulator time on the ranks for which there is no block.
func listedAtOnce(s *Schedule, _ int) bool {
	s.post(0, len(s.incoming))
	first, _ := findPeer(s.outgoing, s.me)
	for i := range s.outgoing {
		block := s.outgoing[(first+i)%len(s.outgoing)]
		s.isend(block.Peer, 0, block.Bytes)
	}
	return false
}

// windowedExchange exchanges blocks with 32 ranks at a time, as MPICH does. A rank receives from the ranks above it
// and sends to those below, modulo n. The first window includes the rank itself, and so has only 31 peers.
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

// pairwiseShift is the pairwise exchange in which step k sends to rank me+k+1 and receives from rank me-k-1, modulo n.
func pairwiseShift(size pairSize) phase {
	return func(s *Schedule, k int) bool {
		to := nextFirst(s, k)
		s.sendrecv(to, k, size(s, s.me, to))
		return k+2 < s.n
	}
}

// pairwiseXOR is the pairwise exchange in which step k swaps blocks with rank me XOR (k+1). If n is no power of two,
// it runs pairwiseShift instead.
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
