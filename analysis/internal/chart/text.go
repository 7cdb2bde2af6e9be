package chart

import (
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

// maxText is the most characters of a title or of a name in the legend.
const maxText = 300

func textStyle(size vg.Length) text.Style {
	sans := font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	return text.Style{Color: ink, Font: sans, Handler: plot.DefaultTextHandler}
}

// textWidth returns the width of the longest line. It allows a full em for each character from the CJK blocks on, which
// the font lacks and an SVG viewer finds in another.
func textWidth(lines string, style text.Style) vg.Length {
	const firstWide, oneEm = 0x2e80, '—'
	return style.Width(strings.Map(func(r rune) rune {
		if r >= firstWide {
			return oneEm
		}
		return r
	}, lines))
}

// wrapped returns a user's text as printable lines of at most the given width.
func wrapped(words string, style text.Style, width vg.Length) string {
	fits := func(line string) bool { return textWidth(line, style) <= width }
	return strings.Join(document.Fold(document.Shortened(words, maxText), fits), "\n")
}

// heading returns a panel with a centred title, on as many lines as it needs.
func heading(title string, width vg.Length) Panel {
	const above, below = 10, 4
	style := textStyle(13)
	style.XAlign, style.YAlign = draw.XCenter, draw.YTop
	title = wrapped(title, style, width-leftMargin-rightMargin)
	size := vg.Point{X: width, Y: above + style.Height(title) + below}
	return Panel{Size: size, Paint: func(canvas vg.Canvas) {
		c := draw.NewCanvas(canvas, size.X, size.Y)
		c.FillText(style, vg.Point{X: width / 2, Y: size.Y - above}, title)
	}}
}

// Titled returns a picture that has only one layout under a title, which does not widen it beyond a narrow chart.
func Titled(title string, picture Panel) Panel {
	return stacked(heading(title, max(picture.Size.X, narrowWidth)), picture)
}

// A legendEntry is a name after a sample, which is its marker if it has one, and otherwise its stroke.
type legendEntry struct {
	name   string
	stroke draw.LineStyle
	marker *draw.GlyphStyle
}

// swatch returns the stroke whose sample stands for an area of a colour.
func swatch(colour color.Color) draw.LineStyle { return draw.LineStyle{Color: colour, Width: 8} }

// legend returns a panel with the entries in rows. A name that is too long for a row takes several lines.
func legend(entries []legendEntry, width vg.Length) Panel {
	const sample, gap, rowGap, below = 26, 18, 4, 6 // in points
	style, room := textStyle(10), width-leftMargin-rightMargin
	style.YAlign = draw.YTop
	var (
		names  []string
		places []vg.Point // of each entry's top left corner, from the legend's
		at     vg.Point
		height vg.Length
	)
	for _, e := range entries {
		name := wrapped(e.name, style, room-sample)
		length := sample + textWidth(name, style)
		if at.X > 0 && at.X+length > room {
			at = vg.Point{Y: -height}
		}
		names, places = append(names, name), append(places, at)
		at.X, height = at.X+length+gap, max(height, style.Height(name)+rowGap-at.Y)
	}
	size := vg.Point{X: width, Y: height + below}
	return Panel{Size: size, Paint: func(canvas vg.Canvas) {
		c := draw.NewCanvas(canvas, size.X, size.Y)
		for i, e := range entries {
			corner := places[i].Add(vg.Point{X: leftMargin, Y: size.Y})
			middle := corner.Y - style.Height("x")/2
			if e.marker != nil {
				c.DrawGlyph(*e.marker, vg.Point{X: corner.X + sample/2, Y: middle})
			} else {
				c.StrokeLine2(e.stroke, corner.X, middle, corner.X+sample-5, middle)
			}
			c.FillText(style, corner.Add(vg.Point{X: sample}), names[i])
		}
	}}
}
