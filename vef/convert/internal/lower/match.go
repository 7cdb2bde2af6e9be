package lower

import (
	"errors"
	"io"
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
	id       int64 // rises in the order of sending
	clock    int64
	isMarker bool
}

type receive struct {
	channel
	order               int64
	blocking, maybeNull bool
	matched             bool
	message             message
}

// A mailbox matches the messages to a rank with its receives as MPI does: in the
// order of sending, and of posting.
type mailbox struct {
	unexpected map[channel][]message
	posted     map[channel][]*receive // without wildcards
	wild       []*receive
	requests   map[int64]*receive // not yet waited for
	posts      int64
	// surplus is, by channel, the sends of the whole trace less the receives that
	// name the channel and those that wildcards have taken. A wildcard takes only
	// from a surplus: any other message is needed by a later receive.
	surplus map[channel]int64
}

func newMailbox() mailbox {
	return mailbox{unexpected: map[channel][]message{}, posted: map[channel][]*receive{}, requests: map[int64]*receive{}}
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

func (l *lowering) send(r *rank, c *Call) error {
	if c.Tag != collectiveTag {
		l.report.Sends++
		if l.report.SendBytes += c.Bytes; l.report.SendBytes < 0 {
			return errors.New("the sends add up to more than 2^63 bytes: the trace is damaged")
		}
	}
	id, err := l.writeMessage(r, c.Peer, c.Bytes)
	if err != nil || c.Cancelled {
		return err
	}
	to, from := l.ranks[c.Peer], channel{c.Comm, r.index, c.Tag}
	m := message{id, r.clock, to == r && c.Bytes == 0}
	taker := l.takeReceive(to, from)
	if taker == nil {
		to.unexpected[from] = append(to.unexpected[from], m)
		return nil
	}
	taker.matched, taker.message = true, m
	if to.awaited != taker {
		return nil
	}
	err = l.dependOn(to, &m)
	l.resume(to)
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

func (l *lowering) noteWildMatch(r *rank, w *receive, c channel) {
	r.adjustSurplus(c, -1)
	if w.source == Any {
		l.report.Guesses++
	}
}

func (l *lowering) post(r *rank, c *Call) error {
	r.posts++
	rec := &receive{channel: channel{c.Comm, c.Peer, c.Tag}, order: r.posts, blocking: c.Blocking, maybeNull: c.MaybeNull}
	r.requests[c.Request] = rec
	if !rec.isWild() {
		if rec.matched = len(r.unexpected[rec.channel]) > 0; rec.matched {
			rec.message = shift(r.unexpected, rec.channel)
		} else {
			r.posted[rec.channel] = append(r.posted[rec.channel], rec)
		}
		return nil
	}
	if err := l.countSurplus(); err != nil {
		return err
	}
	var earliest channel
	for from, queue := range r.unexpected {
		if rec.covers(from) && r.surplus[from] > 0 && (!rec.matched || queue[0].id < rec.message.id) {
			earliest, rec.matched, rec.message = from, true, queue[0]
		}
	}
	if rec.matched {
		shift(r.unexpected, earliest)
		l.noteWildMatch(r, rec, earliest)
	} else {
		r.wild = append(r.wild, rec)
	}
	return nil
}

func (l *lowering) wait(r *rank, request int64) error {
	rec := r.requests[request]
	delete(r.requests, request)
	if rec != nil && rec.matched {
		return l.dependOn(r, &rec.message)
	}
	r.awaited = rec
	return nil
}

func (m *mailbox) adjustSurplus(c channel, by int64) {
	if m.surplus[c] += by; m.surplus[c] == 0 {
		delete(m.surplus, c)
	}
}

// countSurplus makes a pass over the whole source, the first time it is called.
// Traces with no open wildcard and no missing send never need it.
func (l *lowering) countSurplus() error {
	if l.counted {
		return nil
	}
	l.counted = true
	for _, r := range l.ranks {
		r.surplus = map[channel]int64{}
	}
	for _, r := range l.ranks {
		for reader := l.source.Read(r.index); l.ctx.Err() == nil; {
			c, err := reader.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return err
			}
			if c.Kind == Send && !c.Cancelled {
				l.ranks[c.Peer].adjustSurplus(channel{c.Comm, r.index, c.Tag}, +1)
			} else if from := (channel{c.Comm, c.Peer, c.Tag}); c.Kind == Post && !from.isWild() {
				r.adjustSurplus(from, -1)
			}
		}
	}
	return l.ctx.Err()
}
