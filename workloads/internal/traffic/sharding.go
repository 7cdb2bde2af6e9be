package traffic

import (
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// A sharding is the data-parallel traffic of a stage whose parameters are sharded, as in FSDP and ZeRO-3. A host holds
// a layer's parameters only while it computes with them, so they are gathered for every pass.
type sharding struct {
	*stage
	// The sharers do the allgathers and reduce-scatters, one at a time in the order of issue, as one communicator's
	// stream does. The replicators allreduce the reduced shards with those of the other shard groups.
	sharers, replicators     []script.Strand
	shardTeams, replicaTeams []script.Team

	gathered []int64 // by host: the hand-off that ends the latest allgather
	toGather int     // the allgathers of this step that are still to be issued
}

func newSharding(st *stage) *sharding {
	sh := &sharding{stage: st, sharers: st.strands(1), replicators: st.strands(2)}
	sh.gathered = make([]int64, len(st.hosts))
	sh.shardTeams = teams(sh.sharers, st.shard, st.tensor)
	sh.replicaTeams = teams(sh.replicators, st.data/st.shard, st.tensor*st.shard)
	return sh
}

// gatherFirst issues a step's first allgather, which cannot come before the optimizer has updated the parameters.
func (sh *sharding) gatherFirst() {
	sh.toGather = 2 * sh.microbatches * sh.owned.len()
	sh.gather()
}

// beginLayer has the hosts wait for a layer's parameters, and prefetch those of the layer that they compute next, in
// this pass or the next.
func (sh *sharding) beginLayer() {
	for i, id := range sh.gathered {
		sh.script.Await(&sh.hosts[i], id)
	}
	if sh.toGather > 0 {
		sh.gather()
	}
}

func (sh *sharding) gather() {
	sh.toGather--
	sh.handOver(sh.hosts, sh.sharers)
	sh.inEach(sh.shardTeams, vef.Allgather, part(sh.parameters, 1, sh.layers*sh.tensor*sh.shard))
	for i := range sh.sharers {
		sh.gathered[i] = sh.script.HandOff(&sh.sharers[i], sh.hosts[i].Place)
	}
}

// reduceLayer reduces a layer's gradients after its backward pass. A host has room only for its shard of them, so that
// is done for every microbatch. The shards add up over the microbatches, and go to the other groups after the last.
func (sh *sharding) reduceLayer() {
	block := part(sh.gradients, 1, sh.layers*sh.tensor*sh.shard)
	sh.handOver(sh.hosts, sh.sharers)
	sh.inEach(sh.shardTeams, vef.ReduceScatter, block)
	if sh.isHybrid() && sh.backwards == sh.microbatches {
		sh.handOver(sh.sharers, sh.replicators)
		sh.inEach(sh.replicaTeams, vef.Allreduce, block)
	}
}

func (sh *sharding) isHybrid() bool { return sh.shard < sh.data }

// awaitGradients has the hosts wait for the step's last reduction.
func (sh *sharding) awaitGradients() {
	if sh.isHybrid() {
		sh.handOver(sh.replicators, sh.hosts)
	} else {
		sh.handOver(sh.sharers, sh.hosts)
	}
}
