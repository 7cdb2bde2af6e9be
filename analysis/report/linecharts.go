package report

import (
	"context"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/plotter"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func percentage(fraction float64) string { return strconv.FormatFloat(100*fraction, 'g', 6, 64) + "%" }

func cdfChart([]*subject, window) chart.Lines {
	return chart.Lines{
		Title: "Completion time of messages", Empty: "No message that took any time finished.",
		X: chart.Axis{Label: "time from issue to finish", Format: words.Duration, Log: true},
		Y: chart.Axis{Label: "share of the messages finished", Format: percentage, Max: 1},
	}
}

// cdfLines returns the CDF of the messages' completion times as a staircase. It keeps a step only where the curve has
// moved visibly in either direction, which thins the body and keeps all of a long tail.
func cdfLines(ctx context.Context, r *subject, _ window) ([]chart.Line, error) {
	if _, err := r.statistics(ctx); err != nil {
		return nil, err
	}
	var (
		points plotter.XYs
		last   plotter.XY
		below  float64
	)
	for time, rank := range r.Digest.Duration.Ranks() {
		at := plotter.XY{X: time, Y: float64(rank) / float64(r.Digest.Duration.Count())}
		if at.Y-last.Y > 0.002 || at.X > 1.01*last.X || at.Y == 1 {
			points, last = append(points, plotter.XY{X: time, Y: below}, at), at
		}
		below = at.Y
	}
	return []chart.Line{{Points: points}}, nil
}

func sizeLabel(bytes float64) string { return unit.Size(bytes).String() }

// slowdownChart returns axes with a tick for each range of sizes, or for every second range if they are many.
func slowdownChart(runs []*subject, _ window) chart.Lines {
	c := chart.Lines{
		Title: "Slowdown by message size", Empty: "No message that takes any time finished.",
		X: chart.Axis{Label: "message size, up to", Log: true, Format: sizeLabel},
		Y: chart.Axis{Label: "slowdown (time over ideal time)", Log: true, Min: 1, Max: 2},
	}
	for _, r := range runs {
		for _, s := range r.stats.BySize {
			c.X.Ticks = append(c.X.Ticks, float64(s.MaxBytes))
		}
	}
	slices.Sort(c.X.Ticks)
	c.X.Ticks = slices.Compact(c.X.Ticks)
	if len(c.X.Ticks) > 0 && c.X.Ticks[len(c.X.Ticks)-1]/c.X.Ticks[0] > 1<<22 {
		c.X.Ticks = slices.DeleteFunc(c.X.Ticks, func(bytes float64) bool { return int(math.Log2(bytes))%4 != 0 })
	}
	return c
}

func slowdownLines(ctx context.Context, r *subject, _ window) ([]chart.Line, error) {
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

func throughputChart(runs []*subject, shown window) chart.Lines {
	label := "received by all hosts"
	if slices.ContainsFunc(runs, func(r *subject) bool { return r.Manifest().Fabric.Servers != nil }) {
		label = "received over the fabric" // The scale-up network has no ports, and so no series.
	}
	return chart.Lines{
		Title: "Throughput over time", Empty: "The run took no time.",
		X: shown.axisWithEvents(runs...),
		Y: chart.Axis{Label: label, Format: words.BitRate, Whole: true},
	}
}

// throughputLines returns the bits per second that all hosts received on the wire, over time.
func throughputLines(ctx context.Context, r *subject, shown window) ([]chart.Line, error) {
	settings, err := r.Settings()
	if err != nil {
		return nil, err
	}
	if settings["series.ports"] != "all" {
		return nil, folder.Lackf("the series of %s has only some ports, so it cannot give the throughput: "+
			"repeat the run with series.ports=all", r.Name())
	}
	ports, err := r.ReadPorts(ctx)
	if err != nil {
		return nil, err
	}
	shown.until = min(shown.until, r.End())
	bins := shown.bins(200)
	bits := make([]float64, bins.count)
	names, histories := []string{"port", "start_ps", "duration_ps", "busy_ps", "bytes"}, map[int]*netmodel.LinkHistory{}
	for _, h := range r.Manifest().Fabric.LinkHistories {
		histories[h.Ports[0]], histories[h.Ports[1]] = &h, &h
	}
	if len(histories) > 0 {
		names = append(names, "packets", "drops_down", "drops_error")
	}
	columns := folder.Series.Only(names...)
	err = folder.Scan(ctx, r.Run, columns, func(s *netmodel.Sample) {
		if s.Port < 0 || s.Port >= len(ports) || ports[s.Port].To.Host < 0 {
			return
		}
		sent := bitsAcross(s, &ports[s.Port], histories[s.Port])
		for bin, part := range bins.over(s.Start, s.Start+s.Duration) {
			bits[bin] += sent * part / float64(s.Duration)
		}
	})
	var points plotter.XYs
	for bin := 0; bin < bins.count && shown.until > shown.from; bin++ {
		rate := bits[bin] / bins.width * float64(unit.Second)
		from := float64(shown.from) + float64(bin)*bins.width
		points = append(points, plotter.XY{X: from, Y: rate}, plotter.XY{X: from + bins.width, Y: rate})
	}
	return []chart.Line{{Points: points}}, err
}
