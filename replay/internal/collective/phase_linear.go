package collective

// The phases in this file go straight between the root and each other rank, in rank order.

// fanOut has the root start all its sends at once.
func fanOut(size rangeSize) phase {
	return func(s *Schedule, _ int) bool {
		if s.me != s.root {
			s.receive(0, size(s, s.me, s.me+1))
			return false
		}
		for to := range s.n {
			if to != s.root {
				s.isend(to, 0, size(s, to, to+1))
			}
		}
		return false
	}
}

// fanOutInTurn has the root finish each send before it starts the next.
func fanOutInTurn(size rangeSize) phase {
	return func(s *Schedule, k int) bool {
		if s.me != s.root {
			s.receive(0, size(s, s.me, s.me+1))
			return false
		}
		s.transfer(s.root, k, 0, size(s, k, k+1))
		return k+1 < s.n
	}
}

// fanIn has the root post all its receives at once.
func fanIn(size rangeSize) phase {
	return func(s *Schedule, _ int) bool {
		if s.me != s.root {
			s.send(s.root, 0, size(s, s.me, s.me+1))
			return false
		}
		messages := 0
		for from := range s.n {
			if from != s.root && s.isSent(size(s, from, from+1)) {
				messages++
			}
		}
		s.post(0, messages)
		return false
	}
}

// A direction says which way a phase goes through the ranks.
type direction int

const (
	upwards   direction = +1
	downwards direction = -1
)

// fanInInTurn has the root receive from one rank at a time, in rising or falling order.
func fanInInTurn(size rangeSize, order direction) phase {
	return func(s *Schedule, k int) bool {
		from := s.me
		if s.me == s.root {
			from = k
			if order == downwards {
				from = s.n - 1 - k
			}
		}
		s.transfer(from, s.root, from, size(s, from, from+1))
		return s.me == s.root && k+1 < s.n
	}
}

// fanInOnRequest is Open MPI's synchronous linear gather. The root asks one rank at a time for its block, by an empty
// message. The block comes in two messages, a first segment and the rest, and the root asks the next rank once it has
// the first segment.
func fanInOnRequest(s *Schedule, k int) bool {
	const request, first, second, labels = 0, 1, 2, 3
	if s.me != s.root {
		block := blocks(s, s.me, s.me+1)
		head := s.segmentBytes(block, 0)
		switch k {
		case request:
			s.post(request, 1)
		case first:
			s.send(s.root, labels*s.me+first, head)
		case second:
			s.send(s.root, labels*s.me+second, block-head)
		}
		return k < second
	}
	switch from := k / 2; {
	case from == s.root:
	case k%2 == 0:
		s.postAhead(labels*from + first)
		s.send(from, request, 0)
	default:
		s.postAhead(labels*from + second)
		s.await(labels*from + first)
	}
	return k+1 < 2*s.n
}

// rootToFirst moves the vector from the root to rank 0.
func rootToFirst(s *Schedule, _ int) bool {
	s.transfer(s.root, 0, 0, s.bytes)
	return false
}

// firstToRoot moves the vector from rank 0 to the root.
func firstToRoot(s *Schedule, _ int) bool {
	s.transfer(0, s.root, 0, s.bytes)
	return false
}

// lastToRoot moves the vector from the last rank to the root.
func lastToRoot(s *Schedule, _ int) bool {
	s.transfer(s.n-1, s.root, 0, s.bytes)
	return false
}
