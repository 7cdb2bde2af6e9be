package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// barShare is how much of a category's width its bars take together.
const barShare = 0.8

// marks is a plotter for one series' error bars, and for its bars if width is above 0.
type marks struct {
	style draw.LineStyle
	width float64 // of a bar, in units of the X axis
	all   []mark
}

type mark struct{ x, y, low, high float64 }

// barColour is paler for a line that would be dashed or thin.
func barColour(style draw.LineStyle) color.Color {
	c := color.NRGBAModel.Convert(style.Color).(color.NRGBA)
	if style.Dashes != nil || style.Width < 1 {
		c.R, c.G, c.B = 128+c.R/2, 128+c.G/2, 128+c.B/2
	}
	return c
}

// Plot implements plot.Plotter. It clips the error bars at the bottom of the Y axis.
func (m *marks) Plot(c draw.Canvas, p *plot.Plot) {
	across, up := p.Transforms(&c)
	whisker := draw.LineStyle{Color: m.style.Color, Width: 0.8}
	for _, at := range m.all {
		x, low, high := across(at.x), up(max(at.low, p.Y.Min)), up(at.high)
		if m.width > 0 {
			whisker.Color = ink
			c.SetColor(barColour(m.style))
			c.Fill(vg.Rectangle{
				Min: vg.Point{X: across(at.x - 0.47*m.width), Y: up(p.Y.Min)},
				Max: vg.Point{X: across(at.x + 0.47*m.width), Y: up(at.y)},
			}.Path())
		}
		if at.high > at.low {
			c.StrokeLine2(whisker, x, low, x, high)
			c.StrokeLine2(whisker, x-3, high, x+3, high)
		}
		if at.high > at.low && at.low >= p.Y.Min {
			c.StrokeLine2(whisker, x-3, low, x+3, low)
		}
	}
}
