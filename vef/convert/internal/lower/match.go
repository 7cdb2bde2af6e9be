package lower

import (
	"container/list"

	"github.com/vefkit/vefkit/vef"
)

// A channel is a stream of messages to one rank that MPI keeps in order.
type channel struct {
	comm        *Comm
	source, tag int
}

func (c channel) isWild() bool { return c.source == Any || c.tag == Any }

// covers reports whether a receive on c, which may be wild, can take from other.
func (c channel) covers(other channel) bool {
	return (c.comm == nil || c.comm == other.comm) && (c.source == Any || c.source == other.source) &&
		(c.tag == Any && other.tag > Any || c.tag == other.tag)
}

type message struct {
	channel
	id    int64
	clock int64
	// marker means that it is an empty message from the rank itself, which nothing has to wait for.
	marker       bool
	probed       bool          // a probe has found it, and carries the dependency
	arrival      *list.Element // while it is unexpected
	arrivalOrder int64         // among the unexpected messages of its receiver
}

// A receive is a posted receive, a probe, or the request of a background collective.
type receive struct {
	channel
	order                             int64
	blocking, maybeNull, loose, aside bool
	probe                             bool
	dequeued                          bool         // it no longer waits for a message
	place                             int          // in its rank's loose requests, if it is among them
	part                              *part        // the rank's part in the background collective, or nil
	message                           *message     // once matched
	post                              vef.OpenPost // its event in the output, if that is open
	postIsOpen                        bool
}

// takesMessage reports whether w is a real receive, and not nil, a probe or a collective's request.
func (w *receive) takesMessage() bool { return w != nil && !w.probe && w.part == nil }

// A mailbox matches the messages to a rank with its receives as MPI does: in the
// order of sending, and of posting.
type mailbox struct {
	unexpectedMessages
	// posted and wild hold the receives without and with wildcards, by what they ask for, oldest first. A dequeued
	// receive is removed once it is the first of its queue.
	posted, wild map[channel][]*receive
	wildShapes   uint8 // has the bit of each shape that wild has held
	unmatched    int   // counts the receives in both, without the dequeued ones
	posts        int64
	wildcards
}

func newMailbox() mailbox {
	return mailbox{
		unexpectedMessages: unexpectedMessages{unexpected: map[channel][]*message{}},
		posted:             map[channel][]*receive{},
	}
}

// queuesOf returns where a receive waits for its message.
func (b *mailbox) queuesOf(w *receive) map[channel][]*receive {
	if w.isWild() {
		return b.wild
	}
	return b.posted
}

func (b *mailbox) enqueue(w *receive) {
	if w.isWild() {
		if b.wild == nil {
			b.wild = map[channel][]*receive{}
		}
		b.wildShapes |= 1 << w.shape()
	}
	queues := b.queuesOf(w)
	queues[w.channel] = append(queues[w.channel], w)
	b.unmatched++
}

// dequeue removes a receive that has been enqueued.
func (b *mailbox) dequeue(w *receive) {
	queues := b.queuesOf(w)
	queue := queues[w.channel]
	w.dequeued = true
	for len(queue) > 0 && queue[0].dequeued {
		queue = queue[1:]
	}
	if len(queue) == 0 {
		delete(queues, w.channel)
	} else {
		queues[w.channel] = queue
	}
	b.unmatched--
}

// withdraw takes back a receive that has no message.
func (b *mailbox) withdraw(w *receive) {
	b.dequeue(w)
	if !w.isWild() {
		b.adjustSurplus(w.channel, +1)
	}
}

func (l *lowering) send(r *rank, c *Call) {
	to := l.ranks[c.Peer]
	m := &message{channel: channel{c.Comm, r.index, c.Tag}, clock: r.clock, marker: to == r && c.Bytes == 0}
	mode := c.Mode
	if m.marker {
		mode = vef.Standard
	}
	m.id = l.writeSend(&r.strand, c.Peer, c.Bytes, mode)
	if !mode.Blocks() {
		r.addSendRequest(m.id, c)
	}
	if l.races == ByStep {
		m.clock++
	}
	if !c.Cancelled {
		l.deliver(to, m)
	}
}

// deliver returns the receive that takes a message, or nil if it is unexpected.
func (l *lowering) deliver(to *rank, m *message) *receive {
	l.reconsider(to)
	if taker := l.takeReceive(to, m.channel); taker != nil {
		l.fulfil(to, taker, m)
		return taker
	}
	to.keep(m)
	if w := to.awaited; w != nil && w.probe && w.covers(m.channel) {
		l.fulfil(to, w, m)
	}
	return nil
}

// takeReceive removes and returns the oldest posted receive for a channel, if any.
func (l *lowering) takeReceive(r *rank, c channel) (oldest *receive) {
	if exact := r.posted[c]; len(exact) > 0 {
		oldest = exact[0]
	}
	if len(r.wild) > 0 && r.surplus[c] > 0 {
		for _, s := range wildShapes {
			pattern, covers := s.pattern(c)
			if !covers || r.wildShapes&(1<<s) == 0 {
				continue
			}
			if queue := r.wild[pattern]; len(queue) > 0 && (oldest == nil || queue[0].order < oldest.order) {
				oldest = queue[0]
			}
		}
	}
	if oldest == nil {
		return nil
	}
	r.dequeue(oldest)
	if oldest.isWild() {
		l.noteWildMatch(r, oldest, c)
	}
	return oldest
}

func (l *lowering) post(r *rank, c *Call) error {
	w, err := l.postReceive(r, c)
	r.addRequest(w, c)
	if l.isMPI && w.tag >= Any { // a reader's own messages are empty, and so need no posted receive
		r.unwritten = w
	}
	return err
}

func (l *lowering) postReceive(r *rank, c *Call) (*receive, error) {
	r.posts++
	w := &receive{
		channel: channel{c.Comm, c.Peer, c.Tag}, order: r.posts,
		blocking: c.Blocking, maybeNull: c.MaybeNull, aside: c.Aside != "",
	}
	if !w.isWild() {
		if len(r.unexpected[w.channel]) > 0 {
			w.message = r.take(w.channel)
		} else {
			r.enqueue(w)
		}
		return w, nil
	}
	if err := l.countSurplus(); err != nil {
		return w, err
	}
	if m := r.oldestSpare(w.channel); m != nil {
		w.message = r.take(m.channel)
		l.noteWildMatch(r, w, m.channel)
	} else {
		r.enqueue(w)
	}
	return w, nil
}

// probe waits for a message and leaves it for a receive.
func (l *lowering) probe(r *rank, c *Call) {
	w := &receive{channel: channel{c.Comm, c.Peer, c.Tag}, probe: true}
	if queue := r.unexpected[w.channel]; len(queue) > 0 {
		w.message = queue[0]
	} else if w.isWild() {
		w.message = r.oldest(w.channel, false)
	}
	l.waitFor(r, w)
}
