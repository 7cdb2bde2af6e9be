package waitinfer

import "github.com/vefkit/vefkit/vef/convert/internal/callspool"

// A request is a send, a receive or a background collective.
type request struct {
	key    Key
	number int64 // its call's Request
	start  callspool.LooseCall
	test   callspool.Slot // the wait that a later one would take back, if any
	next   *request       // in its queue
	taken  bool
	shared bool // the send has its request in common with a receive
	listed bool // the send is among [Waits.tested]
	// lateness orders sends by how late they are likely to complete.
	lateness int64
}

// queues holds the requests of each key that has any, oldest first.
type queues map[Key]queue

type queue struct {
	first, last *request
	length      int
}

func (qs queues) has(key Key) bool { return qs[key].length > 0 }

func (qs queues) push(r *request) {
	q := qs[r.key]
	if q.length == 0 {
		q.first = r
	} else {
		q.last.next = r
	}
	qs[r.key] = queue{q.first, r, q.length + 1}
}

// shift removes and returns the first request of a key, or nil.
func (qs queues) shift(key Key) *request {
	q := qs[key]
	if q.length == 1 {
		delete(qs, key)
	} else if q.length > 1 {
		qs[key] = queue{q.first.next, q.last, q.length - 1}
		q.first.next = nil
	}
	return q.first
}

// A pool holds the requests of one direction that may be unfinished.
type pool struct {
	// open holds those that nothing has waited for, and passed those that a test
	// or the last wait for all may not have completed after all.
	open, presumedDone queues
	count              int // of the open ones
}

func newPool() pool { return pool{open: queues{}, presumedDone: queues{}} }

func (p *pool) add(r *request) {
	p.open.push(r)
	p.count++
}

// take removes the oldest open request of a key, or else the oldest passed one. It is certain
// unless an earlier request of that key may also be unfinished.
func (p *pool) take(key Key) (r *request, certain bool) {
	r = p.open.shift(key)
	if r == nil {
		return p.presumedDone.shift(key), true
	}
	p.count--
	r.taken = true
	return r, !p.presumedDone.has(key)
}

// presumeDone makes r the only passed request of its key. It forgets the others if they have too many keys.
func (p *pool) presumeDone(r *request, maxKeys int) {
	if len(p.presumedDone) > maxKeys {
		clear(p.presumedDone)
	}
	p.presumedDone[r.key] = queue{r, r, 1}
}

// presumeAllDone replaces the passed requests by the open ones, if there are any.
func (p *pool) presumeAllDone() {
	if len(p.open) > 0 {
		clear(p.presumedDone)
		p.open, p.presumedDone = p.presumedDone, p.open
	}
	p.count = 0
}
