package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/vefkit/vefkit/vef/support/picture"
)

// panelsInRow is how many cases stand side by side in the picture.
const panelsInRow = 4

// drawLatencies writes a picture with a panel for each case.
func drawLatencies(path string, outcomes []outcome) error {
	tiles := draw.Tiles{
		Cols: panelsInRow, Rows: (len(outcomes) + panelsInRow - 1) / panelsInRow,
		PadX: 14, PadY: 14, PadLeft: 6, PadRight: 10, PadTop: 6, PadBottom: 6,
	}
	canvas, err := draw.NewFormattedCanvas(panelsInRow*220, vg.Length(tiles.Rows)*180, picture.Format(path))
	if err != nil {
		return err
	}
	for i, o := range outcomes {
		panel, err := newPanel(o, i == 0)
		if err != nil {
			return err
		}
		panel.Draw(tiles.At(draw.New(canvas), i%panelsInRow, i/panelsInRow))
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = canvas.WriteTo(file)
	return cmp.Or(err, file.Close())
}

// newPanel draws vefkit's latencies as a line, and BookSim's as rings.
func newPanel(o outcome, withLegend bool) (*plot.Plot, error) {
	var theirs, ours plotter.XYs
	for _, p := range o.latencies {
		theirs = append(theirs, plotter.XY{X: p.load, Y: mean(p.theirs)})
		ours = append(ours, plotter.XY{X: p.load, Y: mean(p.ours)})
	}
	rings, ringsErr := plotter.NewScatter(theirs)
	line, lineErr := plotter.NewLine(ours)
	if err := cmp.Or(ringsErr, lineErr); err != nil {
		return nil, err
	}
	rings.Radius, line.Width, line.Color = 3.5, 1.5, plotutil.DarkColors[2]
	p := plot.New()
	p.Add(line, rings)
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = o.name, "offered load", "latency in cycles"
	p.X.Min, p.Y.Min = 0, 0
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(roundTicks), plot.TickerFunc(roundTicks)
	if withLegend {
		p.Legend.Add("BookSim", rings)
		p.Legend.Add("vefkit", line)
		p.Legend.Top, p.Legend.Left = true, true
	}
	return p, nil
}

// roundTicks marks an axis from 0 in at most six steps, of 1, 2 or 5 times a power of ten.
func roundTicks(_, most float64) (ticks []plot.Tick) {
	power := math.Pow(10, math.Floor(math.Log10(most/5)))
	factors := []float64{1, 2, 5, 10}
	step := power * factors[slices.IndexFunc(factors, func(f float64) bool { return most <= 6*f*power })]
	for i := 0.0; i*step <= most; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: fmt.Sprintf("%.4g", i*step)})
	}
	return ticks
}
