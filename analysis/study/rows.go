package study

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/summary"
)

// A row is a whole run, or one of its jobs, classes or components.
type row struct {
	*run
	part any // nil, a number, or a component's name
	load offeredLoad
	// These are nil where the run did not measure them.
	slice *analysis.Slice
	job   *summary.Job
	group *analysis.Group
	alone *row // the same part, from its replay alone
}

// A resultTable is one of the tables.
type resultTable struct {
	name    string
	part    string // what its rows are of, and their column; "" for whole runs
	like    any    // the type of that column
	parts   func(*run) []row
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

func (l *resultTable) rows(runs []*run) (rows []row) {
	for _, r := range runs {
		if l.part == "" || r.result != nil {
			rows = append(rows, l.parts(r)...)
		}
	}
	return rows
}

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

// combinedLoad returns the load of several jobs, unless one has none.
func combinedLoad(offers ...offeredLoad) (all offeredLoad) {
	if len(offers) == 1 {
		return offers[0]
	}
	for _, o := range offers {
		if o.Capacity == 0 {
			return offeredLoad{}
		}
		all = offeredLoad{all.Asked + o.Asked*o.Capacity, all.Realised + o.Realised*o.Capacity, all.Capacity + o.Capacity}
	}
	if all.Capacity > 0 {
		all.Asked, all.Realised = all.Asked/all.Capacity, all.Realised/all.Capacity
	}
	return all
}

// wholeRun takes what it can from the summary, which needs no table.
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
	whole.slice = &analysis.Slice{Messages: s.Messages, Unfinished: s.Unfinished, Fairness: s.Fairness}
	if window := s.Makespan - s.Warmup; window > 0 {
		whole.slice.Throughput = 8e12 * float64(s.Bytes) / float64(window)
	}
	if s.Delay != nil {
		whole.slice.Duration, whole.slice.Slowdown = s.Delay.Duration, s.Delay.Slowdown
	}
	return []row{whole}
}

func find[T any](list []T, is func(*T) bool) *T {
	for i := range list {
		if is(&list[i]) {
			return &list[i]
		}
	}
	return nil
}

// aloneOf returns the statistics of a part's replay alone, or nil. A job's only component has that of its job.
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
			run: r, part: int64(job), load: r.Jobs[job].offeredLoad, job: find(s.Jobs, func(j *summary.Job) bool { return j.Job == job }),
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
		if class, err := strconv.ParseInt(s.Name, 10, 64); err == nil { // else it stands for all further ones
			rows[i].part = class
		}
	}
	return rows
}

// componentsOf leaves out what only one job could tell if several have the name.
func componentsOf(r *run) (rows []row) {
	of := func(s *analysis.Statistics, name string) *row {
		c := &row{run: r, part: name, slice: find(s.ByComponent, func(s *analysis.Slice) bool { return s.Name == name })}
		if groups := slices.DeleteFunc(slices.Clone(s.Groups), func(g analysis.Group) bool { return g.Component != name }); len(groups) == 1 {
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
