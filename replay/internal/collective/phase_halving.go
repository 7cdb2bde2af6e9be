package collective

import "math/bits"

// The phases in this file are reduce-scatters by recursive halving, and the gathers that reverse them. They follow
// Rabenseifner, "Optimization of Collective Reduction Operations" (2004). phase_doubling.go explains the hypercube on
// which they run, with its corners, mates and folds.

// A keptSize returns how many bytes a corner keeps after the given number of halvings, nearest partner first.
type keptSize func(s *Schedule, corner, halvings int) int64

// reverseBits returns the lowest width bits of a corner in reverse order.
func reverseBits(corner, width int) int {
	return int(bits.Reverse(uint(corner)) >> (bits.UintSize - width))
}

// keptOf returns the keptSize for data that is cut beforehand into a piece for each corner. Bit i of a corner says
// which half it keeps in halving i, so it ends with the piece whose index is its own with the bits reversed.
func keptOf(size rangeSize) keptSize {
	return func(s *Schedule, corner, halvings int) int64 {
		width := s.cubeSize() >> halvings
		lo := reverseBits(corner, halvings) * width
		return size(s, lo, lo+width)
	}
}

// cubeChunks cuts the vector evenly into a piece for each corner, and sums the pieces in the range.
func cubeChunks(s *Schedule, lo, hi int) int64 {
	return s.element * pieces(s.elements(), s.cubeSize(), lo, hi)
}

// keptByBisection is Open MPI's keptSize. Each halving cuts what is left in two, and if the number of elements is odd,
// the higher corner keeps the extra one.
func keptByBisection(s *Schedule, corner, halvings int) int64 {
	elements := s.elements()
	for i := range halvings {
		elements = (elements + int64(corner>>i&1)) / 2
	}
	return elements * s.element
}

// halveNearestFirst is recursive halving with partners at distances 1, 2, 4 and so on, so that the largest message
// goes to the nearest corner. In each step a rank sends half of what it has left, and reduces the half that it
// receives.
func halveNearestFirst(f fold, kept keptSize) phase {
	return reducing(func(s *Schedule, k int) bool {
		corner, inCube := f.cornerOf(s, s.me)
		if !inCube {
			return false
		}
		partner := corner ^ 1<<k
		s.sendrecv(f.rankAt(s, partner), k, kept(s, partner, k+1))
		return k+1 < s.dimensions()
	})
}

// undoHalving is the allgather that retraces halveNearestFirst in reverse order.
func undoHalving(f fold, kept keptSize) phase {
	return func(s *Schedule, k int) bool {
		corner, inCube := f.cornerOf(s, s.me)
		if !inCube {
			return false
		}
		bit := s.dimensions() - 1 - k
		s.sendrecv(f.rankAt(s, corner^1<<bit), k, kept(s, corner, bit+1))
		return bit > 0
	}
}

// gatherHalves is the gather that retraces halveNearestFirst towards the root alone. A root outside the hypercube
// first takes over corner 0 and its piece.
func gatherHalves(f fold, kept keptSize) phase {
	return func(s *Schedule, k int) bool {
		target, rootInCube := f.cornerOf(s, s.root)
		if !rootInCube {
			target = 0
		}
		if k == 0 {
			s.transfer(f.rankAt(s, target), s.root, k, kept(s, target, s.dimensions()))
			return true
		}
		corner, inCube := f.cornerOf(s, s.me)
		if s.me == s.root {
			corner = target
		} else if !inCube || corner == target {
			return false
		}
		bit := s.dimensions() - k
		partner := corner ^ 1<<bit
		switch {
		case corner>>bit == target>>bit:
			s.post(k, 1)
			return bit > 0
		case partner == target:
			s.send(s.root, k, kept(s, corner, bit+1))
		default:
			s.send(f.rankAt(s, partner), k, kept(s, corner, bit+1))
		}
		return false
	}
}

// halveFurthestFirst is the recursive halving of a reduce-scatter, under evenOut, with the furthest partner first. It
// leaves each corner with its own block and its mate's.
func halveFurthestFirst(s *Schedule, k int) bool {
	corner, inCube := evenOut.cornerOf(s, s.me)
	if !inCube {
		return false
	}
	distance := s.cubeSize() >> (k + 1)
	kept := corner &^ (distance - 1)
	given := kept ^ distance
	s.receive(k, blocksOfPairs(s, kept, kept+distance))
	s.sendHalf(evenOut.rankAt(s, corner^distance), k, blocksOfPairs(s, given, given+distance))
	return distance > 1
}

// swapWithBitReversed ends the butterfly reduce-scatter. After halveNearestFirst under evenOut, a corner holds the
// blocks of its image, the corner whose bits are the reverse of its own. It first sends the block of the image's mate,
// if there is one, and then swaps blocks with the image.
func swapWithBitReversed(s *Schedule, k int) bool {
	corner, inCube := evenOut.cornerOf(s, s.me)
	if !inCube {
		s.post(0, 1)
		return false
	}
	image := reverseBits(corner, s.dimensions())
	owner := evenOut.rankAt(s, image)
	switch {
	case k == 0 && image < s.n-s.cubeSize():
		s.send(owner-1, k, blocks(s, owner-1, owner))
	case k == 1 && image != corner:
		s.sendrecv(owner, k, blocks(s, owner, owner+1))
	}
	return k == 0
}
