package library

import (
	"maps"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// deadlockSearch is the state with which a dry run follows the wait-for graph of its runners.
type deadlockSearch struct {
	// lastUnblocked is a runner of the last deadlock. The next search starts there, since the next deadlock is likely
	// to be near.
	lastUnblocked *runner
	firstRank     int                   // all lower ranks are done
	searches      int64                 // counts the searches for a cycle; see runner.visit
	senders       map[int]*senderFinder // by the receiving task
}

// breakDeadlock is called when no runner can go on. It finds one cycle of runners that wait for each other, and
// buffers what holds them up, but not the sends that merely wait behind the cycle. If that unblocks nobody, it tries
// all blocked runners. It reports false if all runners are done, or if the trace deadlocks whatever is buffered.
func (d *dryRun) breakDeadlock() bool {
	for d.firstRank < len(d.ranks) && d.ranks[d.firstRank].state == done {
		d.firstRank++
	}
	start := d.lastUnblocked
	if (start == nil || start.state == done) && d.firstRank < len(d.ranks) {
		start = &d.ranks[d.firstRank]
	}
	return d.unblock(d.cycleFrom(start)) || d.unblock(d.blocked())
}

// cycleFrom follows the wait-for graph from r, and returns the runners of the cycle that it reaches. If the path ends
// instead, at a runner whose blocker is done or unknown, it returns only that runner.
func (d *dryRun) cycleFrom(r *runner) (path []*runner) {
	d.searches++
	for ; r != nil && r.state != done; r = d.blockerOf(r) {
		if r.visit == d.searches {
			return path[slices.Index(path, r):]
		}
		r.visit, path = d.searches, append(path, r)
	}
	return path[max(len(path)-1, 0):]
}

// blocked returns every runner that is not done.
func (d *dryRun) blocked() (all []*runner) {
	add := func(runners []runner) {
		for i := range runners {
			if runners[i].state != done {
				all = append(all, &runners[i])
			}
		}
	}
	add(d.ranks)
	for _, agent := range d.agents {
		add(agent.runners)
	}
	return all
}

// unblock lets some of the given runners go on, and reports whether it could. It tries four remedies, the mildest
// first, and applies the first that helps to all the runners:
//
//  1. Leave a rooted collective whose messages are eager anyway, and which would not have held a real rank.
//  2. Buffer the sends that are not synchronous, as a larger eager limit would.
//  3. Leave a rooted collective of any size.
//  4. Buffer synchronous sends. No library does that, so the converter must have matched a receive wrongly.
func (d *dryRun) unblock(runners []*runner) bool {
	remedies := [...]func(*runner){
		func(r *runner) { d.leaveEarly(r, true) },
		func(r *runner) { d.bufferAwaited(r, false) },
		func(r *runner) { d.leaveEarly(r, false) },
		func(r *runner) { d.bufferAwaited(r, true) },
	}
	for _, remedy := range remedies {
		for _, r := range runners {
			remedy(r)
		}
		if len(d.next) > 0 {
			d.lastUnblocked = d.next[0]
			return true
		}
	}
	return false
}

// bufferAwaited buffers the send that a runner waits for, if any. It buffers a synchronous send only if
// evenSynchronous is set.
func (d *dryRun) bufferAwaited(r *runner, evenSynchronous bool) {
	if r.state == sending && (evenSynchronous || !d.unposted[r.awaited].synchronous) {
		d.bufferSend(r.awaited)
	}
}

// leaveEarly lets a runner out of a rooted collective if it needs nothing from the members that have not entered, and
// marks the collective as buffered. With onlyIfEager it does so only if the collective's messages are eager already.
func (d *dryRun) leaveEarly(r *runner, onlyIfEager bool) {
	if r.state != inCollective {
		return
	}
	m := d.collectives[r.awaited]
	isEager := !d.library.NeedsRendezvous(unit.Size(m.call.Bytes), vef.Nonblocking) || d.plan.buffered.Has(r.awaited)
	if !m.mayLeave(r) || onlyIfEager && !isEager {
		return
	}
	if d.plan.buffered.Add(r.awaited) {
		d.plan.BufferedCollectives++
		d.plan.noteBuffered(m.line)
	}
	d.resume(r)
}

// mayLeave reports whether a member could leave the collective now if its messages were eager and linear. In a
// broadcast or a scatter any member can once the root has entered. In a reduce or a gather any member but the root
// can.
func (m *openCollective) mayLeave(r *runner) bool {
	switch root := m.members[m.call.Root]; {
	case !m.op.HasRoot():
		return false
	case m.call.Bytes == 0: // the collective moves nothing, and the trace does not show its root
		return true
	case m.op == vef.Broadcast || m.op == vef.Scatter:
		return root != nil
	default:
		return root != r
	}
}

// blockerOf returns a runner without which r cannot go on, or nil if none can be found. In a collective that is the
// root if the root has not entered, and otherwise the first member that has not.
func (d *dryRun) blockerOf(r *runner) *runner {
	switch r.state {
	case sending:
		return &d.ranks[d.unposted[r.awaited].dst]
	case receiving:
		return d.runnerOf(d.senderOf(r.task, r.awaited), false, r.awaited)
	}
	m := d.collectives[r.awaited]
	absent := m.call.Root
	if m.members[absent] != nil {
		absent = slices.Index(m.members, nil)
	}
	return d.runnerOf(m.call.Tasks[absent], true, r.awaited)
}

// chainLookahead is how many steps of each chain runnerOf searches. The chains that the converter writes issue their
// record within a few steps of the wait before it.
const chainLookahead = 4

// runnerOf returns the runner of a task that will issue the given message or enter the given collective. A rank has
// only one runner. For an agent the result is nil if no chain has the record within chainLookahead steps.
func (d *dryRun) runnerOf(task int, collective bool, id int64) *runner {
	if task < len(d.ranks) {
		return &d.ranks[task]
	}
	runners := d.agents[task-len(d.ranks)].runners
	for i := range runners {
		at := runners[i].at
		for steps := 0; at != 0 && steps < chainLookahead; steps++ {
			at = d.readChain(task, at)
			if d.chainStep.Collective == collective && d.chainStep.ID == id {
				return &runners[i]
			}
		}
	}
	return nil
}

// A senderFinder finds the senders of the messages to one task, which a step's dependency does not name. It reads the
// trace's list of the task's inbound messages only as far as needed.
type senderFinder struct {
	messages *vef.Inbound
	senders  map[int64]int // by id, for the messages that were not yet issued when they were read
	pruneAt  int           // the size of senders above which the issued messages are removed
}

// senderOf returns the task that will send the message with the given id, not yet issued, to the receiver.
func (d *dryRun) senderOf(receiver int, id int64) int {
	if d.senders == nil {
		d.senders = map[int]*senderFinder{}
	}
	f := d.senders[receiver]
	if f == nil {
		f = &senderFinder{messages: d.trace.Inbound(receiver), senders: map[int64]int{}}
		d.senders[receiver] = f
	}
	if len(f.senders) > f.pruneAt {
		maps.DeleteFunc(f.senders, func(id int64, _ int) bool { return d.issued.Has(id) })
		f.pruneAt = 2*len(f.senders) + 16
	}
	for {
		if sender, found := f.senders[id]; found {
			return sender
		}
		next, sender, err := f.messages.Next()
		if err != nil { // not io.EOF: vef.Load has checked that the message is in the list
			d.fail(err)
			return receiver
		}
		if !d.issued.Has(next) {
			f.senders[next] = sender
		}
	}
}
