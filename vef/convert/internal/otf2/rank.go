package otf2

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/rma"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

// A reader turns one rank's events into calls.
type reader struct {
	*archive
	*thread           // whose event it is
	running []*thread // those that have events left
	findings
	out   *callspool.Spool
	rank  int
	fault error // in the current event

	start   int64 // ticks
	sinceNS int64 // the time up to which the rank is accounted for
	// durationNS is the rank's time up to sinceNS. It runs from the end of MPI_Init to the start of MPI_Finalize,
	// without pauses and buffer flushes.
	durationNS int64
	// paused is set while time is not computation, and lossy once some events may be missing.
	paused, finalized, lossy bool
	openRegions              int64 // the program's own that the main thread has entered and not left

	memberships     map[uint64]*membership
	requests        map[uint64]request // by the trace's id
	started         int64              // the number of the latest request
	persistent      persistence
	logsLargeCounts bool // some call of a _c form has had an event

	waits      *waitinfer.Waits // if they have to be inferred
	matched    *waitinfer.Waits // for the requests of MPI_Imrecv, while there are some
	unreceived int              // messages that MPI_Mprobe has matched

	duplicateGrids map[uint64]grid // by communicator

	origin rma.Origin
	open   map[uint64]*window
}

func (a *archive) readRank(rank int, out *callspool.Spool) (findings, error) {
	threads, err := a.openThreads(rank)
	for _, t := range threads {
		defer t.file.Close()
	}
	if err != nil || len(threads) == 0 {
		return findings{}, err
	}
	r := &reader{
		archive: a, running: threads, out: out, rank: rank, start: threads[0].time, lossy: a.ezTrace,
		memberships: map[uint64]*membership{}, requests: map[uint64]request{}, open: map[uint64]*window{},
		duplicateGrids: map[uint64]grid{}, findings: findings{evidence: map[evidenceKey]*inPlaceEvidence{}},
	}
	r.origin.Emit = r.add
	if a.ezTrace {
		r.waits, r.started = waitinfer.New(out, rank), 1<<34 // above the numbers that waits gives out
	}
	if len(threads) > 1 {
		r.caveats[threadedRanks]++
	}
	for len(r.running) > 0 {
		earliest := r.running[0]
		for _, t := range r.running[1:] {
			if t.time < earliest.time {
				earliest = t
			}
		}
		if earliest != r.thread {
			r.thread = earliest
			out.FromBinary(r.path)
		}
		out.Position = r.offset
		r.translate()
		if r.fault != nil && !r.bad {
			return findings{}, r.fault
		}
		if more, err := r.advance(); err != nil {
			return findings{}, err
		} else if !more {
			r.running = slices.DeleteFunc(r.running, func(t *thread) bool { return t == r.thread })
		}
	}
	r.computeUntilNow()
	if r.fault != nil {
		return findings{}, r.fault
	}
	a.durationsPS[rank] = r.durationNS * 1000
	if r.caveats[pauses] > 0 && !r.paused {
		r.caveats[lostExits] += r.openRegions
	}
	for _, q := range r.requests {
		switch {
		case q.collective != nil:
			r.out.Fill(q.slot, &lower.Call{Skipped: q.collective.call.name + " that never completes"})
		case q.slot != 0:
			r.caveats[unfinishedReceives]++
		}
	}
	return r.findings, nil
}

func (r *reader) add(c *lower.Call) { r.out.Add(r.rank, c) }

func (r *reader) failf(format string, args ...any) {
	r.fault = cmp.Or(r.fault, r.errorf(format, args...))
}

// maxNS is 26 days, about the longest time that VEF holds.
const maxNS = 1 << 51

// nanoseconds returns a time since the rank's first event. It saturates at maxNS.
func (r *reader) nanoseconds(ticks int64) int64 {
	return int64(max(min(float64(ticks-r.start)*1e9/float64(r.ticksPerSecond)+0.5, maxNS), -maxNS))
}

// passTime moves on to the current event, and returns how much of the rank's duration lies before that.
func (r *reader) passTime() (ns int64) {
	now := r.nanoseconds(r.time)
	if now == maxNS {
		r.failf("an event is over 26 days after its rank's first, which VEF cannot hold")
	}
	gap := max(now-r.sinceNS, 0)
	r.sinceNS += gap
	if r.paused || r.finalized {
		return 0
	}
	r.durationNS += gap
	return gap
}

func (r *reader) computeUntilNow() {
	if gap := r.passTime(); gap > 0 && r.depth == 0 {
		r.add(&lower.Call{Kind: lower.Compute, TimePS: gap * 1000})
	}
}

func (r *reader) translate() {
	const measurementOff = 2
	switch r.kind {
	case enter, contextEnter:
		r.enter(r.regionOf(r.thread))
	case leave, contextLeave:
		r.leave(r.regionOf(r.thread))
	case bufferFlush: // the tracer's own time
		r.computeUntilNow()
		r.sinceNS = max(r.sinceNS, r.nanoseconds(r.correct(int64(r.fixed(8)))))
	case measurement:
		r.computeUntilNow()
		r.paused, r.lossy, r.depth, r.region = r.byte() == measurementOff, true, 0, noRegion
		if r.paused {
			r.caveats[pauses]++
		}
	case commCreate:
		r.createComm()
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
			r.called = true
			r.transfer()
		}
	}
}

// communicator reads a communicator's id and returns the rank's membership, or nil after a failure.
func (r *reader) communicator() *membership { return r.member(r.id(mapComm)) }

func (r *reader) member(comm uint64) *membership {
	m := r.memberships[comm]
	if m == nil {
		m = r.membership(comm, r.rank)
		if m == nil {
			r.failf("rank %d uses communicator %d, which neither the global definitions nor its own .def file give it",
				r.rank, comm)
		}
		r.memberships[comm] = m
	}
	return m
}
