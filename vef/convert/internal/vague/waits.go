// Package vague places the waits of a trace that does not say which requests
// each call completed.
//
// A wait for all takes every open request, except those that a later wait turns
// out to be for. Of a series of polls, the last is taken to be the one that succeeded.
package vague

import (
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/tape"
)

// A Key is what the trace says of a request when it waits for it. It may be nothing.
type Key struct{ Source, Tag int }

// Waits follows one rank's requests.
type Waits struct {
	tape     *tape.Tape
	rank     int
	requests int64

	// open holds the requests that nothing has waited for, oldest first, and passed
	// those that a test or the last wait for all may not have completed after all.
	open, passed map[Key][]*request
	opened       int // since the last wait for all, less the waits for any
	anys         int // waits for any since open was last trimmed
	sends        int // unfinished requests that no wait is held up by
	poll         tape.Slot
}

// A request is a receive or a background collective.
type request struct {
	call        lower.Call
	start, test tape.Slot
}

// New follows a rank whose calls go to a tape.
func New(t *tape.Tape, rank int) *Waits {
	return &Waits{tape: t, rank: rank, open: map[Key][]*request{}, passed: map[Key][]*request{}}
}

// Now adds a receive and the wait for it.
func (w *Waits) Now(c *lower.Call) {
	w.requests++
	c.Request = w.requests
	w.tape.Add(w.rank, c)
	w.tape.Add(w.rank, &lower.Call{Kind: lower.Wait, Request: c.Request})
}

// Start adds a call that returns a request.
func (w *Waits) Start(key Key, c *lower.Call) {
	w.requests++
	r := &request{call: *c, start: w.tape.Hold(w.rank)}
	r.call.Request, r.call.Loose = w.requests, true
	w.tape.Fill(r.start, &r.call)
	w.open[key], w.poll = append(w.open[key], r), 0
	w.opened++
}

// Send notes a request that ends without holding up its rank.
func (w *Waits) Send() { w.sends++ }

// SendEnded notes that such a request is known to have ended.
func (w *Waits) SendEnded() { w.sends = max(w.sends-1, 0) }

func shift(queues map[Key][]*request, key Key) *request {
	queue := queues[key]
	if len(queue) == 0 {
		return nil
	}
	if queues[key] = queue[1:]; len(queue) == 1 {
		delete(queues, key)
	}
	return queue[0]
}

// take returns the request that a wait or a test is for, or nil. It is certain
// unless an earlier request of that key may also be unfinished.
func (w *Waits) take(key Key) (r *request, certain bool) {
	if r = shift(w.open, key); r != nil {
		certain = len(w.passed[key]) == 0
		w.opened--
	} else if r, certain = shift(w.passed, key), true; r == nil {
		return nil, false
	}
	if r.test != 0 {
		w.tape.Fill(r.test, &lower.Call{})
	} else {
		r.call.Loose = false
		w.tape.Fill(r.start, &r.call)
	}
	return r, certain
}

// Open counts the requests that nothing has waited for.
func (w *Waits) Open() int64 { return int64(max(w.opened, 0)) }

// Has reports whether a request of a key may be unfinished.
func (w *Waits) Has(key Key) bool { return len(w.open[key])+len(w.passed[key]) > 0 }

// Wait waits for the oldest request of a key, if there is one.
func (w *Waits) Wait(key Key) {
	if r, certain := w.take(key); r != nil {
		w.tape.Add(w.rank, &lower.Call{Kind: lower.Wait, Request: r.call.Request, Loose: !certain})
	}
}

// WaitOne is a wait for a request of which nothing is known: an open one, else a
// send, else one that the last wait for all did not cover.
func (w *Waits) WaitOne() {
	if len(w.open[Key{}]) == 0 && w.sends > 0 {
		w.sends--
	} else if r, _ := w.take(Key{}); r != nil {
		w.tape.Add(w.rank, &lower.Call{Kind: lower.Wait, Request: r.call.Request, Loose: true})
	}
}

// Test is a Wait, unless a later test or wait is for the same request.
func (w *Waits) Test(key Key) {
	if r, _ := w.take(key); r != nil {
		r.test = w.tape.Hold(w.rank)
		w.tape.Fill(r.test, &lower.Call{Kind: lower.Wait, Request: r.call.Request, Loose: true})
		w.passed[key] = []*request{r}
	}
}

// WaitAll waits for all open requests.
func (w *Waits) WaitAll() {
	w.pass()
	w.tape.Add(w.rank, &lower.Call{Kind: lower.WaitAll})
	w.poll = 0
}

// Poll is WaitAll, unless another follows before any new request.
func (w *Waits) Poll() {
	w.pass()
	w.poll = w.tape.Hold(w.rank)
	w.tape.Fill(w.poll, &lower.Call{Kind: lower.WaitAll})
}

func (w *Waits) pass() {
	if w.poll != 0 {
		w.tape.Fill(w.poll, &lower.Call{})
	}
	if len(w.open) > 0 {
		clear(w.passed)
		w.open, w.passed = w.passed, w.open
	}
	w.opened, w.sends = 0, 0
}

// WaitAny waits for one of a list of requests, of which sends end first.
func (w *Waits) WaitAny(listed int) {
	if w.sends = min(w.sends, listed); w.sends > 0 {
		w.sends--
		return
	}
	w.tape.Add(w.rank, &lower.Call{Kind: lower.WaitAny})
	// Which one that takes is not known here. Those that cannot be open are forgotten now and then.
	w.opened = max(w.opened-1, 0)
	if w.anys++; w.anys > w.opened {
		w.anys = 0
		for key, queue := range w.open {
			if w.open[key] = queue[max(len(queue)-w.opened, 0):]; w.opened == 0 {
				delete(w.open, key)
			}
		}
	}
}
