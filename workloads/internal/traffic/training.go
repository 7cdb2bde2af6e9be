package traffic

import (
	"cmp"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// training makes steps of distributed training. Hosts are numbered with the
// tensor-parallel rank changing fastest, then the data-parallel, then the stage.
type training struct {
	env                            *Env
	steps, microbatches, layers    int
	data, pipeline, tensor, expert int // the sizes of the parallel groups
	gradients, bucket, activations unit.Size
	forward, backward, optimizer   unit.Time
	allreduce                      string
	pace                           unit.Time
}

func (g *training) Declare(e *Env) {
	g.env = e
	e.Count(&g.steps, "steps", "5", 1, param.MaxCount, "the training steps")
	e.Size(&g.gradients, "gradients", "100MB", "the whole model's gradients")
	e.Size(&g.bucket, "bucket", "25MiB", "the most that one allreduce of gradients carries")
	e.Choice(&g.allreduce, "allreduce", "overlapped",
		"whether a bucket is reduced as soon as it is ready, or after the backward pass", "overlapped", "after")
	e.Time(&g.forward, "forward", "10ms", "one microbatch's forward pass through the whole model, on one host")
	e.Time(&g.backward, "backward", "(twice the forward)", "its backward pass")
	e.Time(&g.optimizer, "optimizer", "0", "each host's computation at the end of a step")
	e.Count(&g.pipeline, "pipeline", "1", 1, MaxHosts, "the stages that the layers are split into")
	e.Count(&g.tensor, "tensor", "1", 1, MaxHosts, "the hosts that each layer is split over")
	e.Count(&g.expert, "experts", "1", 1, MaxHosts, "the data-parallel hosts that exchange tokens in each layer")
	e.Count(&g.microbatches, "microbatches", "(one per stage)", 1, 1<<20, "the microbatches in a step")
	e.Count(&g.layers, "layers", "(24, or one per stage)", 1, 1<<12, "the model's layers")
	e.Size(&g.activations, "activations", "4MB", "one microbatch's activations between two layers")
	e.declareLatency()
}

func (g *training) Prepare() (plan Plan, err error) {
	e := g.env
	g.microbatches, g.layers = cmp.Or(g.microbatches, g.pipeline), cmp.Or(g.layers, max(24, g.pipeline))
	if !e.Given("backward") {
		g.backward = 2 * g.forward
	}
	g.data = e.Hosts / (g.pipeline * g.tensor)
	split := g.pipeline*g.tensor*g.expert > 1
	switch {
	case e.Hosts%(g.pipeline*g.tensor) != 0:
		return plan, e.Errorf("{pipeline} times {tensor} is %d, which must divide the %d hosts: change one of them",
			g.pipeline*g.tensor, e.Hosts)
	case g.data%g.expert != 0:
		return plan, e.Errorf("{experts} is %d, but must divide the %d data-parallel copies, "+
			"which are {hosts} over {pipeline} times {tensor}", g.expert, g.data)
	case g.layers < g.pipeline:
		return plan, e.Errorf("%d layers do not fill %d stages: raise {layers}, or lower {pipeline}",
			g.layers, g.pipeline)
	}
	err = e.RefuseUnless(split, "with {pipeline}, {tensor} or {experts} over 1", "activations", "layers")
	if err != nil {
		return plan, err
	}
	if !split {
		g.layers = 1
	}
	buckets := float64(g.gradients) / float64(g.pipeline*g.tensor) / float64(g.bucket) * float64(min(g.data-1, 1))
	perPass := float64(g.layers) / float64(g.pipeline) * 2 * float64(min(g.tensor-1, 1)+min(g.expert-1, 1))
	g.pace, err = e.fitRounds(&g.steps, "steps", g.estimate(perPass), 1)
	return Plan{
		About: fmt.Sprintf("closed loop, %s of %s: data-parallel %d, pipeline %d, tensor %d, experts %d",
			wording.Count(g.steps, "step", "steps"), wording.Count(g.microbatches, "microbatch", "microbatches"),
			g.data, g.pipeline, g.tensor, g.expert),
		NCCL:    true,
		Records: float64(g.steps) * float64(e.Hosts) * (1 + buckets + 2*float64(g.microbatches)*(1+perPass)),
	}, err
}

// estimate returns the picoseconds of a step, given the collectives in one pass through a stage.
func (g *training) estimate(perPass float64) float64 {
	e, parts := g.env, float64(g.pipeline*g.tensor)
	exchanges := (perPass + float64(min(g.pipeline-1, 1))) * (e.transferPS(float64(g.activations)) + float64(e.latency))
	reduction := 2 * float64(g.data-1) * (e.transferPS(float64(g.gradients)/parts/float64(g.data)) + float64(e.latency))
	if g.allreduce == "overlapped" {
		lastBucket := reduction * min(float64(g.bucket)*parts/float64(g.gradients), 1)
		reduction = max(reduction-float64(g.backward)/parts, lastBucket)
	}
	microbatch := float64(g.forward+g.backward)/parts + 2*exchanges
	return float64(g.microbatches+g.pipeline-1)*microbatch + reduction + float64(g.optimizer)
}

func (g *training) Run(s *script.Script) {
	stages := make([]*stage, g.pipeline)
	for i := range stages {
		stages[i] = newStage(g, s, i)
		if i > 0 {
			stages[i].before, stages[i-1].after = stages[i-1], stages[i]
		}
	}
	for step := range g.steps {
		s.NewGroup(1)
		for _, st := range stages {
			st.beginStep()
		}
		// Each stage goes as far as what the others have sent allows, until all are through.
		for busy := true; busy; {
			busy = false
			for _, st := range stages {
				for s.Advance(g.pace.Times(int64(step))) && st.nextPass() {
					busy = true
				}
			}
		}
		if !s.Advance(g.pace.Times(int64(step))) {
			return
		}
		for _, st := range stages {
			st.endStep()
		}
	}
}
