package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
)

// A remedy lets a stalled rank go on, if it applies to that rank.
type remedy struct {
	apply func(*lowering, *rank) error
	once  bool // stop after one rank: the remedy may be wrong, and that rank may free the others
}

// remedyCount is at most the bits of [rank.queuedFor].
const remedyCount = 8

// remedies lists them from the mildest to the most drastic.
func remedies() [remedyCount]remedy {
	return [...]remedy{
		{(*lowering).swapGuess, false}, {(*lowering).dropHopeless, false}, {(*lowering).leaveCollective, false},
		{(*lowering).dropUnsent, true}, {(*lowering).dropAsNull, true}, {(*lowering).postpone, true},
		{(*lowering).forceLock, true}, {(*lowering).dropProbe, true},
	}
}

// stalls keeps a stall from costing time for every rank. A remedy that did not apply to a rank is tried on it again
// only after [lowering.reconsider].
type stalls struct {
	// candidates holds, for each remedy, the ranks that it has yet to be tried on, lowest first. It is nil until the
	// first stall.
	candidates []clockheap.Heap[*rank]
	finished   int // ranks
}

// reconsider must be called whenever a remedy may have come to apply to a rank.
func (l *lowering) reconsider(r *rank) {
	for i := range l.candidates {
		if r.queuedFor&(1<<i) == 0 && !r.done {
			r.queuedFor |= 1 << i
			l.candidates[i].Push(int64(r.index), 0, r)
		}
	}
}

// noteStopped notes that a rank has blocked or finished.
func (l *lowering) noteStopped(r *rank) {
	l.reconsider(r)
	if r.done {
		l.finished++
		for watcher := range r.watchers { // in any order, since the candidates are sorted
			l.reconsider(watcher)
		}
		r.watchers = nil
	}
}

// unblock is called when no rank is ready. It tries the remedies until some rank can go on. It reports false if all
// ranks are done, and returns the deadlock error if no remedy helps.
func (l *lowering) unblock() (bool, error) {
	if l.finished == len(l.ranks) {
		return false, nil
	}
	if err := l.countSurplus(); err != nil {
		return false, err
	}
	if l.candidates == nil {
		l.candidates = make([]clockheap.Heap[*rank], remedyCount)
		for _, r := range l.ranks {
			l.reconsider(r)
		}
	}
	for i, remedy := range remedies() {
		if err := l.try(i, remedy); err != nil || len(l.ready) > 0 {
			return true, err
		}
	}
	return false, l.deadlock(slices.DeleteFunc(slices.Clone(l.ranks), func(r *rank) bool { return r.done }))
}

// try applies remedy i to its candidates in the order of the ranks. A rank that becomes one after its turn has to wait
// for the next stall.
func (l *lowering) try(i int, remedy remedy) (err error) {
	var late []*rank
	for next := 0; len(l.candidates[i]) > 0 && err == nil && (!remedy.once || len(l.ready) == 0); {
		r := l.candidates[i].Pop()
		r.queuedFor &^= 1 << i
		if r.index < next {
			late = append(late, r)
			continue
		}
		next = r.index + 1
		err = cmp.Or(remedy.apply(l, r), r.located(l.err))
	}
	for _, r := range late {
		l.reconsider(r)
	}
	return err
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
	if g, robbed := r.lastGuess(w, true, func(g guess) bool { return g.maybeNull }); robbed && !w.maybeNull {
		delete(r.guesses, g.from)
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
			r.loose.add(w)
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
	if w.isWild() {
		return !r.hasSurplus(w.channel)
	}
	sender := l.ranks[w.source]
	if !sender.done {
		if sender.watchers == nil {
			sender.watchers = map[*rank]bool{}
		}
		sender.watchers[r] = true
	}
	return sender.done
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
