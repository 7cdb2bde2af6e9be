package analysis

import (
	"context"
	"fmt"
	"math"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// An Explanation says what made a run take its time.
type Explanation struct {
	Status   replay.Status `json:"status"`
	Makespan unit.Time     `json:"makespan_ps"`
	// Findings says the rest in a few sentences.
	Findings []string `json:"findings"`
	// Time is nil if no message finished in the measured window, and CriticalPath if nothing finished at all.
	Time         *MessageTime  `json:"message_time"`
	CriticalPath *CriticalPath `json:"critical_path"`
	// Roots holds the worst of RootCount, worst first. RootDelay is what all of them cost the messages, in picoseconds.
	Roots     []*Root `json:"roots"`
	RootCount int     `json:"root_count"`
	RootDelay float64 `json:"root_delay_ps"`
	// These two are as in a [Report].
	Deadlock    string `json:"deadlock,omitempty"`
	Undelivered string `json:"undelivered,omitempty"`

	manifest *manifest
}

// MessageTime adds up the messages that finished in the measured window, in picoseconds.
type MessageTime struct {
	Messages int64 `json:"messages"`
	// Total is the sum of the next four.
	Total       float64 `json:"total_ps"`
	Transfer    float64 `json:"transfer_ps"`
	SourceWait  float64 `json:"source_wait_ps"`
	NetworkWait float64 `json:"network_wait_ps"`
	Recovery    float64 `json:"recovery_ps"`
	SlotWait    float64 `json:"slot_wait_ps"` // a part of SourceWait
}

// Explain needs the tables messages and ports, and is more exact with series. Its lists hold up to top entries, or with 0 all.
// warmup is as in [Run.Statistics], and does not apply to the critical path.
func (r *Run) Explain(ctx context.Context, warmup unit.Time, top int) (*Explanation, error) {
	d, err := r.digestAfter(warmup)
	if err != nil {
		return nil, err
	}
	return r.explain(ctx, top, d, func() error { return scan(ctx, r, messagesTable.Only(delayColumns...), d.addMessage) })
}

// explain has fill run beside its own scans, after which d must have all messages.
func (r *Run) explain(ctx context.Context, top int, d *digest, fill func() error) (*Explanation, error) {
	if err := r.needs("messages", "ports"); err != nil {
		return nil, err
	}
	if top <= 0 {
		top = math.MaxInt
	}
	m := &r.manifest
	e := &Explanation{Status: m.Summary.Status, Makespan: m.Summary.Makespan, Deadlock: m.Deadlock, Undelivered: m.Undelivered, manifest: m}
	var linkErrors int64
	err := together(
		fill,
		func() (err error) {
			e.CriticalPath, err = r.criticalPath(ctx, top)
			return err
		},
		func() error {
			c, err := r.readCongestion(ctx, d.warmup)
			if err == nil {
				for i := range c.ports {
					linkErrors += c.ports[i].Drops[netmodel.DropError]
				}
				e.Roots, e.RootCount, e.RootDelay, err = r.roots(ctx, c, top)
			}
			return err
		})
	if err != nil {
		return nil, err
	}
	if n := d.duration.Count(); n > 0 {
		e.Time = &MessageTime{n, d.ideal + d.sourceWait + d.networkWait + d.recovery, d.ideal, d.sourceWait, d.networkWait, d.recovery, d.slotWait}
	}
	e.Findings = append([]string{e.pathFinding(), e.timeFinding()}, e.rootFindings()...)
	if linkErrors > 0 {
		e.Findings = append(e.Findings, fmt.Sprintf("Errors on links lost %s. Recovering from those is put down to no port.", words.Count(linkErrors, "packet", "packets")))
	}
	if d.warmup > 0 {
		e.Findings = append(e.Findings, "The messages and roots leave out a warm-up of "+d.warmup.Rounded()+".")
	}
	if m.Fabric.Sleeps {
		e.Findings = append(e.Findings, "Links sleep in this fabric. Waiting for one to wake counts as congestion here, and can make it a root.")
	}
	return e, nil
}

func (e *Explanation) pathFinding() string {
	lead := "The run took " + e.Makespan.Rounded() + ". Of its critical path, "
	if e.Status != replay.Complete {
		lead = fmt.Sprintf("The run stopped at %s with the status %s, and %s on the way. ",
			e.Makespan.Rounded(), e.Status, words.Count(e.manifest.Summary.Unfinished, "message", "messages"))
		if e.CriticalPath == nil || e.CriticalPath.Length == 0 {
			return lead + "Nothing that took any time had finished, so there is no critical path."
		}
		lead += "Of the path to the last thing that finished, at " + e.CriticalPath.Length.Rounded() + ", "
	}
	p := e.CriticalPath
	if p == nil || p.Length == 0 {
		return "The run took no time."
	}
	part := func(t unit.Time) string { return words.Percent(share(float64(t), float64(p.Length))) }
	parts := []string{part(p.Computation) + " is computation", part(p.Transfer) + " bare transfer", part(p.Congestion) + " congestion or other waiting"}
	if p.BeforeStart > 0 {
		parts = append(parts, part(p.BeforeStart)+" the time before its job starts")
	}
	return lead + words.Listed(parts) + "."
}

func (e *Explanation) timeFinding() string {
	t := e.Time
	if t == nil || t.Total == 0 {
		return "No message that took any time finished in the measured window."
	}
	parts := []string{
		words.Percent(t.Transfer/t.Total) + " of their time on bare transfer",
		words.Percent(t.SourceWait/t.Total) + " waiting at the source", words.Percent(t.NetworkWait/t.Total) + " waiting in the network",
	}
	if t.SlotWait > 0 {
		parts[1] += " (" + words.Percent(t.SlotWait/t.Total) + " for a slot)"
	}
	if t.Recovery > 0 {
		parts = append(parts, words.Percent(t.Recovery/t.Total)+" recovering from loss")
	}
	return "Messages spent " + words.Listed(parts) + "."
}

// rootsInWords is how many get a sentence, and a table of their flows.
const rootsInWords = 3

// mainRoots leaves out those that cost under a tenth of the worst.
func (e *Explanation) mainRoots() []*Root {
	n := 0
	for n < min(len(e.Roots), rootsInWords) && e.Roots[n].Delay >= e.Roots[0].Delay/10 {
		n++
	}
	return e.Roots[:n]
}

func (e *Explanation) rootFindings() (findings []string) {
	switch t := e.Time; {
	case e.RootCount > 0:
	case e.Deadlock != "":
		return []string{"No port was a root of congestion."}
	case t != nil && t.SourceWait > t.Total/100:
		return []string{"No port of a switch was congested. The waiting at the source was for the senders' own links, adapters, windows or credits."}
	default:
		return []string{"No port was congested."}
	}
	if t := e.Time; t != nil && e.manifest.Summary.Unfinished == 0 && e.RootDelay < t.Total/100 {
		return []string{fmt.Sprintf("Congestion at ports cost the messages only %s of their time. The worst of %s was port %s.",
			words.Percent(e.RootDelay/t.Total), words.Count(int64(e.RootCount), "root", "roots"), e.Roots[0].name())}
	}
	rest := e.RootDelay
	for _, r := range e.mainRoots() {
		findings, rest = append(findings, r.finding()), rest-r.Delay
	}
	if n := e.RootCount - len(findings); n > 0 {
		findings = append(findings, fmt.Sprintf("%s caused %s of the delay that is put down to ports.",
			words.Count(int64(n), "other root", "other roots"), words.Percent(max(rest, 0)/e.RootDelay)))
	}
	return findings
}

func (r *Root) name() string { return fmt.Sprintf("%d (%s to %s)", r.Port, r.From, r.To) }

func (r *Root) finding() string {
	text := fmt.Sprintf("Port %s was a root of congestion for %s, between %s and %s.", r.name(), r.Lasted.Rounded(), r.Start.Rounded(), r.End.Rounded())
	flows := func(n int) string {
		if r.FlowsIncomplete {
			return "at least " + words.Count(int64(n), "flow", "flows")
		}
		return words.Count(int64(n), "flow", "flows")
	}
	var did []string
	if r.CauseFlows > 0 {
		did = append(did, "was overloaded by "+flows(r.CauseFlows))
	}
	if r.Drops > 0 {
		did = append(did, "dropped "+words.Count(r.Drops, "packet", "packets"))
	}
	if r.StalledPorts > 0 {
		did = append(did, fmt.Sprintf("stalled %s up to %s back", words.Count(int64(r.StalledPorts), "port", "ports"), words.Count(int64(r.Depth), "link", "links")))
	}
	if r.VictimFlows == 0 {
		return text + " It " + words.Listed(append(did, "had no victims")) + "."
	}
	return text + " It " + words.Listed(append(did, fmt.Sprintf("held up %s of victims, which do not pass it", flows(r.VictimFlows)))) + "."
}

// String lays the explanation out for people.
func (e *Explanation) String() string {
	return document.Text(append([]document.Section{e.findings()}, e.details()...)...)
}

func (e *Explanation) findings() document.Section {
	section := document.Section{Sentences: e.Findings}
	if why := e.Deadlock + e.Undelivered; why != "" {
		section.Verbatim = why + "\n"
	}
	return section
}

func (e *Explanation) details() (sections []document.Section) {
	if t := e.Time; t != nil && t.Total > 0 {
		parts := document.Table{Header: []string{"part", "share", "mean"}, Labels: 1}
		for i, time := range []float64{t.Transfer, t.SourceWait, t.NetworkWait, t.Recovery} {
			parts.Add(delayParts[i], words.Percent(time/t.Total), words.Duration(time/float64(t.Messages)))
		}
		sections = append(sections, document.Section{Heading: "Where the time of " + words.Count(t.Messages, "message", "messages") + " went", Tables: []document.Table{parts}})
	}
	if p := e.CriticalPath; p != nil && p.Length > 0 {
		sections = append(sections, document.Section{
			Heading: fmt.Sprintf("The critical path, in job %d (%s)", p.Job, e.manifest.Jobs[p.Job].name()), Tables: p.tables(),
		})
	}
	if len(e.Roots) > 0 {
		sections = append(sections, document.Section{Heading: "Congestion trees", Tables: e.rootTables()})
	}
	return sections
}

var delayParts = [...]string{"bare transfer", "waiting at the source", "waiting in the network", "recovery from loss"}

// ofAll names a list that may have been cut short.
func ofAll(shown int, all int64, which string) string {
	if int64(shown) == all {
		return ""
	}
	return fmt.Sprintf(", the %d %s of %s", shown, which, words.Whole(all))
}

func (p *CriticalPath) tables() []document.Table {
	parts := document.Table{Header: []string{"part", "share", "time"}, Labels: 1}
	names := append([]string{"before the job starts", "computation"}, delayParts[:]...)
	for i, time := range []unit.Time{p.BeforeStart, p.Computation, p.Transfer, p.SourceWait, p.NetworkWait, p.Recovery} {
		if i > 0 || time > 0 {
			parts.Add(names[i], words.Percent(float64(time)/float64(p.Length)), time.Rounded())
		}
	}
	kinds := document.Table{Caption: "Its messages by kind", Header: []string{"kind", "messages", "time", "congestion"}, Labels: 1}
	for _, k := range p.ByKind {
		kinds.Add(k.Kind, words.Whole(k.Messages), k.Time.Rounded(), k.Congestion.Rounded())
	}
	collectives := document.Table{
		Caption: "Its collectives" + ofAll(len(p.Collectives), p.CollectiveCount, "longest"), Labels: 2,
		Header: []string{"collective", "kind", "from", "messages", "time", "congestion"},
	}
	for _, c := range p.Collectives {
		collectives.Add(fmt.Sprint("G", *c.Collective), c.Kind, c.Start.Rounded(), words.Whole(c.Messages), c.Time.Rounded(), c.Congestion.Rounded())
	}
	messages := document.Table{
		Caption: "Its messages" + ofAll(len(p.Messages), p.MessageCount, "longest"), Labels: 3,
		Header: []string{"id", "kind", "tasks", "size", "issued", "time", "congestion", "worst port"},
	}
	for _, m := range p.Messages {
		kind, worst := m.Kind, "-"
		if m.HeldSender {
			kind += ", holding its sender"
		}
		if m.WorstPort != nil {
			worst = fmt.Sprint(*m.WorstPort)
		}
		messages.Add(fmt.Sprint(m.ID), kind, fmt.Sprint(m.SrcTask, " to ", m.DstTask), m.Bytes.Rounded(), m.Issue.Rounded(), m.Time.Rounded(), m.Congestion.Rounded(), worst)
	}
	return []document.Table{parts, kinds, collectives, messages}
}

func (e *Explanation) rootTables() []document.Table {
	tables := []document.Table{{
		Caption: "Roots" + ofAll(len(e.Roots), int64(e.RootCount), "worst"), Labels: 1,
		Header: []string{"port", "from", "to", "lasted", "stalled ports", "depth", "causes", "victims", "delay", "of victims"},
	}}
	for _, r := range e.Roots {
		tables[0].Add(r.name(), r.Start.Rounded(), r.End.Rounded(), r.Lasted.Rounded(), words.Whole(r.StalledPorts), words.Whole(r.Depth),
			words.Whole(r.CauseFlows), words.Whole(r.VictimFlows), words.Duration(r.Delay), words.Duration(r.VictimDelay))
	}
	for _, r := range e.mainRoots() {
		tables = append(tables,
			flowTable(fmt.Sprint("Causes at port ", r.Port, ofAll(len(r.Causes), int64(r.CauseFlows), "largest")), r.Causes),
			flowTable(fmt.Sprint("Victims of port ", r.Port, ofAll(len(r.Victims), int64(r.VictimFlows), "most delayed")), r.Victims))
	}
	return tables
}

func flowTable(caption string, flows []Flow) document.Table {
	t := document.Table{Caption: caption, Header: []string{"job", "tasks", "hosts", "component", "messages", "delivered", "delay"}, Labels: 4}
	for _, f := range flows {
		t.Add(words.Whole(f.Job), fmt.Sprint(f.SrcTask, " to ", f.DstTask), fmt.Sprint(f.SrcHost, " to ", f.DstHost), componentName(f.Component),
			words.Whole(f.Messages), words.Size(f.Bytes), words.Duration(f.Delay))
	}
	return t
}
