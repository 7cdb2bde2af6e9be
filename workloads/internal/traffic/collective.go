package traffic

import (
	"fmt"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// collective repeats one collective among all hosts, with nothing in between, as the benchmarks of nccl-tests do.
type collective struct {
	env        *Env
	name       string
	size       unit.Size
	iterations int

	op    vef.Op
	bytes int64 // as [script.Script.Collective] takes them
	pace  unit.Time
}

var collectiveOps = map[string]vef.Op{
	"allreduce": vef.Allreduce, "allgather": vef.Allgather, "reduce-scatter": vef.ReduceScatter,
	"alltoall": vef.Alltoall, "broadcast": vef.Broadcast, "reduce": vef.Reduce,
}

func (g *collective) Declare(e *Env) {
	g.env = e
	e.Choice(&g.name, "op", "allreduce", "the operation",
		"allreduce", "allgather", "reduce-scatter", "alltoall", "broadcast", "reduce")
	e.Size(&g.size, "size", "64MiB",
		"the whole array: an allgather's output, a reduce-scatter's or an alltoall's input")
	e.Count(&g.iterations, "iterations", "5", 1, param.MaxCount, "how often it is done")
	e.declareLatency()
}

func (g *collective) Prepare() (plan Plan, err error) {
	e := g.env
	if err := e.needTwoHosts(); err != nil {
		return plan, err
	}
	g.op, g.bytes = collectiveOps[g.name], int64(g.size)
	if g.op != vef.Allreduce && !g.op.HasRoot() {
		g.bytes /= int64(e.Hosts)
	}
	if g.bytes == 0 {
		return plan, e.Errorf("{size} is %v, but is split among the %d hosts: give at least a byte for each",
			g.size, e.Hosts)
	}
	// A ring takes the array once round the hosts, and for an allreduce twice.
	round := e.transferPS(float64(g.size)) + float64(e.Hosts-1)*float64(e.latency)
	if g.op == vef.Allreduce {
		round *= 2
	}
	g.pace, err = e.fitRounds(&g.iterations, "iterations", round, 1)
	return Plan{
		About: fmt.Sprintf("closed loop, %s of %v, %s", g.name, g.size, wording.Count(g.iterations, "time", "times")),
		NCCL:  true, Records: float64(g.iterations) * float64(e.Hosts),
	}, err
}

func (g *collective) Run(s *script.Script) {
	var all script.Team
	for host := range g.env.Hosts {
		all.Members = append(all.Members, new(script.At(host, 0)))
	}
	for i := 0; i < g.iterations && s.Advance(g.pace.Times(int64(i))); i++ {
		s.NewGroup(1)
		for _, member := range all.Members {
			s.BeginStep(member)
		}
		s.Collective(&all, g.op, g.bytes)
	}
}
