package folder

import (
	"slices"

	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel"
)

// LinkEventRow returns the row of [Events] for a link event at one of its link's two ports.
func LinkEventRow(e *netmodel.LinkEvent, port int) Event {
	return Event{
		Isolation: netmodel.Isolation{Time: e.Time, Port: port, Input: -1, Job: -1, ID: -1, SrcHost: -1, DstHost: -1},
		Kind:      string(e.Kind), link: e,
	}
}

// ofLink returns the function for a column of [Events] that only link events have.
func ofLink(value func(*netmodel.LinkEvent) any) func(*Event) any {
	return func(e *Event) any {
		if e.link == nil {
			return nil
		}
		return value(e.link)
	}
}

// ImpairedLinks returns the links that events had impaired when the run ended. dropsAt gives a port's drops by cause,
// and is nil if those are not known.
func (m *Manifest) ImpairedLinks(dropsAt func(port int) netmodel.Incidents) (links []summary.ImpairedLink) {
	isLossy := func(i netmodel.Impairment) bool { return i.Kind == netmodel.LinkLossy }
	for _, h := range m.Fabric.LinkHistories {
		impairments := h.Impairments(m.End())
		if len(impairments) == 0 {
			continue
		}
		link := summary.ImpairedLink{LinkHistory: h, Condition: h.Phrase(m.End())}
		if dropsAt != nil {
			link.Lost = new(int64)
			for _, port := range h.Ports {
				*link.Lost += dropsAt(port).Drops[netmodel.DropDown]
				if slices.ContainsFunc(impairments, isLossy) {
					*link.Lost += dropsAt(port).Drops[netmodel.DropError]
				}
			}
		}
		links = append(links, link)
	}
	return links
}
