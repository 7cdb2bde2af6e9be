package collective

import "math/bits"

// The phases in this file follow a binomial tree whose subtrees are ranges of ranks. A rank sends or
// receives one message at a time.

// binomialDown sends from the root down the tree, to the largest subtree first, as in a broadcast or a scatter.
func binomialDown(size rangeSize) phase {
	return func(s *Schedule, k int) bool {
		distance := 1 << bits.Len(uint(s.n-1)) >> (k + 1)
		if child := s.me | distance; s.me%distance == 0 && child < s.n {
			s.transfer(child-distance, child, k, size(s, child, min(child+distance, s.n)))
		}
		return distance > 1
	}
}

// binomialUp sends up the tree to the root, from the smallest subtree first, as in a reduce or a gather.
func binomialUp(size rangeSize) phase {
	return func(s *Schedule, k int) bool {
		distance := 1 << k
		if child := s.me | distance; s.me%distance == 0 && child < s.n {
			s.transfer(child, child-distance, k, size(s, child, min(child+distance, s.n)))
		}
		return 2*distance < s.n
	}
}
