// Package script turns what generators do, in terms of hosts and chains, into
// the records of one trace. It numbers and labels messages, merges the
// components of a mix, and decides what runs in a task and what in its agent.
//
// A generator writes to a [Script] (script.go). An open loop calls [Script.Advance] and [Script.Inject]. A closed
// loop keeps a [Strand] for each sequential activity, and has it compute, send and wait (strand.go), alone or
// in a [Team] (team.go). [Write] runs the generators and interleaves their records by time (mix.go).
package script

import (
	"hash/fnv"
	"math/rand/v2"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A Component is one generator's part of a trace.
type Component struct {
	Name  string
	Class int   // or -1
	Hosts []int // the task of each of the generator's hosts
	Start unit.Time
	// OpenLoop means that the component only injects messages at fixed times and never waits, so it can share tasks
	// with other open loops.
	OpenLoop bool
	// OneSeries promises that the component uses a single series of ids. The last component of a mix then needs no
	// counting run.
	OneSeries bool
	Records   float64 // an estimate of the records that it makes, for the progress
	// Run makes the traffic. It may be called twice, and must do the same each time. It must make each record after
	// all those that the record waits for.
	Run func(*Script)
}

// Totals count what a component made. Markers and hand-offs are not messages.
type Totals struct {
	Messages, Groups, Collectives int64
	Bytes                         int64   // in the messages
	Received                      []int64 // bytes, by the generator's host
}

// A Script is what a component's generator writes to. The first failure sticks,
// and makes Advance return false.
type Script struct {
	component   *Component
	index       int // in the mix
	mix         *mix
	consecutive bool // the component's hosts are consecutive tasks, which spares a look-up

	now     unit.Time // since the component's start
	horizon unit.Time // when another component is due
	yield   func(unit.Time) bool

	series  [1 + groupSeries]series // the ungrouped, and then those of groups
	current *series
	totals  Totals
}

// groupSeries is how many kinds of group a component may have.
const groupSeries = 2

// seriesOrder puts the ungrouped last, so that a trace's first ids are seldom markers'.
var seriesOrder = [1 + groupSeries]int{1, 2, 0}

// A series holds groups of one size, or no groups. Its ids are consecutive, so
// one line can label it all.
type series struct {
	messages, collectives idRange
	groups                int64
}

type idRange struct{ first, count int64 }

func (r *idRange) take() int64 {
	r.count++
	return r.first + r.count - 1
}

// Random returns a new stream of random numbers that depends only on the seed,
// the component's name and the purpose.
func (s *Script) Random(purpose string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(s.component.Name + "\x00" + purpose))
	// Neighbouring seeds would give related streams, so one generator seeds another.
	seeds := rand.NewPCG(uint64(s.mix.seed), hash.Sum64())
	return rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
}

// Advance says that the records that follow happen about t after the component's start. t must never decrease. It
// orders the components' records in the file, and is the time for Inject. Advance reports false if the generator
// should stop.
func (s *Script) Advance(t unit.Time) bool {
	s.now = min(t, unit.MaxTime)
	if at := s.component.Start + s.now; at >= s.horizon && !s.yield(at) {
		return false
	}
	return !s.Failed()
}

// Failed reports whether the trace has failed or been interrupted.
func (s *Script) Failed() bool { return s.mix.err != nil }

// NewGroup starts a labelled group, such as a query or a step, for the messages and collectives that follow. series
// is 1 or 2. All groups of a series must have the same number of messages, and of collectives.
func (s *Script) NewGroup(series int) {
	s.InGroup(series)
	s.current.groups++
}

// InGroup puts the records that follow in the latest group of a series, or in no group if series is 0.
func (s *Script) InGroup(series int) { s.current = &s.series[series] }

// Inject sends a message at the time of the last Advance, whatever the network does.
func (s *Script) Inject(src, dst int, bytes int64) {
	strand := Strand{Place: Place{Host: src}, delay: s.now}
	s.Send(&strand, Place{Host: dst}, bytes)
}

// write completes a record from its strand, and makes the strand go on from it.
func (s *Script) write(from *Strand, r *vef.Record, to Place) {
	r.Dep, r.DepID, r.TimePS = from.dep, from.depID, s.timePS(from)
	from.dep, from.depID, from.delay, from.marked = vef.AfterSend, r.ID, 0, false
	if r.Collective {
		from.dep = vef.AfterCollective
	}
	s.mix.write(s, r, from.Place, to)
}

// timePS returns the time of a strand's next record, if it computes no more.
func (s *Script) timePS(st *Strand) int64 {
	if st.dep == vef.AtTime {
		return int64(st.delay + s.component.Start)
	}
	return int64(st.delay)
}

// owner returns the ordinary task on a place's host.
func (s *Script) owner(p Place) int {
	if s.consecutive {
		return s.component.Hosts[0] + p.Host
	}
	return s.component.Hosts[p.Host]
}
