package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// allFindings returns the sentences of [Explanation.Findings]. Those on link events that cost much come first, and
// then those on programs, unless the run did not complete.
func (e *Explanation) allFindings(c *congestion, warmup unit.Time) []string {
	slow := slowLinks(c.ports, e.manifest.Fabric.Kind == "file")
	programs, network := e.programFindings(c.ports, slow), e.networkFindings(c.linkErrors(), warmup)
	if len(slow) > 0 && slow[0].lost() >= slight*float64(e.Makespan) {
		clause := slow[0].clause()
		if !slices.ContainsFunc(programs, func(finding string) bool { return strings.Contains(finding, clause) }) {
			network = append(network, "A link is slow: "+clause+".")
		}
	}
	leading, minor := e.linkFindings(c.ports)
	if e.Status != replay.Complete {
		return slices.Concat(network[:1], leading, network[1:], minor, programs)
	}
	return slices.Concat(leading, programs, network, minor)
}

// networkFindings returns the sentences of [Explanation.Findings] that are about messages and ports. linkErrors counts
// the packets lost on links.
func (e *Explanation) networkFindings(linkErrors int64, warmup unit.Time) []string {
	findings := append([]string{e.pathFinding(), e.timeFinding()}, e.rootFindings()...)
	if linkErrors > 0 {
		lost := wording.Count(linkErrors, "packet", "packets")
		findings = append(findings, "Errors on links lost "+lost+". Recovering from those is put down to no port.")
	}
	findings = append(findings, folder.NewDigest(e.manifest).Report().LoadNotes()...)
	if warmup > 0 {
		findings = append(findings, "The messages and roots leave out a warm-up of "+warmup.Rounded()+".")
	}
	if x := e.manifest.External; x != nil {
		findings = append(findings, "An outside program simulated "+x.String()+
			". Any time that it took beyond that latency counts as waiting in the network.")
	}
	if e.manifest.Fabric.Sleeps {
		findings = append(findings,
			"Links sleep in this fabric. Waiting for one to wake counts as congestion here, and can make it a root.")
	}
	return findings
}

// pathFinding says how long the run took, and how its critical path divides.
func (e *Explanation) pathFinding() string {
	lead := "The run took " + e.Makespan.Rounded() + ". Of its critical path, "
	if e.Status != replay.Complete {
		lead = fmt.Sprintf("The run stopped at %s with the status %s, and %s on the way. ",
			e.Makespan.Rounded(), e.Status, wording.Count(e.manifest.Summary.Unfinished, "message", "messages"))
		if e.CriticalPath == nil || e.CriticalPath.Length == 0 {
			return lead + "Nothing that took any time had finished, so there is no critical path."
		}
		lead += "Of the path to the last thing that finished, at " + e.CriticalPath.Length.Rounded() + ", "
	}
	p := e.CriticalPath
	if p == nil || p.Length == 0 {
		return "The run took no time."
	}
	part := func(t unit.Time) string { return words.Percent(folder.Share(float64(t), float64(p.Length))) }
	parts := []string{part(p.Computation) + " is computation", part(p.Transfer-p.Cost) + " bare transfer"}
	if p.Cost > 0 {
		parts = append(parts, part(p.Cost+p.HostWait)+" host costs")
	}
	if p.LinkEvents > 0 {
		parts = append(parts, part(p.LinkEvents)+" link events")
	}
	parts = append(parts, part(p.Congestion-p.HostWait-p.LinkEvents)+" congestion or other waiting")
	if p.BeforeStart > 0 {
		parts = append(parts, part(p.BeforeStart)+" the time before its job starts")
	}
	return lead + wording.List(parts) + "."
}

// timeFinding says how the messages' total time divides.
func (e *Explanation) timeFinding() string {
	t := e.Time
	if t == nil || t.Total == 0 {
		return "No message that took any time finished in the measured window."
	}
	parts := []string{words.Percent((t.Transfer-t.Cost)/t.Total) + " of their time on bare transfer"}
	if t.Cost > 0 {
		parts = append(parts, words.Percent(t.InHosts()/t.Total)+" on host costs")
	}
	if t.ReceiverWait > 0 {
		share := words.Percent(t.ReceiverWait / t.Total)
		parts = append(parts, share+" waiting for late receivers (which is no congestion)")
	}
	atSource := words.Percent(t.AtSource()/t.Total) + " waiting at the source"
	if t.SlotWait > 0 {
		atSource += " (" + words.Percent(t.SlotWait/t.Total) + " for a slot)"
	}
	parts = append(parts, atSource, words.Percent(t.NetworkWait/t.Total)+" waiting in the network")
	if t.Recovery > 0 {
		parts = append(parts, words.Percent(t.Recovery/t.Total)+" recovering from loss")
	}
	return "Messages spent " + wording.List(parts) + "."
}

// maxMainRoots is the most roots that get a sentence of their own and tables of their flows.
const maxMainRoots = 3

// mainRoots returns the worst roots, without those that caused under a tenth of the first root's delay.
func (e *Explanation) mainRoots() []*Root {
	n := 0
	for n < min(len(e.Roots), maxMainRoots) && e.Roots[n].Delay >= e.Roots[0].Delay/10 {
		n++
	}
	return e.Roots[:n]
}

// rootFindings describes the main roots, or says that congestion at ports was absent or cost under 1% of
// the messages' time.
func (e *Explanation) rootFindings() (findings []string) {
	switch t := e.Time; {
	case e.RootCount > 0:
	case e.Deadlock != "" || slices.ContainsFunc(e.Links, e.isLeading):
		return []string{"No port was a root of congestion."}
	case t != nil && t.AtSource() > (t.Total-t.ReceiverWait)/100:
		return []string{"No port of a switch was congested. " +
			"The waiting at the source was for the senders' own links, connections, adapters, windows or credits."}
	default:
		return []string{"No port was congested."}
	}
	if t := e.Time; t != nil && e.manifest.Summary.Unfinished == 0 && e.RootDelay < (t.Total-t.ReceiverWait)/100 {
		const format = "Congestion at ports cost the messages only %s of their time. The worst of %s was port %s."
		roots := wording.Count(e.RootCount, "root", "roots")
		return []string{fmt.Sprintf(format, words.Percent(e.RootDelay/t.Total), roots, e.Roots[0].name())}
	}
	rest := e.RootDelay
	for _, r := range e.mainRoots() {
		findings, rest = append(findings, r.finding()), rest-r.Delay
	}
	if n := e.RootCount - len(findings); n > 0 {
		findings = append(findings, fmt.Sprintf("%s caused %s of the delay that is put down to ports.",
			wording.Count(int64(n), "other root", "other roots"), words.Percent(max(rest, 0)/e.RootDelay)))
	}
	return findings
}

func (r *Root) name() string { return words.Port(r.Port, r.From, r.To) }

func (r *Root) finding() string {
	text := fmt.Sprintf("Port %s was a root of congestion for %s, between %s and %s.",
		r.name(), r.Lasted.Rounded(), r.Start.Rounded(), r.End.Rounded())
	if r.FailedLink != "" {
		text = fmt.Sprintf("Port %s took traffic of the failed link %s, and so had a queue for %s, between %s and %s.",
			r.name(), r.FailedLink, r.Lasted.Rounded(), r.Start.Rounded(), r.End.Rounded())
	}
	flows := func(n int) string {
		if r.FlowsIncomplete {
			return "at least " + wording.Count(int64(n), "flow", "flows")
		}
		return wording.Count(int64(n), "flow", "flows")
	}
	var did []string
	if r.CauseFlows > 0 && r.FailedLink == "" {
		did = append(did, "was overloaded by "+flows(r.CauseFlows))
	}
	if r.Drops > 0 {
		did = append(did, "dropped "+wording.Count(r.Drops, "packet", "packets"))
	}
	if r.StalledPorts > 0 {
		ports, links := wording.Count(r.StalledPorts, "port", "ports"), wording.Count(r.Depth, "link", "links")
		did = append(did, fmt.Sprintf("stalled %s up to %s back", ports, links))
	}
	if r.VictimFlows == 0 {
		did = append(did, "had no victims")
	} else {
		did = append(did, fmt.Sprintf("held up %s of victims, which do not pass it", flows(r.VictimFlows)))
	}
	return text + " It " + wording.List(did) + "."
}
