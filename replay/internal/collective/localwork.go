package collective

import "github.com/vefkit/vefkit/vef"

// This file says what a rank reduces and copies in its own memory during a collective. docs/hosts.md gives the costs.

// A Copy is data that a library moves within a rank's own memory. Each of its separate blocks has an overhead.
type Copy struct {
	Bytes  int64
	Blocks int
}

func (c *Copy) add(bytes int64, blocks int) {
	if bytes > 0 {
		c.Bytes, c.Blocks = c.Bytes+bytes, c.Blocks+blocks
	}
}

// reducing returns phase p, marked as reducing everything that it receives.
func reducing(p phase) phase {
	return func(s *Schedule, k int) bool {
		s.reducing |= 1 << s.tag(0)
		return p(s, k)
	}
}

// Reduces reports whether the rank must reduce the messages of a tag that it has posted, before its next step.
func (s *Schedule) Reduces(tag int) bool { return s.reducing>>(tag%(maxParts*maxPhases))&1 != 0 }

// initialCopy returns how many bytes a part first copies out of the caller's send buffer, which it may not change.
// That is the vector that it reduces in place, or the rank's block for itself.
func (s *Schedule) initialCopy() int64 {
	switch s.op {
	case vef.Allreduce:
		return s.bytes
	case vef.ReduceScatter:
		return s.total()
	case vef.Alltoall:
		return s.size()
	case vef.Allgather:
		return blocks(s, s.me, s.me+1)
	case vef.Gather, vef.Scatter:
		if s.me == s.root {
			return blocks(s, s.me, s.me+1)
		}
	}
	return 0
}

// thenRotating adds the final copy of Bruck's allgather to phase p. A rank has gathered the blocks beginning with its
// own, and must rotate them into rank order.
func thenRotating(p phase) phase {
	return func(s *Schedule, k int) bool {
		more := p(s, k)
		if !more && s.me > 0 {
			s.nextCopy.add(s.total(), 2)
		}
		return more
	}
}

// packing adds the copies of Bruck's alltoall to phase p. A rank rotates all blocks before the first step and after
// the last. The blocks of a step are not contiguous, so it packs those that it sends, and unpacks as many.
func packing(p phase) phase {
	return func(s *Schedule, k int) bool {
		more := p(s, k)
		others := blocks(s, s.me, s.me+1)
		for _, send := range s.Sends {
			s.Copy.add(send.Bytes, bruckBlockCount(s.n, 1<<k))
			s.nextCopy.add(send.Bytes, bruckBlockCount(s.n, 1<<k))
		}
		if k == 0 {
			s.Copy.add(others, 2)
		}
		if !more { // the blocks have arrived in reverse order, so each is copied separately
			s.nextCopy.add(others, s.n-1)
		}
		return more
	}
}
