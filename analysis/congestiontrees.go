package analysis

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Root is a port that had more traffic than it could send, and the congestion tree that grew from it.
type Root struct {
	Port   int    `json:"port"`
	From   string `json:"from_node"`
	To     string `json:"to_node"`
	ToHost *int   `json:"to_host,omitempty"`

	// From Start to End it was congested for Lasted, in so many stretches.
	Start     unit.Time `json:"start_ps"`
	End       unit.Time `json:"end_ps"`
	Lasted    unit.Time `json:"lasted_ps"`
	Episodes  int       `json:"episodes"`
	PeakQueue unit.Size `json:"peak_queue_bytes"`
	Drops     int64     `json:"drops"`

	// StalledPorts counts those that it held back, of which StalledHosts are the hosts'. The farthest is Depth links before it.
	StalledPorts int `json:"stalled_ports"`
	StalledHosts int `json:"stalled_hosts"`
	Depth        int `json:"depth"`

	// Delay adds up what it cost all messages, in picoseconds, and VictimDelay those that did not pass it.
	Delay       float64 `json:"delay_ps"`
	VictimDelay float64 `json:"victim_delay_ps"`
	CauseFlows  int     `json:"cause_flows"`
	VictimFlows int     `json:"victim_flows"`
	// FlowsIncomplete means that there were too many flows to keep, so those counts and the lists lack some.
	FlowsIncomplete bool `json:"flows_incomplete,omitempty"`
	// Causes holds those with the most bytes, and Victims those with the most delay.
	Causes  []Flow `json:"causes"`
	Victims []Flow `json:"victims"`

	serious  bool    // it slowed some message by a quarter
	hasCause bool    // among the messages that blame it
	active   float64 // the times of all its messages together, which it cannot have outlasted
}

// A Flow is the messages from one task to another that a root delayed.
type Flow struct {
	Job       int     `json:"job"`
	SrcTask   int     `json:"src_task"`
	DstTask   int     `json:"dst_task"`
	SrcHost   int     `json:"src_host"`
	DstHost   int     `json:"dst_host"`
	Component string  `json:"component"`
	Messages  int64   `json:"messages"`
	Bytes     float64 `json:"bytes"` // delivered
	Delay     float64 `json:"delay_ps"`

	cause bool
}

// maxFlows bounds the memory for the flows of all roots together.
const maxFlows = 300_000

var blameColumns = []string{"blamed_port", "blamed_ps", "victim", "dst_host", "issue_ps", "start_ps", "finish_ps", "bytes", "delivered_bytes", "ideal_ps"}

// scanBlamed shows add each measured message: with the root that it blames or -1, whether it passed that, and when it ended.
func (r *subject) scanBlamed(ctx context.Context, c *congestion, more []string, add func(m *message, root int, cause bool, end unit.Time)) error {
	return folder.Scan(ctx, r.Run, folder.Messages.Only(slices.Concat(blameColumns, more)...), func(m *message) {
		root, end := m.BlamedPort, r.OrEnd(m.Finish)
		switch {
		case end < c.warmup:
			return
		case !c.hasPort(root):
			root = -1
		case m.Victim:
			root, _ = c.rootOf(root, max(m.Start, c.warmup), end)
		}
		add(m, root, root >= 0 && (!m.Victim || c.ports[root].To.Host == m.DstHost), end)
	})
}

// roots returns the worst few, and how many there are with what delay in all.
func (r *subject) roots(ctx context.Context, c *congestion, top int) (worst []*Root, found int, delay float64, err error) {
	roots := map[int]*Root{}
	err = r.scanBlamed(ctx, c, nil, func(m *message, port int, cause bool, end unit.Time) {
		if port < 0 {
			return
		}
		root := roots[port]
		if root == nil {
			root = &Root{Port: port, Start: unit.MaxTime}
			roots[port] = root
		}
		root.Delay += float64(m.Blamed)
		if !cause {
			root.VictimDelay += float64(m.Blamed)
		}
		root.Start, root.End = min(root.Start, max(m.Start, c.warmup)), max(root.End, end)
		root.hasCause = root.hasCause || cause
		root.active += float64(end - m.Start)
		alone := float64(m.Ideal) * float64(m.Delivered+1) / float64(m.Bytes+1)
		root.serious = root.serious || float64(m.Blamed) >= alone/4
	})
	maps.DeleteFunc(roots, func(id int, root *Root) bool {
		return !root.serious || !hasQueue(&c.ports[id], c.ports[id].PeakQueue) && overflows(&c.ports[id]) == 0
	})
	worst = topN(slices.Collect(maps.Values(roots)), len(roots), func(a, b *Root) int { return cmp.Or(cmp.Compare(b.Delay, a.Delay), a.Port-b.Port) })
	for i, root := range worst {
		delay += root.Delay
		if i >= top {
			delete(roots, root.Port)
		} else {
			c.describe(root)
		}
	}
	if err == nil && len(roots) > 0 {
		c.countStalledPorts(roots)
		err = r.findFlows(ctx, c, roots, top)
	}
	return worst[:len(roots)], len(worst), delay, err
}

// describe narrows the times of the root's messages to those of its queue.
func (c *congestion) describe(root *Root) {
	p := &c.ports[root.Port]
	root.From, root.To, root.PeakQueue, root.Drops = p.From.Name, p.To.Name, p.PeakQueue, overflows(p)
	if p.To.Host >= 0 {
		root.ToHost = new(p.To.Host)
	}
	root.Lasted, root.Episodes = p.Busy, 1
	if h := c.histories[root.Port]; h != nil && h.busy > 0 && h.from < root.End && h.to > root.Start {
		root.Start, root.End, root.Lasted, root.Episodes = max(root.Start, h.from), min(root.End, h.to), h.busy, h.episodes
	}
	root.Lasted = min(root.Lasted, root.End-root.Start, unit.Time(min(root.active, float64(unit.MaxTime))))
}

func (r *subject) findFlows(ctx context.Context, c *congestion, roots map[int]*Root, top int) error {
	flows := map[[4]int]*Flow{}
	add := func(root *Root, m *message, cause bool, delay unit.Time) {
		key := [4]int{root.Port, m.Job, m.SrcTask, m.DstTask}
		f := flows[key]
		switch {
		case f == nil && len(flows) == maxFlows:
			root.FlowsIncomplete = true
			return
		case f == nil:
			f = &Flow{Job: m.Job, SrcTask: m.SrcTask, DstTask: m.DstTask, SrcHost: m.SrcHost, DstHost: m.DstHost, Component: m.Component}
			flows[key] = f
		case f.Component != m.Component:
			f.Component = "(several)"
		}
		f.Messages, f.Bytes, f.Delay, f.cause = f.Messages+1, f.Bytes+float64(m.Delivered), f.Delay+float64(delay), f.cause || cause
	}
	byHost := map[int]*Root{}
	for _, id := range slices.Sorted(maps.Keys(roots)) {
		if host := roots[id].ToHost; host != nil {
			byHost[*host] = roots[id]
		}
	}
	err := r.scanBlamed(ctx, c, []string{"job", "src_task", "dst_task", "src_host", "component"}, func(m *message, port int, cause bool, end unit.Time) {
		if root := roots[port]; root != nil {
			add(root, m, cause, m.Blamed)
		}
		// All that goes to a root's host passes it, even if it blames another port or none.
		if root := byHost[m.DstHost]; root != nil && root.Port != port && (port >= 0 || !root.hasCause) &&
			m.SrcHost != m.DstHost && m.Start >= 0 && m.Start < root.End && end > root.Start {
			add(root, m, true, 0)
		}
	})
	for key, f := range flows {
		if root := roots[key[0]]; f.cause {
			root.Causes = append(root.Causes, *f)
		} else {
			root.Victims = append(root.Victims, *f)
		}
	}
	tie := func(a, b Flow) int { return cmp.Or(a.Job-b.Job, a.SrcTask-b.SrcTask, a.DstTask-b.DstTask) }
	for _, root := range roots {
		root.CauseFlows, root.VictimFlows = len(root.Causes), len(root.Victims)
		root.Causes = topN(root.Causes, top, func(a, b Flow) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), tie(a, b)) })
		root.Victims = topN(root.Victims, top, func(a, b Flow) int { return cmp.Or(cmp.Compare(b.Delay, a.Delay), tie(a, b)) })
	}
	return err
}
