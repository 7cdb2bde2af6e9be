package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file has the part of a verdict that says what a job's loss to transfer is made of.

// claimPorts picks the ports whose traffic is the job's. The ports do not count by job, so beside other jobs those are
// only the links of its own hosts.
func (v *verdict) claimPorts(ports []port, slow []slowLink, isOnlyJob bool) {
	hosts := map[int]bool{}
	for i := 0; !isOnlyJob && v.tasks != nil && i < len(v.tasks.tasks); i++ {
		hosts[v.tasks.tasks[i].Host] = true
	}
	isOwn := func(p *port) bool { return isOnlyJob || hosts[p.From.Host] || hosts[p.To.Host] }
	for i := range ports {
		if p := &ports[i]; isOwn(p) && (v.busiest == nil || p.Busy > v.busiest.Busy) {
			v.busiest = p
		}
	}
	if at := slices.IndexFunc(slow, func(s slowLink) bool { return isOwn(s.port) }); at >= 0 {
		v.slow = &slow[at]
	}
}

// transferInDetail says what the loss to transfer is made of and where it lies, unless that loss is slight.
func (v *verdict) transferInDetail() string {
	loss := float64(v.job.Time() - *v.job.Ideal)
	switch s := v.slow; {
	case v.job.MostSaved() < slight:
		return ""
	case v.job.Hosts == 1:
		return v.transferRegion()
	case v.link != nil && float64(v.link.PathDelay) >= substantial*loss:
		cause := fmt.Sprintf("%s holds it up: %s was %s.", v.link.subject(), v.link.Link, v.link.Condition)
		return sentences(cause, v.pathCommunication(), v.transferRegion())
	case s != nil && s.lost() >= substantial*loss:
		return sentences("A slow link holds it up: "+s.clause()+".", v.transferRegion())
	}
	busiest := ""
	if p := v.busiest; p != nil && float64(p.Busy) >= loss/2 {
		busiest = fmt.Sprintf("Its busiest link, port %s at %v, was sending for %s.",
			words.Port(p.ID, p.From.Name, p.To.Name), p.Rate, p.Busy.Rounded())
	}
	return sentences(v.pathCommunication(), busiest, v.transferRegion())
}

// pathCommunication divides the communication on the critical path. It leaves out the parts under a tenth.
func (v *verdict) pathCommunication() string {
	p := v.path
	if p == nil || p.Transfer+p.Congestion == 0 {
		return ""
	}
	// No path computes for longer than the ideal time. What this one has beyond that is the library's work on the
	// tasks' cores, such as the reductions and copies of collectives.
	libraryWork := max(p.Computation-*v.job.Ideal, 0)
	type part struct {
		name string
		time unit.Time
	}
	parts := []part{
		{"bare transfer", p.Transfer - p.Cost},
		{"host costs (which faster links do not lower)", p.Cost + p.HostWait + libraryWork},
		{"link events", p.LinkEvents},
	}
	// What link events cost shows first as recovery, then as waiting at the source, and last as queuing.
	waits, events := pathWaits{p.SourceWait - p.HostWait, p.NetworkWait, p.Recovery}, p.LinkEvents
	for _, wait := range []*unit.Time{&waits.recovery, &waits.source, &waits.network} {
		*wait, events = max(*wait-events, 0), max(events-*wait, 0)
	}
	if delay := p.Congestion - p.HostWait - p.LinkEvents; v.root != nil && v.root.Delay >= substantial*float64(delay) {
		parts = append(parts, part{"congestion (at its worst at port " + v.root.name() + ")", delay})
	} else {
		parts = append(parts, part{"waiting for the senders' own links or windows", waits.source},
			part{"queuing in switches", waits.network}, part{"recovery from loss", waits.recovery})
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.time, a.time) })
	var phrases []string
	for _, part := range parts {
		if share := float64(part.time) / float64(p.Transfer+p.Congestion+libraryWork); share >= 0.1 {
			phrases = append(phrases, words.Percent(share)+" is "+part.name)
		}
	}
	text := "Of the communication on its critical path, " + wording.List(phrases) + "."
	if p.ScaleUp > 0 && !v.job.InOneDomain {
		text += fmt.Sprintf(" Messages within scale-up domains, which cross no port of the fabric, take %s of it.",
			words.Percent(float64(p.ScaleUp)/float64(p.Transfer+p.Congestion+libraryWork)))
	}
	return text
}

// transferRegion names the region in which the tasks spend most of their time on transfer.
func (v *verdict) transferRegion() string {
	if v.tasks == nil {
		return ""
	}
	r, share := v.worstRegion(v.tasks.Transfer, func(r *RegionTime) float64 { return r.own.Transfer })
	if r == nil {
		return ""
	}
	return fmt.Sprintf("Of the tasks' time on transfer, %s lies in %s.", words.Percent(share), r.quoted())
}
