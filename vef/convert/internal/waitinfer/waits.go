// Package waitinfer infers which requests each MPI wait or test completed, for traces that do not record it:
// SimGrid's and EZTrace's. A reader reports a rank's non-blocking calls, waits and tests to a [Waits], which adds the
// calls to a call spool and revises them as later calls give more evidence.
//
// A wait for all takes every open request, except those that a later wait turns out to be for. Of a series of polls,
// the last is taken to be the one that succeeded.
//
// waits.go has the rules, sends.go chooses among open sends, and pool.go keeps the requests by Key.
package waitinfer

import (
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A Key is what a trace's wait says about its request. It is the zero Key if the trace says nothing.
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
	nulls    int // unfinished requests that never block, such as those with MPI_PROC_NULL
	anys     int // waits for any since the receives were last trimmed

	// sendOrder holds the open sends, oldest first. Taken sends are removed from it lazily.
	sendOrder []*request
	// deferred holds the sends that the current series of waits for any has taken.
	deferred []*request
	// tested holds the sends that have been tested since the last wait for all.
	tested       []*request
	guessedSends int64

	poll          callspool.Slot // the latest poll, or 0 if a receive has started since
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

// WaitOne is a wait that says nothing about its request, in a trace whose requests all have the zero Key. It takes
// the first that exists of: an open receive, a null request, the quickest open send, and a request that the last wait
// for all was presumed to complete.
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

// Test is an MPI_Test whose outcome is unknown. It acts as a Wait, unless a later test or wait is for the same
// request.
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

// awaitTentatively adds a wait that is withdrawn if a later wait is for the same request.
func (w *Waits) awaitTentatively(r *request) {
	r.test = w.calls.Reserve(w.rank)
	w.calls.Fill(r.test, &lower.Call{Kind: lower.Wait, Request: r.number, Loose: true})
	w.poolOf(r.key).presumeDone(r, w.maxKept())
}

// WaitAll waits for all open requests. listed is how many requests the call names, or 0 if that is unknown. If it
// exceeds the open requests, the difference is made up from sends that have only been tested.
func (w *Waits) WaitAll(listed int) {
	tested := w.takeBackTests(listed - w.receives.count - w.sends.count - w.nulls - len(w.deferred))
	w.presumeAllDone()
	w.calls.Add(w.rank, &lower.Call{Kind: lower.WaitAll})
	w.poll = 0
	for _, r := range tested {
		w.awaitTentatively(r)
	}
}

// Poll is a test of several requests whose outcome is unknown. It acts as a WaitAll, unless another Poll or a WaitAll
// follows before any new receive. If a new send comes in between, the poll still completes the earlier sends.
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

// WaitAny waits for one of a list of listed requests. Null requests are taken to complete first, and then sends. A
// receive may really have come first, so while a receive is open, the waits for those sends are deferred until no
// receive is left or the next request starts.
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
	// Where every request has a key of its own, the keys pile up, and going through them has to be rare.
	const manyKeys, keysPerWait = 1024, 4
	switch {
	case p.count == 0:
		w.anys, p.open = 0, queues{}
	case w.anys > p.count && len(p.open) <= max(manyKeys, keysPerWait*w.anys):
		w.anys = 0
		for key, queue := range p.open {
			for range queue.length - p.count {
				p.open.shift(key)
			}
		}
	}
}
