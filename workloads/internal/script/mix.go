package script

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// Limits on a mix.
const (
	MaxComponents = 1 << 12 // keeps the numbers of chains within the format's
	MaxRecords    = 1 << 32
)

// A mix runs the components twice: first to count their ids, so that each series
// gets a range of its own, and then to write them.
type mix struct {
	ctx     context.Context
	seed    int64
	scripts []*Script
	out     *vef.Writer // nil while counting
	hosts   []host
	closed  bool // some component is not open
	err     error

	records  int64   // in this pass
	done     float64 // in both
	expected float64
	progress func(fraction float64)
}

// A host is one of the trace's ordinary tasks.
type host struct {
	holder *Script // the script whose chain 0 the task runs; open loops share the task
	agent  int     // its task, or 0 while it needs none
}

// Options say how to write a mix.
type Options struct {
	Hosts    int
	Seed     int64
	Library  vef.Library
	Progress func(fraction float64)
}

// Write returns the trace of some components, which the caller must Close, with
// each one's totals and the number of agents.
func Write(
	ctx context.Context, components []Component, opts Options,
) (out *vef.Writer, totals []Totals, agents int, err error) {
	m := &mix{ctx: ctx, seed: opts.Seed, hosts: make([]host, opts.Hosts), progress: opts.Progress}
	m.start(components)
	counted := m.scripts
	if last := len(counted) - 1; components[last].OneSeries { // no later range depends on its count
		counted = counted[:last]
	}
	for i, s := range m.scripts {
		m.expected += s.component.Records
		if i < len(counted) {
			m.expected += s.component.Records
		}
	}
	for _, s := range counted {
		s.component.Run(s)
	}
	if m.err != nil {
		return nil, nil, 0, m.err
	}
	m.out, err = vef.NewWriter(opts.Hosts)
	if err != nil {
		return nil, nil, 0, err
	}
	m.out.SetLibrary(opts.Library)
	m.start(components)
	m.number(counted)
	m.merge()
	for _, s := range m.scripts {
		if m.err == nil {
			m.label(s)
		}
	}
	if m.err != nil {
		return nil, nil, 0, errors.Join(m.err, m.out.Close())
	}
	for _, s := range m.scripts {
		totals = append(totals, s.totals)
	}
	for _, h := range m.hosts {
		agents += min(h.agent, 1)
	}
	return m.out, totals, agents, nil
}

func (m *mix) start(components []Component) {
	m.scripts, m.records = nil, 0
	for i := range components {
		s := &Script{component: &components[i], index: i, mix: m, horizon: math.MaxInt64}
		s.totals.Received = make([]int64, len(s.component.Hosts))
		hosts := s.component.Hosts
		s.consecutive = slices.IsSorted(hosts) && hosts[len(hosts)-1]-hosts[0] == len(hosts)-1
		s.InGroup(0)
		m.closed = m.closed || !s.component.OpenLoop
		m.scripts = append(m.scripts, s)
	}
}

// number gives each series its first ids, in the order of the components.
func (m *mix) number(counted []*Script) {
	var messages, collectives int64
	for i, s := range m.scripts {
		for _, k := range seriesOrder {
			s.series[k].messages.first, s.series[k].collectives.first = messages, collectives
			if i < len(counted) {
				messages += counted[i].series[k].messages.count
				collectives += counted[i].series[k].collectives.count
			}
		}
	}
}

// label labels each series of a script that has run, and numbers its groups.
func (m *mix) label(s *Script) {
	for _, k := range seriesOrder {
		series := &s.series[k]
		for i, ids := range []idRange{series.messages, series.collectives} {
			r := vef.LabelRange{
				Collective: i == 1, First: ids.first, Last: ids.first + ids.count - 1,
				Label: vef.Label{Component: s.component.Name, Class: s.component.Class, Adapter: -1, Group: -1},
			}
			if series.groups > 0 {
				r.Group, r.Per = s.totals.Groups, ids.count/series.groups
				if ids.count%series.groups != 0 {
					panic("script: the groups of a series differ in size")
				}
			}
			if ids.count > 0 {
				m.fail(m.out.AddLabels(r))
			}
		}
		s.totals.Groups += series.groups
	}
}

// merge runs the component that is furthest behind, until it passes another.
// Ties go to the earlier component.
func (m *mix) merge() {
	type runner struct {
		*Script
		at     unit.Time
		resume func() (unit.Time, bool)
	}
	var live []runner
	for _, s := range m.scripts {
		resume, stop := iter.Pull(func(yield func(unit.Time) bool) {
			s.yield = yield
			s.component.Run(s)
		})
		defer stop()
		live = append(live, runner{s, s.component.Start, resume})
	}
	for len(live) > 0 && m.err == nil {
		first, horizon := 0, unit.Time(math.MaxInt64)
		for i := 1; i < len(live); i++ {
			if live[i].at < live[first].at {
				first, horizon = i, live[first].at
			} else {
				horizon = min(horizon, live[i].at+1)
			}
		}
		r, more := &live[first], false
		r.horizon = horizon
		r.at, more = r.resume()
		if !more {
			live = slices.Delete(live, first, first+1)
		}
	}
}

func (m *mix) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *mix) write(s *Script, r *vef.Record, from, to Place) {
	const pollRecords = 4096
	m.records++
	if m.records%pollRecords == 0 {
		m.fail(m.ctx.Err())
		m.done += pollRecords
		m.progress(min(m.done/m.expected, 1))
		if m.records >= MaxRecords {
			m.fail(fmt.Errorf("the trace passes the limit of %d records: make it shorter or smaller",
				int64(MaxRecords)))
		}
	}
	if m.out == nil || m.err != nil {
		return
	}
	var chain int64
	r.Task, r.Dst = s.owner(from), s.owner(to)
	if m.closed { // if all components are open loops, they share the tasks
		r.Task = m.task(s, from)
	}
	if !s.component.OpenLoop { // nothing waits for an open loop's message, so the task can take it
		r.Dst = m.task(s, to)
	}
	if r.Task >= len(m.hosts) {
		chain = from.Chain*int64(len(m.scripts)) + int64(s.index)
	}
	m.fail(m.out.WriteInChain(*r, chain))
}

// task returns the task or the agent that runs a place.
func (m *mix) task(s *Script, p Place) int {
	owner := s.owner(p)
	h := &m.hosts[owner]
	if p.Chain == 0 {
		if h.holder == nil {
			h.holder = s
		}
		if h.holder == s || h.holder.component.OpenLoop && s.component.OpenLoop {
			return owner
		}
	}
	if h.agent == 0 {
		agent, err := m.out.AddAgent(owner)
		h.agent = agent
		m.fail(err)
	}
	return h.agent
}

func (m *mix) communicator(s *Script, members []*Strand) int {
	if m.out == nil {
		return 0
	}
	tasks := make([]int, len(members))
	for i, member := range members {
		tasks[i] = m.task(s, member.Place)
	}
	comm, err := m.out.AddCommunicator(tasks)
	m.fail(err)
	return comm
}
