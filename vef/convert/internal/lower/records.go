package lower

import (
	"fmt"

	"github.com/vefkit/vefkit/vef"
)

// maxTimePS is VEF's limit on the time of a record.
const maxTimePS = 1 << 61

// A strand is a sequence of records: a rank's program, or a chain of its agent.
type strand struct {
	task  int
	chain int64

	// The next record's dependency and time.
	dep       vef.Dep
	depID     int64
	computePS int64
	probe     bool // the dependency is a probe's

	// hasEvents says that some events or marks lie before the next record, the last at eventPS.
	hasEvents bool
	eventPS   int64
}

// agentOf returns the number of a rank's agent, which it adds at the first use.
func (l *lowering) agentOf(r *rank) int {
	if r.agent == 0 && l.err == nil {
		r.agent, l.err = l.out.AddAgent(r.index)
		l.report.Agents++
	}
	return r.agent
}

// newChain starts a chain in a rank's agent. Its number is above all ranks, since the chain that answers rank i has
// the number i.
func (l *lowering) newChain(r *rank) strand {
	r.chains++
	return strand{task: l.agentOf(r), chain: int64(len(l.ranks)) + r.chains}
}

// write gives a record the strand's pending dependency and computation, and makes
// the next one follow it. A failure is kept in l.err.
func (l *lowering) write(s *strand, rec vef.Record) {
	rec.Task, rec.Dep, rec.DepID, rec.TimePS, rec.Probe = s.task, s.dep, s.depID, s.computePS, s.probe
	s.dep, s.depID, s.computePS, s.probe = vef.AfterSend, rec.ID, 0, false
	s.hasEvents, s.eventPS = false, 0
	if rec.Collective {
		s.dep = vef.AfterCollective
	}
	if l.err == nil {
		l.err = l.out.WriteInChain(rec, s.chain)
		if l.err != nil && (max(rec.Bytes, rec.RecvBytes) > maxBytes || rec.TimePS > maxTimePS) {
			l.err = fmt.Errorf("%w: check this call's size, and the computation before it", l.err)
		}
	}
}

// writeMessage writes a message and returns its id. An empty message to the strand's own rank or agent is a hand-off,
// which takes no time.
func (l *lowering) writeMessage(s *strand, dst int, bytes int64) int64 {
	return l.writeSend(s, dst, bytes, vef.Standard)
}

// writeSend is writeMessage with a mode, which only a message between the ranks of an MPI program can have.
func (l *lowering) writeSend(s *strand, dst int, bytes int64, mode vef.SendMode) int64 {
	l.nextID++
	l.write(s, vef.Record{ID: l.nextID - 1, Dst: dst, Bytes: bytes, Mode: mode})
	return l.nextID - 1
}

func (l *lowering) writeMarker(s *strand) int64 { return l.writeMessage(s, s.task, 0) }

// awaitMessage makes a strand's next record wait for a message. A record has one
// dependency and counts its time from there, so an earlier wait, computation, event or mark
// goes into a marker first.
func (l *lowering) awaitMessage(s *strand, id int64) {
	if s.dep == vef.AfterReceive || s.computePS > 0 || s.hasEvents {
		l.writeMarker(s)
	}
	s.dep, s.depID = vef.AfterReceive, id
}

// dependOn makes a rank wait for a message, or with a probe only for its announcement.
func (l *lowering) dependOn(r *rank, m *message, probe bool) {
	r.waitUntil(m.clock)
	switch {
	case m.marker:
	case !m.probed:
		l.awaitMessage(&r.strand, m.id)
		m.probed, r.probe = probe, probe
	case !probe:
		l.writeEvent(r, vef.ReceiveProbed, m.id)
	}
}

func (r *rank) waitUntil(clock int64) {
	if clock > r.clock {
		r.waitedPS, r.clock = r.waitedPS+clock-r.clock, clock
	}
}
