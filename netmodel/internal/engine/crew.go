package engine

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A crew runs the shards of a window on several threads. The caller is one of
// them and takes every shard that no helper has claimed, so a helper that is
// asleep, or has no core, holds nobody up.
type crew struct {
	shards  []*shard
	members []member // by shard; each thread tries its own first
	// mail is indexed by the window's parity, the sender and the receiver. While
	// a window fills one half, the receivers empty the other.
	mail       [2][][][]parcel
	start, end unit.Time // of the window; read only by who has claimed a shard
	helpers    sync.WaitGroup

	_        cacheLinePad
	window   atomic.Int64 // counts from 1; -1 dismisses the helpers
	_        cacheLinePad
	finished atomic.Int32 // shards of this window
	_        cacheLinePad
}

type member struct {
	claimed atomic.Int64 // the last window in which a thread took the shard
	asleep  atomic.Bool
	wake    chan struct{}
	_       cacheLinePad
}

// A waiting thread polls, because a window is often shorter than a wake-up by
// the system. It yields now and then, and a helper finally sleeps.
const (
	pollsPerYield = 1 << 12
	pollsToSleep  = 1 << 19
)

func newCrew(shards []*shard) *crew {
	c := &crew{shards: shards, members: make([]member, len(shards))}
	for parity := range c.mail {
		for range shards {
			// The spare room keeps two senders' slices out of one cache line.
			c.mail[parity] = append(c.mail[parity], make([][]parcel, len(shards), len(shards)+3))
		}
	}
	for i := 1; i < len(shards); i++ {
		c.members[i].wake = make(chan struct{}, 1)
		c.helpers.Go(func() { c.help(i) })
	}
	return c
}

// run returns when every shard has run the window.
func (c *crew) run(start, end unit.Time) {
	c.start, c.end = start, end
	c.finished.Store(0)
	window := c.window.Load() + 1
	c.announce(window)
	c.work(0, window)
	for polls := 1; int(c.finished.Load()) < len(c.shards); polls++ {
		if polls%pollsPerYield == 0 {
			runtime.Gosched()
		}
	}
}

func (c *crew) dismiss() {
	c.announce(-1)
	c.helpers.Wait()
}

func (c *crew) announce(window int64) {
	c.window.Store(window)
	for i := range c.members {
		if m := &c.members[i]; m.asleep.Load() {
			select {
			case m.wake <- struct{}{}:
			default:
			}
		}
	}
}

func (c *crew) help(thread int) {
	m := &c.members[thread]
	for seen, polls := int64(0), 1; ; polls++ {
		switch window := c.window.Load(); {
		case window < 0:
			return
		case window != seen:
			c.work(thread, window)
			seen, polls = window, 0
		case polls >= pollsToSleep:
			m.asleep.Store(true)
			if c.window.Load() == seen {
				<-m.wake
			}
			m.asleep.Store(false)
			polls = 0
		case polls%pollsPerYield == 0:
			runtime.Gosched()
		}
	}
}

func (c *crew) work(thread int, window int64) {
	for i := range c.shards {
		s := c.shards[(thread+i)%len(c.shards)]
		if claimed := &c.members[s.index].claimed; claimed.Load() != window-1 || !claimed.CompareAndSwap(window-1, window) {
			continue
		}
		c.deliver(s, window-1, c.start)
		s.outbox = c.mail[window%2][s.index]
		s.run(c.start, c.end)
		s.outbox = nil
		c.finished.Add(1)
	}
}

// deliver gives a shard what the others sent it in a past window.
func (c *crew) deliver(s *shard, window int64, start unit.Time) {
	for _, outbox := range c.mail[window%2] {
		parcels := outbox[s.index]
		for i := range parcels {
			s.accept(&parcels[i], start)
		}
		outbox[s.index] = parcels[:0]
	}
	s.earliestOut = never
}

// deliverAll empties the mail of the last window, on the caller's thread.
func (c *crew) deliverAll(start unit.Time) {
	for _, s := range c.shards {
		c.deliver(s, c.window.Load(), start)
	}
}
