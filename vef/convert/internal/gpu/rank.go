// Package gpu turns the ranks of a job on GPUs into VEF. The readers of PyTorch's profiles and of Chakra describe each
// rank that they have a file for as a [Graph] of computation and communication. This package folds that into a few
// records for each communication, repeats the ranks for those without a file, and matches their calls.
//
// A rank's own program follows its main stream, and so waits only where a call holds that up. Its agent makes the
// NCCL calls, in a chain for each stream.
//
//	rank.go        Rank, Op and Group: what a reader provides
//	graph.go       Graph, the dependencies within a rank
//	fold.go        from a graph to records; moment.go has its arithmetic, and program.go its result
//	layout.go      which file stands for which rank, and its groups there; grid.go has their shapes
//	pipeline.go    the pipelines and the rings in which ranks send to each other
//	growth.go      which groups grow with the job; assumptions.go says so in words
//	shards.go      which allreduces are of a shard
//	match.go       which calls are one collective, or one message
//	clocks.go      how far apart the ranks started
//	sizes.go       the bytes of a collective in a group of any size
//	plan.go        Plan, which takes those steps
//	write.go       writing a plan, and the order of the records; labels.go labels them
package gpu

import (
	"fmt"

	"github.com/vefkit/vefkit/vef"
)

// Limits on what a reader may provide. They are far above real jobs, and keep sums within 64 bits.
const (
	MaxRanks  = 1 << 18
	MaxBytes  = 1 << 44 // of one call
	MaxTimePS = 1 << 59 // of one rank: over 6 days
)

// A Trace is the ranks of a job that have a file.
type Trace struct {
	Path  string
	Ranks []*Rank // in the order of their numbers
	// World is the number of ranks in the recorded job, or 0 if the files show no more than one and do not say.
	World int
	// Timed means that the ranks and their calls have recorded times.
	Timed bool
}

// A Rank is the content of one file. The reader must call [Rank.Fold].
type Rank struct {
	Number int
	Path   string
	Ops    []Op // in the order of their issue
	// StartNS is the rank's start on its host's clock, and DurationPS how long it ran from there.
	StartNS, DurationPS int64
	// Skipped counts, by name, the communication that is not among Ops.
	Skipped map[string]int64

	program program
	groups  []*usedGroup // in the order of their first collectives
	// offsetPS is how long after the job's first rank this one started.
	offsetPS int64
}

// A Kind says whether an Op is a collective, a send or a receive.
type Kind uint8

// The kinds of Op.
const (
	Collective Kind = iota
	Send
	Receive
)

// An Op is one call of NCCL.
type Op struct {
	Kind      Kind
	Operation vef.Op // of a collective; an alltoallv is an Alltoall with Splits
	Group     *Group // the calls of one group must share the pointer
	// Bytes is the size of the rank's input: an allgather's or a gather's own block, and the whole buffer of a
	// reduce-scatter, a scatter or an alltoall, with the rank's own share.
	Bytes int64
	// UnequalBlocks means that the members of a reduce-scatter may get blocks of different sizes. Bytes is then the
	// rank's own block times the size of the group.
	UnequalBlocks bool
	// Splits is in proportion to what an alltoall has for each member, or nil if the shares are equal.
	Splits    []int64
	Peer, Tag int // of a send or a receive; Peer is a rank of the recorded job
	Key       Key // of a collective
	Step      int // from 0, or -1 outside all steps
	// StartPS and EndPS are the recorded times of its kernel, from the rank's start.
	StartPS, EndPS int64
	Place          string // within the file, as in "node 7"

	group int  // the index in Rank.groups, for a collective
	ring  axis // around which a send or a receive goes, or zero
	// shardOf is the group whose reduce-scatter made the input of this allreduce, or nil.
	shardOf *usedGroup
}

// A Key is the same in all members' calls of one collective, and in no other call of their group.
type Key struct{ Epoch, Index int64 }

// A Group is a process group.
type Group struct {
	Name        string
	Description string // what the program calls it, or ""
	// Ranks has the members in the group's order, or is nil for the default group, which has all ranks.
	Ranks []int
}

// Name returns the name under which a call is counted, which for a collective is MPI's.
func (op *Op) Name() string {
	switch {
	case op.Kind == Send:
		return "send"
	case op.Kind == Receive:
		return "receive"
	case op.Operation == vef.Broadcast:
		return "bcast"
	}
	return op.Operation.String()
}

// place names a call in a message.
func (r *Rank) place(op *Op) string { return fmt.Sprintf("%s, %s", r.Path, op.Place) }
