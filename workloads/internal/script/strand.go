package script

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A Place is a chain on one of a generator's hosts. Different places run independently. Chain 0 runs in the host's
// own task, unless another component has taken that task; all other chains run in the host's agent.
type Place struct {
	Host  int
	Chain int64 // under 2^50
}

// A Strand is a sequential activity at a Place. It holds the dependency and the computation for the activity's next
// record. A new Strand starts at the component's start. A Strand that begins with Await may reuse the Place of an
// earlier Strand that has ended.
type Strand struct {
	Place
	// The next record is issued delay after this dependency.
	dep   vef.Dep
	depID int64
	delay unit.Time

	inStep bool // BeginStep has been called
	marked bool // a region's mark waits for the next record
}

// At returns a new strand.
func At(host int, chain int64) Strand { return Strand{Place: Place{host, chain}} }

// Compute adds computation time before the strand's next record.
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

// Flush writes a marker if the strand has waited, computed or begun a step since its last record. Call it at the end
// of a strand, or a final wait or computation is lost.
func (s *Script) Flush(st *Strand) {
	if st.dep == vef.AfterReceive || st.delay > 0 || st.marked {
		s.HandOff(st, st.Place)
	}
}

// BeginStep has a strand of chain 0 leave the region "step", if it is in it, and enter it anew. The last step ends with
// the strand. In a mix of several components it does nothing, since their tasks have no steps in common.
func (s *Script) BeginStep(st *Strand) {
	m := s.mix
	if len(m.scripts) > 1 {
		return
	}
	if m.out != nil && m.err == nil {
		region, err := m.out.AddRegion(vef.StepRegion, vef.NoRegion)
		m.fail(err)
		mark := vef.Mark{Region: region, OffsetPS: s.timePS(st)}
		if st.inStep {
			m.fail(m.out.AddMark(s.owner(st.Place), mark))
		}
		mark.Enter = true
		m.fail(m.out.AddMark(s.owner(st.Place), mark))
	}
	st.inStep, st.marked = true, true
}
