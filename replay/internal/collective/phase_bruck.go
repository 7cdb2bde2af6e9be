package collective

// disseminate has each rank send to the ranks at distances 1, 2, 4 and so on, modulo n, in one direction. It is the
// pattern of the dissemination barrier and of Bruck's allgather and alltoall, which differ in the size of the
// messages.
func disseminate(way direction, size func(s *Schedule, distance int) int64) phase {
	return func(s *Schedule, k int) bool {
		distance := 1 << k
		s.sendrecv(s.me+int(way)*distance, k, size(s, distance))
		return 2*distance < s.n
	}
}

// noBytes is the size of a barrier's messages.
func noBytes(*Schedule, int) int64 { return 0 }

// bruckAllgatherBytes returns the size of the blocks that a rank has gathered so far and that its partner at the given
// distance lacks.
func bruckAllgatherBytes(s *Schedule, distance int) int64 {
	return blocks(s, s.me, s.me+min(distance, s.n-distance))
}

// bruckBlockCount returns how many blocks a rank sends in the step of Bruck's alltoall with the given distance, a
// power of two. A block moves in that step if the offset from its source to its destination, from 1 to n-1, has that
// bit set.
func bruckBlockCount(n, distance int) int {
	return n/(2*distance)*distance + max(n%(2*distance)-distance, 0)
}

// bruckAlltoallBytes returns the total size of the blocks that bruckBlockCount counts. Each has already moved by the
// lower bits of its offset, which tells whose block it is.
func bruckAlltoallBytes(s *Schedule, distance int) (bytes int64) {
	peers := int64(s.n - 1)
	if s.shares == nil && s.bytes%peers == 0 {
		return int64(bruckBlockCount(s.n, distance)) * (s.bytes / peers)
	}
	for offset := distance; offset < s.n; offset++ {
		if offset&distance != 0 {
			from := s.wrap(s.me - offset%distance)
			bytes += evenBlock(s, from, from+offset)
		}
	}
	return bytes
}
