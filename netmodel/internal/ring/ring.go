// Package ring has a growing ring buffer, and on top of it the set of sequence numbers that a transport keeps for
// its cumulative ACK and SACK bits.
package ring

import "math/bits"

// A Ring is a FIFO whose items can be indexed. The zero value is empty.
type Ring[T any] struct {
	items      []T // its length is 0 or a power of two
	first, len int // the index of the oldest item, and the number of items
}

// Len returns the number of items.
func (r *Ring[T]) Len() int { return r.len }

// At returns item i, counted from the oldest. It is valid until the next Push.
func (r *Ring[T]) At(i int) *T { return &r.items[(r.first+i)&(len(r.items)-1)] }

// Push adds the newest item.
func (r *Ring[T]) Push(item T) {
	if r.len == len(r.items) {
		r.grow()
	}
	r.items[(r.first+r.len)&(len(r.items)-1)] = item
	r.len++
}

func (r *Ring[T]) grow() {
	size := 2 * r.len
	if r.len < 16 { // most rings stay tiny, so start at 1, but grow quickly from there
		size = max(4*r.len, 1)
	}
	larger := make([]T, size)
	n := copy(larger, r.items[r.first:])
	copy(larger[n:], r.items[:r.first])
	r.items, r.first = larger, 0
}

// Pop removes the oldest item. The ring must not be empty.
func (r *Ring[T]) Pop() {
	*r.At(0) = *new(T)
	r.first, r.len = (r.first+1)&(len(r.items)-1), r.len-1
}

// Skip removes so many of the oldest items. Unlike Pop it does not touch them, so what they point to stays alive until
// their room is used again.
func (r *Ring[T]) Skip(count int) { r.first, r.len = (r.first+count)&(len(r.items)-1), r.len-count }

// A Set holds sequence numbers: all those below FirstMissing, and some above it. It takes no memory while numbers are
// added in order. The zero value is empty.
type Set struct {
	firstMissing int64
	words        Ring[uint64] // a bitmap, from the word that holds firstMissing up to the last with a member
}

// SetBelow returns the set of all numbers below firstMissing.
func SetBelow(firstMissing int64) Set { return Set{firstMissing: firstMissing} }

// FirstMissing returns the lowest number that is not a member: the cumulative ACK.
func (s *Set) FirstMissing() int64 { return s.firstMissing }

// HasGap reports whether there are members above FirstMissing.
func (s *Set) HasGap() bool { return s.words.len > 0 }

// Word returns the members among the 64 numbers from n&^63 on, as bits.
func (s *Set) Word(n int64) (word uint64) {
	i := int(n>>6 - s.firstMissing>>6)
	switch {
	case i < 0:
		return ^uint64(0)
	case i == 0:
		word = 1<<(s.firstMissing&63) - 1
	}
	if i < s.words.len {
		word |= *s.words.At(i)
	}
	return word
}

// Bits returns the members among the 64 numbers from first on, which must not be negative.
func (s *Set) Bits(first int64) uint64 {
	word := s.Word(first)
	if shift := first & 63; shift != 0 {
		word = word>>shift | s.Word(first+64)<<(64-shift)
	}
	return word
}

// Has reports whether n is a member.
func (s *Set) Has(n int64) bool { return s.Word(n)>>(n&63)&1 != 0 }

// AddUpTo inserts all numbers below end, which must be above FirstMissing. It reports false, and does nothing, if the
// set has a gap.
func (s *Set) AddUpTo(end int64) bool {
	if s.words.len == 0 {
		s.firstMissing = end
	}
	return s.words.len == 0
}

// AddNext inserts n if that is FirstMissing and the set has no gap, and reports whether it has.
func (s *Set) AddNext(n int64) bool { return n == s.firstMissing && s.AddUpTo(n+1) }

// Add inserts n, and reports whether it was missing.
func (s *Set) Add(n int64) bool {
	if s.AddNext(n) {
		return true
	}
	if s.Has(n) {
		return false
	}
	i := int(n>>6 - s.firstMissing>>6)
	for s.words.len <= i {
		s.words.Push(0)
	}
	*s.words.At(i) |= 1 << (n & 63)
	for s.words.len > 0 {
		word := s.Word(s.firstMissing)
		run := bits.TrailingZeros64(^word)
		s.firstMissing = s.firstMissing&^63 + int64(run)
		if word>>run != 0 || run < 64 && s.words.len > 1 {
			break
		}
		s.words.Pop()
	}
	return true
}
