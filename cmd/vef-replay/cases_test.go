//go:build unix

package main

import (
	"math"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

const cases = clitest.Root + "/cmd/vef-replay/testdata/cases/"

// Each time is that of a lone message by docs/model.md: its bytes and 26 for each packet of 4,096 at the slowest link,
// the links' delays, and 100 ns in each switch.
func TestFlowListsRunOnTheirTopologies(t *testing.T) {
	for _, c := range []struct {
		flows, topology string
		want, within    int64
	}{
		{"ns3-node-ids-shifted/flows.txt", "ns3-node-ids-shifted/topo.txt", (1000000+245*26)*800 + 2100000, 0},
		{"ns3-node-ids-refused/flows.txt", "ns3-node-ids-refused/topo.txt", (4096+26)*80 + 2100000, 0},
		// Of two paths of equal length it takes the one of 2,400 Gb/s. Each packet's time is rounded to a picosecond.
		{"multihomed-slow-port/flows.csv", "multihomed-slow-port/net.edges", (10000000+2442*26)*10/3 + 150000, 2442},
		{"ib-separate-planes/flows.csv", "ib-separate-planes/fabric.net", (4096+26)*80 + 300000, 0},
	} {
		for _, plain := range []string{"", "--plain"} {
			s := clitest.New(t)
			got := s.JSON(`vef-convert "$1" `+plain+` -o - | vef-replay - --json --set "topology.path=$2"`, cases+c.flows, cases+c.topology)
			if got.Status != "complete" || max(got.Makespan-c.want, c.want-got.Makespan) > c.within {
				t.Errorf("%s %s: got %+v, want %d", c.flows, plain, got, c.want)
			}
		}
	}
}

// Only the link of the host slow has 10 Gb/s. The names' order is not the hosts', and a rerun looks them up again.
func TestATableOfFlowsRunsOnTheHostsThatItNames(t *testing.T) {
	s := clitest.New(t)
	s.Write("flows.csv", "time (us),src,dst,bytes\n0,a,slow,4096\n")
	s.Write("net.edges", "slow s 10Gbps\nb s\nc s\na s\n")
	s.Write("other.edges", "b s\nc s\na s\nslow s 1Gbps\n")
	s.OK(`vef-convert ./flows.csv -o ./a.vef; vef-replay ./a.vef -o ./built-in`)
	for topology, psPerByte := range map[string]int64{"net.edges": 800, "other.edges": 8000} {
		got := s.JSON(`vef-replay ./a.vef --json --set "topology.path=$1" -o ./run --force`, s.Dir+"/"+topology)
		if want := (4096+26)*psPerByte + 300000; got.Makespan != want {
			t.Errorf("%s: the makespan is %d, want %d", topology, got.Makespan, want)
		}
		if again := s.JSON(`vef-replay --config ./run/config.toml --json`); again.Makespan != got.Makespan {
			t.Errorf("%s: the rerun takes %d, and the run %d", topology, again.Makespan, got.Makespan)
		}
	}
}

// The application first sends at 1 ms. A short background must last that long, and a long one must not outlast it.
func TestBackgroundLoadLastsAsLongAsTheApplication(t *testing.T) {
	s := clitest.New(t)
	alone := s.JSON(`vef-replay "$1" --json`, cases+"background-length/app.vef")
	for _, duration := range []string{"200us", "20ms"} {
		got := s.JSON(`vef-gen flows --hosts 2 --sizes 64KiB --load 0.8 --duration $2 -o ./load.vef >./report
			vef-replay "$1" ./load.vef --set host.slots=2 --set job.0.placement=spread --set job.1.role=background --json -o ./run --force`,
			cases+"background-length/app.vef", duration)
		run := clitest.Must(analysis.Open(s.Dir + "/run"))
		stats := clitest.Must(run.Statistics(t.Context(), 0))
		if got.Status != "complete" || got.Makespan != int64(*stats.Jobs[0].Finish) || got.Makespan < alone.Makespan+80e6 {
			t.Errorf("%s: got %+v, and alone %+v", duration, got, alone)
		}
		// 61 messages are expected in 200 us, so chance gives their number a deviation of 13%.
		if load := stats.ByJob[1].Throughput / 200e9; math.Abs(load/0.8-1) > 0.13 {
			t.Errorf("%s: the background's load is %v", duration, load)
		}
		if path := clitest.Must(run.Explain(t.Context(), 0, 1)).CriticalPath; path.Job != 0 || int64(path.Length) != got.Makespan {
			t.Errorf("%s: the critical path is %+v", duration, path)
		}
	}
}
