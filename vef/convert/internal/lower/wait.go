package lower

import "github.com/vefkit/vefkit/vef"

// waits holds a rank's requests until it waits for them.
type waits struct {
	requests map[int64]*receive
	loose    looseRequests
	due      []*receive // what is left of a WaitAll

	// sends holds the message id of each non-blocking send, by request. A send never blocks the lowering.
	sends      map[int64]int64
	looseSends []int64
	sendsDue   bool // complete looseSends after due; at the end of a WaitAll their events need no marker
}

// addSendRequest keeps a non-blocking send for the wait that completes it, if there may be one.
func (r *rank) addSendRequest(id int64, c *Call) {
	switch {
	case c.Cancelled: // its wait returns without any receive
	case c.Loose:
		r.looseSends = append(r.looseSends, id)
	case c.Request != 0:
		r.sends[c.Request] = id
	}
}

func (l *lowering) waitSends(r *rank) {
	for _, id := range r.looseSends {
		l.writeEvent(r, vef.Complete, id)
	}
	r.looseSends, r.sendsDue = r.looseSends[:0], false
}

// addRequest keeps a receive or a background collective for the wait that completes it.
func (r *rank) addRequest(w *receive, c *Call) {
	w.loose = c.Loose
	if c.Loose {
		r.loose.add(w)
	} else {
		r.requests[c.Request] = w
	}
}

func (l *lowering) wait(r *rank, c *Call) {
	if w := r.requests[c.Request]; w != nil {
		delete(r.requests, c.Request)
		w.loose = c.Loose
		l.waitFor(r, w)
	} else if id, ok := r.sends[c.Request]; ok {
		delete(r.sends, c.Request)
		l.writeEvent(r, vef.Complete, id)
	}
}

func (l *lowering) waitFor(r *rank, w *receive) {
	if w.message == nil {
		r.awaited = w
		return
	}
	l.endWait(r, w)
}

// endWait ends a rank's wait for a request that has its message, and records the dependency.
func (l *lowering) endWait(r *rank, w *receive) {
	r.omitPost(w)
	l.writePost(r)
	l.dependOn(r, w.message, w.probe)
	if w.part != nil {
		r.idleChains = append(r.idleChains, *w.part.strand)
	}
}

// waitAny takes the loose request whose message was first. If none has one yet,
// the rank is blocked on the oldest, which [lowering.fulfil] swaps for any other.
func (l *lowering) waitAny(r *rank) {
	if r.loose.count == 0 {
		return
	}
	w := r.loose.takeAny()
	r.anyWillDo = w.message == nil
	l.waitFor(r, w)
}

// fulfil gives a request its message, and wakes its rank if that waits for it.
func (l *lowering) fulfil(r *rank, w *receive, m *message) {
	w.message = m
	l.matchPost(w)
	if r.anyWillDo && r.loose.has(w) {
		r.loose.replace(w, r.awaited)
		r.awaited = w
	}
	r.loose.noteCompleted(w)
	if w == r.awaited {
		l.endWait(r, w)
		l.resume(r)
	}
}
