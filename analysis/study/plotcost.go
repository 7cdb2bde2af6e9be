package study

import (
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
)

// This file has what is particular to a plot whose x is a count of the fabric, such as its switches. Such an x is not
// chosen by the study, but follows from its parameters. One of those runs along each line, and labels its points.

// fabricCount returns the metric of the given name if it is one of the fabricMetrics, and otherwise nil.
func fabricCount(name string) *metric {
	return find(fabricMetrics(), func(m *metric) bool { return m.name == name })
}

// chooseAlong returns the dimension that runs along the lines: of those that change the count, the last that has
// numbers for values, or else the last. It returns nil if none changes the count.
func chooseAlong(samples []sample, dimensions []string, parameters []*parameter) (along *parameter) {
	var readings []reading
	for _, s := range samples {
		readings = append(readings, reading{s.values, s.count})
	}
	for _, key := range movers(readings, dimensions, nil) {
		p := findParameter(parameters, key)
		if key != studyfile.SeedKey && (along == nil || p.valueType != nil || along.valueType == nil) {
			along = p
		}
	}
	return along
}

// countTable lays the points out with a row for each, since the lines need not have any x in common.
func (p *Plot) countTable(caption string) document.Table {
	first := 0 // the first column, which a single line does not need for its name
	if len(p.Lines) == 1 {
		first = 1
	}
	t := document.Table{Caption: caption, Labels: 2 - first, Header: []string{"", p.Along, p.X, p.Y}[first:]}
	for _, l := range p.Lines {
		for _, at := range l.Points {
			t.Rows = append(t.Rows, []string{l.Name, at.Label, at.X, p.cell(at)}[first:])
		}
	}
	return t
}
