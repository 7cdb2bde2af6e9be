package cut

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A boundary is a collective that the selection names, and what the trace has of it.
type boundary struct {
	id int64
	anchors
	op    vef.Op
	ranks int   // how many take part, themselves or through their agents
	line  int64 // rank 0's
	// The ids of the nearest global collectives with a lower and a higher number, or unbounded.
	lower, higher int64
	inChain       int // the strand whose previous step was this collective, if that is a chain; else 0
}

// anchorCollectives returns the points at which the members of the selection's two collectives leave them.
func (p *part) anchorCollectives(s *Selection) (start, end anchors, err error) {
	var bounds [2]boundary
	for i, id := range []int64{s.first, s.last} {
		bounds[i] = boundary{id: id, anchors: newAnchors(), lower: unbounded, higher: unbounded}
	}
	ranks := p.ranksByCommunicator()
	err = p.eachStep(func(strand int, index int64, step *vef.Step) {
		for i := range bounds {
			bounds[i].followHandOff(&p.source, strand, index, step)
			if step.Collective {
				bounds[i].note(&p.source, strand, index, step, ranks[step.Comm])
			}
		}
	})
	if err != nil {
		return start, end, err
	}
	for i, everywhere := range []point{{}, never} {
		if bounds[i].id == unbounded {
			bounds[i].everywhere = &everywhere
		} else if bounds[i].ranks < p.trace.Ranks() {
			return start, end, bounds[i].refuse(p.trace)
		}
	}
	if s.first != unbounded && s.last != unbounded && bounds[1].line < bounds[0].line {
		return start, end, fmt.Errorf("the collective G%d comes before G%d: give --between G%[1]d,G%[2]d",
			s.last, s.first)
	}
	p.counts.Part = fmt.Sprintf("from %s to %s", describeBound(s.first, "the start"), describeBound(s.last, "the end"))
	return bounds[0].anchors, bounds[1].anchors, nil
}

func describeBound(id int64, otherwise string) string {
	if id == unbounded {
		return otherwise
	}
	return fmt.Sprintf("the end of G%d", id)
}

// ranksByCommunicator returns how many ranks have a task, their own or an agent, in each communicator.
func (s *source) ranksByCommunicator() map[int]int {
	ranks := map[int]int{}
	for comm, tasks := range s.trace.Header().Communicators {
		owners := make([]int, len(tasks))
		for i, task := range tasks {
			owners[i] = s.trace.Owner(task)
		}
		slices.Sort(owners)
		ranks[comm] = len(slices.Compact(owners))
	}
	return ranks
}

// note takes in a line of any collective, in which the given number of ranks take part.
func (b *boundary) note(s *source, strand int, index int64, step *vef.Step, ranks int) {
	switch {
	case step.ID == b.id:
		b.op, b.ranks, b.points[strand] = step.Op, ranks, point{step: index + 1}
		if s.trace.Owner(step.Task) == 0 {
			b.line = step.Line
		}
		if strand >= s.trace.Ranks() {
			b.inChain = strand
		}
	case ranks < s.trace.Ranks():
	case step.ID < b.id:
		b.lower = max(b.lower, step.ID)
	case b.higher == unbounded || step.ID < b.higher:
		b.higher = step.ID
	}
}

// followHandOff moves a chain's point past the hand-off with which it reports the end of the collective, if that is
// the given step. The wait for a non-blocking collective then lies in the same part as the collective.
func (b *boundary) followHandOff(s *source, strand int, index int64, step *vef.Step) {
	if b.inChain > 0 && b.inChain == strand && step.Dep == vef.AfterCollective && step.TimePS == 0 &&
		s.staysOnHost(&step.Record) {
		b.points[strand], b.handOffs[step.ID] = point{step: index + 1}, true
	}
	b.inChain = 0
}

// refuse returns the error for a collective that is missing or not global.
func (b *boundary) refuse(trace *vef.Trace) error {
	var nearest []string
	for _, id := range []int64{b.lower, b.higher} {
		if id != unbounded {
			nearest = append(nearest, fmt.Sprintf("G%d", id))
		}
	}
	remedy := "use one of the nearest global ones, " + strings.Join(nearest, " or ")
	switch {
	case len(nearest) == 1:
		remedy = "use the nearest global one, " + nearest[0]
	case len(nearest) > 0:
	case len(trace.Regions()) > 0:
		remedy = "none has all ranks, so cut with --region"
	case trace.Header().Collectives == 0:
		return errors.New("there are no collectives to cut between: " +
			"for a list of flows, use --from and --until when you convert it")
	default:
		remedy = "none has all ranks, so the trace cannot be cut between collectives"
	}
	if b.ranks == 0 {
		return fmt.Errorf("there is no collective G%d: %s", b.id, remedy)
	}
	return fmt.Errorf("the %v G%d is not global, since it has %d of the %s: %s",
		b.op, b.id, b.ranks, wording.Count(trace.Ranks(), "rank", "ranks"), remedy)
}
