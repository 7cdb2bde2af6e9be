package waitinfer

import (
	"math"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// maxKept is how many sends a rank can have open. These traces do not show MPI_Request_free, so without
// a limit the requests of a program that frees them would pile up.
func (w *Waits) maxKept() int { return 1024 + 4*w.calls.Ranks() }

// noteSend appends a new send to sendOrder. If too many are open, it takes the oldest to have been freed.
func (w *Waits) noteSend(r *request) {
	if len(w.sendOrder) > 2*w.sends.count+8 {
		w.sendOrder = slices.DeleteFunc(w.sendOrder, func(r *request) bool { return r.taken })
	}
	w.sendOrder = append(w.sendOrder, r)
	if w.sends.count > w.maxKept() {
		freed, _ := w.take(w.oldestSend().key)
		w.calls.Add(w.rank, &lower.Call{Kind: lower.Free, Request: freed.number})
	}
}

// oldestSend returns the first open send, of which there must be one.
func (w *Waits) oldestSend() *request {
	for w.sendOrder[0].taken {
		w.sendOrder = w.sendOrder[1:]
	}
	return w.sendOrder[0]
}

func (w *Waits) deferSend(key Key) {
	r, _ := w.take(key)
	w.deferred = append(w.deferred, r)
}

// latenessOf ranks a send by how late it is likely to complete. A buffered send completes at once and a synchronous
// send last. The others rank by size, since a small send need not wait for its receiver.
func latenessOf(send *lower.Call) int64 {
	switch send.Mode.Base() {
	case vef.Buffered:
		return 0
	case vef.Synchronous:
		return math.MaxInt64
	}
	return send.Bytes
}

// sendsCompared bounds the search for the quickest send, so that it does not grow with the open ones.
const sendsCompared = 64

// quickestSend guesses which open send a wait is for, if the wait names none: the oldest of those with the least
// lateness. It moves that send to the front of its key's queue, and returns the key. Some send must be open.
func (w *Waits) quickestSend() Key {
	best := w.oldestSend()
	for _, r := range w.sendOrder[:min(len(w.sendOrder), sendsCompared)] {
		if !r.taken && !r.shared && r.lateness < best.lateness {
			best = r
		}
	}
	if w.sends.count > 1 {
		w.guessedSends++
	}
	first := w.sends.open[best.key].first
	first.number, best.number = best.number, first.number
	first.start, best.start = best.start, first.start
	first.lateness, best.lateness = best.lateness, first.lateness
	return best.key
}

// noteTested remembers a send that a test may not have completed.
func (w *Waits) noteTested(r *request) {
	if len(w.tested) > w.maxKept() {
		w.forgetTested()
	}
	if !r.listed {
		r.listed, w.tested = true, append(w.tested, r)
	}
}

func (w *Waits) forgetTested() {
	for _, r := range w.tested {
		r.listed = false
	}
	w.tested = w.tested[:0]
}

// takeBackTests withdraws the tentative waits of at most most tested sends, the latest first, and returns those
// sends. Programs test a send to drive its progress, and then wait for it with the others.
func (w *Waits) takeBackTests(most int) (sends []*request) {
	for _, r := range slices.Backward(w.tested) {
		if r.test != 0 && len(sends) < most {
			w.calls.Fill(r.test, &lower.Call{})
			sends = append(sends, r)
		}
	}
	w.forgetTested()
	w.guessedSends += int64(len(sends))
	return sends
}

// GuessedSends counts the waits for which the send that they complete had to be chosen.
func (w *Waits) GuessedSends() int64 { return w.guessedSends }

// GuessedSendsWarning is the text of the warning that reports [Waits.GuessedSends].
const GuessedSendsWarning = "waits that do not say which send they complete, " +
	"and are given the smallest that is open or one that was only tested"

// awaitDeferred waits for the sends that a series of waits for any has taken.
func (w *Waits) awaitDeferred() {
	for _, r := range w.deferred {
		w.awaitTentatively(r)
	}
	w.deferred = w.deferred[:0]
}
