// Package collective turns a rank's part in a collective into rounds of
// messages. Every rank works out its own rounds, one at a time, so there is no
// shared state and a long schedule takes no memory.
package collective

import "github.com/vefkit/vefkit/vef"

// A Post posts the receives for so many messages that carry one tag.
type Post struct{ Tag, Messages int }

// A Send is a message to a rank. Blocking says that the library uses a blocking send here,
// which only selects the eager limit: the Schedule does all the waiting.
type Send struct {
	To, Tag  int
	Bytes    int64
	Blocking bool
}

// A State tells the driver of a Schedule what to do next.
type State uint8

// The states.
const (
	Ready   State = iota // make the Posts, then the Sends, and call Next again
	Blocked              // call Next again after Received or Sent
	Done                 // every post and send has completed
)

// A Schedule steps through one rank's part in a collective.
type Schedule struct {
	// Posts and Sends are valid until the next call of Next, and empty unless that returned Ready.
	Posts []Post
	Sends []Send

	call                   vef.Call
	n, me                  int // me is the rank counted from the root, as are all ranks in a phase
	phases                 []phase
	round                  int // within phases[0]
	tag, receives, pending int
}

// A phase fills in its round k and reports whether there is one. The number of
// rounds is the same for all ranks.
type phase func(s *Schedule, k int) bool

// Start begins a collective.
func (s *Schedule) Start(op vef.Op, a Algorithm, call vef.Call, _ *Layout) {
	n := len(call.Tasks)
	*s = Schedule{Posts: s.Posts[:0], Sends: s.Sends[:0], call: call, n: n, me: (call.Rank - call.Root + n) % n}
	if n > 1 {
		s.phases = algorithms[op][a.name]
	}
}

// Next moves on as far as the completed posts and sends allow.
func (s *Schedule) Next() State {
	s.Posts, s.Sends, s.receives = s.Posts[:0], s.Sends[:0], 0
	if s.pending > 0 {
		return Blocked
	}
	for len(s.phases) > 0 {
		if !s.phases[0](s, s.round) {
			s.phases, s.round = s.phases[1:], 0
			continue
		}
		if s.receives > 0 {
			s.Posts = append(s.Posts, Post{s.tag, s.receives})
		}
		s.round++
		s.tag++
		s.pending = len(s.Posts) + len(s.Sends)
		if s.pending > 0 {
			return Ready
		}
	}
	return Done
}

// Received notes that all messages of the post with this tag have arrived.
func (s *Schedule) Received(int) { s.pending-- }

// Sent notes that one send with this tag has completed.
func (s *Schedule) Sent(int) { s.pending-- }

// send takes any rank from -n up, and wraps it.
func (s *Schedule) send(to int, bytes int64) {
	s.Sends = append(s.Sends, Send{To: (to + s.call.Root + s.n) % s.n, Tag: s.tag, Bytes: bytes})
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
