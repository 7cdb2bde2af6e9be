package gpu

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// A writer runs all chains of all ranks on a network without delay, and writes each record once all that it waits for
// is written. So the output also replays without its annotations, and a deadlock is found here.
type writer struct {
	*job
	out    *vef.Writer
	report lower.Report
	err    error // the first failure to write

	firstIDs    []int64   // by rank: the id of its first record. The others follow in the program's order
	sendRecords [][]int32 // by rank and index in Ops: the record that makes the call
	written     idset.Set
	ready       []cursor
	waiting     map[int64][]cursor // by the id of the awaited message
	entered     map[meetingKey][]cursor
	collectives int64 // written so far
	labels      labeller
	steps       []lower.RankEntries // by rank
}

// A cursor is a chain at its next record.
type cursor struct {
	rank   int
	record int32
	// collective is the id of the chain's previous record if that is a collective, and otherwise none.
	collective int64
}

type meetingKey struct {
	group *jobGroup
	key   Key
}

// Write writes the job to out, which must have [Plan.Size] tasks and no agents.
func (p *Plan) Write(ctx context.Context, out *vef.Writer, progress func(float64)) (lower.Report, error) {
	w := &writer{
		job: p.job, out: out, report: lower.NewReport(), steps: make([]lower.RankEntries, len(p.seats)),
		waiting: map[int64][]cursor{}, entered: map[meetingKey][]cursor{},
	}
	w.report.Warnings, w.report.CollectiveBytes = p.Warnings, map[string]int64{}
	total := w.prepare()
	if total > math.MaxUint32 {
		return lower.Report{}, fmt.Errorf("%s: %d ranks need %d records, but VEF holds 2^32: "+
			"lower --ranks, or profile fewer steps", p.Path, len(p.seats), total)
	}
	for done := int64(0); len(w.ready) > 0 && w.err == nil; {
		c := w.ready[0]
		for w.ready = w.ready[1:]; c.record != none && w.advance(&c); done++ {
			if done%(1<<14) == 0 {
				progress(float64(done) / float64(total))
				w.fail(ctx.Err())
			}
		}
	}
	if w.err == nil {
		if err := w.explainStall(); err != nil {
			return lower.Report{}, err
		}
		w.fail(w.labelMessages().write(out))
		w.fail(w.labels.write(out))
	}
	if w.err != nil {
		return lower.Report{}, fmt.Errorf("%s: %w", p.Path, w.err)
	}
	return w.report, nil
}

func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

// prepare numbers the ranks' records, adds the agents and readies all chains. It returns the number of records.
func (w *writer) prepare() (total int64) {
	byFile, hasAgents := map[*Rank][]int32{}, false
	for _, r := range w.Ranks {
		byFile[r], hasAgents = make([]int32, len(r.Ops)), hasAgents || len(r.program.chains) > 1
		for index, record := range r.program.records {
			if record.op != none {
				byFile[r][record.op] = int32(index)
			}
		}
	}
	for rank, s := range w.seats {
		w.firstIDs, w.sendRecords = append(w.firstIDs, total), append(w.sendRecords, byFile[s.Rank])
		total += int64(len(s.program.records))
		if total > math.MaxUint32 {
			continue
		}
		if hasAgents {
			_, err := w.out.AddAgent(rank)
			w.fail(err)
			w.report.Agents++
		}
		for _, c := range s.program.chains {
			w.ready = append(w.ready, cursor{rank, c.first, none})
		}
		for name, count := range s.Skipped {
			w.report.Skipped[name] += count
		}
	}
	return total
}

func (w *writer) agent(rank int) int { return len(w.seats) + rank }

// at returns a cursor's record, and the call that this makes or nil.
func (w *writer) at(c cursor) (*record, *Op) {
	s := &w.seats[c.rank]
	r := &s.program.records[c.record]
	if r.op == none {
		return r, nil
	}
	return r, &s.Ops[r.op]
}

// line returns a cursor's record as a marker, with its dependency and its time.
func (w *writer) line(c cursor) vef.Record {
	s, first := &w.seats[c.rank], w.firstIDs[c.rank]
	r, _ := w.at(c)
	line := vef.Record{ID: first + int64(c.record), Task: c.rank, TimePS: r.timePS}
	if r.chain != ownChain {
		line.Task = w.agent(c.rank)
	}
	line.Dst = line.Task
	switch send, isSent := s.partners[r.index]; {
	case r.kind == afterOwn:
		line.Dep, line.DepID = vef.AfterSend, first+int64(r.index)
	case r.kind == afterHandOff:
		line.Dep, line.DepID = vef.AfterReceive, first+int64(r.index)
	case r.kind == afterArrival && isSent:
		line.Dep, line.DepID = vef.AfterReceive, w.firstIDs[send.rank]+int64(w.sendRecords[send.rank][send.op])
	case c.record == startRecord:
		line.Dep, line.TimePS = vef.AtTime, s.offsetPS
	case r.previous == none:
		line.Dep, line.DepID = vef.AfterReceive, first+startRecord
	case c.collective != none:
		line.Dep, line.DepID = vef.AfterCollective, c.collective
	default:
		line.Dep, line.DepID = vef.AfterSend, first+int64(r.previous)
	}
	return line
}

// advance writes a cursor's record and moves it on. It returns false if the chain must wait, and has then parked it.
func (w *writer) advance(c *cursor) bool {
	s, line := &w.seats[c.rank], w.line(*c)
	if line.Dep == vef.AfterReceive && !w.written.Has(line.DepID) {
		w.waiting[line.DepID] = append(w.waiting[line.DepID], *c)
		return false
	}
	r, op := w.at(*c)
	switch to, isReceived := s.partners[r.op]; {
	case r.handOff && r.chain == ownChain:
		line.Dst = w.agent(c.rank)
	case r.handOff:
		line.Dst = c.rank
	case r.mark != noMark:
		w.mark(c.rank, r.mark)
	case op == nil:
	case op.Kind == Collective && s.groups[op.group].complete[op.Key]:
		w.enter(*c, meetingKey{s.groups[op.group], op.Key})
		return false
	case op.Kind == Collective:
		w.report.Skipped[op.Name()+" that some member's file lacks"]++
	case isReceived:
		line.Dst, line.Bytes = w.agent(to.rank), op.Bytes
		w.report.Sends++
		w.report.SendBytes += op.Bytes
	}
	w.fail(w.out.WriteInChain(line, int64(r.chain)))
	w.written.Add(line.ID)
	w.ready = append(w.ready, w.waiting[line.ID]...)
	delete(w.waiting, line.ID)
	c.record, c.collective = r.next, none
	return true
}

// mark makes a rank enter or leave a step before its next record.
func (w *writer) mark(rank int, mark Mark) {
	region, err := w.out.AddRegion(vef.StepRegion, vef.NoRegion)
	w.fail(cmp.Or(err, w.out.AddMark(rank, vef.Mark{Region: region, Enter: mark == EnterStep})))
	if w.report.Regions == nil {
		w.report.Regions = make([]lower.RegionCount, 1)
	}
	if mark == EnterStep {
		w.steps[rank].Add(region, &w.report.Regions[region])
	}
}

// enter parks a chain in a collective. The last member to come writes it, and readies them all.
func (w *writer) enter(c cursor, key meetingKey) {
	g := key.group
	w.entered[key] = append(w.entered[key], c)
	if len(w.entered[key]) < len(g.members) {
		return
	}
	cursors := make(map[int]cursor, len(g.members))
	for _, c := range w.entered[key] {
		cursors[c.rank] = c
	}
	delete(w.entered, key)
	ops := make([]*Op, len(g.members))
	for i, rank := range g.members {
		_, ops[i] = w.at(cursors[rank])
	}
	m, id := w.newMeeting(g, ops), w.collectives
	w.collectives++
	operation, name := m.operation(), m.ops[0].Name()
	if operation == vef.Alltoallv {
		name = operation.String()
	}
	if m.total() > maxCollectiveBytes {
		w.fail(fmt.Errorf("one %s of %d ranks has over 2^50 bytes, the most that VEF holds: check its size",
			name, len(m.ops)))
		return
	}
	w.labels.add(id, m.ops[0])
	for i, sizes := range m.lines(func(blocks []int64) { w.fail(w.out.AddBlocks(operation, id, blocks)) }) {
		c := cursors[g.members[i]]
		line := w.line(c)
		line.Collective, line.ID, line.Comm = true, id, w.communicator(g)
		line.Op, line.Bytes, line.RecvBytes = sizes.Op, sizes.Bytes, sizes.RecvBytes
		r, _ := w.at(c)
		w.fail(w.out.WriteInChain(line, int64(r.chain)))
		w.ready = append(w.ready, cursor{c.rank, r.next, id})
		w.report.Collectives[name]++
		w.report.CollectiveBytes[name] += m.input(i)
	}
}

// communicator returns the output's number for the agents of a group's members.
func (w *writer) communicator(g *jobGroup) int {
	if g.comm == 0 {
		agents := make([]int, len(g.members))
		for i, rank := range g.members {
			agents[i] = w.agent(rank)
		}
		var err error
		g.comm, err = w.out.AddCommunicator(agents)
		w.fail(err)
	}
	return g.comm
}

// labelMessages returns the labels of the sends, and counts the sends and receives that lack their other end.
func (w *writer) labelMessages() *labeller {
	var labels labeller
	for rank, s := range w.seats {
		for i := range s.Ops {
			switch _, isMatched := s.partners[int32(i)]; {
			case s.Ops[i].Kind == Collective:
			case !isMatched:
				w.report.Skipped[s.Ops[i].Name()+" that its peer's file lacks"]++
			case s.Ops[i].Kind == Send:
				labels.add(w.firstIDs[rank]+int64(w.sendRecords[rank][i]), &s.Ops[i])
			}
		}
	}
	return &labels
}

// explainStall names the first call of the lowest rank that can never end, if there is one.
func (w *writer) explainStall() error {
	first := partner{rank: len(w.seats)}
	note := func(rank int, op int32) {
		if rank < first.rank || rank == first.rank && op < first.op {
			first = partner{rank, op}
		}
	}
	for _, cursors := range w.entered {
		for _, c := range cursors {
			r, _ := w.at(c)
			note(c.rank, r.op)
		}
	}
	for _, cursors := range w.waiting {
		for _, c := range cursors {
			if r, _ := w.at(c); r.kind == afterArrival {
				note(c.rank, r.index)
			}
		}
	}
	if first.rank == len(w.seats) {
		return nil
	}
	s := &w.seats[first.rank]
	return fmt.Errorf("%s: this %s of rank %d can never end, since the ranks wait for each other in a cycle: "+
		"check that the files are those of one run, and that every pipeline stage has one",
		s.place(&s.Ops[first.op]), s.Ops[first.op].Name(), first.rank)
}
