package gpu

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// findShards finds the allreduces with which hybrid sharding sums a shard over its replicas. Such a one follows the
// reduce-scatter that made the shard, or a series of those, and has the size of its block.
func (j *job) findShards() {
	const longestSeries = 64 // bounds the search; a series has one call for each bucket of gradients
	for _, r := range j.Ranks {
		var scatters []*Op
		for i := range r.Ops {
			op := &r.Ops[i]
			op.shardOf = nil
			if op.Kind == Collective && op.Operation == vef.ReduceScatter {
				scatters = append(scatters[max(len(scatters)-longestSeries, 0):], op)
			} else if at := slices.IndexFunc(scatters, func(s *Op) bool { return r.reducesShard(op, s) }); at >= 0 {
				op.shardOf = r.groups[scatters[at].group]
				scatters = slices.Delete(scatters, at, at+1)
			} else if op.Operation != vef.Allgather { // the next layer's weights are fetched meanwhile
				scatters = nil
			}
		}
	}
}

// reducesShard reports whether a call can be an allreduce of a reduce-scatter's block, along another dimension of
// data parallelism.
func (r *Rank) reducesShard(op, scatter *Op) bool {
	if op.Kind != Collective || op.Operation != vef.Allreduce {
		return false
	}
	replicas, shards := r.groups[op.group], r.groups[scatter.group]
	return op.Bytes*int64(shards.size) == scatter.Bytes && replicas.grid != shards.grid &&
		replicas.Ranks != nil && shards.Ranks != nil && min(replicas.size, shards.size) > 1 &&
		!modelLike.MatchString(replicas.Description) && !modelLike.MatchString(shards.Description)
}

// isOfGrowingShards reports whether a call is an allreduce of a shard that shrinks as the job grows.
func (op *Op) isOfGrowingShards() bool { return op.shardOf != nil && op.shardOf.family.grows }
