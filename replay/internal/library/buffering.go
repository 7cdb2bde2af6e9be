package library

import (
	"maps"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// deadlockSearch is what a dry run needs to find who waits for whom.
type deadlockSearch struct {
	// lastUnblocked is where the last deadlock was. The next is likely to be near.
	lastUnblocked *runner
	firstRank     int // all before it are done
	searches      int64
	senders       map[int]*senderFinder // by the receiving task
}

// breakDeadlock is called when no runner can go on. It buffers what holds up one cycle of runners that wait for each
// other, and nothing that merely waits for them. It reports false if all are done or the trace itself deadlocks.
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

// cycleFrom follows the waits from a runner until they close, or lead to one that waits for nobody alive.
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

// unblock lets some of the runners go on by the mildest means, and reports whether there was any. A small
// collective would not have held them in the first place. Of sends it takes all, as a larger eager limit would,
// but synchronous ones only where the converter must have guessed wrong, since no library buffers those.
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

func (d *dryRun) bufferAwaited(r *runner, evenSynchronous bool) {
	if r.state == sending && (evenSynchronous || !d.unposted[r.awaited].synchronous) {
		d.bufferSend(r.awaited)
	}
}

// leaveEarly lets a runner out of a rooted collective in which it needs nothing from those that are absent.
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

func (m *openCollective) mayLeave(r *runner) bool {
	switch root := m.members[m.call.Root]; {
	case !m.op.HasRoot():
		return false
	case m.call.Bytes == 0: // the trace does not show its root, and it moves nothing
		return true
	case m.op == vef.Broadcast || m.op == vef.Scatter:
		return root != nil
	default:
		return root != r
	}
}

// blockerOf returns a runner without which r cannot go on, or nil if that cannot be told.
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

// chainLookahead is how many steps of each chain are searched for a record. The converter's
// chains make theirs within a few steps of what they wait for.
const chainLookahead = 4

// runnerOf returns the runner of a task that has a record ahead of it, or nil.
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

// A senderFinder reads the list of the messages to a task as far as it is asked. A step does not
// name the sender of what it waits for.
type senderFinder struct {
	messages *vef.Inbound
	senders  map[int64]int // of the messages that have been read and were not issued then
	pruneAt  int
}

// senderOf returns the task that has yet to send a message to another.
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
		if err != nil { // loading has checked that the message is listed
			d.fail(err)
			return receiver
		}
		if !d.issued.Has(next) {
			f.senders[next] = sender
		}
	}
}
