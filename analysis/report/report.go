// Package report draws run folders and fabrics. [Plot] makes one picture of some runs, [WritePage] an HTML page
// with findings, pictures and tables, [WriteTimeline] a timeline for Perfetto, and [DrawFabric] a picture of a
// topology. docs/analysis.md shows them.
//
// plot.go has the table of the kinds of plot. linecharts.go, heatmaps.go and operations.go compute their data, within
// the time of window.go. fabric.go draws topologies and link use, for which topology.go rebuilds a run's fabric, or
// portgraph.go takes it from the ports table. The painting itself is in analysis/internal/chart and
// analysis/internal/diagram. page.go writes the HTML page. linkevents.go marks link events in plots and timelines.
//
// timeline.go writes the timeline, with the messages of arrows.go, NCCL's collectives of streams.go and the links of
// counters.go, in the format of traceevents.go. rewind.go reads the tables backwards, so that they can be joined as
// they stream.
package report

import (
	"context"
	"fmt"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A subject is a run that is being drawn, with what has been read of it so far.
type subject struct {
	*folder.Reading
	stats *analysis.Statistics // nil until statistics has been called
}

// subjectsToDraw starts to read each run. warmup is as in [analysis.Run.Statistics].
func subjectsToDraw(runs []*analysis.Run, warmup unit.Time) (subjects []*subject, _ error) {
	if len(runs) == 0 || len(runs) > maxRuns {
		return nil, fmt.Errorf("%d runs cannot be shown together: name from 1 to %d", len(runs), maxRuns)
	}
	for _, r := range runs {
		reading, err := (*folder.Run)(r).Read(warmup)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, &subject{Reading: reading})
	}
	return subjects, nil
}

// run returns the run for the package analysis, whose functions then continue this Reading under its warm-up.
func (r *subject) run() *analysis.Run { return (*analysis.Run)(r.Run) }

// statistics returns the run's statistics. Only its first call reads the tables.
func (r *subject) statistics(ctx context.Context) (_ *analysis.Statistics, err error) {
	r.stats, err = r.run().Statistics(ctx, r.Digest.Warmup)
	return r.stats, err
}
