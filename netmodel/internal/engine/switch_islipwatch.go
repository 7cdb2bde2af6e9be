package engine

import "github.com/vefkit/vefkit/netmodel/unit"

// This file keeps iSLIP from starving a queue whose input and output are never free together, as happens when packets
// differ in length. It does nothing while all packets keep in step.

// A watch follows one requester of an output's lane until that is served, and then the next, round robin.
type watch struct {
	// requester is the one that is watched if passedOver is positive, and otherwise where the round robin resumes.
	requester int32
	// passedOver is for how long the output has sent other packets, out of step with that requester's input.
	passedOver unit.Time
}

// islipPatience is how many times longer an output must have passed a requester over than it would have to wait for it.
// The waits thus take at most 1/16 of the time that the output sends, for each lane.
const islipPatience = 16

// watchPassedOver updates the watches of an output that has just started the packet of a grant: those of the packet's
// lane, and of the lanes whose turn came before.
func (s *shard) watchPassedOver(u *node, g islipGrant, now unit.Time) {
	m, o := u.allocator.islip, &u.ports[g.out]
	for untried, l := g.lanes, -1; l != g.lane; untried = untried.without(l) {
		l = untried.from(g.start)
		w := &m.watches[g.out*s.lanes+l]
		if l == g.lane && w.requester == g.requester {
			*w = watch{requester: g.requester + 1}
			m.outputs[g.out].overdue = m.outputs[g.out].overdue.without(l)
			continue
		}
		if o.waiting&(1<<l) == 0 {
			continue
		}
		w.requester = nextInSet(u.requesters(g.out*s.lanes+l), w.requester)
		if !m.isFree(w.requester) && m.inputs[int(w.requester)/s.lanes].releaseAt != o.freeAt {
			w.passedOver += o.freeAt - now
		}
	}
}

// findOverdue decides for which watched requesters an idle output waits from now on. Such a requester also takes its
// lane's turn, so that smaller packets cannot use up its credits.
func (s *shard) findOverdue(u *node, o *port, now unit.Time) {
	m, out := u.allocator.islip, int(o.index)
	for rest := o.waiting &^ m.outputs[out].overdue; rest != 0; rest &= rest - 1 {
		l := rest.from(0)
		w := &m.watches[out*s.lanes+l]
		if w.passedOver == 0 {
			continue
		}
		wait := o.link.FullTime // a free input is left to the pointers, unless they keep missing it
		if !m.isFree(w.requester) {
			wait = m.inputs[int(w.requester)/s.lanes].releaseAt - now
		}
		if wait <= w.passedOver/islipPatience {
			m.outputs[out].overdue |= 1 << l
			u.lanes[out*s.lanes+l].nextRequester = w.requester
		}
	}
}
