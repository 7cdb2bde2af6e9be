package dumpi

import "github.com/vefkit/vefkit/vef/convert/internal/lower"

// requests follows a rank's request handles, which the MPI library reuses.
type requests struct {
	started   int64 // operations so far
	wildcards int   // non-blocking wildcard receives so far
	// live holds the unfinished operations of each handle, oldest first. Open MPI
	// gives one handle to all sends that finish at once.
	live       map[int][]operation
	persistent map[int]transfer
	foreign    map[int]bool // handles seen on file and generalized requests
	// completedSends holds the operations that the current record completes, until its receives are done.
	completedSends []int64
}

func newRequests() requests {
	return requests{live: map[int][]operation{}, persistent: map[int]transfer{}, foreign: map[int]bool{}}
}

func (q *requests) take(handle int) (op operation, ok bool) {
	live := q.live[handle]
	if len(live) == 0 {
		return op, false
	}
	op = live[0]
	if len(live) == 1 {
		q.live[handle] = live[:0] // keeps the room for the handle's next use
	} else {
		q.live[handle] = live[1:]
	}
	return op, true
}

func (r *reader) transfer() transfer {
	if r.at.dest >= 0 {
		return r.outgoing()
	}
	return r.incoming()
}

// handles returns the call's one request, or its list of them.
func (r *reader) handles() []int32 {
	if one := r.at.request; one >= 0 {
		r.arrays[one] = append(r.arrays[one][:0], int32(r.numbers[one]))
	}
	return r.arrays[r.at.requests]
}

func (r *reader) startOn(handle int, t transfer) {
	r.requests.live[handle] = append(r.requests.live[handle], r.start(t, false))
}

func (r *reader) startRequest() { r.startOn(r.numberAt(r.at.request), r.transfer()) }

func (r *reader) definePersistent() { r.requests.persistent[r.numberAt(r.at.request)] = r.transfer() }

func (r *reader) startPersistent() {
	for _, handle := range r.handles() {
		if t, ok := r.requests.persistent[int(handle)]; ok {
			r.startOn(int(handle), t)
		} else {
			r.skip(r.name + unknownRequest)
		}
	}
}

// failedTest is true for a test that completed nothing.
func (r *reader) failedTest() bool { return r.at.flag >= 0 && r.numberAt(r.at.flag) == 0 }

func (r *reader) completeAll() {
	if r.failedTest() {
		return
	}
	for i, handle := range r.handles() {
		r.completeHandle(int(handle), r.status(i))
	}
}

// completeSome handles the calls that name the requests which they completed.
// A negative index or count is MPI_UNDEFINED.
func (r *reader) completeSome() {
	if r.failedTest() {
		return
	}
	var indices []int32
	if r.position("index") >= 0 {
		indices = []int32{int32(r.number("index"))}
	} else {
		indices = r.array("indices")
		indices = indices[:min(max(r.number("outcount"), 0), len(indices))]
	}
	handles := r.handles()
	for i, index := range indices {
		if int(index) >= len(handles) {
			r.failf("it completes request %d of %d: the file is damaged, so copy or record it again",
				index, len(handles))
		} else if index >= 0 {
			r.completeHandle(int(handles[index]), r.status(i))
		}
	}
}

func (r *reader) completeHandle(handle int, s *status) {
	if op, ok := r.requests.take(handle); ok {
		r.complete(op, s)
	} else if _, idle := r.requests.persistent[handle]; !idle && handle > requestNull && !r.requests.foreign[handle] {
		r.skip(r.name + unknownRequest)
	}
}

// waitForSends emits the waits for the sends that the current record has completed. The order within one MPI wait
// makes no difference, and sends that come after the receives need no marker in the output.
func (r *reader) waitForSends() {
	for _, number := range r.requests.completedSends {
		r.emit(lower.Call{Kind: lower.Wait, Request: number})
	}
	r.requests.completedSends = r.requests.completedSends[:0]
}

// peekRequest completes a request and leaves its handle alive.
func (r *reader) peekRequest() {
	if live := r.requests.live[r.numberAt(r.at.request)]; len(live) > 0 && !r.failedTest() {
		r.complete(live[0], r.status(0))
	}
}

// cancel handles MPI_Cancel. A receive counts as cancelled unless its status later says otherwise. A send can be
// received after all, so it counts as cancelled only if its status says so.
func (r *reader) cancel() {
	live := r.requests.live[r.numberAt(r.at.request)]
	if len(live) == 0 {
		return
	}
	op := &live[len(live)-1]
	op.cancelling = true
	if r.surveying && op.receive {
		r.survey.cancelled[op.number] = true
	}
}

func (r *reader) freeRequest() {
	op, active := r.requests.take(r.numberAt(r.at.request))
	if active && !op.receive {
		r.emit(lower.Call{Kind: lower.Free, Request: op.number})
	}
	delete(r.requests.persistent, r.numberAt(r.at.request))
}

// DUMPI logs no MPI-3 call, but the handles that those return turn up in others.
const (
	unknownComm    = " on a communicator whose creation was not logged"
	unknownRequest = " on a request whose call was not logged"
)
