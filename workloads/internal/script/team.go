package script

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// A Team is a communicator: strands on different hosts that take part in collectives together.
type Team struct {
	Members []*Strand
	comm    int // 0 until it is first used
}

// Collective has a team do an operation on at least one byte. That is the whole vector in an allreduce, a broadcast or
// a reduce; each member's block in an allgather or a reduce-scatter; and what each member has for each other one in an
// alltoall. The first member is the root. A team of one does nothing.
func (s *Script) Collective(team *Team, op vef.Op, bytes int64) {
	size := int64(len(team.Members))
	if size < 2 {
		return
	}
	if team.comm == 0 {
		team.comm = s.mix.communicator(s, team.Members)
	}
	r := vef.Record{Collective: true, ID: s.current.collectives.take(), Comm: team.comm, Op: op}
	s.totals.Collectives++
	if op == vef.ReduceScatter { // VEF3 lacks it, so it is an alltoall with an annotation.
		r.Op = vef.Alltoall
		if m := s.mix; m.out != nil {
			m.fail(m.out.AddBlocks(op, r.ID, slices.Repeat([]int64{bytes}, int(size))))
		}
	}
	for i, member := range team.Members {
		r.Bytes, r.RecvBytes = lineSizes(op, bytes, size, i == 0)
		s.write(member, &r, member.Place)
	}
}

// lineSizes returns the two sizes in a member's line of a collective, as docs/format.md gives them.
func lineSizes(op vef.Op, bytes, members int64, isRoot bool) (send, receive int64) {
	switch {
	case op == vef.Allreduce:
		return bytes, bytes
	case op == vef.Allgather:
		return bytes, bytes * members
	case op == vef.ReduceScatter:
		return bytes * (members - 1), 1
	case op == vef.Broadcast && !isRoot, op == vef.Reduce && isRoot:
		return 0, bytes
	}
	return bytes, 0
}
