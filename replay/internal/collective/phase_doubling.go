package collective

import "math/bits"

// Recursive halving and doubling run on a hypercube of as many ranks as the largest power of two that is at most n. A
// corner is a rank's number within the hypercube. Each rank outside the hypercube has a mate inside, which acts for
// both: the outer rank hands its data in first (foldIn), and gets its result last (foldOut).

func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
func isPowerOfTwo(n int) bool   { return n&(n-1) == 0 }

// cubeSize returns the number of ranks in the hypercube.
func (s *Schedule) cubeSize() int { return floorPowerOfTwo(s.n) }

// dimensions returns the base-2 logarithm of the hypercube's size.
func (s *Schedule) dimensions() int { return bits.Len(uint(s.n)) - 1 }

// A fold says which ranks stay outside the hypercube, and who their mates are.
type fold uint8

const (
	lastOut fold = iota // the last ranks: rank cubeSize+i has rank i as its mate
	evenOut             // the first ranks form pairs, and the even rank of each stays outside
	oddOut              // the first ranks form pairs, and the odd rank of each stays outside
)

// rankAt returns the rank at a corner of the hypercube.
func (f fold) rankAt(s *Schedule, corner int) int {
	switch pairs := s.n - s.cubeSize(); {
	case f == lastOut:
		return corner
	case corner >= pairs:
		return corner + pairs
	case f == evenOut:
		return 2*corner + 1
	}
	return 2 * corner
}

// cornerOf returns the corner of a rank or of its mate, and whether the rank itself is in the hypercube.
func (f fold) cornerOf(s *Schedule, rank int) (corner int, inCube bool) {
	switch pairs := s.n - s.cubeSize(); {
	case f == lastOut:
		corner = rank % s.cubeSize()
	case rank < 2*pairs:
		corner = rank / 2
	default:
		corner = rank - pairs
	}
	return corner, f.rankAt(s, corner) == rank
}

// pair returns the Schedule's own rank and its mate: inner is in the hypercube, and outer is outside. For a rank
// without a mate, both are that rank.
func (f fold) pair(s *Schedule) (inner, outer int) {
	corner, _ := f.cornerOf(s, s.me)
	inner = f.rankAt(s, corner)
	switch {
	case corner >= s.n-s.cubeSize():
		return inner, inner
	case f == lastOut:
		return inner, inner + s.cubeSize()
	}
	return inner, inner ^ 1
}

// foldIn has each rank outside the hypercube send its data to its mate.
func foldIn(f fold, size rangeSize) phase {
	return func(s *Schedule, _ int) bool {
		inner, outer := f.pair(s)
		s.transfer(outer, inner, 0, size(s, outer, outer+1))
		return false
	}
}

// foldOut has each rank outside the hypercube receive its result from its mate.
func foldOut(f fold, size rangeSize) phase {
	return func(s *Schedule, _ int) bool {
		inner, outer := f.pair(s)
		s.transfer(inner, outer, 0, size(s, outer, outer+1))
		return false
	}
}

// foldInByHalves is Open MPI's foldIn under oddOut, in which the mates share the work of reducing. They swap halves of
// their vectors, and then the odd rank sends the second half, which it has reduced, to the even rank.
func foldInByHalves(s *Schedule, k int) bool {
	inner, outer := oddOut.pair(s)
	first := s.elements() / 2 * s.element
	switch {
	case inner == outer:
	case k == 1:
		// The half that comes now is already reduced. The first step's bytes have been counted for reduction by now.
		s.reducing &^= 1 << s.tag(0)
		s.transfer(outer, inner, k, s.bytes-first)
	case s.me == outer:
		s.sendrecv(inner, k, first)
	default:
		s.sendrecv(outer, k, s.bytes-first)
	}
	return k == 0
}

// doubleDistances is recursive doubling: a rank exchanges all that it has with the corners at distances 1, 2, 4 and so
// on. The function size is given a range of corners, not of ranks.
func doubleDistances(f fold, size rangeSize) phase {
	return func(s *Schedule, k int) bool {
		corner, inCube := f.cornerOf(s, s.me)
		if !inCube {
			return false
		}
		distance := 1 << k
		held := corner &^ (distance - 1)
		s.sendrecv(f.rankAt(s, corner^distance), k, size(s, held, held+distance))
		return k+1 < s.dimensions()
	}
}

// blocksWithLast sums the blocks of the ranks at a range of corners and of their mates, under lastOut.
func blocksWithLast(s *Schedule, lo, hi int) int64 {
	return blocks(s, lo, hi) + blocks(s, min(lo+s.cubeSize(), s.n), min(hi+s.cubeSize(), s.n))
}

// blocksOfPairs sums the blocks of the ranks at a range of corners and of their mates, under evenOut or oddOut.
func blocksOfPairs(s *Schedule, lo, hi int) int64 {
	return blocks(s, oddOut.rankAt(s, lo), oddOut.rankAt(s, hi))
}

// otherBlocks sums the blocks of all the ranks outside the range.
func otherBlocks(s *Schedule, lo, hi int) int64 { return s.total() - blocks(s, lo, hi) }

// doubleWithoutFolding is the allgather of the scatter-allgather broadcast. It runs recursive doubling on the smallest
// hypercube that holds all n ranks, whose last corners may be empty. Where the upper half of a subcube is incomplete,
// some ranks of the lower half have no partner. The ranks that have one pass on what they got, by recursive halving.
//
// Each dimension takes several steps, called turns: turn 0 is the exchange, and the others pass its data on.
func doubleWithoutFolding(s *Schedule, k int) bool {
	dimensions := bits.Len(uint(s.n - 1))
	distance, turn := 1<<(k/dimensions), k%dimensions
	held := s.me &^ (distance - 1)
	upper := held + distance
	switch hop := distance >> turn; {
	case turn == 0 && s.me^distance < s.n:
		s.sendrecv(s.me^distance, k, roundedChunks(s, held, min(upper, s.n)))
	case turn > 0 && hop > 0 && s.me&distance == 0 && upper < s.n && upper+distance > s.n:
		// In each run of 2*hop ranks, the first n-upper have the upper half's data.
		from, informed := s.me&^hop, s.me&^(2*hop-1)+s.n-upper
		if from < informed && from+hop >= informed {
			s.transfer(from, from+hop, k, roundedChunks(s, upper, s.n))
		}
	}
	return k+1 < dimensions*dimensions
}
