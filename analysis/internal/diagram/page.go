package diagram

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/vefkit/vefkit/analysis/internal/chart"
)

var (
	paper      = color.NRGBA{255, 255, 255, 255}
	ink        = color.NRGBA{40, 44, 52, 255}
	grey       = color.NRGBA{135, 140, 148, 255}
	paleSwitch = color.NRGBA{226, 234, 244, 255}
	darkSwitch = color.NRGBA{70, 90, 120, 255}

	failedPen = pen{color.NRGBA{220, 20, 20, 255}, 1.3, true}
	routePen  = pen{color.NRGBA{0, 0, 0, 255}, 2.2, false}
)

const (
	margin     = 12
	lineHeight = 14 // of notes and the legend
	swatch     = 22 // the width of an entry's sample, with the space after it
)

// A page is where the parts of a picture go: the heading at the top, then the fabric, then the legend.
type page struct {
	size    point
	origin  point   // of the fabric's coordinates
	entries []point // the left end of each entry of the legend
}

func (p *picture) page() page {
	var points []point
	for _, marks := range [][]mark{p.switches, p.marks} {
		for _, m := range marks {
			points = append(points, m.at-m.size/2, m.at+m.size/2)
		}
	}
	for _, s := range p.strokes {
		c := s.curve
		points = append(points, (c[0]+3*c[1]+3*c[2]+c[3])/8) // only an arch reaches beyond its ends, most in its middle
	}
	corner, size := bounds(points)
	width := max(real(size), p.width(p.title, titleSize), 260)
	for _, note := range p.notes {
		width = max(width, p.width(note, noteSize))
	}
	for _, e := range p.legend {
		width = max(width, swatch+p.width(e.text, noteSize))
	}

	var pg page
	var x, y float64
	for _, e := range p.legend {
		length := e.indent() + p.width(e.text, noteSize)
		if x+length > width {
			x, y = 0, y-lineHeight
		}
		pg.entries, x = append(pg.entries, complex(x, y)), x+length+14
	}
	for i := range pg.entries {
		pg.entries[i] += complex(margin, margin+noteSize/2-y)
	}
	bottom := margin + 2*lineHeight - y
	pg.origin = complex(margin+(width-real(size))/2, bottom) - corner
	heading := float64(len(p.notes)*lineHeight + 10)
	if p.title != "" {
		heading += titleSize + 4
	}
	pg.size = complex(math.Ceil(width+2*margin), math.Ceil(bottom+imag(size)+heading+margin))
	return pg
}

// indent returns where an entry's text starts.
func (e entry) indent() float64 {
	switch {
	case e.lines > 0:
		return swatch
	case e.mark.fill != nil:
		return real(e.mark.size) + 4
	}
	return 0
}

func (p *picture) panel() chart.Panel {
	pg := p.page()
	return chart.Panel{Size: vgPoint(pg.size), Paint: func(c vg.Canvas) { p.paint(c, pg) }}
}

func (p *picture) paint(canvas vg.Canvas, pg page) {
	c := painter{canvas, p.typeface}
	line := complex(margin, imag(pg.size)-margin-noteSize/2)
	if p.title != "" {
		c.text(p.title, titleSize, line-2i)
		line -= (titleSize + 5) * 1i
	}
	for _, note := range p.notes {
		c.text(note, noteSize, line)
		line -= lineHeight * 1i
	}
	for i, e := range p.legend {
		at := pg.entries[i]
		for j := range e.lines {
			start := at + complex(0, 2.5*(float64(j)-float64(e.lines-1)/2))
			c.stroke(straight(start, start+swatch-4), e.pen)
		}
		e.mark.at = at + complex(real(e.mark.size)/2, 0)
		c.mark(e.mark)
		c.text(e.text, noteSize, at+complex(e.indent(), 0))
	}

	c.Translate(vgPoint(pg.origin))
	for _, s := range p.strokes {
		c.stroke(s.curve, s.pen)
	}
	for _, marks := range [][]mark{p.marks, p.switches} {
		for _, m := range marks {
			c.mark(m)
		}
	}
}

func vgPoint(p point) vg.Point { return vg.Point{X: vg.Length(real(p)), Y: vg.Length(imag(p))} }

type painter struct {
	vg.Canvas
	typeface
}

// text writes a line with the middle of its left side at a point.
func (c painter) text(text string, size float64, at point) {
	c.SetColor(ink)
	c.FillString(c.face(size), vgPoint(at-complex(0, 0.34*size)), text)
}

func (c painter) setPen(p pen) {
	var dashes []vg.Length
	if p.dashed {
		dashes = []vg.Length{3, 3}
	}
	c.SetColor(p.colour)
	c.SetLineWidth(vg.Length(p.width))
	c.SetLineDash(dashes, 0)
}

func (c painter) stroke(line curve, p pen) {
	var path vg.Path
	path.Move(vgPoint(line[0]))
	if line == straight(line[0], line[3]) {
		path.Line(vgPoint(line[3]))
	} else {
		path.CubeTo(vgPoint(line[1]), vgPoint(line[2]), vgPoint(line[3]))
	}
	c.setPen(p)
	c.Stroke(path)
}

func (c painter) mark(m mark) {
	if m.fill != nil {
		var path vg.Path
		x, y := real(m.size)/2-m.radius, imag(m.size)/2-m.radius
		path.Move(vgPoint(m.at + complex(x+m.radius, y)))
		// The corners are curves, since the library's arcs go wrong in a PDF.
		const handle = 0.5523 // of a quarter circle
		from := complex(m.radius, 0)
		for _, corner := range []point{complex(x, y), complex(-x, y), complex(-x, -y), complex(x, -y)} {
			centre, to := m.at+corner, from*1i
			path.Line(vgPoint(centre + from))
			path.CubeTo(vgPoint(centre+from+handle*to), vgPoint(centre+to+handle*from), vgPoint(centre+to))
			from = to
		}
		path.Close()
		c.SetColor(m.fill)
		c.Fill(path)
		switch {
		case m.onRoute:
			c.setPen(pen{routePen.colour, 1.5, false})
			c.Stroke(path)
		case m.fill != ink && m.fill != darkSwitch:
			c.setPen(pen{darkSwitch, 0.5, false})
			c.Stroke(path)
		}
	}
	if m.text == "" {
		return
	}
	left := complex(-c.width(m.text, nameSize)/2, 0)
	if !m.upright {
		c.text(m.text, nameSize, m.at+left)
		return
	}
	c.Push()
	c.Translate(vgPoint(m.at))
	c.Rotate(math.Pi / 2)
	c.text(m.text, nameSize, left)
	c.Pop()
}
