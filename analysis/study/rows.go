package study

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/summary"
)

// A row is a row of one of a sweep's tables: a whole run, or one of its jobs, classes or components.
type row struct {
	*run
	part any // nil for a whole run, the number of a job or a class, or a component's name
	load offeredLoad
	// These are nil where the run did not measure them.
	slice *analysis.Slice
	job   *summary.Job
	group *analysis.Group
	alone *row // the same part, from its replay alone
}

// A resultTable defines one of a sweep's Parquet tables.
type resultTable struct {
	name    string
	part    string           // "job", "class" or "component", which is also a column's name; "" for whole runs
	like    any              // a value of that column's type
	parts   func(*run) []row // returns the rows of one run
	metrics []metric
}

func resultTables() []resultTable {
	return []resultTable{
		{"runs", "", nil, wholeRun, runMetrics()},
		{"jobs", "job", int64(0), jobsOf, jobMetrics()},
		{"classes", "class", int64(0), classesOf, sliceMetrics()},
		{"components", "component", "", componentsOf, componentMetrics()},
	}
}

// rows returns the table's rows. A run without results has a row only in the table of whole runs.
func (l *resultTable) rows(runs []*run) (rows []row) {
	for _, r := range runs {
		if l.part == "" || r.result != nil {
			rows = append(rows, l.parts(r)...)
		}
	}
	return rows
}

// table returns the table's columns: the run's name, its parameters, its status, the part, and the metrics.
func (l *resultTable) table(parameters []*parameter) *table.Table[row] {
	t := &table.Table[row]{Name: l.name}
	text := func(name string, value func(*row) string) {
		t.Columns = append(t.Columns, table.Computed(name, "", func(r *row) any {
			if text := value(r); text != "" {
				return text
			}
			return nil
		}))
	}
	text("run", func(r *row) string { return r.Name })
	for _, p := range parameters {
		t.Columns = append(t.Columns, p.columns()...)
	}
	text("status", func(r *row) string { return r.status })
	if l.part != "" {
		t.Columns = append(t.Columns, table.Computed(l.part, l.like, func(r *row) any { return r.part }))
	}
	for _, m := range l.metrics {
		t.Columns = append(t.Columns, table.Computed(m.name, m.like, m.value))
	}
	if l.part == "" {
		text("error", func(r *row) string { return r.why })
		text("warnings", func(r *row) string {
			if r.result == nil {
				return strings.Join(r.Warnings, "\n")
			}
			return strings.Join(slices.Concat(r.Warnings, r.result.Warnings), "\n")
		})
		text("folder", func(r *row) string {
			if r.result == nil {
				return ""
			}
			return r.Folder
		})
	}
	return t
}

// combinedLoad returns the mean of several loads, weighted by their capacities. It is zero if any of them is unknown.
func combinedLoad(offers ...offeredLoad) (all offeredLoad) {
	if len(offers) == 1 {
		return offers[0]
	}
	for _, o := range offers {
		if o.Capacity == 0 {
			return offeredLoad{}
		}
		all.Asked += o.Asked * o.Capacity
		all.Realised += o.Realised * o.Capacity
		all.Capacity += o.Capacity
	}
	if all.Capacity > 0 {
		all.Asked, all.Realised = all.Asked/all.Capacity, all.Realised/all.Capacity
	}
	return all
}

// wholeRun returns a run's row. It takes all but the fairness and the receivers' throughput from the summary, which a
// run has even if it kept no tables.
func wholeRun(r *run) []row {
	var offers []offeredLoad
	for _, job := range r.Jobs {
		offers = append(offers, job.offeredLoad)
	}
	whole := row{run: r, load: combinedLoad(offers...)}
	if r.result == nil {
		return []row{whole}
	}
	s := r.Statistics
	whole.slice = &analysis.Slice{
		Messages: s.Messages, Unfinished: s.Unfinished, Fairness: s.Fairness, ReceiverThroughput: s.ReceiverThroughput,
	}
	window := s.Makespan - s.Warmup
	if s.HasRepeats() {
		window = s.Measured
	}
	if window > 0 {
		whole.slice.Throughput = 8e12 * float64(s.Bytes) / float64(window)
	}
	if s.Delay != nil {
		whole.slice.Duration, whole.slice.Slowdown = s.Delay.Duration, s.Delay.Slowdown
	}
	return []row{whole}
}

// find returns a pointer to the first item that matches, or nil.
func find[T any](list []T, is func(*T) bool) *T {
	for i := range list {
		if is(&list[i]) {
			return &list[i]
		}
	}
	return nil
}

// aloneOf returns the statistics of the replay alone of a job, or of its component if one is named. It returns nil if
// that replay did not end well or was not planned. A job's only component uses the job's replay.
func (r *run) aloneOf(job int, component string) *analysis.Statistics {
	if len(r.Jobs[job].Components) == 1 {
		component = ""
	}
	i := slices.IndexFunc(r.Alone, func(a aloneReplay) bool { return a.Job == job && a.Component == component })
	if i < 0 || !r.alone[i].good() {
		return nil
	}
	return r.alone[i].Statistics
}

func jobsOf(r *run) (rows []row) {
	of := func(s *analysis.Statistics, job int) *row {
		prefix := strconv.Itoa(job) + " "
		return &row{
			run: r, part: int64(job), load: r.Jobs[job].offeredLoad,
			job:   find(s.Jobs, func(j *summary.Job) bool { return j.Job == job }),
			slice: find(s.ByJob, func(s *analysis.Slice) bool { return strings.HasPrefix(s.Name, prefix) }),
		}
	}
	for job := range r.Jobs {
		shared := of(r.Statistics, job)
		if alone := r.aloneOf(job, ""); alone != nil {
			shared.alone = of(alone, job)
		}
		rows = append(rows, *shared)
	}
	return rows
}

func classesOf(r *run) (rows []row) {
	for i, s := range r.Statistics.ByClass {
		rows = append(rows, row{run: r, slice: &r.Statistics.ByClass[i]})
		class, err := strconv.ParseInt(s.Name, 10, 64)
		if err == nil { // a slice without a number pools all further classes
			rows[i].part = class
		}
	}
	return rows
}

// componentsOf returns a row for each name of a component. If several jobs have a component of that name, the row pools
// their messages, and has no figures for groups or for a replay alone.
func componentsOf(r *run) (rows []row) {
	of := func(s *analysis.Statistics, name string) *row {
		c := &row{run: r, part: name}
		c.slice = find(s.ByComponent, func(s *analysis.Slice) bool { return s.Name == name })
		groups := slices.DeleteFunc(slices.Clone(s.Groups), func(g analysis.Group) bool { return g.Component != name })
		if len(groups) == 1 {
			c.group = &groups[0]
		}
		return c
	}
	for _, s := range r.Statistics.ByComponent {
		if s.Name == "" {
			continue
		}
		shared, owner := of(r.Statistics, s.Name), 0
		var offers []offeredLoad
		for job := range r.Jobs {
			if o, has := r.Jobs[job].Components[s.Name]; has {
				offers, owner = append(offers, o), job
			}
		}
		shared.load = combinedLoad(offers...)
		if len(offers) == 1 && r.aloneOf(owner, s.Name) != nil {
			shared.alone = of(r.aloneOf(owner, s.Name), s.Name)
		}
		rows = append(rows, *shared)
	}
	return rows
}
