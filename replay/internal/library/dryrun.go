package library

import (
	"context"
	"errors"
	"io"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// A dryRun goes through a trace without a clock. A receive ends once its message is issued, a
// rendezvous once its receive is posted, and a collective once all members have entered, as the
// strictest algorithm would have it. When nothing can go on, stall.go buffers what is in the way.
type dryRun struct {
	plan    *Plan
	library *Library
	trace   *vef.Trace

	ranks       []runner
	agents      []agentRunners
	ready, next []*runner // in this round of turns, and in the one after
	chainStep   vef.Step  // of the chain whose turn it is
	err         error

	issued, posted idset.Set
	unposted       map[int64]*unpostedSend   // the rendezvous that are issued, by message
	chainsAwaiting map[int64][]*runner       // by message; ranks are found by its destination
	collectives    map[int64]*openCollective // that some member has yet to enter

	deadlockSearch
}

// A runner takes the steps of a rank, or of one of an agent's chains.
type runner struct {
	task int
	// A rank has a program and its current step. A chain has only the bookmark of that step.
	program *vef.Program
	step    *vef.Step
	at      vef.Bookmark
	// position is how far the step has come: one of the constants, or the index of an event.
	position int

	state   runnerState
	awaited int64 // the message, or the collective
	visit   int64 // the last search for a cycle that has passed it
}

const (
	atDependency = -1
	afterRecord  = -2
)

type runnerState uint8

const (
	running runnerState = iota
	receiving
	sending
	inCollective
	done
)

type agentRunners struct {
	chains  *vef.Chains
	runners []runner
}

type unpostedSend struct {
	dst         int
	line        int64
	holds       bool // its sender waits for its completion
	synchronous bool
	waiter      *runner // once it does
}

type openCollective struct {
	members []*runner // by rank; nil until it enters
	entered int
	call    vef.Call
	op      vef.Op
	line    int64
}

// stepsPerTurn keeps a rank that never waits from running far ahead of its receivers.
const stepsPerTurn = 256

func newDryRun(plan *Plan, l *Library, trace *vef.Trace) *dryRun {
	d := &dryRun{
		plan: plan, library: l, trace: trace, ranks: make([]runner, trace.Ranks()),
		unposted: map[int64]*unpostedSend{}, chainsAwaiting: map[int64][]*runner{}, collectives: map[int64]*openCollective{},
	}
	for task := range d.ranks {
		d.ranks[task] = runner{task: task, program: trace.Program(task), step: new(vef.Step), position: afterRecord}
		d.next = append(d.next, &d.ranks[task])
	}
	for task := trace.Ranks(); task < trace.Header().Tasks; task++ {
		chains, starts := trace.Chains(task)
		agent := agentRunners{chains, make([]runner, len(starts))}
		for i, at := range starts {
			agent.runners[i] = runner{task: task, at: at, position: atDependency}
			d.next = append(d.next, &agent.runners[i])
		}
		d.agents = append(d.agents, agent)
	}
	return d
}

func (d *dryRun) run(ctx context.Context) error {
	for turns := 0; d.err == nil && (len(d.next) > 0 || d.breakDeadlock()); {
		d.ready, d.next = d.next, d.ready[:0]
		for _, r := range d.ready {
			d.takeTurn(r)
			turns++
			if turns%(1<<16) == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	for id := range d.unposted { // nobody would ever ask for these
		d.bufferSend(id)
	}
	return d.err
}

func (d *dryRun) resume(r *runner) {
	r.state = running
	d.next = append(d.next, r)
}

func (d *dryRun) takeTurn(r *runner) {
	for range stepsPerTurn {
		step := d.currentStep(r)
		if step == nil {
			r.state, r.program, r.step = done, nil, nil
			return
		}
		if !d.advance(r, step) {
			return
		}
	}
	d.resume(r)
}

// currentStep moves a runner past a step that is over, and returns the one that it is in, or nil at its end.
func (d *dryRun) currentStep(r *runner) *vef.Step {
	isOver := r.position == afterRecord
	if isOver {
		r.position = atDependency
	}
	if r.program == nil {
		if isOver {
			r.at = d.readChain(r.task, r.at)
		}
		if r.at == 0 {
			return nil
		}
		d.readChain(r.task, r.at)
		return &d.chainStep
	}
	if isOver {
		if err := r.program.Next(r.step); err != nil {
			d.fail(err)
			return nil
		}
	}
	return r.step
}

// readChain reads one of an agent's steps into chainStep, and returns the place of the next.
func (d *dryRun) readChain(agent int, at vef.Bookmark) vef.Bookmark {
	next, err := d.agents[agent-len(d.ranks)].chains.Read(at, &d.chainStep)
	d.fail(err)
	return next
}

func (d *dryRun) fail(err error) {
	if d.err == nil && !errors.Is(err, io.EOF) {
		d.err = err
	}
}

// advance goes on with a step and reports whether it is over. A runner that is resumed repeats the call
// at which it stopped, unless that was the record itself.
func (d *dryRun) advance(r *runner, step *vef.Step) bool {
	if r.position == atDependency {
		if step.Dep == vef.AfterReceive && !d.receive(r, step.DepID, !step.Probe) {
			return false
		}
		r.position = 0
	}
	for ; r.position < len(step.Events); r.position++ {
		if e := &step.Events[r.position]; e.Kind != vef.Complete {
			d.post(e.ID) // a probed message is known to be issued
		} else if !d.complete(r, e.ID) {
			return false
		}
	}
	r.position = afterRecord
	if step.Collective {
		return d.enter(r, step)
	}
	d.issue(step)
	return !step.Mode.Blocks() || d.complete(r, step.ID)
}

func (d *dryRun) receive(r *runner, id int64, posts bool) bool {
	if posts {
		d.post(id)
	}
	if d.issued.Has(id) {
		return true
	}
	r.state, r.awaited = receiving, id
	if r.program == nil {
		d.chainsAwaiting[id] = append(d.chainsAwaiting[id], r)
	}
	return false
}

func (d *dryRun) post(id int64) {
	if d.posted.Add(id) && d.plan.rendezvous.Has(id) {
		d.releaseSend(id)
	}
}

// releaseSend ends the wait of a send whose receive was not posted.
func (d *dryRun) releaseSend(id int64) {
	if waiter := d.unposted[id].waiter; waiter != nil {
		d.resume(waiter)
	}
	delete(d.unposted, id)
}

func (d *dryRun) complete(r *runner, id int64) bool {
	if !d.plan.rendezvous.Has(id) || d.posted.Has(id) || !d.unposted[id].holds {
		return true
	}
	r.state, r.awaited, d.unposted[id].waiter = sending, id, r
	return false
}

func (d *dryRun) issue(step *vef.Step) {
	id := step.ID
	d.issued.Add(id)
	if step.Dst >= len(d.ranks) {
		for _, r := range d.chainsAwaiting[id] {
			d.resume(r)
		}
		delete(d.chainsAwaiting, id)
		return
	}
	if r := &d.ranks[step.Dst]; r.state == receiving && r.awaited == id {
		d.resume(r)
	}
	// What an agent sends or receives is one-sided, and has no receive to wait for.
	twoSided := d.trace.Library() == vef.MPI && step.Task < len(d.ranks) && !step.IsMarker()
	if !twoSided || !d.library.NeedsRendezvous(unit.Size(step.Bytes), step.Mode) {
		return
	}
	d.plan.rendezvous.Add(id)
	if d.posted.Has(id) {
		return
	}
	d.unposted[id] = &unpostedSend{
		dst: step.Dst, line: step.Line, holds: AwaitsCompletion(step.Mode), synchronous: step.Mode.Base() == vef.Synchronous,
	}
	if step.Waits == 0 {
		d.bufferSend(id) // the trace has lost its receive
	}
}

// bufferSend makes an unposted rendezvous eager.
func (d *dryRun) bufferSend(id int64) {
	d.plan.BufferedSends++
	d.plan.noteBuffered(d.unposted[id].line)
	d.plan.rendezvous.Remove(id)
	d.releaseSend(id)
}

// enter reports whether the runner may leave the collective at once.
func (d *dryRun) enter(r *runner, step *vef.Step) bool {
	m := d.collectives[step.ID]
	if m == nil {
		m = &openCollective{members: make([]*runner, len(step.Call.Tasks)), call: step.Call, op: step.Op, line: step.Line}
		d.collectives[step.ID] = m
	}
	m.members[step.Call.Rank] = r
	m.entered++
	if m.entered < len(m.members) {
		r.state, r.awaited = inCollective, step.ID
		return false
	}
	delete(d.collectives, step.ID)
	for _, member := range m.members {
		if member.isIn(step.ID) {
			d.resume(member)
		}
	}
	return true
}

func (r *runner) isIn(collective int64) bool {
	return r.state == inCollective && r.awaited == collective
}
