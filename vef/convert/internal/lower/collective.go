package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// maxBytes is VEF's limit on the sum of a collective's parts.
const maxBytes = 1 << 50

// A commState is the lowering's part of a communicator.
type commState struct {
	// numbers holds the output's communicator of the ranks, and that of their agents, plus one; 0 until first used.
	numbers [2]int
	entered []int64           // by rank: how many collectives it has entered; nil while none is open
	closed  int64             // how many of those all members have entered
	open    []*openCollective // the rest, in order
}

// An openCollective is a collective that some members have entered and others may not have.
type openCollective struct {
	name, firstPlace string // firstPlace is the file and position of the first member's call
	op               Op
	comm             *Comm
	root             int
	bytes            int64 // as the first member gives it

	parts   []part // by rank in comm
	arrived int
	clock   int64 // of the last to arrive
	sum     int64 // of the blocks; until all have come, as a scatter's root gives it
	// viaAgents is set if any member does not block: all must then use their agents.
	viaAgents bool
	started   bool  // some part is written
	id        int64 // in the output, or -1 until it has one
}

// A part is one member's call of a collective.
type part struct {
	collective *openCollective
	rank       *rank // nil until it arrives
	index      int
	clock      int64
	bytes      int64
	recvBytes  int64 // of a AlltoallvTotals
	blocks     []int64

	strand  *strand
	request *receive // if it is in the background
	inbox   []int64  // the ids of the messages to it, in a scan
	written bool
}

// collective enters a rank into a collective. A blocking call holds the rank until all members have entered, because
// a replay may use an algorithm in which any rank waits for any other. Holding it keeps a wildcard from taking a
// message that would deadlock in such a replay.
func (l *lowering) collective(r *rank, c *Call) error {
	m, state := l.nextOpenCollective(r, c), &c.Comm.state
	if c.Op != m.op || c.Root != m.root || c.Background && m.started {
		return fmt.Errorf("this is %s with root %d, but another rank has %s with root %d at the same point (%s): %s",
			c.Name, c.Root, m.name, m.root, m.firstPlace, l.source.Remedy())
	}
	p := &m.parts[c.Rank]
	p.collective, p.rank, p.index, p.strand = m, r, c.Rank, &r.strand
	p.clock, p.bytes, p.blocks = r.clock, c.Bytes, c.Blocks
	if c.Op <= Allreduce && c.Bytes != m.bytes {
		p.bytes = m.bytes
		l.resized.add(r)
	}
	if c.Op == Scatter && c.Rank == c.Root {
		m.sum = c.RecvBytes
	}
	if c.Op == AlltoallvTotals {
		p.recvBytes = c.RecvBytes
	}
	if c.Background {
		m.viaAgents, p.request = true, &receive{part: p}
		l.handOff(p)
		r.addRequest(p.request, c)
	} else {
		r.part = p
	}
	m.arrived, m.clock = m.arrived+1, max(m.clock, r.clock)
	if m.arrived < len(m.parts) {
		if c.Rank == m.root && l.candidates != nil { // the others may now be able to leave early
			for i := range m.parts {
				l.reconsiderPart(m, i)
			}
		}
		return nil
	}
	delete(l.openCollectives, m)
	state.open, state.closed = state.open[1:], state.closed+1
	if len(state.open) == 0 {
		state.entered, state.closed, state.open = nil, 0, nil
	}
	l.closeCollective(m)
	return nil
}

// reconsiderPart is [lowering.reconsider] for a member of a collective, if there is one and it has entered.
func (l *lowering) reconsiderPart(m *openCollective, index int) {
	if index < len(m.parts) && m.parts[index].rank != nil {
		l.reconsider(m.parts[index].rank)
	}
}

// nextOpenCollective returns the collective that a rank enters next on a communicator.
func (l *lowering) nextOpenCollective(r *rank, c *Call) *openCollective {
	state := &c.Comm.state
	if state.entered == nil {
		state.entered = make([]int64, len(c.Comm.Ranks))
	}
	order := int(state.entered[c.Rank] - state.closed)
	state.entered[c.Rank]++
	if order == len(state.open) {
		m := &openCollective{
			name: c.Name, firstPlace: r.reader.Place(), op: c.Op, comm: c.Comm, root: c.Root, bytes: c.Bytes,
			parts: make([]part, len(c.Comm.Ranks)), id: -1,
		}
		state.open, l.openCollectives[m] = append(state.open, m), true
	}
	return state.open[order]
}

// handOff moves a part to a chain of its rank's agent.
func (l *lowering) handOff(p *part) {
	r := p.rank
	if last := len(r.idleChains) - 1; last >= 0 {
		p.strand, r.idleChains = new(r.idleChains[last]), r.idleChains[:last]
	} else {
		p.strand = new(l.newChain(r))
	}
	l.awaitMessage(p.strand, l.writeMessage(&r.strand, p.strand.task, 0))
}

// closeCollective writes a collective that all members have entered, and lets them go on. Agents' lines cannot be
// written earlier: in a file without annotations, an agent that had entered could not answer a rank that has not.
func (l *lowering) closeCollective(m *openCollective) {
	m.sum = 0
	for i := range m.parts {
		p := &m.parts[i]
		m.sum = add(m.sum, p.bytes)
		if m.viaAgents && p.request == nil {
			p.request, p.rank.part = &receive{part: p}, nil
			p.rank.awaited = p.request
			l.handOff(p)
		}
	}
	if m.tooLarge() {
		err := fmt.Errorf("the %s moves more than 2^50 bytes, which VEF cannot hold: check its sizes", m.name)
		l.err = cmp.Or(l.err, err)
	} else if m.op.hasBlocks() {
		l.writeBlocks(m)
	}
	for i := range m.parts {
		if p := &m.parts[i]; !p.written {
			l.release(p, m.clock)
		}
	}
}

// release writes a part's records, and lets its rank go on at the given clock.
func (l *lowering) release(p *part, clock int64) {
	m, r := p.collective, p.rank
	if m.op == Scan {
		l.scan(p)
		l.reconsiderPart(m, p.index+1)
	} else {
		l.writeLine(p)
	}
	m.started, p.written = true, true
	if p.request != nil {
		l.fulfil(r, p.request, &message{id: l.writeMessage(p.strand, r.index, 0), clock: clock})
		return
	}
	r.waitUntil(p.needed())
	r.clock = max(r.clock, clock)
	l.resume(r)
}

// needed returns the clock at which the last rank entered whose data the part needs.
func (p *part) needed() int64 {
	switch m := p.collective; {
	case m.op == Broadcast || m.op == Scatter:
		return m.parts[m.root].clock
	case p.needsNoOthers():
		return p.clock
	default:
		return m.clock
	}
}

// needsNoOthers reports whether a part has all the data that it gets from its
// collective, even if some ranks have not come.
func (p *part) needsNoOthers() bool {
	switch m := p.collective; m.op {
	case Broadcast, Scatter:
		return m.parts[m.root].rank != nil
	case Reduce, Gather:
		return p.index != m.root
	case Scan:
		return p.index == 0 || m.parts[p.index-1].written
	}
	return false
}

// idOf returns a collective's id in the output, which it gets at its first use.
func (l *lowering) idOf(m *openCollective) int64 {
	if m.id < 0 {
		m.id = l.nextCollective
		l.nextCollective++
	}
	return m.id
}

// writeLine writes a part's record, for any collective but a scan.
func (l *lowering) writeLine(p *part) {
	m := p.collective
	rec := vef.Record{Collective: true, ID: l.idOf(m), Comm: l.commNumber(m), Op: vef.Op(m.op)}
	switch isRoot := p.index == m.root; {
	case m.op == Allreduce && p.bytes == 0:
		rec.Op = vef.Barrier // VEF has no empty allreduce
	case m.op == Allreduce:
		rec.Bytes, rec.RecvBytes = p.bytes, p.bytes
	case m.op == Allgather, m.op == Gather && isRoot:
		rec.Bytes, rec.RecvBytes = p.bytes, m.sum
	case m.op == Scatter && isRoot:
		rec.Bytes, rec.RecvBytes = m.sum, p.bytes
	case m.op == Broadcast && !isRoot, m.op == Reduce && isRoot, m.op == Scatter:
		rec.RecvBytes = p.bytes
	case m.op.hasBlocks():
		rec.Op, rec.Bytes, rec.RecvBytes = vef.Alltoall, p.bytes, 1
	default:
		rec.Bytes = p.bytes
	}
	l.write(p.strand, rec)
}

// commNumber returns the output's number for a collective's communicator. Communicators with the same tasks share a
// number, which is safe because each collective has its own id.
func (l *lowering) commNumber(m *openCollective) int {
	known, tasks := &m.comm.state.numbers[0], m.comm.Ranks
	if m.viaAgents {
		known = &m.comm.state.numbers[1]
	}
	if *known > 0 {
		return *known - 1
	}
	if m.viaAgents {
		tasks = nil
		for _, rank := range m.comm.Ranks {
			tasks = append(tasks, l.agentOf(l.ranks[rank]))
		}
	}
	key := fmt.Sprint(tasks)
	number, ok := l.commNumbers[key]
	isWorld := !m.viaAgents && len(tasks) == len(l.ranks) && slices.IsSorted(tasks)
	if !ok && !isWorld && l.err == nil {
		number, l.err = l.out.AddCommunicator(tasks)
		l.commNumbers[key] = number
	}
	*known = number + 1
	return number
}
