package collective

import "github.com/vefkit/vefkit/vef"

// ncclSends is the library of the calls that NCCL makes of sends and receives: alltoall, gather, scatter, and any call
// with unequal blocks. Package nccl runs the others, unless a collectives.* key names an algorithm that NCCL lacks.
var ncclSends = library{
	variants: textbook.with(catalogue{
		vef.Alltoall:  {windowed: inPhases(skippingEmpty(slidingExchange(evenBlock)))},
		vef.Alltoallv: {windowed: inPhases(skippingEmpty(slidingExchange(listedBlock)))},
	}),
	rule:            ncclRule,
	element:         bare.element,
	skipsEmptyCalls: true,
}

func ncclRule(c shape) (name string, segment int64) {
	return pick(c.op == vef.Alltoall || c.op == vef.Alltoallv, windowed, linear), 0
}

// slidingExchange sends to the ranks above, nearest first, and receives from those below, modulo n. It has 64 peers
// open at a time, one for each channel, and starts on another whenever the oldest's block has arrived.
func slidingExchange(size pairSize) phase {
	const window = 64
	return func(s *Schedule, k int) bool {
		if s.isSent(size(s, previousFirst(s, k), s.me)) {
			s.postAhead(k)
		}
		to := nextFirst(s, k)
		s.isend(to, k, size(s, s.me, to))
		if k+1 >= window {
			s.await(k + 1 - window)
		}
		return k+2 < s.n
	}
}
