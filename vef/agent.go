package vef

import (
	"context"
	"errors"
	"io"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

// An agent is a task that lives on the host of an ordinary task, its owner. Its records form chains, each of which
// runs in order and independently of the others.
type agent struct {
	owner  int
	starts []Bookmark // the first step of each chain, in the order of the file
}

// Ranks returns the number of ordinary tasks. Tasks 0 to Ranks()-1 are ordinary, and the rest, up to
// Header().Tasks-1, are agents.
func (t *Trace) Ranks() int { return t.header.Tasks - len(t.agents) }

// Owner returns the ordinary task on whose host an agent lives. An ordinary task is its own owner.
func (t *Trace) Owner(task int) int {
	if task < t.Ranks() {
		return task
	}
	return t.agents[task-t.Ranks()].owner
}

// A Bookmark is the place of a step in one of an agent's chains. The zero
// Bookmark is the end of a chain.
type Bookmark int64

// Chains reads the steps of one agent's chains, in any interleaving. It keeps no state per chain, so a waiting chain
// costs a replay only its Bookmark. It is not safe for concurrent use.
type Chains struct {
	trace  *Trace
	task   int
	window spool.Window
}

// Chains returns a new reader of an agent's chains, and the Bookmark of each chain's first step. agent is a task
// number of at least [Trace.Ranks]. The caller must not change the list.
func (t *Trace) Chains(agent int) (*Chains, []Bookmark) {
	return &Chains{trace: t, task: agent}, t.agents[agent-t.Ranks()].starts
}

// Read overwrites s with the step at a Bookmark, which must not be zero. It returns the Bookmark of the chain's next
// step, or zero at the chain's end.
func (c *Chains) Read(at Bookmark, s *Step) (next Bookmark, err error) {
	entry, link, err := c.window.Read(&c.trace.store, spool.Link(at))
	if err != nil {
		return 0, err
	}
	new(codec).get(&entry, c.task, &s.Record)
	s.Line, s.Recalls, s.Events, s.Marks = entry.Get(), 0, s.Events[:0], s.Marks[:0]
	return Bookmark(link), c.trace.complete(s, entry.Get())
}

// splitChains spools an agent's program again, as one linked list per chain.
func (l *loader) splitChains(ctx context.Context, task int) error {
	type tail struct {
		link spool.Link
		key  int64 // the recordKey of the chain's last record
	}
	var (
		agent, program = &l.agents[task-l.Ranks()], l.Program(task)
		numbers        = l.notes.agents[task].chains.Open(&l.store)
		tails          = map[int64]tail{}
		entry          spool.Stream
		s              Step
	)
	for ctx.Err() == nil {
		factsAt, err := program.next(&s)
		if errors.Is(err, io.EOF) {
			return l.store.Err()
		}
		listed, errChains := numbers.NextEntry()
		if err := errors.Join(err, errChains); err != nil {
			return err
		}
		var chain int64
		if listed {
			chain = numbers.Get()
		}
		last, started := tails[chain]
		if (s.Dep == AfterSend || s.Dep == AfterCollective) && (!started || last.key != dependencyKey(&s.Record)) {
			return l.errorf(s.Line, "agent %d counts from a record that is not the one before in chain %d: "+
				"correct the dependency, or the list of chains", task, chain)
		}
		new(codec).put(&entry, &s.Record)
		entry.Put(s.Line, factsAt)
		link := entry.EndLinked(&l.store, last.link)
		tails[chain] = tail{link, recordKey(s.Collective, s.ID)}
		if !started {
			agent.starts = append(agent.starts, Bookmark(link))
		}
	}
	return ctx.Err()
}
