//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A survey has the fields of vef-fabric's JSON that the tests look at.
type survey struct {
	Hosts, Switches, Links, Diameter int
	OK                               bool
	Unreachable, Looping             struct{ Routes float64 }
	Cycle, Hops                      []struct{ Lane int }
	PathLengths                      map[int]float64         `json:"path_lengths"`
	RoutesPerLink                    []struct{ Max float64 } `json:"routes_per_link"`
	Settings                         struct{ Topology struct{ Groups int } }
}

func (s shell) survey(status int, script string) (r survey) {
	s.Helper()
	stdout, stderr, got := s.run(script + " --json")
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || got != status {
		s.Fatalf("%s: status %d, %v\n%s", script, got, err, stderr)
	}
	return r
}

// The counts are those of a full dragonfly of 9 groups: 72 links of hosts, 6 in each group and 36 between them.
func TestShownFabricLoadsAgain(t *testing.T) {
	s := newShell(t)
	s.ok(`vef-fabric show --set topology.kind=dragonfly --hosts 70 >fabric.toml; vef-fabric export edges --config fabric.toml -o fabric.edges`)
	for _, source := range []string{"--config fabric.toml", "--fabric fabric.toml", "--set topology.path=fabric.edges"} {
		r := s.survey(0, "vef-fabric show "+source)
		if r.Hosts != 72 || r.Switches != 36 || r.Links != 72+9*6+36 || r.Diameter != 3 || r.Settings.Topology.Groups != 9 && !strings.Contains(source, "edges") {
			t.Errorf("%s: %+v", source, r)
		}
	}
	if _, warnings, status := s.run(`vef-replay "$LULESH" --config fabric.toml --set routing.algorithm=par --set queues.scheme=h2lq`); status != 0 || warnings != "" {
		t.Errorf("the lanes should follow the routing: status %d\n%s", status, warnings)
	}
}

func TestFabricExamplesRun(t *testing.T) {
	s := newShell(t)
	s.ok(`cp -R "$ROOT/samples" .; vef-replay "$LULESH" -o run
		vef-fabric export ibsim --set topology.radix=4 | sed 's/host1"/node001 HCA-1"/; s/host9"/node117 HCA-1"/' >ibnetdiscover.txt
		vef-fabric export lfts --set topology.path=ibnetdiscover.txt -o opensm-lfts.dump`)
	latencies := "# OSU MPI Latency Test v5.6.2\n# Size          Latency (us)\n"
	for bytes := 1; bytes <= 1<<20; bytes *= 4 {
		latencies += fmt.Sprintf("%d %.2f\n", bytes, 1.5+float64(bytes)/20_000) // a made-up 1.5 us and 20 GB/s
	}
	s.write("osu_latency.txt", latencies)
	text := s.ok(`vef-fabric --help; for c in presets show check route export draw; do vef-fabric $c --help; done
		cd "$ROOT/docs"; cat fabrics.md routing.md queuing.md qos.md throttling.md energy.md`)
	examples := regexp.MustCompile(`(?m)^ *(vef-\w+ [a-z"].*)$`).FindAllStringSubmatch(text, -1)
	for _, example := range examples {
		if line := example[1]; !strings.Contains(line, "[options]") && !strings.Contains(line, " - ") {
			if _, stderr, status := s.run(line); status != 0 && (status != 1 || !strings.Contains(line, "routing.layers=1")) {
				t.Errorf("%s: status %d\n%s", line, status, stderr)
			}
		}
	}
	if len(examples) < 20 {
		t.Errorf("found only %d examples", len(examples))
	}
}

func TestFabricThatDeadlocks(t *testing.T) {
	s := newShell(t)
	const ring = " --set topology.kind=torus --set topology.dimensions=7"
	flows := "time,src,dst,bytes\n"
	for src := range 7 {
		flows += fmt.Sprintf("0,%d,%d,10000000\n", src, (src+3)%7)
	}
	s.write("ring.csv", flows)
	s.ok(`vef-convert ring.csv -o ring.vef; vef-replay ring.vef` + ring + `; vef-fabric check` + ring)
	if r := s.survey(1, "vef-fabric check --set routing.layers=1"+ring); r.OK || len(r.Cycle) != 7 {
		t.Errorf("%+v", r)
	}
	stdout, stderr, status := s.run("vef-replay ring.vef -o run --set routing.layers=1" + ring)
	if status != 1 || !strings.Contains(stdout, "deadlock") || strings.Count(stderr, "), lane 0\n") != 7 ||
		!strings.Contains(stderr, "(switch6:1 to switch0:2)") || !strings.Contains(stderr, "set routing.layers=2") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
	if summary := s.ok("vef-analyze summary run"); !strings.Contains(summary, "(switch6:1 to switch0:2)") {
		t.Error(summary)
	}
}

// In a line of three switches, the middle one sends what is for host 2 back to the first.
func TestTablesThatLoop(t *testing.T) {
	s := newShell(t)
	const line = " --set topology.kind=mesh --set topology.dimensions=3"
	tables := strings.SplitAfter(s.ok("vef-fabric export lfts"+line), "dumped\n")
	tables[1] = regexp.MustCompile(`(?m)^(0x\w+) 002( .*host2)`).ReplaceAllString(tables[1], "$1 003$2")
	s.write("lfts", strings.Join(tables, ""))
	const looping = line + " --set topology.routes=lfts"
	if r := s.survey(1, "vef-fabric check"+looping); r.Looping.Routes != 2 || r.Unreachable.Routes != 0 || r.PathLengths[2]+r.PathLengths[3] != 4 {
		t.Errorf("%+v", r)
	}
	for script, want := range map[string]string{
		"vef-fabric route 0 2":                    "1 vef-fabric: the route does not arrive, since it loops at switch",
		`vef-replay "$LULESH" --set host.slots=3`: "2 vef-replay: the fabric has no route from host0 to host2",
	} {
		if _, stderr, status := s.run(script + looping); !strings.HasPrefix(fmt.Sprint(status, " ", stderr), want) {
			t.Errorf("%s: status %d\n%s", script, status, stderr)
		}
	}
}

func TestFabricMistakes(t *testing.T) {
	s := newShell(t)
	s.ok(`cp "$ROOT/samples/fabrics/irregular.edges" a.edges`)
	for args, want := range map[string]string{
		"":                      "name a command",
		"show a.edges":          "--set topology.path=FILE",
		"show --fabric a.edges": "set topology.path=a.edges instead",
		"route 0":               "name two hosts",
		"route 0 16":            `no host "16": give a number from 0 to 15`,
		"route 3 host3":         "both ends are host3",
		"export svg":            "ibsim",
		"export dot --json":     "name a file with -o",
		"export dot -o no/such": "there is no folder no",
		"draw -o a.pdf":         ".svg or .png",
		"show --hosts 0":        "--hosts is",
		"show --hosts 10 --set topology.path=a.edges":          "own sizes give 9",
		"export edges --set topology.path=a.edges -o a.edges":  "one of the input's files",
		"export sl2vl --set routing.algorithm=ecmp -o refused": "has several",
		"draw --hosts 100000 -o refused.png":                   "1500",
	} {
		if _, stderr, status := s.run("vef-fabric " + args); status != 2 || !strings.Contains(strings.ReplaceAll(stderr, "1,500", "1500"), want) {
			t.Errorf("%s: status %d\n%s", args, status, stderr)
		}
	}
	if left := s.ok("ls -A"); left != "a.edges\n" {
		t.Errorf("the folder holds\n%s", left)
	}
}

// The figures are from walking the cluster's tables over all pairs of its adapters.
func TestReplayOnAvakasWithItsOwnTables(t *testing.T) {
	dir := filepath.Join(root, "../shared/data/public/infiniband/real-avakas")
	if _, err := os.Stat(dir); err != nil {
		missing(t, "the dumps of Avakas", err)
	}
	s := newShell(t)
	s.ok(`ln -s "$1" avakas`, dir)
	const avakas = " --set topology.path=avakas/ibnetdiscover-p-subnet0.txt --set topology.routes=avakas/ibroute-subnet0"
	if r := s.survey(0, "vef-fabric check"+avakas); fmt.Sprint(r.PathLengths, r.RoutesPerLink) != "map[1:4660 3:74020] [{332}]" {
		t.Errorf("%+v", r)
	}
	first := s.json(`vef-replay "$LULESH" --json -o run --set job.0.placement=random` + avakas)
	if again := s.json(`mkdir else; cd else; vef-replay --config ../run/config.toml --json`); first.Messages != 1383 || first.Makespan != again.Makespan {
		t.Errorf("%+v, and again %+v", first, again)
	}
	manifest, sum := s.ok("cat run/run.json"), sha256.Sum256(must(os.ReadFile(dir+"/ibnetdiscover-p-subnet0.txt")))
	if strings.Count(manifest, `"sha256"`) != 1+1+25 || !strings.Contains(manifest, hex.EncodeToString(sum[:])) {
		t.Errorf("run.json should have the hashes of the trace, the topology and 25 tables:\n%s", manifest)
	}
}

// In a fat tree of 4-port switches, OpenSM's ftree puts 14 routes on the busiest link, as D-mod-K does.
func TestOpenSMRoutesWhatWeExport(t *testing.T) {
	for _, tool := range []string{"ibsim-run", "/usr/sbin/opensm"} {
		if _, err := exec.LookPath(tool); err != nil {
			missing(t, "Debian's ibsim-utils and opensm", err)
		}
	}
	s := newShell(t)
	const tree, dumped = " --set topology.radix=4", " --set topology.path=fabric.net --set topology.routes=opensm-lfts.dump"
	if log := s.ok(`vef-fabric export ibsim -o fabric.net` + tree + `; sh "$ROOT/samples/opensm.sh" fabric.net -R ftree`); !strings.Contains(log, "ftree tables") {
		t.Error(log)
	}
	if r := s.survey(0, "vef-fabric check"+dumped); fmt.Sprint(r.PathLengths, r.RoutesPerLink) != "map[1:16 3:32 5:192] [{14} {12}]" {
		t.Errorf("%+v", r)
	}
	// OpenSM maps the service levels to the lanes in order.
	const lanes = dumped + " --set topology.sl2vl=opensm-sl2vl.dump --set queues.scheme=flow2sl"
	if r := s.survey(0, "vef-fabric route 5 14"+lanes); fmt.Sprint(r.Hops) != "[{2} {2} {2} {2} {2} {2}]" {
		t.Errorf("%+v", r)
	}
	if r := s.json(`vef-replay "$LULESH" --json --set job.0.placement=random` + lanes); r.Status != "complete" || r.Messages != 1383 {
		t.Errorf("%+v", r)
	}
	// It also takes our tables, and then dumps the same routes.
	s.ok(`vef-fabric export lfts -o ours` + tree + `; sh "$ROOT/samples/opensm.sh" fabric.net -R file -U "$PWD/ours" | grep "file tables"
		vef-fabric export lfts -o theirs` + dumped + `; cmp ours theirs`)
}
