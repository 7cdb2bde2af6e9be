package collective

import "github.com/vefkit/vefkit/vef"

// bare is the library of jobs that have no MPI library: none and gasnet. It cuts vectors at any byte.
var bare = library{
	variants: textbook,
	rule:     func(c shape) (string, int64) { return bareRule(c), 0 },
	element:  func(vef.Op, int64) int64 { return 1 },
}

// bareRule chooses an algorithm with few rounds for short messages, and one that sends few bytes for long messages.
// The thresholds are vefkit's own.
func bareRule(c shape) string {
	switch size := c.size(); c.op {
	case vef.Broadcast:
		return pick(size < 512*kib || c.n < 8, binomial, ring)
	case vef.Reduce:
		return pick(size < 16*kib, binomial, rabenseifner)
	case vef.Allreduce:
		return pick(size < 16*kib, doubling, pick(size/int64(c.n) < 128*kib, rabenseifner, ring))
	case vef.Gather, vef.Scatter:
		return pick(size < 8*kib && c.shares == nil, binomial, linear)
	case vef.Allgather:
		return pick(size < 8*kib, bruck, ring)
	case vef.Barrier:
		return dissemination
	case vef.Alltoall:
		return pick(size <= 256 && c.n >= 8, bruck, pick(size <= 32*kib, linear, pairwise))
	}
	return linear // reduce-scatter and alltoallv
}

// pick is the conditional operator, which keeps each rule on one line.
func pick(condition bool, then, otherwise string) string {
	if condition {
		return then
	}
	return otherwise
}
