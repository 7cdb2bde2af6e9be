package collective

import "math/bits"

// fanOut has the root send to every other rank.
func fanOut(size measure) phase {
	return func(s *Schedule, k int) bool {
		switch {
		case k > 0:
			return false
		case s.me > 0:
			s.receives = 1
		default:
			for to := 1; to < s.n; to++ {
				s.send(to, size(s, to, to+1))
			}
		}
		return true
	}
}

// fanIn has every other rank send to the root.
func fanIn(size measure) phase {
	return func(s *Schedule, k int) bool {
		switch {
		case k > 0:
			return false
		case s.me > 0:
			s.send(0, size(s, s.me, s.me+1))
		default:
			s.receives = s.n - 1
		}
		return true
	}
}

// treeDown goes down a binomial tree, the largest subtree first.
func treeDown(size measure) phase {
	return func(s *Schedule, k int) bool {
		distance := 1 << bits.Len(uint(s.n-1)) >> (k + 1)
		switch child := s.me + distance; {
		case distance == 0:
			return false
		case s.me%(2*distance) == distance:
			s.receives = 1
		case s.me%(2*distance) == 0 && child < s.n:
			s.send(child, size(s, child, min(child+distance, s.n)))
		}
		return true
	}
}

// treeUp goes up a binomial tree over the first ranks.
func treeUp(size measure, ranks func(*Schedule) int) phase {
	return func(s *Schedule, k int) bool {
		n, distance := ranks(s), 1<<k
		switch {
		case distance >= n:
			return false
		case s.me >= n:
		case s.me%(2*distance) == distance:
			s.send(s.me-distance, size(s, s.me, min(s.me+distance, n)))
		case s.me%(2*distance) == 0 && s.me+distance < n:
			s.receives = 1
		}
		return true
	}
}

func everyRank(s *Schedule) int { return s.n }
