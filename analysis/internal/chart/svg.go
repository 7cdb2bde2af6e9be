package chart

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgCanvas edits the output of vgsvg, so that text keeps its width in a viewer that lacks the font, and
// images fill their rectangles. A user's text cannot match the patterns that are replaced, since vgsvg
// escapes its quotes and angle brackets.
type svgCanvas struct {
	*vgsvg.Canvas
	widths []vg.Length // of each text, or 0 where it has letters that the font may lack
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	const afterLatin = 0x180
	width := face.Width(strings.Join(strings.Fields(text), " "))
	if strings.ContainsFunc(text, func(r rune) bool { return r >= afterLatin && !strings.ContainsRune("“”…", r) }) {
		width = 0
	}
	c.widths = append(c.widths, width)
	c.Canvas.FillString(face, at, text)
}

func (c *svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var plain, mended bytes.Buffer
	if _, err := c.Canvas.WriteTo(&plain); err != nil {
		return 0, err
	}
	const family = `style="font-family:Liberation Sans`
	svg := strings.NewReplacer(
		family, family+",Arial,Helvetica,sans-serif",
		"<image ", `<image preserveAspectRatio="none" `,
	).Replace(plain.String())
	for _, width := range c.widths {
		before, after, _ := strings.Cut(svg, "<text ")
		mended.WriteString(before + "<text ")
		svg = after
		if width > 0 {
			fmt.Fprintf(&mended, `textLength="%.1f" lengthAdjust="spacingAndGlyphs" `, width)
		}
	}
	mended.WriteString(svg)
	return mended.WriteTo(w)
}
