package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Moment is a vertical line across a chart, at a place on its X axis.
type Moment struct {
	At     float64
	Name   string // for the legend, in which moments with the same name share an entry
	Colour color.NRGBA
	Dashes []vg.Length // nil for a solid line
}

func (m *Moment) stroke() draw.LineStyle {
	return draw.LineStyle{Color: m.Colour, Width: 1.1, Dashes: m.Dashes}
}

// moments is a plotter for the moments of an axis.
type moments []Moment

// Plot implements plot.Plotter. Each line has a white edge, so that it shows on a heat map's darkest colours too.
func (all moments) Plot(c draw.Canvas, p *plot.Plot) {
	across, _ := p.Transforms(&c)
	for _, m := range all {
		c.StrokeLine2(draw.LineStyle{Color: white, Width: 2.4}, across(m.At), c.Min.Y, across(m.At), c.Max.Y)
	}
	for _, m := range all {
		c.StrokeLine2(m.stroke(), across(m.At), c.Min.Y, across(m.At), c.Max.Y)
	}
}

// withLegend returns a picture with the legend of the moments under it, if there are any.
func (all moments) withLegend(picture Panel) Panel {
	var entries []legendEntry
	for _, m := range all {
		if !slices.ContainsFunc(entries, func(e legendEntry) bool { return e.name == m.Name }) {
			entries = append(entries, legendEntry{name: m.Name, stroke: m.stroke()})
		}
	}
	if entries == nil {
		return picture
	}
	return stacked(picture, legend(entries, picture.Size.X))
}
