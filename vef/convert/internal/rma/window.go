// Package rma turns MPI's one-sided calls (remote memory access) and their synchronisation into [lower.Call] values.
// The readers of MPI traces share it. It covers fences, locks and post-start-complete-wait (PSCW) epochs, whose
// notifications become empty messages.
package rma

import (
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// The names under which synchronisation is counted.
const (
	asideFence = "fence"
	asidePost  = "post"
	asideEnd   = "complete"
)

// An Origin is one rank's side of all its windows.
type Origin struct {
	Emit     func(*lower.Call) // receives the rank's calls; the reader must set it
	requests int64             // they count down from -1, clear of the readers' own
}

func (o *Origin) newRequest() int64 {
	o.requests--
	return o.requests
}

// A Window is a window as one rank sees it. Peers are ranks of the world.
type Window struct {
	origin *Origin
	comm   *lower.Comm
	rank   int // in comm
	number int // the same on all its ranks, and unique on comm

	open    map[int64]batch        // by the reader's name for it
	byPeer  map[int]map[int64]bool // the names of the open batches, by their peer
	locked  map[int]bool           // by peer
	invited map[int]int64          // the receive of each target's post, until it is waited for
	targets []int                  // of Start
	origins []int                  // of Post
}

// A batch is accesses that complete together.
type batch struct {
	request int64
	peer    int // or lower.Any if they have several
}

// Window returns a new window on comm, in which this is the given rank.
func (o *Origin) Window(comm *lower.Comm, rank, number int) *Window {
	return &Window{
		origin: o, comm: comm, rank: rank, number: number,
		open: map[int64]batch{}, byPeer: map[int]map[int64]bool{},
		locked: map[int]bool{}, invited: map[int]int64{},
	}
}

// Peer returns the world's number for a rank of the window, if it has that rank.
func (w *Window) Peer(rank int64) (peer int, ok bool) {
	if rank < 0 || rank >= int64(len(w.comm.Ranks)) {
		return 0, false
	}
	return w.comm.Ranks[rank], true
}

// Access sends bytes to a peer, which answers with back bytes. The access joins the batch with the given name, which
// the reader chooses and [Window.Finish] takes.
func (w *Window) Access(name int64, peer int, bytes, back int64) {
	w.awaitPost(peer)
	b, ok := w.open[name]
	if !ok {
		b = batch{w.origin.newRequest(), peer}
		w.add(name, b)
	} else if b.peer != peer && b.peer != lower.Any {
		w.remove(name, b)
		w.add(name, batch{b.request, lower.Any})
	}
	w.origin.Emit(&lower.Call{Kind: lower.Access, Peer: peer, Bytes: bytes, RecvBytes: back, Request: b.request})
}

func (w *Window) add(name int64, b batch) {
	if w.byPeer[b.peer] == nil {
		w.byPeer[b.peer] = map[int64]bool{}
	}
	w.open[name], w.byPeer[b.peer][name] = b, true
}

func (w *Window) remove(name int64, b batch) {
	delete(w.open, name)
	delete(w.byPeer[b.peer], name)
	if len(w.byPeer[b.peer]) == 0 {
		delete(w.byPeer, b.peer)
	}
}

// Finish waits for a batch, if it is open.
func (w *Window) Finish(name int64) {
	if b, ok := w.open[name]; ok {
		w.remove(name, b)
		w.origin.Emit(&lower.Call{Kind: lower.Complete, Request: b.request})
	}
}

// Flush waits for all open accesses to a peer, or to every peer if peer is lower.Any.
func (w *Window) Flush(peer int) {
	if peer == lower.Any {
		for _, name := range slices.Sorted(maps.Keys(w.open)) {
			w.Finish(name)
		}
		w.open = map[int64]batch{} // an emptied map is as slow to go through as when it was largest
		return
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(w.byPeer[peer])), maps.Keys(w.byPeer[lower.Any]))
	slices.Sort(names)
	for _, name := range names {
		w.Finish(name)
	}
}

// Fence waits for the rank's accesses, and then for all ranks.
func (w *Window) Fence() {
	w.Flush(lower.Any)
	w.origin.Emit(&lower.Call{
		Kind: lower.Collective, Op: lower.Barrier, Name: asideFence, Aside: asideFence, Comm: w.comm, Rank: w.rank,
	})
}

// Lock asks a peer for its lock and waits for it, unless the rank has it.
func (w *Window) Lock(peer int, shared bool) {
	if !w.locked[peer] {
		w.locked[peer] = true
		w.origin.Emit(&lower.Call{
			Kind: lower.Lock, Aside: lower.AsideLock, Comm: w.comm, Tag: w.number, Peer: peer, Shared: shared,
		})
	}
}

// Unlock waits for the accesses to a peer, and releases its lock if the rank has it.
// lower.Any does so for all.
func (w *Window) Unlock(peer int) {
	w.Flush(peer)
	if peer == lower.Any {
		for _, held := range slices.Sorted(maps.Keys(w.locked)) {
			w.release(held)
		}
		w.locked = map[int]bool{}
	} else if w.locked[peer] {
		w.release(peer)
	}
}

func (w *Window) release(peer int) {
	delete(w.locked, peer)
	w.origin.Emit(&lower.Call{Kind: lower.Unlock, Aside: lower.AsideUnlock, Comm: w.comm, Tag: w.number, Peer: peer})
}

// The tags of a window's own messages lie below lower.Any.
func (w *Window) postTag() int { return lower.Any - 1 - 2*w.number }
func (w *Window) endTag() int  { return w.postTag() - 1 }

// Post is MPI_Win_post: it exposes the window to a group. tell is false under MPI_MODE_NOCHECK, where no notification
// is sent.
func (w *Window) Post(origins []int, tell bool) {
	w.origins = origins
	if tell {
		w.notify(origins, w.postTag(), asidePost)
	}
}

// Start is MPI_Win_start: it begins an access epoch to a group. If told is set, the first access to each target waits
// for that target's Post.
func (w *Window) Start(targets []int, told bool) {
	w.targets = targets
	if told {
		for _, peer := range targets {
			w.invited[peer] = w.expect(peer, w.postTag())
		}
	}
}

// Complete is MPI_Win_complete: it waits for the accesses since Start, and notifies their targets.
func (w *Window) Complete() {
	for _, peer := range w.targets {
		w.awaitPost(peer)
	}
	w.Flush(lower.Any)
	w.notify(w.targets, w.endTag(), asideEnd)
	w.targets = nil
}

// Wait is MPI_Win_wait: it waits until every origin given to Post has called Complete.
func (w *Window) Wait() {
	for _, peer := range w.origins {
		w.origin.Emit(&lower.Call{Kind: lower.Wait, Request: w.expect(peer, w.endTag())})
	}
	w.origins = nil
}

// notify sends empty messages that nothing completes, so they never hold up the rank.
func (w *Window) notify(peers []int, tag int, name string) {
	for _, peer := range peers {
		w.origin.Emit(&lower.Call{
			Kind: lower.Send, Mode: vef.Nonblocking, Aside: name, Comm: w.comm, Peer: peer, Tag: tag,
		})
	}
}

func (w *Window) expect(peer, tag int) (request int64) {
	request = w.origin.newRequest()
	w.origin.Emit(&lower.Call{
		Kind: lower.Post, Aside: asidePost, Comm: w.comm, Peer: peer, Tag: tag, Request: request, Blocking: true,
	})
	return request
}

func (w *Window) awaitPost(peer int) {
	if request, ok := w.invited[peer]; ok {
		delete(w.invited, peer)
		w.origin.Emit(&lower.Call{Kind: lower.Wait, Request: request})
	}
}
