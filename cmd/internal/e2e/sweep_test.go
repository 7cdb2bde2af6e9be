//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
)

// smallStudy has 12 runs and 24 replays of their jobs alone. A name and a value are shell, if anything reads them so.
const smallStudy = `
alone = true
[[workload]]
kind = "flows"
name = "$(touch name) '; touch name #"
hosts = 16
sizes = "storage"
duration = "200us"
[[workload]]
kind = "pattern"
pattern = "all-to-all"
hosts = 8
[set]
routing.algorithm = "ecmp"
topology.radix = 8
[[variant]]
name = "` + "`touch variant`" + `\n#SBATCH --hold"
[[variant]]
name = "roce"
fabric = "roce"
[vary]
workload.0.load = [0.2, 0.6]
seed = "1-3"
`

type sweepResults struct {
	Runs, Replayed int
	Statuses       map[string]int
	Plots          []struct{ Lines []struct{ Points []any } }
	Pending        []string
	Arrays         []string `json:"array_jobs"`
	Collector      string   `json:"collector_job"`
}

func (s shell) sweep(script string, args ...string) (r sweepResults) {
	s.Helper()
	must(0, json.Unmarshal([]byte(s.ok(script, args...)), &r))
	return r
}

// sweepRows returns those of all of a sweep's own tables, without the timings.
func (s shell) sweepRows(dir string) (all []map[string]any) {
	for _, name := range []string{"runs", "jobs", "classes", "components"} {
		file := must(os.Open(filepath.Join(s.dir, dir, name+".parquet")))
		defer file.Close()
		rows := parquet.NewReader(file)
		for range rows.NumRows() {
			row := map[string]any{}
			must(0, rows.Read(&row))
			delete(row, "wall_s")
			all = append(all, row)
		}
	}
	return all
}

func (s shell) expectSameSweep(got, want string) {
	s.Helper()
	if diff := cmp.Diff(s.sweepRows(want), s.sweepRows(got)); diff != "" {
		s.Errorf("-%s +%s:\n%s", want, got, diff)
	}
	const list = `cd "$1"; find . ! -path './slurm*' | sort`
	if diff := cmp.Diff(s.ok(list, want), s.ok(list, got)); diff != "" {
		s.Errorf("the files of -%s +%s:\n%s", want, got, diff)
	}
}

// The moments are drawn, and any must do. Some kills take the workers too, and some leave them to notice.
func TestAKilledSweepResumes(t *testing.T) {
	s := newShell(t)
	s.write("study.toml", smallStudy)
	start := time.Now()
	if r := s.sweep("vef-sweep run study.toml -o whole --json -j 1"); r.Replayed != 36 || r.Statuses["complete"] != 12 {
		t.Fatalf("got %+v", r)
	}
	span := time.Since(start) / 8
	for round := range 2 {
		dir, kills := fmt.Sprint("killed", round), 0
		for finished := false; !finished; kills++ {
			cmd := s.command(`exec vef-sweep run study.toml -o "$1"`, dir)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			must(0, cmd.Start())
			victim, signal := []int{cmd.Process.Pid, -cmd.Process.Pid}[kills%2], []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGINT}[kills%3]
			timer := time.AfterFunc(rand.N(span+span*time.Duration(kills)/8), func() { _ = syscall.Kill(victim, signal) })
			finished = cmd.Wait() == nil
			timer.Stop()
			if status := cmd.ProcessState.ExitCode(); status > 0 && status != 130 {
				t.Fatalf("after %d kills the status is %d: %s", kills, status, s.ok(`vef-sweep run study.toml -o "$1" 2>&1 || true`, dir))
			}
		}
		t.Logf("%d kills", kills-1)
		s.expectSameSweep(dir, "whole")
	}
}

func TestAKilledWorkerIsRecorded(t *testing.T) {
	s := newShell(t)
	s.write("study.toml", "[workload]\nkind = \"pattern\"\npattern = \"shift\"\nhosts = 2\n[vary]\nworkload.size = [\"10000GB\", \"1kB\"]")
	// The limit on CPU time ends the first, which would take hours: with a speedup no steady state is skipped.
	stdout, stderr, status := s.run(`ulimit -t 2; vef-sweep run study.toml -o out -j 1 --threads 1 --set switch.speedup=2`)
	if status != 1 || !strings.Contains(stdout, "1 complete, 1 failed") || !strings.Contains(stdout, "size-10000gb: its process ended with signal") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
}

// needSlurm does not take the one on the PATH unasked, which may be a real cluster's.
func needSlurm(t *testing.T) {
	conf := os.Getenv("VEFKIT_TEST_SLURM_CONF")
	if conf == "" {
		missing(t, "a Slurm of its own, as .ci/slurm starts it", errors.New("VEFKIT_TEST_SLURM_CONF is not set"))
	}
	t.Setenv("SLURM_CONF", conf)
}

func TestSlurmGivesTheSameRows(t *testing.T) {
	needSlurm(t)
	s := newShell(t)
	s.write("study.toml", smallStudy)
	s.ok("vef-sweep run study.toml -o local")
	const dir, run = "a b %j $(touch folder) 'é", `vef-sweep run study.toml -o "$1" --json --slurm `

	// Held jobs: 36 replays, two in a task, need four arrays of at most five.
	held := s.sweep(run+`--runs-per-task 2 -- --hold --comment 'my $words' -t 7`, dir)
	if len(held.Arrays) != 4 || len(held.Pending) != 36 {
		t.Fatalf("got %+v", held)
	}
	jobs := append(held.Arrays, held.Collector)
	listed := s.ok(`squeue --noheader --array --format '%k %l' --jobs "$1" | uniq -c`, strings.Join(jobs, ","))
	if strings.TrimSpace(listed) != "19 my $words 7:00" {
		t.Errorf("the queue has %s", listed)
	}
	if _, stderr, status := s.run(run, dir); status != 2 || !strings.Contains(stderr, "scancel "+strings.Join(jobs, " ")) {
		t.Errorf("a second submission gives status %d: %s", status, stderr)
	}

	// One array runs and the others are cancelled. The collector must still come, and say what is missing.
	const await = `while [ -n "$(squeue --noheader --jobs "$1")" ]; do sleep 0.2; done`
	s.ok(`scancel "$2" "$3" "$4"; scontrol release "$1" "$5"`, jobs...)
	s.ok(await, strings.Join(jobs, ","))
	var statuses []any
	for _, row := range s.sweepRows(dir)[:12] {
		statuses = append(statuses, row["status"])
	}
	if want := slices.Concat(slices.Repeat([]any{"complete"}, 4), slices.Repeat([]any{"missing"}, 8)); !slices.Equal(statuses, want) {
		t.Errorf("the statuses are %v", statuses)
	}

	rest := s.sweep(run+"--runs-per-task 4 --parallel 2", dir)
	if len(rest.Pending) != 26 || len(rest.Arrays) != 2 {
		t.Errorf("it resumes with %+v", rest)
	}
	s.ok(await, rest.Collector)
	s.expectSameSweep(dir, "local")

	if r := s.sweep(run+"--wait --vary seed=3-4 --set variant=roce", dir); r.Replayed != 6 || r.Statuses["complete"] != 4 {
		t.Errorf("waiting gives %+v", r)
	}
	if _, stderr, status := s.run(run+"--set seed=9 -- --partition=none", dir); status != 1 || !strings.Contains(stderr, "invalid partition") {
		t.Errorf("a wrong option gives status %d: %s", status, stderr)
	}
	if touched := s.ok(`find . -name name -o -name variant -o -name folder`); touched != "" {
		t.Errorf("a shell has read the user's text, and made %s", touched)
	}
}

func TestEverySampleStudyRuns(t *testing.T) {
	const short = " --set workload.duration=30us --set replay.warmup=5us --set replay.until=30us"
	reduced := map[string]string{
		"energy": "", "presets": "", "upc-throttling": "--vary host.throttle.cores=2,none",
		"load":                 "--vary seed=1,2 --vary workload.load=0.2,1" + short,
		"lossless-isolation":   "--set seed=1 --vary workload.victims.load=0.1,0.5" + short,
		"lossy-isolation":      "--set seed=1 --set workload.duration=100us --set workload.incast.size=20kB",
		"isolation-throttling": "--set seed=1 --vary workload.1.hot_spots=1,4" + short,
		"voqsw":                "--set seed=1 --vary queues.count=2,8" + short,
		"queuing-adaptive":     "--set seed=1" + short,
		"routing":              "--set seed=1 --set workload.duration=10us --set replay.warmup=5us --set replay.until=10us",
		"gateway":              "--set seed=1 --vary workload.writes.outstanding=2,32 --set workload.duration=300us --set replay.warmup=100us --set replay.until=300us",
		"rails":                "--set seed=1 --set traces=small.vef",
		"transports":           "--set seed=1 --set workload.duration=100us --set workload.incast.size=20kB",
		"link-flap":            "--set seed=1 --set workload.gradients=100kB --set workload.forward=2ms",
		"taper":                "--set workload.size=4KiB",
		"schedulers":           "--set seed=1" + short,
		"sharing":              "--set seed=1 --set workload.duration=2ms --set workload.rpc.duration=200us --set workload.training.gradients=1MB",
	}
	s := newShell(t)
	docs := s.ok(`vef-gen collective --hosts 256 --size 64KiB --iterations 1 -o small.vef; cat "$ROOT/docs/sample-studies.md"`)
	for _, path := range must(filepath.Glob(root + "/samples/studies/*.toml")) {
		name := strings.TrimSuffix(filepath.Base(path), ".toml")
		if _, err := os.Stat(root + "/docs/studies/" + name + ".png"); err != nil || !strings.Contains(docs, "studies/"+name+".png") {
			t.Errorf("the docs lack the figure of %s", name)
		}
		if name == "host-selection" {
			s.ok(`vef-sweep select "$1" -o hosts; vef-replay --config hosts/chosen/config.toml; test -s hosts/figure.png`, path)
			continue
		}
		flags, known := reduced[name]
		if !known {
			t.Fatalf("%s has no reduced size", name)
		}
		r := s.sweep(`vef-sweep run "$1" -o "$2" --json `+flags+`; test -s "$2/figure.png"`, path, name)
		for _, plot := range r.Plots {
			if len(plot.Lines) == 0 || len(plot.Lines[0].Points) < 2 {
				t.Errorf("a plot of %s has %+v", name, plot)
			}
		}
	}
}

func TestSweepExamplesRun(t *testing.T) {
	s := newShell(t)
	text := s.ok(`cp -R "$ROOT/samples" .; for c in "" run select collect plot; do vef-sweep $c --help; done`)
	if count := s.runExamples(strings.ReplaceAll(text, "vef-sweep run does", "")); count != 10 {
		t.Errorf("found %d examples", count)
	}
	// Each run can be repeated by itself.
	s.ok(`vef-replay --config presets/runs/run=fabric-roce_compute-scale-0_rate-25gbps/config.toml -o again
		cmp again/messages.parquet presets/runs/run=fabric-roce_compute-scale-0_rate-25gbps/messages.parquet`)
}

func TestOneCallReadsATableOfAllRuns(t *testing.T) {
	needPython(t, "duckdb, pandas, pyarrow")
	s := newShell(t)
	got := s.ok(`vef-sweep run "$ROOT/samples/studies/presets.toml" -o presets >/dev/null
		awk '/^` + "```" + `/ { on = /python/; next } on' "$ROOT/docs/studies.md" >read.py
		echo 'print(len(runs), messages.num_rows, len(set(messages["run"].to_pylist())), len(tails), tails["count"].sum())' >>read.py
		python3 read.py`)
	if want := fmt.Sprintln(12, 12*1383, 12, 12, 12*1383); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
