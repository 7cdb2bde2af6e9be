package fabric

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file turns a link's events into the periods in which it is down, slow or lossy, and those into words.

// An Impairment is a period in which a link is down, or has one lowered rate, or one raised error rate. Those of
// different kinds may overlap.
type Impairment struct {
	// LinkEvent is the event that begins it, whose Kind is LinkDown, LinkSlow or LinkLossy.
	LinkEvent
	// Until is when it ends, or unit.MaxTime if it never does.
	Until unit.Time
	// Settled is Until, or for a link that the routes have avoided, when they use it again.
	Settled unit.Time
}

// Impairments returns those of the link that have begun by the given time, in the order of their beginnings.
func (h *LinkHistory) Impairments(by unit.Time) (all []Impairment) {
	endedBy := map[LinkEventKind]LinkEventKind{
		LinkUp: LinkDown, LinkSlow: LinkSlow, LinkFullRate: LinkSlow, LinkLossy: LinkLossy, LinkClean: LinkLossy,
	}
	open := map[LinkEventKind]int{} // by kind: the index in all of the one that has not ended
	var awaitingRoutes []int        // for each change that the routes have yet to follow: the outage it ends, or -1
	isDetected := false             // the present outage has been, and so changes the routes
	for _, e := range h.Events {
		ended, isOpen := open[endedBy[e.Kind]]
		if isOpen {
			all[ended].Until, all[ended].Settled = e.Time, e.Time
			delete(open, endedBy[e.Kind])
		} else {
			ended = -1
		}
		switch {
		case e.Kind == LinkDetected || e.Kind == LinkUp && isDetected:
			awaitingRoutes, isDetected = append(awaitingRoutes, ended), e.Kind == LinkDetected
		case e.Kind == LinkRerouted && len(awaitingRoutes) > 0:
			if outage := awaitingRoutes[0]; outage >= 0 {
				all[outage].Settled = e.Time
			}
			awaitingRoutes = awaitingRoutes[1:]
		}
		if e.Time <= by && (e.Kind == LinkDown || e.Kind == LinkSlow || e.Kind == LinkLossy) {
			open[e.Kind], all = len(all), append(all, Impairment{e, unit.MaxTime, unit.MaxTime})
		}
	}
	return all
}

// DownForGood returns when the link goes down without ever coming up again, or unit.MaxTime.
func (h *LinkHistory) DownForGood() unit.Time {
	for _, e := range slices.Backward(h.Events) {
		if e.Kind == LinkDown {
			return e.Time
		} else if e.Kind == LinkUp {
			break
		}
	}
	return unit.MaxTime
}

// Condition says what the link is like in the period, as in "down" or "slowed to 25Gbps".
func (i Impairment) Condition() string {
	switch i.Kind {
	case LinkSlow:
		return "slowed to " + i.Rate.String()
	case LinkLossy:
		return "losing " + strconv.FormatFloat(100*i.ErrorRate, 'g', 4, 64) + "% of its packets"
	}
	return "down"
}

// String gives the condition with its times, as in "down from 1 ms to 3 ms".
func (i Impairment) String() string {
	if i.Until == unit.MaxTime {
		return fmt.Sprintf("%s from %s on", i.Condition(), i.Time.Rounded())
	}
	return fmt.Sprintf("%s from %s to %s", i.Condition(), i.Time.Rounded(), i.Until.Rounded())
}

// Phrase lists the impairments that have begun by the given time, to follow "the link is" or "was". It counts those
// after the first few. It returns "" if there are none.
func (h *LinkHistory) Phrase(by unit.Time) string {
	const mostListed = 3
	all := h.Impairments(by)
	var phrases []string
	for _, i := range all[:min(len(all), mostListed)] {
		phrases = append(phrases, i.String())
	}
	if more := len(all) - mostListed; more > 0 {
		phrases = append(phrases, "impaired "+wording.Count(more, "more time", "more times"))
	}
	return wording.List(phrases)
}
