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
	Y       Axis
	Names   []string
	Value   Axis   // the scale of the colours
	Opposed bool   // the colours blend between two that stand for opposite states, instead of from light to dark
	Square  bool   // the map is about as high as it is wide
	Empty   string // the text shown if no cell has a value
}

// These are the stops of the two colour scales. Those of lightToDark are from viridis, by van der Walt and Smith.
var (
	lightToDark = []color.NRGBA{
		{253, 231, 37, 255}, {94, 201, 98, 255}, {33, 145, 140, 255}, {59, 82, 139, 255}, {68, 1, 84, 255},
	}
	opposed = []color.NRGBA{{0, 114, 178, 255}, {245, 190, 90, 255}}
)

// Shade returns a colour of the heat maps, from light at 0 to dark at 1.
func Shade(fraction float64) color.NRGBA { return blend(lightToDark, fraction) }

func blend(stops []color.NRGBA, fraction float64) color.NRGBA {
	place := min(max(fraction, 0), 1) * float64(len(stops)-1)
	i := min(int(place), len(stops)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (place-float64(i))*(float64(b)-float64(a))))
	}
	a, b := stops[i], stops[i+1]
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
	low, high, columns, stops := math.Inf(1), 0.0, 0, lightToDark
	for _, row := range h.Cells {
		columns = len(row)
		for _, value := range row {
			if h.Value.shows(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	isEmpty := low > high
	low, high = h.Value.span(low, high)
	if h.Opposed {
		stops = opposed
	}
	bar := newPlot(" ")
	h.Value.apply(&bar.Y, low, high)
	bar.HideX()
	bar.Add(framedImage{raster(200, 1, func(row, _ int) color.NRGBA { return blend(stops, 1-float64(row)/199) })})
	bar.X.Min, bar.X.Max = 0, 1

	p := newPlot(h.Title)
	p.Add(framedImage{raster(len(h.Cells), columns, func(row, column int) color.NRGBA {
		if isEmpty || !h.Value.shows(h.Cells[row][column]) {
			return color.NRGBA{255, 255, 255, 255}
		}
		return blend(stops, bar.Y.Norm(h.Cells[row][column]))
	})})
	h.X.apply(&p.X, h.X.Min, max(h.X.Max, h.X.Min+1))
	h.Y.apply(&p.Y, h.Y.Min, max(h.Y.Max, h.Y.Min+1))
	size := vg.Point{X: width, Y: 330}
	p.Y.Scale = (plot.InvertedScale{Normalizer: plot.LinearScale{}})
	if h.Square {
		size.Y = 520
	} else if h.Names != nil {
		var ticks plot.ConstantTicks
		for i, name := range h.Names {
			ticks = append(ticks, plot.Tick{Value: float64(i) + 0.5, Label: document.Shortened(name, 40)})
		}
		p.Y.Min, p.Y.Max, p.Y.Tick.Marker, p.Y.Tick.Label.Font.Size = 0, float64(max(len(ticks), 1)), ticks, 8
		size.Y = max(90+10*vg.Length(len(ticks)), 190)
	}
	return Panel{size, func(canvas vg.Canvas) {
		all, barWidth := frame(canvas, size), vg.Length(105)
		left := draw.Crop(all, 0, -barWidth, 0, 0)
		p.Draw(left)
		cells := p.DataCanvas(left)
		if isEmpty {
			note(cells, h.Empty)
			return
		}
		// The bar is as high as the cells and of a fixed width, whatever its labels take.
		right := draw.Crop(all, all.Size().X-barWidth+12, 0, 0, 0)
		inner := bar.DataCanvas(right)
		bar.Draw(draw.Crop(right, 0, 12-inner.Size().X, cells.Min.Y-inner.Min.Y, cells.Max.Y-inner.Max.Y))
	}}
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
