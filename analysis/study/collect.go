package study

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// The statuses of a replay that has no folder.
const (
	statusFailed  = "failed"
	statusMissing = "missing"
)

// An outcome is what became of a planned replay.
type outcome struct {
	*result // nil if it has no folder
	status  string
	why     string // the reason, if it did not end well
}

// good reports whether the replay reached its end, or its time limit.
func (o *outcome) good() bool {
	return o.status == string(replay.Complete) || o.status == string(replay.Limit)
}

func readOutcome(dir string, t *plannedReplay) outcome {
	if r := readResult(filepath.Join(dir, t.Folder)); r != nil && r.Fingerprint == t.Fingerprint {
		return outcome{r, string(r.Statistics.Status), r.Statistics.Deadlock + r.Statistics.Undelivered}
	}
	if why, err := os.ReadFile(orderPath(dir, t.Order, errorExtension)); err == nil {
		return outcome{nil, statusFailed, strings.ToValidUTF8(string(why), "?")}
	}
	return outcome{nil, statusMissing, "it has not been run to its end"}
}

// A run is a planned run with the outcomes of its replays. alone is parallel to plannedRun.Alone.
type run struct {
	*plannedRun
	outcome
	alone []outcome
}

func readRuns(ctx context.Context, dir string) (*plan, []*run, error) {
	p, err := readPlan(dir)
	if err != nil {
		return nil, nil, err
	}
	if len(p.Runs) == 0 {
		return nil, nil, fmt.Errorf("the sweep in %s was stopped before it had checked its runs: run the study again",
			dir)
	}
	runs := make([]*run, len(p.Runs))
	return p, runs, parallel.Do(ctx, len(runs), Options{}.parallel(), func(i int) error {
		r := &run{plannedRun: &p.Runs[i], outcome: readOutcome(dir, &p.Runs[i].plannedReplay)}
		for _, t := range r.replays()[1:] {
			r.alone = append(r.alone, readOutcome(dir, t))
		}
		runs[i] = r
		return nil
	})
}

// Results summarize a sweep.
type Results struct {
	Runs int `json:"runs"`
	// Statuses counts the runs that have each status.
	Statuses map[string]int `json:"statuses"`
	// Problems holds each replay that neither completed nor reached its time limit.
	Problems []Problem `json:"problems"`
	// Warnings are about the study as a whole. Those of single runs are in runs.parquet.
	Warnings []string `json:"warnings"`
	Plots    []*Plot  `json:"plots"`
	// Files are the tables and figures that were written.
	Files []string `json:"files"`
}

// A Problem is a replay that did not end well.
type Problem struct {
	Folder string `json:"folder"` // relative to the sweep's folder
	// Status is that of a replay, "failed" if it could not be done, or "missing" if it has not been.
	Status string `json:"status"`
	Error  string `json:"error"`
}

// Collect writes the tables and the figures of the sweep in dir, from the replays that are done. It may
// be called at any time.
func Collect(ctx context.Context, dir string) (*Results, error) {
	p, runs, err := readRuns(ctx, dir)
	if err != nil {
		return nil, err
	}
	results := &Results{Runs: len(runs), Statuses: map[string]int{}, Problems: []Problem{}, Plots: []*Plot{}}
	allDone := true
	for _, r := range runs {
		results.Statuses[r.status]++
		for i, o := range append([]outcome{r.outcome}, r.alone...) {
			allDone = allDone && o.result != nil
			if !o.good() {
				results.Problems = append(results.Problems, Problem{r.replays()[i].Folder, o.status, o.why})
			}
		}
	}
	results.Warnings = sizeChangeOf(p, runs).warnings()
	parameters := describeParameters(p, runs)
	for _, plot := range p.Plots {
		drawn, err := plot.gather(p, parameters, runs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Join(dir, planFile), err)
		}
		results.Plots = append(results.Plots, drawn)
	}
	results.Files, err = saveFigures(dir, results.Plots)
	if err != nil {
		return nil, err
	}
	for _, level := range slices.Backward(resultTables()) { // runs.parquet comes last
		t := level.table(parameters)
		if err := t.Save(dir, level.rows(runs)); err != nil {
			return nil, err
		}
		results.Files = slices.Insert(results.Files, 0, filepath.Join(dir, t.File()))
	}
	if allDone {
		_ = os.RemoveAll(filepath.Join(dir, ordersDir)) // if this fails, the next plan removes them
	}
	return results, nil
}

// gatheredFiles returns the names that Collect writes for a plan, which may be nil.
func gatheredFiles(p *plan) (names []string) {
	for _, level := range resultTables() {
		names = append(names, level.table(nil).File())
	}
	for _, plot := range cmp.Or(p, new(plan)).Plots {
		if isFigureName(plot.File) {
			names = append(names, plot.File)
		}
	}
	return names
}

// maxProblems bounds the problems that String lists.
const maxProblems = 10

// String lays the results out for people.
func (r *Results) String() string {
	var sections []document.Section
	for _, plot := range r.Plots {
		sections = append(sections, plot.section())
	}
	var counts []string
	for _, status := range []string{
		string(replay.Complete), string(replay.Limit), string(replay.Deadlock), string(replay.Undelivered),
		statusFailed, statusMissing,
	} {
		if n := r.Statuses[status]; n > 0 {
			label := strings.Replace(status, string(replay.Limit), "at their time limit", 1)
			counts = append(counts, words.Whole(n)+" "+label)
		}
	}
	text, shown := words.Labelled("runs", "%s", strings.Join(counts, ", ")), 0
	for _, p := range r.Problems {
		if p.Status == statusMissing {
			continue
		}
		shown++
		if shown <= maxProblems {
			firstLine, _, _ := strings.Cut(p.Error, "\n")
			text += words.Labelled(p.Status, "%s: %s", p.Folder, strings.TrimPrefix(firstLine, p.Status+": "))
		}
	}
	if shown > maxProblems {
		text += words.Labelled("", "and %d more, in the column error of runs.parquet", shown-maxProblems)
	}
	for _, warning := range r.Warnings {
		text += words.Labelled("warning", "%s", warning)
	}
	text += words.Labelled("results in", "%s", strings.Join(r.Files, ", "))
	return document.Text(append(sections, document.Section{Verbatim: text})...)
}
