package convert_test

import (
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
	name:  "one file stands for all if those at hand disagree",
	files: profiles(rank(0, 4).then("allreduce", 1, ""), rank(1, 4).then("allreduce", 2, "")),
	calls: "allreduce[0 1 2 3] [4]", warning: "only rank 0 is used",
}}

func TestRanks(t *testing.T) { checkGPU(t, ranksScenarios) }

func TestRanksRefusals(t *testing.T) {
	for want, s := range map[string]gpuScenario{
		"no other can stand for rank 2":                         {files: profiles(stage(0))},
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
