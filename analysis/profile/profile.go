// Package profile describes a trace's traffic without a fabric: its operations, message sizes, traffic over time,
// computation against communication, largest fan-in and traffic matrix. vef-analyze trace prints a [Profile].
package profile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/analysis/internal/matrix"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// A Profile describes a trace without a fabric. Its times are those at which every message would arrive as it is
// issued, and its collectives have their default algorithms.
type Profile struct {
	Trace    string    `json:"trace"`
	Tasks    int       `json:"tasks"`
	Makespan unit.Time `json:"makespan_ps"`
	Messages int64     `json:"messages"`
	Bytes    unit.Size `json:"bytes"`

	Operations []Operation          `json:"operations"`
	Size       summary.Distribution `json:"size_bytes"`
	Sizes      []SizeRange          `json:"sizes"`
	OverTime   []Period             `json:"over_time"`
	Balance    Balance              `json:"balance"`
	FanIn      FanIn                `json:"fan_in"`
	Matrix     TaskMatrix           `json:"matrix"`
	// Deadlock names the blocked tasks, if the trace does not run to its end. The rest then covers what does run.
	Deadlock string `json:"deadlock,omitempty"`

	coarse *matrix.Matrix
	pairs  map[taskPair]*pairTraffic
}

// An Operation is "p2p" or a kind of collective, of which each task's part is a call.
type Operation struct {
	Name     string    `json:"name"`
	Calls    int64     `json:"calls"`
	Messages int64     `json:"messages"`
	Bytes    unit.Size `json:"bytes"`
}

// A SizeRange is the messages above a quarter of MaxBytes, and up to that.
type SizeRange struct {
	MaxBytes unit.Size `json:"max_bytes"`
	Messages int64     `json:"messages"`
	Bytes    unit.Size `json:"bytes"`
}

// A Period is what was issued from its Start until the next one's.
type Period struct {
	Start      unit.Time   `json:"start_ps"`
	Operations []Operation `json:"operations"`
}

// A Balance sets computation against communication, in picoseconds for each task.
type Balance struct {
	Compute summary.Distribution `json:"compute_ps"`
	// Wait is for other tasks.
	Wait summary.Distribution `json:"wait_ps"`
	// Transfer is what the more of a task's bytes out and in take at Rate.
	Transfer summary.Distribution `json:"transfer_ps"`
	Rate     unit.Rate            `json:"rate_bps"`
}

// A TaskMatrix has a row for each sender and a column for each receiver, or for blocks of TasksPerCell.
type TaskMatrix struct {
	TasksPerCell    int         `json:"tasks_per_cell"`
	P2PBytes        [][]float64 `json:"p2p_bytes"`
	CollectiveBytes [][]float64 `json:"collective_bytes"`
}

// Options say how to profile a trace.
type Options struct {
	// Rate is that of the link for which times are estimated. It must be above 0.
	Rate unit.Rate
	// Pairs keeps what [Profile.WritePairs] needs, which takes memory for each pair of tasks that exchange anything.
	Pairs bool
	// Progress is as in [replay.Options].
	Progress func(now unit.Time, fraction float64)
}

// Trace describes a trace by running it on the network of [replay.Ideal].
func Trace(ctx context.Context, trace *vef.Trace, opts Options) (*Profile, error) {
	if opts.Rate <= 0 {
		return nil, errors.New("a profile needs a rate above 0")
	}
	tasks := trace.Ranks()
	p := &profiler{
		rate: opts.Rate, period: unit.Nanosecond, sizes: map[int]*SizeRange{}, taskBytes: make([][2]unit.Size, tasks),
		matrices: [2]*matrix.Matrix{matrix.New(tasks), matrix.New(tasks)}, fanIn: newFanInMeter(tasks),
		Profile: Profile{Trace: trace.Name(), Tasks: tasks, coarse: matrix.NewCoarse(tasks, maxTextRows)},
	}
	if opts.Pairs {
		p.pairs = map[taskPair]*pairTraffic{}
	}
	result, err := replay.Ideal(ctx, trace, replay.Options{Progress: opts.Progress, Messages: table.Tee(p.addMessage, nil), Collectives: table.Tee(p.addCall, nil)})
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return nil, err
	}
	p.finish(result)
	return &p.Profile, nil
}

type pairTraffic [2]struct{ messages, bytes int64 } // of p2p, and of collectives

// maxPeriods is the most that a profile has. Their length goes 1, 2, 10, 20, 100 and so on, so that they merge whole.
const maxPeriods = 25

type profiler struct {
	Profile
	rate unit.Rate

	period    unit.Time
	byPeriod  [maxPeriods]map[string]*Operation
	size      histogram.Histogram
	sizes     map[int]*SizeRange
	taskBytes [][2]unit.Size // by task: out and in
	matrices  [2]*matrix.Matrix
	fanIn     *fanInMeter
}

// operation returns the counts of its period, which it first lengthens if at lies beyond the last.
func (p *profiler) operation(at unit.Time, name string) *Operation {
	for at/p.period >= maxPeriods {
		by, first := 5, p.period
		for first >= 10 {
			first /= 10
		}
		if first == 1 {
			by = 2
		}
		old := p.byPeriod
		p.period, p.byPeriod = p.period*unit.Time(by), [maxPeriods]map[string]*Operation{}
		for i, operations := range old {
			for name, o := range operations {
				p.operation(unit.Time(i/by)*p.period, name).add(o)
			}
		}
	}
	operations := &p.byPeriod[at/p.period]
	if *operations == nil {
		*operations = map[string]*Operation{}
	}
	if (*operations)[name] == nil {
		(*operations)[name] = &Operation{Name: name}
	}
	return (*operations)[name]
}

func (o *Operation) add(more *Operation) {
	o.Calls, o.Messages, o.Bytes = o.Calls+more.Calls, o.Messages+more.Messages, o.Bytes+more.Bytes
}

func (p *profiler) addCall(c *replay.Collective) { p.operation(c.Entry, c.Op).Calls++ }

func (p *profiler) addMessage(m *replay.Message) {
	kind := int(min(m.Collective+1, 1))
	p.operation(m.Issue, m.Kind).add(&Operation{Calls: int64(1 - kind), Messages: 1, Bytes: m.Bytes})
	p.size.Add(float64(m.Bytes))
	step := histogram.SizeStep(m.Bytes)
	if p.sizes[step] == nil {
		p.sizes[step] = &SizeRange{MaxBytes: histogram.StepSize(step)}
	}
	p.sizes[step].Messages++
	p.sizes[step].Bytes += m.Bytes
	p.matrices[kind].Add(m.SrcTask, m.DstTask, float64(m.Bytes))
	p.coarse.Add(m.SrcTask, m.DstTask, float64(m.Bytes))
	pair := taskPair{int32(m.SrcTask), int32(m.DstTask)}
	if p.pairs != nil {
		if p.pairs[pair] == nil {
			p.pairs[pair] = new(pairTraffic)
		}
		p.pairs[pair][kind].messages++
		p.pairs[pair][kind].bytes += int64(m.Bytes)
	}
	if m.SrcTask != m.DstTask {
		p.taskBytes[m.SrcTask][0] += m.Bytes
		p.taskBytes[m.DstTask][1] += m.Bytes
		p.fanIn.add(pair, m.Issue, p.rate.TimeFor(m.Bytes))
	}
}

func (p *profiler) finish(result *replay.Result) {
	p.Makespan, p.Messages, p.Bytes = result.Summary.Makespan, result.Summary.Messages, result.Summary.Bytes
	if result.Deadlock != nil {
		p.Deadlock = result.Deadlock.Error()
	}
	sorted := func(operations map[string]*Operation) []Operation {
		list := []Operation{}
		for _, name := range slices.Sorted(maps.Keys(operations)) {
			list = append(list, *operations[name])
		}
		slices.SortStableFunc(list, func(a, b Operation) int { return cmp.Compare(b.Bytes, a.Bytes) })
		return list
	}
	totals := map[string]*Operation{}
	p.OverTime, p.Sizes = []Period{}, []SizeRange{}
	for i, operations := range p.byPeriod {
		for name, o := range operations {
			totals[name] = cmp.Or(totals[name], &Operation{Name: name})
			totals[name].add(o)
		}
		for len(operations) > 0 && len(p.OverTime) <= i {
			at := len(p.OverTime)
			p.OverTime = append(p.OverTime, Period{unit.Time(at) * p.period, sorted(p.byPeriod[at])})
		}
	}
	p.Operations, p.Size, p.FanIn = sorted(totals), folder.Describe(&p.size), p.fanIn.most
	for _, step := range slices.Sorted(maps.Keys(p.sizes)) {
		p.Sizes = append(p.Sizes, *p.sizes[step])
	}
	var compute, waiting, transfer histogram.Histogram
	for i, t := range result.Tasks {
		compute.Add(float64(t.Compute))
		waiting.Add(float64(t.Wait))
		transfer.Add(float64(p.rate.TimeFor(max(p.taskBytes[i][0], p.taskBytes[i][1]))))
	}
	p.Balance = Balance{folder.Describe(&compute), folder.Describe(&waiting), folder.Describe(&transfer), p.rate}
	p.Matrix = TaskMatrix{p.matrices[0].PerCell, p.matrices[0].Cells, p.matrices[1].Cells}
}

// WritePairs writes the exact traffic matrix as CSV. It needs [Options.Pairs].
func (p *Profile) WritePairs(w io.Writer) error {
	if p.pairs == nil {
		return errors.New("the profile was made without its pairs: set Options.Pairs")
	}
	out := bufio.NewWriter(w) // it keeps its first error
	fmt.Fprintln(out, "src_task,dst_task,p2p_messages,p2p_bytes,collective_messages,collective_bytes")
	for _, pair := range slices.SortedFunc(maps.Keys(p.pairs), func(a, b taskPair) int { return slices.Compare(a[:], b[:]) }) {
		t := p.pairs[pair]
		fmt.Fprintf(out, "%d,%d,%d,%d,%d,%d\n", pair[0], pair[1], t[0].messages, t[0].bytes, t[1].messages, t[1].bytes)
	}
	return out.Flush()
}
