package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file says why messages can never arrive, and what to do about it.

// A fate is why a message can never arrive. The report has them in this order.
type fate int

const (
	lostForGood fate = iota // it lost a packet to a link event, in a fabric without recovery
	cutOff                  // it needs a link that never comes up again
	gaveUp                  // its flow gave up at transport.retries
	heldBehind              // it waits for a message that has one of the other fates
	fates                   // how many there are
)

// A messageKey tells the messages in the network apart. The stripes of a message share its key, and the two ends of a
// rendezvous differ in their hosts.
type messageKey struct {
	job, srcHost int
	id           int64
	handshake    bool
}

func keyOf(d *netmodel.Delivery) messageKey { return messageKey{d.Job, d.SrcHost, d.ID, d.Handshake} }

// An undeliveredGroup is the messages that have one fate, and the links that brought it about.
type undeliveredGroup struct {
	messages []*netmodel.Delivery
	links    []*netmodel.LinkHistory
}

// explainUndelivered returns the report of the messages that can never arrive, or nil if there are none. After a run
// that has drained, those are all that are unfinished. One that its supervisor has stopped has others on their way too.
func (r *Replay) explainUndelivered(outcome *netmodel.Outcome) error {
	if outcome.Ending != netmodel.Drained && outcome.Ending != netmodel.Stopped {
		return nil
	}
	failed := map[messageKey]bool{}
	for _, d := range r.network.Undeliverable() {
		failed[keyOf(d)] = true
	}
	messages := slices.SortedFunc(slices.Values(outcome.Unfinished), func(a, b *netmodel.Delivery) int {
		return cmp.Or(cmp.Compare(a.Issue, b.Issue), a.Job-b.Job, cmp.Compare(a.ID, b.ID), a.SrcHost-b.SrcHost)
	})
	var groups [fates]undeliveredGroup
	outages := newOutages(r.Fabric(), outcome.End)
	for _, d := range messages {
		f, links := heldBehind, outages.lostOn(d)
		// In a run that was stopped, only the silence of the applications shows that a message has no way left.
		isStuck := outcome.Ending == netmodel.Drained || r.supervisor.isSilent && r.IsApplication(d.Job)
		switch dead := outages.deadFor(d); {
		case failed[keyOf(d)] && r.config.Transport.Recovery == "none":
			f = lostForGood
		case failed[keyOf(d)]:
			f = gaveUp
		case isStuck && dead != nil:
			f, links = cutOff, dead
		case outcome.Ending != netmodel.Drained:
			continue
		}
		g := &groups[f]
		g.messages = append(g.messages, d)
		for _, link := range links {
			if !slices.Contains(g.links, link) {
				g.links = append(g.links, link)
			}
		}
	}
	var parts []string
	for f := range fates {
		if g := &groups[f]; len(g.messages) > 0 {
			cause, remedy := r.causeAndRemedy(f, g.links, outcome.End)
			parts = append(parts, strings.TrimSpace("undelivered: "+cause+r.listMessages(g.messages)+"\n"+remedy))
		}
	}
	if parts == nil {
		return nil
	}
	return errors.New(strings.Join(parts, "\n"))
}

// causeAndRemedy returns the lines before and after the list of the messages that some links have given a fate.
func (r *Replay) causeAndRemedy(f fate, links []*netmodel.LinkHistory, end unit.Time) (cause, remedy string) {
	const bringUp = "add a link.event that brings the link up, or place the job on hosts that do not need it"
	isDead := func(h *netmodel.LinkHistory) bool { return h.DownForGood() <= end }
	switch f {
	case lostForGood:
		return "these messages lost packets on a link, and transport.recovery is none" + linkLines(links, end),
			"set transport.recovery=selective, so that lost packets are sent again"
	case cutOff:
		return "these messages wait for a link that never returns" + linkLines(links, end), bringUp
	case heldBehind:
		return "these messages wait behind one that can never arrive", ""
	}
	cause = fmt.Sprintf("the flows of these messages made no progress, and gave up at transport.retries=%d%s",
		r.config.Transport.Retries, linkLines(links, end))
	switch {
	case len(links) == 0:
		return cause, "raise transport.retries or transport.timeout, or make the fabric lose less"
	case slices.ContainsFunc(links, func(h *netmodel.LinkHistory) bool { return isDead(h) && len(h.Hosts) > 0 }):
		return cause, bringUp
	case slices.ContainsFunc(links, isDead):
		return cause, "raise transport.retries or transport.timeout to outlast link.reroute_delay, or if no other " +
			"route is left, add a link.event that brings the link up"
	}
	return cause, "raise transport.retries or transport.timeout to outlast the event, or shorten that"
}

// linkLines returns a line for each of the first few links, which says what it was like up to the end of the run.
func linkLines(links []*netmodel.LinkHistory, end unit.Time) (lines string) {
	const mostLinks = 3
	for _, h := range links[:min(len(links), mostLinks)] {
		lines += fmt.Sprintf("\nthe link %s was %s", h.Link, h.Phrase(end))
	}
	if len(links) > mostLinks {
		lines += fmt.Sprintf("\nand %d more of the links were impaired", len(links)-mostLinks)
	}
	return lines
}

// listMessages returns a line for each of the first messages.
func (r *Replay) listMessages(messages []*netmodel.Delivery) string {
	var text strings.Builder
	for _, m := range messages[:min(len(messages), maxReportLines)] {
		progress := fmt.Sprintf("%v of %v arrived", m.Delivered, m.Bytes)
		if m.Handshake && m.Drops > 0 {
			progress = "its handshake was lost"
		} else if m.Handshake {
			progress = "its handshake did not arrive"
		}
		fmt.Fprintf(&text, "\n  %s: message %d, from host %d to host %d: %s",
			r.jobs[m.Job].trace.Name(), m.ID, m.SrcHost, m.DstHost, progress)
	}
	if len(messages) > maxReportLines {
		fmt.Fprintf(&text, "\n  and %d more", len(messages)-maxReportLines)
	}
	return text.String()
}
