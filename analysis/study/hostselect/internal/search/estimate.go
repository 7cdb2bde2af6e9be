package search

import (
	"cmp"
	"math"
	"slices"
)

// A Host is what the probe has measured of one host. Equal Hosts are interchangeable in the search.
type Host struct {
	Speed   float64
	Rate    float64 // bytes per picosecond
	Slots   int
	Switch  int     // identifies its leaf switch
	Uplinks float64 // the total rate of that switch's links to other switches, in bytes per picosecond
}

// A Set is a set of hosts, as ascending indexes into Problem.Hosts.
type Set []int

func (p *Problem) slots(s Set) (n int) {
	for _, h := range s {
		n += p.Hosts[h].Slots
	}
	return n
}

// TasksOn returns the size of the job on some hosts.
func (p *Problem) TasksOn(s Set) int { return cmp.Or(p.Tasks, p.slots(s)) }

// place returns the tasks that each host of a set would get. The set must have enough slots.
func (p *Problem) place(s Set) [][]int {
	on, tasks, at := make([][]int, len(s)), p.TasksOn(s), 0
	for task := range tasks {
		for len(on[at]) == p.Hosts[s[at]].Slots {
			at = (at + 1) % len(s)
		}
		on[at] = append(on[at], task)
		if !p.Packed {
			at = (at + 1) % len(s)
		}
	}
	return on
}

// traffic is the time that a job's messages need on some set of hosts, in picoseconds.
type traffic struct {
	out, in  []float64 // by host of the set: how long its link, or its switch's uplinks if longer, are busy
	transfer []float64 // by task: the time of its messages, each at the rate of its slower end
	latency  float64   // the highest mean message latency of any task
}

func (p *Problem) traffic(s Set, placed [][]int, of *Profile) traffic {
	t := traffic{out: make([]float64, len(s)), in: make([]float64, len(s)), transfer: make([]float64, len(of.Tasks))}
	hostOf, atSwitch, tasks := make([]int, len(of.Tasks)), map[int]float64{}, float64(len(of.Tasks))
	for i, on := range placed {
		atSwitch[p.Hosts[s[i]].Switch] += float64(len(on))
		for _, task := range on {
			hostOf[task] = i
		}
	}
	up, down := map[int]float64{}, map[int]float64{} // by switch: its uplinks are busy
	for from, task := range of.Tasks {
		i := hostOf[from]
		src := p.Hosts[s[i]]
		leaving, far := (tasks-float64(len(placed[i])))/max(tasks-1, 1), (tasks-atSwitch[src.Switch])/max(tasks-1, 1)
		t.out[i] += leaving * task.scatteredOut / src.Rate
		t.in[i] += leaving * task.scatteredIn / src.Rate
		if far > 0 {
			up[src.Switch] += far * task.scatteredOut / src.Uplinks
			down[src.Switch] += far * task.scatteredIn / src.Uplinks
		}
		messages, latency := task.scatteredMessages, task.scatteredMessages*((leaving-far)*p.Near+far*p.Far)
		sentOut := leaving * task.scatteredMessages // of its messages, those that leave its host
		for _, f := range task.flows {
			k, rate := hostOf[f.to], of.CopyRate
			if dst := p.Hosts[s[k]]; k != i {
				t.out[i], t.in[k], rate = t.out[i]+f.bytes/src.Rate, t.in[k]+f.bytes/dst.Rate, min(src.Rate, dst.Rate)
				sentOut += f.messages
				latency += f.messages * p.Near
				if dst.Switch != src.Switch {
					latency += f.messages * (p.Far - p.Near)
					up[src.Switch] += f.bytes / src.Uplinks
					down[dst.Switch] += f.bytes / dst.Uplinks
				}
			}
			t.transfer[from] += f.bytes / rate
			t.transfer[f.to] += f.bytes / rate
			messages += f.messages
		}
		latency += sentOut*of.CostBetween + (messages-sentOut)*of.CostWithin
		t.latency = max(t.latency, latency/max(messages, 1))
	}
	for i, h := range s {
		t.out[i], t.in[i] = max(t.out[i], up[p.Hosts[h].Switch]), max(t.in[i], down[p.Hosts[h].Switch])
	}
	return t
}

// estimate predicts the job's time on a set: the longest that any task needs to compute and to exchange its messages,
// plus the latency of the job's longest chain of messages. No replay can take less than bound.
func (p *Problem) estimate(s Set, of *Profile) (time, bound float64) {
	placed := p.place(s)
	t := p.traffic(s, placed, of)
	var slowness, busiest float64
	for i, on := range placed {
		speed := p.Hosts[s[i]].Speed
		for _, task := range on {
			compute := of.Tasks[task].Compute
			// Sending and receiving partly overlap.
			time = max(time, compute/speed+max(t.out[i], t.in[i], t.transfer[task]/2))
			bound, busiest, slowness = max(bound, compute/speed), max(busiest, compute), max(slowness, 1/speed)
		}
	}
	// The part of the critical path that exceeds the busiest task's computation is charged at the slowest host's speed.
	return time + max(of.Path-busiest, 0)*slowness + of.Rounds*t.latency, bound
}

// A ranking gives each host a cost. Lower is better.
type ranking func(Host) float64

// rankings returns four rankings: by the job's mix of computing and sending, by computing alone, by sending alone, and
// by the mean of the first over each switch, which keeps a switch's hosts together.
func (p *Problem) rankings(of *Profile) []ranking {
	var bytes float64
	for _, task := range of.Tasks {
		bytes = max(bytes, task.sent, task.received)
	}
	mixed := func(h Host) float64 { return of.Path/h.Speed + bytes*float64(h.Slots)/h.Rate }
	sums, hosts := map[int]float64{}, map[int]float64{}
	for _, h := range p.Hosts {
		sums[h.Switch], hosts[h.Switch] = sums[h.Switch]+mixed(h), hosts[h.Switch]+1
	}
	return []ranking{
		mixed,
		func(h Host) float64 { return 1 / h.Speed },
		func(h Host) float64 { return float64(h.Slots) / h.Rate },
		func(h Host) float64 { return sums[h.Switch] / hosts[h.Switch] },
	}
}

// ranked returns all hosts, the best first. Each ranking breaks the ties of the one before. Remaining ties go to the
// host with more slots, and then to the lower index.
func (p *Problem) ranked(by ...ranking) []int {
	order := p.All()
	slices.SortStableFunc(order, func(a, b int) int {
		for _, time := range by {
			if x, y := time(p.Hosts[a]), time(p.Hosts[b]); math.Abs(x-y) > 1e-9*x {
				return cmp.Compare(x, y)
			}
		}
		return p.Hosts[b].Slots - p.Hosts[a].Slots
	})
	return order
}
