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
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A plotKind is one kind of picture. Exactly one of lines, maps and panel is set.
type plotKind struct {
	name, caption string
	tables        []string // the tables that a run must have
	isOverTime    bool     // it shows only the time of a window, which is the same for all runs

	// lines returns one run's lines, and chart the axes of the one chart that holds the lines of all runs.
	lines func(context.Context, *subject, window) ([]chart.Line, error)
	chart func([]*subject, window) chart.Lines
	// maps returns one run's heat maps.
	maps func(context.Context, *subject, window) ([]chart.Heat, error)
	// panel returns any other picture of one run.
	panel func(context.Context, *subject, window) (chart.Panel, error)
}

// plotKinds returns all kinds, in the order of a page.
func plotKinds() []plotKind {
	messages, series := []string{"messages"}, []string{"ports", "series"}
	return []plotKind{{
		name: "cdf", tables: messages, chart: cdfChart, lines: cdfLines,
		caption: "The share of the messages that took at most some time.",
	}, {
		name: "slowdown", tables: messages, chart: slowdownChart, lines: slowdownLines,
		caption: "How many times longer messages took than they would have alone.",
	}, {
		name: "throughput", tables: series, chart: throughputChart, lines: throughputLines, isOverTime: true,
		caption: "What the hosts received, with headers and ACKs.",
	}, {
		name: "queues", tables: series, maps: queueMaps, isOverTime: true,
		caption: "The ports with the longest queues, and those that were paused or out of credits most.",
	}, {
		name: "links", tables: []string{"ports"}, panel: linkPanel,
		caption: "How busy each link was in the measured window.",
	}, {
		name: "matrix", tables: messages, maps: matrixMap,
		caption: "The payload that each host delivered to each other.",
	}, {
		name: "timeline", tables: []string{"tasks", "waits"}, panel: timelinePanel, isOverTime: true,
		caption: "What each task did when. Operations too short to tell apart share the height of its row.",
	}}
}

// PlotKinds returns the names of the pictures that [Plot] draws.
func PlotKinds() (names []string) {
	for _, k := range plotKinds() {
		names = append(names, k.name)
	}
	return names
}

// maxRuns is the most runs in one picture or page. The charts have that many styles of line.
const maxRuns = 21

// PlotOptions select the part of the runs that [Plot] draws. The zero value selects all.
type PlotOptions struct {
	// Warmup is as in [analysis.Run.Statistics].
	Warmup unit.Time
	// From and Until bound the simulated time of a plot over time, and the other kinds refuse them. An Until of 0
	// stands for the end of the longest run.
	From, Until unit.Time
}

// Plot writes one picture of 1 to 21 runs to w. kind is one of the [PlotKinds], and format is "png", "svg" or "pdf". It
// fails if a run lacks a table that the kind needs.
func Plot(ctx context.Context, w io.Writer, format, kind string, opts PlotOptions, runs ...*analysis.Run) error {
	i := slices.Index(PlotKinds(), strings.ToLower(kind))
	if i < 0 {
		return fmt.Errorf("%q is not a kind of plot: use one of %s", kind, strings.Join(PlotKinds(), ", "))
	}
	if !plotKinds()[i].isOverTime && opts.From|opts.Until != 0 {
		var overTime []string
		for _, k := range plotKinds() {
			if k.isOverTime {
				overTime = append(overTime, k.name)
			}
		}
		return fmt.Errorf("the plot %s has no axis of time to start or end: --from and --until are for %s",
			kind, wording.List(overTime))
	}
	subjects, err := subjectsToDraw(runs, opts.Warmup)
	if err != nil {
		return err
	}
	d := newDrawing(plotKinds()[i], subjects, opts)
	for i, r := range subjects {
		d.add(ctx, i)
		r.ForgetPorts()
	}
	if d.err != nil {
		return d.err
	}
	return chart.Write(w, format, d.layOut()...)
}

// A drawing is one picture, to which runs are added in turn. It keeps its first error.
type drawing struct {
	kind  plotKind
	runs  []*subject
	shown window
	err   error

	lines  []chart.Line
	maps   []chart.Heat
	panels []chart.Panel
}

func newDrawing(kind plotKind, runs []*subject, opts PlotOptions) *drawing {
	d := &drawing{kind: kind, runs: runs}
	longest := slices.MaxFunc(runs, func(a, b *subject) int { return cmp.Compare(a.End(), b.End()) })
	d.shown, d.err = newWindow(opts.From, opts.Until, longest.End(), longest.Name())
	for _, r := range runs {
		d.err = cmp.Or(d.err, r.Needs(kind.tables...))
	}
	return d
}

// add computes the data of the run with the given index. Only that run's ports need to be in memory.
func (d *drawing) add(ctx context.Context, run int) {
	switch k, r := &d.kind, d.runs[run]; {
	case d.err != nil:
	case k.lines != nil:
		lines, err := k.lines(ctx, r, d.shown)
		for i := range lines {
			lines[i].Name, lines[i].Colour = r.Name()+lines[i].Name, run
		}
		d.lines, d.err = append(d.lines, lines...), err
	case k.maps != nil:
		maps, err := k.maps(ctx, r, d.shown)
		d.maps, d.err = append(d.maps, maps...), err
	default:
		panel, err := k.panel(ctx, r, d.shown)
		d.panels, d.err = append(d.panels, panel), err
	}
}

// layOut returns the picture's panels, once all runs have been added without an error.
func (d *drawing) layOut() []chart.Panel {
	panels := append(d.panels, onOneScale(d.maps)...)
	if d.kind.chart != nil {
		c := d.kind.chart(d.runs, d.shown)
		c.Lines = d.lines
		panels = append(panels, c.Panel())
	}
	return panels
}
