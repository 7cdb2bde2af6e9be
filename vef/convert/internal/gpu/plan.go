package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// Options say what job to make of a trace.
type Options struct {
	// Ranks is the size of the job, or 0 for that of the recorded one.
	Ranks int
	// Grow has the names or the descriptions of the process groups that grow with the job, beside the default group.
	// If it is empty, the data-parallel ones are guessed.
	Grow []string
}

// A Plan is a job whose calls have been matched, and that is ready to be written.
type Plan struct {
	*job
	// Assumptions says how the job's ranks were made from the files, and Warnings what is in doubt.
	Assumptions, Warnings []string
}

// NewPlan makes a job of a trace.
func NewPlan(t *Trace, opts Options) (*Plan, error) {
	communicates := slices.ContainsFunc(t.Ranks, func(r *Rank) bool { return len(r.Ops) > 0 })
	least := 1
	if communicates {
		least = 2
	}
	world := cmp.Or(t.World, opts.Ranks, least)
	j, err := layOut(t, world, cmp.Or(opts.Ranks, world), opts.Grow)
	if err != nil {
		return nil, err
	}
	err = j.matchCollectives()
	// Where files are repeated anyway, one of them can stand for all, unless they are the stages of a pipeline.
	if m, ok := errors.AsType[mismatch](err); ok && 1 < len(t.Ranks) && len(t.Ranks) < world && j.axes == nil {
		first := *t
		first.Ranks = t.Ranks[:1]
		p, err := NewPlan(&first, opts)
		if err == nil {
			p.Warnings = append(p.Warnings, fmt.Sprintf("only rank %d is used, since the ranks' collectives do not "+
				"fit together: %s", t.Ranks[0].Number, m.fault))
		}
		return p, err
	} else if err != nil {
		return nil, err
	}
	j.matchMessages()
	p := &Plan{job: j, Assumptions: j.assumptions()}
	if !communicates && len(j.seats) > 1 {
		p.Warnings = append(p.Warnings, "the ranks have no NCCL calls, so the output has no traffic: the kernels of "+
			"other libraries do not say what they send, and count as computation")
	}
	if t.Timed {
		corrected, err := j.alignClocks()
		if err != nil {
			return nil, err
		} else if corrected > 0 {
			p.Warnings = append(p.Warnings, fmt.Sprintf("ranks whose clocks were moved, so that their common calls "+
				"end together: %d", corrected))
		}
	}
	return p, nil
}

// Size returns the number of ranks.
func (p *Plan) Size() int { return len(p.seats) }

// Recording returns the ranks' recorded times, which count from the first rank's start. A job of another size than
// the recorded one has none.
func (p *Plan) Recording() (recording vef.Recording) {
	if !p.Timed || len(p.seats) != p.world {
		return recording
	}
	for _, s := range p.seats {
		duration := s.offsetPS + s.DurationPS
		recording.Times = append(recording.Times,
			vef.RecordedTime{DurationPS: duration, InsidePS: min(s.program.waitPS, duration)})
	}
	if recording.DurationPS() == 0 { // the clock has not moved, so nothing was measured
		recording.Times = nil
	}
	return recording
}
