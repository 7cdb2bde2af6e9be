package gpu

import (
	"fmt"

	"github.com/vefkit/vefkit/vef"
)

// A mismatch says that the files' collectives cannot be those of one run.
type mismatch struct{ fault string }

func (m mismatch) Error() string {
	return m.fault + ": check that the files are those of one run and of the same steps, and that they name " +
		"their process groups"
}

// matchCollectives finds the collectives that all members have. A profile's window can cut through the others.
func (j *job) matchCollectives() error {
	var calls, complete int
	for _, g := range j.groups {
		g.complete = map[Key]bool{}
		for _, u := range g.users {
			calls += len(u.group.ops)
		}
		first := g.users[0]
		for _, index := range first.group.ops {
			op, found := &first.rank.Ops[index], 0
			for _, u := range g.users {
				other := u.op(op.Key)
				if other == nil {
					break
				} else if !op.agrees(other) {
					return mismatch{fmt.Sprintf("%s has %s of %d bytes where %s has %s of %d",
						first.rank.place(op), op.Name(), op.Bytes, u.rank.place(other), other.Name(), other.Bytes)}
				}
				found++
			}
			if found == len(g.users) && g.seated == len(g.members) {
				g.complete[op.Key] = true
				complete += found
			}
		}
	}
	if 2*complete < calls {
		return mismatch{fmt.Sprintf("%s: most collectives are missing from some member's file", j.Path)}
	}
	return nil
}

// op returns the user's call of a collective, or nil.
func (u user) op(key Key) *Op {
	if index, ok := u.group.byKey[key]; ok {
		return &u.rank.Ops[index]
	}
	return nil
}

// agrees reports whether two members' calls can be one collective.
func (op *Op) agrees(other *Op) bool {
	switch op.Operation {
	case vef.Allreduce, vef.Broadcast, vef.Reduce, vef.ReduceScatter:
		return op.Operation == other.Operation && (op.Bytes == other.Bytes || op.UnequalBlocks && other.UnequalBlocks)
	}
	return op.Operation == other.Operation
}

// A partner is the other end of a send or a receive.
type partner struct {
	rank int
	op   int32
}

// matchMessages pairs sends with receives, oldest first for each source, destination and tag. Where the two ends have
// unequal numbers of them, the window has cut through some, and they pair only within a step.
func (j *job) matchMessages() {
	type channel struct{ source, destination, tag, step int }
	channelOf := func(rank int, op *Op) channel {
		if op.Kind == Send {
			return channel{rank, j.peer(rank, op), op.Tag, 0}
		}
		return channel{j.peer(rank, op), rank, op.Tag, 0}
	}
	each := func(kind Kind, visit func(c channel, end partner, op *Op)) {
		for rank := range j.seats {
			for i := range j.seats[rank].Ops {
				if op := &j.seats[rank].Ops[i]; op.Kind == kind {
					visit(channelOf(rank, op), partner{rank, int32(i)}, op)
				}
			}
		}
	}
	surplus, sends := map[channel]int{}, map[channel][]partner{}
	each(Send, func(c channel, _ partner, _ *Op) { surplus[c]++ })
	each(Receive, func(c channel, _ partner, _ *Op) { surplus[c]-- })
	inStep := func(c channel, op *Op) channel {
		if surplus[c] != 0 {
			c.step = op.Step
		}
		return c
	}
	each(Send, func(c channel, send partner, op *Op) { sends[inStep(c, op)] = append(sends[inStep(c, op)], send) })
	each(Receive, func(c channel, receive partner, op *Op) {
		if queue := sends[inStep(c, op)]; len(queue) > 0 {
			j.link(receive, queue[0])
			j.link(queue[0], receive)
			sends[inStep(c, op)] = queue[1:]
		}
	})
}

func (j *job) link(from, to partner) {
	s := &j.seats[from.rank]
	if s.partners == nil {
		s.partners = map[int32]partner{}
	}
	s.partners[from.op] = to
}
