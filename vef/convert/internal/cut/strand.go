package cut

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/vefkit/vefkit/vef"
)

// A source is the trace that is cut, as a list of strands. The ranks come first, so a rank's strand has its number.
type source struct {
	ctx     context.Context
	trace   *vef.Trace
	strands []strand
}

// A strand is a sequence of steps: a rank's program, or a chain of an agent.
type strand struct {
	task int
	// A chain has a number within its agent, and the place of its first step.
	chain int64
	first vef.Bookmark
}

func newSource(ctx context.Context, trace *vef.Trace) source {
	s := source{ctx: ctx, trace: trace}
	for task := range trace.Header().Tasks {
		if task < trace.Ranks() {
			s.strands = append(s.strands, strand{task: task})
			continue
		}
		_, starts := trace.Chains(task)
		for chain, first := range starts {
			s.strands = append(s.strands, strand{task, int64(chain), first})
		}
	}
	return s
}

// staysOnHost reports whether a record is a marker or a hand-off, which sends nothing.
func (s *source) staysOnHost(r *vef.Record) bool {
	return !r.Collective && r.Bytes == 0 && s.trace.Owner(r.Dst) == s.trace.Owner(r.Task)
}

// eachStep visits all steps, one strand after another. index counts a strand's steps from 0.
func (s *source) eachStep(visit func(strand int, index int64, step *vef.Step)) error {
	r := s.newReader()
	for strand := range s.strands {
		for step := r.current(strand); step != nil; step = r.current(strand) {
			visit(strand, r.index(strand), step)
			r.advance(strand)
		}
	}
	return r.err
}

// A reader has a place in every strand. The first failure sticks, and ends all strands.
type reader struct {
	*source
	places   []place
	programs []*program    // by rank; nil before its first step and after its last
	chains   []*vef.Chains // by agent
	// There may be millions of chains, so they share one step, which is that at the bookmark chainAt.
	chainStep vef.Step
	chainAt   vef.Bookmark
	reads     int
	err       error
}

// A place is how far a strand has been read.
type place struct {
	index    int64
	at, next vef.Bookmark // in a chain
	ended    bool         // of a rank
}

type program struct {
	*vef.Program
	step    vef.Step
	hasStep bool
}

func (s *source) newReader() *reader {
	ranks := s.trace.Ranks()
	r := &reader{source: s, places: make([]place, len(s.strands)), programs: make([]*program, ranks)}
	for agent := ranks; agent < s.trace.Header().Tasks; agent++ {
		chains, _ := s.trace.Chains(agent)
		r.chains = append(r.chains, chains)
	}
	for i, strand := range s.strands {
		r.places[i].at = strand.first
	}
	return r
}

// index returns how many of a strand's steps come before its current one.
func (r *reader) index(strand int) int64 { return r.places[strand].index }

// current returns a strand's step, or nil at its end. The step is valid until the next call.
func (r *reader) current(strand int) *vef.Step {
	const readsPerPoll = 1 << 14
	r.reads++
	if r.reads%readsPerPoll == 0 {
		r.err = cmp.Or(r.err, r.ctx.Err())
	}
	switch p := &r.places[strand]; {
	case r.err != nil:
		return nil
	case strand < len(r.programs):
		return r.currentOfRank(strand)
	case p.at == 0:
		return nil
	case p.at != r.chainAt:
		p.next, r.err = r.chains[r.strands[strand].task-len(r.programs)].Read(p.at, &r.chainStep)
		r.chainAt = p.at
		if r.err != nil {
			return nil
		}
	}
	return &r.chainStep
}

func (r *reader) currentOfRank(rank int) *vef.Step {
	if r.places[rank].ended {
		return nil
	}
	if r.programs[rank] == nil {
		r.programs[rank] = &program{Program: r.trace.Program(rank)}
	}
	p := r.programs[rank]
	if p.hasStep {
		return &p.step
	}
	if err := p.Next(&p.step); err != nil {
		if !errors.Is(err, io.EOF) {
			r.err = err
		}
		r.places[rank].ended, r.programs[rank] = true, nil
		return nil
	}
	p.hasStep = true
	return &p.step
}

// advance moves a strand past the step that current has returned.
func (r *reader) advance(strand int) {
	p := &r.places[strand]
	p.index++
	p.at = p.next
	if strand < len(r.programs) {
		r.programs[strand].hasStep = false
	}
}

// A recordKey identifies a record within a strand. Messages and collectives are numbered separately.
type recordKey struct {
	collective bool
	id         int64
}

func keyOf(s *vef.Step) recordKey { return recordKey{s.Collective, s.ID} }

// dependencyOf returns the record that an AfterSend or AfterCollective dependency names.
func dependencyOf(s *vef.Step) recordKey { return recordKey{s.Dep == vef.AfterCollective, s.DepID} }

// A point is a moment in a strand. It lies within a step, and before that step's record.
type point struct {
	step int64
	// The point follows so much of the step: its dependency if afterDependency is set, offsetPS of its time, and its
	// first events and marks.
	afterDependency bool
	offsetPS        int64
	events, marks   int
}

// never is the point after all steps.
var never = point{step: math.MaxInt64}

// precedes reports whether p lies before another point of its strand.
func (p *point) precedes(other *point) bool {
	return cmp.Or(cmp.Compare(p.step, other.step), cmp.Compare(p.offsetPS, other.offsetPS), p.marks-other.marks) < 0
}

// A side says where something lies relative to the part.
type side uint8

const (
	before side = iota
	inside
	after
)

// sideOf places something in the step with the given index. precedes says whether it comes before a point that lies in
// the same step.
func (p *part) sideOf(strand int, index int64, precedes func(*point) bool) side {
	switch start, end := &p.start.points[strand], &p.end.points[strand]; {
	case index < start.step, index == start.step && precedes(start):
		return before
	case index < end.step, index == end.step && precedes(end):
		return inside
	}
	return after
}

// sideOfRecord places a step's record.
func (p *part) sideOfRecord(strand int, index int64) side {
	return p.sideOf(strand, index, func(*point) bool { return false })
}
