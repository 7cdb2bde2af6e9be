package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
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

func TestBandsKeepSharesOfLessThanAPixel(t *testing.T) {
	const rows, columns = 128, 1200
	grid := func(share float64) [][]float64 {
		return slices.Repeat([][]float64{slices.Repeat([]float64{share}, columns)}, rows)
	}
	red, blue := color.NRGBA{R: 255, A: 255}, color.NRGBA{B: 255, A: 255}
	img := Bands{Categories: []Category{{Colour: red, Shares: grid(0.97)}, {Colour: blue, Shares: grid(0.03)}}}.image()
	counts := map[color.Color]float64{}
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			counts[color.NRGBAModel.Convert(img.At(x, y))]++
		}
	}
	if share := counts[blue] / (counts[red] + counts[blue]); len(counts) != 3 || math.Abs(share-0.03) > 0.001 {
		t.Errorf("got %v, of which blue is %v", counts, share)
	}
}

// A textCanvas notes the box of each line of text, in the coordinates of the whole picture.
type textCanvas struct {
	recorder.Canvas
	origin vg.Point
	turn   float64
	saved  []textCanvas
	boxes  []vg.Rectangle
	texts  []string
}

func (c *textCanvas) place(at vg.Point) vg.Point {
	sin, cos := math.Sincos(c.turn)
	return c.origin.Add(vg.Point{X: at.X*vg.Length(cos) - at.Y*vg.Length(sin), Y: at.X*vg.Length(sin) + at.Y*vg.Length(cos)})
}

func (c *textCanvas) Push()                 { c.saved = append(c.saved, textCanvas{origin: c.origin, turn: c.turn}) }
func (c *textCanvas) Translate(by vg.Point) { c.origin = c.place(by) }
func (c *textCanvas) Rotate(by float64)     { c.turn += by }

func (c *textCanvas) Pop() {
	last := len(c.saved) - 1
	c.origin, c.turn, c.saved = c.saved[last].origin, c.saved[last].turn, c.saved[:last]
}

func (c *textCanvas) FillString(face font.Face, at vg.Point, text string) {
	if strings.TrimSpace(text) != "" {
		a, b := c.place(at), c.place(at.Add(vg.Point{X: face.Width(text), Y: 0.7 * face.Font.Size}))
		box := vg.Rectangle{Min: vg.Point{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, Max: vg.Point{X: max(a.X, b.X), Y: max(a.Y, b.Y)}}
		c.boxes, c.texts = append(c.boxes, box), append(c.texts, text)
	}
}

func TestLongTextIsWholeInsideAndApart(t *testing.T) {
	const name = "results/2027_weak-scaling/with_a_very_long_folder_name/WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW, link.rate=400Gbps"
	x := Axis{Label: "link.rate (means of 5 seeds, with 95% confidence intervals)", Min: 1e9, Max: 1e9 + 800, Format: func(v float64) string { return fmt.Sprintf("%.0f ps", v) }}
	line := Line{Name: name, Points: plotter.XYs{{X: x.Min, Y: 1}}}
	panels := []Panel{
		Lines{Title: name, X: x, Y: Axis{Label: "energy over that of links that never sleep, by the job alone"}, Lines: []Line{line, line}}.Panel(),
		Lines{Title: name, X: Axis{Names: []string{"InfiniBand HDR as the vendor proposes it", "RoCE v2 with priority flow control"}}, Empty: "Nothing."}.Panel(),
		Heat{Title: name, X: x, Names: []string{name}, Cells: [][]float64{{1, 1e6}}, Value: Axis{Log: true}}.Panel(),
		Heat{Title: name, Empty: "No port was paused or out of credits."}.Panel(),
		Bands{Title: name, X: x, Categories: []Category{{Name: name, Shares: [][]float64{{1}}}}}.Panel(),
	}
	for i, p := range append(panels, narrowed(panels...)...) {
		c := new(textCanvas)
		p.Paint(c)
		if all := strings.Join(c.texts, ""); !strings.HasPrefix(strings.ReplaceAll(all, " ", ""), strings.ReplaceAll(name, " ", "")) {
			t.Errorf("panel %d does not start with its whole title: %q", i, c.texts)
		}
		for k, box := range c.boxes {
			if box.Min.X < 0 || box.Min.Y < 0 || box.Max.X > p.Size.X || box.Max.Y > p.Size.Y {
				t.Errorf("panel %d of size %v clips %q at %v", i, p.Size, c.texts[k], box)
			}
			for j, o := range c.boxes[:k] {
				if o.Min.X < box.Max.X && box.Min.X < o.Max.X && o.Min.Y < box.Max.Y && box.Min.Y < o.Max.Y {
					t.Errorf("in panel %d, %q covers %q", i, c.texts[k], c.texts[j])
				}
			}
		}
	}
}
