package collective

// disseminate sends over distances 1, 2, 4... in one direction.
func disseminate(way direction, size func(s *Schedule, distance int) int64) phase {
	return func(s *Schedule, k int) bool {
		distance := 1 << k
		s.sendrecv(s.me+int(way)*distance, k, size(s, distance))
		return 2*distance < s.n
	}
}

func noBytes(*Schedule, int) int64 { return 0 }

// bruckAllgatherBytes is what a rank of an allgather has gathered so far and its partner lacks.
func bruckAllgatherBytes(s *Schedule, distance int) int64 {
	return blocks(s, s.me, s.me+min(distance, s.n-distance))
}

// bruckBlockCount counts the ways to the other ranks that have a step of this distance.
func bruckBlockCount(n, distance int) int {
	return n/(2*distance)*distance + max(n%(2*distance)-distance, 0)
}

// bruckAlltoallBytes sums the blocks of an alltoall whose way has a step of this distance. Each
// has already come as far as the lower bits of its way say.
func bruckAlltoallBytes(s *Schedule, distance int) (bytes int64) {
	peers := int64(s.n - 1)
	if s.shares == nil && s.bytes%peers == 0 {
		return int64(bruckBlockCount(s.n, distance)) * (s.bytes / peers)
	}
	for way := distance; way < s.n; way++ {
		if way&distance != 0 {
			from := s.wrap(s.me - way%distance)
			bytes += evenBlock(s, from, from+way)
		}
	}
	return bytes
}
