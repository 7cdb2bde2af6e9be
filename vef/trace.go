package vef

import (
	"cmp"
	"io"
	"sync/atomic"

	"github.com/vefkit/vefkit/vef/internal/spool"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// A Trace is a checked trace, split by task. It holds a few bits per record in
// memory and the rest, once that is large, in a temporary file. It may be read
// any number of times, and concurrently.
type Trace struct {
	name           string
	sha256         string
	header         Header
	lastID         int64 // the largest message id; -1 without messages
	lastCollective int64 // the largest collective id; -1 without collectives
	bytes          int64 // in all messages
	agents         []agent
	labels         []labelLine // messages before collectives, each by id
	library        Library
	recording      Recording
	endpoints      Endpoints
	window         Window
	starts         Starts
	regions        []Region
	annotated      bool
	hasWaits       bool // some record is a collective, or waits for a message

	store    spool.Store
	programs paged[spool.Stream] // by task
	calls    paged[spool.Stream] // by task; nil unless the library is MPI
	marks    paged[spool.Stream] // by task; nil unless some rank has marks
	inbound  paged[spool.Stream] // by task: the id and the sender of each message to it
	blocks   blockIndex
	ranks    map[member]int                  // a task's rank in a communicator, if it differs from the task
	waits    idset.Tally                     // AfterReceive dependencies, by message
	recalls  idset.Tally                     // by recordKey; see Step.Recalls
	shares   [64]atomic.Pointer[knownShares] // a cache for readShares, indexed by id modulo 64
}

// A member is a task within a communicator.
type member struct{ comm, task int }

// rank returns the rank of m.task in the communicator m.comm, whose members are tasks, and whether it is a member.
func (t *Trace) rank(m member, tasks []int) (rank int, ok bool) {
	if m.task < len(tasks) && tasks[m.task] == m.task {
		return m.task, true
	}
	rank, ok = t.ranks[m]
	return rank, ok
}

// recordKey maps the ids of messages and of collectives, which overlap, to distinct numbers.
func recordKey(collective bool, id int64) int64 {
	if collective {
		return 2*id + 1
	}
	return 2 * id
}

// Name returns the name that was given to [Load].
func (t *Trace) Name() string { return t.name }

// SHA256 returns the hash of the input's bytes as they were read, in hexadecimal.
func (t *Trace) SHA256() string { return t.sha256 }

// Header returns the trace's header. The caller must not change its communicators.
func (t *Trace) Header() Header { return t.header }

// Library returns the kind of library that the trace's annotation names, or "" if it names none.
func (t *Trace) Library() Library { return t.library }

// Annotated reports whether the trace has annotations, and so is more than plain VEF3.
func (t *Trace) Annotated() bool { return t.annotated }

// HasWaits reports whether any task waits for a message or takes part in a collective.
func (t *Trace) HasWaits() bool { return t.hasWaits }

// Bytes returns the total size of the messages, without the collectives.
func (t *Trace) Bytes() int64 { return t.bytes }

// UnusedID returns the number after the largest message id, from which a replay
// can number the messages that it makes of collectives.
func (t *Trace) UnusedID() int64 { return t.lastID + 1 }

// Close deletes the temporary file. Programs cannot be read afterwards.
func (t *Trace) Close() error { return t.store.Close() }

// A Step is a record, with what the rest of the trace says about it. Waits and Recalls are reference counts, which
// tell a replay when it may forget the record's times.
type Step struct {
	Record
	Line int64 // of the record in the file, from 1
	// Waits counts the records that wait for this message to arrive.
	Waits int
	// Recalls counts the task's later records, other than the next one, whose
	// time is counted from this record.
	Recalls int
	// Call describes the whole collective that the record is part of. It is zero for a message.
	Call Call
	// Events are the MPI calls within the record's time, in order. Reading into this Step again overwrites the list.
	Events []Event
	// Marks are the entries into and exits from regions within that time, in order, and are overwritten likewise. Only
	// ranks have any.
	Marks []Mark
}

// A Program yields one task's steps in order. It is not safe for concurrent use, but different Programs of one Trace
// may be read concurrently.
type Program struct {
	trace   *Trace
	task    int
	entries spool.Cursor
	codec   codec
	calls   *callsCursor // nil unless the library is MPI
	marks   *marksCursor // nil unless the trace has marks
	line    int64
}

// Program returns a new reader of the given task's steps. task must be from 0 to Header().Tasks-1. An agent's steps
// come in the order of the file, with its chains interleaved; [Trace.Chains] reads them chain by chain.
func (t *Trace) Program(task int) *Program {
	steps := t.programs.get(task)
	p := &Program{trace: t, task: task, entries: steps.OpenNear(&t.store)}
	if t.calls != nil {
		calls := t.calls.get(task)
		p.calls = &callsCursor{entries: calls.Open(&t.store)}
	}
	if t.marks != nil {
		marks := t.marks.get(task)
		p.marks = &marksCursor{entries: marks.Open(&t.store)}
	}
	return p
}

// Next overwrites s with the next step, or returns io.EOF after the last.
func (p *Program) Next(s *Step) error {
	factsAt, err := p.next(s)
	if err != nil {
		return err
	}
	return p.trace.complete(s, factsAt)
}

// complete fills in s.Waits and s.Call, which depend on other tasks' records.
func (t *Trace) complete(s *Step, factsAt int64) error {
	if s.Collective {
		s.Waits = 0
		return t.readCall(s, factsAt)
	}
	s.Waits = t.waits.Count(s.ID)
	s.Call = Call{}
	return nil
}

// next fills in s.Record, s.Line, s.Recalls, s.Events and s.Marks. For a collective it also returns the offset of the
// collective's facts in the store.
func (p *Program) next(s *Step) (factsAt int64, err error) {
	if more, err := p.entries.NextEntry(); err != nil {
		return 0, err
	} else if !more {
		return 0, io.EOF
	}
	p.codec.get(&p.entries, p.task, &s.Record)
	p.line += p.entries.Get()
	s.Line = p.line
	s.Recalls = p.trace.recalls.Count(recordKey(s.Collective, s.ID))
	if s.Collective {
		factsAt = p.entries.Get()
	}
	s.Events, s.Marks = s.Events[:0], s.Marks[:0]
	if p.calls != nil {
		err = p.calls.annotate(s)
	}
	if p.marks != nil && err == nil {
		err = p.marks.annotate(s)
	}
	return factsAt, err
}

// Inbound yields the messages to one task, in the order of the file.
type Inbound struct {
	entries spool.Cursor
	task    int
	id      int64
}

// Inbound returns a new reader of the messages to a task, markers included.
func (t *Trace) Inbound(task int) *Inbound {
	messages := t.inbound.get(task)
	return &Inbound{entries: messages.Open(&t.store), task: task}
}

// Next returns the next message and the task that sends it, or io.EOF after the last.
func (in *Inbound) Next() (id int64, sender int, err error) {
	if more, err := in.entries.NextEntry(); !more {
		return 0, 0, cmp.Or(err, io.EOF)
	}
	var entry [2]int64
	in.entries.Fill(entry[:])
	in.id += entry[0]
	return in.id, in.task + int(entry[1]), nil
}
