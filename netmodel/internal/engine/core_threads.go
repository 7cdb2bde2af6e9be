package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file runs the shards of one window in parallel.

// shardWorkers runs the shards of a window on several threads, and carries the events that they send each other.
type shardWorkers struct {
	pool   *sim.WorkerPool
	shards []*shard
	// mail is indexed by the window's parity, the sending shard and the receiving shard. While a window fills
	// one half, the receivers empty the other, so no lock is needed.
	mail       [2][][]mailbag
	start, end unit.Time       // of the current window
	job        func(index int) // what the threads do instead of a window, or nil
}

func newShardWorkers(shards []*shard) *shardWorkers {
	w := &shardWorkers{shards: shards}
	for parity := range w.mail {
		for range shards {
			w.mail[parity] = append(w.mail[parity], make([]mailbag, len(shards)))
		}
	}
	w.pool = sim.NewWorkerPool(len(shards), w.runShard)
	return w
}

// run returns when every shard has run the window.
func (w *shardWorkers) run(start, end unit.Time) {
	w.start, w.end = start, end
	w.pool.Run()
}

// runJob returns when a job has been done for the index of every shard. There must be no mail.
func (w *shardWorkers) runJob(job func(index int)) {
	w.job = job
	w.pool.Run()
	w.job = nil
}

func (w *shardWorkers) runShard(index int, window int64) {
	if w.job != nil {
		w.job(index)
		return
	}
	s := w.shards[index]
	w.deliver(s, window-1, w.start)
	s.outbox = w.mail[window%2][index]
	// The shard takes the bags that it has just emptied as its own, since they are in its core's cache.
	for other, theirs := range w.mail[(window-1)%2] {
		s.outbox[other], theirs[index] = theirs[index], s.outbox[other]
	}
	s.run(w.start, w.end)
	s.packOutbox()
	s.outbox = nil
}

// deliver gives a shard what the others sent it in a past window.
func (w *shardWorkers) deliver(s *shard, window int64, start unit.Time) {
	for _, outbox := range w.mail[window%2] {
		s.acceptAll(&outbox[s.index], start)
	}
	s.earliestOut = sim.Never
}

// deliverAll empties the mail of the last window, on the caller's thread.
func (w *shardWorkers) deliverAll(start unit.Time) {
	for _, s := range w.shards {
		w.deliver(s, w.pool.LastWindow(), start)
	}
}
