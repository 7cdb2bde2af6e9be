//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// referenceData returns the folder of other people's traces, which lies beside
// the repository.
func referenceData(t *testing.T) string {
	dir := filepath.Join(root, "../shared/data")
	if _, err := os.Stat(dir); err != nil {
		missing(t, "the reference traces", err)
	}
	return dir
}

// The expected counts are those of dumpi2ascii.
func TestReferenceDUMPITraces(t *testing.T) {
	data, traces := referenceData(t), 0
	for line := range strings.Lines(string(must(os.ReadFile(data + "/expected-mpi.tsv")))) {
		f := strings.Split(line, "\t")
		if !strings.Contains(f[0], "/dumpi/") {
			continue
		}
		traces++
		t.Run(f[0], func(t *testing.T) {
			s, dir := newShell(t), filepath.Join(data, f[0])
			if strings.Contains(f[9], "one_rank_of_a_larger_job") {
				for _, script := range []string{`vef-convert "$1" -o a.vef`, `vef-convert "$1"/*.bin -o a.vef`} {
					if _, stderr, status := s.run(script, dir); status != 2 || !strings.Contains(stderr, "ranks are missing") {
						t.Errorf("status %d: %s", status, stderr)
					}
				}
				return
			}
			c := s.json(`vef-convert "$1" -o a.vef --json`, dir)
			var collectives []string
			calls := c.Collectives.(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(calls)) {
				collectives = append(collectives, fmt.Sprint(name, "=", calls[name]))
			}
			got := fmt.Sprintln(c.Tasks, c.P2PSends, c.P2PBytes, c.RMAOps, c.RMABytes, strings.Join(collectives, ","))
			if want := fmt.Sprintln(f[1], f[3], f[4], f[5], f[6], f[8]); got != want || len(c.Skipped) > 0 {
				t.Errorf("got %swant %sskipped %v", got, want, c.Skipped)
			}
			ideal, r := s.json("vef-analyze check a.vef --json"), s.json("vef-replay a.vef --json")
			if r.Status != "complete" || r.Bytes < c.P2PBytes || r.Bytes != ideal.Bytes || r.Makespan <= ideal.Makespan {
				t.Errorf("replayed %+v\nideally %+v", r, ideal)
			}
		})
	}
	if traces < 13 {
		t.Errorf("found only %d traces", traces)
	}
}

func TestReferenceVEFTraces(t *testing.T) {
	paths := must(filepath.Glob(referenceData(t) + "/public/vef/*.vef"))
	if len(paths) < 6 {
		t.Errorf("found only %v", paths)
	}
	const replay = `vef-replay "$1" --json --set packet.mtu=1MiB --set switch.buffer=1GiB`
	for _, path := range paths {
		s := newShell(t)
		ideal, usual := s.json(`vef-analyze check "$1" --json`, path), s.json(replay, path)
		fast := s.json(replay+" --set link.rate=1000000Tbps --set link.delay=1ns --set switch.latency=0", path)
		if usual.Status != "complete" || usual.Bytes != ideal.Bytes || usual.Makespan < fast.Makespan ||
			fast.Status != "complete" || math.Abs(float64(fast.Makespan)/float64(ideal.Makespan)-1) > 0.01 {
			t.Errorf("%s:\nideal %+v\nfast  %+v\nusual %+v", path, ideal, fast, usual)
		}
	}
}
