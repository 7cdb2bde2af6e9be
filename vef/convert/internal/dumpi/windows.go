package dumpi

import (
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/rma"
)

const (
	lockShared    = 1
	assertNoCheck = 1
	assertNothing = 255 // as some libraries' 0 is logged
)

// windows follows a rank's window handles.
type windows struct {
	origin rma.Origin
	live   map[int]*window     // by handle
	made   map[*lower.Comm]int // the windows created on each communicator so far
}

type window struct {
	*rma.Window // nil if its members are unknown
	group       []int
}

func (r *reader) createWindow() {
	if r.surveying {
		r.windows.live[r.number("win")] = &window{}
		return
	}
	m, w := r.comms[r.number("comm")], &window{}
	if m != nil && !m.remote {
		r.windows.made[m.comm]++
		w = &window{r.windows.origin.Window(m.comm, m.rank, 2*r.windows.made[m.comm]), m.group}
	}
	r.windows.live[r.number("win")] = w
}

// window returns the call's window. A window whose creation was not logged, such as one from MPI_Win_allocate, is
// taken to span the world, and only its handle tells it from others.
func (r *reader) window() *window {
	handle := r.number("win")
	if r.windows.live[handle] == nil {
		r.windows.live[handle] = (&window{})
		if r.surveying {
			r.survey.unloggedWindows = true
		} else {
			world := r.survey.world
			r.windows.live[handle] = &window{r.windows.origin.Window(world.comm, world.rank, 2*handle+1), world.group}
		}
	}
	return r.windows.live[handle]
}

// target returns the rank in the world that a call addresses, unless that is MPI_PROC_NULL.
func (r *reader) target(w *window) (peer int, ok bool) {
	rank := r.number("targetrank", "winrank")
	peer, ok = w.Peer(int64(rank))
	if !ok && rank >= 0 {
		r.failf("rank %d is not among the %d of its window: ranks are missing, or the file is damaged",
			rank, len(w.group))
	}
	return peer, ok
}

func (r *reader) access() {
	w := r.window()
	if r.surveying || r.number("targetrank") < 0 {
		return
	}
	var bytes, back int64 = r.bytes(r.number("origincount"), r.number("origintype")), 0
	if r.name == "MPI_Get" {
		bytes, back = 0, bytes
	}
	if w.Window == nil {
		r.emit(lower.Call{Kind: lower.Access, Skipped: r.name + unknownComm, Bytes: bytes, RecvBytes: back})
	} else if peer, ok := r.target(w); ok {
		w.Access(int64(peer), peer, bytes, back)
	}
}

func (r *reader) synchronize() {
	w := r.window()
	if r.name == "MPI_Win_free" {
		delete(r.windows.live, r.number("win"))
	}
	switch {
	case r.surveying:
		r.survey.races = r.survey.races || r.name == "MPI_Win_lock"
		r.survey.needsGroups = r.survey.needsGroups || r.position("group") >= 0
	case r.name == "MPI_Win_get_group":
		r.groups[r.number("group")] = w.group
		if w.Window == nil {
			delete(r.groups, r.number("group"))
		}
	case w.Window == nil:
		r.skip(r.name + unknownComm)
	case r.position("winrank") >= 0:
		if peer, ok := r.target(w); ok && r.name == "MPI_Win_lock" {
			w.Lock(peer, r.number("locktype") == lockShared)
		} else if ok {
			w.Unlock(peer)
		}
	case r.position("group") >= 0:
		r.beginEpoch(w)
	case r.name == "MPI_Win_fence":
		w.Fence()
	case r.name == "MPI_Win_free":
		w.Flush(lower.Any)
	case r.name == "MPI_Win_complete":
		w.Complete()
	case !r.failedTest():
		w.Wait()
	}
}

func (r *reader) beginEpoch(w *window) {
	group, known := r.groups[r.number("group")]
	if !known {
		r.skip(r.name + " with a group whose creation was not logged")
	}
	assertion := r.number("assertion")
	if checked := assertion == assertNothing || assertion&assertNoCheck == 0; r.name == "MPI_Win_post" {
		w.Post(group, checked)
	} else {
		w.Start(group, checked)
	}
}
