package convert_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/convert"
)

// A profile builds the JSON of one rank. Times are in µs. Computation runs on stream 7 unless it is said otherwise.
type profile struct {
	head        string
	events      []string
	correlation int
}

func rank(number, world int) *profile {
	return &profile{head: fmt.Sprintf(`"distributedInfo": {"rank": %d, "world_size": %d}`, number, world)}
}

func (p *profile) event(category, name string, tid int, start, end float64, args string) *profile {
	pid := 9
	if category == "kernel" || category == "gpu_memcpy" || category == "cuda_sync" {
		pid = 0
	}
	p.events = append(p.events, fmt.Sprintf(`{"ph": "X", "cat": %q, "name": %q, "pid": %d, "tid": %d, "ts": %.3f, "dur": %.3f, "args": {%s"correlation": %d}}`,
		category, name, pid, tid, start, end-start, args, p.correlation))
	return p
}

func (p *profile) step(number int, start, end float64) *profile {
	return p.event("user_annotation", fmt.Sprint("ProfilerStep#", number), 1, start, end, "")
}

func (p *profile) cuda(name string, start, end float64) *profile {
	p.correlation++
	return p.event("cuda_runtime", name, 1, start, end, "")
}

func (p *profile) wait(at float64) *profile { return p.cuda("cudaStreamWaitEvent", at, at) }

func (p *profile) on(stream int, launch, start, end float64) *profile {
	return p.cuda("cudaLaunchKernel", launch, launch).event("kernel", "work", stream, start, end, "")
}

func (p *profile) compute(launch, start, end float64) *profile { return p.on(7, launch, start, end) }

// operator adds a record_param_comms of so many floats. args ends in a comma.
func (p *profile) operator(name string, floats int, at float64, args string) *profile {
	return p.event("cpu_op", "record_param_comms", 1, at, at+0.5,
		fmt.Sprintf(`"Collective name": %q, "In msg nelems": %d, "Out msg nelems": %[2]d, "dtype": "Float", %s`, name, floats, args))
}

func (p *profile) ncclKernel(stream int, launch, start, end float64) *profile {
	return p.cuda("cudaLaunchKernel", launch, launch).event("kernel", "ncclDevKernel_SendRecv", stream, start, end, "")
}

func (p *profile) nccl(name string, floats int, launch, start, end float64, args string) *profile {
	return p.operator(name, floats, launch, args).ncclKernel(20, launch, start, end)
}

// then adds a call that lasts 5 µs, and 5 µs of computation that waits for it. The CPU is far ahead.
func (p *profile) then(name string, floats int, args string) *profile {
	n := float64(p.correlation / 3)
	return p.nccl(name, floats, 2*n, 100+10*n, 105+10*n, args).wait(2*n+1).compute(2*n+1, 105+10*n, 110+10*n)
}

func (p *profile) String() string {
	return fmt.Sprintf(`{"traceEvents": [%s], "schemaVersion": 1, %s}`, strings.Join(p.events, ",\n"), p.head)
}

func profiles(ranks ...*profile) files {
	f := files{}
	for i, p := range ranks {
		f[[]string{"f", "g", "h", "i"}[i]] = p.String()
	}
	return f
}

func group(name, description string, ranks ...int) string {
	return fmt.Sprintf(`"Process Group Name": %q, "Process Group Description": %q, "Group size": %d, "Process Group Ranks": %q, `,
		name, description, len(ranks), strings.ReplaceAll(fmt.Sprint(ranks), " ", ", "))
}

func to(peer int) string   { return fmt.Sprintf(`"Dst Rank": %d, `, peer) }
func from(peer int) string { return fmt.Sprintf(`"Src Rank": %d, `, peer) }

func replaced(f files, pairs ...string) files {
	changed := files{}
	for name, text := range f {
		changed[name] = strings.NewReplacer(pairs...).Replace(text)
	}
	return changed
}

// In overlap, the allreduce starts at 102 µs beside computation up to 200. The optimizer ends 50 µs after both, and
// the step 50 µs after that.
var overlap = files{"f": string(must(os.ReadFile("testdata/pytorch/overlap.json")))}

const (
	assumesWorld = "taken to be among all ranks"
	// oldAlltoall has 8 floats, and executionTrace the splits for it.
	oldAlltoall    = `"Input Dims": [[8]], "Input type": ["float"], `
	executionTrace = `{"schema": "1.0.1", "pid": 9, "nodes": [{"name": "record_param_comms", "id": 3, "inputs": [5, 0, 0, "wait", [], []]},
		{"name": "record_param_comms", "id": 2, "inputs": [[1, 1, 0, 8, 4, "cuda:0"], 5, 9, 0, "all_to_allv", [3, 1], [3, 3]]}]}`
)

func oldProfile() string {
	return rank(0, 2).event("user_annotation", "nccl:all_to_all", 1, 0, 1, oldAlltoall).ncclKernel(20, 0, 2, 3).wait(2).compute(2, 4, 5).String()
}

var pytorchScenarios = []gpuScenario{{
	name: "a collective overlaps with computation, and the old layout has its size in the shapes", files: overlap,
	calls: "allreduce[0 1] [1000]", makespans: map[int64]float64{0: 300, 98: 300, 198: 400, 1000: 1202}, recorded: 400,
	warning: assumesWorld, assumption: "rank 0 of 2 is repeated",
}, {
	name: "profiles of 2022 have other categories, and strings as ids",
	files: replaced(overlap, `"kernel"`, `"Kernel"`, `"cuda_runtime"`, `"Runtime"`, `"user_annotation"`, `"cpu_op"`,
		`"tid": 7`, `"tid": "stream 7"`, `"tid": 9`, `"tid": "9"`, `"float"`, `"c10::BFloat16"`),
	calls: "allreduce[0 1] [500]", makespans: map[int64]float64{0: 300, 1000: 1202}, warning: assumesWorld,
}, {
	name:      "without a wait outside the call, a computation that begins as the collective ends has waited for it",
	files:     profiles(rank(0, 2).compute(0, 0, 10).nccl("allreduce", 8, 1, 10, 100, "").compute(2, 105, 115)),
	makespans: map[int64]float64{0: 25, 90: 115, 1000: 1025},
}, {
	name:      "one that begins much later keeps its gap",
	files:     profiles(rank(0, 2).compute(0, 0, 10).nccl("allreduce", 8, 1, 10, 100, "").compute(2, 150, 160)),
	makespans: map[int64]float64{0: 160, 1000: 1010}, warning: "a slow network only shows at their end",
}, {
	name: "nanoseconds survive a time since 1970, and a byte order mark and exponents do no harm",
	files: replaced(overlap, `"ts": 1700000000000000, "dur": 400`, `"ts": 1700000000000000.001, "dur": 4e2`,
		`{"schemaVersion"`, "\ufeff{\"schemaVersion\""),
	makespans: map[int64]float64{1000: 1202, 0: 300}, recorded: 400, warning: assumesWorld,
}, {
	name:      "a slow CPU hides a collective",
	files:     profiles(rank(0, 2).nccl("allreduce", 1, 0, 1, 11, "").wait(499).compute(500, 505, 600)),
	makespans: map[int64]float64{0: 600, 499: 600, 599: 700},
}, {
	name: "recorded waits name the collective, where the last to end would be the wrong one",
	files: profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 10, "").cuda("cudaEventRecord", 1, 1).nccl("allreduce", 1, 2, 10, 20, "").
		wait(30).event("cuda_sync", "Stream Wait Event", 7, 30, 30, `"stream": 7, "wait_on_stream": 20, "wait_on_cuda_event_record_corr_id": 2, `).
		compute(30, 30, 1030)),
	makespans: map[int64]float64{100: 1100},
}, {
	name: "an unknown event is inferred",
	files: profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 10, "").nccl("allreduce", 1, 2, 10, 20, "").
		wait(30).event("cuda_sync", "Stream Wait Event", 7, 30, 30, `"stream": 7, "wait_on_stream": -1, "wait_on_cuda_event_record_corr_id": -1, `).
		compute(30, 30, 1030)),
	makespans: map[int64]float64{100: 1200},
}, {
	name:      "a wait passes through a second stream of computation",
	files:     profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 50, "").wait(1).on(8, 1, 50, 60).wait(2).compute(2, 60, 160)),
	makespans: map[int64]float64{10: 120, 500: 610},
}, {
	name:      "a collective on the computing stream holds it up",
	files:     profiles(rank(0, 2).compute(0, 0, 10).operator("allreduce", 1, 1, "").ncclKernel(7, 1, 10, 50).compute(2, 50, 60)),
	makespans: map[int64]float64{0: 20, 500: 520},
}, {
	name:      "the time in cudaDeviceSynchronize is no computation",
	files:     profiles(rank(0, 2).nccl("barrier", 1, 0, 0, 900, "").cuda("cudaDeviceSynchronize", 1, 902).compute(910, 910, 920)),
	makespans: map[int64]float64{10: 30}, calls: "barrier[0 1] [0]",
}, {
	name: "nor is that in a copy to pageable memory",
	files: profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 900, "").wait(1).cuda("cudaMemcpyAsync", 1, 903).
		event("gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", 7, 900, 902, "").compute(910, 910, 920)),
	makespans: map[int64]float64{10: 30},
}, {
	name: "the kinds and their sizes; a call without a kernel is none",
	files: profiles(rank(0, 4).then("_allgather_base", 10, "").then("_reduce_scatter_base", 40, "").operator("allreduce", 0, 3.6, "").
		then("all_to_all", 40, `"In split size": "[]", `).then("broadcast", 5, "").then("reduce", 6, "").then("gather", 7, "").then("scatter", 8, "")),
	calls: "allgather[0 1 2 3] [40] reduce_scatter[0 1 2 3] [40] alltoall[0 1 2 3] [120] broadcast[0 1 2 3] [20] " +
		"reduce[0 1 2 3] [24] gather[0 1 2 3] [28] scatter[0 1 2 3] [32]",
}, {
	name:  "splits count rows, and are scaled to the elements",
	files: profiles(rank(0, 2).then("all_to_allv", 100, `"In split size": "[1, 3]", `), rank(1, 2).then("all_to_allv", 10, `"In split size": "[]", `)),
	calls: "alltoallv[0 1] [20 300]",
}, {
	name:  "splits that are cut short share the rest",
	files: profiles(rank(0, 4).then("all_to_allv", 100, `"In split size": "[10, 30, ...]", `)),
	calls: "alltoallv[0 1 2 3] [120 360 360 360]", warning: "the rest is spread evenly: 1",
}, {
	name: "an execution trace adds splits", files: files{"a.json": oldProfile(), "b.json": executionTrace},
	calls: "alltoallv[0 1] [24 8]", warning: assumesWorld,
}, {
	name: "one of another process does not", files: files{"a.json": oldProfile(), "b.json": strings.Replace(executionTrace, "9", "8", 1)},
	calls: "alltoall[0 1] [16]", warning: "for want of an execution trace beside the profile: 1",
}, {
	name: "members that are cut short come from the start and the stride",
	files: profiles(rank(1, 6).then("allreduce", 1, `"Process Group Name": "4", "Process Group Ranks": "[1, ...]", "Group size": 3, `+
		`"Global rank start": 1, "Global rank stride": 2, `)),
	calls: "allreduce[0 2 4] [4] allreduce[1 3 5] [4]",
}, {
	name: "or from pg_config, whose default group outranks world_size",
	files: replaced(profiles(rank(0, 2).then("allreduce", 1, `"Process Group Name": "4", "Process Group Ranks": "[0, ...]", `)), `"world_size": 2`,
		`"world_size": 2, "pg_config": [{"pg_name": "0", "pg_desc": "default_pg", "pg_size": 4}, {"pg_name": "4", "ranks": [0, 2]}]`),
	calls: "allreduce[0 2] [4] allreduce[1 3] [4]",
}, {
	name:  "without distributedInfo, the groups give the size of the job",
	files: replaced(profiles(rank(0, 2).then("allreduce", 1, group("4", "", 0, 1, 2))), "distributedInfo", "other"),
	calls: "allreduce[0 1 2] [4]",
}, {
	name: "ranks keep their offsets, from different bases",
	files: files{
		"f": strings.Replace(rank(0, 2).nccl("allreduce", 1, 0, 0, 310, "").wait(1).compute(1, 310, 320).String(), "{", `{"baseTimeNanoseconds": 1700000000000000000, `, 1),
		"g": strings.Replace(rank(1, 2).nccl("allreduce", 1, 100, 100, 110, "").wait(101).compute(101, 110, 120).String(), "{", `{"baseTimeNanoseconds": 1700000000000200000, `, 1),
	},
	makespans: map[int64]float64{10: 320}, recorded: 320,
}, {
	name: "a clock that is a second off is aligned",
	files: profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 310, "").wait(1).compute(1, 310, 320),
		rank(1, 2).nccl("allreduce", 1, 1e6, 1e6, 1e6+10, "").wait(1e6+1).compute(1e6+1, 1e6+10, 1e6+20)),
	makespans: map[int64]float64{10: 320}, recorded: 320, warning: "clocks were moved, so that their common calls end together: 1",
}, {
	name: "collectives match by step, and those of a step that one rank lacks are dropped",
	files: profiles(rank(0, 2).step(1, 0, 1.5).step(2, 2, 200).then("allreduce", 1, "").then("allreduce", 2, ""),
		rank(1, 2).step(2, 0, 200).nccl("allreduce", 2, 0, 110, 115, "").wait(1).compute(1, 115, 120)),
	calls: "allreduce[0 1] [8]", skipped: "allreduce that some member's file lacks:1",
}, {
	name: "or by Seq",
	files: profiles(rank(0, 2).then("allreduce", 1, `"Seq": 8, `).then("allreduce", 2, `"Seq": 9, `),
		rank(1, 2).nccl("allreduce", 2, 0, 110, 115, `"Seq": 9, `).wait(1).compute(1, 115, 120)),
	calls: "allreduce[0 1] [8]", skipped: "allreduce that some member's file lacks:1",
}, {
	name:  "calls of Gloo are counted",
	files: profiles(rank(0, 2).then("allreduce", 1, "").event("user_annotation", "gloo:all_gather", 1, 3, 4, "")),
	calls: "allreduce[0 1] [4]", skipped: "gloo:all_gather:2",
}, {
	name: "a batch of sends and receives is one kernel, whose sends go first",
	files: profiles(
		rank(0, 2).operator("recv", 2, 0, from(1)).operator("send", 1, 1, to(1)).ncclKernel(20, 2, 10, 90).wait(3).compute(3, 90, 100),
		rank(1, 2).operator("recv", 1, 0, from(0)).operator("send", 2, 1, to(0)).ncclKernel(20, 2, 50, 90).wait(3).compute(3, 90, 95)),
	calls: "send[0 1] [4] send[1 0] [8]", makespans: map[int64]float64{0: 58},
}, {
	name:  "ranks without NCCL",
	files: profiles(rank(0, 4).compute(0, 0, 10)), warning: "the ranks have no NCCL calls", makespans: map[int64]float64{0: 10},
}}

func TestPyTorch(t *testing.T) { checkGPU(t, pytorchScenarios) }

func TestAKernelFromBeforeTheProfileKeepsItsTime(t *testing.T) {
	p := rank(0, 2).event("kernel", "ncclDevKernel_AllReduce", 20, 0, 100, "").nccl("allreduce", 1, 5, 100, 105, "").wait(6).compute(6, 105, 110)
	checkGPU(t, []gpuScenario{{
		files: profiles(p), calls: "allreduce[0 1] [4]", makespans: map[int64]float64{20: 125},
		skipped: "NCCL kernel launched before the profile began:2",
	}})
}

func TestStepsAreRegionsAndLabels(t *testing.T) {
	// The CPU ends both steps long before the GPU does, whose steps end at 110 and 120 µs.
	p := rank(0, 2).step(41, 0, 1.5).step(42, 2, 4).then("allreduce", 1, "").then("allreduce", 1, group("3", "mesh_dp", 0, 1))
	r := must(profiles(p).convert(t, convert.Options{}))
	var got []string
	for _, c := range r.gpuCalls(t) {
		got = append(got, fmt.Sprint(c.label.Component, c.label.Group))
	}
	for _, v := range r.playTimed(t, each(5)).visits {
		if v.Task == 1 {
			got = append(got, fmt.Sprint(v.Region, v.Occurrence, v.Start, v.End))
		}
	}
	want := []string{
		"allreduce0", "mesh_dp1", fmt.Sprint("step", 1, unit.Time(0), 110*unit.Microsecond),
		fmt.Sprint("step", 2, 110*unit.Microsecond, 120*unit.Microsecond),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A rank waits only for the part of a collective that nothing overlaps, although its CPU waits for 315 µs.
func TestWaitingForTheGPUIsComputation(t *testing.T) {
	r := must(overlap.convert(t, convert.Options{}))
	for us, exposed := range map[int64]unit.Time{0: 0, 98: 0, 198: 100 * unit.Microsecond} {
		if task := r.playTimed(t, each(us)).Tasks[1]; task.Compute != 300*unit.Microsecond || task.Wait != exposed {
			t.Errorf("with a collective of %d µs: %+v", us, task)
		}
	}
	if *r.RecordedMPIPS != int64(100*unit.Microsecond) {
		t.Errorf("the recorded run waited for %d ps", *r.RecordedMPIPS)
	}
	// The allreduce takes about 1.5 µs on this fabric, and stays hidden.
	if ends, _ := r.play(t, "replay.compute_scale=0.5", "job.0.library=none"); !slices.Equal(ends, []int64{150_000, 150_000}) {
		t.Errorf("at twice the speed the ranks end at %v ns", ends)
	}
}

// The stream waits for the allreduce, but would otherwise have waited for the CPU's next launch at 500 µs. So the wait
// comes out of the computation, and none of it is exposed.
func TestAWaitCanBeHiddenByTheCPU(t *testing.T) {
	p := rank(0, 2).nccl("allreduce", 1, 0, 0, 10, "").wait(1).compute(1, 10, 20).compute(500, 500, 600)
	task := must(profiles(p).convert(t, convert.Options{})).playTimed(t, each(201)).Tasks[0]
	if task.Finish != 600*unit.Microsecond || task.Wait != 200*unit.Microsecond || task.Compute != 400*unit.Microsecond {
		t.Errorf("%+v", task)
	}
}

func TestPyTorchRefusals(t *testing.T) {
	allreduce := func(number, world, floats int) *profile { return rank(number, world).then("allreduce", floats, "") }
	twoGPUs := allreduce(0, 2, 1).then("allreduce", 1, "")
	twoGPUs.events[2] = strings.Replace(twoGPUs.events[2], `"pid": 0`, `"pid": 1`, 1)
	checkRefused(t, "pytorch", map[string]files{
		"in, event 7: the profile does not have the size of this allreduce: record it again, with record_shapes=True": replaced(overlap, "Input", "Other"),
		"in has no work on a GPU: record with activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]":               replaced(overlap, `"kernel"`, `"other"`),
		"in does not say what its 1 NCCL kernels do: record with activities=":                                         replaced(overlap, "nccl:", "other:"),

		"in ends in the middle of its JSON":                                             {"f": overlap["f"][:900]},
		"in, entry 3 of traceEvents, near byte":                                         replaced(overlap, `"dur": 90`, `"dur": "long"`),
		"more follows the JSON object":                                                  {"f": overlap["f"] + overlap["f"]},
		`the size of the type "Odd" is not known`:                                       replaced(overlap, "float", "Odd"),
		"in has times that are negative or days apart":                                  replaced(overlap, "1700000000000303", "1800000000000303"),
		"in is an execution trace, which has no times on the GPU":                       {"f": executionTrace},
		"in has NCCL kernels on 2 GPUs":                                                 profiles(twoGPUs),
		"does not name the peer of this send or receive":                                profiles(rank(0, 2).then("send", 1, "")),
		"does not say which calls are coalesced in this kernel":                         replaced(overlap, "nccl:all_reduce", "nccl:coalesced"),
		"has reduce_scatter of 8 bytes where":                                           profiles(rank(0, 2).then("_reduce_scatter_base", 2, ""), rank(1, 2).then("_reduce_scatter_base", 4, "")),
		"does not list the 2 members of process group":                                  profiles(rank(0, 4).then("allreduce", 1, `"Process Group Name": "1", "Group size": 2, `)),
		"must differ, lie within 0 to 3 and include rank 0":                             profiles(rank(0, 4).then("allreduce", 1, group("1", "", 2, 3))),
		"the alltoall has 3 splits, but its group has 2 members":                        profiles(rank(0, 2).then("all_to_all", 6, `"In split size": "[1, 2, 3]", `)),
		"in/f and in/g are both of rank 0":                                              profiles(allreduce(0, 2, 1), allreduce(0, 2, 1)),
		"in/f is of a job of 2 ranks, but in/g of one of 4":                             profiles(allreduce(0, 2, 1), allreduce(1, 4, 1)),
		"in/f, event 3 has allreduce of 4 bytes where in/g, event 3 has allreduce of 8": profiles(allreduce(0, 2, 1), allreduce(1, 2, 2)),
		"most collectives are missing from some member's file":                          profiles(allreduce(0, 2, 1).step(1, 0, 9), allreduce(1, 2, 1).step(2, 0, 9)),
		"in/f, event 3: this receive of rank 0 can never end": profiles(rank(0, 2).then("recv", 1, from(1)).then("send", 1, to(1)),
			rank(1, 2).then("recv", 1, from(0)).then("send", 1, to(0))),
	})
}

// Real profiles have kernels that start before their launch, that overlap on a stream, or that lack a launch. Whatever
// the times, a rank's own collectives fit those of its copies, and they all reach the output.
func TestProfilesWithAnyTimesConvert(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		p, collectives := rank(0, 4), int64(0)
		for i := range rapid.IntRange(0, 60).Draw(rt, "events") {
			time := func() float64 { return float64(rapid.IntRange(0, 40).Draw(rt, "time")) }
			start, stream, other := time(), rapid.IntRange(7, 9).Draw(rt, "stream"), rapid.IntRange(7, 9).Draw(rt, "other")
			end := start + time()/4
			switch rapid.IntRange(0, 7).Draw(rt, "kind") {
			case 0:
				p.step(i, start, end)
			case 1:
				p.correlation++
				p.event("kernel", "work", stream, start, end, "")
			case 2:
				args := []string{"", group("1", "", 0, 1), group("2", "", 0, 2)}[other-7]
				p.operator("allreduce", i+1, float64(i), args).ncclKernel(stream, float64(i), start, end)
				collectives++
			case 3:
				p.cuda(rapid.SampledFrom([]string{"cudaStreamWaitEvent", "cudaEventSynchronize", "cudaDeviceSynchronize"}).Draw(rt, "call"), start, end)
			case 4:
				p.wait(start).event("cuda_sync", "Stream Wait Event", stream, start, end,
					fmt.Sprintf(`"stream": %d, "wait_on_stream": %d, "wait_on_cuda_event_record_corr_id": %g, `, stream, other, time()))
			default:
				p.on(stream, time(), start, end)
			}
		}
		r, err := profiles(p.compute(0, 0, 1)).convert(t, convert.Options{})
		if err != nil || r.Collectives["allreduce"] != 4*collectives {
			rt.Fatalf("%v %+v\n%s", err, r, p)
		}
		if task := r.playTimed(t, each(0)).Tasks[3]; task.Wait != 0 || int64(task.Finish) > *r.RecordedPS {
			rt.Fatalf("without a network: %+v, but the run took %d ps\n%s", task, *r.RecordedPS, p)
		}
	})
}

// fuzzGPU fuzzes a trace of one file or two. The job has at most 8 ranks, whatever size the files give.
func fuzzGPU(f *testing.F, format string, names [2]string, seeds ...[]gpuScenario) {
	for _, s := range slices.Concat(seeds...) {
		var texts []string
		for _, text := range s.files {
			texts = append(texts, text)
		}
		slices.Sort(texts)
		f.Add(texts[0], append(texts, "")[1], uint8(s.opts.Ranks+7))
	}
	f.Fuzz(func(t *testing.T, first, second string, ranks uint8) {
		trace := files{names[0]: first, names[1]: second}
		if second == "" {
			trace = files{"f": first}
		}
		checkAny(t, trace, convert.Options{Format: format, Ranks: int(ranks%8) + 1})
	})
}

func FuzzPyTorch(f *testing.F) {
	fuzzGPU(f, "pytorch", [2]string{"a.json", "b.json"}, pytorchScenarios, waitScenarios, kernelScenarios, ranksScenarios)
}
