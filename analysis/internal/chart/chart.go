// Package chart draws line charts and heat maps with gonum/plot, and writes pictures as PNG, SVG or PDF.
// It sets every range and tick itself, since the library panics on empty, constant or zero data.
//
// A caller fills in a [Lines] (lines.go, marks.go), a [Heat] (heat.go) or a [Bands] (bands.go), turns it into a
// [Panel], and passes panels to [Write]. axis.go chooses ranges and ticks, moments.go marks places on an axis, and
// text.go lays out titles and legends. svg.go and pdf.go correct the library's output in those formats.
package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

// A Panel is a picture that is ready to be written. Paint draws it with its lower left corner at the origin.
type Panel struct {
	Size  vg.Point
	Paint func(vg.Canvas)

	narrow func() Panel // lays the same picture out for a phone's screen; nil if it has only one layout
}

const (
	// The widths of a chart, in points. At the narrow one, text keeps its size on a screen of 400 pixels.
	fullWidth   = 620
	narrowWidth = 330

	leftMargin, rightMargin = 10, 16 // in points

	maxPixels = 3600 // a PNG is at most this wide, four times as high, and this squared in area
)

// inBothWidths returns the panel that layOut makes at the full width, from which narrowed gets the other.
func inBothWidths(layOut func(width vg.Length) Panel) Panel {
	p := layOut(fullWidth)
	p.narrow = func() Panel { return layOut(narrowWidth) }
	return p
}

// narrowed returns the panels as they are laid out for a phone's screen.
func narrowed(panels ...Panel) (narrow []Panel) {
	for _, p := range panels {
		if p.narrow != nil {
			p = p.narrow()
		}
		narrow = append(narrow, p)
	}
	return narrow
}

// Figure returns the panels as a picture of a page, in both widths.
func Figure(caption string, panels ...Panel) (document.Picture, error) {
	var full, narrow bytes.Buffer
	err := cmp.Or(Write(&full, "svg", panels...), Write(&narrow, "svg", narrowed(panels...)...))
	return document.Picture{Caption: caption, SVG: full.Bytes(), NarrowSVG: narrow.Bytes()}, err
}

// stacked returns one panel that has the given ones under each other, aligned left.
func stacked(panels ...Panel) Panel {
	var size vg.Point
	for _, p := range panels {
		size = vg.Point{X: max(size.X, p.Size.X), Y: size.Y + p.Size.Y}
	}
	return Panel{Size: size, Paint: func(canvas vg.Canvas) {
		top := size.Y
		for _, p := range panels {
			top -= p.Size.Y
			canvas.Push()
			canvas.Translate(vg.Point{Y: top})
			p.Paint(canvas)
			canvas.Pop()
		}
	}}
}

var (
	ink   = color.NRGBA{40, 44, 52, 255}
	faint = color.NRGBA{224, 228, 234, 255}
)

// Write puts panels one under the other, in the format "png", "svg" or "pdf".
func Write(w io.Writer, format string, panels ...Panel) error {
	all := stacked(panels...)
	size := all.Size
	var canvas vg.CanvasWriterTo
	switch format {
	case "png":
		bySide := int(maxPixels / max(size.X, size.Y/4) * vg.Inch)
		byArea := int(maxPixels / math.Sqrt(float64(size.X*size.Y)) * float64(vg.Inch))
		dpi := min(300, bySide, byArea)
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(max(dpi, 1)))}
	case "svg":
		canvas = &svgCanvas{Canvas: vgsvg.New(size.X, size.Y)}
	case "pdf":
		canvas = pdfCanvas{vgpdf.New(size.X, size.Y)}
	default:
		return fmt.Errorf("cannot draw in the format %q: use png, svg or pdf", format)
	}
	canvas.SetColor(color.White)
	canvas.Fill(vg.Rectangle{Max: size}.Path())
	all.Paint(canvas)
	_, err := canvas.WriteTo(w)
	return err
}

func newPlot() *plot.Plot {
	p := plot.New()
	sans := func(style *text.Style, size vg.Length) { style.Font, style.Color = textStyle(size).Font, ink }
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		sans(&a.Label.TextStyle, 11)
		sans(&a.Tick.Label, 10)
		a.Padding, a.Label.Padding, a.Color, a.Tick.Color = 0, 5, ink, ink
	}
	return p
}

// frame returns the part of a panel within its margins.
func frame(c vg.Canvas, size vg.Point) draw.Canvas {
	return draw.Crop(draw.NewCanvas(c, size.X, size.Y), leftMargin, -rightMargin, 6, -4)
}

// note writes across the middle of a plot that has nothing to show.
func note(c draw.Canvas, words string) {
	style := textStyle(12)
	style.XAlign, style.YAlign = draw.XCenter, draw.YCenter
	c.FillText(style, c.Center(), wrapped(words, style, c.Size().X-10))
}
