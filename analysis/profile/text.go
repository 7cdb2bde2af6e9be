package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// maxTextRows is the most rows and columns of the traffic matrix in the text.
const maxTextRows = 32

// String returns the profile as vef-analyze trace prints it.
func (p *Profile) String() string {
	b := &p.Balance
	tasks, messages := wording.Count(p.Tasks, "task", "tasks"), wording.Count(p.Messages, "message", "messages")
	text := words.Labelled("trace", "%s: %s, %s with those of the collectives, %s",
		p.Trace, tasks, messages, p.Bytes.Rounded())
	text += words.Labelled("makespan", "%s if messages took no time", p.Makespan.Rounded())
	text += words.Labelled("computation", "%s for the mean task, at most %s",
		words.Duration(b.Compute.Mean), words.Duration(b.Compute.Max))
	text += words.Labelled("waiting", "%s for other tasks, at most %s",
		words.Duration(b.Wait.Mean), words.Duration(b.Wait.Max))
	text += words.Labelled("communication", "%s at %v, at most %s",
		words.Duration(b.Transfer.Mean), b.Rate, words.Duration(b.Transfer.Max))
	if b.Compute.Mean > 0 {
		text += words.Labelled("", "which is %s of the computation", words.Percent(b.Transfer.Mean/b.Compute.Mean))
	}
	if p.Messages == 0 {
		return document.Text(document.Section{Verbatim: text}, document.Section{Verbatim: p.regionsText()})
	}
	text += words.Labelled("message size", "%s", p.Size.Format(words.Size))
	if p.FanIn.Task >= 0 {
		text += words.Labelled("fan-in", "at most %s at once, to task %d at %s",
			wording.Count(p.FanIn.AtOnce, "sender", "senders"), p.FanIn.Task, p.FanIn.Time.Rounded())
	}
	return document.Text(
		document.Section{Verbatim: text, Tables: p.tables()},
		document.Section{Verbatim: p.matrixText()},
		document.Section{Verbatim: p.regionsText()},
	)
}

// tables returns the traffic by operation, by size and over time.
func (p *Profile) tables() []document.Table {
	operations := document.Table{
		Caption: "By operation", Labels: 1,
		Header: []string{"operation", "calls", "messages", "bytes", "share"},
	}
	overTime := document.Table{Caption: "Over time, as calls and bytes", Header: []string{"from"}}
	for _, o := range p.Operations {
		share := folder.Share(float64(o.Bytes), float64(p.Bytes))
		operations.Add(o.Name, words.Whole(o.Calls), words.Whole(o.Messages), o.Bytes.Rounded(), words.Percent(share))
		overTime.Header = append(overTime.Header, o.Name, "")
	}
	for _, period := range p.OverTime {
		row := append([]string{period.Start.Rounded()}, slices.Repeat([]string{"-", ""}, len(p.Operations))...)
		for _, o := range period.Operations {
			copy(row[slices.Index(overTime.Header, o.Name):], []string{words.Whole(o.Calls), o.Bytes.Rounded()})
		}
		overTime.Add(row...)
	}
	sizes := document.Table{Caption: "By size", Header: []string{"up to", "messages", "share", "bytes", "share"}}
	for _, s := range p.Sizes {
		sizes.Add(s.MaxBytes.String(), words.Whole(s.Messages), words.Percent(float64(s.Messages)/float64(p.Messages)),
			s.Bytes.Rounded(), words.Percent(folder.Share(float64(s.Bytes), float64(p.Bytes))))
	}
	return []document.Table{operations, sizes, overTime}
}

// matrixText draws the traffic matrix with a digit for each cell: its bytes in ninths of the largest
// cell's, rounded up.
func (p *Profile) matrixText() string {
	m, most := p.coarse, 0.0
	for _, row := range m.Cells {
		most = max(most, slices.Max(row))
	}
	if most == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Bytes from each task (row) to each other, in ninths of %s, rounded up", words.Size(most))
	if m.PerCell > 1 {
		fmt.Fprintf(&text, ", by blocks of %d tasks", m.PerCell)
	}
	text.WriteString(":\n")
	for i, row := range m.Cells {
		fmt.Fprintf(&text, "  %*d ", len(fmt.Sprint(p.Tasks)), i*m.PerCell)
		for _, bytes := range row {
			text.WriteString(" " + string(".123456789"[min(int(math.Ceil(9*bytes/most)), 9)]))
		}
		text.WriteString("\n")
	}
	return text.String()
}
