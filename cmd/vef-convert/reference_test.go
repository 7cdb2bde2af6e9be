//go:build unix

package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/cmd/internal/clitest"
	"github.com/vefkit/vefkit/vef"
)

// coarse makes the traces with gigabytes quick to replay.
const coarse = " --set packet.mtu=1MiB --set switch.buffer=1GiB"

// table returns the rows of one of the tables of facts about the reference traces.
func table(t *testing.T, name string) (rows [][]string) {
	for line := range strings.Lines(string(clitest.Must(os.ReadFile(clitest.ReferenceData(t) + "/" + name)))) {
		if strings.HasPrefix(line, "public/") || strings.HasPrefix(line, "recorded/") {
			rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
		}
	}
	return rows
}

// convertAndReplay makes a.vef from a reference trace, and returns its counts and
// its run on a network without delay.
func convertAndReplay(s clitest.Shell, path, flags string) (counts, ideal clitest.Result) {
	s.Helper()
	counts = s.JSON(`vef-convert "$1" -o ./a.vef --json `+flags, clitest.ReferenceData(s.T)+"/"+path)
	ideal = s.JSON("vef-analyze check ./a.vef --json")
	r := s.JSON("vef-replay ./a.vef --json" + coarse)
	if r.Status != "complete" || r.Bytes < counts.P2PBytes+counts.RMABytes || r.Bytes != ideal.Bytes || r.Makespan < ideal.Makespan {
		s.Errorf("replayed %+v\nideally %+v", r, ideal)
	}
	s.Write("plain.vef", withoutLines("#@", s.OK("cat ./a.vef")))
	plain := s.JSON("vef-analyze check ./plain.vef --json")
	if plain.Status != "complete" || plain.Bytes != ideal.Bytes {
		s.Errorf("without annotations %+v", plain)
	}
	return counts, ideal
}

// withoutLines removes the lines of a text that have a prefix.
func withoutLines(prefix, text string) string {
	return regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(prefix)+`.*\n`).ReplaceAllString(text, "")
}

func refuses(s clitest.Shell, path, cause string) {
	s.Helper()
	if _, stderr, status := s.Run(`vef-convert "$1" -o ./a.vef`, clitest.ReferenceData(s.T)+"/"+path); status != 2 || !strings.Contains(stderr, cause) {
		s.Errorf("status %d, want %q: %s", status, cause, stderr)
	}
}

func note(notes, key string) (value float64, ok bool) {
	m := regexp.MustCompile(key + `=([\d.]+)`).FindStringSubmatch(notes)
	if m == nil {
		return 0, false
	}
	return clitest.Must(strconv.ParseFloat(m[1], 64)), true
}

// The expected counts are those of each format's own tool.
func TestReferenceMPITraces(t *testing.T) {
	rows := table(t, "expected-mpi.tsv")
	if len(rows) < 56 {
		t.Errorf("found only %d traces", len(rows))
	}
	for _, f := range rows {
		t.Run(f[0], func(t *testing.T) {
			s, notes := clitest.New(t), f[9]
			if strings.Contains(notes, "one_rank_of_a_larger_job") {
				refuses(s, f[0], "ranks are missing")
				return
			} else if strings.Contains(notes, "reject:no_MPI") {
				refuses(s, f[0], "holds no MPI")
				return
			}
			c, ideal := convertAndReplay(s, f[0], "")
			calls, collectives := c.Collectives.(map[string]any), []string{}
			for _, name := range slices.Sorted(maps.Keys(calls)) {
				collectives = append(collectives, fmt.Sprint(name, "=", calls[name]))
			}
			got := fmt.Sprintln(c.Tasks, c.P2PSends, c.P2PBytes, c.RMAOps, c.RMABytes, strings.Join(collectives, ","))
			if want := fmt.Sprintln(f[1], f[3], f[4], f[5], f[6], strings.TrimSuffix(strings.Trim(f[8], "-"), "none")); got != want {
				t.Errorf("got %swant %s", got, want)
			}
			lost := regexp.MustCompile(`(MPI_\w+):(\d+)`).FindAllStringSubmatch(notes, -1)
			if slices.ContainsFunc(lost, func(m []string) bool { return fmt.Sprint(c.Skipped[m[1]]) != m[2] }) ||
				lost == nil && len(c.Skipped) > 0 && !strings.Contains(f[0], "synthetic") {
				t.Errorf("skipped %v, want %s", c.Skipped, notes)
			}
			// Where a peer's time is nearly all computation, ours without a network is just below it.
			peer, ok := note(notes, "simgrid_replay_s")
			if ns, isGOAL := note(notes, "loggopsim_ns"); isGOAL {
				peer, ok = ns/1e9, true
			}
			// These three spend more than 1% of the peer's time in its network.
			least := map[string]float64{"actions_barrier.txt": 0.91, "lulesh-8": 0.96, "nas-is-8": 0.98}[filepath.Base(f[0])]
			if least == 0 {
				least = 0.995
			}
			ratio := float64(ideal.Makespan) / 1e12 / peer
			if ok && peer > 0.04 && (ratio > 1 || ratio < least) {
				t.Errorf("the makespan is %v of the peer's", ratio)
			}
		})
	}
}

// facts returns those of the reference files whose paths match.
func facts(t *testing.T, pattern string) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, f := range table(t, "expected-other.tsv") {
		if regexp.MustCompile(pattern).MatchString(f[0]) {
			if all[f[0]] == nil {
				all[f[0]] = map[string]string{}
			}
			all[f[0]][f[1]] = f[2]
		}
	}
	return all
}

// matrix prints the bytes by pair as the tables of facts do.
func matrix(bytes map[[2]int]int64) string {
	var cells []string
	for _, pair := range slices.SortedFunc(maps.Keys(bytes), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		if bytes[pair] > 0 {
			cells = append(cells, fmt.Sprintf("%d>%d:%d", pair[0], pair[1], bytes[pair]))
		}
	}
	return strings.Join(cells, " ")
}

// payloads returns the bytes of a trace's puts and of its gets, by initiator and target.
func payloads(t *testing.T, path string) (puts, gets map[[2]int]int64) {
	text := string(clitest.Must(os.ReadFile(path)))
	trace, records := clitest.Must(vef.Load(t.Context(), strings.NewReader(text), path)), clitest.Must(vef.NewReader(strings.NewReader(text), path))
	defer trace.Close()
	puts, gets = map[[2]int]int64{}, map[[2]int]int64{}
	for r, err := records.Read(); err == nil; r, err = records.Read() {
		if !r.Collective && r.Task < trace.Ranks() {
			puts[[2]int{r.Task, trace.Owner(r.Dst)}] += r.Bytes
		} else if !r.Collective {
			gets[[2]int{r.Dst, trace.Owner(r.Task)}] += r.Bytes
		}
	}
	return puts, gets
}

func TestReferenceUPCTraces(t *testing.T) {
	all := facts(t, "gasnet-trace")
	if len(all) < 31 {
		t.Errorf("found only %d traces", len(all))
	}
	causes := map[string]string{"onefile/": "overwrite one another", "pshm/": "only local traffic", "default/": "have no targets"}
	for path, want := range all {
		t.Run(path, func(t *testing.T) {
			s := clitest.New(t)
			if want["verdict"] != "" {
				refuses(s, path, causes[path[strings.LastIndex(path, "-")+1:]])
				return
			}
			without, _ := convertAndReplay(s, path, "")
			c, _ := convertAndReplay(s, path, "--keep-runtime")
			tasks, isUPC := want["upc_threads"]
			if !isUPC {
				tasks = want["nodes"]
			}
			// On the way out, the runtime puts a word on node 0 from every other node's threads.
			if fmt.Sprint(c.Tasks) != tasks || len(c.Skipped) > 0 || (c.RMAOps > without.RMAOps) != isUPC {
				t.Errorf("got %+v, and without the runtime %+v", c, without)
			}
			number := func(key string) int64 { return clitest.Must(strconv.ParseInt(want[key], 10, 64)) }
			if puts, gets := payloads(t, s.Dir+"/a.vef"); want["gets_matrix"] != "" {
				if matrix(puts) != want["puts_matrix"] || matrix(gets) != want["gets_matrix"] {
					t.Errorf("puts %s\nwant %s\ngets %s\nwant %s", matrix(puts), want["puts_matrix"], matrix(gets), want["gets_matrix"])
				}
			} else if c.RMAOps != number("gets")+number("puts") || c.RMABytes != number("gets_bytes")+number("puts_bytes") {
				t.Errorf("got %+v, want %v", c, want)
			}
		})
	}
}

func TestReferenceFlowLists(t *testing.T) {
	all := facts(t, "htsim-cm|ns3-flows|coflow")
	if len(all) < 26 {
		t.Errorf("found only %d lists", len(all))
	}
	causes := map[string]string{
		"gen-allreduce-butterfly-16n.cm": "counts 48 triggers, but the file has 47", "uet-a2a.cm": "counts 3600 connections, but the file has 240",
		"legacy-collateral-incast.cm": "unbounded", "hpcc-flow_tcp_0.txt": "has no flows",
	}
	for path, want := range all {
		t.Run(path, func(t *testing.T) {
			s, flags := clitest.New(t), ""
			if want["verdict"] != "" {
				refuses(s, path, causes[filepath.Base(path)])
				return
			}
			if megabytes := want["total_MB"]; megabytes != "" { // a byte for each
				flags, want["total_bytes"], want["nodes"] = fmt.Sprint("--size-scale ", math.Pow(2, -20)), megabytes, want["ports"]
			}
			c, _ := convertAndReplay(s, path, flags)
			if fmt.Sprint(c.P2PSends, c.P2PBytes) != want["flows"]+" "+want["total_bytes"] || want["nodes"] != "" && fmt.Sprint(c.Tasks) != want["nodes"] {
				t.Errorf("got %+v, want %v", c, want)
			}
		})
	}
}

// The counts are awk's.
func TestReportedFlowLists(t *testing.T) {
	const schedule = "public/reported/snkas-basic-sim/tcp_flow_schedule.csv"
	s := clitest.New(t)
	refuses(s, schedule, "looks like a table whose columns are not known")
	for _, c := range []struct{ path, flags, want string }{
		{schedule, "--columns id,src,dst,bytes,time_ns", "88 136776491 36"},
		{schedule, "--columns time=5,src=2,dst=3,size=4 --time-unit ns", "88 136776491 36"},
		{"public/reported/bobzhuyb-ns3-rdma/flow.txt", "", "2 20000000000 4"},
	} {
		r := s.JSON(`vef-convert "$1" -o ./a.vef --json `+c.flags, clitest.ReferenceData(t)+"/"+c.path)
		if got := fmt.Sprint(r.P2PSends, r.P2PBytes, r.Tasks); got != c.want {
			t.Errorf("%s %s has the flows, bytes and tasks %s, want %s", c.path, c.flags, got, c.want)
		}
	}
}

func TestLULESHIsTheSameFromEveryTracer(t *testing.T) {
	var want string
	for _, path := range []string{"dumpi/lulesh-8", "otf2/scorep5-lulesh-8", "otf2/eztrace-lulesh-8", "simgrid-ti/lulesh-8"} {
		s, bytes := clitest.New(t), map[[2]int]int64{}
		c := s.JSON(`vef-convert "$1" -o ./a.vef --json; vef-replay ./a.vef -o ./run >/dev/null`, clitest.ReferenceData(t)+"/recorded/"+path)
		for m, err := range clitest.Must(analysis.Open(s.Dir + "/run")).Messages() {
			bytes[[2]int{clitest.Must(m, err).SrcTask, m.DstTask}] += int64(m.Bytes)
		}
		if want == "" {
			want = matrix(bytes)
		}
		if c.P2PSends != 1136 || c.P2PBytes != 867_136 || matrix(bytes) != want {
			t.Errorf("%s: %+v\n got %s\nwant %s", path, c, matrix(bytes), want)
		}
	}
}

// DUMPI's traces name every sender and wait, so they show whether the others' are inferred well.
func TestTheNetworkTimeIsTheSameFromEveryTracer(t *testing.T) {
	for _, program := range []string{"lulesh-8", "nas-is-8"} {
		time := func(tracer string) float64 {
			const script = `vef-convert "$1" -o - | vef-replay - --set replay.compute_scale=0 --set host.costs=none --json`
			return float64(clitest.New(t).JSON(script, clitest.ReferenceData(t)+"/recorded/"+tracer+program).Makespan)
		}
		want := time("dumpi/")
		for _, tracer := range []string{"otf2/scorep5-", "otf2/eztrace-", "simgrid-ti/"} {
			tolerance := 0.0
			if program == "nas-is-8" && strings.HasPrefix(tracer, "otf2/") {
				tolerance = 0.05 // OTF2 holds only each rank's totals of an MPI_Alltoallv, so its blocks are fitted
			}
			got := time(tracer)
			if math.Abs(got/want-1) > tolerance {
				t.Errorf("%s%s takes %v ps, but %v from DUMPI", tracer, program, got, want)
			}
		}
	}
}

func TestEZTracesInferredReceivesAreThoseThatDUMPIRecords(t *testing.T) {
	awaited := func(path string) (byTask [8][]string) {
		text := clitest.New(t).OK(`vef-convert "$1" -o -`, clitest.ReferenceData(t)+"/recorded/"+path)
		records, sent := clitest.Must(vef.NewReader(strings.NewReader(text), path)), map[int64]vef.Record{}
		for r, err := records.Read(); err == nil; r, err = records.Read() {
			// The messages of up to 8 bytes are those of MPI_Sendrecv and MPI_Scan, which EZTrace loses.
			if m := sent[r.DepID]; r.Dep == vef.AfterReceive && m.Bytes > 8 {
				byTask[r.Task] = append(byTask[r.Task], fmt.Sprint(m.Task, ":", m.Bytes))
			}
			if !r.Collective {
				sent[r.ID] = r
			}
		}
		return byTask
	}
	got, want := awaited("otf2/eztrace-lammps-melt-8"), awaited("dumpi/lammps-melt-8")
	if diff := cmp.Diff(want, got); diff != "" || len(want[7]) < 400 {
		t.Errorf("of %d:\n%s", len(want[7]), diff)
	}
}

func TestDUMPITextGivesWhatItsBinaryFilesDo(t *testing.T) {
	s := clitest.New(t)
	for text, binary := range map[string]string{
		"recorded/dumpi-ascii/nas-is-8":          "recorded/dumpi/nas-is-8",
		"recorded/dumpi-ascii/sst-testmpi-4":     "recorded/dumpi/sst-testmpi-4",
		"public/dumpi-ascii/sst-testtrace-4-all": "public/dumpi/sst-testtrace-4",
	} {
		const convert = `vef-convert "$1/$2" -o -`
		got, want := s.OK(convert, clitest.ReferenceData(t), text), s.OK(convert, clitest.ReferenceData(t), binary)
		if !strings.HasSuffix(text, "-all") { // without dumpi2ascii -a, the text has no host names
			want = withoutLines("#@ nodes", want)
		}
		if got != want {
			t.Errorf("-%s +%s:\n%s", binary, text, cmp.Diff(want, got))
		}
	}
}
