package replay

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Message is a row of the messages table, which docs/results.md describes.
// A null is -1.
type Message struct {
	Job        int
	ID         int64
	Kind       string // "p2p", or the collective's operation
	Collective int64

	SrcTask, DstTask, SrcHost, DstHost int
	Bytes, Delivered                   unit.Size
	Class                              int
	Component                          string // "" is null
	Group                              int64

	Issue, Start, Finish           unit.Time
	Ideal, SourceWait, NetworkWait unit.Time
	WorstPort                      int
	ReleasedBy                     int64

	Recovery, SlotWait unit.Time
	Drops, Retransmits int64
	Isolated           bool

	BlamedPort   int
	Blamed, Held unit.Time
	Victim       bool
}

func (j *job) messageRow(d *netmodel.Delivery) Message {
	e := unpack(d.Data)
	m := Message{
		Job: d.Job, ID: d.ID, Kind: "p2p", Collective: none,
		SrcTask: d.SrcTask, DstTask: d.DstTask, SrcHost: d.SrcHost, DstHost: d.DstHost,
		Bytes: d.Bytes, Delivered: d.Delivered, Class: d.Class,
		Issue: d.Issue, Start: d.Start, Finish: d.Finish,
		Ideal: d.Ideal, SourceWait: d.SourceWait, NetworkWait: d.NetworkWait,
		WorstPort: d.WorstPort, ReleasedBy: e.releasedBy,
		Recovery: d.Recovery, SlotWait: d.SlotWait, Drops: d.Drops, Retransmits: d.Retransmits, Isolated: d.Isolated,
		BlamedPort: d.BlamedPort, Blamed: d.Blamed, Held: d.Held, Victim: d.Victim,
	}
	record := d.ID
	if e.round != none {
		m.Kind, m.Collective, record = e.op.String(), e.collective, e.collective
	}
	label := j.trace.Label(e.round != none, record)
	m.Component, m.Group = label.Component, label.Group
	return m
}

// A Collective is a row of the collectives table: one task's part in one
// collective. A null is -1.
type Collective struct {
	Job           int
	ID            int64
	Task          int
	Op, Algorithm string
	Communicator  int
	Ranks         int
	RootTask      int
	Bytes         unit.Size
	Entry, Exit   unit.Time
}

func (s *strand) collectiveRow(exit unit.Time) Collective {
	step, call := &s.step, &s.step.Call
	c := Collective{
		Job: s.job.index, ID: step.ID, Task: s.owner.index, Op: step.Op.String(), Algorithm: s.part.algorithm,
		Communicator: step.Comm, Ranks: len(call.Tasks), RootTask: none, Bytes: unit.Size(call.Bytes),
		Entry: s.part.entry, Exit: exit,
	}
	if step.Op.HasRoot() {
		c.RootTask = s.job.trace.Owner(call.Tasks[call.Root])
	}
	if call.Shares != nil {
		c.Bytes = unit.Size(call.Shares[call.Rank])
	}
	return c
}

// A Task is a row of the tasks table. A null is -1.
type Task struct {
	Job, Task, Host              int
	Start, Compute, Wait, Finish unit.Time
}

// row accounts for a rank's time up to its finish, or the run's end.
func (t *task) row(end unit.Time) Task {
	s := &t.main
	row := Task{Job: t.job.index, Task: t.index, Host: t.job.hostOf[t.index], Start: t.job.Start, Compute: s.compute, Finish: none}
	switch s.state {
	case unstarted:
		return row
	case computing:
		row.Compute += end - s.since
	case finished:
		end, row.Finish = s.since, s.since
	}
	row.Wait = end - row.Start - row.Compute
	return row
}

// A threadState gathers what the tasks of one thread report, until the next flush.
type threadState struct {
	messages    []Message
	collectives []Collective
	waits       []Wait
	records     int64 // that are over
	err         error
	_           [64]byte // keeps two threads out of one cache line
}

// flush hands the gathered rows over. It runs when no row with an earlier time
// can follow, so sorting each batch sorts the whole table.
func (r *Replay) flush() error {
	all := &r.threads[0]
	for i := range r.threads {
		t := &r.threads[i]
		if t.err != nil {
			return t.err
		}
		if t != all {
			all.messages, t.messages = append(all.messages, t.messages...), t.messages[:0]
			all.collectives, t.collectives = append(all.collectives, t.collectives...), t.collectives[:0]
			all.waits, t.waits = append(all.waits, t.waits...), t.waits[:0]
		}
	}
	return cmp.Or(emit(&all.messages, r.opts.Messages, compareMessages), emit(&all.collectives, r.opts.Collectives, compareCollectives),
		emit(&all.waits, r.opts.Waits, compareWaits))
}

func emit[Row any](rows *[]Row, observe func([]Row) error, compare func(a, b *Row) int) error {
	batch := *rows
	if len(batch) == 0 {
		return nil
	}
	*rows = batch[:0]
	sortLarge(batch, compare)
	return observe(batch)
}

// sortLarge sorts the rows' numbers, and then moves each row once. A sort of the rows would copy two for every comparison.
func sortLarge[Row any](rows []Row, compare func(a, b *Row) int) {
	from := make([]int32, len(rows))
	for i := range from {
		from[i] = int32(i)
	}
	slices.SortFunc(from, func(a, b int32) int { return compare(&rows[a], &rows[b]) })
	for start := range int32(len(rows)) {
		if from[start] == start {
			continue
		}
		first, i := rows[start], start
		for from[i] != start { // round one cycle
			rows[i], from[i], i = rows[from[i]], i, from[i]
		}
		rows[i], from[i] = first, i
	}
}

func compareMessages(a, b *Message) int {
	if a.Finish != b.Finish {
		return cmp.Compare(a.Finish, b.Finish)
	}
	return cmp.Or(a.Job-b.Job, cmp.Compare(a.ID, b.ID))
}

func compareCollectives(a, b *Collective) int {
	return cmp.Or(cmp.Compare(a.Exit, b.Exit), a.Job-b.Job, cmp.Compare(a.ID, b.ID), a.Task-b.Task,
		cmp.Compare(a.Entry, b.Entry), cmp.Compare(a.Bytes, b.Bytes)) // a task and its agent may both take part
}
