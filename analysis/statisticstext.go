package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/summary"
)

// String returns the statistics as vef-analyze summary prints them.
func (s *Statistics) String() string { return document.Text(s.Section()) }

// Section returns the statistics as the part of a document that String and the package report print. A breakdown with
// only one slice is left out, since it would repeat the totals.
func (s *Statistics) Section() document.Section {
	text := s.Report.String()
	if s.Warmup > s.Report.Warmup {
		text += words.Labelled("warm-up", "message times and throughput leave out the first %s", s.Warmup.Rounded())
	}
	if len(s.BySize) > 0 {
		within := ""
		if s.ScaleUpShare != nil {
			within = ", " + words.Percent(*s.ScaleUpShare) + " of it within scale-up domains"
		}
		text += words.Labelled("throughput", "%s of payload%s", words.BitRate(s.Throughput), within)
	}
	if s.Fairness != nil {
		index := words.Ratio(*s.Fairness)
		text += words.Labelled("fairness", "%s among the sending hosts, where 1 is equal rates", index)
	}
	told := s.toldTaskTimes()
	for _, t := range told {
		if t.Wait > 0 {
			text += words.Labelled(fmt.Sprintf("job %d waits", t.Job), "%s", strings.Join(t.shares(), ", "))
		}
	}
	if why := s.Deadlock + s.Undelivered + s.Fault; why != "" {
		text += why + "\n"
	}
	section := document.Section{Verbatim: text}
	for _, t := range told {
		section.Tables = append(section.Tables, t.regionTimeTable(summaryRows))
	}
	keys := [...]string{"size", "job", "class", "component"}
	for i, all := range [][]Slice{s.BySize, s.ByJob, s.ByClass, s.ByComponent} {
		if len(all) > 1 {
			section.Tables = append(section.Tables, sliceTable(keys[i], all))
		}
	}
	section.Tables = append(section.Tables, groupTable(s.Groups))
	return section
}

func sliceTable(key string, all []Slice) document.Table {
	t := document.Table{
		Caption: "Messages by " + key, Labels: 1,
		Header: []string{
			key, "finished", "throughput", "fairness", "time p50", "p99", "max", "slowdown p50", "p99", "max",
		},
	}
	for _, s := range all {
		row := slices.Repeat([]string{"-"}, len(t.Header))
		row[0], row[1], row[2] = componentName(s.Name), words.Whole(s.Messages), words.BitRate(s.Throughput)
		if s.Unfinished > 0 {
			row[1] += " of " + words.Whole(s.Messages+s.Unfinished)
		}
		if s.Fairness != nil {
			row[3] = words.Ratio(*s.Fairness)
		}
		if s.Messages > 0 {
			copy(row[4:], percentileCells(s.Duration, words.Duration))
		}
		if s.Slowdown.Max > 0 {
			copy(row[7:], percentileCells(s.Slowdown, words.Factor))
		}
		t.Add(row...)
	}
	if key == "size" {
		t.Header = slices.Delete(t.Header, 3, 4)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, 3, 4)
		}
	}
	return t
}

func percentileCells(d summary.Distribution, value func(float64) string) []string {
	return []string{value(d.P50), value(d.P99), value(d.Max)}
}

func componentName(name string) string {
	if name == "" {
		return "(none)"
	}
	return name
}

func groupTable(groups []Group) document.Table {
	t := document.Table{
		Caption: "Completion of groups (queries, requests, coflows or steps)", Labels: 2,
		Header: []string{"job", "component", "finished", "mean", "p50", "p99", "max"},
	}
	for _, g := range groups {
		row := []string{"-", componentName(g.Component), words.Whole(g.Groups), "-", "-", "-", "-"}
		if g.Job >= 0 {
			row[0] = words.Whole(g.Job)
		}
		if g.Unfinished > 0 {
			row[2] += " of " + words.Whole(g.Groups+g.Unfinished)
		}
		if g.Groups > 0 {
			row[3] = words.Duration(g.Completion.Mean)
			copy(row[4:], percentileCells(g.Completion, words.Duration))
		}
		t.Add(row...)
	}
	return t
}
