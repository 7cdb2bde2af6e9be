package library

import (
	"context"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// A Plan says which of a trace's sends wait for their receivers. It holds back none that the program
// cannot do without: those are buffered, which makes them eager.
//
// Whether a program deadlocks does not depend on any time, since its trace fixes which message each
// receive gets. So a dry run without a clock finds those sends before the replay, and they are eager
// from the moment of their issue. A Plan does not change once made.
type Plan struct {
	// BufferedSends and BufferedCollectives count what would have waited, and FirstBufferedLine is
	// the first line of the trace that has any of them, or 0.
	BufferedSends, BufferedCollectives int64
	FirstBufferedLine                  int64

	rendezvous idset.Set // by message
	buffered   idset.Set // by collective
}

// NewPlan makes the plan for a trace under a library.
func NewPlan(ctx context.Context, l *Library, trace *vef.Trace) (*Plan, error) {
	plan := &Plan{}
	// The sends of any other than an MPI trace wait for nobody, so only its collectives can deadlock.
	// Those of generated bare flows do not, and their agents may have millions of chains.
	mayDeadlock := trace.Header().Collectives > 0 && (!l.IsBare() || !trace.Annotated())
	if trace.Library() != vef.MPI && !mayDeadlock {
		return plan, nil
	}
	return plan, newDryRun(plan, l, trace).run(ctx)
}

// IsRendezvous reports whether a message between two ranks of an MPI trace waits for its receive to be posted.
func (p *Plan) IsRendezvous(id int64) bool { return p.rendezvous.Has(id) }

// IsBuffered reports whether some rank must leave a rooted collective before others enter it. The
// collective's messages must then be eager, and go straight between the root and each rank.
func (p *Plan) IsBuffered(collective int64) bool { return p.buffered.Has(collective) }

func (p *Plan) noteBuffered(line int64) {
	if p.FirstBufferedLine == 0 || line < p.FirstBufferedLine {
		p.FirstBufferedLine = line
	}
}
