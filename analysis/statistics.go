package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/analysis/internal/matrix"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Statistics holds a run's [summary.Report], breaks its messages down by size, job, class and component, and its
// tasks' time by cause and region. A part is empty if the run lacks its table.
type Statistics struct {
	*summary.Report
	// Warmup is the warm-up that was applied: the longer of the run's own and the caller's.
	Warmup unit.Time `json:"warmup_ps"`
	// Throughput is the payload delivered from Warmup to the makespan, in bits per second.
	Throughput float64 `json:"throughput_bps"`
	// ScaleUpShare is the part of that payload which went over the scale-up network alone. It is nil if there is none.
	ScaleUpShare *float64 `json:"scale_up_share,omitempty"`
	// Fairness is Jain's index of the hosts' rates into the fabric, each measured from the host's first issue to its
	// last finish. It is 1 if the rates are equal, and nil if nothing was delivered over the fabric.
	Fairness *float64 `json:"fairness"`
	// ReceiverThroughput is the mean rate of payload into the hosts that received any over the fabric, in bits per
	// second. It shows how well their links are used, and is nil if there are no such hosts.
	ReceiverThroughput *float64 `json:"receiver_throughput_bps"`

	// BySize has a Slice for each range of message sizes that occurs, smallest first. Ranges end at powers of 4.
	BySize []Slice `json:"by_size"`
	// ByJob has a Slice for each job that sent messages, in order of the jobs' numbers.
	ByJob []Slice `json:"by_job"`
	// ByClass has a Slice for each traffic class in use, in order of the classes' numbers.
	ByClass []Slice `json:"by_class"`
	// ByComponent has a Slice for each component that the traces' labels name, in order of the names. Messages without
	// a component have the name "".
	ByComponent []Slice `json:"by_component"`
	// Groups has an entry for each component whose messages are labelled with groups, in order of job and name.
	Groups []Group `json:"groups"`
	// TaskTime has an entry for each job that is a program.
	TaskTime []TaskTime `json:"task_time"`
}

// A Slice describes the messages of one range of sizes, job, class or component.
type Slice struct {
	// Name is the range, as in "up to 64B", the job's number and trace, the class's number, or the component. A list
	// has at most 64 such names, and then a last Slice named "(all others)".
	Name string `json:"name"`
	// MaxBytes is the upper end of a range of sizes, which starts above MaxBytes/4. It is 0 in the other lists.
	MaxBytes unit.Size `json:"max_bytes,omitempty"`
	// Messages counts the messages that finished after the warm-up.
	Messages int64 `json:"messages"`
	// Unfinished counts the messages that were issued and had not finished when the run ended.
	Unfinished int64 `json:"unfinished_messages"`
	// Throughput is the slice's part of [Statistics.Throughput], in bits per second.
	Throughput float64 `json:"throughput_bps"`
	// Fairness is [Statistics.Fairness] for the slice's messages alone. It is always nil for a range of sizes.
	Fairness *float64 `json:"fairness"`
	// ReceiverThroughput is [Statistics.ReceiverThroughput] likewise.
	ReceiverThroughput *float64 `json:"receiver_throughput_bps"`
	// Duration is the finished messages' time from issue to finish (FCT), in picoseconds.
	Duration summary.Distribution `json:"duration_ps"`
	// Slowdown is a finished message's duration, less any wait for a late receiver, divided by its ideal duration.
	Slowdown summary.Distribution `json:"slowdown"`
}

// Statistics computes the run's statistics from its tables, in bounded memory. Messages and groups that finish before
// warmup are left out, except from the totals of the [replay.Summary] and from the figures of ports and jobs. A warm-up
// shorter than the run's own, such as 0, has no effect.
func (r *Run) Statistics(ctx context.Context, warmup unit.Time) (*Statistics, error) {
	s, err := newSubject(r, warmup)
	if err != nil {
		return nil, err
	}
	return s.statistics(ctx)
}

// summaryRows is the most late tasks that the statistics list, and the most regions that their text shows.
const summaryRows = 20

// statistics scans the tables on its first call, and keeps the result and the traffic matrix in the Reading.
func (r *subject) statistics(ctx context.Context) (*Statistics, error) {
	if r.Statistics != nil {
		return r.Statistics.(*Statistics), nil
	}
	d, m := r.Digest, r.Manifest()
	t := &tally{Digest: d, manifest: m, end: r.End(), matrix: matrix.New(m.Fabric.Hosts)}
	if m.Summary.Makespan > d.Warmup && !d.Report().HasRepeats() {
		t.end = m.Summary.Makespan // the ACKs that follow the makespan deliver no payload
	}
	columns := append(folder.DelayColumns(),
		"job", "class", "component", "src_host", "dst_host", "bytes", "delivered_bytes", "start_ps")
	var groups []Group
	var taskTime []TaskTime
	err := runConcurrently(
		func() error { return folder.Scan(ctx, r.Run, folder.Messages.Only(columns...), t.addMessage) },
		func() error { return r.ScanPorts(ctx, d.AddPort) },
		func() (err error) {
			groups, err = r.groups(ctx, d.Warmup, maxGroupPages)
			return err
		},
		func() (err error) {
			taskTime, err = r.taskTimes(ctx, summaryRows)
			return err
		})
	if err != nil {
		return nil, err
	}
	window := float64(max(t.end-d.Warmup, 0)) / float64(unit.Second)
	s := &Statistics{
		Report: d.Report(), Warmup: d.Warmup, Groups: groups, TaskTime: taskTime,
		Throughput: folder.Share(8*t.whole.bytes, window), Fairness: t.whole.fairness(),
		ReceiverThroughput: t.whole.receiverThroughput(window),
		BySize: t.sizes.slices(window, func(step int) Slice {
			return Slice{Name: "up to " + histogram.StepSize(step).String(), MaxBytes: histogram.StepSize(step)}
		}),
		ByJob: t.jobs.slices(window, func(job int) Slice {
			if job < 0 || job >= len(m.Jobs) {
				return Slice{Name: strconv.Itoa(job)}
			}
			return Slice{Name: fmt.Sprintf("%d (%s)", job, words.FileName(m.Jobs[job].Trace))}
		}),
		ByClass:     t.classes.slices(window, func(class int) Slice { return Slice{Name: strconv.Itoa(class)} }),
		ByComponent: t.components.slices(window, func(name string) Slice { return Slice{Name: name} }),
	}
	if m.Fabric.Servers != nil && t.whole.bytes > 0 {
		s.ScaleUpShare = new(t.scaleUpBytes / t.whole.bytes)
	}
	r.Statistics, r.Matrix = s, t.matrix
	return s, nil
}

// A tally adds each message to the run's totals and to the four slices that the message belongs to.
type tally struct {
	*folder.Digest
	manifest             *folder.Manifest
	scaleUpBytes         float64   // the payload that went over the scale-up network alone
	end                  unit.Time // the end of the window over which throughput is measured
	whole                traffic   // the traffic of all messages
	sizes, jobs, classes slicer[int]
	components           slicer[string]
	matrix               *matrix.Matrix
}

func (t *tally) addMessage(m *message) {
	t.AddMessage(m)
	counts, end := t.Counts(m), m.Finish
	if end < 0 {
		end = t.end
	} else if !counts {
		return
	}
	// A message that spans the end of the warm-up is taken to have kept an even pace.
	bytes, from := float64(m.Delivered), max(m.Issue, t.Warmup)
	if m.Start < t.Warmup && end > m.Start {
		bytes *= float64(max(end-t.Warmup, 0)) / float64(end-m.Start)
	}
	tracked := t.manifest.Fabric.Hosts
	if t.manifest.IsScaleUp(m) { // It uses neither host's link.
		t.scaleUpBytes, tracked = t.scaleUpBytes+bytes, 0
	}
	t.whole.add(m, bytes, from, end, tracked)
	t.matrix.Add(m.SrcHost, m.DstHost, bytes)
	bySize := t.sizes.of(histogram.SizeStep(m.Bytes))
	for i, s := range [...]*sliceTotals{bySize, t.jobs.of(m.Job), t.classes.of(m.Class), t.components.of(m.Component)} {
		hosts := tracked * min(i, 1) // 0 for bySize, since fairness means little for a size
		s.traffic.add(m, bytes, from, end, hosts)
		if counts {
			s.times.Add(m)
		} else {
			s.unfinished++
		}
	}
}

// A traffic counts delivered payload: the total, and what each host sent to other hosts, and who received that.
type traffic struct {
	bytes    float64
	senders  []sender // by host
	received []bool   // by host
}

// A sender is the payload that one host delivered, and the time in which the host was active.
type sender struct {
	bytes    float64
	from, to unit.Time // its first issue and its last finish
}

// add counts bytes of m, which was under way between from and to. Senders and receivers are tracked only for
// the hosts numbered below hosts.
func (t *traffic) add(m *message, bytes float64, from, to unit.Time, hosts int) {
	t.bytes += bytes
	if m.SrcHost == m.DstHost || m.SrcHost < 0 || m.SrcHost >= hosts {
		return
	}
	for len(t.senders) <= m.SrcHost {
		t.senders = append(t.senders, sender{from: unit.MaxTime})
	}
	s := &t.senders[m.SrcHost]
	s.bytes, s.from, s.to = s.bytes+bytes, min(s.from, from), max(s.to, to)
	if bytes > 0 && m.DstHost >= 0 && m.DstHost < hosts {
		for len(t.received) <= m.DstHost {
			t.received = append(t.received, false)
		}
		t.received[m.DstHost] = true
	}
}

// receiverThroughput returns the mean bits per second into a receiver over so many seconds, or nil without receivers.
func (t *traffic) receiverThroughput(window float64) *float64 {
	var bytes, receivers float64
	for _, received := range t.received {
		if received {
			receivers++
		}
	}
	if receivers == 0 {
		return nil
	}
	for _, s := range t.senders {
		bytes += s.bytes
	}
	return new(folder.Share(8*bytes/receivers, window))
}

// fairness returns Jain's index of the senders' rates, or nil if no host delivered anything.
func (t *traffic) fairness() *float64 {
	var n, sum, squares float64
	for _, s := range t.senders {
		if s.to > s.from {
			rate := s.bytes / float64(s.to-s.from)
			n, sum, squares = n+1, sum+rate, squares+rate*rate
		}
	}
	if squares == 0 {
		return nil
	}
	return new(sum * sum / (n * squares))
}

// A sliceTotals accumulates the messages of one [Slice].
type sliceTotals struct {
	times      folder.Times
	traffic    traffic
	unfinished int64
}

// maxSlices bounds the memory that a slicer takes. Messages with further keys share one more slice.
const maxSlices = 64

// allOthers names the shared slice of the keys beyond maxSlices.
const allOthers = "(all others)"

// A slicer sorts messages into slices by a key, such as their job.
type slicer[K int | string] struct {
	byKey  map[K]*sliceTotals
	others *sliceTotals

	// lastKey and last cache the latest look-up, since consecutive messages mostly have the same key.
	lastKey K
	last    *sliceTotals
}

// of returns the slice for key, and creates it on first use.
func (s *slicer[K]) of(key K) *sliceTotals {
	if s.last != nil && key == s.lastKey {
		return s.last
	}
	s.lastKey, s.last = key, s.byKey[key]
	switch {
	case s.last != nil:
	case s.byKey == nil:
		s.last = new(sliceTotals)
		s.byKey = map[K]*sliceTotals{key: s.last}
	case len(s.byKey) < maxSlices:
		s.last = new(sliceTotals)
		s.byKey[key] = s.last
	case s.others == nil:
		s.others = new(sliceTotals)
		fallthrough
	default:
		s.last = s.others
	}
	return s.last
}

// slices returns the results in the order of their keys. window is the measured time in seconds, and name returns a
// key's Slice with only its name and size filled in.
func (s *slicer[K]) slices(window float64, name func(K) Slice) []Slice {
	all := []Slice{}
	add := func(out Slice, in *sliceTotals) {
		out.Messages, out.Unfinished = in.times.Duration.Count(), in.unfinished
		out.Throughput, out.Fairness = folder.Share(8*in.traffic.bytes, window), in.traffic.fairness()
		out.ReceiverThroughput = in.traffic.receiverThroughput(window)
		out.Duration, out.Slowdown = folder.Describe(&in.times.Duration), folder.Describe(&in.times.Slowdown)
		all = append(all, out)
	}
	for _, key := range slices.Sorted(maps.Keys(s.byKey)) {
		add(name(key), s.byKey[key])
	}
	if s.others != nil {
		add(Slice{Name: allOthers}, s.others)
	}
	return all
}
