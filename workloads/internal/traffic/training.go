package traffic

import (
	"cmp"
	"fmt"
	"strconv"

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
	shard                          int // the data-parallel copies in a shard group
	gradients, bucket, activations unit.Size
	parameters                     unit.Size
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
	param.Add(e.Set, &g.shard, param.Param{
		Name: "shard", Value: "N", Default: "1",
		Usage: "the data-parallel copies that shard one set of parameters among them, or all, as in FSDP",
	}, parseShard)
	e.Size(&g.parameters, "parameters", "(as the gradients)", "the whole model's parameters, which shards gather")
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

// allCopies is the value of --shard all until the number of copies is known.
const allCopies = -1

func parseShard(text string) (int, error) {
	if wording.Fold(text) == "all" {
		return allCopies, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > MaxHosts {
		return 0, fmt.Errorf("must be all, or a whole number from 1 to %d", MaxHosts)
	}
	return n, nil
}

func (g *training) Prepare() (plan Plan, err error) {
	e := g.env
	g.microbatches, g.layers = cmp.Or(g.microbatches, g.pipeline), cmp.Or(g.layers, max(24, g.pipeline))
	if !e.Given("backward") {
		g.backward = 2 * g.forward
	}
	g.data = e.Hosts / (g.pipeline * g.tensor)
	if g.shard == allCopies {
		g.shard = g.data
	}
	g.parameters = cmp.Or(g.parameters, g.gradients)
	split := g.pipeline*g.tensor*g.expert > 1
	switch {
	case e.Hosts%(g.pipeline*g.tensor) != 0:
		return plan, e.Errorf("{pipeline} times {tensor} is %d, which must divide the %d hosts: change one of them",
			g.pipeline*g.tensor, e.Hosts)
	case g.data%g.expert != 0:
		return plan, e.Errorf("{experts} is %d, but must divide the %d data-parallel copies, "+
			"which are {hosts} over {pipeline} times {tensor}", g.expert, g.data)
	case g.data%g.shard != 0:
		return plan, e.Errorf("{shard} is %d, but must divide the %d data-parallel copies, "+
			"which are {hosts} over {pipeline} times {tensor}", g.shard, g.data)
	case g.layers < g.pipeline:
		return plan, e.Errorf("%d layers do not fill %d stages: raise {layers}, or lower {pipeline}",
			g.layers, g.pipeline)
	}
	// A given --shard of 1 admits the same parameters as any other, so that a study can vary it.
	err = cmp.Or(
		e.RefuseUnless(split, "with {pipeline}, {tensor} or {experts} over 1", "activations"),
		e.RefuseUnless(split || e.Given("shard"), "with {pipeline}, {tensor}, {experts} or {shard} over 1", "layers"),
		e.RefuseUnless(e.Given("shard"), "with {shard}", "parameters"),
		e.RefuseUnless(g.shard == 1, "without {shard}, which reduces each layer by itself", "bucket", "allreduce"))
	if err != nil {
		return plan, err
	}
	if !split && g.shard == 1 {
		g.layers = 1
	}
	stageLayers := float64(g.layers) / float64(g.pipeline)
	perPass := stageLayers * 2 * float64(min(g.tensor-1, 1)+min(g.expert-1, 1))
	// dataRecords is how many records of data-parallel traffic each host has in a step.
	dataRecords := float64(g.gradients) / float64(g.pipeline*g.tensor) / float64(g.bucket) * float64(min(g.data-1, 1))
	copies := strconv.Itoa(g.data)
	if g.shard > 1 {
		dataRecords, copies = 8*stageLayers*float64(g.microbatches), fmt.Sprintf("%d sharded %d ways", g.data, g.shard)
	}
	g.pace, err = e.fitRounds(&g.steps, "steps", g.estimate(perPass), 1)
	return Plan{
		About: fmt.Sprintf("closed loop, %s of %s: data-parallel %s, pipeline %d, tensor %d, experts %d",
			wording.Count(g.steps, "step", "steps"), wording.Count(g.microbatches, "microbatch", "microbatches"),
			copies, g.pipeline, g.tensor, g.expert),
		NCCL:    true,
		Records: float64(g.steps) * float64(e.Hosts) * (1 + dataRecords + 2*float64(g.microbatches)*(1+perPass)),
	}, err
}

// estimate returns the picoseconds of a step, given the collectives in one pass through a stage.
func (g *training) estimate(perPass float64) float64 {
	e, parts := g.env, float64(g.pipeline*g.tensor)
	// ring is the time of an allgather or a reduce-scatter of a whole array among some hosts.
	ring := func(hosts int, bytes float64) float64 {
		return float64(hosts-1) * (e.transferPS(bytes/float64(hosts)) + float64(e.latency))
	}
	exchanges := (perPass + float64(min(g.pipeline-1, 1))) * (e.transferPS(float64(g.activations)) + float64(e.latency))
	forward, backward := float64(g.forward)/parts+exchanges, float64(g.backward)/parts+exchanges
	reduction := 2 * ring(g.data, float64(g.gradients)/parts) // until it is cut to the part that no pass hides
	switch {
	case g.shard > 1:
		layers, shares := float64(g.layers)/float64(g.pipeline), float64(g.layers*g.tensor)
		gather, scatter := ring(g.shard, float64(g.parameters)/shares), ring(g.shard, float64(g.gradients)/shares)
		across := 2 * ring(g.data/g.shard, float64(g.gradients)/shares/float64(g.shard))
		forward, backward = max(forward, layers*gather), max(backward, layers*(gather+scatter))
		reduction = gather + scatter + max(layers*across-backward, across)
	case g.allreduce == "overlapped":
		lastBucket := reduction * min(float64(g.bucket)*parts/float64(g.gradients), 1)
		reduction = max(reduction-float64(g.backward)/parts, lastBucket)
	}
	return float64(g.microbatches+g.pipeline-1)*(forward+backward) + reduction + float64(g.optimizer)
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
