package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// unblock is called when no rank is ready. It tries the remedies from the mildest to the most drastic until some rank
// can go on. It reports false if all ranks are done, and returns the deadlock error if no remedy helps.
func (l *lowering) unblock() (bool, error) {
	blocked := slices.DeleteFunc(slices.Clone(l.ranks), func(r *rank) bool { return r.done })
	if len(blocked) == 0 {
		return false, nil
	}
	if err := l.countSurplus(); err != nil {
		return false, err
	}
	for _, remedy := range []struct {
		apply func(*rank) error
		once  bool // stop after one rank: the remedy may be wrong, and that rank may free the others
	}{
		{l.swapGuess, false}, {l.dropHopeless, false}, {l.leaveCollective, false},
		{l.dropUnsent, true}, {l.dropAsNull, true}, {l.postpone, true}, {l.forceLock, true}, {l.dropProbe, true},
	} {
		for _, r := range blocked {
			if err := cmp.Or(remedy.apply(r), r.located(l.err)); err != nil || remedy.once && len(l.ready) > 0 {
				return true, err
			}
		}
		if len(l.ready) > 0 {
			return true, nil
		}
	}
	return false, l.deadlock(blocked)
}

func (l *lowering) dropHopeless(r *rank) error {
	if r.awaited.takesMessage() && l.isHopeless(r) {
		return l.dropReceive(r)
	}
	return nil
}

// leaveCollective lets a rank leave a collective before all members have entered, if it needs no data from them. Some
// programs rely on that, for example on the root of a broadcast returning at once.
func (l *lowering) leaveCollective(r *rank) error {
	if p := r.part; p != nil && !p.collective.viaAgents && p.needsNoOthers() {
		if p.collective.op != Scan { // whose messages are written as they are
			l.overtaken.add(r)
		}
		l.release(p, r.clock)
	}
	return nil
}

// dropUnsent drops the awaited receive if its channel has more receives than sends.
func (l *lowering) dropUnsent(r *rank) error {
	if w := r.awaited; w.takesMessage() && r.surplus[w.channel] < 0 {
		return l.dropReceive(r)
	}
	return nil
}

// dropAsNull drops the awaited receive as one from MPI_PROC_NULL. That applies if the receive itself may have had no
// peer, or if an earlier wildcard that may have had none has taken its message.
func (l *lowering) dropAsNull(r *rank) error {
	w := r.awaited
	if !w.takesMessage() {
		return nil
	}
	if from, _, robbed := r.lastGuess(w, func(g guess) bool { return g.maybeNull }); robbed && !w.maybeNull {
		delete(r.guesses, from)
		w.maybeNull = true
	}
	if w.maybeNull {
		return l.dropReceive(r)
	}
	return nil
}

// postpone lets a rank past a wait that is only a guess, or that is for a background collective, which a member may
// complete before the others have entered.
func (l *lowering) postpone(r *rank) error {
	if w := r.awaited; w != nil && (w.loose || w.part != nil) {
		if w.loose {
			r.loose = append(r.loose, w)
		}
		l.postponed.add(r)
		l.writePost(r)
		l.resume(r)
	}
	return nil
}

// forceLock grants a lock that is still held. It serves programs whose order of locking rests on something that the
// trace does not show.
func (l *lowering) forceLock(r *rank) error {
	if k := r.lock; k != nil {
		l.forced.add(r)
		l.admit(k, slices.IndexFunc(k.queue, func(c lockRequest) bool { return c.rank == r }))
	}
	return nil
}

// dropProbe comes last, since a probe that is recorded did find a message.
func (l *lowering) dropProbe(r *rank) error {
	if r.awaited != nil && r.awaited.probe {
		l.unfound.add(r)
		l.resume(r)
	}
	return nil
}

// isHopeless reports whether no later send can end a rank's wait.
func (l *lowering) isHopeless(r *rank) bool {
	w := r.awaited
	if !w.isWild() {
		return l.ranks[w.source].done
	}
	for c, surplus := range r.surplus {
		if surplus > 0 && w.covers(c) {
			return false
		}
	}
	return true
}

func (l *lowering) dropReceive(r *rank) error {
	w := r.awaited
	switch {
	case w.maybeNull:
		l.nulls.add(r)
	case w.blocking:
		return r.located(fmt.Errorf("rank %d %s, which is never sent: %s", r.index, w.describe(), l.source.Remedy()))
	default:
		l.unsent.add(r)
	}
	r.withdraw(w)
	r.omitPost(w)
	l.resume(r)
	return nil
}

// awaits describes what a deadlocked rank waits for.
func (r *rank) awaits() string {
	if r.part == nil {
		return r.awaited.describe()
	}
	m := r.part.collective
	return fmt.Sprintf("waits in a %s that %d of its %d ranks have entered", m.name, m.arrived, len(m.parts))
}

func (w *receive) describe() string {
	source, tag := fmt.Sprint("rank ", w.source), fmt.Sprint("with tag ", w.tag)
	if w.source == Any {
		source = "any rank"
	}
	if w.tag == Any {
		tag = "with any tag"
	} else if w.aside {
		tag = "in this synchronisation"
	}
	return fmt.Sprintf("waits for a message from %s %s", source, tag)
}

func (l *lowering) deadlock(blocked []*rank) error {
	const named = 20
	var text strings.Builder
	text.WriteString("the recorded calls cannot all complete, since these ranks are blocked")
	for _, r := range blocked[:min(len(blocked), named)] {
		fmt.Fprintf(&text, "\n  %s: rank %d %s", r.reader.Place(), r.index, r.awaits())
	}
	if len(blocked) > named {
		fmt.Fprintf(&text, "\n  and %d more", len(blocked)-named)
	}
	text.WriteString("\n" + l.source.Remedy())
	if l.report.Guesses > 0 {
		text.WriteString("; some senders had to be guessed, so also pass a status to receives from MPI_ANY_SOURCE")
	}
	return errors.New(text.String())
}
