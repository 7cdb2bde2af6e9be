package otf2

import (
	"math"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/rma"
)

type window struct {
	*rma.Window // nil if it is not MPI's
	members     *membership
}

// window reads an id.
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
	if c := r.comms[comm]; c != nil && slices.ContainsFunc(c.groups, func(g uint64) bool { return r.groups[g] != nil && r.groups[g].foreign }) {
		return w
	}
	if w.members = r.member(comm); w.members != nil && !w.members.remote {
		w.Window = r.origin.Window(w.members.comm, w.members.rank, int(id))
	}
	return w
}

// remote reads a rank of a window, and returns that in the world. It is
// lower.Any if the event is for all.
func (r *reader) remote(w *window) int {
	named := r.number()
	if index := w.members.index(named); index >= 0 {
		return w.members.peers[index]
	}
	if named != undefined && named != math.MaxUint32 || put <= r.kind {
		r.failf("rank %d is not among the %d of its window", named, len(w.members.peers))
	}
	return lower.Any
}

func (r *reader) oneSided() {
	const barrier, synchronisesProcesses, sharedLock = 0, 1, 1
	var operation, level uint64
	switch r.kind {
	case windowFence:
		operation, level = r.byte(), r.number()
	case windowGroupSync:
		level = r.number()
	case windowDestroy, requestLock, acquireLock, releaseLock, windowSync, put, get, atomic, doneBlocking, doneNonBlocking, doneRemote:
	default:
		return
	}
	w := r.window()
	if r.recorded = true; w.Window == nil {
		if put <= r.kind && r.kind <= atomic {
			r.add(&lower.Call{Skipped: "one-sided transfers outside MPI, such as copies to a GPU"})
		}
		return
	}
	switch r.kind {
	case put, get, atomic:
		r.access(w)
	case doneBlocking, doneNonBlocking, doneRemote:
		w.Finish(int64(r.number()))
	case windowSync:
		w.Flush(r.remote(w))
	case requestLock, acquireLock:
		if peer, _, kind := r.remote(w), r.number(), r.byte(); peer != lower.Any {
			w.Lock(peer, kind == sharedLock)
		}
	case releaseLock:
		w.Unlock(r.remote(w))
	case windowGroupSync:
		if level != 0 { // which would be a test that failed
			r.groupSync(w)
		}
	default:
		if w.Flush(lower.Any); r.kind == windowFence && operation == barrier && level&synchronisesProcesses != 0 {
			w.Fence()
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
	w.Access(int64(r.number()), peer, bytes, back)
}

// groupSync is told from the call that it is in, since its event is the same for all four.
func (r *reader) groupSync(w *window) {
	id, name := r.id(mapGroup), ""
	group := r.ranksOf(id, r.rank)
	if group == nil {
		r.failf("group %d is not defined", id)
	}
	if r.depth > 0 {
		name = r.region.name
	}
	switch name {
	case "MPI_Win_post":
		w.Post(group, true)
	case "MPI_Win_start":
		w.Start(group, true)
	case "MPI_Win_complete":
		w.Complete()
	case "MPI_Win_wait", "MPI_Win_test":
		w.Wait()
	default:
		w.Flush(lower.Any)
		r.add(&lower.Call{Skipped: "group synchronisation outside MPI's calls"})
	}
}
