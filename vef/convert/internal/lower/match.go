package lower

import (
	"container/list"
	"slices"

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
	marker  bool
	probed  bool          // a probe has found it, and carries the dependency
	arrival *list.Element // while it is unexpected
}

// A receive is a posted receive, a probe, or the request of a background collective.
type receive struct {
	channel
	order                             int64
	blocking, maybeNull, loose, aside bool
	probe                             bool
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
	unexpected map[channel][]*message
	arrivals   list.List              // the same messages, oldest first
	posted     map[channel][]*receive // without wildcards
	wild       []*receive
	posts      int64
	wildcards
}

func newMailbox() mailbox {
	return mailbox{unexpected: map[channel][]*message{}, posted: map[channel][]*receive{}}
}

// shift removes and returns the first item under a key, which must have one.
func shift[T any](queues map[channel][]T, c channel) T {
	queue := queues[c]
	if len(queue) == 1 {
		delete(queues, c)
	} else {
		queues[c] = queue[1:]
	}
	return queue[0]
}

// oldest returns the first unexpected message whose channel is wanted, or nil.
func (b *mailbox) oldest(wanted func(channel) bool) *message {
	for e := b.arrivals.Front(); e != nil; e = e.Next() {
		if m := e.Value.(*message); wanted(m.channel) {
			return m
		}
	}
	return nil
}

// take removes the first unexpected message of a channel, which must have one.
func (b *mailbox) take(c channel) *message {
	m := shift(b.unexpected, c)
	b.arrivals.Remove(m.arrival)
	return m
}

// withdraw takes back a receive that has no message.
func (b *mailbox) withdraw(w *receive) {
	isIt := func(other *receive) bool { return other == w }
	if w.isWild() {
		b.wild = slices.DeleteFunc(b.wild, isIt)
		return
	}
	b.adjustSurplus(w.channel, +1)
	b.posted[w.channel] = slices.DeleteFunc(b.posted[w.channel], isIt)
	if len(b.posted[w.channel]) == 0 {
		delete(b.posted, w.channel)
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
	if taker := l.takeReceive(to, m.channel); taker != nil {
		l.fulfil(to, taker, m)
		return taker
	}
	to.unexpected[m.channel], m.arrival = append(to.unexpected[m.channel], m), to.arrivals.PushBack(m)
	if w := to.awaited; w != nil && w.probe && w.covers(m.channel) {
		l.fulfil(to, w, m)
	}
	return nil
}

// takeReceive removes and returns the oldest posted receive for a channel, if any.
func (l *lowering) takeReceive(r *rank, c channel) *receive {
	exact := r.posted[c]
	if len(r.wild) > 0 && r.surplus[c] > 0 {
		i := slices.IndexFunc(r.wild, func(w *receive) bool { return w.covers(c) })
		if i >= 0 && (len(exact) == 0 || r.wild[i].order < exact[0].order) {
			w := r.wild[i]
			r.wild = slices.Delete(r.wild, i, i+1)
			l.noteWildMatch(r, w, c)
			return w
		}
	}
	if len(exact) == 0 {
		return nil
	}
	return shift(r.posted, c)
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
			r.posted[w.channel] = append(r.posted[w.channel], w)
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
		r.wild = append(r.wild, w)
	}
	return w, nil
}

// probe waits for a message and leaves it for a receive.
func (l *lowering) probe(r *rank, c *Call) {
	w := &receive{channel: channel{c.Comm, c.Peer, c.Tag}, probe: true}
	if queue := r.unexpected[w.channel]; len(queue) > 0 {
		w.message = queue[0]
	} else if w.isWild() {
		w.message = r.oldest(w.covers)
	}
	l.waitFor(r, w)
}
