package lower

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// A commState lives while some collective on its communicator is open. When none
// is, all members have entered equally many, so the count can start again.
type commState struct {
	number   int                // in the output; -1 until it is needed
	entered  []int64            // collectives, by rank
	meetings map[int64]*meeting // by their order on the communicator
}

// A meeting is a collective that some members have entered.
type meeting struct {
	first    Call // without its list
	opener   string
	id       int64
	arrived  int
	rootCame bool
	clock    int64
	waiting  []*rank
	receives [][]int64 // of an Exchange, by rank
}

func (l *lowering) collective(r *rank, c *Call) error {
	ranks := len(c.Comm.Ranks)
	state := l.comms[c.Comm]
	if state == nil {
		state = &commState{number: -1, entered: make([]int64, ranks), meetings: map[int64]*meeting{}}
		l.comms[c.Comm] = state
	}
	order := state.entered[c.Rank]
	state.entered[c.Rank]++
	m := state.meetings[order]
	if m == nil {
		m = l.newMeeting(r, c)
		state.meetings[order] = m
	}
	if c.Op != m.first.Op || c.Root != m.first.Root {
		return fmt.Errorf("this is %s with root %d, but another rank has %s with root %d at the same point (%s): "+
			"record all ranks, with logging on throughout", c.Name, c.Root, m.first.Name, m.first.Root, m.opener)
	}
	m.arrived++
	m.rootCame, m.clock = m.rootCame || c.Rank == c.Root, max(m.clock, r.clock)
	if m.arrived == ranks {
		if delete(state.meetings, order); len(state.meetings) == 0 {
			delete(l.comms, c.Comm)
		}
	}
	switch c.Op {
	case Scan:
		r.expansion = expansion{c.Comm, scanSteps(c.Rank, ranks, c.Bytes)}
		return nil
	case Exchange:
		m.receives[c.Rank] = c.Receives
	default:
		if err := l.writeCollective(r, c, m, state); err != nil {
			return err
		}
	}
	// A replay may use an algorithm in which any rank waits for any other. Holding
	// all of them here keeps a wildcard from taking a message that it would deadlock on.
	if m.arrived < ranks {
		r.meeting, m.waiting = m, append(m.waiting, r)
		return nil
	}
	for rank := range m.receives {
		l.ranks[c.Comm.Ranks[rank]].expansion = expansion{c.Comm, directSteps(rank, m.receives)}
	}
	r.clock = m.clock
	for _, other := range m.waiting {
		other.clock = m.clock
		l.resume(other)
	}
	return nil
}

func (l *lowering) newMeeting(r *rank, c *Call) *meeting {
	m := &meeting{first: Call{Name: c.Name, Op: c.Op, Comm: c.Comm, Root: c.Root, Bytes: c.Bytes}, opener: r.reader.Place()}
	if c.Op == Exchange {
		m.receives = make([][]int64, len(c.Comm.Ranks))
	} else if c.Op != Scan {
		m.id = l.nextCollective
		l.nextCollective++
	}
	return m
}

func (l *lowering) writeCollective(r *rank, c *Call, m *meeting, state *commState) (err error) {
	if state.number < 0 {
		if state.number, err = l.commNumber(c.Comm); err != nil {
			return err
		}
	}
	rec := vef.Record{Collective: true, ID: m.id, Comm: state.number, Op: vef.Op(c.Op)}
	bytes, isRoot := c.Bytes, c.Rank == c.Root
	if c.Op <= Allreduce && bytes != m.first.Bytes {
		bytes = m.first.Bytes
		l.resized.add(r)
	}
	switch {
	case c.Op == Allreduce && bytes == 0:
		rec.Op = vef.Barrier // VEF has no empty allreduce
	case c.Op == Allreduce:
		rec.Bytes, rec.RecvBytes = bytes, bytes
	case c.Op == Allgather, c.Op == Gather && isRoot:
		rec.Bytes, rec.RecvBytes = bytes, c.Total
	case c.Op == Scatter && isRoot:
		rec.Bytes, rec.RecvBytes = c.Total, bytes
	case c.Op == Broadcast && !isRoot, c.Op == Reduce && isRoot, c.Op == Scatter:
		rec.RecvBytes = bytes
	default:
		rec.Bytes = bytes
	}
	return l.write(r, rec)
}

// commNumber gives communicators with the same ranks one number in the output,
// where each collective has its own id anyway.
func (l *lowering) commNumber(comm *Comm) (number int, err error) {
	if len(comm.Ranks) == len(l.ranks) && slices.IsSorted(comm.Ranks) {
		return 0, nil
	}
	key := fmt.Sprint(comm.Ranks)
	number, ok := l.commNumbers[key]
	if !ok {
		number, err = l.out.AddCommunicator(comm.Ranks)
		l.commNumbers[key] = number
	}
	return number, err
}

// needsNoOthers reports whether a waiting rank has all the data that it gets
// from the collective.
func (m *meeting) needsNoOthers(r *rank) bool {
	switch m.first.Op {
	case Broadcast, Scatter:
		return m.rootCame
	case Reduce, Gather:
		return r.index != m.first.Comm.Ranks[m.first.Root]
	}
	return false
}
