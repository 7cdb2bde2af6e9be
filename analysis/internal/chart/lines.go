package chart

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a line, scatter or bar chart, with a legend below it.
type Lines struct {
	Title string
	X, Y  Axis
	Lines []Line
	Empty string // the text shown if no line has a point
	Bars  bool   // draw bars side by side instead of lines; X must have Names, and each Line Margins
}

// A Line is one series of a chart. Points that the axes cannot show, such as 0 on a logarithmic axis, are left out.
type Line struct {
	Name    string
	Points  plotter.XYs
	Margins []float64 // if given, by point: how far its error bar reaches either way
	Labels  []string  // if given, by point: a text beside it, or ""
	Colour  int       // an index into the palette; lines that belong together share one
	Dashed  bool
	Markers bool
	Loose   bool // the markers are not joined by a line; with Dashed they are rings
}

// palette is after Okabe and Ito, for colour-blind readers.
var palette = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

// style returns the line's stroke. Once the colours have run out, widths tell lines apart.
func (l *Line) style() draw.LineStyle {
	widths := []vg.Length{1.6, 0.7, 2.8}
	style := draw.LineStyle{Color: palette[l.Colour%len(palette)], Width: widths[l.Colour/len(palette)%len(widths)]}
	if l.Dashed {
		style.Dashes = []vg.Length{5, 3}
	}
	return style
}

func (l *Line) marker() draw.GlyphStyle {
	if l.Loose && l.Dashed {
		return draw.GlyphStyle{Color: l.style().Color, Radius: 4.5, Shape: draw.RingGlyph{}}
	}
	return draw.GlyphStyle{Color: l.style().Color, Radius: 2.5, Shape: draw.CircleGlyph{}}
}

// Panel lays the chart out.
func (c Lines) Panel() Panel { return inBothWidths(c.layOut) }

func (c Lines) layOut(width vg.Length) Panel {
	p := newPlot()
	lines := plotter.NewGrid()
	lines.Vertical.Color, lines.Horizontal.Color = faint, faint
	p.Add(lines, moments(c.X.Moments))
	low, high, points := plotter.XY{X: math.Inf(1), Y: math.Inf(1)}, plotter.XY{}, 0
	for i, l := range c.Lines {
		var shown plotter.XYs
		marks := marks{style: l.style()}
		if c.Bars {
			marks.width = barShare / float64(len(c.Lines))
		}
		for k, at := range l.Points {
			if !c.X.shows(at.X) || !c.Y.shows(at.Y) {
				continue
			}
			m := mark{x: at.X + marks.width*(float64(i)-float64(len(c.Lines)-1)/2), y: at.Y, low: at.Y, high: at.Y}
			if l.Margins != nil {
				m.low, m.high = at.Y-l.Margins[k], at.Y+l.Margins[k]
				marks.all = append(marks.all, m)
			}
			shown, points = append(shown, at), points+1
			low = plotter.XY{X: min(low.X, at.X), Y: min(low.Y, at.Y)}
			high = plotter.XY{X: max(high.X, at.X), Y: max(high.Y, m.high)}
		}
		p.Add(&marks)
		if c.Bars {
			continue
		}
		if !l.Loose {
			p.Add(&plotter.Line{XYs: shown, LineStyle: l.style()})
		}
		if l.Markers {
			p.Add(&plotter.Scatter{XYs: shown, GlyphStyle: l.marker()})
		}
	}
	if c.Bars && c.Y.Log {
		low.Y /= 2 // or the lowest bar would have no height
	}
	fit(&c.Y, &p.Y, low.Y, high.Y)
	if c.X.Names == nil {
		fit(&c.X, &p.X, low.X, high.X)
	} else {
		c.X.applyNames(&p.X, width)
	}

	// The Y label is painted below instead. The library places it at the mean of the axis's ends, which on a
	// logarithmic axis makes it leave room above the plot.
	p.Y.Label.Text = " "

	height := 140 + width/6 // of the area within the axes
	size := vg.Point{X: width, Y: 2 * height}
	label := p.Y.Label.TextStyle
	label.Rotation, label.XAlign, label.YAlign = math.Pi/2, draw.XCenter, draw.YTop
	yLabel := wrapped(c.Y.Label, p.Y.Label.TextStyle, height)
	p.Y.Label.Text += strings.Repeat("\n ", strings.Count(yLabel, "\n"))
	fitAcross(p, size)
	size.Y += height - dataSize(p, size).Y
	body := Panel{Size: size, Paint: func(canvas vg.Canvas) {
		all := frame(canvas, size)
		p.Draw(all)
		data := p.DataCanvas(all)
		if points == 0 {
			note(data, c.Empty)
		}
		c.labelPoints(p, data)
		all.FillText(label, vg.Point{X: all.Min.X, Y: data.Center().Y}, yLabel)
	}}
	return moments(c.X.Moments).withLegend(stacked(heading(c.Title, width), body, legend(c.legendEntries(), width)))
}

// legendEntries returns an entry for each line that has a name.
func (c Lines) legendEntries() (entries []legendEntry) {
	for _, l := range c.Lines {
		if l.Name == "" {
			continue
		}
		entry := legendEntry{name: l.Name, stroke: l.style()}
		switch {
		case l.Loose:
			entry.marker = new(l.marker())
		case c.Bars:
			entry.stroke = swatch(barColour(entry.stroke))
		}
		entries = append(entries, entry)
	}
	return entries
}

// labelPoints writes each point's label at the first of its corners where that is inside the frame and covers no other
// label. A label that has no such corner is left out.
func (c *Lines) labelPoints(p *plot.Plot, data draw.Canvas) {
	const gap = 3 // points
	toX, toY := p.Transforms(&data)
	var taken []vg.Rectangle
	for _, l := range c.Lines {
		style := textStyle(9)
		style.Color, style.XAlign, style.YAlign = l.style().Color, draw.XLeft, draw.YBottom
		for i, text := range l.Labels {
			if text == "" || !c.X.shows(l.Points[i].X) || !c.Y.shows(l.Points[i].Y) {
				continue
			}
			text = wrapped(text, style, data.Size().X/2)
			at := vg.Point{X: toX(l.Points[i].X), Y: toY(l.Points[i].Y)}
			size := vg.Point{X: style.Width(text), Y: style.Height(text)}
			left, below := -gap-size.X, -gap-size.Y
			corners := []vg.Point{{X: gap, Y: gap}, {X: left, Y: gap}, {X: gap, Y: below}, {X: left, Y: below}}
			for _, corner := range corners {
				box := vg.Rectangle{Min: at.Add(corner), Max: at.Add(corner).Add(size)}
				overlaps := func(o vg.Rectangle) bool {
					return o.Min.X < box.Max.X && box.Min.X < o.Max.X && o.Min.Y < box.Max.Y && box.Min.Y < o.Max.Y
				}
				if data.Contains(box.Min) && data.Contains(box.Max) && !slices.ContainsFunc(taken, overlaps) {
					data.FillText(style, box.Min, text)
					taken = append(taken, box)
					break
				}
			}
		}
	}
}

// fit sets up an axis for data from low to high, with a little room so that no line runs along the frame.
func fit(a *Axis, to *plot.Axis, low, high float64) {
	low, high = a.span(low, high)
	if a.Log {
		room := math.Pow(high/low, 0.03)
		a.apply(to, low/room, high*room)
	} else {
		a.apply(to, low, high+0.03*(high-low))
	}
}
