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

	// surplusChannels counts the channels with a surplus that each pattern covers. It has only the shapes that have
	// been asked for.
	surplusChannels map[shape]map[channel]int
	// latestGuesses indexes the guesses, latest first. The filter is that a guess may have had no peer; without it,
	// an index has the guesses that could take a message which the pattern does not cover.
	latestGuesses indexes[guess]
}

// A guess is a receive from any source whose sender the lowering has chosen.
type guess struct {
	pattern   channel // of the receive
	from      channel // of its message
	order     int64
	maybeNull bool
}

func (b *mailbox) adjustSurplus(c channel, by int64) {
	before := b.surplus[c]
	after := before + by
	if after == 0 {
		delete(b.surplus, c)
	} else {
		b.surplus[c] = after
	}
	switch {
	case before <= 0 && after > 0:
		b.countSurplusChannel(c, +1)
		b.indexHead(c)
	case before > 0 && after <= 0:
		b.countSurplusChannel(c, -1)
	}
}

func (b *mailbox) countSurplusChannel(c channel, by int) {
	for s, counts := range b.surplusChannels {
		if pattern, ok := s.pattern(c); ok {
			counts[pattern] += by
		}
	}
}

// hasSurplus reports whether a wild pattern covers some channel with a surplus.
func (b *mailbox) hasSurplus(pattern channel) bool {
	s := pattern.shape()
	if b.surplusChannels[s] == nil {
		counts := map[channel]int{}
		for c, surplus := range b.surplus {
			if covering, ok := s.pattern(c); ok && surplus > 0 {
				counts[covering]++
			}
		}
		if b.surplusChannels == nil {
			b.surplusChannels = map[shape]map[channel]int{}
		}
		b.surplusChannels[s] = counts
	}
	return b.surplusChannels[s][pattern] > 0
}

func (l *lowering) noteWildMatch(r *rank, w *receive, c channel) {
	r.adjustSurplus(c, -1)
	if w.source == Any && !w.aside {
		l.report.Guesses++
		r.noteGuess(guess{w.channel, c, w.order, w.maybeNull})
	}
}

func (b *mailbox) noteGuess(g guess) {
	b.guesses[g.from] = g
	b.latestGuesses.dropStale(len(b.guesses))
	for _, x := range b.latestGuesses {
		fileGuess(x, g)
	}
}

func fileGuess(x *index[guess], g guess) {
	if x.filtered && g.maybeNull || !x.filtered && g.pattern.shape()&^x.shape != 0 {
		x.add(g.from, -g.order, g)
	}
}

// lastGuess returns the latest guess that is wanted and took a message that w could have taken. It looks among those
// that filtered selects in [wildcards.latestGuesses], which must include all that are wanted.
func (b *mailbox) lastGuess(w *receive, filtered bool, wanted func(guess) bool) (last guess, found bool) {
	if !w.isWild() {
		last, found = b.guesses[w.channel]
		return last, found && wanted(last)
	}
	guesses := b.latestGuesses.of(w.shape(), filtered, func(x *index[guess]) {
		for _, g := range b.guesses { // no two have the same order, so that of the map does not matter
			fileGuess(x, g)
		}
	})
	return guesses.first(w.channel, func(g guess) bool { return b.guesses[g.from] == g }, wanted)
}

// swapGuess repairs a guess that took the message which a stalled rank now needs, if the guess could have taken
// another. The guess's record is already written, so the two receives swap: the rank still waits for both messages,
// only in the other order.
func (l *lowering) swapGuess(r *rank) error {
	w := r.awaited
	if !w.takesMessage() || r.arrivals.Len() == 0 {
		return nil
	}
	// No spare message is one that w covers, or w would have taken it.
	g, found := r.lastGuess(w, false, func(g guess) bool { return r.oldestSpare(g.pattern) != nil })
	if !found {
		return nil
	}
	other := r.take(r.oldestSpare(g.pattern).channel)
	r.withdraw(w)
	r.adjustSurplus(other.channel, -1)
	delete(r.guesses, g.from)
	g.from = other.channel
	r.noteGuess(g)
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
