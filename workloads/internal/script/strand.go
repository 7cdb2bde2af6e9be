package script

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A Place is a line of work on one of a generator's hosts. Places run
// independently. Chain 0 is the host's task, unless another component has taken
// that; all others are in its agent.
type Place struct {
	Host  int
	Chain int64 // under 2^50
}

// A Strand follows what a Place does, one thing after another. A new one is at
// the component's start. One that begins with Await may also take up a Place
// that an earlier Strand has left.
type Strand struct {
	Place
	// The next record is issued delay after this dependency.
	dep   vef.Dep
	depID int64
	delay unit.Time
}

// At returns a new strand.
func At(host int, chain int64) Strand { return Strand{Place: Place{host, chain}} }

// Compute lets time pass.
func (st *Strand) Compute(t unit.Time) { st.delay += min(t, unit.MaxTime-st.delay) }

// Send sends a message to another host, and returns its id.
func (s *Script) Send(from *Strand, to Place, bytes int64) int64 {
	r := vef.Record{ID: s.current.messages.take(), Bytes: bytes}
	s.totals.Messages++
	s.totals.Received[to.Host] += bytes
	s.totals.Bytes += bytes // the trace fails before this overflows
	s.write(from, &r, to)
	return r.ID
}

// NextID returns the id of the next Send. Those in one series are consecutive.
func (s *Script) NextID() int64 { return s.current.messages.first + s.current.messages.count }

// HandOff signals a place on the same host, and returns an id to Await there.
func (s *Script) HandOff(from *Strand, to Place) int64 {
	r := vef.Record{ID: s.series[0].messages.take()}
	s.write(from, &r, to)
	return r.ID
}

// Await makes a strand wait for a message or a hand-off to its place.
func (s *Script) Await(st *Strand, id int64) {
	s.Flush(st)
	st.dep, st.depID = vef.AfterReceive, id
}

// Flush writes a marker if a strand has waited or computed since its last
// record. A strand that does either at its end needs that.
func (s *Script) Flush(st *Strand) {
	if st.dep == vef.AfterReceive || st.delay > 0 {
		s.HandOff(st, st.Place)
	}
}

// A Team is the strands of a communicator, on different hosts.
type Team struct {
	Members []*Strand
	comm    int // 0 until it is first used
}

// Allreduce has a team reduce a vector of at least one byte. A team of one does nothing.
func (s *Script) Allreduce(team *Team, bytes int64) {
	s.collective(team, vef.Record{Op: vef.Allreduce, Bytes: bytes, RecvBytes: bytes})
}

// Alltoall has each member of a team send so many bytes to each other one.
func (s *Script) Alltoall(team *Team, bytes int64) {
	s.collective(team, vef.Record{Op: vef.Alltoall, Bytes: bytes})
}

func (s *Script) collective(team *Team, r vef.Record) {
	if len(team.Members) < 2 {
		return
	}
	if team.comm == 0 {
		team.comm = s.mix.communicator(s, team.Members)
	}
	r.Collective, r.ID, r.Comm = true, s.current.collectives.take(), team.comm
	s.totals.Collectives++
	for _, member := range team.Members {
		s.write(member, &r, member.Place)
	}
}
