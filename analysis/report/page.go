package report

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// pageListLength bounds the lists of an explanation on a page.
const pageListLength = 10

// WritePage writes a report on up to 21 runs, as one HTML page that needs no other file. It names what
// it leaves out because a run lacks a table. warmup is as in [analysis.Run.Statistics].
func WritePage(ctx context.Context, w io.Writer, warmup unit.Time, runs ...*analysis.Run) error {
	subjects, err := subjectsToDraw(runs, warmup)
	if err != nil {
		return err
	}
	var (
		names    []string
		read     []*analysis.Run // the runs, with what has been read of them
		findings = document.Chapter{Title: "Findings"}
		details  []document.Chapter
		drawings []*drawing
	)
	for _, kind := range plotKinds() {
		drawings = append(drawings, newDrawing(kind, subjects))
	}
	for i, r := range subjects {
		finding, chapter, err := r.chapter(ctx)
		if err != nil {
			return err
		}
		names, findings.Sections, details = append(names, r.Name()), append(findings.Sections, finding), append(details, chapter)
		for _, d := range drawings {
			d.add(ctx, i)
		}
		r.ForgetPorts()
		read = append(read, r.run())
	}
	chapters := []document.Chapter{findings}
	if len(runs) > 1 {
		c, err := analysis.Compare(ctx, warmup, read...)
		if err != nil {
			return err
		}
		chapters[0].Sections = append([]document.Section{{Sentences: makespanFindings(subjects)}}, findings.Sections...)
		chapters = append(chapters, document.Chapter{Title: "Comparison", Sections: []document.Section{c.Section()}})
	}
	drawn, err := pictures(drawings)
	if err != nil {
		return err
	}
	chapters = append(append(chapters, document.Chapter{Title: "Pictures", Sections: []document.Section{drawn}}), details...)
	return document.WritePage(w, "Report on "+document.Shortened(wording.List(names), 100), "Written by vefkit "+folder.Version()+".", chapters)
}

func (r *subject) chapter(ctx context.Context) (findings document.Section, details document.Chapter, _ error) {
	if _, err := r.ReadPorts(ctx); err != nil { // once, for all that follows
		return findings, details, err
	}
	s, err := r.statistics(ctx)
	if err != nil {
		return findings, details, err
	}
	details = document.Chapter{Title: "Details of " + r.Name(), Sections: []document.Section{s.Section()}}
	e, err := r.run().Explain(ctx, r.Digest.Warmup, pageListLength)
	switch {
	case folder.IsLack(err):
		findings.Sentences = []string{fmt.Sprintf("The run ended at %s, with the status %s. There is no explanation, since %v.", s.Makespan.Rounded(), s.Status, err)}
	case err != nil:
		return findings, details, err
	default:
		sections := e.Sections()
		findings, details.Sections = sections[0], append(details.Sections, sections[1:]...)
	}
	findings.Heading = r.Name()
	for _, warning := range r.Manifest().Warnings {
		findings.Sentences = append(findings.Sentences, "Warning: "+warning+".")
	}
	return findings, details, nil
}

// makespanFindings compares each run with the first.
func makespanFindings(runs []*subject) (sentences []string) {
	first := runs[0].stats
	for _, r := range runs[1:] {
		var parts []string
		if s := r.stats; s.Status == replay.Complete && first.Status == replay.Complete && first.Makespan > 0 {
			parts = append(parts, fmt.Sprintf("takes %.2f times as long", float64(s.Makespan)/float64(first.Makespan)))
		} else if first.Throughput > 0 && r.Has("messages") {
			parts = append(parts, fmt.Sprintf("has %.2f times the throughput", s.Throughput/first.Throughput))
		}
		if d := r.stats.Delay; d != nil && first.Delay != nil {
			parts = append(parts, fmt.Sprintf("has a 99th percentile slowdown of %s instead of %s", words.Factor(d.Slowdown.P99), words.Factor(first.Delay.Slowdown.P99)))
		}
		if parts != nil {
			sentences = append(sentences, fmt.Sprintf("Compared with %s, %s %s.", runs[0].Name(), r.Name(), wording.List(parts)))
		}
	}
	return sentences
}

func pictures(drawings []*drawing) (section document.Section, _ error) {
	for _, d := range drawings {
		var svg bytes.Buffer
		switch err := d.write(&svg, "svg"); {
		case folder.IsLack(err):
			section.Sentences = append(section.Sentences, fmt.Sprintf("The plot %s is left out: %v.", d.kind.name, err))
		case err != nil:
			return section, err
		default:
			section.Pictures = append(section.Pictures, document.Picture{Caption: d.kind.caption, SVG: svg.Bytes()})
		}
	}
	return section, nil
}
