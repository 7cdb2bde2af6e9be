//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

const topologyFile = " --set topology.path=$ROOT/cmd/vef-fabric/testdata/topologies/"

// The hosts, switches and links were counted in the files' text. The exports must have as many.
func TestTopologyFiles(t *testing.T) {
	s := clitest.New(t)
	for name, want := range map[string]string{
		"header.edges.csv":          "2 1 2",
		"ib-ends-disagree.txt":      "2 1 2",
		"iblinkinfo.txt":            "2 1 2",
		"net.dot":                   "2 2 3",
		"net.graphml":               "2 1 2",
		"networkx.edges":            "4 2 5",
		"ns3-header-simai.txt":      "4 3 6", // without the two NVSwitches and their links
		"ns3-header-tors.txt":       "4 3 6",
		"ns3-no-switches.txt":       "3 0 3",
		"ns3-rate-without-unit.txt": "2 1 2",
		"planes.net":                "4 2 4",
		"topology.conf":             "8 3 10",
	} {
		file := topologyFile + name
		for _, script := range []string{
			"vef-fabric show" + file,
			"vef-fabric export dot" + file + " >./out; vef-fabric show --set topology.path=./out",
			"vef-fabric export edges" + file + " >./out; vef-fabric show --set topology.path=./out",
		} {
			if r := runSurvey(s, 0, script); fmt.Sprint(r.Hosts, r.Switches, r.Links) != want {
				t.Errorf("%s: got %+v, want %s", script, r, want)
			}
		}
	}
}

func TestWhatIsSaidOfTopologyFiles(t *testing.T) {
	s := clitest.New(t)
	for script, want := range map[string]string{
		"show" + topologyFile + "net.anynet":                  "2 this seems to be an anynet file of BookSim",
		"show" + topologyFile + "net.topology":                "2 this seems to be a .topology file of NetBench",
		"show" + topologyFile + "net.ibnl":                    "2 this seems to be an .ibnl",
		"show" + topologyFile + "ib-ends-disagree.txt":        "0 the lower rate is taken",
		"show" + topologyFile + "ns3-rate-without-unit.txt":   "0 2 of 25Gbps",
		"export ibsim" + topologyFile + "ns3-no-switches.txt": "2 each port is a host of its own",
	} {
		stdout, stderr, status := s.Run("vef-fabric " + script)
		if fmt.Sprint(status) != want[:1] || !strings.Contains(stdout+stderr, want[2:]) {
			t.Errorf("%s: status %d\n%s%s\nwant %s", script, status, stdout, stderr, want)
		}
	}
}

// Each message is alone on its path: 4,096 + 26 bytes at 100 Gb/s, two links of 100 ns, and a switch of 100 ns.
func TestJobRunsOnOnePlane(t *testing.T) {
	s := clitest.New(t)
	s.Write("flows.csv", "time (us),src,dst,bytes\n0,0,1,4096\n0,1,0,4096\n")
	s.OK("vef-convert ./flows.csv -o ./flows.vef")
	got := s.JSON("vef-replay ./flows.vef --json" + topologyFile + "planes.net").Makespan
	if got != (4096+26)*80+300_000 {
		t.Errorf("the makespan is %d ps", got)
	}
}

func TestGraphOfSwitchesGetsHosts(t *testing.T) {
	s := clitest.New(t)
	s.Write("ring", "0 1 {}\n1 2 {}\n2 3 {}\n3 0 {}\n")
	s.OK("vef-fabric show --set topology.path=./ring --set topology.hosts_per_switch=3 >./ring.toml")
	if r := runSurvey(s, 0, "vef-fabric show --config ./ring.toml"); r.Hosts != 12 || r.Switches != 4 || r.Links != 16 {
		t.Errorf("%+v", r)
	}
}

func TestSideOfOneIsNoDimension(t *testing.T) {
	s := clitest.New(t)
	if r := runSurvey(s, 0, "vef-fabric show --set topology.kind=torus --set topology.dimensions=4x4x1"); r.Hosts != 16 ||
		r.Switches != 16 || r.Links != 16+32 {
		t.Errorf("%+v", r)
	}
	for _, kind := range []string{"torus", "mesh", "hyperx", "kns"} {
		grid := " --set topology.kind=" + kind + " --set topology.dimensions="
		got := s.OK("vef-fabric export edges" + grid + "1x4x1x3 --set link.rates=1Gbps,2Gbps,3Gbps,4Gbps,5Gbps")
		if want := s.OK("vef-fabric export edges" + grid + "4x3 --set link.rates=1Gbps,3Gbps,5Gbps"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", kind, got, want)
		}
		r := runSurvey(s, 0, "vef-fabric check"+grid+"1x1 --set topology.hosts_per_switch=3")
		if !r.OK || fmt.Sprint(r.PathLengths) != "map[1:6]" {
			t.Errorf("%s of one switch: %+v", kind, r)
		}
	}
}
