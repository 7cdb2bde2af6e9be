package lower

import (
	"errors"
	"io"
)

// wildcards is what a rank needs to choose messages for receives whose status
// was not recorded.
type wildcards struct {
	// surplus is, by channel, the sends of the whole trace less the receives that
	// name the channel and those that wildcards have taken. A wildcard takes only
	// from a surplus: any other message is needed by a later receive.
	surplus map[channel]int64
	// guesses holds the latest guess that took from each channel.
	guesses map[channel]guess
}

// A guess is a receive from any source whose sender the lowering has chosen.
type guess struct {
	pattern   channel // of the receive
	order     int64
	maybeNull bool
}

func (b *mailbox) adjustSurplus(c channel, by int64) {
	b.surplus[c] += by
	if b.surplus[c] == 0 {
		delete(b.surplus, c)
	}
}

// oldestSpare returns the message that a wildcard should take, or nil. The
// search of the messages usually ends at once, but where they far outnumber the
// channels with a surplus, it may be long and in vain.
func (b *mailbox) oldestSpare(pattern channel) (oldest *message) {
	isSpare := func(c channel) bool { return pattern.covers(c) && b.surplus[c] > 0 }
	if b.arrivals.Len() <= len(b.surplus)*8 {
		return b.oldest(isSpare)
	}
	for c := range b.surplus {
		if queue := b.unexpected[c]; len(queue) > 0 && isSpare(c) && (oldest == nil || queue[0].id < oldest.id) {
			oldest = queue[0]
		}
	}
	return oldest
}

func (l *lowering) noteWildMatch(r *rank, w *receive, c channel) {
	r.adjustSurplus(c, -1)
	if w.source == Any && !w.aside {
		l.report.Guesses++
		r.guesses[c] = guess{w.channel, w.order, w.maybeNull}
	}
}

// lastGuess returns the latest guess that satisfies passes and took a message that w could have taken.
func (b *mailbox) lastGuess(w *receive, passes func(guess) bool) (from channel, last guess, found bool) {
	if !w.isWild() {
		last, found = b.guesses[w.channel]
		return w.channel, last, found && passes(last)
	}
	for c, g := range b.guesses {
		if w.covers(c) && g.order > last.order && passes(g) {
			from, last, found = c, g, true
		}
	}
	return from, last, found
}

// swapGuess repairs a guess that took the message which a stalled rank now needs, if the guess could have taken
// another. The guess's record is already written, so the two receives swap: the rank still waits for both messages,
// only in the other order.
func (l *lowering) swapGuess(r *rank) error {
	w := r.awaited
	if !w.takesMessage() {
		return nil
	}
	from, g, found := r.lastGuess(w, func(g guess) bool { return r.oldestSpare(g.pattern) != nil })
	if !found {
		return nil
	}
	other := r.take(r.oldestSpare(g.pattern).channel)
	r.withdraw(w)
	r.adjustSurplus(other.channel, -1)
	delete(r.guesses, from)
	r.guesses[other.channel] = g
	l.fulfil(r, w, other)
	return nil
}

// countSurplus computes every rank's surplus by a pass over the whole source, the first time it is called. A trace
// with no unresolved wildcard and no stall never needs it.
func (l *lowering) countSurplus() error {
	if l.counted {
		return nil
	}
	l.counted = true
	byIndex := map[int]*rank{}
	for _, r := range l.ranks {
		byIndex[r.index], r.wildcards = r, wildcards{surplus: map[channel]int64{}, guesses: map[channel]guess{}}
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
			switch from := (channel{c.Comm, c.Peer, c.Tag}); {
			case c.Skipped != "":
			case c.Kind == Send && !c.Cancelled:
				byIndex[c.Peer].adjustSurplus(channel{c.Comm, r.index, c.Tag}, +1)
			case c.Kind == Post && !from.isWild():
				r.adjustSurplus(from, -1)
			}
		}
	}
	return l.ctx.Err()
}
