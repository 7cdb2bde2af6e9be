//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

// A survey has the fields of vef-fabric's JSON that the tests look at.
type survey struct {
	Hosts, Switches, Links, Diameter int
	OK                               bool
	Unreachable, Looping             struct{ Routes float64 }
	Cycle                            []struct{ Lane int }
	PathLengths                      map[int]float64 `json:"path_lengths"`
	Settings                         struct{ Topology struct{ Groups int } }
}

func runSurvey(s clitest.Shell, status int, script string) (r survey) {
	s.Helper()
	stdout, stderr, got := s.Run(script + " --json")
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || got != status {
		s.Fatalf("%s: status %d, %v\n%s", script, got, err, stderr)
	}
	return r
}

// The counts are those of a full dragonfly of 9 groups: 72 links of hosts, 6 in each group and 36 between them.
func TestShownFabricLoadsAgain(t *testing.T) {
	s := clitest.New(t)
	s.OK(`vef-fabric show --set topology.kind=dragonfly --hosts 70 >./fabric.toml; vef-fabric export edges --config ./fabric.toml -o ./fabric.edges`)
	for _, source := range []string{"--config ./fabric.toml", "--fabric ./fabric.toml", "--set topology.path=./fabric.edges"} {
		r := runSurvey(s, 0, "vef-fabric show "+source)
		if r.Hosts != 72 || r.Switches != 36 || r.Links != 72+9*6+36 || r.Diameter != 3 || r.Settings.Topology.Groups != 9 && !strings.Contains(source, "edges") {
			t.Errorf("%s: %+v", source, r)
		}
	}
	if _, warnings, status := s.Run(`vef-replay "$LULESH" --config ./fabric.toml --set routing.algorithm=par --set queues.scheme=h2lq`); status != 0 || warnings != "" {
		t.Errorf("the lanes should follow the routing: status %d\n%s", status, warnings)
	}
}

func TestFabricThatDeadlocks(t *testing.T) {
	s := clitest.New(t)
	const ring = " --set topology.kind=torus --set topology.dimensions=7"
	flows := "time,src,dst,bytes\n"
	for src := range 7 {
		flows += fmt.Sprintf("0,%d,%d,10000000\n", src, (src+3)%7)
	}
	s.Write("ring.csv", flows)
	s.OK(`vef-convert ./ring.csv -o ./ring.vef; vef-replay ./ring.vef` + ring + `; vef-fabric check` + ring)
	if r := runSurvey(s, 1, "vef-fabric check --set routing.layers=1"+ring); r.OK || len(r.Cycle) != 7 {
		t.Errorf("%+v", r)
	}
	stdout, stderr, status := s.Run("vef-replay ./ring.vef -o ./run --set routing.layers=1" + ring)
	if status != 1 || !strings.Contains(stdout, "deadlock") || strings.Count(stderr, "), lane 0\n") != 7 ||
		!strings.Contains(stderr, "(switch6:1 to switch0:2)") || !strings.Contains(stderr, "set routing.layers=2") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
	if summary := s.OK("vef-analyze summary ./run"); !strings.Contains(summary, "(switch6:1 to switch0:2)") {
		t.Error(summary)
	}
}

// In a line of three switches, the middle one sends what is for host 2 back to the first.
func TestTablesThatLoop(t *testing.T) {
	s := clitest.New(t)
	const line = " --set topology.kind=mesh --set topology.dimensions=3"
	tables := strings.SplitAfter(s.OK("vef-fabric export lfts"+line), "dumped\n")
	tables[1] = regexp.MustCompile(`(?m)^(0x\w+) 002( .*host2)`).ReplaceAllString(tables[1], "$1 003$2")
	s.Write("lfts", strings.Join(tables, ""))
	const looping = line + " --set topology.routes=./lfts"
	if r := runSurvey(s, 1, "vef-fabric check"+looping); r.Looping.Routes != 2 || r.Unreachable.Routes != 0 || r.PathLengths[2]+r.PathLengths[3] != 4 {
		t.Errorf("%+v", r)
	}
	for script, want := range map[string]string{
		"vef-fabric route 0 2":                    "1 vef-fabric: the route does not arrive, since it loops at switch",
		`vef-replay "$LULESH" --set host.slots=3`: "2 vef-replay: .*the fabric has no route from host0 to host2, since the tables in lfts lead it in a loop",
	} {
		if _, stderr, status := s.Run(script + looping); !regexp.MustCompile("^" + want).MatchString(fmt.Sprint(status, " ", stderr)) {
			t.Errorf("%s: status %d\n%s", script, status, stderr)
		}
	}
}

// Each of four hosts in a ring reaches its two neighbours, and not the one opposite.
func TestRingOfHosts(t *testing.T) {
	s := clitest.New(t)
	s.Write("ring", "hosts a b c d\na b\nb c\nc d\nd a\n")
	const ring = " --set topology.path=./ring"
	if r := runSurvey(s, 1, "vef-fabric check"+ring); r.Unreachable.Routes != 4 || r.PathLengths[0] != 8 {
		t.Errorf("%+v", r)
	}
	for script, want := range map[string]string{
		"vef-fabric check":       "and hosts do not forward",
		"vef-fabric route a c":   "no route from a to c, since every path between them leads through another host",
		"vef-fabric export lfts": "the fabric has no switches",
	} {
		if _, stderr, status := s.Run(script + ring); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d\n%s", script, status, stderr)
		}
	}
}

// Both tasks fit on the first plane. A packet of 4,096 + 26 bytes takes 80 ps a byte, two links and a switch 100 ns each.
func TestAJobOnOneOfTwoPlanes(t *testing.T) {
	planes, err := os.ReadFile("testdata/topologies/planes.net")
	if err != nil {
		t.Fatal(err)
	}
	s := clitest.New(t)
	s.Write("planes.net", string(planes))
	s.Write("flows.csv", "time (us),src,dst,bytes\n0,0,1,4096\n0,1,0,4096\n")
	s.OK("vef-convert ./flows.csv -o ./flows.vef")
	got := s.OK("vef-replay ./flows.vef --json --set topology.path=./planes.net")
	if want := fmt.Sprint(`"makespan_ps": ?`, 4122*80+300_000, `\b`); !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("want %s, got %s", want, got)
	}
}
