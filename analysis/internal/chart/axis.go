package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

// An Axis describes the range, the scale and the ticks of a chart's axis, or of a heat map's colour bar.
type Axis struct {
	Label  string
	Format func(float64) string // writes a tick's value with its unit; nil for plain numbers
	Log    bool
	// If Max is above Min, the range includes both, whatever the data. A linear axis of a [Lines] starts at Min.
	Min, Max float64
	Whole    bool // ticks are only at whole numbers
	// Ticks, if not nil, replaces the automatic ticks.
	Ticks []float64
	// Names, if given, make it an axis of categories, which are at 1, 2 and so on.
	Names []string
	// Moments are marked across the chart, if this is its X axis. They must lie between Min and Max.
	Moments []Moment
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
	case !a.Log && high <= a.Min:
		return a.Min, a.Min + 1
	case !a.Log:
		return a.Min, high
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

// applyNames sets up an axis of categories in a chart of the given width. A name takes a few lines if it needs them.
// If that would break a word of any, all are slanted instead.
func (a *Axis) applyNames(to *plot.Axis, width vg.Length) {
	const maxLines, maxSlanted = 4, 40
	to.Label.Text, to.Min, to.Max = a.Label, 0.5, float64(len(a.Names))+0.5
	var upright, slanted plot.ConstantTicks
	allFit := true
	for i, name := range a.Names {
		lines := wrapped(name, to.Tick.Label, (width-90)/vg.Length(len(a.Names))-6)
		keepsWords := len(strings.Fields(lines)) == len(strings.Fields(name))
		allFit = allFit && keepsWords && strings.Count(lines, "\n") < maxLines
		upright = append(upright, plot.Tick{Value: float64(i + 1), Label: lines})
		slanted = append(slanted, plot.Tick{Value: float64(i + 1), Label: document.Shortened(name, maxSlanted)})
	}
	to.Tick.Marker = upright
	if !allFit {
		to.Tick.Marker = slanted
		to.Tick.Label.Rotation, to.Tick.Label.XAlign, to.Tick.Label.YAlign = math.Pi/4, text.XRight, text.YTop
	}
}

// dataSize returns the size of the area within a plot's axes, in a panel of the given size.
func dataSize(p *plot.Plot, size vg.Point) vg.Point {
	return p.DataCanvas(frame(new(recorder.Canvas), size)).Size()
}

// fitAcross makes the texts of a plot's X axis fit a panel of the given size. It wraps the label, and if the ticks'
// labels would touch, keeps only every second, every third or so on.
func fitAcross(p *plot.Plot, size vg.Point) {
	length := dataSize(p, size).X
	p.X.Label.Text = wrapped(p.X.Label.Text, p.X.Label.TextStyle, length+2*rightMargin)
	ticks := p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max)
	room := func(t plot.Tick) vg.Length {
		if p.X.Tick.Label.Rotation != 0 {
			return p.X.Tick.Label.Height(t.Label)
		}
		return p.X.Tick.Label.Width(t.Label) + 3
	}
	stride := 1
	for i := 0; i+stride < len(ticks); {
		a, b := ticks[i], ticks[i+stride]
		i += stride
		if length*vg.Length(p.X.Norm(b.Value)-p.X.Norm(a.Value)) < (room(a)+room(b))/2 {
			i, stride = 0, stride+1
		}
	}
	for i := range ticks {
		if i%stride != 0 {
			ticks[i].Label = "" // which makes it a minor tick
		}
	}
	p.X.Tick.Marker = plot.ConstantTicks(ticks)
}

const maxTicks = 8

// ticks returns about maxTicks round values between low and high, or those of a.Ticks that lie between them.
func (a *Axis) ticks(low, high float64) (ticks []float64) {
	least, most := low-1e-9*min(math.Abs(low), high-low), high+1e-9*(high-low) // with room for rounding errors
	keep := func(value float64) {
		if value >= least && value <= most {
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
		for i := math.Floor(low / step); i*step <= most && len(ticks) <= 2*maxTicks; i++ {
			keep(i * step)
		}
	}
	return ticks
}
