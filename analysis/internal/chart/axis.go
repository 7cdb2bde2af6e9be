package chart

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

// An Axis describes the range, the scale and the ticks of a chart's axis, or of a heat map's colour bar.
type Axis struct {
	Label  string
	Format func(float64) string // writes a tick's value with its unit; nil for plain numbers
	Log    bool
	// If Max is above Min, the range includes both, whatever the data. A linear axis always starts at 0.
	Min, Max float64
	Whole    bool // ticks are only at whole numbers
	// Ticks, if not nil, replaces the automatic ticks.
	Ticks []float64
	// Names, if given, make it an axis of categories, which are at 1, 2 and so on.
	Names []string
}

func (a *Axis) format(value float64) string {
	if a.Format == nil {
		return strconv.FormatFloat(value, 'g', 7, 64)
	}
	return a.Format(value)
}

// shows reports whether a value has a place on the axis.
func (a *Axis) shows(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (value > 0 || !a.Log)
}

// span returns a non-empty range for data from low to high. If there are no data, low must be above high.
func (a *Axis) span(low, high float64) (float64, float64) {
	if a.Max > a.Min {
		low, high = min(low, a.Min), max(high, a.Max)
	}
	switch {
	case !a.Log && high <= 0:
		return 0, 1
	case !a.Log:
		return 0, high
	case low > high:
		return 1, 10
	case high < 1.5*low:
		return low / 1.25, high * 1.25
	}
	return low, high
}

// apply sets up an axis of the library with the range from low to high.
func (a *Axis) apply(to *plot.Axis, low, high float64) {
	to.Label.Text = a.Label
	to.Min, to.Max = low, high
	if a.Log {
		to.Scale = plot.LogScale{}
	}
	var ticks plot.ConstantTicks
	for _, value := range a.ticks(low, high) {
		ticks = append(ticks, plot.Tick{Value: value, Label: a.format(value)})
	}
	to.Tick.Marker = ticks
}

// applyNames sets up an axis of categories. It slants the names if they would not fit side by side.
func (a *Axis) applyNames(to *plot.Axis) {
	to.Label.Text, to.Min, to.Max = a.Label, 0.5, float64(len(a.Names))+0.5
	var ticks plot.ConstantTicks
	for i, name := range a.Names {
		name = document.Shortened(name, 30)
		if to.Tick.Label.Width(name+" ") > (width-90)/vg.Length(len(a.Names)) {
			to.Tick.Label.Rotation, to.Tick.Label.XAlign, to.Tick.Label.YAlign = math.Pi/6, text.XRight, text.YTop
		}
		ticks = append(ticks, plot.Tick{Value: float64(i + 1), Label: name})
	}
	to.Tick.Marker = ticks
}

const maxTicks = 8

// ticks returns about maxTicks round values between low and high, or those of a.Ticks that lie between them.
func (a *Axis) ticks(low, high float64) (ticks []float64) {
	keep := func(value float64) {
		if value >= low*(1-1e-9) && value <= high*(1+1e-9) {
			ticks = append(ticks, min(max(value, low), high))
		}
	}
	switch decades := math.Log10(high / low); {
	case a.Ticks != nil:
		for _, value := range a.Ticks {
			keep(value)
		}
	case a.Log && decades >= 1:
		multiples, stride := []float64{1}, math.Ceil(decades/maxTicks)
		if decades <= 2.7 {
			multiples = []float64{1, 2, 5}
		}
		for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power += stride {
			for _, m := range multiples {
				keep(m * math.Pow(10, power))
			}
		}
	default:
		step := math.Pow(10, math.Floor(math.Log10((high-low)/maxTicks)))
		for _, by := range []float64{2, 2.5, 2} {
			if (high-low)/step > maxTicks {
				step *= by
			}
		}
		if a.Whole {
			step = max(step, 1)
		}
		if a.Log && a.Min > 0 && a.Min < step { // the steps count from 0, and would skip Min
			keep(a.Min)
		}
		for i := math.Floor(low / step); i*step <= high*(1+1e-9); i++ {
			keep(i * step)
		}
	}
	return ticks
}
