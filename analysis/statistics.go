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

// Statistics are a run's [summary.Report], and its messages taken apart. Without the messages table only the Report is filled in.
type Statistics struct {
	*summary.Report
	// Warmup is the one that applies: the longer of the run's and that asked for.
	Warmup unit.Time `json:"warmup_ps"`
	// Throughput is the payload delivered from then on, per second.
	Throughput float64 `json:"throughput_bps"`
	// Fairness is Jain's index of the sending hosts' rates while each was active: 1 if they are equal.
	Fairness *float64 `json:"fairness"`

	BySize      []Slice `json:"by_size"`
	ByJob       []Slice `json:"by_job"`
	ByClass     []Slice `json:"by_class"`
	ByComponent []Slice `json:"by_component"`
	Groups      []Group `json:"groups"`
}

// A Slice describes the messages of one range of sizes, job, class or component.
type Slice struct {
	Name string `json:"name"`
	// MaxBytes is the upper end of a range of sizes, which starts above a quarter of that.
	MaxBytes   unit.Size            `json:"max_bytes,omitempty"`
	Messages   int64                `json:"messages"` // finished
	Unfinished int64                `json:"unfinished_messages"`
	Throughput float64              `json:"throughput_bps"`
	Fairness   *float64             `json:"fairness"` // nil for a size
	Duration   summary.Distribution `json:"duration_ps"`
	Slowdown   summary.Distribution `json:"slowdown"`
}

// Statistics reads the tables, in bounded memory. Messages and groups that finish before warmup are left out
// of all but the [replay.Summary] and the ports. A warm-up shorter than the run's own, such as 0, has no effect.
func (r *Run) Statistics(ctx context.Context, warmup unit.Time) (*Statistics, error) {
	s, err := newSubject(r, warmup)
	if err != nil {
		return nil, err
	}
	return s.statistics(ctx)
}

func (r *subject) statistics(ctx context.Context) (*Statistics, error) {
	if r.Statistics != nil {
		return r.Statistics.(*Statistics), nil
	}
	d := r.Digest
	t := &tally{Digest: d, hosts: r.Manifest().Fabric.Hosts, end: r.End(), matrix: matrix.New(r.Manifest().Fabric.Hosts)}
	if r.Manifest().Summary.Makespan > d.Warmup {
		t.end = r.Manifest().Summary.Makespan // the last ACKs deliver nothing
	}
	columns := append([]string{"job", "class", "component", "src_host", "dst_host", "bytes", "delivered_bytes", "start_ps"}, folder.DelayColumns()...)
	var groups []Group
	err := runConcurrently(
		func() error { return folder.Scan(ctx, r.Run, folder.Messages.Only(columns...), t.addMessage) },
		func() error { return r.ScanPorts(ctx, d.AddPort) },
		func() (err error) {
			groups, err = r.groups(ctx, d.Warmup, maxGroupPages)
			return err
		})
	if err != nil {
		return nil, err
	}
	window := float64(max(t.end-d.Warmup, 0)) / float64(unit.Second)
	s := &Statistics{
		Report: d.Report(), Warmup: d.Warmup, Throughput: folder.Share(8*t.whole.bytes, window), Fairness: t.whole.fairness(), Groups: groups,
		BySize: t.sizes.slices(window, func(step int) Slice {
			return Slice{Name: "up to " + histogram.StepSize(step).String(), MaxBytes: histogram.StepSize(step)}
		}),
		ByJob: t.jobs.slices(window, func(job int) Slice {
			if job < 0 || job >= len(r.Manifest().Jobs) {
				return Slice{Name: strconv.Itoa(job)}
			}
			return Slice{Name: fmt.Sprintf("%d (%s)", job, words.FileName(r.Manifest().Jobs[job].Trace))}
		}),
		ByClass:     t.classes.slices(window, func(class int) Slice { return Slice{Name: strconv.Itoa(class)} }),
		ByComponent: t.components.slices(window, func(name string) Slice { return Slice{Name: name} }),
	}
	r.Statistics, r.Matrix = s, t.matrix
	return s, nil
}

// A tally adds messages to the slices that they belong to.
type tally struct {
	*folder.Digest
	hosts                int
	end                  unit.Time
	whole                traffic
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
	t.whole.add(m, bytes, from, end, t.hosts)
	t.matrix.Add(m.SrcHost, m.DstHost, bytes)
	for i, s := range [...]*sliceTotals{t.sizes.of(histogram.SizeStep(m.Bytes)), t.jobs.of(m.Job), t.classes.of(m.Class), t.components.of(m.Component)} {
		hosts := t.hosts * min(i, 1) // fairness means little for a size
		s.traffic.add(m, bytes, from, end, hosts)
		if counts {
			s.times.Add(m)
		} else {
			s.unfinished++
		}
	}
}

// traffic is what was delivered, in all and from each host to the others.
type traffic struct {
	bytes   float64
	senders []sender
}

type sender struct {
	bytes    float64
	from, to unit.Time // its first issue and its last finish
}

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
}

// fairness is nil if no host delivered anything.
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

type sliceTotals struct {
	times      folder.Times
	traffic    traffic
	unfinished int64
}

// maxSlices bounds the memory that a slicer takes. Messages with further keys share one more slice.
const maxSlices = 64

// allOthers names that slice.
const allOthers = "(all others)"

type slicer[K int | string] struct {
	byKey  map[K]*sliceTotals
	others *sliceTotals

	lastKey K
	last    *sliceTotals
}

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

// slices returns them in the order of their keys, given the window in seconds.
func (s *slicer[K]) slices(window float64, name func(K) Slice) []Slice {
	all := []Slice{}
	add := func(out Slice, in *sliceTotals) {
		out.Messages, out.Unfinished = in.times.Duration.Count(), in.unfinished
		out.Throughput, out.Fairness = folder.Share(8*in.traffic.bytes, window), in.traffic.fairness()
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
