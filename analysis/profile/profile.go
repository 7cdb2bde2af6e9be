// Package profile describes a trace's traffic without a fabric: its operations, message sizes, traffic over time,
// computation against communication, largest fan-in and traffic matrix. vef-analyze trace prints a [Profile].
//
// profile.go has the result's types and [Trace], which fills them in. fanin.go finds the largest incast,
// regions.go adds up the program's regions, and text.go lays a profile out as text.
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

// A Profile describes a trace without a fabric. Its times, in picoseconds, are those of a replay in which every message
// arrives as soon as it is issued. Sends and collectives follow the trace's library, and the collectives' messages
// count in all totals.
type Profile struct {
	// Trace is the trace's name, usually its path.
	Trace string `json:"trace"`
	// Tasks counts the trace's tasks (ranks).
	Tasks int `json:"tasks"`
	// Makespan is when the last task ends if messages take no time.
	Makespan unit.Time `json:"makespan_ps"`
	// Messages counts all messages.
	Messages int64 `json:"messages"`
	// Bytes is the payload of all messages.
	Bytes unit.Size `json:"bytes"`

	// Operations breaks the traffic down by operation. The operation with the most bytes comes first.
	Operations []Operation `json:"operations"`
	// Size is the distribution of the messages' sizes, in bytes.
	Size summary.Distribution `json:"size_bytes"`
	// Sizes is a histogram of the messages' sizes, smallest first, without the empty ranges.
	Sizes []SizeRange `json:"sizes"`
	// OverTime breaks the traffic down into at most 25 consecutive periods of equal length.
	OverTime []Period `json:"over_time"`
	// Balance compares the tasks' computation with their communication.
	Balance Balance `json:"balance"`
	// FanIn is the largest incast.
	FanIn FanIn `json:"fan_in"`
	// Matrix is the traffic between each pair of tasks.
	Matrix TaskMatrix `json:"matrix"`
	// Regions lists the regions that the program enters, each followed by those inside it.
	Regions []Region `json:"regions"`
	// Deadlock names the blocked tasks if the trace does not run to its end, and is "" otherwise. The other fields then
	// cover the part that does run.
	Deadlock string `json:"deadlock,omitempty"`

	coarse *matrix.Matrix            // all traffic, in few enough cells for a terminal
	pairs  map[taskPair]*pairTraffic // nil unless Options.Pairs is set
}

// An Operation adds up the point-to-point traffic, or the traffic of one collective operation.
type Operation struct {
	// Name is "p2p" or the collective operation, such as "allreduce".
	Name string `json:"name"`
	// Calls counts the point-to-point sends, or for a collective each task's part in each instance.
	Calls int64 `json:"calls"`
	// Messages counts the messages that the calls send.
	Messages int64 `json:"messages"`
	// Bytes is the payload of those messages.
	Bytes unit.Size `json:"bytes"`
}

// A SizeRange adds up the messages that are larger than MaxBytes/4 and at most MaxBytes.
type SizeRange struct {
	// MaxBytes is a power of 4. The range that ends at 1 byte includes the empty messages.
	MaxBytes unit.Size `json:"max_bytes"`
	// Messages counts the messages in the range.
	Messages int64 `json:"messages"`
	// Bytes is the payload of those messages.
	Bytes unit.Size `json:"bytes"`
}

// A Period adds up the traffic issued from its Start until the next period's Start.
type Period struct {
	// Start is when the period begins, in picoseconds.
	Start unit.Time `json:"start_ps"`
	// Operations is like [Profile.Operations], for this period alone.
	Operations []Operation `json:"operations"`
}

// A Balance compares computation with communication. Each distribution is over the tasks, in picoseconds.
type Balance struct {
	// Compute is the time that a task computes.
	Compute summary.Distribution `json:"compute_ps"`
	// Wait is the time that a task waits for other tasks, although messages take no time.
	Wait summary.Distribution `json:"wait_ps"`
	// Transfer is the time that a link of Rate needs for the bytes that a task sends to others or receives from them,
	// whichever are more.
	Transfer summary.Distribution `json:"transfer_ps"`
	// Rate is [Options.Rate], in bits per second.
	Rate unit.Rate `json:"rate_bps"`
}

// A TaskMatrix is a traffic matrix with a row for each block of senders and a column for each block of receivers.
type TaskMatrix struct {
	// TasksPerCell is the number of consecutive tasks in a block. It is 1 for a trace of up to 256 tasks.
	TasksPerCell int `json:"tasks_per_cell"`
	// P2PBytes is the payload of the point-to-point messages.
	P2PBytes [][]float64 `json:"p2p_bytes"`
	// CollectiveBytes is the payload of the collectives' messages.
	CollectiveBytes [][]float64 `json:"collective_bytes"`
}

// Options say how to profile a trace.
type Options struct {
	// Rate is the link rate, in bits per second, at which [Balance] and [FanIn] estimate transfer times.
	// It must be above 0.
	Rate unit.Rate
	// Pairs keeps the exact traffic matrix for [Profile.WritePairs]. This takes memory for each pair of
	// tasks that communicate.
	Pairs bool
	// Progress, if not nil, is called now and then with the simulated time and the fraction of the trace that is done.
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
		regions: newRegionTotals(trace.Regions()),
		Profile: Profile{Trace: trace.Name(), Tasks: tasks, coarse: matrix.NewCoarse(tasks, maxTextRows)},
	}
	if opts.Pairs {
		p.pairs = map[taskPair]*pairTraffic{}
	}
	result, err := replay.Ideal(ctx, trace, replay.Options{
		Progress: opts.Progress, Messages: table.Tee(p.addMessage, nil), Collectives: table.Tee(p.addCall, nil),
		Visits: table.Tee(p.regions.addVisit, nil),
	})
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return nil, err
	}
	p.finish(result)
	return &p.Profile, nil
}

// A pairTraffic is what one task sends to another: point-to-point at index 0, and in collectives at index 1.
type pairTraffic [2]struct{ messages, bytes int64 }

// maxPeriods bounds the periods of a profile. Their length grows through 1, 2, 10, 20, 100 ns and so on, each a
// multiple of the last, so that whole periods merge.
const maxPeriods = 25

// A profiler builds a Profile from the rows of an ideal replay.
type profiler struct {
	Profile
	rate unit.Rate

	period    unit.Time // the current length of a period
	byPeriod  [maxPeriods]map[string]*Operation
	size      histogram.Histogram
	sizes     map[int]*SizeRange // by histogram.SizeStep
	taskBytes [][2]unit.Size     // by task: the bytes sent to other tasks, and received from them
	matrices  [2]*matrix.Matrix  // point-to-point, and collectives
	fanIn     *fanInMeter
	regions   *regionTotals
}

// operation returns the counts of the named operation in the period that contains at. If at lies beyond the last
// period, it first merges the periods into longer ones.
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
	kind := int(min(m.Collective+1, 1)) // 0 for point-to-point, whose Collective is -1, and 1 for a collective
	p.operation(m.Issue, m.Kind).add(&Operation{Calls: int64(1 - kind), Messages: 1, Bytes: m.Bytes})
	p.regions.addMessage(m)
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

// finish fills in the Profile's exported fields once the replay has ended.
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
	p.Regions = p.regions.list(p.Tasks)
	p.Matrix = TaskMatrix{p.matrices[0].PerCell, p.matrices[0].Cells, p.matrices[1].Cells}
}

// WritePairs writes the exact traffic matrix as CSV, with a row for each pair of tasks that communicate. It fails
// unless the profile was made with [Options.Pairs].
func (p *Profile) WritePairs(w io.Writer) error {
	if p.pairs == nil {
		return errors.New("the profile was made without its pairs: set Options.Pairs")
	}
	out := bufio.NewWriter(w) // it keeps its first error
	fmt.Fprintln(out, "src_task,dst_task,p2p_messages,p2p_bytes,collective_messages,collective_bytes")
	bySenderAndReceiver := func(a, b taskPair) int { return slices.Compare(a[:], b[:]) }
	for _, pair := range slices.SortedFunc(maps.Keys(p.pairs), bySenderAndReceiver) {
		t := p.pairs[pair]
		fmt.Fprintf(out, "%d,%d,%d,%d,%d,%d\n", pair[0], pair[1], t[0].messages, t[0].bytes, t[1].messages, t[1].bytes)
	}
	return out.Flush()
}
