package replay

import "math/bits"

// A hostSet is a set of hosts that starts full and only shrinks. It finds its n-th host, and removes one, in
// logarithmic time, so that placing a small job does not scan a large fabric. It is a Fenwick tree.
type hostSet struct {
	size int
	// counts[i] is how many of the hosts from i-(i&-i) up to i-1 are in the set. counts[0] is unused.
	counts []int32
}

func newHostSet(hosts int) *hostSet {
	s := &hostSet{size: hosts, counts: make([]int32, hosts+1)}
	for i := range s.counts {
		s.counts[i] = int32(i & -i)
	}
	return s
}

// remove takes out a host that is in the set.
func (s *hostSet) remove(host int) {
	s.size--
	for i := host + 1; i < len(s.counts); i += i & -i {
		s.counts[i]--
	}
}

// at returns the host that has n others of the set before it. n must be less than the set's size.
func (s *hostSet) at(n int) (host int) {
	for step := 1 << bits.Len(uint(len(s.counts))); step > 0; step /= 2 {
		if next := host + step; next < len(s.counts) && int(s.counts[next]) <= n {
			host, n = next, n-int(s.counts[next])
		}
	}
	return host
}

// freeSlots is a host and the number of its slots that no rank has taken.
type freeSlots struct{ host, slots int }

// A freeList is the hosts on which a job may go and that had a free slot before it, in order. A placement policy may
// change it. It stores only those changes, and asks for the other entries.
type freeList struct {
	length   int
	original func(index int) freeSlots
	changed  map[int]freeSlots
}

func (l *freeList) at(index int) freeSlots {
	if entry, ok := l.changed[index]; ok {
		return entry
	}
	return l.original(index)
}

func (l *freeList) set(index int, entry freeSlots) {
	if l.changed == nil {
		l.changed = map[int]freeSlots{}
	}
	l.changed[index] = entry
}
