package measured

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestPublishedOutputs reads files named BENCHMARK-HOSTSxRANKS, and compares each
// table with the file's name and with a plain count of its rows.
func TestPublishedOutputs(t *testing.T) {
	const folder = "../../../../shared/data/public/measured"
	if _, err := os.Stat(folder); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the shared data are not beside this checkout:", err)
	}
	paths, _ := filepath.Glob(folder + "/*/*-*x*.txt")
	if len(paths) == 0 {
		t.Fatal("no outputs in", folder)
	}
	fileName, row := regexp.MustCompile(`^(\w+)-(\d+)x(\d+)`), regexp.MustCompile(`(?m)^ *\d+ +\d`)
	for _, path := range paths {
		m := fileName.FindStringSubmatch(filepath.Base(path))
		tables, warnings, err := Read(path)
		if strings.HasPrefix(m[1], "nccl") {
			if err == nil || !strings.Contains(err.Error(), "nccl-tests") {
				t.Errorf("%s: got %v, want a refusal that names nccl-tests", path, err)
			}
			continue
		}
		text, _ := os.ReadFile(path)
		if len(tables) != 1 || len(warnings) != strings.Count(string(text), "out-of-mem") {
			t.Errorf("%s: %d tables, warnings %q, error %v", path, len(tables), warnings, err)
			continue
		}
		hosts, _ := strconv.Atoi(m[2])
		perHost, _ := strconv.Atoi(m[3])
		ranks, points := hosts*perHost, len(row.FindAll(text, -1))
		switch {
		case m[1] == "hpcc":
			ranks, points = 2, 2
		case strings.HasPrefix(m[1], "imb_all"):
			points-- // The row for 0 B is left out.
		case strings.HasPrefix(m[1], "osu_all"), m[1] == "osu_bcast", m[1] == "osu_multi_lat":
			ranks = 0
		}
		got := tables[0]
		name := strings.ToLower(strings.ReplaceAll(got.Name, " ", "_"))
		if name != m[1] || got.Ranks != ranks || len(got.Points) != points {
			t.Errorf("%s: got %s with %d ranks and %d points, want %d and %d",
				path, got.Name, got.Ranks, len(got.Points), ranks, points)
		}
	}
}
