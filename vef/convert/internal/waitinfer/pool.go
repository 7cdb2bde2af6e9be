package waitinfer

import (
	"maps"

	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
)

// A request is a send, a receive or a background collective.
type request struct {
	key    Key
	number int64 // its call's Request
	start  callspool.LooseCall
	test   callspool.Slot // its tentative wait, which a later wait would withdraw, or 0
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
	// open holds the requests that nothing has waited for. presumedDone holds those that a test or the last wait for
	// all is presumed to have completed, which a later wait may disprove.
	open, presumedDone queues
	count              int // of the open ones
	mostKeys           int // that open has held since the maps were made
}

func newPool() pool { return pool{open: queues{}, presumedDone: queues{}} }

func (p *pool) add(r *request) {
	p.open.push(r)
	p.count++
	p.mostKeys = max(p.mostKeys, len(p.open))
}

// take removes the oldest open request of a key, or else the oldest that is presumed done. certain is false if an
// earlier request of that key may also be unfinished.
func (p *pool) take(key Key) (r *request, certain bool) {
	r = p.open.shift(key)
	if r == nil {
		return p.presumedDone.shift(key), true
	}
	p.count--
	r.taken = true
	return r, !p.presumedDone.has(key)
}

// presumeDone makes r the only presumed request of its key. It first forgets all others if they have more than
// maxKeys keys.
func (p *pool) presumeDone(r *request, maxKeys int) {
	if len(p.presumedDone) > maxKeys {
		p.presumedDone = queues{}
	}
	p.presumedDone[r.key] = queue{r, r, 1}
}

// presumeAllDone replaces the presumed requests with the open ones, if there are any.
func (p *pool) presumeAllDone() {
	const mostKeysCleared = 256
	switch {
	case len(p.open) == 0:
	case p.mostKeys > mostKeysCleared:
		// Clearing a map takes the time of the most keys that it has ever held, so both are replaced.
		p.presumedDone, p.mostKeys = make(queues, len(p.open)), len(p.open)
		maps.Copy(p.presumedDone, p.open)
		p.open = make(queues, p.mostKeys)
	default:
		clear(p.presumedDone)
		p.open, p.presumedDone = p.presumedDone, p.open
	}
	p.count = 0
}
