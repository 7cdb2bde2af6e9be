package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A scheduler decides in which order nodes handle their events. The tests hold
// a second one, with a single queue, whose results must be the same.
type scheduler interface {
	// next returns the time of the earliest event, or never.
	next() unit.Time
	// advance handles all events before some time, after next and no later than
	// limit, and returns that time and the number of events. Nothing is then in
	// transit between shards.
	advance(limit unit.Time) (reached unit.Time, events int)
	// onlyCreditsLeft reports whether there is no event of another kind.
	onlyCreditsLeft() bool
}

const (
	// advanceEvents is the work after which advance returns: a few milliseconds.
	advanceEvents = 1 << 15
	// parallelEvents is the least work in a window that repays waking other threads.
	parallelEvents = 256
	// longestWindow keeps checkpoints coming when links are very long.
	longestWindow = 10 * unit.Microsecond
)

// windows advances all nodes by one link delay at a time, and jumps over time
// in which nothing happens.
type windows struct {
	shards         []*shard
	length         unit.Time
	workers        *shardWorkers // nil with one shard
	parallelEvents int
	lastEvents     int // in the previous window, as a forecast for the next
}

func newWindows(n *Network) *windows {
	w := &windows{shards: n.shards, length: min(n.links.lookahead, longestWindow), parallelEvents: parallelEvents}
	if len(n.shards) > 1 {
		w.workers = newShardWorkers(n.shards)
	}
	return w
}

func (w *windows) close() {
	if w.workers != nil {
		w.workers.pool.Close()
	}
}

func (w *windows) next() unit.Time {
	next := sim.Never
	for _, s := range w.shards {
		next = min(next, s.nextEvents.Earliest, s.earliestOut)
	}
	return next
}

func (w *windows) onlyCreditsLeft() bool {
	for _, s := range w.shards {
		for _, u := range s.nodes {
			if slices.ContainsFunc(u.events, func(e sim.Event) bool { return e.Kind() != creditEvent }) {
				return false
			}
		}
	}
	return true
}

func (w *windows) advance(limit unit.Time) (reached unit.Time, events int) {
	inTransit := false
	for start := w.next(); start < limit && events < advanceEvents; start = w.next() {
		reached = min(start+w.length, limit)
		if w.workers != nil && w.lastEvents >= w.parallelEvents {
			w.workers.run(start, reached)
			inTransit = true
		} else {
			if inTransit {
				w.workers.deliverAll(start)
				inTransit = false
			}
			for _, s := range w.shards {
				s.run(start, reached)
			}
		}
		w.lastEvents = 0
		for _, s := range w.shards {
			w.lastEvents += s.handledEvents
		}
		events += w.lastEvents
	}
	if inTransit {
		w.workers.deliverAll(reached)
	}
	return reached, events
}
