package lower

import (
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// collectiveTag marks the messages of an expanded collective. No MPI tag, nor
// any 32-bit number, equals it, and it never has a surplus for a wildcard to take.
const collectiveTag = math.MinInt64

type commState struct {
	number   int                // in the output; -1 until it is needed
	meetings map[int64]*meeting // by their order on the communicator
}

// A meeting is a collective that some members have entered.
type meeting struct {
	first    Call // without its lists
	opener   string
	id       int64
	arrived  int
	rootCame bool
	clock    int64
	waiting  []*rank
}

func (l *lowering) collective(r *rank, c *Call) error {
	l.report.Collectives[c.Name]++
	state := l.comms[c.Comm]
	if state == nil {
		state = &commState{number: -1, meetings: map[int64]*meeting{}}
		l.comms[c.Comm] = state
	}
	order := r.joined[c.Comm]
	r.joined[c.Comm]++
	m := state.meetings[order]
	if m == nil {
		m = &meeting{first: Call{Name: c.Name, Op: c.Op, Comm: c.Comm, Root: c.Root, Bytes: c.Bytes}, opener: r.reader.Place(), id: l.nextCollective}
		state.meetings[order] = m
		if c.Op <= Alltoall {
			l.nextCollective++
		}
	}
	if c.Op != m.first.Op || c.Root != m.first.Root {
		return fmt.Errorf("this is %s with root %d, but another rank has %s with root %d at the same point (%s): "+
			"record all ranks, with logging on throughout", c.Name, c.Root, m.first.Name, m.first.Root, m.opener)
	}
	m.arrived++
	m.rootCame, m.clock = m.rootCame || c.Rank == c.Root, max(m.clock, r.clock)
	last := m.arrived == len(c.Comm.Ranks)
	if last {
		delete(state.meetings, order)
	}
	if c.Op > Alltoall {
		r.queued = expand(c)
		return nil
	}
	if err := l.writeCollective(r, c, m, state); err != nil {
		return err
	}
	// A replay may use an algorithm in which any rank waits for any other. Holding
	// all of them here keeps a wildcard from taking a message that it would deadlock on.
	if !last {
		r.meeting, m.waiting = m, append(m.waiting, r)
		return nil
	}
	r.clock = m.clock
	for _, other := range m.waiting {
		other.clock = m.clock
		l.resume(other)
	}
	return nil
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

// expand returns the sends and receives of a rank's part in a collective that
// VEF cannot hold.
func expand(c *Call) (calls []Call) {
	n := len(c.Comm.Ranks)
	send := func(to int, bytes int64) {
		calls = append(calls, Call{Kind: Send, Comm: c.Comm, Peer: c.Comm.Ranks[to], Tag: collectiveTag, Bytes: bytes})
	}
	receive := func(from int) {
		const request = math.MinInt64 // waited for at once, so one will do
		calls = append(calls,
			Call{Kind: Post, Comm: c.Comm, Peer: c.Comm.Ranks[from], Tag: collectiveTag, Request: request, Blocking: true},
			Call{Kind: Wait, Request: request})
	}
	if c.Op == Scan { // recursive doubling
		for distance := 1; distance < n; distance *= 2 {
			if c.Rank+distance < n {
				send(c.Rank+distance, c.Bytes)
			}
			if c.Rank >= distance {
				receive(c.Rank - distance)
			}
		}
		return calls
	}
	// Every block that is not empty goes straight to its rank.
	for distance := 1; distance < n; distance++ {
		if to := (c.Rank + distance) % n; c.Sends[to] > 0 {
			send(to, c.Sends[to])
		}
	}
	for distance := 1; distance < n; distance++ {
		from := (c.Rank - distance + n) % n
		if c.Op == Alltoallv && c.Receives[from] > 0 || c.Op == ReduceScatter && c.Sends[c.Rank] > 0 {
			receive(from)
		}
	}
	return calls
}
