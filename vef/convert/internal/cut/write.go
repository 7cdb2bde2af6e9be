package cut

import (
	"cmp"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A copier writes a part. Each step of the source becomes at most one record, which keeps its id.
type copier struct {
	*part
	out    *vef.Writer
	copies []strandCopy // by strand
	nextID int64        // for the markers that have no message to take their id from

	communicators map[int]int // the output's number for each of the source's
	alltoallvs    map[int64]*alltoallv
	hasWaits      bool  // as [vef.Trace.HasWaits], of the output
	err           error // the first failure to write
}

// A strandCopy is the state of one strand.
type strandCopy struct {
	previous recordKey         // the source's record before the current step
	written  recordKey         // the last record written
	started  bool              // there is one
	open     []vef.Mark        // until the start: the entries into the regions that the rank is in, outermost first
	entries  lower.RankEntries // those that have been written
	// markers holds the ids of the markers that stand for collectives which are left out, if later steps recall those.
	markers map[recordKey]int64
}

// write writes the records in the order of the source's lines. That order decides ties between an agent's chains, and
// is the one in which an agent works without annotations.
func (p *part) write(out *vef.Writer) error {
	c := &copier{
		part: p, out: out, copies: make([]strandCopy, len(p.strands)), nextID: p.trace.UnusedID(),
		communicators: map[int]int{}, alltoallvs: map[int64]*alltoallv{},
	}
	c.copyCommunicators()
	var lines clockheap.Heap[int] // the strands, by the line of their next step
	r := p.newReader()
	queue := func(strand int) {
		if step := r.current(strand); step != nil {
			lines.Push(step.Line, 0, strand)
		}
	}
	for strand := range p.strands {
		queue(strand)
	}
	for len(lines) > 0 && c.err == nil {
		strand := lines.Pop()
		step := r.current(strand)
		if step == nil { // reading has failed
			break
		}
		c.copyStep(strand, r.index(strand), step)
		c.copies[strand].previous = keyOf(step)
		r.advance(strand)
		queue(strand)
	}
	c.keepWaiting()
	return cmp.Or(r.err, c.err, c.labelNewMarkers())
}

func (c *copier) fail(err error) { c.err = cmp.Or(c.err, err) }

// copyStep writes what the part keeps of a step. If that is not its record, a marker carries the rest.
func (c *copier) copyStep(strand int, index int64, step *vef.Step) {
	side, keeps := c.sideOfRecord(strand, index), c.keeps(step)
	c.count(step, side)
	waits := step.Dep == vef.AfterReceive && c.messages.Has(step.DepID)
	start := &c.start.points[strand]
	if index == start.step && !start.afterDependency && waits && c.reenter(strand) {
		// Marks come after their record's dependency, but this wait lies within the regions.
		c.put(strand, c.afterWritten(strand, c.newMarker(step.Task)))
	}
	record, skippedPS := c.retime(strand, index, step)
	if waits {
		record.Dep, record.DepID, record.Probe = vef.AfterReceive, step.DepID, step.Probe
	}
	hasCalls := c.copyCalls(strand, index, step, skippedPS, record.TimePS)
	switch {
	case keeps && step.Collective:
		c.convertCollective(&record, step)
	case keeps:
	case side != inside && !waits && !hasCalls && record.TimePS == 0:
		return
	default:
		record = c.markerFor(strand, step, &record)
	}
	c.put(strand, record)
}

// retime returns a step's record with the time that lies in the part, and with a dependency on its own strand or on the
// part's start. It also returns how much of the step's time has gone by when the record's begins to count.
func (c *copier) retime(strand int, index int64, step *vef.Step) (record vef.Record, skippedPS int64) {
	start, end, state := &c.start.points[strand], &c.end.points[strand], &c.copies[strand]
	record = c.afterWritten(strand, step.Record)
	key := dependencyOf(step)
	past, isBefore := c.start.recalls[strand][key]
	marker, isReplaced := state.markers[key]
	switch {
	case index < start.step, index > end.step, *start == *end:
		record.TimePS = 0
		return record, 0
	case index == start.step:
		skippedPS = c.start.elapsedPS[strand]
	case step.Dep == vef.AtTime:
		record.Dep, skippedPS = vef.AtTime, c.start.clocksPS[strand]
	case step.Dep == vef.AfterReceive, key == state.previous:
	case isBefore:
		record.Dep, skippedPS = vef.AtTime, c.start.clocksPS[strand]-past.clockPS
	case isReplaced:
		record.Dep, record.DepID = vef.AfterSend, marker
	default:
		record.Dep, record.DepID = step.Dep, step.DepID
	}
	if index == end.step {
		record.TimePS = end.offsetPS
		if c.end.byClock[strand] && step.Dep == vef.AtTime && len(step.Marks) == 0 {
			record.TimePS = 0 // an open loop only idles until its next message
		}
	}
	record.TimePS = max(record.TimePS-skippedPS, 0)
	return record, skippedPS
}

// afterWritten returns r with a dependency on the last record written for a strand, or else on the part's start.
func (c *copier) afterWritten(strand int, r vef.Record) vef.Record {
	state := &c.copies[strand]
	r.Dep, r.DepID, r.Probe = vef.AfterSend, state.written.id, false
	if !state.started {
		r.Dep = vef.AtTime
	} else if state.written.collective {
		r.Dep = vef.AfterCollective
	}
	return r
}

// copyCalls adds a step's events for the part's messages, and its marks within the part. It reports whether there were
// any. Their offsets lose skippedPS, and are kept within timePS.
func (c *copier) copyCalls(strand int, index int64, step *vef.Step, skippedPS, timePS int64) (added bool) {
	start, state, events := &c.start.points[strand], &c.copies[strand], 0
	shift := func(offsetPS int64) int64 { return min(max(offsetPS-skippedPS, 0), timePS) }
	copyEvents := func(until int) {
		for ; events < until; events++ {
			if e := step.Events[events]; c.messages.Has(e.ID) {
				e.OffsetPS, added = shift(e.OffsetPS), true
				c.fail(c.out.AddEvent(step.Task, e))
			}
		}
	}
	for i := 0; i <= len(step.Marks); i++ {
		if index == start.step && i == start.marks {
			copyEvents(start.events)
			added = c.reenter(strand) || added
		}
		if i == len(step.Marks) {
			break
		}
		m := step.Marks[i]
		copyEvents(m.AfterEvents)
		switch side := c.sideOf(strand, index, func(at *point) bool { return i < at.marks }); {
		case side == inside:
			m.OffsetPS, added = shift(m.OffsetPS), true
			c.putMark(strand, m)
		case side == before && m.Enter:
			state.open = append(state.open, m)
		case side == before:
			state.open = state.open[:len(state.open)-1]
		}
	}
	copyEvents(len(step.Events))
	return added
}

// reenter enters the regions that a rank is in at the part's start, and reports whether there were any left to enter.
func (c *copier) reenter(rank int) bool {
	open := c.copies[rank].open
	c.copies[rank].open = nil
	if c.start.points[rank] == c.end.points[rank] {
		return false
	}
	for _, m := range open {
		m.OffsetPS = 0
		c.putMark(rank, m)
	}
	return len(open) > 0
}

// markerFor returns the marker that takes the place of a step's record, with the dependency and the time of r.
func (c *copier) markerFor(strand int, step *vef.Step, r *vef.Record) vef.Record {
	marker := vef.Record{ID: step.ID, Task: step.Task, Dst: step.Task}
	if step.Collective {
		marker = c.newMarker(step.Task)
	}
	if state := &c.copies[strand]; step.Collective && step.Recalls > 0 {
		if state.markers == nil {
			state.markers = map[recordKey]int64{}
		}
		state.markers[keyOf(step)] = marker.ID
	}
	marker.Dep, marker.DepID, marker.Probe, marker.TimePS = r.Dep, r.DepID, r.Probe, r.TimePS
	return marker
}

// newMarker returns a marker with an id of its own.
func (c *copier) newMarker(task int) vef.Record {
	c.nextID++
	return vef.Record{ID: c.nextID - 1, Task: task, Dst: task}
}

func (c *copier) putMark(rank int, m vef.Mark) {
	c.fail(c.out.AddMark(rank, m))
	if m.Enter {
		c.copies[rank].entries.Add(m.Region, &c.counts.Regions[m.Region])
	}
}

func (c *copier) put(strand int, r vef.Record) {
	c.copies[strand].written, c.copies[strand].started = recordKey{r.Collective, r.ID}, true
	c.hasWaits = c.hasWaits || r.Collective || r.Dep == vef.AfterReceive
	c.fail(c.out.WriteInChain(r, c.strands[strand].chain))
}
