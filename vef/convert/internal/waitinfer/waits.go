// Package waitinfer places the waits of a trace that does not say which requests
// each call completed.
//
// A wait for all takes every open request, except those that a later wait turns
// out to be for. Of a series of polls, the last is taken to be the one that succeeded.
package waitinfer

import (
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A Key is what the trace says of a request when it waits for it. It may be nothing.
type Key struct {
	Peer, Tag int
	Send      bool // the request is one of [Waits.StartSend]
}

// Waits follows one rank's requests.
type Waits struct {
	calls    *callspool.Spool
	rank     int
	requests int64

	receives pool // and background collectives
	sends    pool
	nulls    int // unfinished requests that hold up nobody
	anys     int // waits for any since the receives were last trimmed

	// sendOrder holds the open sends, oldest first, among some that are taken.
	sendOrder []*request
	// deferred holds the sends that the current series of waits for any has taken.
	deferred []*request
	// tested holds the sends that have been tested since the last wait for all.
	tested       []*request
	guessedSends int64

	poll          callspool.Slot // the last, unless a receive has started since
	sentSincePoll bool
}

// New follows a rank whose calls go to a call spool.
func New(calls *callspool.Spool, rank int) *Waits {
	return &Waits{calls: calls, rank: rank, receives: newPool(), sends: newPool()}
}

func (w *Waits) poolOf(key Key) *pool {
	if key.Send {
		return &w.sends
	}
	return &w.receives
}

// AddBlockingReceive adds a receive and the wait for it. The calls in between, such as the send of
// MPI_Sendrecv, are made while the receive is posted.
func (w *Waits) AddBlockingReceive(c *lower.Call, between ...*lower.Call) {
	w.requests++
	c.Request = w.requests
	w.calls.Add(w.rank, c)
	for _, other := range between {
		w.calls.Add(w.rank, other)
	}
	w.calls.Add(w.rank, &lower.Call{Kind: lower.Wait, Request: c.Request})
}

// Start adds a receive or a background collective, which returns a request.
func (w *Waits) Start(key Key, c *lower.Call) {
	w.start(key, c)
	w.poll = 0
}

// StartSend adds a send that returns a request. It makes the call's mode non-blocking, and sets key.Send.
func (w *Waits) StartSend(key Key, c *lower.Call) {
	key.Send, w.sentSincePoll = true, true
	c.Mode |= vef.Nonblocking
	r := w.start(key, c)
	r.lateness = latenessOf(c)
	w.noteSend(r)
}

// StartSendWithReceive is StartSend for the send of MPI_Isendrecv. That shares one request with its
// receive, so it takes no wait for any of its own.
func (w *Waits) StartSendWithReceive(key Key, c *lower.Call) {
	w.StartSend(key, c)
	w.sendOrder[len(w.sendOrder)-1].shared = true
}

func (w *Waits) start(key Key, c *lower.Call) *request {
	w.awaitDeferred()
	w.requests++
	c.Request = w.requests
	r := &request{key: key, number: c.Request, start: w.calls.AddLoose(w.rank, c)}
	w.poolOf(key).add(r)
	return r
}

// StartNull notes a request that holds up nobody, such as one with MPI_PROC_NULL. It adds no call.
func (w *Waits) StartNull() { w.nulls++ }

// EndNull notes that such a request is known to have ended.
func (w *Waits) EndNull() { w.nulls = max(w.nulls-1, 0) }

// take returns the request that a wait or a test is for, or nil, and keeps earlier waits off it.
// It is certain unless an earlier request of that key may also be unfinished.
func (w *Waits) take(key Key) (r *request, certain bool) {
	r, certain = w.poolOf(key).take(key)
	switch {
	case r == nil:
	case r.test != 0:
		w.calls.Fill(r.test, &lower.Call{})
		r.test = 0
	default:
		w.calls.ClearLoose(w.rank, r.start)
	}
	return r, certain
}

// Open counts the receives and collectives that nothing has waited for.
func (w *Waits) Open() int64 { return int64(max(w.receives.count, 0)) }

// Has reports whether a request of a key may be unfinished.
func (w *Waits) Has(key Key) bool {
	p := w.poolOf(key)
	return p.open.has(key) || p.presumedDone.has(key)
}

// Wait waits for the oldest request of a key, if there is one.
func (w *Waits) Wait(key Key) {
	r, certain := w.take(key)
	w.await(r, certain)
}

func (w *Waits) await(r *request, certain bool) {
	if r != nil {
		w.calls.Add(w.rank, &lower.Call{Kind: lower.Wait, Request: r.number, Loose: !certain})
	}
	if w.receives.count <= 0 {
		w.awaitDeferred()
	}
}

// WaitOne is a wait for a request of which nothing is known, and which was started with the zero Key.
// It takes an open receive, else a null request, else the quickest open send, else one that the last wait for all
// did not cover after all.
func (w *Waits) WaitOne() {
	var key Key
	switch {
	case w.receives.open.has(key):
	case w.nulls > 0:
		w.nulls--
		return
	case w.sends.count > 0:
		key = w.quickestSend()
	default:
		key.Send = !w.Has(key)
	}
	r, _ := w.take(key)
	w.await(r, false)
}

// Test is a Wait, unless a later test or wait is for the same request.
func (w *Waits) Test(key Key) {
	r, _ := w.take(key)
	if r == nil {
		return
	}
	w.awaitTentatively(r)
	if key.Send {
		w.noteTested(r)
	}
}

// awaitTentatively adds a wait that a later one for the same request takes back.
func (w *Waits) awaitTentatively(r *request) {
	r.test = w.calls.Reserve(w.rank)
	w.calls.Fill(r.test, &lower.Call{Kind: lower.Wait, Request: r.number, Loose: true})
	w.poolOf(r.key).presumeDone(r, w.maxKept())
}

// WaitAll waits for all open requests. If the trace says that it lists more, it also waits for so many
// of the sends that have only been tested.
func (w *Waits) WaitAll(listed int) {
	tested := w.takeBackTests(listed - w.receives.count - w.sends.count - w.nulls - len(w.deferred))
	w.presumeAllDone()
	w.calls.Add(w.rank, &lower.Call{Kind: lower.WaitAll})
	w.poll = 0
	for _, r := range tested {
		w.awaitTentatively(r)
	}
}

// Poll is WaitAll, unless another follows before any new receive. If a new send comes in between,
// the poll still completes the earlier sends.
func (w *Waits) Poll() {
	w.presumeAllDone()
	w.poll = w.calls.Reserve(w.rank)
	w.calls.Fill(w.poll, &lower.Call{Kind: lower.WaitAll})
}

func (w *Waits) presumeAllDone() {
	w.awaitDeferred()
	if w.poll != 0 && w.sentSincePoll {
		w.calls.Fill(w.poll, &lower.Call{Kind: lower.WaitSends})
	} else if w.poll != 0 {
		w.calls.Fill(w.poll, &lower.Call{})
	}
	w.receives.presumeAllDone()
	w.sends.presumeAllDone()
	w.sendOrder, w.nulls, w.sentSincePoll = w.sendOrder[:0], 0, false
}

// WaitAny waits for one of a list of requests. Null requests end first, and then sends, which usually
// do. But a receive may have come first, so while any is open, the rank is held for those sends only at the
// end of the series: when no receive is left, or when the next request starts.
func (w *Waits) WaitAny(listed int) {
	w.nulls = min(w.nulls, listed)
	for w.sends.count > 0 && w.oldestSend().shared {
		w.deferSend(w.oldestSend().key)
	}
	switch {
	case w.nulls > 0:
		w.nulls--
	case w.sends.count > 0 && len(w.deferred) < listed:
		w.deferSend(w.quickestSend())
	default:
		w.calls.Add(w.rank, &lower.Call{Kind: lower.WaitAny})
		w.forgetOneReceive()
	}
	if w.receives.count <= 0 {
		w.awaitDeferred()
	}
}

// forgetOneReceive follows a wait for any. Which receive that takes is not known here, so those that
// cannot be open any more are forgotten now and then.
func (w *Waits) forgetOneReceive() {
	p := &w.receives
	p.count = max(p.count-1, 0)
	w.anys++
	if w.anys <= p.count {
		return
	}
	w.anys = 0
	for key, queue := range p.open {
		for range queue.length - p.count {
			p.open.shift(key)
		}
	}
}
