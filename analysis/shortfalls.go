package analysis

import (
	"sort"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the times at which a failed uplink left a leaf switch, or a host, short of capacity. A congestion
// control that sprays keeps the queues short then, so the messages slow down without blaming the remaining links.

// A shortfall is one direction of a node's uplinks, of which one has failed.
type shortfall struct {
	link      *LinkCost
	hosts     map[int]bool // those whose traffic to and from all others takes the uplinks
	isLeaving bool
	ports     []int   // the remaining ones
	lostShare float64 // the failed link's part of the uplinks' rate
	// full has the periods within the outages in which the remaining ports were saturated, in order of time.
	full []period
	// interval is the latest one of the series, and busy the sum of the ports' time spent sending in it.
	interval period
	busy     float64
}

type period struct{ from, to unit.Time }

// saturation is the utilization from which links count as full. Controls that keep queues short stay a little below 1.
const saturation = 0.85

// shortestInterval is the least time over which that is judged, since a few packets more or less decide a shorter one.
const shortestInterval = 32 * unit.Microsecond

// findShortfalls fills in c.shortfalls for the fan-outs that have a failed link, lead upwards and belong to a host or
// to a switch with hosts.
func (c *congestion) findShortfalls(failed map[fanOut]*port, links map[fanOut]*LinkCost) {
	byFanOut := map[fanOut]*shortfall{}
	of := func(f fanOut) *shortfall {
		if byFanOut[f] == nil {
			byFanOut[f] = &shortfall{link: links[f], hosts: map[int]bool{}, isLeaving: f.isLeaving}
			c.shortfalls = append(c.shortfalls, byFanOut[f])
		}
		return byFanOut[f]
	}
	rates := map[fanOut]float64{}
	for id := range c.ports {
		p := &c.ports[id]
		for _, f := range fanOutsOf(p) {
			if failed[f] == nil || p.From.Level == p.To.Level || f.otherLevel > 2 {
				continue
			}
			rates[f] += float64(p.Rate)
			of(f).lostShare = float64(failed[f].Rate) / rates[f]
			if p != failed[f] {
				of(f).ports, c.shortfallAt[id] = append(of(f).ports, id), of(f)
			}
		}
	}
	for id := range c.ports {
		p := &c.ports[id]
		for _, isLeaving := range [...]bool{false, true} {
			for _, f := range [...]fanOut{{p.From.Name, 1, isLeaving}, {p.To.Name, 2, isLeaving}} {
				if s := byFanOut[f]; s != nil && p.From.Host >= 0 {
					s.hosts[p.From.Host] = true
				}
			}
		}
	}
}

// add enters one interval of the series of a remaining port. The series is in the order of time.
func (s *shortfall) add(row *sample) {
	now := period{row.Start, row.Start + row.Duration}
	if row.Duration < shortestInterval {
		now.from -= now.from % shortestInterval
		now.to = now.from + shortestInterval
	}
	if now != s.interval {
		s.interval, s.busy = now, 0
	}
	s.busy += float64(row.Busy)
	if s.busy < saturation*float64(len(s.ports))*float64(now.to-now.from) || !s.link.isAvoidedWithin(now.from, now.to) {
		return
	}
	if last := len(s.full) - 1; last >= 0 && s.full[last].to >= now.from {
		s.full[last].to = now.to
	} else {
		s.full = append(s.full, now)
	}
}

// carries reports whether a message takes the uplinks in this direction.
func (s *shortfall) carries(m *message) bool {
	return s.hosts[m.SrcHost] == s.isLeaving && s.hosts[m.DstHost] != s.isLeaving
}

// lossDelayOf returns what a message that has lost packets on the failed link has paid for that at most: the time for
// which the link was down, and its recovery.
func (s *shortfall) lossDelayOf(m *message, end unit.Time) unit.Time {
	var down unit.Time
	for _, i := range s.link.impairments {
		if i.Kind == netmodel.LinkDown {
			down += overlap(m.Issue, end, i.Time, i.Until)
		}
	}
	if down == 0 || m.Drops == 0 {
		return 0
	}
	return min(down.Plus(m.Recovery), lateness(m, end))
}

// delayOf returns how much sooner a message that ended at end would have been done with the failed link's capacity.
func (s *shortfall) delayOf(m *message, end unit.Time) unit.Time {
	var short unit.Time
	first := sort.Search(len(s.full), func(i int) bool { return s.full[i].to > m.Issue })
	for _, p := range s.full[first:] {
		if p.from >= end {
			break
		}
		short += overlap(m.Issue, end, p.from, p.to)
	}
	return min(unit.Time(s.lostShare*float64(short)), lateness(m, end))
}
