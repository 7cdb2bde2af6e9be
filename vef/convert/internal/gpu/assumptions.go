package gpu

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// assumptions says in sentences how the output's ranks were made from the files.
func (j *job) assumptions() (list []string) {
	say := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	if j.World == 0 && j.world > 1 {
		say("the file does not say how many ranks ran: they are taken to be %d, which --ranks sets", j.world)
	}
	switch missing := j.world - len(j.Ranks); {
	case missing > 0 && j.axes != nil:
		say("there are files for %s of %d: each other rank repeats one of its pipeline stage", j.fileRanks(), j.world)
	case missing > 0:
		repeated := j.fileRanks()
		if len(j.Ranks) > 1 {
			repeated = "each of " + repeated
		}
		say("%s of %d is repeated for the others, which is right for data and tensor parallelism", repeated, j.world)
	}
	if j.rings != nil && len(j.Ranks) < j.world {
		say("the ranks pass messages around a ring, as in context parallelism, so any of a ring stands for the others")
	}
	if len(j.seats) == j.world {
		return list
	}
	say("the job goes from %d to %d ranks by data parallelism: each rank computes as recorded, on a batch of the "+
		"same size", j.world, len(j.seats))
	var grown, kept []string
	for _, f := range j.families {
		if f.grows {
			grown = append(grown, fmt.Sprintf("%s from %d to %d ranks", f.name(), f.size, f.size*len(j.seats)/j.world))
		} else {
			kept = append(kept, fmt.Sprintf("%s of %d", f.name(), f.size))
		}
	}
	if grown == nil {
		say("no process group seems to be data-parallel, so the copies of the job do not communicate; --grow names one")
	} else {
		say("process groups that change with the job: %s", wording.List(grown))
	}
	if kept != nil {
		say("process groups that keep their size and are repeated, unless --grow names them: %s", wording.List(kept))
	}
	if j.axes != nil {
		say("pipelines keep their stages and their messages, and are repeated")
	}
	if j.rings != nil {
		say("rings keep their size and their messages, and are repeated")
	}
	hasShards := func(r *Rank) bool {
		return slices.ContainsFunc(r.Ops, func(op Op) bool { return op.isOfGrowingShards() })
	}
	if slices.ContainsFunc(j.Ranks, hasShards) {
		say("an allreduce of a reduce-scatter's block changes its size with that block")
	}
	if sizes := j.fixedSizes(); sizes != nil {
		say("sizes that stay as recorded: %s", wording.List(sizes))
	}
	return list
}

// fileRanks names the ranks that have a file.
func (j *job) fileRanks() string {
	const listed = 8
	if len(j.Ranks) > listed {
		return fmt.Sprintf("%d ranks", len(j.Ranks))
	}
	var numbers []string
	for _, r := range j.Ranks {
		numbers = append(numbers, strconv.Itoa(r.Number))
	}
	if len(numbers) == 1 {
		return "rank " + numbers[0]
	}
	return "ranks " + wording.List(numbers)
}

// fixedSizes says what [meeting.lines] holds fixed, for the operations that the growing groups have.
func (j *job) fixedSizes() (list []string) {
	phrases := map[vef.Op]string{
		vef.Allreduce: "an allreduce's vector", vef.Broadcast: "a broadcast's vector", vef.Reduce: "a reduce's vector",
		vef.Allgather: "an allgather's whole result", vef.ReduceScatter: "a reduce-scatter's whole input",
		vef.Alltoall: "each rank's total in an alltoall",
		vef.Gather:   "each rank's block in a gather", vef.Scatter: "each rank's block in a scatter",
	}
	for _, r := range j.Ranks {
		for i := range r.Ops {
			op := &r.Ops[i]
			phrase := phrases[op.Operation]
			grows := op.Kind == Collective && r.groups[op.group].family.grows
			if grows && phrase != "" && !slices.Contains(list, phrase) {
				list = append(list, phrase)
			}
		}
	}
	return list
}
