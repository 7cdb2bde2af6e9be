package traffic

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// A stage is the hosts that train one part of the layers. They all do the same.
type stage struct {
	*training
	script        *script.Script
	index         int
	before, after *stage
	owned         intRange // its layers

	hosts []script.Strand
	// reducers run the gradients' allreduces. They are separate chains if the allreduces overlap with the backward
	// pass, and the same strands as hosts otherwise.
	reducers                            []script.Strand
	tensorTeams, expertTeams, dataTeams []script.Team

	// In this step:
	forwards, backwards int
	// inputs and errors hold, for each microbatch not yet taken up, the message to
	// each host from the stage before, and from the one after.
	inputs, errors [][]int64
	reduced        int64 // buckets
}

func newStage(g *training, s *script.Script, index int) *stage {
	owned := intRange{index * g.layers / g.pipeline, (index + 1) * g.layers / g.pipeline}
	st := &stage{training: g, script: s, index: index, owned: owned}
	size := g.data * g.tensor
	strands := func(chain int64) (all []script.Strand) {
		for i := range size {
			all = append(all, script.At(index*size+i, chain))
		}
		return all
	}
	st.hosts = strands(0)
	st.reducers = st.hosts
	if st.overlaps() {
		st.reducers = strands(1)
	}
	st.tensorTeams = teams(st.hosts, g.tensor, 1)
	st.expertTeams = teams(st.hosts, g.expert, g.tensor)
	st.dataTeams = teams(st.reducers, g.data, g.tensor)
	return st
}

// teams puts every strand into a team of the given size, whose members are stride apart.
func teams(strands []script.Strand, size, stride int) []script.Team {
	all := make([]script.Team, len(strands)/size)
	for i := range strands {
		team := &all[i/(size*stride)*stride+i%stride]
		team.Members = append(team.Members, &strands[i])
	}
	return all
}

func (st *stage) overlaps() bool { return st.allreduce == "overlapped" && st.data > 1 }

func (st *stage) beginStep() {
	for i := range st.hosts {
		st.script.BeginStep(&st.hosts[i])
	}
}

// nextPass makes the next pass of the one-forward-one-backward schedule, if there
// is one and its input has been sent, and reports whether it did.
func (st *stage) nextPass() bool {
	switch ahead := st.forwards - st.backwards; {
	case st.forwards < st.microbatches && ahead < st.pipeline-st.index:
		if st.before != nil && !st.receive(&st.inputs) {
			return false
		}
		st.forwards++
		st.pass(st.forward, false)
		if st.after != nil {
			st.after.inputs = append(st.after.inputs, st.send(st.after))
		}
	case ahead > 0:
		if st.after != nil && !st.receive(&st.errors) {
			return false
		}
		st.backwards++
		st.pass(st.backward, st.backwards == st.microbatches && st.overlaps())
		if st.before != nil {
			st.before.errors = append(st.before.errors, st.send(st.before))
		}
	default:
		return false
	}
	return true
}

func (st *stage) receive(queue *[][]int64) bool {
	if len(*queue) == 0 {
		return false
	}
	for i, id := range (*queue)[0] {
		st.script.Await(&st.hosts[i], id)
	}
	*queue = (*queue)[1:]
	return true
}

func (st *stage) send(to *stage) (ids []int64) {
	for i := range st.hosts {
		ids = append(ids, st.script.Send(&st.hosts[i], to.hosts[i].Place, part(st.activations, 1, st.tensor)))
	}
	return ids
}

// part returns n/parts of a size, but at least one byte.
func part(size unit.Size, n, parts int) int64 {
	return max(int64(float64(size)*float64(n)/float64(parts)), 1)
}

// pass computes the stage's share of a pass that takes whole on one host. Each
// layer has two halves, each followed by a tensor-parallel allreduce; tokens go
// to their experts and back around the second. If reducing, the buckets are
// handed over at even intervals.
func (st *stage) pass(whole unit.Time, reducing bool) {
	halves := 2 * st.owned.len()
	total := float64(whole) * float64(st.owned.len()) / float64(st.layers*st.tensor)
	var done unit.Time
	computeTo := func(n, parts int64) {
		next := max(wholeNanoseconds(total*float64(n)/float64(parts)+float64(unit.Nanosecond/2)), done)
		for i := range st.hosts {
			st.hosts[i].Compute(next - done)
		}
		done = next
	}
	for half := range halves {
		if half%2 == 1 {
			st.exchangeTokens()
		}
		buckets := st.buckets()
		for reducing && (st.reduced+1)*int64(halves) <= int64(half+1)*buckets && !st.script.Failed() {
			computeTo(st.reduced+1, buckets)
			st.handOver(st.hosts, st.reducers)
			st.reduceBucket()
		}
		computeTo(int64(half+1), int64(halves))
		if half%2 == 1 {
			st.exchangeTokens()
		}
		for i := range st.tensorTeams {
			st.script.Allreduce(&st.tensorTeams[i], int64(st.activations))
		}
	}
}

func (st *stage) exchangeTokens() {
	for i := range st.expertTeams {
		st.script.Alltoall(&st.expertTeams[i], part(st.activations, 1, st.tensor*st.expert))
	}
}

// shard returns the bytes of gradients that each host holds.
func (st *stage) shard() int64 { return part(st.gradients, st.owned.len(), st.layers*st.tensor) }

func (st *stage) buckets() int64 { return (st.shard()-1)/int64(st.bucket) + 1 }

func (st *stage) reduceBucket() {
	for i := range st.dataTeams {
		st.script.Allreduce(&st.dataTeams[i], min(int64(st.bucket), st.shard()-st.reduced*int64(st.bucket)))
	}
	st.reduced++
}

func (st *stage) handOver(from, to []script.Strand) {
	for i := range from {
		st.script.Await(&to[i], st.script.HandOff(&from[i], to[i].Place))
	}
}

// endStep has the optimizer wait for the gradients.
func (st *stage) endStep() {
	for st.data > 1 && st.reduced < st.buckets() && !st.script.Failed() {
		st.reduceBucket()
	}
	if st.overlaps() {
		st.handOver(st.reducers, st.hosts)
	}
	for i := range st.hosts {
		st.hosts[i].Compute(st.optimizer)
		st.script.Flush(&st.hosts[i])
	}
	st.forwards, st.backwards, st.reduced = 0, 0, 0
}
