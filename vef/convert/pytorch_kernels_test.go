package convert_test

import (
	"fmt"
	"testing"
)

// launch adds a kernel of the given name and arguments.
func (p *profile) launch(name string, stream int, launch, start, end float64, args string) *profile {
	return p.cuda("cudaLaunchKernel", launch, launch).event("kernel", name, stream, start, end, args)
}

// awaited adds 10 µs of computation that waits for what ends at the given time.
func (p *profile) awaited(end float64) *profile { return p.wait(9).compute(9, end, end+10) }

// withGroups gives a rank of 4 a pg_config with the default group, a group of one, and any others.
func (p *profile) withGroups(others string) *profile {
	p.head = `"distributedInfo": {"rank": 0, "world_size": 4, "pg_config": [{"pg_name": "0", "pg_desc": "default_pg", ` +
		`"pg_size": 4, "ranks": [0, 1, 2, 3]}, {"pg_name": "1", "pg_size": 1, "ranks": [0]}` + others + `]}`
	return p
}

// symmetric has an operator of symmetric memory, whose kernel lasts 500 µs between two computations of 10.
func symmetric(operator, args string) *profile {
	return rank(0, 4).compute(0, 0, 10).event("cpu_op", "symm_mem::"+operator, 1, 1, 3, args).
		launch("void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>()", 7, 2, 10, 510, "").compute(4, 510, 520)
}

// unequalScatter is a reduce-scatter as PyTorch runs one with unequal blocks: as a reduce for each member.
func unequalScatter(number, floats int) *profile {
	p := rank(number, 4).event("cpu_op", "record_param_comms", 1, 0, 8, fmt.Sprintf(
		`"Collective name": "reduce_scatter", "In msg nelems": %d, "Out msg nelems": %d, "dtype": "Float", `, 4*floats, floats))
	for i := range 4 {
		p.event("user_annotation", "nccl:_reduce_oop", 1, float64(1+i), float64(1+i)+0.5, "")
	}
	return p.event("user_annotation", "nccl:coalesced", 1, 6, 7, "").ncclKernel(20, 6, 10, 20).awaited(20)
}

const (
	kernelsAllreduce = `"Collective name": "allreduce", "In msg nelems": 2, "dtype": "Float", `
	symmetricShapes  = `"Input Dims": [[10, 3], [7], []], "Input type": ["c10::BFloat16", "float", ""], `
)

var kernelScenarios = []gpuScenario{{
	name:  "RCCL runs collectives in MSCCL's kernels",
	files: replaced(profiles(rank(0, 2).nccl("allreduce", 2, 0, 0, 500, "").awaited(500)), "ncclDevKernel_SendRecv", "mscclKernel_Sum_float"),
	calls: "allreduce[0 1] [8]", makespans: map[int64]float64{20: 30},
}, {
	name: "a kernel of any name can have a call in its arguments, but PyTorch's own within the call compute",
	files: profiles(rank(0, 2).operator("allreduce", 2, 0, "").launch("void c10d::checkForNaN<float>()", 7, 0, 0, 5, kernelsAllreduce).
		launch("allreduce8", 20, 0.25, 5, 500, kernelsAllreduce).awaited(500)),
	calls: "allreduce[0 1] [8]", makespans: map[int64]float64{20: 35},
}, {
	name:  "a call with two kernels is one call",
	files: profiles(rank(0, 2).nccl("allreduce_coalesced", 2, 0, 0, 200, "").ncclKernel(20, 0.25, 200, 500).awaited(500)),
	calls: "allreduce[0 1] [8]", makespans: map[int64]float64{20: 30},
}, {
	name: "and so is a batch",
	files: profiles(rank(0, 2).operator("allreduce", 2, 0, "").event("user_annotation", "nccl:coalesced", 1, 1, 4, "").
		ncclKernel(20, 1, 1, 200).ncclKernel(20, 2, 200, 500).awaited(500)),
	calls: "allreduce[0 1] [8]", makespans: map[int64]float64{20: 30},
}, {
	name: "another library's kernel is no part of a batch that is left open",
	files: profiles(rank(0, 2).operator("allreduce", 2, 0, "").event("user_annotation", "nccl:coalesced", 1, 1, 8, "").
		ncclKernel(20, 1, 1, 200).wait(2).ncclKernel(20, 3, 200, 500).awaited(500)),
	calls: "allreduce[0 1] [8]", skipped: "NCCL kernel of a CUDA graph, or not from torch.distributed:2",
}, {
	name: "a batch does not claim a collective in a group of one",
	files: profiles(
		rank(0, 2).operator("allreduce", 9, 0, group("1", "", 0)).operator("send", 1, 1, to(1)).ncclKernel(20, 2, 10, 20).awaited(20),
		rank(1, 2).operator("allreduce", 9, 0, group("2", "", 1)).operator("recv", 1, 1, from(0)).ncclKernel(20, 2, 10, 20).awaited(20)),
	calls: "send[0 1] [4]",
}, {
	name: "nor does a CUDA graph claim the calls of its capture",
	files: profiles(rank(0, 2).nccl("allreduce", 2, 0, 0, 5, "").operator("broadcast", 9, 1, "").
		cuda("cudaGraphLaunch", 2, 3).event("kernel", "ncclDevKernel_Broadcast", 20, 5, 20, "").awaited(20)),
	calls: "allreduce[0 1] [8]", skipped: "NCCL kernel of a CUDA graph, or not from torch.distributed:2",
}, {
	name:  "a reduce-scatter can have unequal blocks, and empty ones",
	files: profiles(unequalScatter(0, 1), unequalScatter(1, 5), unequalScatter(2, 0), unequalScatter(3, 2)),
	calls: "reduce_scatter[0 1 2 3] [4 20 0 8]",
}, {
	name:  "so can an allgather",
	files: profiles(rank(0, 2).then("all_gather", 1, ""), rank(1, 2).then("all_gather", 5, "")),
	calls: "allgather[0 1] [4 20]",
}, {
	name:  "a collective of symmetric memory is among the only members that a group has",
	files: profiles(symmetric("multimem_all_reduce_", symmetricShapes).withGroups(`, {"pg_name": "2", "ranks": [0, 1, 2, 3]}`)),
	calls: "allreduce[0 1 2 3] [60]", makespans: map[int64]float64{30: 50},
}, {
	name:  "one that copies has its input after the buffer",
	files: profiles(symmetric("one_shot_all_reduce_copy", symmetricShapes).withGroups("")),
	calls: "allreduce[0 1 2 3] [28]",
}, {
	name:    "it is skipped where the groups differ",
	files:   profiles(symmetric("multimem_all_reduce_", symmetricShapes).withGroups(`, {"pg_name": "2", "ranks": [0, 1]}`)),
	skipped: "symm_mem::multimem_all_reduce_:4", makespans: map[int64]float64{30: 520},
}, {
	name:  "or without shapes",
	files: profiles(symmetric("multimem_all_reduce_", "").withGroups("")), skipped: "symm_mem::multimem_all_reduce_:4",
}, {
	name:  "and so is one that is fused with computation",
	files: profiles(symmetric("fused_all_gather_matmul", symmetricShapes).withGroups("")), skipped: "symm_mem::fused_all_gather_matmul:4",
}, {
	name: "other libraries' kernels are counted, and keep their time",
	files: profiles(rank(0, 2).launch("void deep_ep::internode_ll::dispatch<true, false, 6144>()", 7, 0, 0, 10, "").
		launch("void vllm::cross_device_reduce_1stage<half, 2>()", 7, 1, 10, 20, "").launch("nvshmemi_proxy_rma_entrypoint", 7, 2, 20, 30, "")),
	skipped: "kernel of DeepEP:2 kernel of NVSHMEM:2 kernel of a custom allreduce:2", makespans: map[int64]float64{0: 30},
	warning: "skipped, so the output lacks their traffic and waits: kernel of DeepEP: 2",
}}

func TestKernelsAndTheirCalls(t *testing.T) { checkGPU(t, kernelScenarios) }
