package study

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/plot/plotter"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
	"github.com/vefkit/vefkit/vef/support/picture"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// saveFigures draws the plots into their files in dir, and returns the paths. Plots that share a file are stacked.
func saveFigures(dir string, plots []*Plot) (paths []string, _ error) {
	panels := map[string][]chart.Panel{}
	for _, p := range plots {
		path := filepath.Join(dir, filepath.Base(p.spec.File))
		if panels[path] == nil {
			paths = append(paths, path)
		}
		panels[path] = append(panels[path], p.panel())
	}
	for _, path := range paths {
		draw := func(w io.Writer) error { return chart.Write(w, picture.Format(path), panels[path]...) }
		if err := atomicfile.Write(path, draw); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// Draw writes the plot in the format "png", "svg" or "pdf".
func (p *Plot) Draw(w io.Writer, format string) error { return chart.Write(w, format, p.panel()) }

const nothingToShow = "No run that ended well has measured this."

func (p *Plot) panel() chart.Panel {
	c := chart.Lines{
		Title: p.heading(), Empty: nothingToShow, X: p.xAxis(),
		Y: chart.Axis{Label: p.label, Format: unitFormat(p.Y), Log: p.spec.LogY},
	}
	// Values such as 1, 2, 4 and none still lie along a line.
	c.Bars = !p.isNumeric() && (p.numbers() < 2 || p.X == studyfile.SeedKey)
	if p.Along != "" {
		c.X.Label += ", by " + p.Along
	}
	if seeds := p.seeds(); seeds != "" {
		c.X.Label += "   (" + seeds + ")"
	}
	colours, dashes := p.styles()
	for i, l := range p.Lines {
		line := chart.Line{Name: l.Name, Colour: colours[i], Dashed: dashes[i], Markers: true, Loose: p.loose}
		for _, at := range l.Points {
			x := float64(slices.Index(p.x.values, at.X) + 1)
			if c.X.Names == nil {
				x = p.place(at.X)
			}
			line.Points = append(line.Points, plotter.XY{X: x, Y: at.Mean})
			line.Labels = append(line.Labels, at.Label)
			line.Margins = append(line.Margins, *cmp.Or(at.Margin, new(0.0)))
		}
		c.Lines = append(c.Lines, line)
	}
	return c.Panel()
}

// logSpan is the ratio of the greatest x to the least from which an axis is logarithmic.
const logSpan = 25

func (p *Plot) xAxis() chart.Axis {
	axis, values := chart.Axis{Label: p.X}, p.x.values
	if count := fabricCount(p.X); count != nil {
		axis.Label = count.label
	}
	if !p.isNumeric() {
		axis.Names = values
		return axis
	}
	low, high := p.place(values[0]), p.place(values[len(values)-1])
	axis.Format, axis.Log = p.x.valueType.format, low > 0 && *cmp.Or(p.spec.LogX, new(high >= logSpan*low))
	if low < 0 { // which an axis of numbers does not show
		return chart.Axis{Label: p.X, Names: values}
	}
	_, axis.Whole = p.x.valueType.like.(int64)
	if axis.Log && len(values) <= 10 {
		for _, text := range values {
			axis.Ticks = append(axis.Ticks, p.place(text))
		}
	}
	return axis
}

// styles returns each line's colour and whether it is dashed. With more than two lines, the last parameter that has
// exactly two values is shown by dashes, and lines that differ only in that parameter share a colour.
func (p *Plot) styles() (colours []int, dashed []bool) {
	dashes := -1
	for i := 0; len(p.Lines) > 2 && i < len(p.Lines[0].values); i++ {
		seen := map[string]bool{}
		for _, l := range p.Lines {
			seen[l.values[i]] = true
		}
		if len(seen) == 2 {
			dashes = i
		}
	}
	var groups [][]string
	for _, l := range p.Lines {
		rest := l.values
		if dashes >= 0 {
			rest = slices.Delete(slices.Clone(rest), dashes, dashes+1)
		}
		colour := slices.IndexFunc(groups, func(g []string) bool { return slices.Equal(g, rest) })
		if colour < 0 {
			colour, groups = len(groups), append(groups, rest)
		}
		colours = append(colours, colour)
		dashed = append(dashed, dashes >= 0 && l.values[dashes] != p.Lines[0].values[dashes])
	}
	return colours, dashed
}

// heading returns the title, with the sizes of the machines if those differ, so that no figure is published without.
func (p *Plot) heading() string {
	if p.Sizes == "" {
		return p.Title
	}
	return p.Title + ", on " + p.Sizes
}

// seeds returns the caption that says how many seeds a point averages, or "" if no point has more than one.
func (p *Plot) seeds() string {
	least, most := studyfile.MaxRuns, 0
	for _, l := range p.Lines {
		for _, at := range l.Points {
			least, most = min(least, at.Seeds), max(most, at.Seeds)
		}
	}
	switch {
	case most < 2:
		return ""
	case least < most:
		return fmt.Sprintf("means of %d to %d seeds, with 95%% confidence intervals", least, most)
	}
	return fmt.Sprintf("means of %d seeds, with 95%% confidence intervals", most)
}

// String gives the points as a table.
func (p *Plot) String() string { return document.Text(p.section()) }

// section lays the points out as a table, with the values of x either across or down, whichever is narrower.
func (p *Plot) section() document.Section {
	caption := p.heading()
	if seeds := p.seeds(); seeds != "" {
		caption += " (" + seeds + ")"
	}
	if p.LeftOut > 0 {
		caption += ", without " + wording.Count(int64(p.LeftOut), "run", "runs") + " that did not end well"
	}
	if len(p.Lines) == 0 {
		return document.Section{Sentences: []string{caption + ": " + strings.ToLower(nothingToShow)}}
	}
	if p.Along != "" {
		return document.Section{Tables: []document.Table{p.countTable(caption)}}
	}
	cells := [][]string{append([]string{p.X}, p.x.values...)}
	for _, l := range p.Lines {
		row := append([]string{cmp.Or(l.Name, p.Y)}, slices.Repeat([]string{"-"}, len(p.x.values))...)
		for _, at := range l.Points {
			row[1+slices.Index(p.x.values, at.X)] = p.cell(at)
		}
		cells = append(cells, row)
	}
	turned := make([][]string, len(cells[0]))
	for _, row := range cells {
		for i, cell := range row {
			turned[i] = append(turned[i], cell)
		}
	}
	if width(turned) < width(cells) {
		cells = turned
	}
	return document.Section{Tables: []document.Table{{Caption: caption, Labels: 1, Header: cells[0], Rows: cells[1:]}}}
}

// cell prints a point's mean, with its margin if it has one.
func (p *Plot) cell(at Point) string {
	format := unitFormat(p.Y)
	if at.Margin != nil && *at.Margin > 0 {
		return format(at.Mean) + " ± " + format(words.RoundToDigits(*at.Margin, 2))
	}
	return format(at.Mean)
}

func width(cells [][]string) (total int) {
	for column := range cells[0] {
		widest := 0
		for _, row := range cells {
			widest = max(widest, utf8.RuneCountInString(row[column]))
		}
		total += widest + 2
	}
	return total
}
