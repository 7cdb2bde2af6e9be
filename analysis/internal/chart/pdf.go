package chart

import (
	"image"
	"image/draw"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas works around two faults of vgpdf, which draws images upside down and takes text to be in Windows-1252.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) DrawImage(at vg.Rectangle, img image.Image) {
	b := img.Bounds()
	flipped := image.NewRGBA(b)
	for y := b.Min.Y; y < b.Max.Y; y++ {
		draw.Draw(flipped, image.Rect(b.Min.X, y, b.Max.X, y+1), img, image.Pt(b.Min.X, b.Min.Y+b.Max.Y-1-y), draw.Src)
	}
	c.Canvas.DrawImage(at, flipped)
}

func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	var encoded []byte
	for _, r := range text {
		b, known := charmap.Windows1252.EncodeRune(r)
		if !known {
			b = '?'
		}
		encoded = append(encoded, b)
	}
	c.Canvas.FillString(face, at, string(encoded))
}
