//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// jobLog has a ping-pong that takes 2 µs and 0.1 ns a byte, among the lines of a batch job.
func jobLog() string {
	log := "Loading openmpi/4.1.5\n\n# OSU MPI Latency Test v7.1\n# Size          Latency (us)\n# Datatype: MPI_CHAR.\n"
	for size := 1; size <= 4<<20; size *= 2 {
		log += fmt.Sprintf("%-10d %15.2f\n", size, 2+float64(size)/10_000)
		if size == 64 {
			log += "[1700000000.1] [n01:42] UCX WARN network device is slow\n"
		}
	}
	return log + "Job 42 finished\n"
}

func TestCalibratedFabricReplaysWhatWasMeasured(t *testing.T) {
	s := newShell(t)
	s.write("slurm-42.out", jobLog())
	out := s.ok("vef-fabric calibrate slurm-42.out --fabric roce -o cluster.toml && test -s cluster.png")
	for _, want := range []string{"osu_latency on 2x1", "costs.latency", "would help most is osu_allreduce", "cluster.png"} {
		if !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
			t.Errorf("the report lacks %q:\n%s", want, out)
		}
	}

	s.write("round-trip.vef", "VEF3 2 3 1 0 0 0 1000\nC0 0 1\n0 0 1 8 0 0 -1\n1 1 0 8 2 0 0\n2 0 0 0 2 0 1\n")
	if got := s.json("vef-replay round-trip.vef --fabric cluster.toml --json").Makespan; got < 3_800_000 || got > 4_200_000 {
		t.Errorf("a round trip takes %d ps, and was measured at 4 µs", got)
	}
	for _, spared := range []string{"host.costs=none", "job.0.library=none"} {
		replay := "vef-replay round-trip.vef --json --set " + spared
		if got, want := s.json(replay+" --fabric cluster.toml").Makespan, s.json(replay+" --fabric roce").Makespan; got != want {
			t.Errorf("with %s it takes %d ps, and %d on the preset", spared, got, want)
		}
	}

	var checked struct {
		Costs       []any
		Comparisons []struct {
			Fitted bool
			Median float64 `json:"median_error"`
		}
	}
	out = s.ok("vef-fabric calibrate --check slurm-42.out@2x1 --fabric cluster.toml --plot check.svg --json && test -s check.svg")
	must(0, json.Unmarshal([]byte(out), &checked))
	if c := checked.Comparisons; len(checked.Costs) > 0 || len(c) != 1 || c[0].Fitted || c[0].Median > 0.05 {
		t.Errorf("%+v", checked)
	}
}

func TestCalibrateRefusesWithTheRemedy(t *testing.T) {
	s := newShell(t)
	s.write("log", jobLog())
	for arguments, want := range map[string]string{
		"":                                       "name a benchmark's output",
		"log":                                    "-o cluster.toml",
		"--check log -o c.toml":                  "nothing is fitted",
		"log -o log":                             "one of the input's files",
		"log -o c.png":                           "ends in .toml",
		"log -o absent/c.toml":                   "no folder absent",
		"log@2 -o c.toml":                        "FILE@NODESxRANKS",
		"$LULESH -o c.toml":                      "lulesh-8.vef",
		"log -o c.toml --set host.costs=none":    "no costs to fit",
		"log -o c.toml --set job.0.library=none": "MPI library",
	} {
		if _, stderr, status := s.run("vef-fabric calibrate " + arguments); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %s", arguments, status, stderr)
		}
	}
	s.ok("test ! -e c.toml")
}
