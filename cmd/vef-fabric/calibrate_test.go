//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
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
	s := clitest.New(t)
	s.Write("slurm-42.out", jobLog())
	out := s.OK("vef-fabric calibrate ./slurm-42.out --fabric roce -o ./cluster.toml")
	if s.OK("cat ./cluster.png") == "" {
		t.Error("the plot is empty")
	}
	for _, want := range []string{"osu_latency on 2x1", "costs.latency", "would help most is osu_allreduce", "cluster.png"} {
		if !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
			t.Errorf("the report lacks %q:\n%s", want, out)
		}
	}

	s.Write("round-trip.vef", "VEF3 2 3 1 0 0 0 1000\nC0 0 1\n0 0 1 8 0 0 -1\n1 1 0 8 2 0 0\n2 0 0 0 2 0 1\n")
	if got := s.JSON("vef-replay ./round-trip.vef --fabric ./cluster.toml --json").Makespan; got < 3_880_000 || got > 4_120_000 {
		t.Errorf("a round trip takes %d ps, and was measured at 4 µs", got)
	}
	for _, spared := range []string{"host.costs=none", "job.0.library=none"} {
		replay := "vef-replay ./round-trip.vef --json --set " + spared
		if got, want := s.JSON(replay+" --fabric ./cluster.toml").Makespan, s.JSON(replay+" --fabric roce").Makespan; got != want {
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
	out = s.OK("vef-fabric calibrate --check ./slurm-42.out@2x1 --fabric ./cluster.toml --plot ./check.svg --json")
	if s.OK("cat ./check.svg") == "" {
		t.Error("the plot of the check is empty")
	}
	clitest.Must(0, json.Unmarshal([]byte(out), &checked))
	if c := checked.Comparisons; len(checked.Costs) > 0 || len(c) != 1 || c[0].Fitted || c[0].Median > 0.03 {
		t.Errorf("%+v", checked)
	}
}
