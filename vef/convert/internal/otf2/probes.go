package otf2

import (
	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

// Probes and matched receives leave only their names, so their messages are inferred.

// holdProbe takes MPI_Probe to have found the message of the thread's next call, if that is a receive.
// Otherwise it stays skipped.
func (r *reader) holdProbe() {
	r.probe = r.out.Reserve(r.rank)
	r.out.Fill(r.probe, &lower.Call{Skipped: r.region.name})
}

// fillProbe gives a probe, if there is one, the envelope of its receive.
func (r *reader) fillProbe(probe callspool.Slot, receive *lower.Call) {
	if probe != 0 {
		r.out.Fill(probe, &lower.Call{Kind: lower.Probe, Comm: receive.Comm, Peer: receive.Peer, Tag: receive.Tag})
	}
}

// match waits, as MPI_Mprobe does, until there is a message.
func (r *reader) match() {
	r.add(&lower.Call{Kind: lower.Probe, Peer: lower.Any, Tag: lower.Any})
	r.unreceived++
}

// receiveMatched takes a message that no logged receive needs.
func (r *reader) receiveMatched() {
	c := lower.Call{Kind: lower.Post, Peer: lower.Any, Tag: lower.Any}
	r.caveats[matchedReceives]++
	if !r.region.returnsRequest {
		r.unreceived = max(r.unreceived-1, 0)
		r.finish(&c, request{})
		return
	}
	if r.unreceived == 0 { // so MPI_Improbe has found it by now
		r.match()
	}
	r.unreceived--
	if r.waits != nil {
		r.waits.Start(waitinfer.Key{}, &c)
		return
	}
	if r.matched == nil {
		r.matched = waitinfer.New(r.out, r.rank)
	}
	r.matched.Start(waitinfer.Key{}, &c)
}

// inferMatchedWait ends the requests of MPI_Imrecv at a wait for all, or at the waits and tests that complete
// nothing else. Their messages are sent already, so a wait that comes too early cannot deadlock.
func (r *reader) inferMatchedWait() {
	switch role := r.region.role; {
	case role == waitsAll:
		r.matched.WaitAll(0)
	case role == polls && !r.recorded:
		r.matched.Poll()
		return // the series may go on
	case role == waitsOne && !r.recorded && r.matched.Open() > 0:
		r.matched.WaitAny(1)
	}
	if r.matched.Open() == 0 {
		r.matched = nil
	}
}
