// Package idset holds sets of record ids at about one bit per id.
package idset

const pageBits = 1 << 12

// A Set of ids. Memory follows the ranges of ids in use. The zero value is
// empty, and a Set that no one changes may be read concurrently.
type Set struct {
	pages []*[pageBits / 64]uint64
}

// Has reports whether id is in the set.
func (s *Set) Has(id int64) bool {
	n := uint64(id)
	p := n / pageBits
	return p < uint64(len(s.pages)) && s.pages[p] != nil && s.pages[p][n%pageBits/64]&(1<<(n%64)) != 0
}

// Add inserts id, which must not be negative, and reports whether it was new.
func (s *Set) Add(id int64) bool {
	p := id / pageBits
	for int64(len(s.pages)) <= p {
		s.pages = append(s.pages, nil)
	}
	if s.pages[p] == nil {
		s.pages[p] = new([pageBits / 64]uint64)
	}
	word, bit := &s.pages[p][uint64(id)%pageBits/64], uint64(1)<<(uint64(id)%64)
	isNew := *word&bit == 0
	*word |= bit
	return isNew
}

// Remove deletes id, which must be in the set.
func (s *Set) Remove(id int64) {
	s.pages[id/pageBits][id%pageBits/64] &^= 1 << (id % 64)
}

// A Tally counts how often each id was added. It is compact when few ids are
// added more than once.
type Tally struct {
	once  Set
	again map[int64]int
}

// Add counts id once more.
func (t *Tally) Add(id int64) {
	if t.once.Add(id) {
		return
	}
	if t.again == nil {
		t.again = map[int64]int{}
	}
	t.again[id]++
}

// Count returns how often id was added.
func (t *Tally) Count(id int64) int {
	if !t.once.Has(id) {
		return 0
	}
	return 1 + t.again[id]
}
