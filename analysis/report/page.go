package report

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// pageListLength is the most roots, flows, messages or collectives that a page lists in one table.
const pageListLength = 10

// maxTitleNames is the most characters of the runs' names in a page's title. Longer ones are only counted there.
const maxTitleNames = 60

// WritePage writes a report on 1 to 21 runs to w, as one HTML page that needs no other file. If a run lacks a table,
// the page leaves out the parts that need it, and says so. warmup is as in [analysis.Run.Statistics].
func WritePage(ctx context.Context, w io.Writer, warmup unit.Time, runs ...*analysis.Run) error {
	chapters, err := Chapters(ctx, warmup, runs...)
	if err != nil {
		return err
	}
	var names []string
	for _, r := range runs {
		names = append(names, (*folder.Run)(r).Name())
	}
	about := wording.List(names)
	if utf8.RuneCountInString(about) > maxTitleNames {
		about = wording.Count(len(runs), "run", "runs")
	}
	return document.WritePage(w, "Report on "+about, "Written by vefkit "+folder.Version()+".", chapters)
}

// Chapters returns the content of the page that [WritePage] writes, which a study's page includes. The findings come
// first.
func Chapters(ctx context.Context, warmup unit.Time, runs ...*analysis.Run) ([]document.Chapter, error) {
	subjects, err := subjectsToDraw(runs, warmup)
	if err != nil {
		return nil, err
	}
	var (
		read     []*analysis.Run // the runs, with what has been read of them
		findings = document.Chapter{Title: "Findings"}
		details  []document.Chapter
		drawings []*drawing
	)
	for _, kind := range plotKinds() {
		drawings = append(drawings, newDrawing(kind, subjects, PlotOptions{}))
	}
	for i, r := range subjects {
		finding, chapter, err := r.chapter(ctx)
		if err != nil {
			return nil, err
		}
		findings.Sections = append(findings.Sections, finding)
		details = append(details, chapter)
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
			return nil, err
		}
		chapters[0].Sections = append([]document.Section{{Sentences: makespanFindings(subjects)}}, findings.Sections...)
		chapters = append(chapters, document.Chapter{Title: "Comparison", Sections: []document.Section{c.Section()}})
	}
	drawn, err := pictures(drawings)
	if err != nil {
		return nil, err
	}
	chapters = append(chapters, document.Chapter{Title: "Pictures", Sections: []document.Section{drawn}})
	return append(chapters, details...), nil
}

// chapter returns the run's section of the page's findings, and the chapter with its tables.
func (r *subject) chapter(ctx context.Context) (findings document.Section, details document.Chapter, _ error) {
	// Keeping the ports now saves the statistics, the explanation and the pictures from each reading them.
	if _, err := r.ReadPorts(ctx); err != nil {
		return findings, details, err
	}
	s, err := r.statistics(ctx)
	if err != nil {
		return findings, details, err
	}
	details = document.Chapter{Title: "Details of " + r.Name(), Sections: []document.Section{s.Section()}}
	if r.Name() != r.Path() {
		details.Sections[0].Verbatim = words.Labelled("folder", "%s", r.Path()) + details.Sections[0].Verbatim
	}
	e, err := r.run().Explain(ctx, r.Digest.Warmup, pageListLength)
	switch {
	case folder.IsLack(err):
		const format = "The run ended at %s, with the status %s. There is no explanation, since %v."
		findings.Sentences = []string{fmt.Sprintf(format, s.Makespan.Rounded(), s.Status, err)}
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

// makespanFindings returns a sentence for each later run that compares it with the first run.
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
			parts = append(parts, fmt.Sprintf("has a 99th percentile slowdown of %s instead of %s",
				words.Factor(d.Slowdown.P99), words.Factor(first.Delay.Slowdown.P99)))
		}
		if parts != nil {
			sentence := fmt.Sprintf("Compared with %s, %s %s.",
				runs[0].inSentence(), r.inSentence(), wording.List(parts))
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

// inSentence returns the run's name, in quotes if it has several words.
func (r *subject) inSentence() string {
	if strings.Contains(r.Name(), " ") {
		return "“" + r.Name() + "”"
	}
	return r.Name()
}

// pictures renders the drawings as SVG. A drawing for which a run lacks the data becomes a sentence that says so.
func pictures(drawings []*drawing) (section document.Section, _ error) {
	for _, d := range drawings {
		if folder.IsLack(d.err) {
			sentence := fmt.Sprintf("The plot %s is left out: %v.", d.kind.name, d.err)
			section.Sentences = append(section.Sentences, sentence)
			continue
		}
		if d.err != nil {
			return section, d.err
		}
		picture, err := chart.Figure(d.kind.caption, d.layOut()...)
		if err != nil {
			return section, err
		}
		section.Pictures = append(section.Pictures, picture)
	}
	return section, nil
}
