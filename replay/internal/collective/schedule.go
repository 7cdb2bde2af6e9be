package collective

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// A Post posts the receives for so many messages that carry one tag. A rank posts a tag at most once
// in a collective. Tags are not negative, and grow with the number of segments and of ranks.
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
	Ready   State = iota // make the Copy, the Posts and the Sends, in that order, and call Next again
	Blocked              // call Next again after Received or Sent
	Done                 // every post and send has completed
)

// A Schedule steps through one rank's part in a collective. It can be started again once it is Done,
// and then reuses its memory.
type Schedule struct {
	// Posts and Sends are valid until the next call of Next, and empty unless that returned Ready.
	Posts []Post
	Sends []Send
	// Copy comes before those.
	Copy Copy

	*part        // the current one, or nil after the last
	later []part // the parts after it
	phase int    // the index in the part's phases
	step  int    // within the phase

	pending int   // the posts and sends that must complete before the next step
	ahead   []int // the tags of the incomplete posts that the next step does not wait for
	// overlap lets the next step begin before this one's posts and sends have completed.
	overlap bool
	// skipEmpty leaves out the current step's messages that have no bytes.
	skipEmpty bool
	// nextCopy is made once the current step's posts and sends have completed.
	nextCopy Copy
	// reducing has a bit for each phase of each part that reduces what it receives.
	reducing uint16

	selector           *Selector
	layout             *Layout
	outgoing, incoming []vef.Block // of an alltoallv

	// These hold what a part or a phase has worked out, and keep their memory between calls.
	parts                    []part
	hostShares, leaderShares []int64
	node                     node
	sending, receiving       ringCursor
}

// A phase makes the posts and sends of its step k, and reports whether to call it for another step.
// A step begins when those of the step before have completed, except for posts made by postAhead.
// A phase ends when all of its own have.
type phase func(s *Schedule, k int) bool

// Start begins a collective with an algorithm that was chosen for the same call and layout.
func (s *Schedule) Start(op vef.Op, a Algorithm, call vef.Call, layout *Layout) {
	s.selector, s.layout, s.outgoing, s.incoming = a.selector, layout, call.Sends, call.Receives
	s.parts, s.ahead, s.pending, s.overlap = s.parts[:0], s.ahead[:0], 0, false
	s.reducing = 0
	if a.variant != nil {
		s.plan(a, a.selector.shapeOf(op, &call, layout), group{rank: call.Rank, root: call.Root}, 0)
	}
	s.later = s.parts
	s.nextPart()
}

// Next moves on as far as the completed posts and sends allow.
func (s *Schedule) Next() State {
	s.Posts, s.Sends, s.Copy = s.Posts[:0], s.Sends[:0], Copy{}
	for !s.IsBlocked() {
		s.Copy, s.nextCopy = s.nextCopy, Copy{}
		switch {
		case s.part == nil && s.Copy.Blocks > 0:
			return Ready
		case s.part == nil:
			return Done
		case s.phase == 0 && s.step == 0:
			s.Copy.add(s.initialCopy(), 1)
		}
		s.overlap = false
		if s.phases[s.phase](s, s.step) {
			s.step++
		} else {
			s.nextPhase()
		}
		if len(s.Posts) > 0 || len(s.Sends) > 0 || s.Copy.Blocks > 0 {
			return Ready
		}
	}
	return Blocked
}

// IsBlocked reports whether Next would return Blocked at once.
func (s *Schedule) IsBlocked() bool { return s.pending > 0 && !s.overlap }

// Received notes that all messages of the post with this tag have arrived.
func (s *Schedule) Received(tag int) {
	if !s.takeAhead(tag) {
		s.pending--
	}
}

// Sent notes that one send with this tag has completed. Every algorithm waits for all its
// open sends together, so it does not matter which.
func (s *Schedule) Sent(int) { s.pending-- }

func (s *Schedule) nextPhase() {
	s.pending += len(s.ahead)
	s.ahead, s.phase, s.step = s.ahead[:0], s.phase+1, 0
	if s.phase == len(s.phases) {
		s.nextPart()
	}
}

func (s *Schedule) nextPart() {
	s.part, s.phase, s.step = nil, 0, 0
	if len(s.later) > 0 {
		s.part, s.later = &s.later[0], s.later[1:]
	}
}

// takeAhead removes a tag from s.ahead, and reports whether it was there.
func (s *Schedule) takeAhead(tag int) bool {
	i := slices.Index(s.ahead, tag)
	if i >= 0 {
		s.ahead = slices.Delete(s.ahead, i, i+1)
	}
	return i >= 0
}

// Each phase of each part has tags of its own, within these limits.
const maxParts, maxPhases = 4, 4

// tag returns the tag for a label. A phase labels its messages as it likes, most often by the step.
func (s *Schedule) tag(label int) int { return (label*maxParts+s.number)*maxPhases + s.phase }

// post posts the receives for so many messages, if any.
func (s *Schedule) post(label, messages int) {
	if messages > 0 {
		s.Posts = append(s.Posts, Post{s.tag(label), messages})
		s.pending++
	}
}

// receive posts the receive for one message whose size matters, because it may be left out as empty.
func (s *Schedule) receive(label int, bytes int64) {
	if s.isSent(bytes) {
		s.post(label, 1)
	}
}

// postAhead posts the receive for one message, for which no step waits until await names it.
func (s *Schedule) postAhead(label int) {
	s.Posts = append(s.Posts, Post{s.tag(label), 1})
	s.ahead = append(s.ahead, s.tag(label))
}

// await has the next step wait for a message that postAhead has posted.
func (s *Schedule) await(label int) {
	if s.takeAhead(s.tag(label)) {
		s.pending++
	}
}

// send makes a blocking send. A rank that is out of range counts round the circle.
func (s *Schedule) send(to, label int, bytes int64) { s.addSend(to, label, bytes, true) }

// isend is like send, but not blocking.
func (s *Schedule) isend(to, label int, bytes int64) { s.addSend(to, label, bytes, false) }

// sendHalf is the sending half of the library's send-and-receive.
func (s *Schedule) sendHalf(to, label int, bytes int64) {
	s.addSend(to, label, bytes, s.selector.library.sendrecvBlocks)
}

// sendrecv sends one message and receives one that has the same label.
func (s *Schedule) sendrecv(to, label int, bytes int64) {
	s.post(label, 1)
	s.sendHalf(to, label, bytes)
}

// transfer moves data from one rank to another, unless they are the same.
func (s *Schedule) transfer(from, to, label int, bytes int64) {
	switch {
	case from == to:
	case s.me == from:
		s.send(to, label, bytes)
	case s.me == to:
		s.receive(label, bytes)
	}
}

func (s *Schedule) addSend(to, label int, bytes int64, blocking bool) {
	if !s.isSent(bytes) {
		return
	}
	rank := s.wrap(to + s.origin)
	if s.members != nil {
		rank = s.members[rank]
	}
	s.Sends = append(s.Sends, Send{To: rank, Tag: s.tag(label), Bytes: bytes, Blocking: blocking})
	s.pending++
}

func (s *Schedule) isSent(bytes int64) bool { return bytes > 0 || !s.skipEmpty }

// skippingEmpty leaves out a phase's empty messages. The phase must post by receive, or ask isSent.
func skippingEmpty(p phase) phase {
	return func(s *Schedule, k int) bool {
		s.skipEmpty = true
		more := p(s, k)
		s.skipEmpty = false
		return more
	}
}
