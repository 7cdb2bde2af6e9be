package vef

import (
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
	lastCollective int64 // likewise
	bytes          int64 // in all messages
	agents         []agent
	labels         []labelLine // messages before collectives, each by id

	store    spool.Store
	programs paged[spool.Stream]             // by task
	ranks    map[member]int                  // in a communicator, where that is not the task's own number
	waits    idset.Tally                     // AfterReceive dependencies, by message
	recalls  idset.Tally                     // by recordKey; see Step.Recalls
	shares   [64]atomic.Pointer[knownShares] // of recent collectives
}

type member struct{ comm, task int }

// rank returns a task's in a communicator of the given tasks, if it is among them.
func (t *Trace) rank(m member, tasks []int) (rank int, ok bool) {
	if m.task < len(tasks) && tasks[m.task] == m.task {
		return m.task, true
	}
	rank, ok = t.ranks[m]
	return rank, ok
}

// recordKey puts messages and collectives into one numbering.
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

// Bytes returns the total size of the messages, without the collectives.
func (t *Trace) Bytes() int64 { return t.bytes }

// UnusedID returns the number after the largest message id, from which a replay
// can number the messages that it makes of collectives.
func (t *Trace) UnusedID() int64 { return t.lastID + 1 }

// Close deletes the temporary file. Programs cannot be read afterwards.
func (t *Trace) Close() error { return t.store.Close() }

// A Step is a record, with what the rest of the trace says about it. The counts
// tell a replay what it may forget.
type Step struct {
	Record
	Line int64
	// Waits counts the records that wait for this message to arrive.
	Waits int
	// Recalls counts the task's later records, other than the next one, whose
	// time is counted from this record.
	Recalls int
	// Call describes the whole collective that the record is part of.
	Call Call
}

// A Program yields one task's steps in order.
type Program struct {
	trace   *Trace
	task    int
	entries spool.Cursor
	codec   codec
	line    int64
}

// Program returns a new reader of the given task's steps. The task must be one
// of the header's. An agent's steps come in the order of the file, whatever
// their chains.
func (t *Trace) Program(task int) *Program {
	steps := t.programs.get(task)
	return &Program{trace: t, task: task, entries: steps.Open(&t.store)}
}

// Next overwrites s with the next step, or returns io.EOF after the last.
func (p *Program) Next(s *Step) error {
	factsAt, err := p.next(s)
	if err != nil {
		return err
	}
	return p.trace.complete(s, factsAt)
}

// complete adds to a step what other tasks' records say about it.
func (t *Trace) complete(s *Step, factsAt int64) error {
	if s.Collective {
		s.Waits = 0
		return t.readCall(s, factsAt)
	}
	s.Waits, s.Call = t.waits.Count(s.ID), Call{}
	return nil
}

// next fills in the record, its line and its recalls. For a collective it also
// returns where the facts are.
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
	return factsAt, nil
}
