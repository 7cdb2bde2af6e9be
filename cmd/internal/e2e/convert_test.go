//go:build unix

package e2e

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
	"github.com/vefkit/vefkit/vef"
)

// coarse makes the traces with gigabytes quick to replay.
const coarse = " --set packet.mtu=1MiB --set switch.buffer=1GiB"

// table returns the rows of one of the tables of facts about the reference traces.
func table(t *testing.T, name string) (rows [][]string) {
	for line := range strings.Lines(string(must(os.ReadFile(referenceData(t) + "/" + name)))) {
		if strings.HasPrefix(line, "public/") || strings.HasPrefix(line, "recorded/") {
			rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
		}
	}
	return rows
}

// convertAndReplay makes a.vef from a reference trace, and returns its counts and
// its run on a network without delay.
func (s shell) convertAndReplay(path, flags string) (counts, ideal result) {
	s.Helper()
	counts = s.json(`vef-convert "$1" -o a.vef --json `+flags, referenceData(s.T)+"/"+path)
	ideal = s.json("vef-analyze check a.vef --json")
	r := s.json("vef-replay a.vef --json" + coarse)
	if r.Status != "complete" || r.Bytes < counts.P2PBytes+counts.RMABytes || r.Bytes != ideal.Bytes || r.Makespan < ideal.Makespan {
		s.Errorf("replayed %+v\nideally %+v", r, ideal)
	}
	if plain := s.json(`grep -v '^#@' a.vef | vef-analyze check - --json`); plain.Status != "complete" || plain.Bytes != ideal.Bytes {
		s.Errorf("without annotations %+v", plain)
	}
	return counts, ideal
}

func (s shell) refuses(path, cause string) {
	s.Helper()
	if _, stderr, status := s.run(`vef-convert "$1" -o a.vef`, referenceData(s.T)+"/"+path); status != 2 || !strings.Contains(stderr, cause) {
		s.Errorf("status %d, want %q: %s", status, cause, stderr)
	}
}

func note(notes, key string) (value float64, ok bool) {
	m := regexp.MustCompile(key + `=([\d.]+)`).FindStringSubmatch(notes)
	if m == nil {
		return 0, false
	}
	return must(strconv.ParseFloat(m[1], 64)), true
}

// The expected counts are those of each format's own tool.
func TestReferenceMPITraces(t *testing.T) {
	rows := table(t, "expected-mpi.tsv")
	if len(rows) < 56 {
		t.Errorf("found only %d traces", len(rows))
	}
	for _, f := range rows {
		t.Run(f[0], func(t *testing.T) {
			t.Parallel()
			s, notes := newShell(t), f[9]
			if strings.Contains(notes, "one_rank_of_a_larger_job") {
				s.refuses(f[0], "ranks are missing")
				return
			} else if strings.Contains(notes, "reject:no_MPI") {
				s.refuses(f[0], "holds no MPI")
				return
			}
			c, ideal := s.convertAndReplay(f[0], "")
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
			if ratio := float64(ideal.Makespan) / 1e12 / peer; ok && peer > 0.04 && (ratio > 1 || ratio < 0.9) {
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
	text := string(must(os.ReadFile(path)))
	trace, records := must(vef.Load(t.Context(), strings.NewReader(text), path)), must(vef.NewReader(strings.NewReader(text), path))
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
			t.Parallel()
			s := newShell(t)
			if want["verdict"] != "" {
				s.refuses(path, causes[path[strings.LastIndex(path, "-")+1:]])
				return
			}
			without, _ := s.convertAndReplay(path, "")
			c, _ := s.convertAndReplay(path, "--keep-runtime")
			tasks, isUPC := want["upc_threads"]
			if !isUPC {
				tasks = want["nodes"]
			}
			// On the way out, the runtime puts a word on node 0 from every other node's threads.
			if fmt.Sprint(c.Tasks) != tasks || len(c.Skipped) > 0 || (c.RMAOps > without.RMAOps) != isUPC {
				t.Errorf("got %+v, and without the runtime %+v", c, without)
			}
			number := func(key string) int64 { return must(strconv.ParseInt(want[key], 10, 64)) }
			if puts, gets := payloads(t, s.dir+"/a.vef"); want["gets_matrix"] != "" {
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
			t.Parallel()
			s, flags := newShell(t), ""
			if want["verdict"] != "" {
				s.refuses(path, causes[filepath.Base(path)])
				return
			}
			if megabytes := want["total_MB"]; megabytes != "" { // a byte for each
				flags, want["total_bytes"], want["nodes"] = fmt.Sprint("--size-scale ", math.Pow(2, -20)), megabytes, want["ports"]
			}
			c, _ := s.convertAndReplay(path, flags)
			if fmt.Sprint(c.P2PSends, c.P2PBytes) != want["flows"]+" "+want["total_bytes"] || want["nodes"] != "" && fmt.Sprint(c.Tasks) != want["nodes"] {
				t.Errorf("got %+v, want %v", c, want)
			}
		})
	}
}

func TestLULESHIsTheSameFromEveryTracer(t *testing.T) {
	var want string
	for _, path := range []string{"dumpi/lulesh-8", "otf2/scorep5-lulesh-8", "otf2/eztrace-lulesh-8", "simgrid-ti/lulesh-8"} {
		s, bytes := newShell(t), map[[2]int]int64{}
		c := s.json(`vef-convert "$1" -o a.vef --json; vef-replay a.vef -o run >/dev/null`, referenceData(t)+"/recorded/"+path)
		for m, err := range must(analysis.Open(s.dir + "/run")).Messages() {
			bytes[[2]int{must(m, err).SrcTask, m.DstTask}] += int64(m.Bytes)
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
			return float64(newShell(t).json(script, referenceData(t)+"/recorded/"+tracer+program).Makespan)
		}
		want := time("dumpi/")
		for _, tracer := range []string{"otf2/scorep5-", "otf2/eztrace-", "simgrid-ti/"} {
			if got := time(tracer); math.Abs(got/want-1) > 0.05 {
				t.Errorf("%s%s takes %v ps, but %v from DUMPI", tracer, program, got, want)
			}
		}
	}
}

func TestEZTracesInferredReceivesAreThoseThatDUMPIRecords(t *testing.T) {
	awaited := func(path string) (byTask [8][]string) {
		text := newShell(t).ok(`vef-convert "$1" -o -`, referenceData(t)+"/recorded/"+path)
		records, sent := must(vef.NewReader(strings.NewReader(text), path)), map[int64]vef.Record{}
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
	newShell(t).ok(`for trace in recorded/dumpi-ascii/nas-is-8 recorded/dumpi-ascii/sst-testmpi-4 public/dumpi-ascii/sst-testtrace-4-all; do
		vef-convert "$1/$trace" -o text.vef
		vef-convert "$1/$(echo $trace | sed 's/-ascii//; s/-all//')" -o binary.vef
		case $trace in
		*-all) cmp text.vef binary.vef ;;
		*) grep -v '^#@ nodes' binary.vef | cmp text.vef - ;; # without -a, the text has no host names
		esac
	done`, referenceData(t))
}

func TestTheManualsInputs(t *testing.T) {
	for page, want := range map[string]int64{"goal": 64_000, "flow-lists": 1_564_000} {
		s := newShell(t)
		s.write("a", regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindStringSubmatch(string(must(os.ReadFile(root + "/docs/" + page + ".md"))))[1])
		if r := s.json("vef-convert a -o - | vef-replay - --json"); r.Bytes != want {
			t.Errorf("%s: %+v", page, r)
		}
	}
}

func TestManyRanksNeedFewOpenFiles(t *testing.T) {
	const ranks = 600
	s := newShell(t)
	s.ok("mkdir simgrid upc")
	for r := range ranks {
		s.write(fmt.Sprint("simgrid/", r), fmt.Sprintf("%d send %d 0 8\n%[1]d recv %[3]d 0 8\n", r, (r+1)%ranks, (r+ranks-1)%ranks))
		s.write(fmt.Sprint("upc/", r), fmt.Sprintf("%d> Program a\n%[1]d> gasnet_nodes(): %d\n%[1]d 0.1s> (P) PUT: sz = 8, node = %[3]d\n", r, ranks, (r+1)%ranks))
	}
	for _, folder := range []string{"simgrid", "upc"} {
		if c := s.json(`gzip -r $1; ulimit -n 32; vef-convert $1 -o a.vef --json`, folder); c.Tasks != ranks || c.P2PBytes+c.RMABytes != 8*ranks {
			t.Errorf("%s: %+v", folder, c)
		}
	}
}

func TestConvertingFromPipesAndWithFlags(t *testing.T) {
	s := newShell(t)
	s.ok(`vef-convert "$ROOT/samples/upc-heat-4" -o a.vef
		tar czf - -C "$ROOT/samples" upc-heat-4 | vef-convert - -o - | cmp - a.vef
		mkfifo pipe; gzip -dc "$ROOT"/samples/upc-heat-4/* >pipe & vef-convert pipe -o - | cmp - a.vef`)
	for flags, want := range map[string]int64{"": 2e12, "--flop-rate 4Gf": 5e11, "--flop-rate 2.5e8": 8e12, "--flop-rate '1 TFLOP/s'": 2e9} {
		if r := s.json(`echo 0 compute 2e9 | vef-convert - -o - ` + flags + ` | vef-replay - --json`); r.Makespan != want {
			t.Errorf("%s: %+v", flags, r)
		}
	}
	if _, stderr, _ := s.run(`cp -R "$ROOT/samples/otf2-nas-is-8" is; vef-convert is -o is/traces.otf2`); !strings.Contains(stderr, "one of the input's files") {
		t.Errorf("the anchor is overwritten: %s", stderr)
	}
	for flags, want := range map[string]string{
		"--flop-rate fast": "must be above 0", "--size-scale 0": "must be above 0", "--size-scale NaN": "must be above 0",
		"--until 5": "must be a time such as", "--keep-runtime": "no meaning for a trace in the format dumpi",
	} {
		if _, stderr, status := s.run(`vef-convert "$ROOT/samples/dumpi-lulesh-8" -o b.vef ` + flags); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d: %s", flags, status, stderr)
		}
	}
}
