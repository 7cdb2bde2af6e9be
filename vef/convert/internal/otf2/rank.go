package otf2

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/rma"
	"github.com/vefkit/vefkit/vef/convert/internal/tape"
	"github.com/vefkit/vefkit/vef/convert/internal/vague"
)

// A reader turns one rank's events into calls.
type reader struct {
	*archive
	*thread // whose event it is
	doubts
	out   *tape.Tape
	rank  int
	fault error // in the current event

	start   int64 // ticks
	sinceNS int64 // since when it computes
	// paused is set while time is not computation, and lossy once some events may be missing.
	paused, finalized, lossy bool

	memberships map[uint64]*membership
	requests    map[uint64]request // by the trace's id
	started     int64
	waits       *vague.Waits // if they have to be inferred

	origin rma.Origin
	open   map[uint64]*window
}

func (a *archive) readRank(rank int, out *tape.Tape) (doubts, error) {
	threads, err := a.openThreads(rank)
	for _, t := range threads {
		defer t.file.Close()
	}
	if err != nil || len(threads) == 0 {
		return doubts{}, err
	}
	r := &reader{
		archive: a, out: out, rank: rank, start: threads[0].time, lossy: a.ezTrace,
		memberships: map[uint64]*membership{}, requests: map[uint64]request{}, open: map[uint64]*window{},
	}
	if r.origin.Emit = r.add; a.receives != nil {
		r.waits = vague.New(out, rank)
	}
	if len(threads) > 1 {
		r.threaded++
	}
	for len(threads) > 0 {
		earliest := threads[0]
		for _, t := range threads[1:] {
			if t.time < earliest.time {
				earliest = t
			}
		}
		if earliest != r.thread {
			r.thread = earliest
			out.FromBinary(r.path)
		}
		out.Position = r.offset
		if r.translate(); r.fault != nil && !r.bad {
			return doubts{}, r.fault
		}
		if more, err := r.advance(); err != nil {
			return doubts{}, err
		} else if !more {
			threads = slices.DeleteFunc(threads, func(t *thread) bool { return t == r.thread })
		}
	}
	r.computeUntilNow()
	for _, q := range r.requests {
		if q.slot != 0 {
			r.unfinished++
		}
	}
	return r.doubts, nil
}

func (r *reader) add(c *lower.Call) { r.out.Add(r.rank, c) }

func (r *reader) failf(format string, args ...any) {
	r.fault = cmp.Or(r.fault, r.errorf(format, args...))
}

func (r *reader) nanoseconds(ticks int64) int64 {
	const limit = 1 << 51 // keeps picoseconds within 63 bits
	return int64(max(min(float64(ticks-r.start)*1e9/float64(r.ticksPerSecond)+0.5, limit), -limit))
}

func (r *reader) computeUntilNow() {
	gap := max(r.nanoseconds(r.time)-r.sinceNS, 0)
	if r.sinceNS += gap; gap > 0 && r.depth == 0 && !r.paused && !r.finalized {
		r.add(&lower.Call{Kind: lower.Compute, TimePS: gap * 1000})
	}
}

func (r *reader) resumeAt(ticks int64) { r.sinceNS = max(r.sinceNS, r.nanoseconds(ticks)) }

func (r *reader) translate() {
	const measurementOff = 2
	switch r.kind {
	case enter:
		r.enter(r.regions[r.id(mapRegion)])
	case contextEnter:
		r.enter(r.regions[r.contexts[r.id(mapContext)]])
	case leave:
		r.leave(r.regions[r.id(mapRegion)])
	case contextLeave:
		r.leave(r.regions[r.contexts[r.id(mapContext)]])
	case bufferFlush: // the tracer's own time
		r.computeUntilNow()
		r.resumeAt(r.correct(int64(r.fixed(8))))
	case measurement:
		r.computeUntilNow()
		r.paused, r.lossy, r.depth = r.byte() == measurementOff, true, 0
	default:
		if !communicates(r.kind) {
			return
		}
		if r.depth == 0 {
			r.computeUntilNow()
		}
		if windowDestroy <= r.kind && r.kind <= doneRemote {
			r.oneSided()
		} else {
			r.transfer()
		}
	}
}

func (r *reader) enter(call *region) {
	if call == nil {
		return
	}
	if r.depth == 0 {
		r.computeUntilNow()
		r.region, r.recorded = call, false
		r.finalized = r.finalized || call.role == finalizes
	}
	r.depth++
}

func (r *reader) leave(call *region) {
	if call == nil || r.depth == 0 {
		return
	}
	if r.depth--; r.depth > 0 {
		return
	}
	r.resumeAt(r.time)
	switch role := r.region.role; {
	case role == initializes:
		r.add(&lower.Call{Kind: lower.Begin})
	case !r.recorded && (role > exchanges || role == exchanges && r.ezTrace):
		r.add(&lower.Call{Skipped: r.region.name})
	}
	if r.waits != nil {
		r.inferWait()
	}
}

// communicator reads an id, and returns nil after a failure.
func (r *reader) communicator() *membership { return r.member(r.id(mapComm)) }

func (r *reader) member(comm uint64) *membership {
	m := r.memberships[comm]
	if m == nil {
		if m = r.membership(comm, r.rank); m == nil {
			r.failf("rank %d uses communicator %d, which neither the global definitions nor its own .def file give it", r.rank, comm)
		}
		r.memberships[comm] = m
	}
	return m
}
