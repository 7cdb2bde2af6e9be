package analysis

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Root is an output port that had more traffic than it could send, with the congestion tree that grew from it. Its
// causes are the flows that pass the port. Its victims are delayed without passing it, by head-of-line blocking or
// backpressure. All times are in picoseconds.
type Root struct {
	// Port is the port's number in the ports table.
	Port int `json:"port"`
	// From names the node that the port belongs to.
	From string `json:"from_node"`
	// To names the node at the other end of the link.
	To string `json:"to_node"`
	// ToHost is the number of the host that the link leads to, or nil if it leads to a switch.
	ToHost *int `json:"to_host,omitempty"`

	// Start is when the port's congestion began. It is only as precise as the intervals of the series table.
	Start unit.Time `json:"start_ps"`
	// End is when the port's congestion last ended.
	End unit.Time `json:"end_ps"`
	// Lasted is for how long the port was sending while it was congested.
	Lasted unit.Time `json:"lasted_ps"`
	// Episodes counts the separate periods of congestion. It is 1 if the series table does not show them.
	Episodes int `json:"episodes"`
	// PeakQueue is the most bytes that waited for the port at one time.
	PeakQueue unit.Size `json:"peak_queue_bytes"`
	// Drops counts the packets dropped at the port, without those that its link lost.
	Drops int64 `json:"drops"`
	// FailedLink names the link whose traffic the port took, if most of its delay is put down to that link's failure.
	FailedLink string `json:"failed_link,omitempty"`

	// StalledPorts counts the upstream ports that the root's backpressure stalled.
	StalledPorts int `json:"stalled_ports"`
	// StalledHosts counts the hosts' ports among StalledPorts.
	StalledHosts int `json:"stalled_hosts"`
	// Depth is the number of links from the farthest stalled port to the root.
	Depth int `json:"depth"`

	// Delay is the estimated delay that the root caused, summed over all messages.
	Delay float64 `json:"delay_ps"`
	// VictimDelay is the part of Delay that fell on messages that did not pass the port.
	VictimDelay float64 `json:"victim_delay_ps"`
	// CauseFlows counts all causes, including those that Causes has no room for.
	CauseFlows int `json:"cause_flows"`
	// VictimFlows counts all victims, including those that Victims has no room for.
	VictimFlows int `json:"victim_flows"`
	// FlowsIncomplete means that the run had too many flows to keep, so the two counts and the two lists lack some.
	FlowsIncomplete bool `json:"flows_incomplete,omitempty"`
	// Causes lists the causes that delivered the most bytes, largest first.
	Causes []Flow `json:"causes"`
	// Victims lists the victims that were delayed most, worst first.
	Victims []Flow `json:"victims"`

	detourDelay float64 // the part of Delay that is put down to a failed link
	serious     bool    // the port delayed some message by a quarter of its ideal time
	hasCause    bool    // a message that blames the port also passed it
	active      float64 // the summed durations of the messages that blame the port, which bound Lasted
}

// A Flow adds up the messages from one task to another that are causes or victims of one [Root].
type Flow struct {
	// Job is the number of the tasks' job.
	Job int `json:"job"`
	// SrcTask is the sending task's number.
	SrcTask int `json:"src_task"`
	// DstTask is the receiving task's number.
	DstTask int `json:"dst_task"`
	// SrcHost is the sending task's host.
	SrcHost int `json:"src_host"`
	// DstHost is the receiving task's host.
	DstHost int `json:"dst_host"`
	// Component is the name in the messages' labels: "" if they give none, or "(several)" if they differ.
	Component string `json:"component"`
	// Messages counts the flow's messages that were involved with the root.
	Messages int64 `json:"messages"`
	// Bytes is the payload that those messages delivered.
	Bytes float64 `json:"bytes"`
	// Delay is the sum of their delays that is put down to the root, in picoseconds.
	Delay float64 `json:"delay_ps"`

	cause bool // at least one of the messages passed the root
}

// maxFlows bounds the memory for the flows of all roots together.
const maxFlows = 300_000

var blameColumns = []string{
	"blamed_port", "blamed_ps", "victim", "dst_host", "issue_ps", "start_ps", "finish_ps", "bytes", "delivered_bytes",
	"ideal_ps",
}

// A blameFunc receives a message, the root port that it blames or -1, whether it passed that port, and when it
// finished. For an unfinished message, end is the end of the run.
type blameFunc func(m *message, root int, cause bool, end unit.Time)

// scanBlamed calls add for each message that did not finish within the warm-up. It reads blameColumns and the columns
// in more. A victim's blame is traced along the stalls to their root.
func (r *subject) scanBlamed(ctx context.Context, c *congestion, more []string, add blameFunc) error {
	return folder.Scan(ctx, r.Run, folder.Messages.Only(slices.Concat(blameColumns, more)...), func(m *message) {
		if end := r.OrEnd(m.Finish); end >= c.warmup {
			root := c.blamedRoot(m, end)
			add(m, root, root >= 0 && (!m.Victim || c.ports[root].To.Host == m.DstHost), end)
		}
	})
}

// blamedRoot returns the port that a message blames, or for a victim the root behind that; or -1.
func (c *congestion) blamedRoot(m *message, end unit.Time) int {
	if !c.hasPort(m.BlamedPort) {
		return -1
	} else if !m.Victim {
		return m.BlamedPort
	}
	root, _ := c.rootOf(m.BlamedPort, max(m.Start, c.warmup), end)
	return root
}

// scanCongested is scanBlamed without the delay that is due to link events. A port that stands in for a failed link
// keeps all its blame, since its queue is real. links may be nil.
func (r *subject) scanCongested(
	ctx context.Context, c *congestion, links *linkBlame, more []string, add blameFunc,
) error {
	if links == nil {
		return r.scanBlamed(ctx, c, more, add)
	}
	more = slices.Concat(more, linkColumns)
	return r.scanBlamed(ctx, c, more, func(m *message, root int, cause bool, end unit.Time) {
		if p := links.ports[root]; p != nil && p.isAllEvents() {
			root, cause = -1, false
		} else if charge := links.charge(m, root, end); charge.link != nil && c.detours[root] == nil {
			m.Blamed = max(min(m.Blamed-links.direct(m, root, end), lateness(m, end)-charge.delay), 0)
		}
		add(m, root, cause, end)
	})
}

// roots returns the top worst roots, the number of all roots, and the total delay of all in picoseconds. A blamed port
// is a root only if it slowed some message by a quarter, and had a queue or dropped packets.
func (r *subject) roots(
	ctx context.Context, c *congestion, links *linkBlame, top int,
) (worst []*Root, found int, delay float64, err error) {
	roots := map[int]*Root{}
	err = r.scanCongested(ctx, c, links, nil, func(m *message, port int, cause bool, end unit.Time) {
		if port < 0 {
			return
		}
		root := roots[port]
		if root == nil {
			root = &Root{Port: port, Start: unit.MaxTime}
			roots[port] = root
		}
		root.Delay += float64(m.Blamed)
		if c.detours[port] != nil {
			if charge := links.charge(m, port, end); charge.link != nil {
				root.detourDelay += float64(min(charge.delay, m.Blamed))
			}
		}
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
	byDelay := func(a, b *Root) int { return cmp.Or(cmp.Compare(b.Delay, a.Delay), a.Port-b.Port) }
	worst = topN(slices.Collect(maps.Values(roots)), len(roots), byDelay)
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
		err = r.findFlows(ctx, c, links, roots, top)
	}
	return worst[:len(roots)], len(worst), delay, err
}

// describe fills in a root's port and times. Start and End come in as the span of the messages that blame the root, and
// are narrowed to the time in which the port had a queue.
func (c *congestion) describe(root *Root) {
	p := &c.ports[root.Port]
	root.From, root.To, root.PeakQueue, root.Drops = p.From.Name, p.To.Name, p.PeakQueue, overflows(p)
	if p.To.Host >= 0 {
		root.ToHost = new(p.To.Host)
	}
	if 2*root.detourDelay > root.Delay {
		root.FailedLink = c.detours[root.Port].link.Link
	}
	root.Lasted, root.Episodes = p.Busy, 1
	if h := c.histories[root.Port]; h != nil && h.busy > 0 && h.from < root.End && h.to > root.Start {
		root.Start, root.End = max(root.Start, h.from), min(root.End, h.to)
		root.Lasted, root.Episodes = h.busy, h.episodes
	}
	root.Lasted = min(root.Lasted, root.End-root.Start, unit.Time(min(root.active, float64(unit.MaxTime))))
}

// findFlows fills in each root's causes and victims, in a second pass over the messages table.
func (r *subject) findFlows(
	ctx context.Context, c *congestion, links *linkBlame, roots map[int]*Root, top int,
) error {
	flows := map[[4]int]*Flow{}
	add := func(root *Root, m *message, cause bool, delay unit.Time) {
		key := [4]int{root.Port, m.Job, m.SrcTask, m.DstTask}
		f := flows[key]
		switch {
		case f == nil && len(flows) == maxFlows:
			root.FlowsIncomplete = true
			return
		case f == nil:
			f = &Flow{
				Job: m.Job, SrcTask: m.SrcTask, DstTask: m.DstTask, SrcHost: m.SrcHost, DstHost: m.DstHost,
				Component: m.Component,
			}
			flows[key] = f
		case f.Component != m.Component:
			f.Component = "(several)"
		}
		f.Messages++
		f.Bytes += float64(m.Delivered)
		f.Delay += float64(delay)
		f.cause = f.cause || cause
	}
	byHost := map[int]*Root{}
	for _, id := range slices.Sorted(maps.Keys(roots)) {
		if host := roots[id].ToHost; host != nil {
			byHost[*host] = roots[id]
		}
	}
	columns, domain := []string{"job", "src_task", "dst_task", "src_host", "component"}, r.Manifest().Domain
	err := r.scanCongested(ctx, c, links, columns, func(m *message, port int, cause bool, end unit.Time) {
		if root := roots[port]; root != nil {
			add(root, m, cause, m.Blamed)
		}
		// A message over the fabric to a root's host passes the root, so it is a cause even if it blames another port.
		// A message that blames no port counts only if the root would otherwise have no cause.
		if root := byHost[m.DstHost]; root != nil && root.Port != port && (port >= 0 || !root.hasCause) &&
			domain(m.SrcHost) != domain(m.DstHost) && m.Start >= 0 && m.Start < root.End && end > root.Start {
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
	mostBytes := func(a, b Flow) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), tie(a, b)) }
	mostDelay := func(a, b Flow) int { return cmp.Or(cmp.Compare(b.Delay, a.Delay), tie(a, b)) }
	for _, root := range roots {
		root.CauseFlows, root.VictimFlows = len(root.Causes), len(root.Victims)
		root.Causes, root.Victims = topN(root.Causes, top, mostBytes), topN(root.Victims, top, mostDelay)
	}
	return err
}
