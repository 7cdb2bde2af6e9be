package replay

import (
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file follows the ranks through their program's regions. A mark sets no timer, and so changes no result: the
// marks within a computation are passed when that is over, and get their times by arithmetic.

// A Visit is a row of the regions table: one occurrence of a region on one rank.
type Visit struct {
	Job, Task  int
	Region     string // the names from the outermost region down, joined by slashes
	Occurrence int64  // the rank's count of its entries into the region, from 1
	Depth      int    // how many regions enclose it
	Start      unit.Time
	End        unit.Time // -1 if the run ended first
	// Compute is the part of the visit that the rank computed, in inner regions too. It waited for the rest.
	Compute unit.Time
}

// A place is one occurrence of a region. It never changes, so messages may point to it from any thread.
type place struct {
	region     string
	occurrence int64
}

// columns returns what the tables show for a place, which is nil outside all regions.
func (p *place) columns() (region string, occurrence int64) {
	if p == nil {
		return "", none
	}
	return p.region, p.occurrence
}

// An openVisit is a region that a rank has entered and not left.
type openVisit struct {
	*place
	start         unit.Time
	computeBefore unit.Time // the rank's total computation at the start
}

// A pendingVisit is a row that waits for the next flush. The rows go by when they were made, which may be later than
// their end, and a rank's rows of one moment by their number.
type pendingVisit struct {
	Visit
	made   unit.Time
	number int
}

// passMarks passes the step's marks that precede its next MPI call, or its record. The rank has computed from the given
// time until now, and s.compute includes that. If it has not, the marks all lie at the present moment.
func (s *stepper) passMarks(from unit.Time) {
	if s.mark < len(s.step.Marks) {
		s.passMarksUntil(from, s.net.Now(), unit.MaxTime)
	}
}

// passMarksUntil is passMarks at the time now, and leaves the marks that are due after the limit.
func (s *stepper) passMarksUntil(from, now, limit unit.Time) {
	for ; s.mark < len(s.step.Marks); s.mark++ {
		mark := &s.step.Marks[s.mark]
		due := s.origin + s.scaled(mark.OffsetPS)
		if mark.AfterEvents > s.event || due > limit {
			return
		}
		at := min(max(due, from), now)
		compute := s.compute - (now - at)
		if mark.Enter {
			s.place = &place{s.job.trace.Regions()[mark.Region].Path, mark.Occurrence}
			s.visits = append(s.visits, openVisit{s.place, at, compute})
		} else {
			s.leaveRegion(at, compute, now)
		}
	}
}

// leaveRegion ends the rank's innermost visit at a time when it had computed so much in all. The end is none if the run
// ended first.
func (s *stepper) leaveRegion(end, compute, now unit.Time) {
	depth := len(s.visits) - 1
	if v := &s.visits[depth]; s.job.replay.opts.Visits != nil {
		s.thread.visits = append(s.thread.visits, pendingVisit{made: now, number: len(s.thread.visits), Visit: Visit{
			Job: s.job.index, Task: s.index, Region: v.region, Occurrence: v.occurrence, Depth: depth,
			Start: v.start, End: end, Compute: compute - v.computeBefore,
		}})
	}
	s.visits, s.place = s.visits[:depth], nil
	if depth > 0 {
		s.place = s.visits[depth-1].place
	}
}

// leaveAllRegions ends the visits that are open after the rank's last record.
func (s *stepper) leaveAllRegions() {
	for now := s.net.Now(); len(s.visits) > 0; {
		s.leaveRegion(now, s.compute, now)
	}
}

// abandonRegions makes the rows of the rank's visits that the end of the run has cut short. It works on a copy of the
// stepper, whose totals the tasks table still needs.
func (t *task) abandonRegions(end unit.Time) {
	s := t.main
	if s.state == computing {
		s.compute += end - s.since
		s.passMarksUntil(s.since, end, end)
	}
	for len(s.visits) > 0 {
		s.leaveRegion(none, s.compute, end)
	}
}

// emitVisits hands over the rows of the regions table that have been gathered.
func (r *Replay) emitVisits() error {
	return emit(&r.sorter, &r.threads[0].visits, visitOrder, func(pending []pendingVisit) error {
		r.visitRows = r.visitRows[:0]
		for i := range pending {
			r.visitRows = append(r.visitRows, pending[i].Visit)
		}
		return r.opts.Visits(r.visitRows)
	})
}
