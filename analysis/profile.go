package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

// shownSide is the most rows of a matrix in a terminal.
const shownSide = 32

// String lays the profile out for people.
func (p *Profile) String() string {
	b := &p.Balance
	text := labelled("trace", "%s: %s, %s with those of the collectives, %s", p.Trace,
		count(int64(p.Tasks), "task", "tasks"), count(p.Messages, "message", "messages"), p.Bytes.Rounded()) +
		labelled("makespan", "%s if messages took no time", p.Makespan.Rounded()) +
		labelled("computation", "%s for the mean task, at most %s", duration(b.Compute.Mean), duration(b.Compute.Max)) +
		labelled("waiting", "%s for other tasks, at most %s", duration(b.Wait.Mean), duration(b.Wait.Max)) +
		labelled("communication", "%s at %v, at most %s", duration(b.Transfer.Mean), b.Rate, duration(b.Transfer.Max))
	if b.Compute.Mean > 0 {
		text += labelled("", "which is %s of the computation", percent(b.Transfer.Mean/b.Compute.Mean))
	}
	if p.Messages == 0 {
		return text
	}
	if text += labelled("message size", "%s", p.Size.format(size)); p.FanIn.Task >= 0 {
		text += labelled("fan-in", "at most %s at once, to task %d at %s", count(int64(p.FanIn.AtOnce), "sender", "senders"), p.FanIn.Task, p.FanIn.Time.Rounded())
	}
	operations := document.Table{Caption: "By operation", Header: []string{"operation", "calls", "messages", "bytes", "share"}, Labels: 1}
	overTime := document.Table{Caption: "Over time, as calls and bytes", Header: []string{"from"}}
	for _, o := range p.Operations {
		operations.Add(o.Name, whole(o.Calls), whole(o.Messages), o.Bytes.Rounded(), percent(share(float64(o.Bytes), float64(p.Bytes))))
		overTime.Header = append(overTime.Header, o.Name, "")
	}
	for _, period := range p.OverTime {
		row := append([]string{period.Start.Rounded()}, slices.Repeat([]string{"-", ""}, len(p.Operations))...)
		for _, o := range period.Operations {
			copy(row[slices.Index(overTime.Header, o.Name):], []string{whole(o.Calls), o.Bytes.Rounded()})
		}
		overTime.Add(row...)
	}
	sizes := document.Table{Caption: "By size", Header: []string{"up to", "messages", "share", "bytes", "share"}}
	for _, s := range p.Sizes {
		sizes.Add(s.MaxBytes.String(), whole(s.Messages), percent(float64(s.Messages)/float64(p.Messages)),
			s.Bytes.Rounded(), percent(share(float64(s.Bytes), float64(p.Bytes))))
	}
	return document.Text(document.Section{Verbatim: text, Tables: []document.Table{operations, sizes, overTime}}, document.Section{Verbatim: p.matrixText()})
}

// matrixText gives each cell a digit, for its ninths of the largest.
func (p *Profile) matrixText() string {
	m, most := p.coarse, 0.0
	for _, row := range m.cells {
		most = max(most, slices.Max(row))
	}
	if most == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Bytes from each task (row) to each other, in ninths of %s, rounded up", size(most))
	if m.perCell > 1 {
		fmt.Fprintf(&text, ", by blocks of %d tasks", m.perCell)
	}
	text.WriteString(":\n")
	for i, row := range m.cells {
		fmt.Fprintf(&text, "  %*d ", len(fmt.Sprint(p.Tasks)), i*m.perCell)
		for _, bytes := range row {
			text.WriteString(" " + string(".123456789"[min(int(math.Ceil(9*bytes/most)), 9)]))
		}
		text.WriteString("\n")
	}
	return text.String()
}
