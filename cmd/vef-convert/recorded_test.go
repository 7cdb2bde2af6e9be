//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// The times, in nanoseconds, and the nodes were worked out from what otf2-print and dumpi2ascii print: the longest time
// from the end of MPI_Init to the start of MPI_Finalize, and the mean time in the MPI calls between. For UPC it is the longest
// time from the last line of the runtime's start-up to the first of its final barrier. The Blue Gene's ranks have one host name
// and two coordinates. 0 stands for a time that was not worked out, or for nodes that the trace does not have.
func TestTheRecordedRunsOfReferenceTraces(t *testing.T) {
	for path, want := range map[string]struct {
		duration, inside float64
		nodes            int
	}{
		"public/dumpi/sst-testtrace-4":            {2269000, 1472250, 1},
		"public/dumpi/sst-testbgp-7":              {0, 0, 2},
		"recorded/dumpi/nas-is-8":                 {200680829, 172578734, 1},
		"recorded/dumpi-ascii/sst-testmpi-4":      {140459823, 135094162, 0},
		"public/otf2/scorep-pingpong-2":           {5885851, 3207599, 1},
		"public/otf2/scorep-sstmacro-10":          {96849502, 60972987, 10},
		"public/otf2/scorep-stencil4d-32":         {0, 3351288, 2},
		"recorded/otf2/scorep5-lulesh-8":          {117402361, 106446329, 1},
		"recorded/otf2/eztrace-lulesh-8":          {793394146, 676653660, 0},
		"recorded/gasnet-trace/upcex-heat-4":      {235082000, 0, 1},
		"recorded/gasnet-trace/upc132-fetchadd-4": {136287000, 0, 1},
	} {
		t.Run(path, func(t *testing.T) {
			s := clitest.New(t)
			var got struct {
				Duration float64 `json:"recorded_ps"`
				Inside   float64 `json:"recorded_mpi_ps"`
				Nodes    int     `json:"recorded_nodes"`
			}
			clitest.Must(0, json.Unmarshal([]byte(s.OK(`vef-convert "$1" -o ./a.vef --json`, clitest.ReferenceData(t)+"/"+path)), &got))
			near := func(ps, ns float64) bool { return ns == 0 || math.Abs(ps/1000-ns) < 10 } // each event is rounded to 1 ns
			if !near(got.Duration, want.duration) || !near(got.Inside, want.inside) || got.Nodes != want.nodes {
				t.Errorf("got %+v, want %+v", got, want)
			}
			trace := clitest.Must(vef.LoadFile(t.Context(), s.Dir+"/a.vef"))
			defer trace.Close()
			for rank, task := range clitest.Must(replay.Ideal(t.Context(), trace, replay.Options{})).Tasks {
				if time := trace.Recording().Times[rank]; time.DurationPS-time.InsidePS != int64(task.Compute) {
					t.Errorf("rank %d computes for %d ps, but its recording is %+v", rank, task.Compute, time)
				}
			}
		})
	}
}

// EZTrace logs neither MPI_Init nor MPI_Finalize, so its run lasts as long as the longest of otf2-print's locations.
func TestEZTracesRecordedTimeSpansAllItsEvents(t *testing.T) {
	checked := 0
	for _, f := range table(t, "expected-mpi.tsv") {
		if strings.Contains(f[0], "eztrace") {
			want := fmt.Sprintf(`"recorded_ps": %d,`, 1000*clitest.Must(strconv.ParseInt(f[7], 10, 64)))
			if got := clitest.New(t).OK(`vef-convert "$1" -o ./a.vef --json`, clitest.ReferenceData(t)+"/"+f[0]); !strings.Contains(got, want) {
				t.Errorf("%s: want %s in %s", f[0], want, got)
			}
			checked++
		}
	}
	if checked < 3 {
		t.Errorf("found only %d archives", checked)
	}
}
