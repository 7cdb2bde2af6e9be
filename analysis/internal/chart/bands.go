package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// Bands is a grid whose cells are divided among some categories. Each category takes its share of a cell's height, so
// a cell that holds many things shows only the legend's colours, and in their true proportions.
type Bands struct {
	Title string
	// The columns span X.Min to X.Max, and the rows Y.Min at the top to Y.Max at the bottom.
	X, Y Axis
	// Categories lie in each cell from the top down. What they leave of it is white.
	Categories []Category
	Empty      string // the text shown if there is no category
}

// A Category is one colour of a [Bands].
type Category struct {
	Name   string
	Colour color.NRGBA
	// Shares has its part of each cell, from 0 to 1, by row and column. All categories' grids have the same size.
	Shares [][]float64
}

// Panel lays the grid out.
func (b Bands) Panel() Panel {
	if len(b.Categories) == 0 {
		return nothing(b.Title, b.Empty)
	}
	var entries []legendEntry
	for _, c := range b.Categories {
		entries = append(entries, legendEntry{name: c.Name, stroke: swatch(c.Colour)})
	}
	img, height := b.image(), min(max(50+5*vg.Length(len(b.Categories[0].Shares)), 260), 560)
	return inBothWidths(func(width vg.Length) Panel {
		body := plotPanel(imagePlot(img, b.X, b.Y), vg.Point{X: width, Y: height})
		return moments(b.X.Moments).withLegend(stacked(heading(b.Title, width), body, legend(entries, width)))
	})
}

// image paints the cells. Rows that are high enough are parted by a white line.
func (b Bands) image() image.Image {
	const pixels, gapShare = 1200, 10
	rows, columns := len(b.Categories[0].Shares), len(b.Categories[0].Shares[0])
	high := (pixels + rows - 1) / rows
	gap := high / gapShare
	return raster(rows*high, columns, func(y, column int) color.NRGBA {
		line := y%high - gap/2
		if line < 0 || line >= high-gap {
			return white
		}
		// Each column samples its pixels at another offset, from a sequence that spreads evenly. A share of less than
		// a pixel then shows in that share of the columns, instead of in none or all.
		_, offset := math.Modf(0.5 + float64(column)*math.Phi)
		depth := (float64(line) + offset) / float64(high-gap)
		for _, c := range b.Categories {
			depth -= c.Shares[y/high][column]
			if depth < 0 {
				return c.Colour
			}
		}
		return white
	})
}
