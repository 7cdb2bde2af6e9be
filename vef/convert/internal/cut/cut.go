// Package cut keeps a part of a VEF trace: some occurrences of a region, or the stretch between two global collectives.
// docs/converting.md gives the rules.
//
// A strand is a rank's program or a chain of an agent. A part lies between two edges, and an edge has a point in every
// strand. The selection fixes the points of some strands, its anchors, and the others follow from what waits for what.
// An edge does not depend on the other one, so parts that share an edge add up.
//
// A message belongs to the part in which it is sent, and a collective to the earliest in which a member enters it.
// Each strand then keeps its computation between its two points and, wherever they lie, its calls for what belongs to
// the part. That is a subsequence of its steps with a subset of their dependencies, so a cut adds no deadlock.
//
//	selection.go     the flags' text
//	strand.go        strands and points
//	between.go       the anchors of a collective
//	occurrences.go   the anchors of a region's occurrences
//	names.go         finding a region by its name
//	edge.go          the other points, from a run on a network without delay
//	survey.go        which messages and collectives belong to the part
//	write.go         the part's records, with their events and marks
//	annotations.go   all else that the trace says
//	counts.go        what was written, and what crosses the edges
package cut

import (
	"context"
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A part is the state of one call of [Keep].
type part struct {
	source
	start, end edge
	contents
	counts Counts
}

// Keep returns the part of a trace that a selection names. The caller must Close the Writer. Errors start with the
// trace's name.
func Keep(ctx context.Context, trace *vef.Trace, selection *Selection) (*vef.Writer, *Counts, error) {
	p := &part{source: newSource(ctx, trace)}
	p.counts = Counts{Collectives: map[vef.Op]int64{}, Regions: make([]lower.RegionCount, len(trace.Regions()))}
	out, err := vef.NewWriter(trace.Ranks())
	if err != nil {
		return nil, nil, err
	}
	if err := p.keep(selection, out); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", trace.Name(), err), out.Close())
	}
	p.counts.warn()
	return out, &p.counts, nil
}

func (p *part) keep(selection *Selection, out *vef.Writer) error {
	anchor := p.anchorCollectives
	if selection.region != "" {
		anchor = p.anchorOccurrences
	}
	start, end, err := anchor(selection)
	if err != nil {
		return err
	}
	p.start, err = p.findEdge(start)
	if err != nil {
		return err
	}
	p.end, err = p.findEdge(end)
	if err != nil {
		return err
	}
	for strand := range p.strands {
		if p.end.points[strand].precedes(&p.start.points[strand]) { // nothing of this strand lies in the part
			p.start.points[strand] = p.end.points[strand]
		}
		if p.start.byClock[strand] || p.end.byClock[strand] {
			p.counts.CutByClock++
		}
	}
	if err := p.survey(); err != nil {
		return err
	}
	if err := p.copyAnnotations(out); err != nil {
		return err
	}
	return p.write(out)
}
