package veffabric

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file has what the commands say about a fabric's link events. All else that they print is of the fabric at the
// start of a run.

// maxListedLinks is the most links with events that a report lists. Its JSON has all.
const maxListedLinks = 10

func (l *lines) addLinkEvents(f *netmodel.Fabric) {
	histories := f.LinkHistories()
	for i, h := range histories[:min(len(histories), maxListedLinks)] {
		l.add(first(i, "link events"), "%s", eventsClause(&h))
	}
	if more := len(histories) - maxListedLinks; more > 0 {
		l.add("", "and %s", wording.Count(more, "more link", "more links"))
	}
	if c := f.Config(); slices.ContainsFunc(histories, goesDown) {
		l.add("", "a link's ends avoid it %s after it goes down, and any new routes hold after %s",
			c.Link.DetectDelay.Rounded(), c.Link.RerouteDelay.Rounded())
	}
}

func goesDown(h netmodel.LinkHistory) bool {
	return slices.ContainsFunc(h.Events, func(e netmodel.LinkEvent) bool { return e.Kind == netmodel.LinkDown })
}

// eventsClause says what the events do to a link. One that they never impair can only have had its error rate lowered.
func eventsClause(h *netmodel.LinkHistory) string {
	return h.Link + " is " + cmp.Or(h.Phrase(unit.MaxTime), "less lossy from "+h.Events[0].Time.Rounded()+" on")
}

// addReroutes says what the check found in the routes that follow the events.
func (l *lines) addReroutes(found []netmodel.RerouteFindings, leftOut int, lossless bool) {
	for i, r := range found {
		reach, deadlock := "every route arrives", "no deadlock"
		if r.Unreachable > 0 {
			reach = number(r.Unreachable) + " routes do not arrive"
		}
		if len(r.Cycle) > 0 && lossless {
			deadlock = "a cycle that can deadlock"
		}
		if !r.Complete {
			deadlock += " (in a sample)"
		}
		l.add(first(i, "reroutes"), "from %s, with %s down: %s, and there is %s",
			r.From.Rounded(), wording.Count(r.LinksDown, "link", "links"), reach, deadlock)
	}
	if leftOut > 0 {
		l.add("", "and %d more, which --all checks too", leftOut)
	}
}

// eventsOnPath returns a line for each link of a path that has events.
func eventsOnPath(histories []netmodel.LinkHistory, path *netmodel.Path) (text string) {
	for _, s := range path.Steps {
		for _, h := range histories {
			if slices.Contains(h.Ports[:], s.Port) {
				text += fmt.Sprintf("this is the route at the start of a run; %s\n", eventsClause(&h))
			}
		}
	}
	return text
}
