package lower

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A tally counts an irregularity and remembers where it first occurred.
type tally struct {
	count int64
	first string
}

func (t *tally) add(r *rank) {
	if t.count++; t.count == 1 {
		t.first = r.reader.Place()
	}
}

// unblock is called when no rank can go on. It lets some go on by the mildest
// means that it finds, and reports false if all are done.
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
		once  bool // it may be wrong, and helping one rank may be enough
	}{{l.swapGuess, false}, {l.dropHopeless, false}, {l.leaveCollective, false}, {l.dropUnsent, true}, {l.dropAsNull, true}, {l.dropProbe, true}} {
		for _, r := range blocked {
			if err := remedy.apply(r); err != nil || remedy.once && len(l.ready) > 0 {
				return true, err
			}
		}
		if len(l.ready) > 0 {
			return true, nil
		}
	}
	return false, deadlock(blocked, l.report.Guesses)
}

func (l *lowering) dropHopeless(r *rank) error {
	if w := r.awaited; w != nil && !w.probe && l.isHopeless(r) {
		return l.dropReceive(r)
	}
	return nil
}

// leaveCollective serves programs that count on a collective not to hold them.
func (l *lowering) leaveCollective(r *rank) error {
	if m := r.meeting; m != nil && m.needsNoOthers(r) {
		m.waiting = slices.DeleteFunc(m.waiting, func(w *rank) bool { return w == r })
		l.overtaken.add(r)
		l.resume(r)
	}
	return nil
}

// dropUnsent picks a receive from a channel that has more receives than sends.
func (l *lowering) dropUnsent(r *rank) error {
	if w := r.awaited; w != nil && !w.probe && r.surplus[w.channel] < 0 {
		return l.dropReceive(r)
	}
	return nil
}

// dropAsNull picks a receive whose message, if there is one, comes only after
// it, and which may itself have had no peer, or lost its message to one that had none.
func (l *lowering) dropAsNull(r *rank) error {
	w := r.awaited
	if w == nil || w.probe {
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
		return r.located(fmt.Errorf("rank %d %s, which is never sent: record all ranks, with logging on throughout", r.index, r.awaits()))
	default:
		l.unsent.add(r)
	}
	r.withdraw(w)
	l.resume(r)
	return nil
}

// awaits says what a blocked rank waits for.
func (r *rank) awaits() string {
	if m := r.meeting; m != nil {
		return fmt.Sprintf("waits in a %s that %d of its %d ranks have entered", m.first.Name, m.arrived, len(m.first.Comm.Ranks))
	}
	source, tag := fmt.Sprint("rank ", r.awaited.source), fmt.Sprint("with tag ", r.awaited.tag)
	if r.awaited.source == Any {
		source = "any rank"
	}
	switch r.awaited.tag {
	case Any:
		tag = "with any tag"
	case collectiveTag:
		tag = "in this collective"
	}
	return fmt.Sprintf("waits for a message from %s %s", source, tag)
}

func deadlock(blocked []*rank, guesses int64) error {
	const named = 20
	var text strings.Builder
	text.WriteString("the recorded calls cannot all complete, since these ranks are blocked")
	for _, r := range blocked[:min(len(blocked), named)] {
		fmt.Fprintf(&text, "\n  %s: rank %d %s", r.reader.Place(), r.index, r.awaits())
	}
	if len(blocked) > named {
		fmt.Fprintf(&text, "\n  and %d more", len(blocked)-named)
	}
	text.WriteString("\nrecord all ranks of a run that ends normally, with logging on throughout")
	if guesses > 0 {
		text.WriteString("; some senders had to be guessed, so also pass a status to receives from MPI_ANY_SOURCE")
	}
	return errors.New(text.String())
}

// finish checks what is left over when all ranks are done.
func (l *lowering) finish() (Report, error) {
	var open *meeting
	for _, state := range l.comms {
		for _, m := range state.meetings {
			if open == nil || m.opener < open.opener {
				open = m
			}
		}
	}
	if open != nil {
		return Report{}, fmt.Errorf("%s: only %d of the %d ranks have this %s: record all ranks, with logging on throughout",
			open.opener, open.arrived, len(open.first.Comm.Ranks), open.first.Name)
	}
	var unreceived, unwaited int
	for _, r := range l.ranks {
		unreceived += r.arrivals.Len()
		for _, w := range r.requests {
			if w.message == nil {
				unwaited++
			}
		}
	}
	warn := func(text string, count int64, first string) {
		if first != "" {
			first = ", the first at " + first
		}
		if count > 0 {
			l.report.Warnings = append(l.report.Warnings, fmt.Sprintf("%s: %d%s", text, count, first))
		}
	}
	warn("non-blocking receives dropped for want of a send", l.unsent.count+int64(unwaited), l.unsent.first)
	warn("probes dropped for want of a message", l.unfound.count, l.unfound.first)
	warn("receives from any source taken to be from MPI_PROC_NULL, for want of a send", l.nulls.count, l.nulls.first)
	warn("sends that no rank receives, which are sent all the same", int64(unreceived), "")
	warn("receives from any source whose sender is not recorded and was guessed", l.report.Guesses, "")
	warn("collective calls given the size of the first rank's, from which theirs differs", l.resized.count, l.resized.first)
	warn("collective calls that must return before other ranks enter (if a replay deadlocks, choose the linear algorithm)",
		l.overtaken.count, l.overtaken.first)
	return l.report, nil
}
