package collective

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// A Post stands for the receives of a number of messages that carry the same tag. A rank posts a tag at most once in a
// collective. Tags are not negative, and grow with the number of segments and of ranks.
type Post struct{ Tag, Messages int }

// A Send is one message that the rank must send.
type Send struct {
	To, Tag int // To is a rank in the communicator
	Bytes   int64
	// Blocking is true if the library uses a blocking send here. That only selects the eager limit: the Schedule does
	// all the waiting.
	Blocking bool
	// ToSwitches is true for a vector that the switches reduce. They have room for it, so it needs no rendezvous.
	// Signal is true if the message only stands for what they tell each other.
	ToSwitches, Signal bool
}

// A State tells the driver of a Schedule what to do next.
type State uint8

// The states that [Schedule.Next] returns.
const (
	Ready   State = iota // carry out Copy, Posts and Sends, in that order, and call Next again
	Blocked              // call Next again after Received or Sent
	Done                 // every post and send has completed
)

// A Schedule steps through one rank's part in a collective. Its driver calls Start, and then Next until that returns
// Done, and reports each completed receive and send with Received and Sent. A Schedule that is Done can be started
// again, and reuses its memory.
type Schedule struct {
	// Posts and Sends are valid until the next call of Next, and empty unless that returned Ready.
	Posts []Post
	Sends []Send
	// Copy is the copying in the rank's own memory that precedes Posts and Sends.
	Copy Copy

	*part        // the current part, or nil after the last
	later []part // the parts after the current one
	phase int    // the index of the current phase in the part
	step  int    // the number of the next step in the phase

	pending int   // how many posts and sends must complete before the next step
	ahead   []int // the tags of the incomplete posts that the next step does not wait for
	// overlap lets the next step begin before the current step's posts and sends have completed.
	overlap bool
	// skipEmpty leaves out the current step's messages that have no bytes.
	skipEmpty bool
	// nextCopy is made once the current step's posts and sends have completed.
	nextCopy Copy
	// reducing has a bit for each phase of each part, which is set if the phase reduces what it receives. The bit's
	// index is the phase's tag for label 0.
	reducing uint16

	selector           *Selector
	layout             *Layout
	outgoing, incoming []vef.Block // the blocks of an alltoallv that are not empty, sorted by peer

	// The remaining fields are scratch space for compositions and phases. They keep their memory between calls, so
	// that a collective allocates nothing.
	parts                    []part
	hostShares, leaderShares []int64    // for allgatherInTwoLevels
	node                     node       // the rank's place in the current phase's tree
	sending, receiving       ringCursor // for ringPassInSegments
}

// A phase makes the posts and sends of its step k, counted from 0, and reports whether it has another step. A step
// begins when the posts and sends of the step before have completed, except for the posts made by postAhead. The next
// phase begins when those have completed too.
type phase func(s *Schedule, k int) bool

// Start begins a collective. The algorithm must have been chosen for the same operation, call and layout.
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

// Next advances to the next step that has something to copy, post or send, as far as the completed posts and sends
// allow.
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

// nextPhase moves to the next phase, which must wait for the receives that the ending phase has posted ahead.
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

// maxParts bounds the parts of a call, and maxPhases the phases of a part, so that each phase has tags of its own.
const maxParts, maxPhases = 4, 4

// tag returns the tag for a label of the current phase. A label is a number by which a phase matches its own sends
// with its receives, most often the number of the step.
func (s *Schedule) tag(label int) int { return (label*maxParts+s.number)*maxPhases + s.phase }

// post posts the receives for the given number of messages with a label, if there are any.
func (s *Schedule) post(label, messages int) {
	if messages > 0 {
		s.Posts = append(s.Posts, Post{s.tag(label), messages})
		s.pending++
	}
}

// receive posts the receive for one message, unless the message is empty and the phase skips empty messages.
func (s *Schedule) receive(label int, bytes int64) {
	if s.isSent(bytes) {
		s.post(label, 1)
	}
}

// postAhead posts the receive for one message early. No step of the phase waits for it until await names its label.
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

// send makes a blocking send to a relative rank, which is taken modulo n.
func (s *Schedule) send(to, label int, bytes int64) { s.addSend(to, label, bytes, true) }

// isend makes a non-blocking send to a relative rank, which is taken modulo n.
func (s *Schedule) isend(to, label int, bytes int64) { s.addSend(to, label, bytes, false) }

// sendHalf makes the send of the library's sendrecv, which is blocking in some libraries and not in others.
func (s *Schedule) sendHalf(to, label int, bytes int64) {
	s.addSend(to, label, bytes, s.selector.library.sendrecvBlocks)
}

// sendrecv sends one message, and receives one that has the same label.
func (s *Schedule) sendrecv(to, label int, bytes int64) {
	s.post(label, 1)
	s.sendHalf(to, label, bytes)
}

// transfer makes this rank's side of a message between two relative ranks: the send, the receive or nothing. It does
// nothing if the two ranks are the same.
func (s *Schedule) transfer(from, to, label int, bytes int64) {
	switch {
	case from == to:
	case s.me == from:
		s.send(to, label, bytes)
	case s.me == to:
		s.receive(label, bytes)
	}
}

// addSend appends a send to the current step, and translates its relative rank to a rank in the communicator.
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

// isSent reports whether the current phase sends a message of the given size, or skips it as empty.
func (s *Schedule) isSent(bytes int64) bool { return bytes > 0 || !s.skipEmpty }

// skippingEmpty returns phase p without its empty messages. So that no receive waits for a skipped message, p must
// post its receives through Schedule.receive, or count them with Schedule.isSent.
func skippingEmpty(p phase) phase {
	return func(s *Schedule, k int) bool {
		s.skipEmpty = true
		more := p(s, k)
		s.skipEmpty = false
		return more
	}
}
