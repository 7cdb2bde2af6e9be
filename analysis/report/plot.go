package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A plotKind has one of three forms.
type plotKind struct {
	name, caption string
	tables        []string
	// One chart with the lines of all runs,
	chart func(runs []*subject) chart.Lines
	lines func(context.Context, *subject) ([]chart.Line, error)
	// or heat maps for each run, whose time goes on to end,
	maps func(_ context.Context, _ *subject, end unit.Time) ([]chart.Heat, error)
	// or any other panel for each.
	panel func(context.Context, *subject) (chart.Panel, error)
}

func plotKinds() []plotKind {
	messages, series := []string{"messages"}, []string{"ports", "series"}
	return []plotKind{
		{name: "cdf", tables: messages, chart: cdfChart, lines: cdfLines, caption: "The share of the messages that took at most some time."},
		{name: "slowdown", tables: messages, chart: slowdownChart, lines: slowdownLines, caption: "How many times longer messages took than they would have alone."},
		{name: "throughput", tables: series, chart: throughputChart, lines: throughputLines, caption: "What the hosts received, with headers and ACKs."},
		{name: "queues", tables: series, maps: queueMaps, caption: "The ports with the longest queues, and those that were paused or out of credits most."},
		{name: "links", tables: []string{"ports"}, panel: linkPanel, caption: "How busy each link was in the measured window."},
		{name: "matrix", tables: messages, maps: matrixMap, caption: "The payload that each host delivered to each other."},
		{name: "timeline", tables: []string{"tasks", "waits"}, maps: timelineMap, caption: "When each task computed, and when it waited."},
	}
}

// PlotKinds returns the names of the pictures that [Plot] draws.
func PlotKinds() (names []string) {
	for _, k := range plotKinds() {
		names = append(names, k.name)
	}
	return names
}

// maxRuns is the most in one picture or report: as many as there are styles of lines.
const maxRuns = 21

// Plot draws up to 21 runs in one of the [PlotKinds], in the format "png", "svg" or "pdf". warmup is as in [analysis.Run.Statistics].
func Plot(ctx context.Context, w io.Writer, format, kind string, warmup unit.Time, runs ...*analysis.Run) error {
	i := slices.Index(PlotKinds(), strings.ToLower(kind))
	if i < 0 {
		return fmt.Errorf("%q is not a kind of plot: use one of %s", kind, strings.Join(PlotKinds(), ", "))
	}
	subjects, err := subjectsToDraw(runs, warmup)
	if err != nil {
		return err
	}
	d := newDrawing(plotKinds()[i], subjects)
	for i, r := range subjects {
		d.add(ctx, i)
		r.ForgetPorts()
	}
	return d.write(w, format)
}

// A drawing is one picture, to which runs are added in turn. It keeps its first error.
type drawing struct {
	kind plotKind
	runs []*subject
	end  unit.Time // of the longest run
	err  error

	lines  []chart.Line
	maps   []chart.Heat
	panels []chart.Panel
}

func newDrawing(kind plotKind, runs []*subject) *drawing {
	d := &drawing{kind: kind, runs: runs}
	for _, r := range runs {
		d.end, d.err = max(d.end, r.End()), cmp.Or(d.err, r.Needs(kind.tables...))
	}
	return d
}

func (d *drawing) add(ctx context.Context, run int) {
	switch k, r := &d.kind, d.runs[run]; {
	case d.err != nil:
	case k.lines != nil:
		lines, err := k.lines(ctx, r)
		for i := range lines {
			lines[i].Name, lines[i].Colour = r.Name()+lines[i].Name, run
		}
		d.lines, d.err = append(d.lines, lines...), err
	case k.maps != nil:
		maps, err := k.maps(ctx, r, d.end)
		d.maps, d.err = append(d.maps, maps...), err
	default:
		panel, err := k.panel(ctx, r)
		d.panels, d.err = append(d.panels, panel), err
	}
}

func (d *drawing) write(w io.Writer, format string) error {
	if d.err != nil {
		return d.err
	}
	panels := append(d.panels, onOneScale(d.maps)...)
	if d.kind.chart != nil {
		c := d.kind.chart(d.runs)
		c.Lines = d.lines
		panels = append(panels, c.Panel())
	}
	return chart.Write(w, format, panels...)
}
