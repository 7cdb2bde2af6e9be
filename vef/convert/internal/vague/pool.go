package vague

import (
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/tape"
)

// A request is a send, a receive or a background collective.
type request struct {
	key         Key
	call        lower.Call
	start, test tape.Slot
	taken       bool
}

// A pool holds the requests of one direction that may be unfinished.
type pool struct {
	// open holds those that nothing has waited for, oldest first, and passed those
	// that a test or the last wait for all may not have completed after all.
	open, passed map[Key][]*request
	count        int // of the open ones
}

func newPool() pool { return pool{open: map[Key][]*request{}, passed: map[Key][]*request{}} }

func (p *pool) add(r *request) {
	p.open[r.key] = append(p.open[r.key], r)
	p.count++
}

// take removes the oldest open request of a key, or else the oldest passed one. It is certain
// unless an earlier request of that key may also be unfinished.
func (p *pool) take(key Key) (r *request, certain bool) {
	r = shift(p.open, key)
	if r == nil {
		return shift(p.passed, key), true
	}
	p.count--
	r.taken = true
	return r, len(p.passed[key]) == 0
}

func shift(queues map[Key][]*request, key Key) *request {
	queue := queues[key]
	if len(queue) == 0 {
		return nil
	}
	if len(queue) == 1 {
		delete(queues, key)
	} else {
		queues[key] = queue[1:]
	}
	return queue[0]
}

// passOne makes r the only passed request of its key. It forgets the others if they have too many keys.
func (p *pool) passOne(r *request, mostKeys int) {
	if len(p.passed) > mostKeys {
		clear(p.passed)
	}
	p.passed[r.key] = []*request{r}
}

// passAll replaces the passed requests by the open ones, if there are any.
func (p *pool) passAll() {
	if len(p.open) > 0 {
		clear(p.passed)
		p.open, p.passed = p.passed, p.open
	}
	p.count = 0
}
