package convert_test

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/convert"
)

// facts holds those of one reference set, by rank ("all" for the whole set) and name.
type facts map[string]map[string]string

func (f facts) number(rank, name string) float64 {
	return must(strconv.ParseFloat(cmp.Or(f[rank][name], "0"), 64))
}

// expectedAI returns the facts that other decoders have found in the reference sets.
func expectedAI(t testing.TB) map[string]facts {
	sets := map[string]facts{}
	for line := range strings.Lines(string(must(os.ReadFile(referenceData(t, "expected-ai.tsv"))))) {
		row := strings.Split(strings.TrimRight(line, "\n"), "\t")
		if sets[row[0]] == nil {
			sets[row[0]] = facts{}
		}
		if sets[row[0]][row[1]] == nil {
			sets[row[0]][row[1]] = map[string]string{}
		}
		sets[row[0]][row[1]][row[2]] = row[3]
	}
	return sets
}

// inputs returns the calls and the bytes of their inputs in the output, for one rank or with -1 for all, under the
// names of the table of facts.
func (r *result) inputs(t *testing.T, rank int, bytesPrefix string) map[string]float64 {
	sums := map[string]float64{}
	add := func(member int, kind string, bytes int64) {
		if member == rank || rank < 0 {
			sums["calls."+kind]++
			sums[bytesPrefix+kind] += float64(bytes)
		}
	}
	for _, c := range r.gpuCalls(t) {
		if c.op == "send" {
			add(c.ranks[0], "send", c.bytes[0])
			add(c.ranks[1], "recv", c.bytes[0])
			continue
		}
		for i, member := range c.ranks {
			switch n, share := int64(len(c.ranks)), c.bytes[i]; c.op {
			case "alltoall":
				add(member, c.op, share*n/(n-1))
			case "reduce_scatter":
				add(member, "reducescatter", share*n)
			default:
				add(member, c.op, share)
			}
		}
	}
	return sums
}

func (r *result) replayOn(t *testing.T, preset string, settings ...string) unit.Time {
	c := must(config.Preset(preset))
	for _, s := range settings {
		key, value, _ := strings.Cut(s, "=")
		must(0, c.Set(key, value))
	}
	run := must(must(replay.New(c, r.load(t))).Run(t.Context(), replay.Options{Threads: 1}))
	if run.Summary.Status != "complete" {
		t.Errorf("the replay on %s is %s: %v", preset, run.Summary.Status, run.Deadlock)
	}
	return run.Summary.Makespan
}

func TestReferenceTracesOfGPUs(t *testing.T) {
	sets := expectedAI(t)
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		format, _, _ := strings.Cut(set, "/")
		prefix := map[string]string{"pytorch-profiler": "input_bytes.", "chakra": "comm_size."}[format]
		if prefix == "" {
			continue
		}
		t.Run(set, func(t *testing.T) {
			f, folder := sets[set], referenceData(t, "public/"+set)
			whole := must(convertPath(t, folder, convert.Options{}))
			if !strings.HasPrefix(format, whole.Format) || len(whole.Skipped) > 0 {
				t.Errorf("%+v", whole.Report)
			}
			for name, values := range f {
				r, rank := whole, -1
				switch {
				case name == "all" && format != "chakra":
					continue
				case name != "all":
					rank = must(strconv.Atoi(name))
				case f.number("all", "rank_files") == 1:
					rank = 0
				}
				if rank > 0 && whole.warns("only rank 0 is used") { // its publisher has thinned each file at random
					r = must(convertPath(t, must(filepath.Glob(folder + "/*"))[rank], convert.Options{}))
				}
				want := map[string]float64{}
				for fact := range values {
					if strings.HasPrefix(fact, "calls.") || strings.HasPrefix(fact, prefix) {
						want[fact] = f.number(name, fact)
					}
				}
				if got := r.inputs(t, rank, prefix); !maps.Equal(got, want) {
					t.Errorf("rank %s has\n%v, want\n%v", name, got, want)
				}
				if world := f.number(name, "world_size"); world > 0 && r.Tasks != int(world) {
					t.Errorf("%d tasks, want %g", r.Tasks, world)
				}
			}
			// A replay of 128 ranks would move 733 GB.
			if whole.Tasks > 16 {
				whole = must(convertPath(t, folder, convert.Options{Ranks: 16}))
			}
			whole.replayOn(t, "h100-rails", "packet.mtu=64KiB")
		})
	}
}

// The generator was run with dp 2, tp 2 and pp 2. Its neighbouring ranks reduce the gradients of the layers.
func TestOnlyTheDataParallelGroupsOfATransformerGrow(t *testing.T) {
	r := must(convertPath(t, referenceData(t, "public/chakra/stg-dense-8/llm.3.et"), convert.Options{Ranks: 16}))
	groups := map[string]bool{}
	for _, c := range r.gpuCalls(t) {
		if c.ranks[0] == 0 {
			groups[fmt.Sprint(c.ranks)] = true
		}
	}
	if got := fmt.Sprint(slices.Sorted(maps.Keys(groups))); got != "[[0 1 8 9] [0 2] [0 4]]" {
		t.Errorf("rank 0 communicates in %s", got)
	}
}

func gunzip(path string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))))
}

// ncclDurations returns those of a profile's NCCL kernels in µs, in their order.
func ncclDurations(path string) (us []float64) {
	type event struct {
		Cat, Name string
		TS, Dur   float64
	}
	var file struct{ TraceEvents []event }
	must(0, json.Unmarshal(gunzip(path), &file))
	slices.SortFunc(file.TraceEvents, func(a, b event) int { return cmp.Compare(a.TS, b.TS) })
	for _, e := range file.TraceEvents {
		if e.Cat == "kernel" && strings.HasPrefix(e.Name, "nccl") {
			us = append(us, e.Dur)
		}
	}
	return us
}

// The makespans are those of an independent prototype, in which each collective takes the shortest of its recorded
// times, no time, ten times that, or 1 ms more. Two rules of ours move those of dlrm-8: the CPU waits for a copy to
// pageable memory, which is worth up to 17 µs, and the waits within an old record_param_comms are NCCL's own. The
// second only shows on the slowest network, where which waits are inferred decides between 21.8 and 24.2 ms.
func TestProfilesLengthenAsInThePrototype(t *testing.T) {
	sets := expectedAI(t)
	for set, makespans := range map[string][4]struct{ us, tolerance float64 }{
		"pytorch-profiler/dlrm-8":         {{20_823, 1}, {20_813, 5}, {20_913, 20}, {22_556, 170}},
		"pytorch-profiler/ddp-rank0-of-2": {{667_226, 1}, {667_226, 1}, {796_100, 1}, {667_226, 1}},
	} {
		folder := referenceData(t, "public/"+set)
		r, recorded := must(convertPath(t, folder, convert.Options{})), sets[set].number("all", "span_of_steps_us")
		if got := float64(*r.RecordedPS) / 1e6; math.Abs(got-recorded) > 0.001 {
			t.Errorf("%s: recorded %f µs, want %f", set, got, recorded)
		}
		var shortest []float64
		for _, path := range must(filepath.Glob(folder + "/*")) {
			for i, us := range ncclDurations(path) {
				if i == len(shortest) {
					shortest = append(shortest, us)
				}
				shortest[i] = min(shortest[i], us)
			}
		}
		for i, change := range [][2]float64{{1, 0}, {0, 0}, {10, 0}, {1, 1000}} {
			run := r.playTimed(t, func(id int64) unit.Time { return unit.Time(math.Round((shortest[id]*change[0] + change[1]) * 1e6)) })
			if got := float64(run.Summary.Makespan) / 1e6; math.Abs(got-makespans[i].us) > makespans[i].tolerance {
				t.Errorf("%s with times × %g + %g µs: %f µs, want %g", set, change[0], change[1], got, makespans[i].us)
			}
		}
		for _, preset := range []string{config.DefaultPreset, "h100-rails"} {
			if got := float64(r.replayOn(t, preset)) / 1e6; math.Abs(got/recorded-1) > 0.02 {
				t.Errorf("%s takes %f µs on %s, but was recorded with %f", set, got, preset, recorded)
			}
		}
	}
}

// The CPU limits this run, and never waits for the GPU, so the chain that stands for it has to be cut by the clock.
func TestEachStepOfAProfileCanBeCutOut(t *testing.T) {
	const set = "pytorch-profiler/ddp-rank0-of-2"
	f, whole := expectedAI(t)[set], must(convertPath(t, referenceData(t, "public/"+set), convert.Options{}))
	for i, recorded := range strings.Split(f["0"]["steps_us"], ",") {
		r := must(files{"f": whole.text}.convert(t, convert.Options{Region: "step", Occurrences: fmt.Sprint(i + 1)}))
		got, want := float64(r.playTimed(t, each(0)).Summary.Makespan)/1e6, must(strconv.ParseFloat(recorded, 64))
		if math.Abs(got-want) > 1 || 3*len(r.gpuCalls(t)) != int(f.number("0", "nccl_kernels")) {
			t.Errorf("step %d takes %f µs, want %f, and has %v", i+1, got, want, r.gpuCalls(t))
		}
	}
}

func TestExecutionTracesOfDLRMAddTheSplits(t *testing.T) {
	f, both := expectedAI(t)["pytorch-et/dlrm-8"], files{}
	for _, path := range must(filepath.Glob(referenceData(t, "public/pytorch-*/dlrm-8/*"))) {
		both[filepath.Base(path)] = string(must(os.ReadFile(path)))
	}
	r := must(both.convert(t, convert.Options{}))
	uneven := slices.DeleteFunc(r.gpuCalls(t), func(c *gpuCall) bool { return c.op != "alltoallv" })
	if len(uneven) != 1 || r.warns("equal splits") || float64(r.CollectiveBytes["alltoallv"]) != 8*f.number("0", "uneven_alltoall.sent_bytes") {
		t.Fatalf("%v\n%+v", uneven, r.Report)
	}
	// Every rank has the same splits, so an eighth of what one receives is its own share.
	for rank, got := range uneven[0].bytes {
		if want := f.number(fmt.Sprint(rank), "uneven_alltoall.received_bytes") * 7 / 8; float64(got) != want {
			t.Errorf("rank %d receives %d bytes from the others, want %g", rank, got, want)
		}
	}
}

// BenchmarkPyTorch converts a profile that repeats the steps of a real one. With VEFKIT_PROFILE set to a path, it has
// 1 GB and is left there, for measuring the memory of the command.
func BenchmarkPyTorch(b *testing.B) {
	path, size := filepath.Join(b.TempDir(), "long.json"), 50<<20
	if kept := os.Getenv("VEFKIT_PROFILE"); kept != "" {
		path, size = kept, 1e9
	}
	b.SetBytes(repeatProfile(referenceData(b, "public/pytorch-profiler/ddp-rank0-of-2/nccl_data.json.gz"), path, size))
	b.ReportAllocs()
	for b.Loop() {
		out, _, err := convert.Convert(b.Context(), path, convert.Options{})
		if err != nil {
			b.Fatal(err)
		}
		must(0, out.Close())
	}
}

// repeatProfile writes the events of a profile of under a second again for every second, with new correlations and
// steps and without any indentation, until the file has the given size. It returns the size reached.
func repeatProfile(source, path string, size int) (written int64) {
	var profile struct {
		DistributedInfo json.RawMessage
		TraceEvents     []map[string]any
	}
	must(0, json.Unmarshal(gunzip(source), &profile))
	file := must(os.Create(path))
	out := bufio.NewWriter(file)
	must(fmt.Fprintf(out, `{"distributedInfo": %s, "traceEvents": [{}`, profile.DistributedInfo))
	for written < int64(size) {
		for _, e := range profile.TraceEvents {
			written += int64(must(fmt.Fprintf(out, ",\n%s", must(json.Marshal(e)))))
			e["ts"] = e["ts"].(float64) + 1e6
			if args, _ := e["args"].(map[string]any); args["correlation"] != nil {
				args["correlation"] = args["correlation"].(float64) + 1e5
			}
			if number, ok := strings.CutPrefix(e["name"].(string), "ProfilerStep#"); ok {
				e["name"] = fmt.Sprint("ProfilerStep#", must(strconv.Atoi(number))+100)
			}
		}
	}
	must(out.WriteString("]}"))
	must(0, out.Flush())
	must(0, file.Close())
	return written
}
