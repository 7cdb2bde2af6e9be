package sim

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// CacheLinePad keeps the fields on either side of it out of one cache line, against false sharing.
type CacheLinePad [64]byte

// A WorkerPool runs the shards of one window after another on several threads. The caller of [WorkerPool.Run] is one
// of the threads and takes every shard that no worker has claimed, so a worker that is asleep, or has no core,
// holds nobody up.
type WorkerPool struct {
	runShard func(shard int, window int64)
	slots    []workerSlot // by shard; each thread tries the shard with its own number first
	workers  sync.WaitGroup

	_        CacheLinePad
	window   atomic.Int64 // counts from 1; -1 tells the workers to exit
	_        CacheLinePad
	finished atomic.Int32 // how many shards have run this window
	_        CacheLinePad
}

// A workerSlot holds the claim on one shard, and the means to wake the worker with the same number.
type workerSlot struct {
	claimed atomic.Int64 // the last window in which a thread took the shard
	asleep  atomic.Bool
	wake    chan struct{}
	_       CacheLinePad
}

// A waiting thread polls, because a window is often shorter than a wake-up by the operating system. It yields now
// and then, and a worker finally sleeps.
const (
	pollsPerYield = 1 << 12
	pollsToSleep  = 1 << 19
)

// NewWorkerPool starts a worker for each shard but the first. In every window, runShard is called once for each shard.
func NewWorkerPool(shards int, runShard func(shard int, window int64)) *WorkerPool {
	p := &WorkerPool{runShard: runShard, slots: make([]workerSlot, shards)}
	for i := 1; i < shards; i++ {
		p.slots[i].wake = make(chan struct{}, 1)
		p.workers.Go(func() { p.work(i) })
	}
	return p
}

// Run returns when every shard has run the next window. The workers see all that the caller wrote before the call,
// and the caller all that they wrote.
func (p *WorkerPool) Run() {
	p.finished.Store(0)
	window := p.window.Load() + 1
	p.announce(window)
	p.claimShards(0, window)
	for polls := 1; int(p.finished.Load()) < len(p.slots); polls++ {
		if polls%pollsPerYield == 0 {
			runtime.Gosched()
		}
	}
}

// LastWindow returns the number of the window that ran last, or 0 before the first.
func (p *WorkerPool) LastWindow() int64 { return p.window.Load() }

// Close ends the workers.
func (p *WorkerPool) Close() {
	p.announce(-1)
	p.workers.Wait()
}

func (p *WorkerPool) announce(window int64) {
	p.window.Store(window)
	for i := range p.slots {
		if slot := &p.slots[i]; slot.asleep.Load() {
			select {
			case slot.wake <- struct{}{}:
			default:
			}
		}
	}
}

// work is the loop of one worker.
func (p *WorkerPool) work(thread int) {
	slot := &p.slots[thread]
	for seen, polls := int64(0), 1; ; polls++ {
		switch window := p.window.Load(); {
		case window < 0:
			return
		case window != seen:
			p.claimShards(thread, window)
			seen, polls = window, 0
		case polls >= pollsToSleep:
			slot.asleep.Store(true)
			if p.window.Load() == seen {
				<-slot.wake
			}
			slot.asleep.Store(false)
			polls = 0
		case polls%pollsPerYield == 0:
			runtime.Gosched()
		}
	}
}

// claimShards runs each shard that no other thread has claimed for the window.
func (p *WorkerPool) claimShards(thread int, window int64) {
	for i := range p.slots {
		shard := (thread + i) % len(p.slots)
		if claimed := &p.slots[shard].claimed; claimed.Load() == window-1 && claimed.CompareAndSwap(window-1, window) {
			p.runShard(shard, window)
			p.finished.Add(1)
		}
	}
}
