// Package script turns what generators do, in terms of hosts and chains, into
// the records of one trace. It numbers and labels messages, merges the
// components of a mix, and decides what runs in a task and what in its agent.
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
	// OpenLoop means that it only injects, so that it can share tasks with others that do.
	OpenLoop bool
	// OneSeries promises that it uses a single series, which can spare it a run.
	OneSeries bool
	Records   float64 // about how many it makes
	// Run makes the traffic. It may be called twice, and must do the same each time.
	// Everything must be made after all that it waits for.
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
	consecutive bool // its hosts, which spares a look-up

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

// Advance says that what follows happens about t after the component's start,
// which never falls. That orders the components' records in the file. It
// reports whether to go on.
func (s *Script) Advance(t unit.Time) bool {
	s.now = min(t, unit.MaxTime)
	if at := s.component.Start + s.now; at >= s.horizon && !s.yield(at) {
		return false
	}
	return !s.Failed()
}

// Failed reports whether the trace has failed or been interrupted.
func (s *Script) Failed() bool { return s.mix.err != nil }

// NewGroup starts a group in a series from 1 to groupSeries, for the messages and
// collectives that follow. All groups of a series must have as many of each.
func (s *Script) NewGroup(series int) {
	s.InGroup(series)
	s.current.groups++
}

// InGroup puts what follows in the latest group of a series, or with 0 in none.
func (s *Script) InGroup(series int) { s.current = &s.series[series] }

// Inject sends a message at the time of the last Advance, whatever the network does.
func (s *Script) Inject(src, dst int, bytes int64) {
	strand := Strand{Place: Place{Host: src}, delay: s.now}
	s.Send(&strand, Place{Host: dst}, bytes)
}

// write completes a record from its strand, and makes the strand go on from it.
func (s *Script) write(from *Strand, r *vef.Record, to Place) {
	r.Dep, r.DepID, r.TimePS = from.dep, from.depID, int64(from.delay)
	if from.dep == vef.AtTime {
		r.TimePS += int64(s.component.Start)
	}
	from.dep, from.depID, from.delay = vef.AfterSend, r.ID, 0
	if r.Collective {
		from.dep = vef.AfterCollective
	}
	s.mix.write(s, r, from.Place, to)
}

// owner returns the ordinary task on a place's host.
func (s *Script) owner(p Place) int {
	if s.consecutive {
		return s.component.Hosts[0] + p.Host
	}
	return s.component.Hosts[p.Host]
}
