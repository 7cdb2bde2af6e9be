package chart

import (
	"bytes"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/plot/plotter"
)

func TestOddDataIsDrawn(t *testing.T) {
	for _, values := range [][]float64{nil, {0}, {1, 1}, {0.5}, {1e17, 1e17}, {0, 4e18}, {1.2, 4}, {math.NaN(), math.Inf(1)}, {1e-3, 1e18}} {
		for _, log := range []bool{false, true} {
			a, points := Axis{Log: log}, plotter.XYs{}
			for _, v := range values {
				points = append(points, plotter.XY{X: v, Y: v})
			}
			panels := []Panel{
				Lines{X: a, Y: a, Lines: []Line{{Points: points, Markers: true}}}.Panel(),
				Heat{Cells: [][]float64{values}, Value: a}.Panel(), Heat{Names: []string{}, Value: a}.Panel(),
			}
			if err := Write(io.Discard, "svg", panels...); err != nil {
				t.Errorf("%v, log %v: %v", values, log, err)
			}
		}
	}
}

func TestEveryRangeHasSomeTicksAndNotTooMany(t *testing.T) {
	for _, a := range []Axis{{}, {Log: true}} {
		for low := 0.001; low < 1e17; low *= 7.3 {
			for high := low; high < 1e19; high *= 1.9 {
				from, to := a.span(low, high)
				if ticks := a.ticks(from, to); len(ticks) < 2 || len(ticks) > 10 || !slices.IsSorted(ticks) || ticks[0] < from || ticks[len(ticks)-1] > to {
					t.Fatalf("log %v, from %g to %g: %v", a.Log, from, to, ticks)
				}
			}
		}
	}
}

func TestFirstRowIsAtTheTop(t *testing.T) {
	var out bytes.Buffer
	if err := Write(&out, "png", Heat{Cells: [][]float64{{1}, {0}}}.Panel()); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&out)
	if err != nil {
		t.Fatal(err)
	}
	size := img.Bounds().Size()
	if top, bottom := color.NRGBAModel.Convert(img.At(size.X/2, size.Y/4)), color.NRGBAModel.Convert(img.At(size.X/2, size.Y*3/4)); top != Shade(1) || bottom != Shade(0) {
		t.Errorf("%v is above %v", top, bottom)
	}
}
