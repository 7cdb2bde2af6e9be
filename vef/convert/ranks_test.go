package convert_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
)

// stage returns a rank of a pipeline of two stages, with two data-parallel ranks in each.
func stage(number int) *profile {
	if number < 2 {
		return rank(number, 4).then("send", 1, to(number+2)).then("allreduce", 10, group("1", "", 0, 1))
	}
	return rank(number, 4).then("recv", 1, from(number-2)).then("allreduce", 20, group("2", "", 2, 3))
}

// tensorAndData is rank 0 of 4, with a group of neighbours and a group across those.
func tensorAndData(inner, outer string) files {
	return profiles(rank(0, 4).then("allreduce", 50, group("1", inner, 0, 1)).then("allreduce", 10, group("3", outer, 0, 2)))
}

// shardsAndReplicas is rank 0 of 4 in hybrid sharding.
func shardsAndReplicas(shards, replicas string) files {
	return profiles(rank(0, 4).then("_reduce_scatter_base", 100, group("1", shards, 0, 1)).then("allreduce", 50, group("3", replicas, 0, 2)))
}

// megatron returns a rank of 8, with 2 of tensor parallelism innermost, then 2 of data parallelism, and 2 stages.
func megatron(n int) *profile {
	p := rank(n, 8)
	if pipeline := group("1", "PIPELINE_MODEL_PARALLEL_GROUP", n%4, n%4+4); n < 4 {
		p.then("send", 1, pipeline+to(n+4))
	} else {
		p.then("recv", 1, pipeline+from(n-4))
	}
	model := n & 2
	return p.then("allreduce", 10, group("2", "DATA_PARALLEL_GROUP", n&^2, n|2)).
		then("allreduce", 2, group("3", "MODEL_PARALLEL_GROUP", model, model+1, model+4, model+5))
}

// ring is rank 2 of 6, which sends to the next of a ring of three and receives from the previous in one kernel.
func ring() files {
	members := group("1", "", 0, 2, 4)
	return profiles(rank(2, 6).operator("send", 1, 0, members+to(4)).operator("recv", 1, 1, members+from(0)).ncclKernel(20, 2, 10, 20).awaited(20))
}

var ranksScenarios = []gpuScenario{{
	name: "the model's size and each rank's batch stay fixed", opts: convert.Options{Ranks: 4},
	files:      profiles(rank(0, 2).then("allreduce", 100, "").then("allgather", 100, "").then("reduce_scatter", 200, "").then("all_to_all", 100, "")),
	calls:      "allreduce[0 1 2 3] [400] allgather[0 1 2 3] [200] reduce_scatter[0 1 2 3] [200] alltoall[0 1 2 3] [300]",
	assumption: "an allreduce's vector, an allgather's whole result, a reduce-scatter's whole input and each rank's total in an alltoall",
}, {
	name: "a job can shrink, to any size", opts: convert.Options{Ranks: 3},
	files: profiles(rank(0, 8).then("allgather", 3, "").then("reduce_scatter", 25, "")),
	calls: "allgather[0 1 2] [32] reduce_scatter[0 1 2] [33 33 34]", assumption: "from 8 to 3 ranks",
}, {
	name: "the copies of a rank share what it received", opts: convert.Options{Ranks: 4},
	files: profiles(rank(0, 2).then("all_to_allv", 100, `"In split size": "[1, 3]", `)),
	calls: "alltoallv[0 1 2 3] [150 450 150 450]",
}, {
	name: "subgroups are repeated for the missing ranks", files: tensorAndData("", ""),
	calls: "allreduce[0 1] [200] allreduce[0 2] [40] allreduce[1 3] [40] allreduce[2 3] [200]",
}, {
	name: "the group that is called data-parallel grows", files: tensorAndData("mesh_tp", "mesh_dp"), opts: convert.Options{Ranks: 6},
	calls:      "allreduce[0 1] [200] allreduce[0 2 4] [40] allreduce[1 3 5] [40] allreduce[2 3] [200] allreduce[4 5] [200]",
	assumption: `keep their size and are repeated, unless --grow names them: "mesh_tp" of 2`,
}, {
	name: "of shards and replicas, the replicas grow", files: tensorAndData("mesh_dp_shard", "mesh_dp_replicate"), opts: convert.Options{Ranks: 6},
	assumption: `change with the job: "mesh_dp_replicate" from 2 to 3 ranks`,
}, {
	name: "without descriptions, the group with the largest reduction grows", files: tensorAndData("", ""), opts: convert.Options{Ranks: 8},
	calls: "allreduce[0 1 4 5] [200] allreduce[0 2] [40] allreduce[1 3] [40] allreduce[2 3 6 7] [200] allreduce[4 6] [40] allreduce[5 7] [40]",
}, {
	name: "or the one that is named", files: tensorAndData("", ""), opts: convert.Options{Ranks: 6, Grow: []string{"3"}},
	calls: "allreduce[0 1] [200] allreduce[0 2 4] [40] allreduce[1 3 5] [40] allreduce[2 3] [200] allreduce[4 5] [200]",
}, {
	name: "tensor parallelism alone has nothing to grow", opts: convert.Options{Ranks: 4},
	files: profiles(rank(0, 2).then("allreduce", 1, group("1", "TENSOR_MODEL_PARALLEL_GROUP", 0, 1))),
	calls: "allreduce[0 1] [4] allreduce[2 3] [4]", assumption: "the copies of the job do not communicate",
}, {
	name: "a rank repeats one of its stage", files: profiles(stage(0), stage(3)),
	calls: "send[0 2] [4] allreduce[0 1] [40] send[1 3] [4] allreduce[2 3] [80]", assumption: "one of its pipeline stage",
}, {
	name: "pipelines are repeated, and each stage's gradients span them", files: profiles(stage(0), stage(3)), opts: convert.Options{Ranks: 8},
	calls: "send[0 2] [4] allreduce[0 1 4 5] [40] send[1 3] [4] allreduce[2 3 6 7] [80] send[4 6] [4] send[5 7] [4]",
}, {
	name: "a group along two axes tiles the job", files: profiles(megatron(0), megatron(7)),
	calls: "send[0 4] [4] allreduce[0 2] [40] allreduce[0 1 4 5] [8] send[1 5] [4] allreduce[1 3] [40] " +
		"send[2 6] [4] allreduce[2 3 6 7] [8] send[3 7] [4] allreduce[4 6] [40] allreduce[5 7] [40]",
}, {
	name: "a shard shrinks as its group grows, also in the allreduce of its replicas", files: shardsAndReplicas("shard", "replicate"),
	opts:  convert.Options{Ranks: 8, Grow: []string{"shard"}},
	calls: "reduce_scatter[0 1 4 5] [100] allreduce[0 2] [100] allreduce[1 3] [100] reduce_scatter[2 3 6 7] [100] allreduce[4 6] [100] allreduce[5 7] [100]",
}, {
	name: "activations of the same size do not", files: shardsAndReplicas("mesh_dp", "mesh_tp"), opts: convert.Options{Ranks: 8},
	calls: "reduce_scatter[0 1 4 5] [100] allreduce[0 2] [200] allreduce[1 3] [200] reduce_scatter[2 3 6 7] [100] allreduce[4 6] [200] allreduce[5 7] [200]",
}, {
	name: "on a mesh without names, the group that reduces the shards has the replicas", files: shardsAndReplicas("", ""), opts: convert.Options{Ranks: 6},
	calls: "reduce_scatter[0 1] [200] allreduce[0 2 4] [200] allreduce[1 3 5] [200] reduce_scatter[2 3] [200] reduce_scatter[4 5] [200]",
}, {
	name: "one rank stands for a ring", files: ring(), assumption: "around a ring",
	calls: "send[0 2] [4] send[1 3] [4] send[2 4] [4] send[3 5] [4] send[4 0] [4] send[5 1] [4]",
}, {
	name:  "also with a kernel for each message, if the group is named so, and the ring is repeated",
	files: profiles(rank(0, 2).then("send", 1, group("1", "mesh_cp", 0, 1)+to(1)).then("recv", 1, group("1", "mesh_cp", 0, 1)+from(1))),
	opts:  convert.Options{Ranks: 4}, calls: "send[0 1] [4] send[1 0] [4] send[2 3] [4] send[3 2] [4]",
}, {
	name:  "one file stands for all if those at hand disagree",
	files: profiles(rank(0, 4).then("allreduce", 1, ""), rank(1, 4).then("allreduce", 2, "")),
	calls: "allreduce[0 1 2 3] [4]", warning: "only rank 0 is used",
}}

func TestRanks(t *testing.T) { checkGPU(t, ranksScenarios) }

func TestOneFileOfEachStageGivesWhatAllGive(t *testing.T) {
	all := files{}
	for n := range 8 {
		all[fmt.Sprint("rank", n)] = megatron(n).String()
	}
	for _, opts := range []convert.Options{{}, {Ranks: 24}} {
		want := fmt.Sprint(must(all.convert(t, opts)).gpuCalls(t))
		for _, some := range []files{profiles(megatron(0), megatron(4)), profiles(megatron(0), megatron(3), megatron(5), megatron(6))} {
			if got := fmt.Sprint(must(some.convert(t, opts)).gpuCalls(t)); got != want {
				t.Errorf("%d files with --ranks %d give\n%s, but all give\n%s", len(some), opts.Ranks, got, want)
			}
		}
	}
}

func TestRanksRefusals(t *testing.T) {
	for want, s := range map[string]gpuScenario{
		"no other can stand for rank 2":                         {files: profiles(stage(0))},
		"no other can stand for rank 1":                         {files: profiles(rank(0, 2).then("send", 1, to(1)).then("recv", 1, from(1)))},
		"repeat every 6 ranks, which 8 ranks do not":            {files: ring(), opts: convert.Options{Ranks: 8}},
		"repeat every 4 ranks, which 6 ranks do not":            {files: profiles(stage(0), stage(3)), opts: convert.Options{Ranks: 6}},
		`give --grow one of those that have ("tp" and "3")`:     {files: tensorAndData("tp", ""), opts: convert.Options{Ranks: 8, Grow: []string{"dp"}}},
		"--grow has no meaning unless the job changes its size": {files: overlap, opts: convert.Options{Grow: []string{"dp"}}},
		"--ranks has no meaning for a trace in the format goal": {files: one("num_ranks 1|rank 0 {}"), opts: convert.Options{Ranks: 2}},
	} {
		if _, err := s.files.convert(t, s.opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

// The records follow the communication, however many kernels lie between, and a resized job has no recorded time.
func TestKernelsAreFoldedIntoGaps(t *testing.T) {
	lines := func(kernels int) int {
		p := rank(0, 2)
		for i := range kernels {
			p.compute(float64(i)/100, 3*float64(i), 3*float64(i)+2)
		}
		p.nccl("allreduce", 1, 50, 1e4, 1e4+5, "").wait(51).compute(51, 1e4+5, 1e4+9)
		r := must(profiles(p).convert(t, convert.Options{Ranks: 16}))
		if r.RecordedPS != nil {
			t.Errorf("the recorded time of 2 ranks is given for 16")
		}
		return strings.Count(r.text, "\n")
	}
	if few, many := lines(3), lines(3000); many > few {
		t.Errorf("3 kernels give %d lines, and 3,000 give %d", few, many)
	}
}
