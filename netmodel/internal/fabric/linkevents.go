package fabric

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file lists what [[link.event]] does to each link, for the tables, pictures and reports of a run.

// A LinkHistory is what happens to one link during a run, in both its directions.
type LinkHistory struct {
	// Link names it as link.event.N.link does: by its nodes, or by a port if several links join those.
	Link string `json:"link"`
	// Ports has the IDs of its two output ports, the lower first.
	Ports [2]int `json:"ports"`
	// Hosts has those of its ends that are hosts.
	Hosts []int `json:"hosts,omitempty"`
	// Events are in the order of their times. They include those that a run ends too soon to reach.
	Events []LinkEvent `json:"events"`
}

// A LinkEvent is one change to a link, or a reaction of the fabric to one.
type LinkEvent struct {
	Time unit.Time     `json:"time_ps"`
	Kind LinkEventKind `json:"kind"`
	// Rate and ErrorRate are what the link has from this time on, whenever it is up.
	Rate      unit.Rate `json:"rate_bps"`
	ErrorRate float64   `json:"error_rate"`
}

// A LinkEventKind says what a [LinkEvent] is. Its value is the kind in the events table.
type LinkEventKind string

// The kinds of link event.
const (
	LinkDown     LinkEventKind = "link_down"
	LinkDetected LinkEventKind = "link_detected" // the nodes at its ends know that it is down, and avoid it
	LinkUp       LinkEventKind = "link_up"
	LinkRerouted LinkEventKind = "link_rerouted"  // all routes follow its going down or coming up
	LinkSlow     LinkEventKind = "link_slow"      // it gets a rate under that at the start
	LinkFullRate LinkEventKind = "link_full_rate" // it gets the rate back that it had at the start
	LinkLossy    LinkEventKind = "link_lossy"     // it gets an error rate over that at the start
	LinkClean    LinkEventKind = "link_clean"     // it gets an error rate of at most that at the start
)

// LinkHistories returns the history of each link that an event changes, in the order of their ports.
func (f *Fabric) LinkHistories() (histories []LinkHistory) {
	g := f.Topology()
	for _, states := range f.parts.Config.LinkHistories() {
		peer, peerPort := g.Peer(states.Node, states.Port)
		h := LinkHistory{
			Link:   distinctLinkName(g, nodePort{states.Node, states.Port}),
			Ports:  [2]int{int(f.parts.FirstPort[states.Node]) + states.Port, int(f.parts.FirstPort[peer]) + peerPort},
			Events: f.eventsOf(states),
		}
		slices.Sort(h.Ports[:])
		for _, node := range [...]int{states.Node, peer} {
			if node < g.Hosts() {
				h.Hosts = append(h.Hosts, node)
			}
		}
		if len(h.Events) > 0 {
			histories = append(histories, h)
		}
	}
	slices.SortFunc(histories, func(a, b LinkHistory) int { return a.Ports[0] - b.Ports[0] })
	return histories
}

// distinctLinkName is linkName, unless that would stand for several links. It then names the port.
func distinctLinkName(g *topology.Graph, at nodePort) string {
	peer, _ := g.Peer(at.node, at.port)
	for port := range g.Ports(at.node) {
		if other, _ := g.Peer(at.node, port); other == peer && port != at.port {
			return fmt.Sprintf("%s:%d", g.Name(at.node), g.PortNumber(at.node, at.port))
		}
	}
	return linkName(g, at)
}

// eventsOf returns the differences between a link's successive states, and the fabric's reactions to them.
func (f *Fabric) eventsOf(h *resolve.LinkHistory) (events []LinkEvent) {
	addIf := func(happens bool, kind LinkEventKind, at unit.Time) {
		if state := h.At(at); happens && at < unit.MaxTime {
			events = append(events, LinkEvent{at, kind, state.Rate, state.ErrorRate})
		}
	}
	first, isRoutedAround := h.States[0], h.IsRoutedAround(f.Topology())
	for i, s := range h.States[1:] {
		before := h.States[i]
		goesDown, comesUp := s.IsDown && !before.IsDown, !s.IsDown && before.IsDown
		addIf(goesDown, LinkDown, s.From)
		addIf(comesUp, LinkUp, s.From)
		addIf(s.Rate != before.Rate && s.Rate < first.Rate, LinkSlow, s.From)
		addIf(s.Rate != before.Rate && s.Rate == first.Rate, LinkFullRate, s.From)
		addIf(s.ErrorRate != before.ErrorRate && s.ErrorRate > first.ErrorRate, LinkLossy, s.From)
		addIf(s.ErrorRate != before.ErrorRate && s.ErrorRate <= first.ErrorRate, LinkClean, s.From)
		addIf(goesDown && s.IsNoticed(), LinkDetected, s.DetectedAt)
		addIf(s.IsNoticed() != before.IsNoticed() && isRoutedAround,
			LinkRerouted, s.From.Plus(f.parts.Config.Link.RerouteDelay))
	}
	slices.SortStableFunc(events, func(a, b LinkEvent) int { return cmp.Compare(a.Time, b.Time) })
	return events
}
