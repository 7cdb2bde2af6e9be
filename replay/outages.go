package replay

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the link events that keep a message from arriving.

// An outage is a link that has been down or lossy.
type outage struct {
	*netmodel.LinkHistory
	until  unit.Time // the end of the last such period, or unit.MaxTime
	isDead bool      // it is down, and never comes up again
}

// outages holds the links that have lost packets, or could have, by some time.
type outages struct {
	all        []outage
	domainGPUs int // the hosts of a scale-up domain, or 1
}

func newOutages(f *netmodel.Fabric, by unit.Time) *outages {
	o := &outages{domainGPUs: max(f.Config().ScaleUp.GPUs, 1)}
	for _, h := range f.LinkHistories() {
		link := outage{&h, none, h.DownForGood() <= by}
		for _, i := range h.Impairments(by) {
			if i.Kind != netmodel.LinkSlow {
				link.until = max(link.until, i.Until)
			}
		}
		if link.until != none {
			o.all = append(o.all, link)
		}
	}
	return o
}

// lostOn returns the links on which an unfinished message may have lost its packets.
func (o *outages) lostOn(d *netmodel.Delivery) []*netmodel.LinkHistory {
	return o.find(d, func(link *outage) bool { return link.until > d.Issue })
}

// deadFor returns the links that an unfinished message may need and that never come up again.
func (o *outages) deadFor(d *netmodel.Delivery) []*netmodel.LinkHistory {
	return o.find(d, func(link *outage) bool { return link.isDead })
}

// find returns the candidate that a message blames, or else those of its hosts. A message that has lost packets
// and blames no port, as one of which nothing has arrived, gets the candidates between switches.
func (o *outages) find(d *netmodel.Delivery, isCandidate func(*outage) bool) []*netmodel.LinkHistory {
	nic := d.SrcHost
	if d.Via != 0 {
		nic += int(d.Via) - 1 - d.SrcHost%o.domainGPUs
	}
	var ofHost, betweenSwitches []*netmodel.LinkHistory
	for i := range o.all {
		switch link := &o.all[i]; {
		case !isCandidate(link):
		case slices.Contains(link.Ports[:], d.BlamedPort):
			return []*netmodel.LinkHistory{link.LinkHistory}
		case slices.Contains(link.Hosts, nic) || slices.Contains(link.Hosts, d.DstHost):
			ofHost = append(ofHost, link.LinkHistory)
		case len(link.Hosts) == 0:
			betweenSwitches = append(betweenSwitches, link.LinkHistory)
		}
	}
	if ofHost == nil && d.Drops > 0 && d.BlamedPort < 0 {
		return betweenSwitches
	}
	return ofHost
}

// cutOffTimes returns, for each host all of whose links go down for good, when the last of them does.
func cutOffTimes(f *netmodel.Fabric) map[int]unit.Time {
	g, times, dead := f.Topology(), map[int]unit.Time{}, map[int]int{}
	for _, h := range f.LinkHistories() {
		for _, host := range h.Hosts {
			if at := h.DownForGood(); at < unit.MaxTime {
				times[host], dead[host] = max(times[host], at), dead[host]+1
			}
		}
	}
	for host, down := range dead {
		for port := range g.Ports(host) {
			if g.Link(host, port).Failed {
				down++
			}
		}
		if down < g.Ports(host) {
			delete(times, host)
		}
	}
	return times
}
