package collective

// A rangeSize returns the number of bytes that belong to the relative ranks from lo to hi. Phases take one as a
// parameter, so that the same pattern of messages serves several operations.
type rangeSize func(s *Schedule, lo, hi int) int64

// whole is the size of a vector that every rank holds in full, whatever the range.
func whole(s *Schedule, _, _ int) int64 { return s.bytes }

// allBlocks is the size of a reduce-scatter's whole vector, which has a block for each rank, whatever the range.
func allBlocks(s *Schedule, _, _ int) int64 { return s.total() }

// blocks sums the shares of the ranks in the range, which may wrap past the last rank.
func blocks(s *Schedule, lo, hi int) (bytes int64) {
	if s.shares == nil {
		return int64(hi-lo) * s.bytes
	}
	for rank := lo; rank < hi; rank++ {
		bytes += s.shares[s.wrap(rank+s.origin)]
	}
	return bytes
}

// chunks cuts the vector into a piece for each rank, as evenly as its elements allow, and sums the pieces in the
// range.
func chunks(s *Schedule, lo, hi int) int64 { return s.element * pieces(s.elements(), s.n, lo, hi) }

// roundedChunks cuts the vector into pieces of 1/n of its elements, rounded up, and sums the pieces in the range. The
// last pieces are short or empty.
func roundedChunks(s *Schedule, lo, hi int) int64 {
	each := s.element * divideUp(s.elements(), int64(s.n))
	return min(int64(hi)*each, s.bytes) - min(int64(lo)*each, s.bytes)
}

// pieces splits size evenly into the given number of parts, and returns the sum of the parts from lo to hi. If there
// is a remainder, the first parts are longer by 1.
func pieces(size int64, parts, lo, hi int) int64 {
	each, longer := size/int64(parts), int(size%int64(parts))
	return each*int64(hi-lo) + int64(min(hi, longer)-min(lo, longer))
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }

// segments returns how many segments carry the given number of bytes, which is at least 1.
func (s *Schedule) segments(bytes int64) int {
	if s.segment < s.element || bytes <= s.segment {
		return 1
	}
	return int(divideUp(bytes, s.segment))
}

// segmentBytes returns the size of the segment with the given index, out of those that carry the given number of
// bytes.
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
