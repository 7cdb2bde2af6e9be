package analysis

import (
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the ports that take the traffic of a failed link, and how much of their congestion is due to that.

// A detour is a port that can stand in for one of a failed link.
type detour struct {
	link *LinkCost
	// These are for the intervals of the series that meet an outage of the link, and for the others.
	during, otherwise queueMean
}

// A queueMean is a port's peak queue, averaged over the time for which the port was sending.
type queueMean struct{ sum, busy float64 }

func (q queueMean) bytes() float64 { return folder.Share(q.sum, q.busy) }

// isAvoidedWithin reports whether the link is down, or the routes still avoid it, at any time between from and to.
func (l *LinkCost) isAvoidedWithin(from, to unit.Time) bool {
	return slices.ContainsFunc(l.impairments, func(i netmodel.Impairment) bool {
		return i.Kind == netmodel.LinkDown && overlap(from, to, i.Time, i.Settled) > 0
	})
}

// add enters one interval of the port's series.
func (d *detour) add(s *sample) {
	mean := &d.otherwise
	if d.link.isAvoidedWithin(s.Start, s.Start+s.Duration) {
		mean = &d.during
	}
	mean.sum, mean.busy = mean.sum+float64(s.PeakQueue)*float64(s.Busy), mean.busy+float64(s.Busy)
}

// share returns the part of the port's queue during the outages that it does not have at other times. That is 0 unless
// the queue has at least doubled, and also if the series does not have the port.
func (d *detour) share() float64 {
	if d.during.bytes() <= 2*d.otherwise.bytes() {
		return 0
	}
	return 1 - d.otherwise.bytes()/d.during.bytes()
}

// findImpaired fills in c.impaired, c.detours and c.shortfalls from a run's manifest.
func (c *congestion) findImpaired(m *folder.Manifest) {
	dropsAt := func(port int) (none netmodel.Incidents) {
		if !c.hasPort(port) {
			return none
		}
		return c.ports[port].Incidents
	}
	c.detours, c.shortfallAt = map[int]*detour{}, map[int]*shortfall{}
	standsInFor, failed := map[fanOut]*LinkCost{}, map[fanOut]*port{}
	for _, l := range m.ImpairedLinks(dropsAt) {
		if !c.hasPort(l.Ports[0]) || !c.hasPort(l.Ports[1]) {
			continue
		}
		link := &LinkCost{ImpairedLink: l, DetourPorts: []int{}, impairments: l.Impairments(m.End())}
		c.impaired = append(c.impaired, link)
		for _, id := range l.Ports {
			for _, f := range fanOutsOf(&c.ports[id]) {
				if standsInFor[f] == nil && slices.Contains(m.DisplacedPorts, id) {
					standsInFor[f], failed[f] = link, &c.ports[id]
				}
			}
		}
	}
	if len(failed) == 0 {
		return
	}
	c.findShortfalls(failed, standsInFor)
	for id := range c.ports {
		for _, f := range fanOutsOf(&c.ports[id]) {
			if link := standsInFor[f]; link != nil && !slices.Contains(link.Ports[:], id) {
				c.detours[id] = &detour{link: link}
			}
		}
	}
}

// A fanOut is a set of ports that can stand in for each other: those that leave one node for a level that is not
// lower, or those that come to it from such a level. In a tree, they are a switch's uplinks in one direction.
type fanOut struct {
	node       string
	otherLevel int
	isLeaving  bool
}

func fanOutsOf(p *port) (sets []fanOut) {
	if p.To.Level >= p.From.Level {
		sets = append(sets, fanOut{p.From.Name, p.To.Level, true})
	}
	if p.From.Level >= p.To.Level {
		sets = append(sets, fanOut{p.To.Name, p.From.Level, false})
	}
	return sets
}
