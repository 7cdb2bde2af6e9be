// Package collective turns a rank's part in a collective into rounds of
// messages. Every rank works out its own rounds, one at a time, so there is no
// shared state and a long schedule takes no memory.
package collective

import "github.com/vefkit/vefkit/vef"

// A Send is a message of a round.
type Send struct {
	To    int // a rank
	Bytes int64
}

// A Schedule steps through one rank's rounds. In each, the rank issues Sends and
// then waits for Receives messages, which their senders sent in the round of
// the same Number.
type Schedule struct {
	Number   int
	Sends    []Send
	Receives int

	call   vef.Call
	op     vef.Op
	n, me  int // me is the rank counted from the root, as are all ranks in a phase
	phases []phase
	round  int // within phases[0]
}

// A phase fills in its round k and reports whether there is one. The number of
// rounds is the same for all ranks.
type phase func(s *Schedule, k int) bool

// Start begins a collective. The algorithm must be one that the operation has.
func (s *Schedule) Start(op vef.Op, algorithm string, call vef.Call) {
	n := len(call.Tasks)
	*s = Schedule{Number: -1, Sends: s.Sends[:0], call: call, op: op, n: n, me: (call.Rank - call.Root + n) % n}
	if n > 1 {
		s.phases = algorithms[op][algorithm]
	}
}

// Next moves to the next round in which the rank has something to do, and
// reports whether there is one.
func (s *Schedule) Next() bool {
	s.Sends, s.Receives = s.Sends[:0], 0
	for len(s.phases) > 0 {
		if !s.phases[0](s, s.round) {
			s.phases, s.round = s.phases[1:], 0
			continue
		}
		s.round++
		s.Number++
		if len(s.Sends) > 0 || s.Receives > 0 {
			return true
		}
	}
	return false
}

// send takes any rank from -n up, and wraps it.
func (s *Schedule) send(to int, bytes int64) {
	s.Sends = append(s.Sends, Send{(to + s.call.Root + s.n) % s.n, bytes})
}

// A measure returns the bytes that belong to the ranks from lo up to hi.
type measure func(s *Schedule, lo, hi int) int64

// whole is for data that every rank holds in full.
func whole(s *Schedule, _, _ int) int64 { return s.call.Bytes }

// blocks sums the ranks' own shares. The range may wrap round.
func blocks(s *Schedule, lo, hi int) (bytes int64) {
	if s.call.Shares == nil {
		return int64(hi-lo) * s.call.Bytes
	}
	for rank := lo; rank < hi; rank++ {
		bytes += s.call.Shares[(rank+s.call.Root)%s.n]
	}
	return bytes
}

// chunks cuts the vector into a piece for each rank.
func chunks(s *Schedule, lo, hi int) int64 { return pieces(s.call.Bytes, s.n, lo, hi) }

// coreChunks cuts the vector into a piece for each rank of the core.
func coreChunks(s *Schedule, lo, hi int) int64 { return pieces(s.call.Bytes, s.core(), lo, hi) }

// pieces returns the bytes in parts lo up to hi of an even split, in which the
// first parts take the remainder.
func pieces(bytes int64, parts, lo, hi int) int64 {
	each, longer := bytes/int64(parts), int(bytes%int64(parts))
	return each*int64(hi-lo) + int64(min(hi, longer)-min(lo, longer))
}
