package convert_test

import "testing"

// otherAllreduce adds an allreduce on a second communicator, and so on a second stream of NCCL's.
func (p *profile) otherAllreduce(launch, start, end float64) *profile {
	return p.operator("allreduce", 1, launch, group("2", "", 0, 1)).ncclKernel(24, launch, start, end)
}

// hybrid computes for 10 µs before and after a reduce-scatter and an allreduce of its result. The CPU is far ahead.
func hybrid(scatterUS float64) files {
	return profiles(rank(0, 2).compute(0, 0, 10).nccl("_reduce_scatter_base", 2, 1, 10, 10+scatterUS, "").wait(2).
		otherAllreduce(3, 10+scatterUS, 40+scatterUS).wait(4).compute(4, 40+scatterUS, 50+scatterUS))
}

// openBatch has a batch of one allreduce, whose annotation ends at the given time. The computation that waits for it
// is launched when it has long ended. The rank starts with its first launch, at 2 µs.
func openBatch(end float64) files {
	return profiles(rank(0, 2).operator("allreduce", 1, 0, "").event("user_annotation", "nccl:coalesced", 1, 1, end, "").
		ncclKernel(20, 2, 2, 10).wait(4).compute(100, 100, 200))
}

var waitScenarios = []gpuScenario{{
	name:  "a collective waits for the one that made its input, whose recorded time is dropped",
	files: hybrid(5000), makespans: map[int64]float64{0: 20, 100: 220},
}, {
	name:  "also if that was too short to hold it up for long",
	files: hybrid(5), makespans: map[int64]float64{0: 20, 100: 220},
}, {
	name: "or had ended before its launch",
	files: profiles(rank(0, 2).nccl("_reduce_scatter_base", 2, 0, 0, 10, "").wait(1).otherAllreduce(50, 50, 60).
		wait(51).compute(51, 60, 70)),
	makespans: map[int64]float64{10: 70, 100: 210},
}, {
	name: "a blocking collective on the computing stream needs no wait for that",
	files: profiles(rank(0, 2).operator("_reduce_scatter_base", 2, 0, "").ncclKernel(7, 0, 0, 10).otherAllreduce(50, 50, 60).
		wait(51).compute(51, 60, 70)),
	makespans: map[int64]float64{10: 70, 100: 210},
}, {
	name: "a collective that had long been ready, and begins as another ends, has waited for it",
	files: profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 5000, "").compute(1, 1, 10).otherAllreduce(2, 5000, 5010).
		wait(3).compute(3, 5010, 5020)),
	makespans: map[int64]float64{100: 210},
}, {
	name: "independent communicators that merely follow each other can overlap",
	files: profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 48, "").otherAllreduce(50, 50, 60).
		wait(51).compute(51, 60, 70)),
	makespans: map[int64]float64{100: 160},
}, {
	name: "also with computation between their launches, and a wait for that",
	files: profiles(rank(0, 2).nccl("allreduce", 1, 0, 0, 48, "").compute(1, 1, 50).wait(2).otherAllreduce(3, 50, 60).
		wait(4).compute(4, 60, 70)),
	makespans: map[int64]float64{100: 160},
}, {
	name:  "a wait after a batch is the program's",
	files: openBatch(3), makespans: map[int64]float64{0: 198, 500: 600},
}, {
	name:  "also within an annotation that is left open",
	files: openBatch(150), makespans: map[int64]float64{0: 198, 500: 600},
}, {
	name: "or within one that has no kernel, as in a group of one",
	files: profiles(rank(0, 2).event("user_annotation", "nccl:coalesced", 1, 0, 150, "").nccl("allreduce", 1, 2, 2, 10, "").
		wait(4).compute(100, 100, 200)),
	makespans: map[int64]float64{0: 198, 500: 600},
}}

func TestWaitsBetweenStreams(t *testing.T) { checkGPU(t, waitScenarios) }
