package collective

// The phases in this file arrange the ranks in a ring, in which each rank talks only to its two neighbours.

// ringPass has each rank send one piece to the next rank in each of n-1 steps. A rank first sends the piece of rank
// me+ahead, and from then on the piece that it has just received.
func ringPass(size rangeSize, ahead int) phase {
	return func(s *Schedule, k int) bool {
		piece := s.wrap(s.me + ahead - k)
		s.sendrecv(s.me+1, k, size(s, piece, piece+1))
		return k+2 < s.n
	}
}

// ringReduce sends as ringPass does, but posts each receive a step early, as Open MPI's reducing rings do. With
// segments it makes several laps of the ring, each with a slice of every piece.
func ringReduce(size rangeSize, ahead int) phase {
	return func(s *Schedule, k int) bool {
		// Each of a lap's n-1 hops takes a step to post and wait, and one to send. A last step only waits.
		laps, stepsPerLap := s.laps(), 2*s.n-1
		lap, hop, sends := k/stepsPerLap, k%stepsPerLap/2, k%stepsPerLap%2 == 1
		label := lap*s.n + hop
		if sends {
			piece := s.wrap(s.me + ahead - hop)
			bytes := size(s, piece, piece+1)
			if laps > 1 {
				bytes = s.element * pieces(bytes/s.element, laps, lap, lap+1)
			}
			s.send(s.me+1, label, bytes)
			return true
		}
		if hop < s.n-1 {
			s.postAhead(label)
		}
		if hop > 0 {
			s.await(label - 1)
		}
		return k+1 < laps*stepsPerLap
	}
}

// laps returns how many laps a segmented ring makes: the number of segments in a rank's piece, rounded to the nearest.
func (s *Schedule) laps() int {
	if s.segment == 0 {
		return 1
	}
	perLap := int64(s.n) * s.segment
	return int((s.bytes + (perLap-1)/2) / perLap)
}

// A ringCursor is the progress of the sends, or of the receives, of ringPassInSegments.
type ringCursor struct {
	block    int   // the number of blocks that are complete
	offset   int64 // the bytes of the current block that are done
	messages int   // the number of messages so far, which labels the next
}

// advance moves past the next segment and returns its size, which is 0 for an empty block and after the last block.
// The blocks are those of rank firstBlock and of the ranks before it, in falling order.
func (c *ringCursor) advance(s *Schedule, firstBlock int, segment int64) int64 {
	if c.block == s.n-1 {
		return 0
	}
	owner := s.wrap(firstBlock - c.block)
	left := blocks(s, owner, owner+1) - c.offset
	if left <= segment {
		c.block, c.offset = c.block+1, 0
		return left
	}
	c.offset += segment
	return segment
}

// ringPassInSegments is MPICH's ring for an allgatherv. Each step sends at most 32 KiB and receives at most as much,
// so that a large block does not hold up the small ones.
func ringPassInSegments(s *Schedule, k int) bool {
	const segment = 32 * kib
	in, out := &s.receiving, &s.sending
	if k == 0 {
		*in, *out = ringCursor{}, ringCursor{}
	}
	if in.advance(s, s.me-1, segment) > 0 {
		s.post(in.messages, 1)
		in.messages++
	}
	if bytes := out.advance(s, s.me, segment); bytes > 0 {
		s.sendHalf(s.me+1, out.messages, bytes)
		out.messages++
	}
	return in.block < s.n-1 || out.block < s.n-1
}

// neighbourExchange is the allgather of Chen, Zhang, Zhang and Yuan (2005), for an even n. Ranks 2i and 2i+1 first
// swap their blocks. In each later step a rank passes on the pair of blocks that it got last, to its two neighbours by
// turns.
func neighbourExchange(s *Schedule, k int) bool {
	side := 1 - 2*((s.me+k)%2) // +1 or -1: the direction of this step's neighbour
	if k == 0 {
		s.sendrecv(s.me+side, k, blocks(s, s.me, s.me+1))
	} else {
		// The pair came from the other side, and from one pair further away every second step.
		pair := s.wrap(s.me&^1 - side*(k&^1))
		s.sendrecv(s.me+side, k, blocks(s, pair, pair+2))
	}
	return k+1 < s.n/2
}
