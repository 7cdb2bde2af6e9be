//go:build unix

package e2e

import (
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
