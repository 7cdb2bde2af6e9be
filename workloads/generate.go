package workloads

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// Generate checks the spec and makes its trace. The caller saves the trace with [vef.Writer.Save] or
// [vef.Writer.Encode], and must Close it. progress, if not nil, is called now and then with the fraction done.
func (s *Spec) Generate(ctx context.Context, progress func(fraction float64)) (*vef.Writer, *Report, error) {
	components, hosts, err := s.prepare()
	if err != nil {
		return nil, nil, err
	}
	// The whole mix decides the library, so that a component alone is replayed as it is beside the others.
	opts := script.Options{Hosts: hosts, Seed: s.seed, Library: chooseLibrary(components), Progress: progress}
	components = slices.DeleteFunc(components, func(c *component) bool { return s.only != "" && c.Name != s.only })
	if progress == nil {
		opts.Progress = func(float64) {}
	}
	var parts []script.Component
	var records float64
	for _, c := range components {
		parts = append(parts, c.Component)
		records += c.plan.Records
	}
	if records > script.MaxRecords {
		return nil, nil, fmt.Errorf("the trace would have about %.2g records, and the limit is %d: "+
			"make it shorter, or use fewer hosts or larger messages", records, int64(script.MaxRecords))
	}
	trace, totals, agents, err := script.Write(ctx, parts, opts)
	if err != nil {
		return nil, nil, err
	}
	if window := loadWindow(components); window.EndPS > 0 {
		err = trace.SetWindow(window)
	} else {
		err = trace.SetStarts(closedLoopStarts(components))
	}
	if err != nil {
		return nil, nil, errors.Join(err, trace.Close())
	}
	report := &Report{Seed: s.seed, Hosts: hosts, Agents: agents}
	if s.path != "" {
		report.Files = []string{s.path}
	}
	report.add(components, totals)
	return trace, report, nil
}

// chooseLibrary returns NCCL if all the components use it. A trace has one library, and flows must stay bare, so in any
// other mix the collectives are bare flows too, which the report then says of each component that would have used NCCL.
func chooseLibrary(components []*component) vef.Library {
	if !slices.ContainsFunc(components, func(c *component) bool { return !c.plan.NCCL }) {
		return vef.NCCL
	}
	for _, c := range components {
		if c.plan.NCCL {
			c.plan.About += "; as bare flows, since only a job of its own can use NCCL"
		}
	}
	return vef.BareFlows
}

// loadWindow returns the time from the first start to the last end of the components that have a load, if any has.
func loadWindow(components []*component) (window vef.Window) {
	for _, c := range components {
		if c.plan.Load == 0 || c.env.Duration == 0 {
			continue
		}
		if window.EndPS == 0 || int64(c.Start) < window.StartPS {
			window.StartPS = int64(c.Start)
		}
		window.EndPS = max(window.EndPS, int64(c.Start+c.env.Duration))
	}
	return window
}

// closedLoopStarts returns the first and the last start of the components, so that a replay does not take a start for
// computation. If all are open loops, which do not compute, it returns the zero value.
func closedLoopStarts(components []*component) vef.Starts {
	first, last, allOpen := components[0].Start, components[0].Start, true
	for _, c := range components {
		first, last, allOpen = min(first, c.Start), max(last, c.Start), allOpen && c.OpenLoop
	}
	if allOpen {
		return vef.Starts{}
	}
	return vef.Starts{FirstPS: int64(first), LastPS: int64(last)}
}

// maxListed bounds the sum of the components' host counts, since each component keeps a counter for each host.
const maxListed = 1 << 24

// prepare parses and checks every component. It returns them, and the number of hosts in the trace.
func (s *Spec) prepare() (components []*component, hosts int, err error) {
	if s.path == "" {
		c, err := prepare(s.components[0], nil, s.asKeys)
		if err != nil {
			return nil, 0, s.locate(err, 0)
		}
		return []*component{c}, slices.Max(c.Hosts) + 1, nil
	}
	mix, err := parseShared(s.shared)
	if err != nil {
		return nil, 0, s.locate(err, 0)
	}
	if mix.Hosts != nil {
		hosts = slices.Max(mix.Hosts) + 1
	}
	listed := 0
	for i, d := range s.components {
		c, err := prepare(d, mix, true)
		hasSameName := func(other *component) bool { return strings.EqualFold(other.Name, c.Name) }
		if err == nil && slices.ContainsFunc(components, hasSameName) {
			err = c.env.Errorf("an earlier component has that {name}: give each a name of its own")
		}
		if err != nil {
			return nil, 0, s.locate(fmt.Errorf("component %d (%.40q): %w", i+1, d.name(), err), d.line)
		}
		listed += len(c.Hosts)
		if listed > maxListed {
			err := fmt.Errorf("the first %d components have over %d hosts in all, which is the limit: "+
				"use fewer, or give each fewer hosts", i+1, maxListed)
			return nil, 0, s.locate(err, d.line)
		}
		components, hosts = append(components, c), max(hosts, slices.Max(c.Hosts)+1)
	}
	return components, hosts, nil
}

// locate prefixes err with a file and a line. If err blames a value that came from a file, they are that value's.
// Otherwise they are the mix's file and componentLine, which may be 0 for no line.
func (s *Spec) locate(err error, componentLine int) error {
	at := tomlfile.Entry{File: s.path, Line: componentLine}
	if blamed, ok := errors.AsType[*param.Error](err); ok && blamed.Value.File != "" {
		at.File, at.Line = blamed.Value.File, blamed.Value.Line
	}
	return at.Errorf("%w", err)
}
