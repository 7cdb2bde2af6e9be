package hostselect

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/study/hostselect/internal/search"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// A ProbedHost is what the probe, a short replay on all candidate hosts, has measured of one host.
type ProbedHost struct {
	Host  int     `json:"host"`
	Speed float64 `json:"speed"`
	// Rate is the rate at which the host sent, and Latency the time of an empty message to the next host.
	Rate    unit.Rate `json:"rate_bps"`
	Latency unit.Time `json:"latency_ps"`
	Slots   int       `json:"slots"`
	Chosen  bool      `json:"chosen"`

	leaf    int     // the node number of its leaf switch
	uplinks float64 // the total rate of that switch's links to other switches, in bits per second
}

const (
	probeCompute = unit.Millisecond
	probeBytes   = 256 << 10
)

// probeTrace has each task send the next an empty message, compute, and then send it a large one.
func probeTrace(ctx context.Context, tasks int) (*vef.Trace, error) {
	var records []vef.Record
	for task := range tasks {
		empty := vef.Record{ID: int64(task), Task: task, Dst: (task + 1) % tasks}
		large := empty
		large.ID, large.Bytes, large.TimePS = int64(tasks+task), probeBytes, int64(probeCompute)
		records = append(records, empty, large)
	}
	return traceOf(ctx, tasks, records...)
}

func traceOf(ctx context.Context, tasks int, records ...vef.Record) (*vef.Trace, error) {
	w, err := vef.NewWriter(tasks)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	for _, record := range records {
		err = cmp.Or(err, w.Write(record))
	}
	if err != nil {
		return nil, err
	}
	return w.Load(ctx, "the probe")
}

// withoutWindow returns c without its warm-up and its time limit.
func withoutWindow(c config.Config) config.Config {
	c.Replay.Warmup, c.Replay.Until = 0, 0
	return c
}

// probe measures the speed, rate and latency of each host by replaying probeTrace on the configured fabric.
func probe(ctx context.Context, c config.Config, hosts []int) ([]ProbedHost, error) {
	trace, err := probeTrace(ctx, len(hosts))
	if err != nil {
		return nil, err
	}
	defer trace.Close()
	c = withoutWindow(c)
	c.Link.Events = nil // they are timed for the job, whose replays have them, and would hit the probe by chance
	c.Jobs, c.Replay.ComputeScale = []config.Job{{Hosts: hosts, Placement: "spread", Class: c.Jobs[0].Class}}, 1
	r, err := replay.New(c, trace)
	if err != nil {
		return nil, err
	}
	probed := make([]ProbedHost, len(hosts))
	result, err := r.Run(ctx, replay.Options{Messages: func(messages []replay.Message) error {
		for _, m := range messages {
			if m.Bytes == 0 {
				probed[m.SrcTask].Latency = m.Finish - m.Issue
			}
		}
		return nil
	}})
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return nil, err
	}
	if result.Summary.Status != replay.Complete {
		return nil, fmt.Errorf("the probe of the hosts did not finish: %w", cmp.Or(result.Deadlock, result.Undelivered))
	}
	g := r.Fabric().Topology()
	slots, _ := c.Host.Each(g.Hosts())
	rates := map[int]float64{}
	for _, port := range result.Ports {
		if port.FromNode < g.Hosts() && port.Busy > 0 {
			rates[port.FromNode] += 8e12 * float64(port.Bytes) / float64(port.Busy)
		}
	}
	for i, host := range hosts {
		p := &probed[i]
		p.Host, p.Slots = host, slots[host]
		p.Speed = words.RoundToDigits(float64(probeCompute)/float64(max(result.Tasks[i].Compute, 1)), 6)
		p.Rate = unit.Rate(words.RoundToDigits(rates[host], 3)) // few digits, since each packet's time is rounded up
		p.leaf, _ = g.Peer(host, 0)
		for port := range g.Ports(p.leaf) {
			if link := g.Link(p.leaf, port); link.Level > 0 && !link.Failed {
				p.uplinks += float64(link.Rate)
			}
		}
	}
	return probed, nil
}

func (p *ProbedHost) forSearch() search.Host {
	perPicosecond := func(bps float64) float64 { return cmp.Or(bps/8e12, math.Inf(1)) } // a lone host has sent nothing
	return search.Host{
		Speed: p.Speed, Rate: perPicosecond(float64(p.Rate)), Slots: p.Slots, Switch: p.leaf,
		Uplinks: perPicosecond(p.uplinks),
	}
}

// latencies returns the median latency between hosts on the same switch, and between hosts on different switches. If
// the probe has no pair of one sort, the other median is returned for both.
func latencies(probed []ProbedHost) (near, far float64) {
	within := map[bool][]float64{}
	for i, host := range probed {
		same := host.leaf == probed[(i+1)%len(probed)].leaf
		within[same] = append(within[same], float64(host.Latency))
	}
	median := func(same bool) float64 {
		if len(within[same]) == 0 {
			same = !same
		}
		return slices.Sorted(slices.Values(within[same]))[len(within[same])/2]
	}
	return median(true), median(false)
}

// profile describes a job for the search's estimate. It replays the trace twice within one host, so without packets:
// once for its computation and traffic, and once for its longest chain of messages. It returns an error if the trace
// deadlocks. If nodeOf gives each task's node, the profile has one task for each node, which computes as long as that
// node's slowest task.
func profile(ctx context.Context, c config.Config, trace *vef.Trace, nodeOf []int) (*search.Profile, error) {
	bare, err := config.Preset(config.DefaultPreset)
	if err != nil {
		return nil, err
	}
	bare.Collectives, bare.Replay.ComputeScale, bare.QoS.SL2SC = c.Collectives, c.Replay.ComputeScale, []int{0}
	bare.Host.Slots, bare.Host.IntraLatency, bare.Host.IntraRate = trace.Ranks(), 0, unit.Unlimited
	bare.Host.Costs, bare.Host.MPI, bare.Jobs = "none", c.Host.MPI, []config.Job{{Library: c.Jobs[0].Library}}
	bare.NCCL.Algorithm, bare.NCCL.Protocol = "ring", "simple" // its choice within one host says nothing of a fabric
	run := func(opts replay.Options) (*replay.Result, error) {
		r, err := replay.New(bare, trace)
		if err != nil {
			return nil, err
		}
		result, err := r.Run(ctx, opts)
		if err != nil {
			return nil, err
		}
		return result, cmp.Or(ctx.Err(), result.Deadlock)
	}
	if nodeOf == nil {
		for task := range trace.Ranks() {
			nodeOf = append(nodeOf, task)
		}
	}
	p := &search.Profile{Tasks: make([]search.Task, slices.Max(nodeOf)+1)}
	var sent, sentBytes float64
	result, err := run(replay.Options{Messages: func(messages []replay.Message) error {
		for _, m := range messages {
			if from, to := nodeOf[m.SrcTask], nodeOf[m.DstTask]; from != to {
				p.AddMessage(from, to, float64(m.Bytes))
				sent, sentBytes = sent+1, sentBytes+float64(m.Bytes)
			}
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	for i, task := range result.Tasks {
		node := &p.Tasks[nodeOf[i]]
		node.Compute = max(node.Compute, float64(task.Compute))
	}
	p.Path = float64(result.Summary.Makespan)
	bare.Replay.ComputeScale, bare.Host.IntraLatency = 0, unit.Microsecond
	result, err = run(replay.Options{})
	if err != nil {
		return nil, err
	}
	p.Rounds = float64(result.Summary.Makespan) / float64(unit.Microsecond)
	return p, addCosts(ctx, p, c, result.Protocols[0].Library, int64(sentBytes/max(sent, 1)))
}

// maxCostedBytes keeps the replay of a job's mean message short. The wire decides the time of a longer one.
const maxCostedBytes = 1 << 20

// addCosts fills in the profile's host software costs and its rate of copying within a host, for a job with the given
// library and mean message size.
func addCosts(ctx context.Context, p *search.Profile, c config.Config, library string, meanBytes int64) error {
	p.CopyRate = float64(cmp.Or(c.Host.IntraRate, config.BareIntraRate)) / 8e12
	if library == "none" || c.Host.Costs == "none" {
		return nil
	}
	if library != string(vef.NCCL) { // which has costs of its own
		p.CopyRate = float64(cmp.Or(c.Host.IntraRate, c.Costs.IntraRate)) / 8e12
	}

	// Tasks 0 and 1 share a host. The probe has measured all that a message pays without costs.
	within := vef.Record{ID: 0, Task: 0, Dst: 1}
	between := vef.Record{ID: 1, Task: 2, Dst: 0, Bytes: min(meanBytes, maxCostedBytes)}
	trace, err := traceOf(ctx, 3, within, between)
	if err != nil {
		return err
	}
	defer trace.Close()
	small, err := config.Preset(config.DefaultPreset)
	if err != nil {
		return err
	}
	small.Costs, small.Replay.EagerLimit, small.Jobs = c.Costs, c.Replay.EagerLimit, []config.Job{{Library: library}}
	small.Host.Slots, small.Host.Messaging, small.Host.Adapter.Service = 2, c.Host.Messaging, c.Host.Adapter.Service
	small.Host.Latency, small.Host.IntraLatency = c.Host.Latency, c.Host.IntraLatency
	with, errWith := idealTimes(ctx, small, trace)
	small.Host.Costs = "none"
	without, errWithout := idealTimes(ctx, small, trace)
	p.CostWithin, p.CostBetween = float64(with[0]), float64(with[1]-without[1])
	return cmp.Or(errWith, errWithout)
}

// idealTimes returns what each message of a trace would take alone, by its id.
func idealTimes(ctx context.Context, c config.Config, trace *vef.Trace) (map[int64]unit.Time, error) {
	r, err := replay.New(c, trace)
	if err != nil {
		return nil, err
	}
	times := map[int64]unit.Time{}
	_, err = r.Run(ctx, replay.Options{Threads: 1, Messages: func(messages []replay.Message) error {
		for _, m := range messages {
			times[m.ID] = m.Ideal
		}
		return nil
	}})
	return times, cmp.Or(err, ctx.Err())
}
