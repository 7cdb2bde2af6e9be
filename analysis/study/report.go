package study

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/report"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/wording"
)

const (
	maxReportedRuns = 8   // the most runs that a report shows in full
	maxOpenRuns     = 24  // with more, the table of results is collapsed at first
	maxListedRuns   = 500 // the most rows of that table
)

// IsFolder reports whether dir is the folder of a sweep.
func IsFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, planFile))
	return err == nil
}

// A Report is a sweep that is ready to be written as a page.
type Report struct {
	// Shown are the runs that the page shows in full, under labels that say what varies.
	Shown []*analysis.Run

	dir    string
	plan   *plan
	runs   []*run
	choice string // the sentence that says why only those are shown, or "" if they are all that have results
}

// OpenReport reads the sweep in dir, which may still be running. It changes nothing there.
func OpenReport(ctx context.Context, dir string) (*Report, error) {
	p, runs, err := readRuns(ctx, dir)
	if err != nil {
		return nil, err
	}
	r := &Report{dir: dir, plan: p, runs: runs}
	shown := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.result == nil })
	if len(shown) > maxReportedRuns {
		which := "the first and the last"
		shown = []*run{shown[0], shown[len(shown)-1]}
		if shortest, longest := r.extremes(); shortest != longest {
			which, shown = "the shortest and the longest", []*run{shortest, longest}
		}
		r.choice = fmt.Sprintf("Of so many runs only %s are shown in full. For others, give vef-analyze report their "+
			"folders, which are in %s.", which, filepath.Join(dir, runsDir))
	}
	for _, s := range shown {
		opened, err := analysis.Open(filepath.Join(dir, s.Folder))
		if err != nil {
			return nil, err
		}
		r.Shown = append(r.Shown, opened.WithLabel(r.label(s)))
	}
	return r, nil
}

// label describes a run by all that varies in the study.
func (r *Report) label(of *run) string {
	return cmp.Or(r.plan.labels([]*plannedRun{of.plannedRun})[0], of.Name)
}

// extremes returns the first of the complete runs with the least makespan and the first with the greatest, or nils.
func (r *Report) extremes() (shortest, longest *run) {
	isIncomplete := func(r *run) bool { return r.status != string(replay.Complete) }
	complete := slices.DeleteFunc(slices.Clone(r.runs), isIncomplete)
	if len(complete) == 0 {
		return nil, nil
	}
	byMakespan := func(a, b *run) int { return cmp.Compare(a.Statistics.Makespan, b.Statistics.Makespan) }
	return slices.MinFunc(complete, byMakespan), slices.MaxFunc(complete, byMakespan)
}

// Files returns the paths of the sweep's own files and of its runs', which the page must not replace.
func (r *Report) Files() (paths []string) {
	names := append(gatheredFiles(r.plan), planFile)
	for _, run := range r.runs {
		for _, replayed := range run.replays() {
			for _, name := range append(folder.Files(), resultFile) {
				names = append(names, filepath.Join(replayed.Folder, name))
			}
		}
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(r.dir, name))
	}
	return paths
}

// WritePage writes the study's figures and its table of results, and then a report on the Shown runs, as one HTML page
// that needs no other file.
func (r *Report) WritePage(ctx context.Context, w io.Writer) error {
	figures, err := r.figures()
	if err != nil {
		return err
	}
	chapters := []document.Chapter{
		{Title: "The study", Sections: append([]document.Section{{Sentences: r.overview()}}, figures...)},
		{Title: "Results", Sections: []document.Section{{Tables: []document.Table{r.results(), r.problems()}}}},
	}
	if len(r.Shown) > 0 {
		ofRuns, err := report.Chapters(ctx, 0, r.Shown...)
		if err != nil {
			return err
		}
		if r.choice != "" {
			ofRuns[0].Sections = slices.Insert(ofRuns[0].Sections, 0, document.Section{Sentences: []string{r.choice}})
		}
		chapters = append(chapters, ofRuns...)
	}
	title := "Report on the study " + words.FileName(r.plan.Study)
	return document.WritePage(w, title, "Written by vefkit "+folder.Version()+".", chapters)
}

// overview returns the sentences that open the page.
func (r *Report) overview() []string {
	text := "It has " + wording.Count(len(r.runs), "run", "runs")
	if varied := r.plan.variedKeys(); len(varied) > 0 {
		text += ", and varies " + wording.List(varied)
	}
	sentences := []string{text + "."}
	if bad := len(slices.DeleteFunc(slices.Clone(r.runs), (*run).good)); bad > 0 {
		count := wording.Count(bad, "run", "runs")
		sentences = append(sentences, "The figures leave out "+count+" that did not end well.")
	}
	for _, warning := range sizeChangeOf(r.plan, r.runs).warnings() {
		sentences = append(sentences, "Warning: "+warning+".")
	}
	if shortest, longest := r.extremes(); shortest != longest {
		sentences = append(sentences, fmt.Sprintf("The shortest complete run took %s (%s), and the longest %s (%s).",
			shortest.Statistics.Makespan.Rounded(), r.label(shortest),
			longest.Statistics.Makespan.Rounded(), r.label(longest)))
	}
	return sentences
}

// figures returns two sections for each of the study's plots: the picture, and its points as a table.
func (r *Report) figures() (sections []document.Section, _ error) {
	parameters := describeParameters(r.plan, r.runs)
	for _, spec := range r.plan.Plots {
		p, err := spec.gather(r.plan, parameters, r.runs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Join(r.dir, planFile), err)
		}
		picture, err := chart.Figure("The column "+p.Y+" against "+p.X+".", p.panel())
		if err != nil {
			return nil, err
		}
		sections = append(sections, document.Section{Pictures: []document.Picture{picture}}, p.section())
	}
	return sections, nil
}

// results returns a table with a row for each run: what varies, the main metrics, and any others that a figure shows.
func (r *Report) results() document.Table {
	names := []string{"makespan_ps", "throughput_bps", "duration_p99_ps", "slowdown_p99"}
	for _, spec := range r.plan.Plots {
		if spec.Part == "" {
			names = append(names, spec.X, spec.Y)
		}
	}
	metrics := slices.DeleteFunc(runMetrics(), func(m metric) bool { return !slices.Contains(names, m.name) })
	t := document.Table{Header: append(slices.Clone(r.plan.Dimensions), "status"), Labels: len(r.plan.Dimensions) + 1}
	for _, m := range metrics {
		t.Header = append(t.Header, m.label)
	}
	if len(r.runs) > maxOpenRuns {
		t.Caption, t.IsCollapsed = fmt.Sprintf("All %d runs", len(r.runs)), true
	}
	if len(r.runs) > maxListedRuns {
		t.Caption = fmt.Sprintf("The first %d of %s runs, which are all in runs.parquet",
			maxListedRuns, words.Whole(len(r.runs)))
	}
	for _, run := range r.runs[:min(len(r.runs), maxListedRuns)] {
		var cells []string
		for _, key := range r.plan.Dimensions {
			cells = append(cells, run.Values[key])
		}
		cells = append(cells, run.status)
		whole := wholeRun(run)[0]
		for _, m := range metrics {
			cell := "-"
			if value, measured := asFloat(m.value(&whole)); measured {
				cell = unitFormat(m.name)(value)
			}
			cells = append(cells, cell)
		}
		t.Add(cells...)
	}
	return t
}

// problems returns a table of the first runs that were tried and did not end well, with the reasons.
func (r *Report) problems() document.Table {
	t := document.Table{Caption: "Runs that did not end well", Header: []string{"run", "status", "reason"}, Labels: 3}
	for _, run := range r.runs {
		if run.good() || run.status == statusMissing {
			continue
		}
		if len(t.Rows) == maxProblems {
			t.Caption += fmt.Sprintf(", the first %d", maxProblems)
			break
		}
		firstLine, _, _ := strings.Cut(run.why, "\n")
		t.Add(r.label(run), run.status, strings.TrimPrefix(firstLine, run.status+": "))
	}
	return t
}
