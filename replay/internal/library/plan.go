package library

import (
	"context"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// A Plan says which of a trace's sends go by rendezvous. A program may rely on buffering, as when two ranks both send
// before they receive, and a rendezvous would then deadlock it. The Plan buffers such sends: they are eager.
//
// Whether a program deadlocks does not depend on timing, because its trace fixes which message each receive gets. A
// dry run without a clock can therefore find those sends before the replay. A Plan does not change once it is made, so
// all threads may share it. The zero Plan has no rendezvous.
type Plan struct {
	// BufferedSends and BufferedCollectives count the sends and collectives that were buffered.
	BufferedSends, BufferedCollectives int64
	// FirstBufferedLine is the first line of the trace that has a buffered send or collective, or 0.
	FirstBufferedLine int64

	rendezvous idset.Set // the ids of the messages that go by rendezvous
	buffered   idset.Set // the ids of the buffered collectives
}

// NewPlan makes the plan for a trace under a library. It returns an error if the trace cannot be read or ctx is
// cancelled. A trace that deadlocks even with buffering is no error here: the replay reports it.
func NewPlan(ctx context.Context, l *Library, trace *vef.Trace) (*Plan, error) {
	plan := &Plan{}
	// Only the sends of an MPI trace wait for their receivers, so in any other trace only collectives can need
	// buffering. Those of generated bare flows never do, and skipping them matters: their agents may have millions of
	// chains.
	mayDeadlock := trace.Header().Collectives > 0 && (!l.IsBare() || !trace.Annotated())
	if trace.Library() != vef.MPI && !mayDeadlock {
		return plan, nil
	}
	return plan, newDryRun(plan, l, trace).run(ctx)
}

// IsRendezvous reports whether a message between two ranks of an MPI trace waits for its receive to be posted.
func (p *Plan) IsRendezvous(id int64) bool { return p.rendezvous.Has(id) }

// IsBuffered reports whether some rank must leave a rooted collective before other ranks enter it. The collective's
// messages must then be eager, and go straight between the root and each rank.
func (p *Plan) IsBuffered(collective int64) bool { return p.buffered.Has(collective) }

// noteBuffered keeps FirstBufferedLine up to date when a record on the given line is buffered.
func (p *Plan) noteBuffered(line int64) {
	if p.FirstBufferedLine == 0 || line < p.FirstBufferedLine {
		p.FirstBufferedLine = line
	}
}
