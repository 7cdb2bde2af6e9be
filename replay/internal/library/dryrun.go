package library

import (
	"context"
	"errors"
	"io"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// A dryRun executes a trace without a clock, to fill in a Plan. A receive ends once its message is issued, and a
// rendezvous send once its receive is posted. A collective ends once all members have entered it, which is the most
// that any algorithm demands. When nothing can go on, breakDeadlock buffers the sends or collectives that are in the
// way.
type dryRun struct {
	plan    *Plan
	library *Library
	trace   *vef.Trace

	ranks       []runner
	agents      []agentRunners // indexed by task number less the number of ranks
	ready, next []*runner      // the runners that get a turn in this round, and in the next
	chainStep   vef.Step       // the step of a chain that was read last
	err         error          // the first error in reading the trace

	issued, posted idset.Set // the messages that have been issued, and those whose receives are posted
	// unposted holds the issued rendezvous sends whose receives are not posted yet, by message id.
	unposted map[int64]*unpostedSend
	// chainsAwaiting holds the chains that wait for each message. A waiting rank needs no entry, because the message's
	// destination identifies it.
	chainsAwaiting map[int64][]*runner
	// collectives holds the collectives that some members have entered and others have not, by id.
	collectives map[int64]*openCollective

	deadlockSearch
}

// A runner executes the steps of a rank, or of one of an agent's chains.
type runner struct {
	task int
	// A rank has a program and its current step. A chain has only the bookmark of its current step, since there may be
	// millions of chains.
	program *vef.Program
	step    *vef.Step
	at      vef.Bookmark
	// position is how far the current step has come: atDependency, the index of an MPI call in the step's Events, or
	// afterRecord.
	position int

	state   runnerState
	awaited int64 // the id of the message or the collective that it waits for
	visit   int64 // the number of the last search for a cycle that passed this runner
}

const (
	atDependency = -1 // the step's dependency is not met yet
	afterRecord  = -2 // the step's record has been issued
)

// A runnerState says what a runner is waiting for.
type runnerState uint8

const (
	running      runnerState = iota // its next turn
	receiving                       // the issue of a message
	sending                         // the posting of the receive for its rendezvous send
	inCollective                    // the other members of a collective
	done                            // nothing: it has no more steps
)

// agentRunners holds a runner for each chain of one agent.
type agentRunners struct {
	chains  *vef.Chains
	runners []runner
}

// An unpostedSend is a rendezvous send that has been issued, and whose receive is not posted yet.
type unpostedSend struct {
	dst         int // the receiving rank
	line        int64
	holds       bool    // the sender will wait for the send to complete
	synchronous bool    // it is an MPI_Ssend or MPI_Issend
	waiter      *runner // the sender, once it does wait
}

// An openCollective is a collective that some members have entered and others have not.
type openCollective struct {
	members []*runner // by rank in the communicator; nil for a rank that has not entered
	entered int
	call    vef.Call
	op      vef.Op
	line    int64
}

// stepsPerTurn bounds a runner's turn. A rank that never waits would otherwise run far ahead of its receivers, and its
// unposted sends would fill the memory.
const stepsPerTurn = 256

// newDryRun returns a dry run in which every rank and every chain is ready for its first turn.
func newDryRun(plan *Plan, l *Library, trace *vef.Trace) *dryRun {
	d := &dryRun{
		plan: plan, library: l, trace: trace, ranks: make([]runner, trace.Ranks()),
		unposted: map[int64]*unpostedSend{}, chainsAwaiting: map[int64][]*runner{},
		collectives: map[int64]*openCollective{},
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

// run gives the runners turns, round robin, until all are done or no buffering can unblock them.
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
	for id := range d.unposted { // their receives would never be posted
		d.bufferSend(id)
	}
	return d.err
}

// resume gives a runner a turn in the next round.
func (d *dryRun) resume(r *runner) {
	r.state = running
	d.next = append(d.next, r)
}

// takeTurn executes a runner's steps until it waits, ends or has used up its turn.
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

// currentStep returns the step that a runner is in, after moving it past a step that is over. It returns nil at the
// end of the runner's program or chain.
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

// readChain reads an agent's step at a bookmark into d.chainStep, and returns the bookmark of the chain's next step.
func (d *dryRun) readChain(agent int, at vef.Bookmark) vef.Bookmark {
	next, err := d.agents[agent-len(d.ranks)].chains.Read(at, &d.chainStep)
	d.fail(err)
	return next
}

// fail keeps the first error other than io.EOF, which ends the dry run. It ignores nil.
func (d *dryRun) fail(err error) {
	if d.err == nil && !errors.Is(err, io.EOF) {
		d.err = err
	}
}

// advance continues a step and reports whether it is over. A resumed runner repeats the dependency or the MPI call at
// which it stopped. One that stopped at the record itself goes on with the next step.
func (d *dryRun) advance(r *runner, step *vef.Step) bool {
	if r.position == atDependency {
		if step.Dep == vef.AfterReceive && !d.receive(r, step.DepID, !step.Probe) {
			return false
		}
		r.position = 0
	}
	for ; r.position < len(step.Events); r.position++ {
		if e := &step.Events[r.position]; e.Kind != vef.Complete {
			d.post(e.ID) // a receive after a probe need not wait either, since its message has been issued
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

// receive reports whether a message has been issued, and if not blocks the runner until it is. A probe passes false
// for posts, because it does not post the receive.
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

// post posts the receive for a message, which completes a rendezvous send that was waiting for it.
func (d *dryRun) post(id int64) {
	if d.posted.Add(id) && d.plan.rendezvous.Has(id) {
		d.releaseSend(id)
	}
}

// releaseSend removes a send from d.unposted, and resumes its sender if that was waiting for it.
func (d *dryRun) releaseSend(id int64) {
	if waiter := d.unposted[id].waiter; waiter != nil {
		d.resume(waiter)
	}
	delete(d.unposted, id)
}

// complete reports whether a wait for a send returns at once, and if not blocks the runner until the receive is
// posted.
func (d *dryRun) complete(r *runner, id int64) bool {
	if !d.plan.rendezvous.Has(id) || d.posted.Has(id) || !d.unposted[id].holds {
		return true
	}
	r.state, r.awaited, d.unposted[id].waiter = sending, id, r
	return false
}

// issue sends a step's message: it resumes whoever waits for the message, and decides whether it goes by rendezvous.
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
		dst: step.Dst, line: step.Line,
		holds: AwaitsCompletion(step.Mode), synchronous: step.Mode.Base() == vef.Synchronous,
	}
	if step.Waits == 0 {
		d.bufferSend(id) // the trace has lost its receive
	}
}

// bufferSend makes an unposted rendezvous send eager, which completes it.
func (d *dryRun) bufferSend(id int64) {
	d.plan.BufferedSends++
	d.plan.noteBuffered(d.unposted[id].line)
	d.plan.rendezvous.Remove(id)
	d.releaseSend(id)
}

// enter has a runner enter the step's collective, and reports whether it may leave at once. Only the last member may,
// and it resumes those that are still waiting.
func (d *dryRun) enter(r *runner, step *vef.Step) bool {
	m := d.collectives[step.ID]
	if m == nil {
		members := make([]*runner, len(step.Call.Tasks))
		m = &openCollective{members: members, call: step.Call, op: step.Op, line: step.Line}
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

// isIn reports whether the runner is waiting in the collective with the given id.
func (r *runner) isIn(collective int64) bool {
	return r.state == inCollective && r.awaited == collective
}
