package traffic

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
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
	// sharded takes the place of the reducers if the parameters are sharded, and is nil otherwise.
	sharded *sharding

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
	st.hosts = st.strands(0)
	st.tensorTeams = teams(st.hosts, g.tensor, 1)
	st.expertTeams = teams(st.hosts, g.expert, g.tensor)
	if g.shard > 1 {
		st.sharded = newSharding(st)
		return st
	}
	st.reducers = st.hosts
	if st.overlaps() {
		st.reducers = st.strands(1)
	}
	st.dataTeams = teams(st.reducers, g.data, g.tensor)
	return st
}

// strands returns a new strand in the given chain of each of the stage's hosts.
func (st *stage) strands(chain int64) (all []script.Strand) {
	size := st.data * st.tensor
	for i := range size {
		all = append(all, script.At(st.index*size+i, chain))
	}
	return all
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

// inEach has each of some teams do a collective.
func (st *stage) inEach(teams []script.Team, op vef.Op, bytes int64) {
	for i := range teams {
		st.script.Collective(&teams[i], op, bytes)
	}
}

// usesBuckets reports whether whole copies of the gradients are allreduced, a bucket at a time.
func (st *stage) usesBuckets() bool { return st.data > 1 && st.sharded == nil }

func (st *stage) overlaps() bool { return st.usesBuckets() && st.allreduce == "overlapped" }

func (st *stage) beginStep() {
	for i := range st.hosts {
		st.script.BeginStep(&st.hosts[i])
	}
	if st.sharded != nil {
		st.sharded.gatherFirst()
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
		st.pass(st.backward, true)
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
// to their experts and back around the second. In the last backward pass,
// buckets that overlap with it are handed over at even intervals.
func (st *stage) pass(whole unit.Time, isBackward bool) {
	reducing := isBackward && st.backwards == st.microbatches && st.overlaps()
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
	for half := 0; half < halves && !st.script.Failed(); half++ {
		if half%2 == 1 {
			st.exchangeTokens()
		} else if st.sharded != nil {
			st.sharded.beginLayer()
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
		st.inEach(st.tensorTeams, vef.Allreduce, int64(st.activations))
		if half%2 == 1 && isBackward && st.sharded != nil {
			st.sharded.reduceLayer()
		}
	}
}

func (st *stage) exchangeTokens() {
	st.inEach(st.expertTeams, vef.Alltoall, part(st.activations, 1, st.tensor*st.expert))
}

// held returns the bytes of gradients that each host holds, without sharding.
func (st *stage) held() int64 { return part(st.gradients, st.owned.len(), st.layers*st.tensor) }

func (st *stage) buckets() int64 { return (st.held()-1)/int64(st.bucket) + 1 }

func (st *stage) reduceBucket() {
	st.inEach(st.dataTeams, vef.Allreduce, min(int64(st.bucket), st.held()-st.reduced*int64(st.bucket)))
	st.reduced++
}

func (st *stage) handOver(from, to []script.Strand) {
	for i := range from {
		st.script.Await(&to[i], st.script.HandOff(&from[i], to[i].Place))
	}
}

// endStep has the optimizer wait for the gradients.
func (st *stage) endStep() {
	for st.usesBuckets() && st.reduced < st.buckets() && !st.script.Failed() {
		st.reduceBucket()
	}
	if st.overlaps() {
		st.handOver(st.reducers, st.hosts)
	} else if st.sharded != nil {
		st.sharded.awaitGradients()
	}
	for i := range st.hosts {
		st.hosts[i].Compute(st.optimizer)
		st.script.Flush(&st.hosts[i])
	}
	st.forwards, st.backwards, st.reduced = 0, 0, 0
}
