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
	Hops          []struct{ Lane int }
	PathLengths   map[int]float64         `json:"path_lengths"`
	RoutesPerLink []struct{ Max float64 } `json:"routes_per_link"`
}

func (s shell) survey(script string) (r survey) {
	s.Helper()
	stdout, stderr, got := s.run(script + " --json")
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || got != 0 {
		s.Fatalf("%s: status %d, %v\n%s", script, got, err, stderr)
	}
	return r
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
	text := s.ok(`vef-fabric --help; for c in presets show hosts check route export draw; do vef-fabric $c --help; done
		cd "$ROOT/docs"; cat fabrics.md topology-files.md routing.md queuing.md qos.md throttling.md energy.md
		grep -v app.vef placement.md`)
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

// The figures are from walking the cluster's tables over all pairs of its adapters.
func TestReplayOnAvakasWithItsOwnTables(t *testing.T) {
	dir := filepath.Join(root, "../shared/data/public/infiniband/real-avakas")
	if _, err := os.Stat(dir); err != nil {
		missing(t, "the dumps of Avakas", err)
	}
	s := newShell(t)
	s.ok(`ln -s "$1" avakas`, dir)
	const avakas = " --set topology.path=avakas/ibnetdiscover-p-subnet0.txt --set topology.routes=avakas/ibroute-subnet0"
	if r := s.survey("vef-fabric check" + avakas); fmt.Sprint(r.PathLengths, r.RoutesPerLink) != "map[1:4660 3:74020] [{332}]" {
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
	if r := s.survey("vef-fabric check" + dumped); fmt.Sprint(r.PathLengths, r.RoutesPerLink) != "map[1:16 3:32 5:192] [{14} {12}]" {
		t.Errorf("%+v", r)
	}
	// OpenSM maps the service levels to the lanes in order.
	const lanes = dumped + " --set topology.sl2vl=opensm-sl2vl.dump --set queues.scheme=flow2sl"
	if r := s.survey("vef-fabric route 5 14" + lanes); fmt.Sprint(r.Hops) != "[{2} {2} {2} {2} {2} {2}]" {
		t.Errorf("%+v", r)
	}
	if r := s.json(`vef-replay "$LULESH" --json --set job.0.placement=random` + lanes); r.Status != "complete" || r.Messages != 1383 {
		t.Errorf("%+v", r)
	}
	// It also takes our tables, and then dumps the same routes.
	s.ok(`vef-fabric export lfts -o ours` + tree + `; sh "$ROOT/samples/opensm.sh" fabric.net -R file -U "$PWD/ours" | grep "file tables"
		vef-fabric export lfts -o theirs` + dumped + `; cmp ours theirs`)
}
