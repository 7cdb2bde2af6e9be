package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file advances simulated time in windows of one lookahead, within which nodes cannot affect each other. It is a
// conservative parallel discrete-event simulation.

// A scheduler decides in which order nodes handle their events. The tests hold one with a single queue and no
// shortcuts, whose results must be the same.
type scheduler interface {
	// next returns the time of the earliest event, or sim.Never. If that is before bound, any time before bound will
	// do.
	next(bound unit.Time) unit.Time
	// advance handles the events before a time that it chooses, which is no later than limit, but may put off some that
	// no program can notice. It returns that time and the number of events. Nothing is then in transit between shards.
	advance(limit unit.Time) (reached unit.Time, events int)
	// catchUp handles any events before now that advance has put off. advance itself does so when it reaches its limit.
	catchUp(now unit.Time)
	// forEachShard calls do with the index of each shard, between windows. It uses the threads if the work, in rows or
	// ports, repays that.
	forEachShard(work int, do func(index int))
	// onlyCreditsLeft reports whether every remaining event is a creditEvent.
	onlyCreditsLeft() bool
}

const (
	// advanceEvents is how many events pass between checkpoints: a few milliseconds of work.
	advanceEvents = 1 << 15
	// parallelEvents is the fewest events in a window that repay waking other threads.
	parallelEvents = 256
	// longestWindow keeps checkpoints coming when links are very long.
	longestWindow = 10 * unit.Microsecond
)

// windows is the scheduler of a real run, by itself or under a skipper. It advances all nodes by one day of their
// calendars at a time, which is at most a lookahead, and jumps over the days in which nothing happens.
type windows struct {
	net     *Network
	shards  []*shard
	workers *shardWorkers // nil with one shard to run
	// These are the constants, unless a test changes them.
	parallelEvents, advanceEvents int
	inTransit                     bool // the shards have mail for each other
	lastEvents                    int  // the events of the previous window, as a forecast for the next
}

func newWindows(n *Network) *windows {
	w := &windows{net: n, shards: n.shards, parallelEvents: parallelEvents, advanceEvents: advanceEvents}
	if len(n.shards) > 2 || len(n.shards) == 2 && n.cosimulation == nil { // external switches need no thread
		w.workers = newShardWorkers(n.shards)
	}
	return w
}

func (w *windows) close() {
	if w.workers != nil {
		w.workers.pool.Close()
	}
}

func (w *windows) next(bound unit.Time) unit.Time {
	next := sim.Never
	for _, s := range w.shards {
		next = min(next, s.calendar.Earliest(bound), s.earliestOut)
	}
	return next
}

// nextStart returns the start of the next window, or sim.Never. No event is earlier.
func (w *windows) nextStart() unit.Time {
	start := sim.Never
	for _, s := range w.shards {
		start = min(start, s.calendar.EarliestDay(), s.earliestOut)
	}
	return start
}

func (w *windows) onlyCreditsLeft() bool {
	for _, s := range w.shards {
		for events := range s.calendar.Chunks(sim.AllKinds) {
			if slices.ContainsFunc(events, func(e sim.Event) bool { return e.Kind() != creditEvent }) {
				return false
			}
		}
	}
	return true
}

func (w *windows) catchUp(unit.Time) {}

func (w *windows) advance(limit unit.Time) (reached unit.Time, events int) {
	for start := w.nextStart(); max(start, reached) < limit && events < w.advanceEvents; start = w.nextStart() {
		reached = min(w.endOfWindow(start), limit)
		w.runWindow(start, reached)
		events += w.lastEvents
		if w.net.supervisor != nil {
			limit = min(limit, w.net.nextSupervision())
		}
	}
	w.deliverMail(reached)
	return reached, events
}

// runAll handles all events from start up to limit, and returns how many there were.
func (w *windows) runAll(start, limit unit.Time) (events int) {
	if len(w.shards) == 1 { // which spares a window of a few events much of its time
		for s := w.shards[0]; ; events += s.handledEvents {
			start = max(s.calendar.EarliestDay(), start)
			if start >= limit {
				return events
			}
			end := min(s.calendar.EndOfDay(start), limit)
			s.run(start, end)
			start = end
		}
	}
	for start = max(w.nextStart(), start); start < limit; start = max(w.nextStart(), start) {
		end := min(w.endOfWindow(start), limit)
		w.runWindow(start, end)
		start, events = end, events+w.lastEvents
	}
	w.deliverMail(limit)
	return events
}

// endOfWindow returns the latest end for a window with the given start.
func (w *windows) endOfWindow(start unit.Time) unit.Time { return w.shards[0].calendar.EndOfDay(start) }

// runWindow has every shard handle its events before end: in parallel, if the previous window had enough events.
func (w *windows) runWindow(start, end unit.Time) {
	if w.workers != nil && w.lastEvents >= w.parallelEvents {
		w.workers.run(start, end)
		w.inTransit = true
	} else {
		w.deliverMail(start)
		for _, s := range w.shards {
			s.run(start, end)
		}
	}
	w.lastEvents = 0
	for _, s := range w.shards {
		w.lastEvents += s.handledEvents
	}
}

func (w *windows) forEachShard(work int, do func(index int)) {
	if w.workers != nil && work >= 2*w.parallelEvents && work > 0 {
		w.workers.runJob(do)
		return
	}
	for i := range w.shards {
		do(i)
	}
}

// deliverMail leaves nothing in transit between shards. No event anywhere is earlier than now.
func (w *windows) deliverMail(now unit.Time) {
	if w.inTransit {
		w.workers.deliverAll(now)
		w.inTransit = false
	}
}
