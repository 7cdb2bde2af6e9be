package analysis

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// A Comparison sets runs side by side. Every list of values in it has an entry for each run, in the order of Runs.
type Comparison struct {
	// Runs holds the runs' names, which are the paths of their folders.
	Runs []string `json:"runs"`
	// Labels holds what the text calls each run: its label, or else its name.
	Labels []string `json:"labels"`
	// Statuses says how each run ended.
	Statuses []replay.Status `json:"statuses"`
	// Settings lists the configuration keys whose values differ, in alphabetical order. A trace's checksum counts as
	// the key job.N.sha256, that of a map as job.N.map.sha256, and that of a fabric's file as NAME.sha256.
	// External switches count as external.switches, external.name, external.latency and external.buffer.
	Settings []Difference `json:"settings"`
	// Metrics lists the results that at least one run has.
	Metrics []Metric `json:"metrics"`
}

// A Difference is a setting that is not the same in all runs.
type Difference struct {
	// Key is the setting's dotted name, such as "link.rate".
	Key string `json:"key"`
	// Values holds each run's value as its config.toml spells it, or "" if the run lacks the key.
	Values []string `json:"values"`
}

// A Metric is one result of all compared runs.
type Metric struct {
	// Name identifies the result, and ends in its unit if it has one, as in "makespan_ps" or "energy_j".
	Name string `json:"name"`
	// Values holds each run's value, or nil if the run has none.
	Values []*float64 `json:"values"`
	// Ratios holds each run's value divided by the first run's, or nil if either is missing or the first is 0.
	Ratios []*float64 `json:"ratios"`

	// label and format give the name and a value as the text shows them.
	label  string
	format func(float64) string
}

// Compare returns the settings in which runs differ, and the runs' results with their ratios to the first run. warmup
// is as in [Run.Statistics].
func Compare(ctx context.Context, warmup unit.Time, runs ...*Run) (*Comparison, error) {
	var subjects []*subject
	for _, r := range runs {
		s, err := newSubject(r, warmup)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, s)
	}
	return compare(ctx, subjects)
}

func compare(ctx context.Context, runs []*subject) (*Comparison, error) {
	c, values := &Comparison{Settings: []Difference{}}, map[string][]string{}
	hasSeveralJobs := slices.ContainsFunc(runs, func(r *subject) bool { return len(r.Manifest().Inputs) > 1 })
	var regions map[jobRegion]bool
	for i, r := range runs {
		settings, err := r.Settings()
		if err != nil {
			return nil, err
		}
		for _, in := range r.Manifest().Inputs {
			settings[fmt.Sprintf("job.%d.sha256", in.Job)] = in.SHA256
			if in.Map != nil {
				settings[fmt.Sprintf("job.%d.map.sha256", in.Job)] = in.Map.SHA256
			}
		}
		for _, in := range r.Manifest().FabricInputs {
			settings[filepath.Base(in.Path)+".sha256"] = in.SHA256
		}
		if x := r.Manifest().External; x != nil {
			settings["external.switches"], settings["external.name"] = strings.Join(x.Switches, ","), x.Name
			settings["external.latency"], settings["external.buffer"] = x.Latency.String(), x.Buffer.String()
		}
		for key, value := range settings {
			if values[key] == nil {
				values[key] = make([]string, len(runs))
			}
			values[key][i] = value
		}
		s, err := r.statistics(ctx)
		if err != nil {
			return nil, err
		}
		c.Runs, c.Labels = append(c.Runs, r.Path()), append(c.Labels, r.Name())
		c.Statuses = append(c.Statuses, s.Status)
		if i == 0 {
			regions = s.comparedRegions()
		}
		s.eachMetric(hasSeveralJobs, regions, func(name, label string, format func(float64) string, value float64) {
			at := slices.IndexFunc(c.Metrics, func(m Metric) bool { return m.Name == name })
			if at < 0 {
				at = len(c.Metrics)
				c.Metrics = append(c.Metrics, Metric{
					Name: name, Values: make([]*float64, len(runs)), Ratios: make([]*float64, len(runs)),
					label: label, format: format,
				})
			}
			m := &c.Metrics[at]
			m.Values[i] = &value
			if m.Values[0] != nil && *m.Values[0] != 0 {
				m.Ratios[i] = new(value / *m.Values[0])
			}
		})
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if slices.Min(values[key]) != slices.Max(values[key]) {
			c.Settings = append(c.Settings, Difference{key, values[key]})
		}
	}
	return c, nil
}

// A metricFunc receives one result of a run. Its first three arguments are the fields of a [Metric].
type metricFunc func(name, label string, format func(float64) string, value float64)

// eachMetric calls add for each result that a comparison shows. byJob includes the time at which each job finished, and
// regions has those whose times are shown.
func (s *Statistics) eachMetric(byJob bool, regions map[jobRegion]bool, add metricFunc) {
	number := func(n float64) string { return words.Whole(int64(n)) }
	add("makespan_ps", "makespan", words.Duration, float64(s.Makespan))
	for _, j := range s.Jobs[:min(len(s.Jobs), maxSlices)] {
		if j.Finish != nil && byJob {
			name := fmt.Sprintf("job.%d.finish_ps", j.Job)
			add(name, fmt.Sprintf("job %d done at", j.Job), words.Duration, float64(*j.Finish))
		}
	}
	s.eachProgramMetric(byJob, regions, add)
	s.eachStepMetric(byJob, add)
	add("bytes", "payload", words.Size, float64(s.Bytes))
	if len(s.BySize) > 0 {
		add("throughput_bps", "throughput", words.BitRate, s.Throughput)
	}
	if s.Fairness != nil {
		add("fairness", "fairness", words.Ratio, *s.Fairness)
	}
	times := func(prefix, whose string, time, slowdown summary.Distribution) {
		add(prefix+"duration_p50_ps", whose+"time, median", words.Duration, time.P50)
		add(prefix+"duration_p99_ps", whose+"time, p99", words.Duration, time.P99)
		add(prefix+"slowdown_p50", whose+"slowdown, median", words.Factor, slowdown.P50)
		add(prefix+"slowdown_p99", whose+"slowdown, p99", words.Factor, slowdown.P99)
	}
	if d := s.Delay; d != nil {
		add("duration_mean_ps", "message time, mean", words.Duration, d.Duration.Mean)
		times("", "message ", d.Duration, d.Slowdown)
		// Unlike "bare transfer" elsewhere, this share includes the host costs.
		add("ideal_share", "transfer as if alone", words.Percent, d.IdealShare)
		add("source_wait_share", delayParts[1], words.Percent, d.SourceWaitShare)
		add("network_wait_share", delayParts[2], words.Percent, d.NetworkWaitShare)
		add("recovery_share", delayParts[3], words.Percent, d.RecoveryShare)
		add("receiver_wait_share", "at the source, for late receivers", words.Percent, d.ReceiverWaitShare)
		add("cost_share", "in transfer, for host costs", words.Percent, d.CostShare)
		add("host_wait_share", "at the source, for busy hosts", words.Percent, d.HostWaitShare)
	}
	counts := []int64{s.Messages, s.Unfinished, s.Drops, s.Retransmits, s.Timeouts, s.Pauses, s.Marks, s.Isolations}
	names := []string{
		"messages", "unfinished_messages", "drops", "retransmits", "timeouts", "pauses", "marks", "isolations",
	}
	for i, name := range names {
		add(name, strings.ReplaceAll(name, "_", " "), number, float64(counts[i]))
	}
	add("hosts", "hosts", number, float64(s.Fabric.Hosts))
	add("switches", "switches", number, float64(s.Fabric.Switches))
	if s.Fabric.HasPorts() {
		add("ports", "switch ports", number, float64(s.Fabric.Ports))
	}
	add("cables", "cables", number, float64(s.Fabric.Cables))
	add("energy_j", "link energy", words.Joules, s.Energy)
	for _, by := range []struct {
		key    string
		slices []Slice
	}{{"class", s.ByClass}, {"component", s.ByComponent}} {
		for _, slice := range by.slices {
			if slice.Messages > 0 && len(by.slices) > 1 {
				label := by.key + " " + componentName(slice.Name) + ": "
				times(by.key+"."+slice.Name+".", label, slice.Duration, slice.Slowdown)
			}
		}
	}
	for _, g := range s.Groups {
		if g.Groups > 0 {
			name := fmt.Sprintf("job.%d.groups.%s.completion_p99_ps", g.Job, g.Component)
			label := fmt.Sprintf("job %d, groups of %s: p99", g.Job, componentName(g.Component))
			add(name, label, words.Duration, g.Completion.P99)
		}
	}
}

// String returns the comparison as vef-analyze compare prints it.
func (c *Comparison) String() string { return document.Text(c.Section()) }

// runsAcross is the most runs that one table sets side by side. Further runs get further tables.
const runsAcross = 4

// Section returns the comparison as the part of a document that String and the package report print.
func (c *Comparison) Section() (section document.Section) {
	if len(c.Settings) == 0 {
		section.Sentences = []string{"The runs have the same settings and inputs."}
	}
	for _, table := range []func(from, to int) document.Table{c.settingsTable, c.metricsTable} {
		for from := 0; from < len(c.Runs); from += runsAcross {
			t := table(from, min(from+runsAcross, len(c.Runs)))
			if from > 0 {
				t.Caption += ", continued"
			}
			section.Tables = append(section.Tables, t)
		}
	}
	return section
}

// settingsTable returns the settings of the runs with the indexes from from up to to.
func (c *Comparison) settingsTable(from, to int) document.Table {
	t := document.Table{
		Caption: "Settings that differ", Labels: 1 + to - from,
		Header: append([]string{"key"}, c.Labels[from:to]...),
	}
	for _, d := range c.Settings {
		row := []string{d.Key}
		for _, value := range d.Values[from:to] {
			if value == "" {
				value = "-"
			} else if strings.HasSuffix(d.Key, ".sha256") {
				value = value[:min(len(value), 12)]
			}
			row = append(row, document.Shortened(value, 48))
		}
		t.Add(row...)
	}
	return t
}

// metricsTable returns their results likewise. It leaves out the metrics that are 0 in all runs.
func (c *Comparison) metricsTable(from, to int) document.Table {
	t := document.Table{Caption: "Results, with ratios to the first run", Header: []string{"metric"}, Labels: 1}
	statuses := []string{"status"}
	for i := from; i < to; i++ {
		t.Header, statuses = append(t.Header, c.Labels[i]), append(statuses, string(c.Statuses[i]))
		if i > 0 {
			t.Header, statuses = append(t.Header, "ratio"), append(statuses, "")
		}
	}
	t.Add(statuses...)
	cell := func(value *float64, format func(float64) string) string {
		if value == nil {
			return "-"
		}
		return format(*value)
	}
	for _, m := range c.Metrics {
		row := []string{m.label}
		for i := from; i < to; i++ {
			row = append(row, cell(m.Values[i], m.format))
			if i > 0 {
				row = append(row, cell(m.Ratios[i], words.Ratio))
			}
		}
		if slices.ContainsFunc(m.Values, func(v *float64) bool { return v != nil && *v != 0 }) {
			t.Add(row...)
		}
	}
	return t
}
