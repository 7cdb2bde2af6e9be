package lower

import (
	"container/list"
	"slices"
)

// A channel is a stream of messages to one rank that MPI keeps in order.
type channel struct {
	comm        *Comm
	source, tag int
}

func (c channel) isWild() bool { return c.source == Any || c.tag == Any }

// covers reports whether a receive on c, which may be wild, can take from other.
func (c channel) covers(other channel) bool {
	return c.comm == other.comm && (c.source == Any || c.source == other.source) && (c.tag == Any || c.tag == other.tag)
}

type message struct {
	channel
	id    int64
	clock int64
	// known means that its receiver need not wait for it again: a probe has found
	// it, or it is an empty message from the rank itself.
	known   bool
	arrival *list.Element // while it is unexpected
}

// A receive is a posted receive, or a probe.
type receive struct {
	channel
	order                      int64
	blocking, maybeNull, probe bool
	message                    *message // once matched
}

// A mailbox matches the messages to a rank with its receives as MPI does: in the
// order of sending, and of posting.
type mailbox struct {
	unexpected map[channel][]*message
	arrivals   list.List              // the same messages, oldest first
	posted     map[channel][]*receive // without wildcards
	wild       []*receive
	requests   map[int64]*receive // not yet waited for
	posts      int64
	wildcards
}

func newMailbox() mailbox {
	return mailbox{unexpected: map[channel][]*message{}, posted: map[channel][]*receive{}, requests: map[int64]*receive{}}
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
	if b.posted[w.channel] = slices.DeleteFunc(b.posted[w.channel], isIt); len(b.posted[w.channel]) == 0 {
		delete(b.posted, w.channel)
	}
}

func (l *lowering) send(r *rank, c *Call) error {
	id, err := l.writeMessage(r, c.Peer, c.Bytes)
	if err != nil || c.Cancelled {
		return err
	}
	to := l.ranks[c.Peer]
	m := &message{channel: channel{c.Comm, r.index, c.Tag}, id: id, clock: r.clock, known: to == r && c.Bytes == 0}
	taker := l.takeReceive(to, m.channel)
	if taker != nil {
		taker.message = m
	} else {
		to.unexpected[m.channel], m.arrival = append(to.unexpected[m.channel], m), to.arrivals.PushBack(m)
	}
	if w := to.awaited; w != nil && (w == taker || taker == nil && w.probe && w.covers(m.channel)) {
		return l.wake(to, m)
	}
	return nil
}

// wake ends a blocked rank's wait with a message.
func (l *lowering) wake(r *rank, m *message) error {
	err := l.dependOn(r, m)
	l.resume(r)
	return err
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
	r.posts++
	w := &receive{channel: channel{c.Comm, c.Peer, c.Tag}, order: r.posts, blocking: c.Blocking, maybeNull: c.MaybeNull}
	r.requests[c.Request] = w
	if !w.isWild() {
		if len(r.unexpected[w.channel]) > 0 {
			w.message = r.take(w.channel)
		} else {
			r.posted[w.channel] = append(r.posted[w.channel], w)
		}
		return nil
	}
	if err := l.countSurplus(); err != nil {
		return err
	}
	if m := r.oldestSpare(w.channel); m != nil {
		w.message = r.take(m.channel)
		l.noteWildMatch(r, w, m.channel)
	} else {
		r.wild = append(r.wild, w)
	}
	return nil
}

func (l *lowering) wait(r *rank, request int64) error {
	w := r.requests[request]
	delete(r.requests, request)
	if w != nil && w.message != nil {
		return l.dependOn(r, w.message)
	}
	r.awaited = w
	return nil
}

// probe waits for a message and leaves it for a receive.
func (l *lowering) probe(r *rank, c *Call) error {
	wanted := channel{c.Comm, c.Peer, c.Tag}
	if queue := r.unexpected[wanted]; len(queue) > 0 {
		return l.dependOn(r, queue[0])
	}
	if wanted.isWild() {
		if m := r.oldest(wanted.covers); m != nil {
			return l.dependOn(r, m)
		}
	}
	r.awaited = &receive{channel: wanted, probe: true}
	return nil
}
