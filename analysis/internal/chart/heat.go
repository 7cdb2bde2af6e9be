package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

// A Heat is a heat map with a colour bar.
type Heat struct {
	Title string
	// Cells holds the rows from the top. Each row spans X.Min to X.Max. A cell that Value cannot show,
	// such as NaN, is white.
	Cells [][]float64
	X     Axis
	// The rows are labelled with Names if that is not nil. Otherwise they span Y.Min at the top to Y.Max at the bottom.
	Y      Axis
	Names  []string
	Value  Axis   // the scale of the colours
	Square bool   // the map is about as high as it is wide
	Empty  string // the text shown if no cell has a value
}

// lightToDark has the stops of the colour scale, which are from viridis, by van der Walt and Smith.
var lightToDark = []color.NRGBA{
	{253, 231, 37, 255}, {94, 201, 98, 255}, {33, 145, 140, 255}, {59, 82, 139, 255}, {68, 1, 84, 255},
}

var white = color.NRGBA{255, 255, 255, 255}

// Shade returns a colour of the heat maps, from light at 0 to dark at 1.
func Shade(fraction float64) color.NRGBA {
	place := min(max(fraction, 0), 1) * float64(len(lightToDark)-1)
	i := min(int(place), len(lightToDark)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (place-float64(i))*(float64(b)-float64(a))))
	}
	a, b := lightToDark[i], lightToDark[i+1]
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 255}
}

// raster returns an image of a grid of cells. It gives each cell many pixels, since viewers blur an image
// that they enlarge.
func raster(rows, columns int, colourAt func(row, column int) color.NRGBA) image.Image {
	const pixels = 1200
	rows, columns = max(rows, 1), max(columns, 1)
	high, wide := (pixels+rows-1)/rows, (pixels+columns-1)/columns
	img := image.NewRGBA(image.Rect(0, 0, columns*wide, rows*high))
	for y := range rows * high {
		line := img.Pix[y*img.Stride:][:img.Stride]
		if y%high > 0 {
			copy(line, img.Pix[(y-1)*img.Stride:])
			continue
		}
		for x := range columns * wide {
			img.SetRGBA(x, y, color.RGBA(colourAt(y/high, x/wide)))
		}
	}
	return img
}

// Panel lays the map out.
func (h Heat) Panel() Panel {
	low, high, columns := math.Inf(1), 0.0, 0
	for _, row := range h.Cells {
		columns = len(row)
		for _, value := range row {
			if h.Value.shows(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	if low > high {
		return nothing(h.Title, h.Empty)
	}
	low, high = h.Value.span(low, high)
	var scale plot.Axis
	scale.Scale = plot.LinearScale{}
	h.Value.apply(&scale, low, high)
	cells := raster(len(h.Cells), columns, func(row, column int) color.NRGBA {
		if !h.Value.shows(h.Cells[row][column]) {
			return white
		}
		return Shade(scale.Norm(h.Cells[row][column]))
	})
	return inBothWidths(func(width vg.Length) Panel {
		p, size := imagePlot(cells, h.X, h.Y), vg.Point{X: width, Y: 290}
		if h.Square {
			size.X = min(width, 480)
			size.Y = size.X - 20
		} else if h.Names != nil {
			var ticks plot.ConstantTicks
			for i, name := range h.Names {
				name = document.Shortened(name, int(width/11))
				ticks = append(ticks, plot.Tick{Value: float64(i) + 0.5, Label: name})
			}
			p.Y.Min, p.Y.Max, p.Y.Tick.Marker, p.Y.Tick.Label.Font.Size = 0, float64(len(ticks)), ticks, 8
			size.Y = max(50+10*vg.Length(len(ticks)), 100)
		}
		bar := colourBar(h.Value, low, high, size.X)
		return moments(h.X.Moments).withLegend(stacked(heading(h.Title, size.X), plotPanel(p, size), bar))
	})
}

// colourBar returns the key to a heat map's colours, for values from low to high.
func colourBar(value Axis, low, high float64, width vg.Length) Panel {
	const steps = 200
	shades := image.NewRGBA(image.Rect(0, 0, steps, 1))
	for x := range steps {
		shades.Set(x, 0, Shade(float64(x)/(steps-1)))
	}
	p := newPlot()
	p.Add(framedImage{shades})
	value.apply(&p.X, low, high)
	p.HideY()
	p.Y.Min, p.Y.Max = 0, 1
	bar := plotPanel(p, vg.Point{X: narrowWidth, Y: 58})
	return Panel{Size: vg.Point{X: width, Y: bar.Size.Y}, Paint: func(canvas vg.Canvas) {
		canvas.Translate(vg.Point{X: (width - bar.Size.X) / 2})
		bar.Paint(canvas)
	}}
}

// imagePlot returns a plot of an image that spans the ranges of both axes, with y.Min at the top.
func imagePlot(img image.Image, x, y Axis) *plot.Plot {
	p := newPlot()
	p.Add(framedImage{img}, moments(x.Moments))
	x.apply(&p.X, x.Min, max(x.Max, x.Min+1))
	y.apply(&p.Y, y.Min, max(y.Max, y.Min+1))
	p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	return p
}

func plotPanel(p *plot.Plot, size vg.Point) Panel {
	fitAcross(p, size)
	return Panel{Size: size, Paint: func(canvas vg.Canvas) { p.Draw(frame(canvas, size)) }}
}

// nothing returns the panel of a map that has nothing to show, with the words that say so.
func nothing(title, words string) Panel {
	return inBothWidths(func(width vg.Length) Panel {
		size := vg.Point{X: width, Y: 44}
		body := Panel{Size: size, Paint: func(canvas vg.Canvas) { note(frame(canvas, size), words) }}
		return stacked(heading(title, width), body)
	})
}

// A framedImage is a plotter that fills the whole data area with an image, and draws a frame around it.
type framedImage struct{ image.Image }

func (f framedImage) Plot(c draw.Canvas, _ *plot.Plot) {
	c.DrawImage(c.Rectangle, f.Image)
	style := plotter.DefaultLineStyle
	style.Color, style.Width = ink, 0.5
	c.SetLineStyle(style)
	c.Stroke(c.Path())
}
