package collective

import "math/bits"

// core returns how many ranks take part in halving and doubling: the largest
// power of two. Rank core+i is represented by rank i.
func (s *Schedule) core() int { return 1 << (bits.Len(uint(s.n)) - 1) }

// foldIn has the ranks outside the core hand their data in.
func foldIn(size measure) phase {
	return func(s *Schedule, k int) bool {
		switch {
		case k > 0:
			return false
		case s.me >= s.core():
			s.send(s.me-s.core(), size(s, s.me, s.me+1))
		case s.me+s.core() < s.n:
			s.receives = 1
		}
		return true
	}
}

// foldOut gives the ranks outside the core the result.
func foldOut(size measure) phase {
	return func(s *Schedule, k int) bool {
		switch outer := s.me + s.core(); {
		case k > 0:
			return false
		case s.me >= s.core():
			s.receives = 1
		case outer < s.n:
			s.send(outer, size(s, outer, outer+1))
		}
		return true
	}
}

// doubling exchanges all that a rank has with partners at distances 1, 2, 4...
func doubling(size measure) phase {
	return func(s *Schedule, k int) bool {
		distance := 1 << k
		if distance < s.core() && s.me < s.core() {
			held := s.me &^ (distance - 1)
			s.send(s.me^distance, size(s, held, held+distance))
			s.receives = 1
		}
		return distance < s.core()
	}
}

// halving is a reduce-scatter: each round gives away half of what is left, and
// leaves core rank i with piece i.
func halving(s *Schedule, k int) bool {
	distance := s.core() >> (k + 1)
	if distance > 0 && s.me < s.core() {
		given := (s.me ^ distance) &^ (distance - 1)
		s.send(s.me^distance, coreChunks(s, given, given+distance))
		s.receives = 1
	}
	return distance > 0
}

// foldedBlocks adds the blocks of the ranks that these core ranks represent.
func foldedBlocks(s *Schedule, lo, hi int) int64 {
	return blocks(s, lo, hi) + blocks(s, min(lo+s.core(), s.n), min(hi+s.core(), s.n))
}

func otherBlocks(s *Schedule, lo, hi int) int64 { return blocks(s, 0, s.n) - blocks(s, lo, hi) }
