package otf2

import (
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/rma"
)

type window struct {
	*rma.Window // nil if it is not MPI's
	members     *membership
}

// window reads a window's id and returns the window, which it opens on first use.
func (r *reader) window() *window {
	id := r.id(mapWindow)
	if r.open[id] != nil {
		return r.open[id]
	}
	w := &window{}
	r.open[id] = w
	comm, ok := r.windows[id]
	if !ok || id > math.MaxUint32 {
		r.failf("window %d is not defined", id)
		return w
	}
	isForeign := func(g uint64) bool { return r.groups[g] != nil && r.groups[g].foreign }
	if c := r.comms[comm]; c != nil && slices.ContainsFunc(c.groups, isForeign) {
		return w
	}
	w.members = r.member(comm)
	if w.members != nil && !w.members.remote {
		w.Window = r.origin.Window(w.members.comm, w.members.rank, int(id))
	}
	return w
}

// procNull is the peer of a call on MPI_PROC_NULL.
const procNull = lower.Any - 1

// remote reads a rank of a window, and returns its rank in the world. It returns lower.Any if the event is for all
// ranks, and procNull for MPI_PROC_NULL.
func (r *reader) remote(w *window) int {
	named := r.number()
	if index := w.members.index(named); index >= 0 {
		return w.members.peers[index]
	}
	if !isNegative(named) {
		r.failf("rank %d is not among the %d of its window", named, len(w.members.peers))
	}
	// OTF2's number for all ranks is also MPICH's for MPI_PROC_NULL, so the call decides.
	namesOneRank := r.kind >= put || r.region != noRegion && !strings.HasSuffix(r.region.call, "_all")
	if namesOneRank || named != undefined && named != math.MaxUint32 {
		return procNull
	}
	return lower.Any
}

func (r *reader) oneSided() {
	const synchronisesProcesses, sharedLock = 1, 1
	var op, level uint64
	switch r.kind {
	case windowFence:
		op, level = r.byte(), r.number()
	case windowGroupSync:
		level = r.number()
	case windowDestroy, requestLock, acquireLock, releaseLock, windowSync, waitChange, put, get, atomic,
		doneBlocking, doneNonBlocking, doneRemote:
	default:
		return
	}
	w := r.window()
	r.recorded = true
	if w.Window == nil {
		r.skipForeign(op)
		return
	}
	r.called = true
	switch r.kind {
	case put, get, atomic:
		r.access(w)
	case doneBlocking, doneNonBlocking, doneRemote:
		w.Finish(int64(r.number()))
	case windowSync:
		if peer := r.remote(w); peer != procNull {
			w.Flush(peer)
		}
	case waitChange:
		r.add(&lower.Call{Skipped: "waits for a change in a window"})
	case requestLock, acquireLock:
		if peer, _, kind := r.remote(w), r.number(), r.byte(); peer >= 0 {
			w.Lock(peer, kind == sharedLock)
		}
	case releaseLock:
		if peer := r.remote(w); peer != procNull {
			w.Unlock(peer)
		}
	case windowGroupSync:
		if level != 0 { // which would be a test that failed
			r.groupSync(w)
		}
	default:
		w.Flush(lower.Any)
		if r.kind == windowFence && op == uint64(barrier) && level&synchronisesProcesses != 0 {
			w.Fence()
		}
	}
}

// skipForeign counts an event on a window of another paradigm, such as CUDA or SHMEM. op is that of a collective.
func (r *reader) skipForeign(op uint64) {
	switch r.kind {
	case put, get, atomic:
		r.add(&lower.Call{Skipped: "one-sided transfers outside MPI, such as copies to a GPU"})
	case windowFence, windowGroupSync, requestLock, acquireLock, waitChange:
		if op < uint64(len(operations)) {
			r.add(&lower.Call{Skipped: "collectives, locks and waits outside MPI, such as SHMEM's"})
		}
	}
}

func (r *reader) access(w *window) {
	var bytes, back int64
	peer := r.remote(w)
	switch r.kind {
	case put:
		bytes = r.size()
	case get:
		back = r.size()
	case atomic:
		r.byte()
		bytes, back = r.size(), r.size()
	}
	if peer != procNull {
		w.Access(int64(r.number()), peer, bytes, back)
	}
}

// groupSync handles MPI_Win_post, _start, _complete and _wait. They log the same event, so the enclosing region
// decides.
func (r *reader) groupSync(w *window) {
	id := r.id(mapGroup)
	group := r.ranksOf(id, r.rank)
	if group == nil {
		r.failf("group %d is not defined", id)
	}
	switch r.region.call {
	case "win_post":
		w.Post(group, true)
	case "win_start":
		w.Start(group, true)
	case "win_complete":
		w.Complete()
	case "win_wait", "win_test":
		w.Wait()
	default:
		w.Flush(lower.Any)
		r.add(&lower.Call{Skipped: "group synchronisation outside MPI's calls"})
	}
}
