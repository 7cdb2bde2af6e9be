package analysis

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file has the sentences and the table about the links that events have impaired.

// maxToldLinks is the most impaired links that get a finding of their own.
const maxToldLinks = 3

// linkFindings returns a finding for each of the worst impaired links. leading has those that decide how the run went,
// and minor the others.
func (e *Explanation) linkFindings(ports []port) (leading, minor []string) {
	for _, l := range e.Links[:min(len(e.Links), maxToldLinks)] {
		if e.isLeading(l) {
			leading = append(leading, l.finding(ports, e.CriticalPath))
		} else {
			minor = append(minor, l.finding(ports, e.CriticalPath))
		}
	}
	if more := e.LinkCount - len(leading) - len(minor); more > 0 {
		minor = append(minor, "Events on "+wording.Count(more, "other link", "other links")+" cost less.")
	}
	return leading, minor
}

// isLeading reports whether a link stranded messages, or took more than a slight part of the run's or the
// messages' time.
func (e *Explanation) isLeading(l *LinkCost) bool {
	return l.Unfinished > 0 || float64(l.PathDelay) >= slight*float64(e.Makespan) ||
		e.Time == nil || l.Delay >= slight*e.Time.Total
}

// subject calls the link by what happened to it, to begin a sentence.
func (l *LinkCost) subject() string {
	had := func(kind netmodel.LinkEventKind) bool {
		return slices.ContainsFunc(l.impairments, func(i netmodel.Impairment) bool { return i.Kind == kind })
	}
	switch {
	case had(netmodel.LinkDown):
		return "A failed link"
	case !had(netmodel.LinkLossy):
		return "A slow link"
	case had(netmodel.LinkSlow):
		return "A slow and lossy link"
	}
	return "A lossy link"
}

func (l *LinkCost) finding(ports []port, path *CriticalPath) string {
	var did, parts []string
	if *l.Lost > 0 {
		did = append(did, "lost "+wording.Count(*l.Lost, "packet", "packets"))
	}
	if l.Unfinished > 0 {
		did = append(did, "kept "+wording.Count(l.Unfinished, "message", "messages")+" from arriving")
	}
	if l.Messages > 0 {
		did = append(did, fmt.Sprintf("delayed %s by about %s in all",
			wording.Count(l.Messages, "message", "messages"), words.Duration(l.Delay)))
	} else if l.Delay > 0 {
		did = append(did, "delayed messages that were still on the way by about "+words.Duration(l.Delay)+" in all")
	}
	text := fmt.Sprintf("The link %s was %s. It %s.", l.Link, l.Condition, wording.List(did))
	if l.BehindDelay >= slight*l.Delay && l.BehindDelay > 0 {
		parts = append(parts, words.Percent(l.BehindDelay/l.Delay)+" is waiting behind messages that it held up")
	}
	if l.DetourDelay >= slight*l.Delay && l.DetourDelay > 0 {
		p := &ports[l.DetourPorts[0]]
		where := "port " + words.Port(p.ID, p.From.Name, p.To.Name)
		if others := len(l.DetourPorts) - 1; others > 0 {
			where += " and " + wording.Count(others, "other", "others")
		}
		parts = append(parts, words.Percent(l.DetourDelay/l.Delay)+
			" is for want of room on the remaining links, at "+where)
	}
	if parts != nil {
		text += " Of that delay, " + wording.List(parts) + "."
	}
	if l.PathDelay > 0 {
		text += fmt.Sprintf(" It accounts for about %s of the critical path, or %s.",
			l.PathDelay.Rounded(), words.Percent(float64(l.PathDelay)/float64(path.Length)))
	} else if l.Unfinished == 0 {
		text += " None of that lies on the critical path."
	}
	return text
}

func (e *Explanation) linkTable() document.Table {
	t := document.Table{
		Caption: "Links" + cutNote(len(e.Links), int64(e.LinkCount), "worst"), Labels: 2,
		Header: []string{"link", "ports", "lost packets", "unfinished", "delayed", "delay", "on the critical path"},
	}
	for _, l := range e.Links {
		t.Add(l.Link, fmt.Sprint(l.Ports[0], " and ", l.Ports[1]), words.Whole(*l.Lost), words.Whole(l.Unfinished),
			words.Whole(l.Messages), words.Duration(l.Delay), l.PathDelay.Rounded())
	}
	return t
}
