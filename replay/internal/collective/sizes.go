package collective

// A rangeSize returns the bytes that belong to the ranks from lo up to hi.
type rangeSize func(s *Schedule, lo, hi int) int64

// whole is for a vector that every rank holds in full.
func whole(s *Schedule, _, _ int) int64 { return s.bytes }

// allBlocks is for the vector of a reduce-scatter, which has a block for each rank.
func allBlocks(s *Schedule, _, _ int) int64 { return s.total() }

// blocks sums the ranks' own shares. The range may wrap round.
func blocks(s *Schedule, lo, hi int) (bytes int64) {
	if s.shares == nil {
		return int64(hi-lo) * s.bytes
	}
	for rank := lo; rank < hi; rank++ {
		bytes += s.shares[s.wrap(rank+s.origin)]
	}
	return bytes
}

// chunks cuts the vector into a piece for each rank, as evenly as its elements allow.
func chunks(s *Schedule, lo, hi int) int64 { return s.element * pieces(s.elements(), s.n, lo, hi) }

// roundedChunks cuts the vector into pieces of 1/n, rounded up. The last pieces are short or empty.
func roundedChunks(s *Schedule, lo, hi int) int64 {
	each := s.element * divideUp(s.elements(), int64(s.n))
	return min(int64(hi)*each, s.bytes) - min(int64(lo)*each, s.bytes)
}

// pieces returns the size of parts lo up to hi of an even split, in which the first parts take
// the remainder.
func pieces(size int64, parts, lo, hi int) int64 {
	each, longer := size/int64(parts), int(size%int64(parts))
	return each*int64(hi-lo) + int64(min(hi, longer)-min(lo, longer))
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }

// segments returns how many messages carry so many bytes, which is at least one.
func (s *Schedule) segments(bytes int64) int {
	if s.segment < s.element || bytes <= s.segment {
		return 1
	}
	return int(divideUp(bytes, s.segment))
}

// segmentBytes returns the size of one of those messages.
func (s *Schedule) segmentBytes(bytes int64, index int) int64 {
	if index == s.segments(bytes)-1 {
		return bytes - int64(index)*s.segment
	}
	return s.segment
}

// guessElement stands in for the size of the datatype, which traces do not carry. It returns the largest
// of 8, 4, 2 and 1 that divides bytes.
func guessElement(bytes int64) int64 {
	bytes |= 8
	return bytes & -bytes
}
