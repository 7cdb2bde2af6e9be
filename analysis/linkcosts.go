package analysis

import (
	"cmp"
	"context"
	"slices"

	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// This file puts delays and unfinished messages down to the links that events have impaired. The simulator only says
// which port a message blames. Whether that is for congestion or for an event is decided here, as docs/analysis.md
// describes.

// A LinkCost is what the events on one link cost a run. Its times are estimates, in picoseconds.
type LinkCost struct {
	summary.ImpairedLink
	// Messages counts the finished messages that it delayed, and Unfinished those that it kept from arriving.
	Messages   int64 `json:"messages"`
	Unfinished int64 `json:"unfinished_messages"`
	// Delay is summed over all messages.
	Delay float64 `json:"delay_ps"`
	// BehindDelay is the part of Delay of messages that waited behind a delayed one between the same two tasks.
	BehindDelay float64 `json:"behind_delay_ps"`
	// DetourDelay is the part of Delay for want of room on the remaining links, and DetourPorts has their ports.
	DetourDelay float64 `json:"detour_delay_ps"`
	DetourPorts []int   `json:"detour_ports"`
	// PathDelay is how much of the critical path it takes.
	PathDelay unit.Time `json:"critical_path_ps"`

	impairments []netmodel.Impairment
}

// A linkBlame holds what is needed to charge a message's delay to a link. Once it is made, only its costs change.
type linkBlame struct {
	*subject
	congestion *congestion
	costs      []*LinkCost
	ports      map[int]*impairedPort
	detours    map[int]*detour // by the ID of a port that takes traffic of a failed link
	holdUps    map[pair]holdUps
}

// An impairedPort is one direction of an impaired link.
type impairedPort struct {
	link *LinkCost
	// blamed is the delay that messages put down to the port, and explained the part that the events account for.
	blamed, explained float64
}

// isAllEvents reports whether the events account for most of the port's delay. It is then no root of congestion.
func (p *impairedPort) isAllEvents() bool { return p.explained > 0 && 2*p.explained >= p.blamed }

// A linkCharge is the part of one message's delay that is put down to a link.
type linkCharge struct {
	link     *LinkCost // nil if there is none
	delay    unit.Time
	isBehind bool
	detours  []int // the ports of the remaining links, if the delay is for want of room on those
}

// linkColumns are the columns beyond blameColumns that a charge reads.
var linkColumns = []string{
	"job", "src_task", "dst_task", "src_host", "drops", "retransmits", "recovery_ps", "network_wait_ps",
	"receiver_wait_ps", "host_wait_ps",
}

// newLinkBlame scans the messages for those that blame impaired links. It returns nil if no link was impaired.
func (r *subject) newLinkBlame(ctx context.Context, c *congestion) (*linkBlame, error) {
	if len(c.impaired) == 0 {
		return nil, nil
	}
	b := &linkBlame{r, c, c.impaired, map[int]*impairedPort{}, c.detours, map[pair]holdUps{}}
	for _, link := range b.costs {
		for _, id := range link.Ports {
			b.ports[id] = &impairedPort{link: link}
		}
	}
	kept := 0
	return b, r.scanBlamed(ctx, c, linkColumns, func(m *message, root int, _ bool, end unit.Time) {
		p := b.ports[root]
		if p == nil {
			return
		}
		delay := b.explained(m, root, end)
		p.blamed, p.explained = p.blamed+float64(max(m.Blamed, delay)), p.explained+float64(delay)
		// What an earlier message has already held this one up by is the same delay, and must not count twice.
		key := pair{m.Job, m.SrcTask, m.DstTask}
		if _, inherited := b.holdUps[key].within(m.Issue, end); delay > inherited && kept < maxFlows {
			b.holdUps[key], kept = b.holdUps[key].with(end-(delay-inherited), end, p.link), kept+1
		}
	})
}

// overlap returns how much two periods have in common.
func overlap(from, to, otherFrom, otherTo unit.Time) unit.Time {
	return max(min(to, otherTo)-max(from, otherFrom), 0)
}

// lateness returns by how much the network delayed a message that ended at end.
func lateness(m *message, end unit.Time) unit.Time {
	return max(end-m.Issue-m.Ideal-m.ReceiverWait-m.HostWait, 0)
}

// explained returns how much of a message's delay at an impaired port the link's events can account for.
func (b *linkBlame) explained(m *message, id int, end unit.Time) unit.Time {
	p, most := &b.congestion.ports[id], m.Blamed
	if p.From.Host == m.SrcHost { // its host's other messages, for which it waits, are held up by the same link
		most = max(most, lateness(m, end))
	}
	var explained, share float64 // share is the part of the message's recovery that is the link's doing
	for _, i := range b.ports[id].link.impairments {
		during := float64(overlap(m.Issue, end, i.Time, i.Until))
		switch {
		case during == 0:
		case i.Kind == netmodel.LinkDown:
			explained, share = explained+during, 1
		case i.Kind == netmodel.LinkSlow:
			lost := during * (1 - float64(i.Rate)/float64(p.Rate))
			if !hasQueue(p, p.PeakQueue) && m.Finish >= 0 && p.From.Host < 0 {
				lost = min(lost, float64(m.NetworkWait)) // it kept up, so only the last packet's delay counts
			}
			explained += lost
		case p.Drops[netmodel.DropError] > 0 && m.Drops+m.Retransmits+int64(m.Recovery) > 0:
			errors := float64(p.Drops[netmodel.DropError])
			share = max(share, errors/(errors+float64(overflows(p))))
			if !hasQueue(p, p.PeakQueue) || p.From.Host >= 0 { // nothing else there can have delayed it
				return most
			}
		}
	}
	return min(unit.Time(min(explained+share*float64(m.Recovery), float64(unit.MaxTime))), most)
}

// direct returns the delay of a message that blames the port root, as far as that is due to events on the port's link.
func (b *linkBlame) direct(m *message, root int, end unit.Time) unit.Time {
	p := b.ports[root]
	if p == nil {
		return 0
	}
	delay := b.explained(m, root, end)
	if delay > 0 && p.isAllEvents() && m.Drops+m.Retransmits > 0 { // the rest is the time in which its window grew back
		return max(delay, m.Blamed)
	}
	return delay
}

// charge returns the largest of the ways in which a link can have delayed a message: directly, by holding up an
// earlier message of its connection, or by leaving too little room on the remaining links. root and end are as for a
// blameFunc.
func (b *linkBlame) charge(m *message, root int, end unit.Time) (c linkCharge) {
	if delay := b.direct(m, root, end); delay > 0 {
		c = linkCharge{link: b.ports[root].link, delay: delay}
	}
	if d := b.detours[root]; d != nil && d.share() > 0 && d.link.isAvoidedWithin(m.Issue, end) {
		if delay := unit.Time(d.share() * float64(m.Blamed)); delay > c.delay {
			c = linkCharge{link: d.link, delay: delay, detours: []int{root}}
		}
	}
	for _, s := range b.congestion.shortfalls {
		if !s.carries(m) {
			continue
		}
		// The packets of a sprayed message blame many ports, so its vote may go to another than lost them. Its losses
		// are divided between that port and the link, by how many packets each has lost in all.
		if lost := float64(*s.link.Lost); root >= 0 && b.ports[root] == nil && lost > 0 {
			share := lost / (lost + float64(overflows(&b.congestion.ports[root])))
			if delay := unit.Time(share * float64(s.lossDelayOf(m, end))); delay > c.delay {
				c = linkCharge{link: s.link, delay: delay}
			}
		}
		if delay := s.delayOf(m, end); delay > c.delay {
			c = linkCharge{link: s.link, delay: delay, detours: s.ports}
		}
	}
	link, held := b.holdUps[pair{m.Job, m.SrcTask, m.DstTask}].within(m.Issue, end)
	held = min(held, lateness(m, end))
	if held > c.delay {
		return linkCharge{link: link, delay: held, isBehind: c.link != link || c.detours != nil}
	}
	return c
}

// stranding returns the link that kept an unfinished message from arriving, or nil. A message of which nothing has
// arrived may blame no port. It is put down to a link of its hosts, or else to the link that lost most.
func (b *linkBlame) stranding(m *message, root int) (link *LinkCost) {
	manifest := b.Manifest()
	repeats := m.Job >= 0 && m.Job < len(manifest.Jobs) && manifest.Jobs[m.Job].Passes > 0
	isOver := manifest.Summary.Status == replay.Undelivered && !repeats // otherwise it may just be on its way
	for _, l := range b.costs {
		var loses, isDown bool
		for _, i := range l.impairments {
			loses = loses || i.Kind != netmodel.LinkSlow && i.Until > m.Issue
			isDown = isDown || i.Kind == netmodel.LinkDown && i.Until > b.End()
		}
		isOwn := slices.Contains(l.Hosts, m.SrcHost) || slices.Contains(l.Hosts, m.DstHost)
		switch {
		case !loses || manifest.Domain(m.SrcHost) == manifest.Domain(m.DstHost):
		case slices.Contains(l.Ports[:], root) && (isOver || isDown || m.Drops > 0), isOwn && (isOver || isDown):
			return l
		case isOver && *l.Lost > 0 && (link == nil || *l.Lost > *link.Lost):
			link = l
		}
	}
	return link
}

// addUp fills in the costs, in a second scan of the messages.
func (b *linkBlame) addUp(ctx context.Context) error {
	return b.scanBlamed(ctx, b.congestion, linkColumns, func(m *message, root int, _ bool, end unit.Time) {
		if m.Finish < 0 {
			if link := b.stranding(m, root); link != nil {
				link.Unfinished++
				return
			}
		}
		c := b.charge(m, root, end)
		if c.link == nil {
			return
		}
		if m.Finish >= 0 {
			c.link.Messages++
		}
		c.link.Delay += float64(c.delay)
		if c.isBehind {
			c.link.BehindDelay += float64(c.delay)
		}
		if c.detours != nil {
			c.link.DetourDelay += float64(c.delay)
		}
		for _, id := range c.detours {
			if at, isListed := slices.BinarySearch(c.link.DetourPorts, id); !isListed {
				c.link.DetourPorts = slices.Insert(c.link.DetourPorts, at, id)
			}
		}
	})
}

// chargePath puts at most the given part of a message on the critical path down to a link, and returns how much.
func (b *linkBlame) chargePath(m *message, most unit.Time) unit.Time {
	end := b.OrEnd(m.Finish)
	c := b.charge(m, b.congestion.blamedRoot(m, end), end)
	if c.link == nil {
		return 0
	}
	c.link.PathDelay += min(c.delay, most)
	return min(c.delay, most)
}

// costly returns the links that cost anything, the worst first.
func (b *linkBlame) costly() []*LinkCost {
	if b == nil {
		return nil
	}
	costsNothing := func(l *LinkCost) bool { return l.Delay == 0 && l.Unfinished == 0 }
	links := slices.DeleteFunc(slices.Clone(b.costs), costsNothing)
	slices.SortStableFunc(links, func(a, b *LinkCost) int {
		return cmp.Or(cmp.Compare(b.Unfinished, a.Unfinished), cmp.Compare(b.PathDelay, a.PathDelay),
			cmp.Compare(b.Delay, a.Delay))
	})
	return links
}
