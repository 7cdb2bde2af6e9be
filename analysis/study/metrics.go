package study

import (
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A metric is a numeric column of a sweep's tables, which a plot may show. To add one, add a line to runMetrics,
// jobMetrics, componentMetrics or sliceMetrics, and describe it in docs/studies.md, as a test demands.
type metric struct {
	name, label string
	like        any            // gives the column's type: an int64 or a float64
	value       func(*row) any // nil if it was not measured
}

// unitFormat returns the function that prints a column's values, by the unit at the end of its name.
func unitFormat(name string) func(float64) string {
	if strings.HasSuffix(name, "_bytes_per_s") {
		return words.ByteRate
	}
	switch name[strings.LastIndex(name, "_")+1:] {
	case "ps":
		return words.Duration
	case "bps":
		return words.BitRate
	case "bytes":
		return words.Size
	case "j":
		return words.Joules
	case "hosts", "switches", "ports", "cables":
		return func(count float64) string { return words.Whole(int64(count)) }
	case "load", "share":
		return func(fraction float64) string { return words.Significant(100*fraction, 3) + "%" }
	}
	return func(value float64) string { return words.Significant(value, 4) }
}

// A metricSource finds the struct from which some metrics are read, or returns nil if the row lacks it. Its methods
// define those metrics, which are then null: whole for an integer, and real for a float.
type metricSource[Part any] func(*row) *Part

func (of metricSource[Part]) metric(name, label string, like any, value func(*Part) any) metric {
	return metric{name, label, like, func(r *row) any {
		if part := of(r); part != nil {
			return value(part)
		}
		return nil
	}}
}

func (of metricSource[Part]) whole(name, label string, value func(*Part) int64) metric {
	return of.metric(name, label, int64(0), func(p *Part) any { return value(p) })
}

func (of metricSource[Part]) real(name, label string, value func(*Part) float64) metric {
	return of.metric(name, label, 0.0, func(p *Part) any { return value(p) })
}

// optional is real for a value that may be nil.
func (of metricSource[Part]) optional(name, label string, value func(*Part) *float64) metric {
	return of.metric(name, label, 0.0, func(p *Part) any {
		if v := value(p); v != nil {
			return *v
		}
		return nil
	})
}

// distribution returns the metrics for the mean, the percentiles and the maximum of a distribution. suffix is the unit
// in their names.
func distribution(name, suffix, label string, of metricSource[summary.Distribution]) []metric {
	type d = summary.Distribution
	return []metric{
		of.real(name+"_mean"+suffix, "mean "+label, func(d *d) float64 { return d.Mean }),
		of.real(name+"_p50"+suffix, "median "+label, func(d *d) float64 { return d.P50 }),
		of.real(name+"_p90"+suffix, "90th percentile of "+label, func(d *d) float64 { return d.P90 }),
		of.real(name+"_p99"+suffix, "99th percentile of "+label, func(d *d) float64 { return d.P99 }),
		of.real(name+"_p999"+suffix, "99.9th percentile of "+label, func(d *d) float64 { return d.P999 }),
		of.real(name+"_max"+suffix, "greatest "+label, func(d *d) float64 { return d.Max }),
	}
}

// when returns value() if known is true, and otherwise nil.
func when[T any](known bool, value func() *T) *T {
	if known {
		return value()
	}
	return nil
}

// durations returns the distribution of a row's flow completion times (FCT), or nil. r may be nil.
func durations(r *row) *summary.Distribution {
	if r == nil || r.slice == nil || r.slice.Messages == 0 {
		return nil
	}
	return &r.slice.Duration
}

// slowdowns returns the distribution of a row's FCTs over their ideal times, or nil.
func slowdowns(r *row) *summary.Distribution {
	return when(r.slice != nil && r.slice.Slowdown.Max > 0, func() *summary.Distribution { return &r.slice.Slowdown })
}

// completions returns the distribution of the completion times of a component's groups, or nil. r may be nil.
func completions(r *row) *summary.Distribution {
	if r == nil || r.group == nil || r.group.Groups == 0 {
		return nil
	}
	return &r.group.Completion
}

// sliceMetrics returns the metrics that any set of messages has, and so every table.
func sliceMetrics() []metric {
	type s = analysis.Slice
	of := metricSource[s](func(r *row) *s { return r.slice })
	return slices.Concat([]metric{
		of.whole("messages", "messages finished", func(s *s) int64 { return s.Messages }),
		of.whole("unfinished_messages", "messages unfinished", func(s *s) int64 { return s.Unfinished }),
		of.real("throughput_bps", "throughput", func(s *s) float64 { return s.Throughput }),
		of.optional("receiver_throughput_bps", "throughput of a receiver", func(s *s) *float64 {
			return s.ReceiverThroughput
		}),
		of.optional("fairness", "fairness among senders", func(s *s) *float64 { return s.Fairness }),
	}, distribution("duration", "_ps", "message time", durations), distribution("slowdown", "", "slowdown", slowdowns))
}

func loadMetrics() []metric {
	offered := metricSource[offeredLoad](func(r *row) *offeredLoad {
		return when(r.load.Capacity > 0, func() *offeredLoad { return &r.load })
	})
	accepted := metricSource[row](func(r *row) *row {
		return when(r.load.Capacity > 0 && r.slice != nil, func() *row { return r })
	})
	return []metric{
		offered.real("asked_load", "load asked for", func(o *offeredLoad) float64 { return o.Asked }),
		offered.real("offered_load", "offered load", func(o *offeredLoad) float64 { return o.Realised }),
		accepted.real("accepted_load", "accepted load", func(r *row) float64 {
			return r.slice.Throughput / r.load.Capacity
		}),
	}
}

// fabricMetrics returns the counts of a run's fabric, which a plot may also have as its x.
func fabricMetrics() []metric {
	type d = netmodel.Description
	of := metricSource[d](func(r *row) *d { return when(r.result != nil, func() *d { return &r.fabric }) })
	withPorts := metricSource[d](func(r *row) *d {
		return when(r.result != nil && r.fabric.HasPorts(), func() *d { return &r.fabric })
	})
	return []metric{
		of.whole("hosts", "hosts", func(d *d) int64 { return int64(d.Hosts) }),
		of.whole("switches", "switches", func(d *d) int64 { return int64(d.Switches) }),
		withPorts.whole("ports", "switch ports", func(d *d) int64 { return int64(d.Ports) }),
		of.whole("cables", "cables", func(d *d) int64 { return int64(d.Cables) }),
	}
}

func runMetrics() []metric {
	type (
		s = analysis.Statistics
		d = summary.Delay
	)
	done := metricSource[result](func(r *row) *result { return r.result })
	of := metricSource[s](func(r *row) *s { return when(r.result != nil, func() *s { return r.Statistics }) })
	delay := metricSource[d](func(r *row) *d { return when(r.result != nil, func() *d { return r.Statistics.Delay }) })
	return slices.Concat([]metric{
		of.whole("makespan_ps", "makespan", func(s *s) int64 { return int64(s.Makespan) }),
		of.whole("measured_ps", "measured time", func(s *s) int64 { return int64(s.Measured) }),
		of.whole("bytes", "payload delivered", func(s *s) int64 { return int64(s.Bytes) }),
		of.whole("packets", "packets", func(s *s) int64 { return s.Packets }),
		of.whole("packet_hops", "packet hops", func(s *s) int64 { return s.PacketHops }),
		of.whole("drops", "packets dropped", func(s *s) int64 { return s.Drops }),
		of.whole("retransmits", "packets sent again", func(s *s) int64 { return s.Retransmits }),
		of.whole("timeouts", "timeouts", func(s *s) int64 { return s.Timeouts }),
		of.whole("pauses", "pauses", func(s *s) int64 { return s.Pauses }),
		of.whole("marks", "packets marked", func(s *s) int64 { return s.Marks }),
		of.whole("isolations", "isolations", func(s *s) int64 { return s.Isolations }),
		of.real("energy_j", "energy of the links", func(s *s) float64 { return s.Energy }),
		of.real("relative_energy", "energy over that of links that never sleep", func(s *s) float64 {
			return s.RelativeEnergy
		}),
	}, fabricMetrics(), sliceMetrics(), loadMetrics(), []metric{
		delay.real("ideal_share", "time in transfer as if alone", func(d *d) float64 { return d.IdealShare }),
		delay.real("source_wait_share", "time waiting at the source", func(d *d) float64 { return d.SourceWaitShare }),
		delay.real("receiver_wait_share", "time waiting for late receivers", func(d *d) float64 {
			return d.ReceiverWaitShare
		}),
		delay.real("cost_share", "time in host costs", func(d *d) float64 { return d.CostShare }),
		delay.real("host_wait_share", "time waiting for busy hosts", func(d *d) float64 { return d.HostWaitShare }),
		delay.real("network_wait_share", "time waiting in the network", func(d *d) float64 {
			return d.NetworkWaitShare
		}),
		delay.real("recovery_share", "time recovering from loss", func(d *d) float64 { return d.RecoveryShare }),
		done.real("wall_s", "seconds to simulate", func(r *result) float64 { return r.Seconds }),
	})
}

// jobTime returns the time from a job's start to its finish, or nil if it did not finish. r may be nil.
func jobTime(r *row) *unit.Time {
	if r == nil || r.job == nil || r.job.Finish == nil {
		return nil
	}
	return new(r.job.Time())
}

func picoseconds(t *unit.Time) int64 { return int64(*t) }

func meanOf(d *summary.Distribution) float64 { return d.Mean }

// aloneMean returns the metric for the mean of a distribution in the row's replay alone.
func aloneMean(name, label string, of func(*row) *summary.Distribution) metric {
	alone := metricSource[summary.Distribution](func(r *row) *summary.Distribution { return of(r.alone) })
	return alone.real(name, label, meanOf)
}

// sharing returns the metric sharing_slowdown: a time in the shared run, divided by the same time in the replay alone.
func sharing[T any](of func(*row) *T, time func(*T) float64) metric {
	return metric{"sharing_slowdown", "slowdown from sharing", 0.0, func(r *row) any {
		if shared, alone := of(r), of(r.alone); shared != nil && alone != nil && time(alone) > 0 {
			return time(shared) / time(alone)
		}
		return nil
	}}
}

func jobMetrics() []metric {
	of := metricSource[summary.Job](func(r *row) *summary.Job { return r.job })
	aloneTime := metricSource[unit.Time](func(r *row) *unit.Time { return jobTime(r.alone) })
	recorded := metricSource[unit.Time](func(r *row) *unit.Time {
		return when(r.job != nil, func() *unit.Time { return r.job.RecordedTime })
	})
	ideal := metricSource[unit.Time](func(r *row) *unit.Time {
		return when(r.job != nil, func() *unit.Time { return r.job.Ideal })
	})
	type e = summary.Efficiency
	efficiency := metricSource[e](func(r *row) *e { return when(r.job != nil, func() *e { return r.job.Efficiency }) })
	return slices.Concat([]metric{
		of.whole("tasks", "tasks", func(j *summary.Job) int64 { return int64(j.Tasks) }),
		metricSource[unit.Time](jobTime).whole("time_ps", "time of the job", picoseconds),
		recorded.whole("recorded_ps", "time of the traced run", picoseconds),
		ideal.whole("ideal_time_ps", "time of the job on an ideal network", picoseconds),
		efficiency.real("parallel_efficiency", "parallel efficiency", func(e *e) float64 { return e.Parallel }),
		efficiency.real("load_balance", "load balance", func(e *e) float64 { return e.LoadBalance }),
		efficiency.real("serialisation_efficiency", "serialisation efficiency", func(e *e) float64 {
			return e.Serialisation
		}),
		efficiency.real("transfer_efficiency", "transfer efficiency", func(e *e) float64 { return e.Transfer }),
		of.real("wait_share", "time that its tasks waited", func(j *summary.Job) float64 { return j.WaitShare }),
		of.whole("buffered_sends", "sends that had to be buffered", func(j *summary.Job) int64 {
			return j.BufferedSends
		}),
		of.optional("step_time_ps", "mean time of a step", (*summary.Job).MeanStep),
		of.optional("exposed_ps", "exposed communication in a step", (*summary.Job).MeanExposed),
		of.optional("bus_bandwidth_bytes_per_s", "bus bandwidth", (*summary.Job).BusBandwidth),
	}, fabricMetrics(), sliceMetrics(), loadMetrics(), []metric{
		aloneTime.whole("alone_time_ps", "time of the job alone", picoseconds),
		aloneMean("alone_duration_mean_ps", "mean message time alone", durations),
		sharing(jobTime, func(t *unit.Time) float64 { return float64(*t) }),
	})
}

func componentMetrics() []metric {
	of := metricSource[analysis.Group](func(r *row) *analysis.Group { return r.group })
	return slices.Concat(sliceMetrics(), loadMetrics(), []metric{
		of.whole("groups", "groups finished", func(g *analysis.Group) int64 { return g.Groups }),
		of.whole("unfinished_groups", "groups unfinished", func(g *analysis.Group) int64 { return g.Unfinished }),
	}, distribution("completion", "_ps", "completion time", completions), []metric{
		aloneMean("alone_duration_mean_ps", "mean message time alone", durations),
		aloneMean("alone_completion_mean_ps", "mean completion time alone", completions),
		sharing(func(r *row) *summary.Distribution {
			if r != nil && r.group != nil {
				return completions(r)
			}
			return durations(r)
		}, meanOf),
	})
}
