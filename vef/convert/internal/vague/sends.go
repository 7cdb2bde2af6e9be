package vague

import (
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// mostKept is how many sends a rank can have open. These traces do not show MPI_Request_free, so without
// a limit the requests of a program that frees them would pile up.
func (w *Waits) mostKept() int { return 1024 + 4*w.tape.Ranks() }

// noteSend puts a new send in order, and takes the oldest for freed if too many are open.
func (w *Waits) noteSend(r *request) {
	if len(w.sendOrder) > 2*w.sends.count+8 {
		w.sendOrder = slices.DeleteFunc(w.sendOrder, func(r *request) bool { return r.taken })
	}
	w.sendOrder = append(w.sendOrder, r)
	if w.sends.count > w.mostKept() {
		freed, _ := w.take(w.oldestSend().key)
		w.tape.Add(w.rank, &lower.Call{Kind: lower.Free, Request: freed.number})
	}
}

// oldestSend returns the first open send, of which there must be one.
func (w *Waits) oldestSend() *request {
	for w.sendOrder[0].taken {
		w.sendOrder = w.sendOrder[1:]
	}
	return w.sendOrder[0]
}

func (w *Waits) oweOldestSend() {
	r, _ := w.take(w.oldestSend().key)
	w.owed = append(w.owed, r)
}

// settle waits for the sends that a series of waits for any has taken.
func (w *Waits) settle() {
	for _, r := range w.owed {
		w.awaitForNow(r)
	}
	w.owed = w.owed[:0]
}
