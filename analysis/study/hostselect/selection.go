package hostselect

import (
	"cmp"
	"fmt"
	"strconv"

	"gonum.org/v1/plot/plotter"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A Selection is the best hosts that a search has found for a job.
type Selection struct {
	// Hosts is a value for job.0.hosts.
	Hosts     string `json:"hosts"`
	HostCount int    `json:"host_count"`
	Tasks     int    `json:"tasks"`
	// Scalable means that the job was generated with a task for each slot.
	Scalable bool `json:"scalable"`
	// Time is the job's time on the chosen hosts, and AllTime its time when it is given all hosts. Speedup is
	// AllTime/Time. AllTime and Speedup are nil if the job cannot run on all hosts.
	Time    unit.Time  `json:"time_ps"`
	AllTime *unit.Time `json:"all_time_ps"`
	Speedup *float64   `json:"speedup"`
	// Replays counts the steps, and Profiles the sizes of the job that were run without packets for the estimate.
	Replays  int          `json:"replays"`
	Profiles int          `json:"profiles"`
	Probe    []ProbedHost `json:"probe"`
	Steps    []Step       `json:"steps"`
	Warnings []string     `json:"warnings"`
}

// A Step is one replay of a search.
type Step struct {
	Step int `json:"step"` // from 1
	// Move is "estimate" for the starting set, "all" for all hosts, or how the set differs from the best set so far:
	// "include", "exclude" or "swap".
	Move      string     `json:"move"`
	Hosts     string     `json:"hosts"`
	HostCount int        `json:"host_count"`
	Tasks     int        `json:"tasks"`
	Estimate  unit.Time  `json:"estimate_ps"`
	Time      *unit.Time `json:"time_ps"` // nil if the job did not finish
	Kept      bool       `json:"kept"`
}

var stepsTable = table.Table[Step]{Name: "steps", Columns: []table.Column[Step]{
	table.Int("step", func(s *Step) *int { return &s.Step }),
	table.String("move", func(s *Step) *string { return &s.Move }),
	table.String("hosts", func(s *Step) *string { return &s.Hosts }),
	table.Int("host_count", func(s *Step) *int { return &s.HostCount }),
	table.Int("tasks", func(s *Step) *int { return &s.Tasks }),
	table.Int("estimate_ps", func(s *Step) *unit.Time { return &s.Estimate }),
	table.NullableInt("time_ps", func(s *Step) *unit.Time { return cmp.Or(s.Time, new(unit.Time(-1))) }),
	table.Bool("kept", func(s *Step) *bool { return &s.Kept }),
}}

var hostsTable = table.Table[ProbedHost]{Name: "hosts", Columns: []table.Column[ProbedHost]{
	table.Int("host", func(h *ProbedHost) *int { return &h.Host }),
	table.Float("speed", func(h *ProbedHost) *float64 { return &h.Speed }),
	table.Int("rate_bps", func(h *ProbedHost) *unit.Rate { return &h.Rate }),
	table.Int("latency_ps", func(h *ProbedHost) *unit.Time { return &h.Latency }),
	table.Int("slots", func(h *ProbedHost) *int { return &h.Slots }),
	table.Bool("chosen", func(h *ProbedHost) *bool { return &h.Chosen }),
}}

func (s *Selection) panel() chart.Panel {
	lines := []chart.Line{
		{Name: "replayed", Markers: true, Loose: true},
		{Name: "estimated", Colour: 6, Markers: true, Loose: true, Dashed: true},
		{Name: "best so far", Colour: 2}, {Name: "all hosts", Colour: 1, Dashed: true},
	}
	axis := chart.Axis{Label: "step, and its number of hosts"}
	var best *unit.Time
	for i, step := range s.Steps {
		if step.Kept {
			best = step.Time
		}
		for k, time := range []*unit.Time{step.Time, &step.Estimate, best, s.AllTime} {
			if time != nil {
				lines[k].Points = append(lines[k].Points, plotter.XY{X: float64(i + 1), Y: float64(*time)})
			}
		}
		axis.Names = append(axis.Names, step.Move+": "+strconv.Itoa(step.HostCount))
	}
	if len(s.Steps) > 30 {
		axis = chart.Axis{Label: "step", Whole: true}
	}
	timeAxis := chart.Axis{Label: "time of the job", Format: words.Duration}
	return chart.Lines{Title: "Search for the best hosts", X: axis, Y: timeAxis, Lines: lines}.Panel()
}

// String lays the selection out for people.
func (s *Selection) String() string {
	steps := document.Table{
		Caption: "Steps", Labels: 3, Header: []string{"step", "move", "hosts", "tasks", "estimate", "replayed", ""},
	}
	for _, step := range s.Steps {
		row := []string{
			strconv.Itoa(step.Step), step.Move, document.Shortened(step.Hosts, 44), words.Whole(step.Tasks),
			step.Estimate.Rounded(), "unfinished", "",
		}
		if step.Time != nil {
			row[5] = step.Time.Rounded()
		}
		if step.Kept {
			row[6] = "kept"
		}
		steps.Add(row...)
	}
	hosts, tasks := wording.Count(s.HostCount, "host", "hosts"), wording.Count(s.Tasks, "task", "tasks")
	text := words.Labelled("chosen", "job.0.hosts=%s", s.Hosts) +
		words.Labelled("size", "%s of %d, for %s", hosts, len(s.Probe), tasks) +
		words.Labelled("time", "%s", s.Time.Rounded())
	if s.Speedup == nil {
		text += words.Labelled("gain", "unknown, since the job cannot run on all the hosts")
	} else {
		text += words.Labelled("gain", "%s times as fast as when given all, which takes %s",
			words.Factor(*s.Speedup), s.AllTime.Rounded())
	}
	text += words.Labelled("effort", "%s, and %s without packets", wording.Count(int64(s.Replays), "replay", "replays"),
		wording.Count(int64(s.Profiles), "profile", "profiles"))
	tables := document.Section{Tables: []document.Table{s.probeTable(), steps}}
	return document.Text(tables, document.Section{Verbatim: text})
}

// maxKinds bounds the rows of the probe's table.
const maxKinds = 24

// probeTable has one row for each kind of host, that is for the hosts with the same speed, rate and slots.
func (s *Selection) probeTable() document.Table {
	t := document.Table{Caption: "Probe", Labels: 1, Header: []string{"hosts", "speed", "rate", "slots", "chosen"}}
	var kinds []ProbedHost
	hosts, chosen := map[ProbedHost][]int{}, map[ProbedHost]int{}
	for _, h := range s.Probe {
		kind := ProbedHost{Speed: h.Speed, Rate: h.Rate, Slots: h.Slots}
		if hosts[kind] == nil {
			kinds = append(kinds, kind)
		}
		hosts[kind] = append(hosts[kind], h.Host)
		if h.Chosen {
			chosen[kind]++
		}
	}
	for _, kind := range kinds[:min(len(kinds), maxKinds)] {
		list := document.Shortened(unit.FormatList(hosts[kind]), 44)
		t.Add(list, words.Significant(kind.Speed, 4), words.BitRate(float64(kind.Rate)),
			strconv.Itoa(kind.Slots), fmt.Sprintf("%d of %d", chosen[kind], len(hosts[kind])))
	}
	if len(kinds) > maxKinds {
		t.Caption += fmt.Sprintf(", the first %d of %d kinds of hosts", maxKinds, len(kinds))
	}
	return t
}
