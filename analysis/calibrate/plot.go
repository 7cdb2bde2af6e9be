package calibrate

import (
	"io"

	"gonum.org/v1/plot/plotter"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// linesInPanel is the most measurements in one panel. The charts have that many colours.
const linesInPanel = 7

var sizeTicks = []float64{1, 8, 64, 1 << 10, 8 << 10, 64 << 10, 1 << 20, 8 << 20, 64 << 20, 1 << 30}

func sizeLabel(bytes float64) string { return unit.Size(bytes).String() }

// Plot writes a picture of the measured and predicted times by size, with a panel for each test. format
// is "png", "svg" or "pdf".
func (r *Result) Plot(w io.Writer, format string) error {
	var charts []chart.Lines
	open := map[string]int{} // by title: the chart that takes the next lines
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		title := string(c.Test) + ": measured (dots) and predicted (lines, dashed if only checked)"
		k, found := open[title]
		if !found || len(charts[k].Lines) == 2*linesInPanel {
			k, open[title] = len(charts), len(charts)
			charts = append(charts, chart.Lines{
				Title: title, Empty: "no size was replayed",
				X: chart.Axis{Label: "message size", Format: sizeLabel, Log: true, Ticks: sizeTicks},
				Y: chart.Axis{Label: "time of " + timeMeaning(c.Test), Format: words.Duration, Log: true},
			})
		}
		charts[k].Lines = append(charts[k].Lines, c.lines(len(charts[k].Lines)/2)...)
	}
	var panels []chart.Panel
	for _, c := range charts {
		panels = append(panels, c.Panel())
	}
	return chart.Write(w, format, panels...)
}

// lines returns the line of predictions and the dots of measurements. A logarithmic axis has no 0, so an empty message
// or a barrier is shown at 1 B, unless that size was measured too.
func (c *Comparison) lines(colour int) []chart.Line {
	dots := chart.Line{Colour: colour, Markers: true, Loose: true}
	line := chart.Line{Name: c.title(), Colour: colour, Dashed: !c.Fitted}
	for i, s := range c.Sizes {
		if s.Bytes == 0 && i+1 < len(c.Sizes) && c.Sizes[i+1].Bytes == 1 {
			continue
		}
		x := float64(max(s.Bytes, 1))
		dots.Points = append(dots.Points, plotter.XY{X: x, Y: float64(s.Measured)})
		line.Points = append(line.Points, plotter.XY{X: x, Y: float64(s.Predicted)})
	}
	if len(line.Points) == 1 { // a line through one point is invisible, so draw a ring
		line.Markers, line.Loose, line.Dashed = true, true, true
	}
	return []chart.Line{line, dots}
}

// A Group is a set of results that [PlotErrors] shows in one colour.
type Group struct {
	// Name is the group's entry in the legend.
	Name string
	// Sizes holds the group's points.
	Sizes []Size
}

// PlotErrors writes a scatter plot of the ratio of predicted to measured time, against the measured time. format is
// "png", "svg" or "pdf".
func PlotErrors(w io.Writer, format, title string, groups []Group) error {
	c := chart.Lines{
		Title: title,
		X:     chart.Axis{Label: "measured time", Format: words.Duration, Log: true},
		Y: chart.Axis{
			Label: "predicted / measured", Log: true, Min: 0.25, Max: 4,
			Ticks: []float64{0.125, 0.25, 0.5, 1, 2, 4, 8},
		},
	}
	for colour, g := range groups {
		dots := chart.Line{Name: g.Name, Colour: colour, Markers: true, Loose: true}
		for _, s := range g.Sizes {
			dots.Points = append(dots.Points, plotter.XY{X: float64(s.Measured), Y: 1 + s.Excess()})
		}
		c.Lines = append(c.Lines, dots)
	}
	return chart.Write(w, format, c.Panel())
}
