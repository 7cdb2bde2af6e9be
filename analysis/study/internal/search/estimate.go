package search

import (
	"cmp"
	"math"
	"slices"
)

// A Host is what a probe has found out about one.
type Host struct {
	Speed  float64
	Rate   float64 // bytes per picosecond
	Slots  int
	Switch int // hosts that are otherwise alike stand for each other only on one switch
}

// A Profile describes a job of some size. Its times are picoseconds at speed 1.
type Profile struct {
	Compute []float64 // by task
	Bytes   []float64 // by task: what it sends or what it receives, whichever is more
	// Path is what the job takes on a network without delay, and Latency what the messages' latency adds to that.
	Path, Latency float64
}

// A Set holds indexes of hosts, rising.
type Set []int

func (p *Problem) slots(s Set) (n int) {
	for _, h := range s {
		n += p.Hosts[h].Slots
	}
	return n
}

// TasksOn returns the size of the job on some hosts.
func (p *Problem) TasksOn(s Set) int { return cmp.Or(p.Tasks, p.slots(s)) }

// place returns the tasks of each host of a set that has the slots for them.
func (p *Problem) place(s Set) [][]int {
	on, tasks, at := make([][]int, len(s)), p.TasksOn(s), 0
	for task := range tasks {
		for len(on[at]) == p.Hosts[s[at]].Slots {
			at = (at + 1) % len(s)
		}
		if on[at] = append(on[at], task); !p.Packed {
			at = (at + 1) % len(s)
		}
	}
	return on
}

// estimate stretches the job's path by its slowest computation, and adds the latency and the time of the
// link that has most to carry. No replay can take less than bound.
func (p *Problem) estimate(s Set, of *Profile) (time, bound float64) {
	var transfer, slowness float64
	tasks := float64(len(of.Compute))
	for i, on := range p.place(s) {
		h, bytes := p.Hosts[s[i]], 0.0
		for _, task := range on {
			bound, bytes, slowness = max(bound, of.Compute[task]/h.Speed), bytes+of.Bytes[task], max(slowness, 1/h.Speed)
		}
		leaving := (tasks - float64(len(on))) / max(tasks-1, 1) // if it talks to all alike
		transfer = max(transfer, bytes*leaving/h.Rate)
	}
	// What the busiest task does not compute of the path, others do, or agents.
	return bound + max(of.Path-slices.Max(of.Compute), 0)*slowness + of.Latency + transfer, bound
}

// A ranking gives each host a time. The least is the best.
type ranking func(Host) float64

// rankings returns that by the job's mix of computing and sending, and then those by each of the two.
func rankings(of *Profile) []ranking {
	bytes := slices.Max(of.Bytes)
	return []ranking{
		func(h Host) float64 { return of.Path/h.Speed + bytes*float64(h.Slots)/h.Rate },
		func(h Host) float64 { return 1 / h.Speed },
		func(h Host) float64 { return float64(h.Slots) / h.Rate },
	}
}

// ranked returns all hosts from the best. Of equals, those with more slots come first, and then neighbours stay together.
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
