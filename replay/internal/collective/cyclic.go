package collective

// ring passes pieces to the next rank, starting with the piece so many ranks
// ahead of the sender's own.
func ring(size measure, ahead int) phase {
	return func(s *Schedule, k int) bool {
		if k == s.n-1 {
			return false
		}
		piece := (s.me + ahead - k + s.n) % s.n
		s.send(s.me+1, size(s, piece, piece+1))
		s.receives = 1
		return true
	}
}

// A load returns the bytes that a rank sends to the one at some distance.
type load func(s *Schedule, distance int) int64

// allAtOnce sends to every other rank in one round, beginning with the next.
func allAtOnce(size load) phase {
	return func(s *Schedule, k int) bool {
		if k > 0 {
			return false
		}
		for distance := 1; distance < s.n; distance++ {
			s.send(s.me+distance, size(s, distance))
		}
		s.receives = s.n - 1
		return true
	}
}

// pairwise sends to one rank and receives from one in each round.
func pairwise(s *Schedule, k int) bool {
	if k == s.n-1 {
		return false
	}
	s.send(s.me+k+1, peerBlock(s, k+1))
	s.receives = 1
	return true
}

// dissemination sends over distances 1, 2, 4..., forwards or backwards.
func dissemination(direction int, size load) phase {
	return func(s *Schedule, k int) bool {
		distance := 1 << k
		if distance >= s.n {
			return false
		}
		s.send(s.me+direction*distance, size(s, distance))
		s.receives = 1
		return true
	}
}

func ownBlock(s *Schedule, _ int) int64 { return blocks(s, s.me, s.me+1) }

// bruckBlocks is what a rank has gathered so far and its partner lacks.
func bruckBlocks(s *Schedule, distance int) int64 {
	return blocks(s, s.me, s.me+min(distance, s.n-distance))
}

func peerBlock(s *Schedule, distance int) int64 { return s.alltoallBlock(s.me, distance) }

// alltoallBlock splits a rank's share evenly among the other ranks.
func (s *Schedule) alltoallBlock(from, distance int) int64 {
	return pieces(blocks(s, from, from+1), s.n-1, distance-1, distance)
}

// bruckPeerBlocks sums the blocks whose way has a step of this distance. Each
// has already come as far as the lower bits of its way say.
func bruckPeerBlocks(s *Schedule, distance int) (bytes int64) {
	if peers := int64(s.n - 1); s.call.Shares == nil && s.call.Bytes%peers == 0 {
		ways := s.n/(2*distance)*distance + max(s.n%(2*distance)-distance, 0)
		return int64(ways) * (s.call.Bytes / peers)
	}
	for way := distance; way < s.n; way++ {
		if way&distance != 0 {
			bytes += s.alltoallBlock((s.me-way%distance+s.n)%s.n, way)
		}
	}
	return bytes
}
