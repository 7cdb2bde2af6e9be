//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// runExamples runs each line of a text that is a command, and returns how many there were.
func (s shell) runExamples(text string) (count int) {
	for _, example := range regexp.MustCompile(`(?m)^ *(vef-\w+ [a-z].*)$`).FindAllStringSubmatch(text, -1) {
		if line := example[1]; !strings.Contains(line, "[options]") && !strings.Contains(line, " - ") {
			s.ok(line)
			count++
		}
	}
	return count
}

func TestAnalysisExamplesRun(t *testing.T) {
	s := newShell(t)
	s.ok(`cp -R "$ROOT/samples" .; vef-convert samples/dumpi-lulesh-8 -o app.vef.zst; vef-replay app.vef.zst -o run; vef-replay app.vef.zst --fabric roce -o other`)
	text := s.ok(`for c in "" trace summary explain compare plot report timeline; do vef-analyze $c --help; done; cat "$ROOT/docs/analysis.md"`)
	if count := s.runExamples(text); count < 24 {
		t.Errorf("found only %d examples", count)
	}
	var explanation struct{ Roots []map[string]any }
	must(0, json.Unmarshal([]byte(s.ok(`vef-gen incast --hosts 9 --size 1MB --queries 1 -o - | vef-replay - -o incast >/dev/null; vef-analyze explain incast --json`)), &explanation))
	if root := explanation.Roots[0]; root["port"] == nil || root["to_host"] == nil || root["cause_flows"] != 8.0 {
		t.Errorf("got %v", root)
	}
}

func TestAnalysisRefusalsHaveARemedy(t *testing.T) {
	s := newShell(t)
	s.ok(`vef-replay "$LULESH" -o run; vef-replay "$LULESH" -o bare --set output.tables=tasks`)
	for command, want := range map[string]string{
		"explain bare":                       "has no messages or ports table: repeat the run with output.tables=all",
		"explain run --top 0":                "a whole number from 1, or all",
		"summary run --warmup 5":             "must be a time such as",
		"summary run --warmup 1s":            "leaves nothing",
		"compare run":                        "name 2 or more",
		"plot run -o a.png":                  "one of cdf, slowdown",
		"plot cdf run -o a.jpg":              ".png, .svg or .pdf",
		"plot timeline bare -o a.png":        "has no waits table",
		"report run":                         "-o report.html",
		"report run -o run/run.json":         "one of the input's files",
		"timeline run --tasks 99 -o a.json":  "none of those tasks",
		`trace "$LULESH" --matrix "$LULESH"`: "one of the input's files",
	} {
		if stdout, stderr, status := s.run("vef-analyze " + command); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %q, want %s", command, status, stderr, want)
		}
	}
	if left := strings.Fields(s.ok("ls -A")); !slices.Equal(left, []string{"bare", "run"}) {
		t.Errorf("the failures left %v", left)
	}
}

func needPython(t *testing.T, modules string) {
	if out, err := exec.Command("python3", "-c", "import "+modules).CombinedOutput(); err != nil {
		missing(t, "python3 with "+modules, fmt.Errorf("%w: %s", err, out))
	}
}

func TestRecipesGiveRows(t *testing.T) {
	needPython(t, "duckdb")
	s := newShell(t)
	page := s.ok(`cp -R "$ROOT/samples" .; cat "$ROOT/docs/recipes.md"`)
	s.runExamples(page)
	rows := strings.Fields(s.ok(`python3 "$ROOT/cmd/internal/e2e/testdata/run_queries.py" "$ROOT/docs/recipes.md"`))
	if len(rows) != strings.Count(page, "```sql") || slices.Contains(rows, "0") {
		t.Errorf("the queries give %v rows", rows)
	}
}

func TestNotebooksRun(t *testing.T) {
	needPython(t, "duckdb, ipykernel, matplotlib, nbclient, pandas, pyarrow")
	s := newShell(t)
	executed := s.ok(`cp -R "$ROOT/samples" .; jupyter-execute --inplace samples/notebooks/*.ipynb; cat samples/notebooks/*.ipynb`)
	if pictures := strings.Count(executed, `"image/png"`); pictures != 3 {
		t.Errorf("they drew %d pictures", pictures)
	}
}
