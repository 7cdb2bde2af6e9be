package otf2

import (
	"math/bits"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

// EZTrace 2.0 logs that a receive is posted, but seldom from whom, or which call completed it, and what it does say
// can belong to another request. So such a receive is taken to be from any rank. [waitinfer] picks the wait that
// completes it, and does the same for non-blocking sends.

// The regions that EZTrace itself puts around each thread, and around the end of its recording.
const ezTraceThread, ezTraceEnd = "Working", "EZTrace finalize"

// A receiveCount compares a rank's non-blocking receives with the messages left for them.
type receiveCount struct {
	posted, available int64
	seen              uint64 // of the posted, while they are read
}

// countReceives makes a pass over all ranks, and sets a.receives unless every
// receive is recorded in full.
func (a *archive) countReceives() error {
	counts := make([]receiveCount, len(a.threads))
	var unfinished, nullSends int64
	for rank, locations := range a.threads {
		r := &reader{archive: a, rank: rank, memberships: map[uint64]*membership{}}
		for _, location := range locations {
			err := a.scan(location, func(t *thread) bool {
				var c lower.Call
				r.thread = t
				switch {
				case t.kind == enter:
					a.noteCall(a.regionOf(t))
				case t.kind == irecvRequest:
					counts[rank].posted++
					unfinished++
				case t.kind != send && t.kind != isend && t.kind != recv && t.kind != irecv:
				case !r.envelope(&c):
					nullSends++
				case t.kind == recv:
					counts[rank].available--
				case t.kind != irecv:
					counts[c.Peer].available++
				case c.Peer != rank: // which marks a false one
					unfinished--
				}
				return true
			})
			if err != nil {
				return err
			}
		}
	}
	for i := range counts {
		if c := &counts[i]; nullSends == 0 && !a.usesCancel || c.available > c.posted {
			c.available = c.posted
		}
	}
	if unfinished > 0 {
		a.receives = counts
	}
	return nil
}

// noteCall takes in a region that some rank enters, or nil.
func (a *archive) noteCall(r *region) {
	if r != nil {
		a.usesCancel = a.usesCancel || r.call == "cancel"
		a.usesTopology = a.usesTopology || r.call == "cart_create" || strings.Contains(r.call, "graph_create")
	}
}

// hasPeer reports whether the rank's next non-blocking receive gets a message. If the rank posts more receives than
// it is sent messages, those from MPI_PROC_NULL are taken to be spread evenly, as they are at the edge of a grid.
// Otherwise each would take a message of the next step.
func (c *receiveCount) hasPeer() bool {
	due := func(seen uint64) uint64 {
		hi, lo := bits.Mul64(min(seen, uint64(c.posted)), uint64(max(c.available, 0)))
		quotient, _ := bits.Div64(hi, lo, uint64(max(c.posted, 1)))
		return quotient
	}
	c.seen++
	return due(c.seen) > due(c.seen-1)
}

func (r *reader) inferReceive() {
	if !r.receives[r.rank].hasPeer() {
		r.caveats[nullReceives]++
		r.waits.StartNull()
		return
	}
	r.caveats[inferredReceives]++
	c := lower.Call{Kind: lower.Post, Peer: lower.Any, Tag: lower.Any}
	r.fillProbe(r.probe, &c)
	r.waits.Start(waitinfer.Key{}, &c)
}

// inferWait is called as a rank leaves a call.
func (r *reader) inferWait() {
	switch role := r.region.role; {
	case role == waitsOne:
		if r.receives != nil || !r.recorded { // else it has said which receive it was for
			before := r.waits.GuessedSends()
			r.waits.WaitOne()
			r.caveats[guessedSends] += r.waits.GuessedSends() - before
		}
	case role == waitsAll:
		r.waits.WaitAll(0)
	case role == polls:
		r.waits.Poll()
	case r.region.returnsRequest && !r.recorded && role != receivesMatched:
		r.waits.StartNull()
	}
}

// unloggedCalls are those that EZTrace 2.0 does not intercept, so that they leave not even a region.
const unloggedCalls = "Alltoallw, Reduce_scatter_block, Exscan, neighbourhood collectives, " +
	"Mrecv, MPI-IO and most one-sided calls"

// warnOfUnloggedCalls warns about unloggedCalls. Every EZTrace archive gets the warning, since nothing in one shows
// that the program has no such calls.
func (a *archive) warnOfUnloggedCalls() {
	hint := "if the program has any"
	if a.usesTopology {
		hint = "this program makes a topology, so it may have neighbourhood collectives; if it has any of these"
	}
	a.in.Warnf("EZTrace logs nothing for %s: %s, their traffic is missing and their time is computation, "+
		"so record it with Score-P", unloggedCalls, hint)
}
