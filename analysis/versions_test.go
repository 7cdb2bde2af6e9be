package analysis_test

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/report"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// firstRelease is TestReport's run as the first release wrote it, with every table. It must never be
// written anew: it stands for the folders that users have kept.
const firstRelease = "testdata/schema-1"

// checkAllReaders gives the run of three 1 us packets, which meet at one port, to everything that reads a folder.
func checkAllReaders(t *testing.T, dir string) {
	ctx, r := t.Context(), must(analysis.Open(dir))
	var finishes []float64
	for m, err := range r.Messages() {
		finishes = append(finishes, float64(must(m, err).Finish))
	}
	if !slices.Equal(finishes, []float64{1.3e6, 2.3e6, 3.3e6}) {
		t.Errorf("the messages finish at %v", finishes)
	}
	if s := must(r.Statistics(ctx, 0)); s.Makespan != 4*unit.Microsecond || s.Delay.Duration.Mean != 2.3e6 || s.BusiestPort.Share != 0.75 {
		t.Errorf("got\n%v", s)
	}
	if e := must(r.Explain(ctx, 0, 0)); e.CriticalPath.Computation != 700*unit.Nanosecond || e.CriticalPath.Congestion != 2*unit.Microsecond {
		t.Errorf("got\n%v", e)
	}
	if c := must(analysis.Compare(ctx, 0, r, must(analysis.Open(firstRelease)))); *c.Metrics[0].Ratios[1] != 1 {
		t.Errorf("got\n%v", c)
	}
	// Only task 3 takes any time: it waits, and then computes.
	if n, _, err := report.WriteTimeline(ctx, io.Discard, r, report.TimelineOptions{}); n != 2 || err != nil {
		t.Errorf("the timeline has %d slices: %v", n, err)
	}
	var page strings.Builder
	must(0, report.WritePage(ctx, &page, 0, r))
	if strings.Count(page.String(), "<figure>") != len(report.PlotKinds()) {
		t.Errorf("the report lacks a plot: %v", report.Plot(ctx, io.Discard, "svg", "links", report.PlotOptions{}, r))
	}
}

// A column that is added later fails this, until the reader can do without it.
func TestFolderOfTheFirstReleaseOpens(t *testing.T) {
	checkAllReaders(t, firstRelease)
	if _, err := config.Fabric(filepath.Join(firstRelease, folder.ConfigFile)); err != nil {
		t.Errorf("it cannot be run again: %v", err)
	}
}

func copyOfFirstRelease(t *testing.T) (dir string, edit func(file, old, replacement string)) {
	dir = t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(firstRelease)))
	return dir, func(file, old, replacement string) {
		path := filepath.Join(dir, file)
		text := string(must(os.ReadFile(path)))
		if !strings.Contains(text, old) {
			t.Fatalf("%s has no %q", file, old)
		}
		must(0, os.WriteFile(path, []byte(strings.Replace(text, old, replacement, 1)), 0o666))
	}
}

// addColumn rewrites a table with a new first column, which moves all the others.
func addColumn[Row any](dir string, t *table.Table[Row]) error {
	var rows []Row
	for batch, err := range t.Batches(dir, false) {
		rows = append(rows, must(batch, err)...)
	}
	later := table.Table[Row]{Name: t.Name, Columns: slices.Insert(slices.Clone(t.Columns), 0, table.Computed("a_novelty", "", func(*Row) any { return "x" }))}
	return later.Save(dir, rows)
}

func TestWhatALaterReleaseAddsIsIgnored(t *testing.T) {
	dir, edit := copyOfFirstRelease(t)
	must(0, cmp.Or(addColumn(dir, &folder.Messages), addColumn(dir, &folder.Tasks), addColumn(dir, &folder.Waits), addColumn(dir, &folder.Ports), addColumn(dir, &folder.Series)))
	must(0, os.WriteFile(filepath.Join(dir, "novelties.parquet"), nil, 0o666))
	edit(folder.ManifestFile, `"tables": [`, `"novelty": {"of": [1]}, "tables": ["novelties",`)
	edit(folder.ManifestFile, `"summary": {`, `"summary": {"novelties": 3,`)
	edit(folder.ConfigFile, "[link]\n", "[novelty]\nkey = 1\n[link]\ncolour = 'blue'\n")
	edit(folder.ConfigFile, "scheduler = 'round-robin'", "scheduler = 'novel'")
	checkAllReaders(t, dir)

	edit(folder.ConfigFile, "kind = 'fat-tree'\n", "kind = 'novel'\n")
	edit(folder.ConfigFile, "radix = 4", "novel_size = 4")
	edit(folder.ConfigFile, "levels = 1", "levels = 2")
	if err := report.Plot(t.Context(), io.Discard, "svg", "links", report.PlotOptions{}, must(analysis.Open(dir))); err == nil || !strings.Contains(err.Error(), `topology.kind is "novel"`) {
		t.Errorf("a topology that cannot be drawn: %v", err)
	}
}

func TestHigherSchemaIsRefused(t *testing.T) {
	dir, edit := copyOfFirstRelease(t)
	edit(folder.ManifestFile, `"schema_version": 1`, `"schema_version": 2`)
	edit(folder.ManifestFile, `"warmup_ps": 0`, `"warmup_ps": "of another type"`)
	if _, err := analysis.Open(dir); err == nil || !strings.Contains(err.Error(), "has schema_version 2, and this vefkit reads up to 1: upgrade it") {
		t.Errorf("got %v", err)
	}
}
