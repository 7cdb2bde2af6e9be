package collective

import "math/bits"

// Halving and doubling run on the core: as many ranks as the largest power of two that n holds. Its
// ranks are numbered as corners of a hypercube. Each rank outside it has a mate inside, which acts for both.

func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
func isPowerOfTwo(n int) bool   { return n&(n-1) == 0 }

func (s *Schedule) cubeSize() int { return floorPowerOfTwo(s.n) }

// dimensions returns log2 of the core's size.
func (s *Schedule) dimensions() int { return bits.Len(uint(s.n)) - 1 }

// A fold says which ranks stay outside the core.
type fold uint8

const (
	lastOut fold = iota // rank core+i has rank i as its mate
	evenOut             // the first ranks form pairs, of which the odd rank is in the core
	oddOut              // likewise, with the even rank in the core
)

// rankAt returns the rank at a corner.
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

// cornerOf returns the corner of a rank or of its mate, and whether the rank is itself in the core.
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

// pair returns the Schedule's own rank and its mate, the one in the core first. A rank without a mate is both.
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

// foldIn has the ranks outside the core hand their data in.
func foldIn(f fold, size rangeSize) phase {
	return func(s *Schedule, _ int) bool {
		inner, outer := f.pair(s)
		s.transfer(outer, inner, 0, size(s, outer, outer+1))
		return false
	}
}

// foldOut gives the ranks outside the core their result.
func foldOut(f fold, size rangeSize) phase {
	return func(s *Schedule, _ int) bool {
		inner, outer := f.pair(s)
		s.transfer(inner, outer, 0, size(s, outer, outer+1))
		return false
	}
}

// foldInByHalves shares the work of reducing: the mates of oddOut swap halves of their vectors, and then
// the odd one hands in the second half, which it has reduced.
func foldInByHalves(s *Schedule, k int) bool {
	inner, outer := oddOut.pair(s)
	first := s.elements() / 2 * s.element
	switch {
	case inner == outer:
	case k == 1:
		s.reducing &^= 1 << s.tag(0) // the first step's messages have been counted by now
		s.transfer(outer, inner, k, s.bytes-first)
	case s.me == outer:
		s.sendrecv(inner, k, first)
	default:
		s.sendrecv(outer, k, s.bytes-first)
	}
	return k == 0
}

// doubleDistances exchanges all that a rank has with the corners at distances 1, 2, 4... The measure takes corners.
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

// blocksOfPairs does the same under evenOut and oddOut.
func blocksOfPairs(s *Schedule, lo, hi int) int64 {
	return blocks(s, oddOut.rankAt(s, lo), oddOut.rankAt(s, hi))
}

func otherBlocks(s *Schedule, lo, hi int) int64 { return s.total() - blocks(s, lo, hi) }

// doubleWithoutFolding is the allgather of a scattered broadcast, on a hypercube that may lack its last
// corners. Where the upper half of a subcube is short, the ranks of the lower half that have partners there
// pass what they got to those that have none, by halving.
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
