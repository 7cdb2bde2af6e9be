package otf2

import (
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// noRegion stands in for the MPI call of an event that lies in no region, as when measurement was switched on during
// the call.
var noRegion = &region{name: "MPI calls without a region", role: blockingCollective}

func (r *reader) enter(call *region) {
	if call == nil {
		return
	}
	if call.role == own {
		r.mark(lower.Enter, call.name)
		return
	}
	if r.depth == 0 {
		r.computeUntilNow()
		r.region, r.recorded, r.called = call, false, true
		r.finalized = r.finalized || call.role == finalizes
	}
	r.depth++
}

func (r *reader) leave(call *region) {
	if call != nil && call.role == own {
		r.mark(lower.Leave, call.name)
		return
	}
	if call == nil || r.depth == 0 {
		return
	}
	r.depth--
	if r.depth > 0 {
		return
	}
	r.passTime()
	if r.region.role.isLocal() {
		r.endLocalCall()
	} else {
		r.endCall()
	}
	r.region = noRegion
}

func (r *reader) endLocalCall() {
	switch r.region.role {
	case initializes:
		r.durationNS = 0
		r.add(&lower.Call{Kind: lower.Begin})
	case definesSend:
		r.persistent.defineSend(r.region.mode)
	case frees:
		r.freeLastSend()
	}
}

func (r *reader) endCall() {
	r.probe, r.exchange = 0, 0
	r.justSent = r.justSent && r.region.role == transfers && r.region.returnsRequest
	if !r.recorded {
		r.endEmptyCall()
	} else if r.region.largeCount {
		r.logsLargeCounts = true
	}
	if r.waits != nil {
		r.inferWait()
	} else if r.matched != nil {
		r.inferMatchedWait()
	}
}

// endEmptyCall handles an MPI call whose region holds no event, so that only its name is known.
func (r *reader) endEmptyCall() {
	switch r.region.role {
	case waitsOne, waitsAll, polls: // whose requests are counted where they start
	case probes:
		r.holdProbe()
	case matches:
		r.match()
	case receivesMatched:
		r.receiveMatched()
	case definesOpaque:
		r.persistent.opaque = true
		r.persistent.neighborhood = r.persistent.neighborhood || r.region.neighborhood
		r.skipCall()
	default:
		if !r.hadNullPeer() {
			r.skipCall()
		}
	}
}

// hadNullPeer reports whether the current call, which has no event, must have had MPI_PROC_NULL as its peer. That
// holds if the tracer is known to log an event for any other peer.
func (r *reader) hadNullPeer() bool {
	if r.ezTrace || r.region.largeCount && !r.logsLargeCounts {
		return false
	}
	switch r.region.role {
	case transfers, exchanges:
		return r.scoreP
	case starts:
		return r.scoreP && !r.persistent.opaque
	case accesses:
		return len(r.open) > 0 // the epoch that an access needs was logged
	}
	return false
}

func (r *reader) skipCall() {
	r.lostSends = r.lostSends || r.region.role == starts || strings.Contains(r.region.call, "send")
	r.add(&lower.Call{Skipped: r.region.name})
}
