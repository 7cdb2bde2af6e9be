package analysis

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/plotter"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A subject is a run that is being drawn. Several pictures share its statistics.
type subject struct {
	*Run
	warmup unit.Time
	stats  *Statistics
}

func (s *subject) statistics(ctx context.Context) (_ *Statistics, err error) {
	if s.stats == nil {
		s.stats, err = s.Statistics(ctx, s.warmup)
	}
	return s.stats, err
}

func subjectsOf(runs []*Run, warmup unit.Time) (subjects []*subject) {
	for _, r := range runs {
		subjects = append(subjects, &subject{Run: r, warmup: warmup})
	}
	return subjects
}

// A plotKind lays the lines of all runs over each other, or gives each run panels of its own.
type plotKind struct {
	name, caption string
	tables        []string
	chart         func(runs []*subject) chart.Lines
	lines         func(context.Context, *subject) ([]chart.Line, error)
	panels        func(context.Context, *subject, *scales) ([]chart.Panel, error)
}

func plotKinds() []plotKind {
	return []plotKind{
		{"cdf", "The share of the messages that took at most some time.", []string{"messages"}, cdfChart, cdfLines, nil},
		{"slowdown", "How many times longer messages took than they would have alone.", []string{"messages"}, slowdownChart, slowdownLines, nil},
		{"throughput", "What the hosts received, with headers and ACKs.", []string{"ports", "series"}, throughputChart, throughputLines, nil},
		{"queues", "The ports with the longest queues, and those that were paused or out of credits most.", []string{"ports", "series"}, nil, nil, queuePanels},
		{"links", "How busy each link was in the measured window.", []string{"ports"}, nil, nil, linkPanels},
		{"matrix", "The payload that each host delivered to each other.", []string{"messages"}, nil, nil, matrixPanels},
		{"timeline", "When each task computed, and when it waited.", []string{"tasks", "waits"}, nil, nil, timelinePanels},
	}
}

// PlotKinds lists those that [Plot] draws.
func PlotKinds() (names []string) {
	for _, k := range plotKinds() {
		names = append(names, k.name)
	}
	return names
}

// maxRuns is the most in one picture or report: as many as there are styles of lines.
const maxRuns = 21

// Plot draws some runs in the format "png", "svg" or "pdf". warmup is as in [Run.Statistics].
func Plot(ctx context.Context, w io.Writer, format, kind string, warmup unit.Time, runs ...*Run) error {
	i := slices.Index(PlotKinds(), strings.ToLower(kind))
	if i < 0 {
		return fmt.Errorf("%q is not a kind of plot: use one of %s", kind, strings.Join(PlotKinds(), ", "))
	}
	if err := checkRunCount(runs); err != nil {
		return err
	}
	panels, err := plotKinds()[i].draw(ctx, subjectsOf(runs, warmup))
	if err != nil {
		return err
	}
	return chart.Write(w, format, panels...)
}

func checkRunCount(runs []*Run) error {
	if len(runs) == 0 || len(runs) > maxRuns {
		return fmt.Errorf("%d runs cannot be shown together: name from 1 to %d", len(runs), maxRuns)
	}
	return nil
}

func (k *plotKind) draw(ctx context.Context, runs []*subject) (panels []chart.Panel, err error) {
	var (
		all    []chart.Line
		shared scales
	)
	for _, r := range runs {
		if err := r.needs(slices.Clone(k.tables)...); err != nil {
			return nil, err
		}
		shared.end = max(shared.end, r.end())
	}
	for i, r := range runs {
		if k.lines == nil {
			more, err := k.panels(ctx, r, &shared)
			if panels = append(panels, more...); err != nil {
				return nil, err
			}
			continue
		}
		lines, err := k.lines(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, l := range lines {
			l.Name, l.Colour = r.name+l.Name, i
			all = append(all, l)
		}
	}
	if k.lines != nil {
		c := k.chart(runs)
		c.Lines = all
		return []chart.Panel{c.Panel()}, nil
	}
	for _, heat := range shared.maps {
		heat.Value.Min, heat.Value.Max = shared.ranges[heat.Value.Label][0], shared.ranges[heat.Value.Label][1]
		panels = append(panels, heat.Panel())
	}
	return panels, nil
}

func percentage(fraction float64) string { return strconv.FormatFloat(100*fraction, 'g', 6, 64) + "%" }

func cdfChart([]*subject) chart.Lines {
	return chart.Lines{
		Title: "Completion time of messages", Empty: "No message that took any time finished.",
		X: chart.Axis{Label: "time from issue to finish", Format: words.Duration, Log: true},
		Y: chart.Axis{Label: "messages finished within that", Format: percentage, Max: 1},
	}
}

// cdfLines keeps a step wherever the line has risen or run on visibly, and so all of a long tail.
func cdfLines(ctx context.Context, r *subject) ([]chart.Line, error) {
	s, err := r.statistics(ctx)
	if err != nil {
		return nil, err
	}
	var (
		points plotter.XYs
		last   plotter.XY
		below  float64
	)
	for time, rank := range s.all.duration.Ranks() {
		at := plotter.XY{X: time, Y: float64(rank) / float64(s.all.duration.Count())}
		if at.Y-last.Y > 0.002 || at.X > 1.01*last.X || at.Y == 1 {
			points, last = append(points, plotter.XY{X: time, Y: below}, at), at
		}
		below = at.Y
	}
	return []chart.Line{{Points: points}}, nil
}

func slowdownChart(runs []*subject) chart.Lines {
	c := chart.Lines{
		Title: "Slowdown by message size", Empty: "No message that takes any time finished.",
		X: chart.Axis{Label: "size, up to", Log: true, Format: func(bytes float64) string { return unit.Size(bytes).String() }},
		Y: chart.Axis{Label: "time over that alone", Log: true, Min: 1, Max: 2},
	}
	for _, r := range runs {
		for _, s := range r.stats.BySize {
			c.X.Ticks = append(c.X.Ticks, float64(s.MaxBytes))
		}
	}
	slices.Sort(c.X.Ticks)
	if c.X.Ticks = slices.Compact(c.X.Ticks); len(c.X.Ticks) > 0 && c.X.Ticks[len(c.X.Ticks)-1]/c.X.Ticks[0] > 1<<22 {
		c.X.Ticks = slices.DeleteFunc(c.X.Ticks, func(bytes float64) bool { return int(math.Log2(bytes))%4 != 0 })
	}
	return c
}

func slowdownLines(ctx context.Context, r *subject) ([]chart.Line, error) {
	s, err := r.statistics(ctx)
	if err != nil {
		return nil, err
	}
	lines := []chart.Line{{Name: ", median", Markers: true}, {Name: ", 99th percentile", Markers: true, Dashed: true}}
	for _, slice := range s.BySize {
		for i, slowdown := range []float64{slice.Slowdown.P50, slice.Slowdown.P99} {
			lines[i].Points = append(lines[i].Points, plotter.XY{X: float64(slice.MaxBytes), Y: slowdown})
		}
	}
	return lines, nil
}

func throughputChart([]*subject) chart.Lines {
	return chart.Lines{
		Title: "Throughput over time", Empty: "The run took no time.",
		X: chart.Axis{Label: "time", Format: words.Duration}, Y: chart.Axis{Label: "received by all hosts", Format: words.BitRate},
	}
}

func throughputLines(ctx context.Context, r *subject) ([]chart.Line, error) {
	settings, err := r.settings()
	if err != nil {
		return nil, err
	}
	if settings["series.ports"] != "all" {
		return nil, lackError{fmt.Errorf("the series of %s has only some ports, so it cannot give the throughput: repeat the run with series.ports=all", r.name)}
	}
	ports, err := r.readPorts(ctx)
	if err != nil {
		return nil, err
	}
	bins := newTimeBins(r.end(), 200)
	bits := make([]float64, bins.count)
	// A link's busy time is split exactly between intervals, where its bytes count when a packet starts.
	err = scan(ctx, r.Run, seriesTable.Only("port", "start_ps", "duration_ps", "busy_ps", "bytes"), func(s *sample) {
		if s.Port < 0 || s.Port >= len(ports) || ports[s.Port].to.host < 0 {
			return
		}
		sent := float64(s.Busy) / float64(unit.Second) * float64(ports[s.Port].rate)
		if ports[s.Port].rate == unit.Unlimited {
			sent = 8 * float64(s.Bytes)
		}
		for bin, part := range bins.over(s.Start, s.Start+s.Duration) {
			bits[bin] += sent * part / float64(s.Duration)
		}
	})
	var points plotter.XYs
	for bin := 0; bin < bins.count && r.end() > 0; bin++ {
		rate := bits[bin] / bins.width * float64(unit.Second)
		points = append(points, plotter.XY{X: float64(bin) * bins.width, Y: rate}, plotter.XY{X: float64(bin+1) * bins.width, Y: rate})
	}
	return []chart.Line{{Points: points}}, err
}
