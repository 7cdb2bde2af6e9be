package study

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// A Plot is a metric against a parameter, or against a count of the fabric.
type Plot struct {
	Title string `json:"title"`
	X     string `json:"x"`
	Y     string `json:"y"`
	// Along is the parameter that changes along a line, if X is a count of the fabric that follows from it.
	Along string `json:"along,omitempty"`
	// Lines has a line for each combination of the parameters other than X, Along and the seed.
	Lines []Line `json:"lines"`
	// LeftOut counts the runs that did not end well.
	LeftOut int `json:"left_out"`
	// Sizes says, as in "64 to 128 hosts", that the runs differ in their hosts although no key plainly asks for that.
	Sizes string `json:"sizes,omitempty"`

	spec  plot
	label string     // of the y axis
	x     *parameter // with only the values that the plot has, in the order of the axis
	loose bool       // the values of Along have no order, so no line joins their points
}

// A Line has a point for each value of x at which the metric was measured.
type Line struct {
	Name   string  `json:"name"`
	Points []Point `json:"points"`

	values []string // of the parameters that tell the lines apart
}

// A Point is a mean over seeds.
type Point struct {
	X     string  `json:"x"`
	Label string  `json:"label,omitempty"` // its value of the plot's Along
	Mean  float64 `json:"mean"`
	// Margin is half the width of the 95% confidence interval of the mean, by Student's t. It is nil with one seed.
	Margin *float64 `json:"margin"`
	Seeds  int      `json:"seeds"`
}

// Gather returns one plot of the sweep in dir. Its keys are those of a [[plot]] in a study's file.
func Gather(ctx context.Context, dir string, keys ...tomlfile.Entry) (*Plot, error) {
	p, runs, err := readRuns(ctx, dir)
	if err != nil {
		return nil, err
	}
	parameters := describeParameters(p, runs)
	spec, err := newPlot(keys, p.Dimensions, func(key string) []string { return findParameter(parameters, key).values })
	if err != nil {
		return nil, err
	}
	if err := spec.checkPart(runs); err != nil {
		return nil, err
	}
	return spec.gather(p, parameters, runs)
}

// checkPart refuses a plot of a job, class or component that no finished run has. If the runs have no such parts at
// all, the plot is merely empty.
func (p *plot) checkPart(runs []*run) error {
	l, _, err := p.metric()
	if err != nil || p.Part == "" || p.Which == eachPart {
		return err
	}
	var known []string
	for _, r := range runs {
		if !r.good() {
			continue
		}
		for _, row := range l.parts(r) {
			if part := fmt.Sprint(row.part); strings.EqualFold(part, p.Which) {
				return nil
			} else if !slices.Contains(known, part) {
				known = append(known, part)
			}
		}
	}
	if len(known) == 0 {
		return nil
	}
	return fmt.Errorf("no run has the %s %q: name one of %s, or each", p.Part, p.Which, strings.Join(known, ", "))
}

// findParameter returns the parameter with the given key, or an empty parameter if there is none.
func findParameter(parameters []*parameter, key string) *parameter {
	if i := slices.IndexFunc(parameters, func(p *parameter) bool { return p.key == key }); i >= 0 {
		return parameters[i]
	}
	return &parameter{key: key}
}

// keeps reports whether a run passes the plot's where filter.
func (p *plot) keeps(r *run) bool {
	for key, values := range p.Where {
		if !slices.Contains(values, r.Values[key]) {
			return false
		}
	}
	return true
}

// A sample is one run's value in a plot.
type sample struct {
	values map[string]string // of the run's parameters, and of the plot's part
	y      float64
	count  int // the fabric's, if the plot's x is one; values then has it too
}

// gather computes the plot's lines from the runs that ended well.
func (p plot) gather(study *plan, parameters []*parameter, runs []*run) (*Plot, error) {
	level, metric, err := p.metric()
	if err != nil {
		return nil, err
	}
	out := &Plot{X: p.X, Y: p.Y, Lines: []Line{}, spec: p, label: metric.label}
	var samples []sample
	var shown []*run
	for _, r := range runs {
		if p.keeps(r) && !r.good() {
			out.LeftOut++
		} else if p.keeps(r) {
			samples, shown = append(samples, p.sample(r, level, metric)...), append(shown, r)
		}
	}
	if p.X != "hosts" && p.Y != "hosts" {
		out.Sizes = sizeChangeOf(study, shown).span()
	}
	distinct := func(key string) (values []string) {
		for _, s := range samples {
			if !slices.Contains(values, s.values[key]) {
				values = append(values, s.values[key])
			}
		}
		return values
	}
	out.x = &parameter{key: p.X, values: distinct(p.X), valueType: findParameter(parameters, p.X).valueType}
	if fabricCount(p.X) != nil {
		out.x.valueType = valueTypes()[0]
		if along := chooseAlong(samples, study.Dimensions, parameters); along != nil {
			out.Along, out.loose = along.key, along.valueType == nil
		}
	}
	if out.isNumeric() {
		slices.SortStableFunc(out.x.values, func(a, b string) int { return cmp.Compare(out.place(a), out.place(b)) })
	}
	// The keys in apart tell the lines apart. alike describes the chosen values that all lines share, for the title.
	var apart, alike []string
	for _, key := range append(slices.Clone(study.Dimensions), p.Part) {
		if key == p.X || key == out.Along || key == studyfile.SeedKey || key == "" {
			continue
		}
		if values := distinct(key); len(values) > 1 {
			apart = append(apart, key)
		} else if len(values) == 1 && (key == p.Part || p.Where[key] != nil) {
			alike = append(alike, describe(key, values[0]))
		}
	}
	out.Title = p.Title
	if p.Title == "" {
		out.Title = strings.Join(append([]string{strings.ToUpper(metric.label[:1]) + metric.label[1:]}, alike...), ", ")
	}
	out.addLines(samples, apart)
	return out, nil
}

// sample returns a run's samples: one for the whole run, or one for each part that the plot shows.
func (p *plot) sample(r *run, l *resultTable, m *metric) (samples []sample) {
	var count int64
	x := fabricCount(p.X)
	if x != nil {
		var isKnown bool
		count, isKnown = x.value(&row{run: r}).(int64)
		if !isKnown {
			return nil
		}
	}
	for _, row := range l.parts(r) {
		y, measured := asFloat(m.value(&row))
		part := fmt.Sprint(row.part)
		if measured && (p.Part == "" || p.Which == eachPart || strings.EqualFold(p.Which, part)) {
			values := map[string]string{p.Part: part}
			maps.Copy(values, r.Values)
			if p.Pooled {
				values[studyfile.SeedKey] = "all"
			}
			if x != nil {
				values[p.X] = fmt.Sprint(count)
			}
			samples = append(samples, sample{values, y, int(count)})
		}
	}
	return samples
}

// describe returns the label of a parameter's value in a legend or a title. It leaves out the key where the value is
// clear without it.
func describe(key, value string) string {
	switch {
	case key == studyfile.VariantKey || key == studyfile.FabricKey || key == "component":
		return value
	case isPart(key):
		return key + " " + value
	}
	return strings.TrimPrefix(key, studyfile.WorkloadPrefix) + "=" + value
}

// addLines groups samples into lines by their values of the keys in apart, and into points by x and Along.
func (p *Plot) addLines(samples []sample, apart []string) {
	type place struct{ x, label string }
	var byLine []map[place][]float64
	labels := map[string][]string{} // by x
	for _, s := range samples {
		var line Line
		var names []string
		for _, key := range apart {
			line.values, names = append(line.values, s.values[key]), append(names, describe(key, s.values[key]))
		}
		i := slices.IndexFunc(p.Lines, func(l Line) bool { return slices.Equal(l.values, line.values) })
		line.Name = strings.Join(names, ", ")
		if i < 0 {
			i, p.Lines, byLine = len(p.Lines), append(p.Lines, line), append(byLine, map[place][]float64{})
		}
		at := place{x: s.values[p.X]}
		if p.Along != "" {
			at.label = s.values[p.Along]
		}
		if !slices.Contains(labels[at.x], at.label) {
			labels[at.x] = append(labels[at.x], at.label)
		}
		byLine[i][at] = append(byLine[i][at], s.y)
	}
	for i, ys := range byLine {
		for _, x := range p.x.values {
			for _, label := range labels[x] {
				if values := ys[place{x, label}]; len(values) > 0 {
					point := newPoint(x, values)
					point.Label = label
					p.Lines[i].Points = append(p.Lines[i].Points, point)
				}
			}
		}
	}
}

// newPoint returns the mean of the values from several seeds, with its confidence interval.
func newPoint(x string, ys []float64) Point {
	point, n := Point{X: x, Mean: stat.Mean(ys, nil), Seeds: len(ys)}, float64(len(ys))
	if slices.Min(ys) == slices.Max(ys) {
		point.Mean = ys[0] // without rounding
	}
	if n > 1 {
		t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
		point.Margin = new(t * math.Sqrt(stat.MomentAbout(2, ys, point.Mean, nil)/(n-1)))
	}
	return point
}

// numbers counts the values of x that are numbers or quantities.
func (p *Plot) numbers() (n int) {
	for _, text := range p.x.values {
		if _, ok := p.x.number(text); ok {
			n++
		}
	}
	return n
}

// isNumeric reports whether x has an axis of numbers, and not of categories.
func (p *Plot) isNumeric() bool {
	return p.X != studyfile.SeedKey && p.numbers() == len(p.x.values) && p.numbers() > 1
}

// place returns where a value of x is on its axis.
func (p *Plot) place(text string) float64 {
	number, _ := p.x.number(text)
	return number
}
