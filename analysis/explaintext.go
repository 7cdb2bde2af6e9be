package analysis

import (
	"fmt"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// String returns the explanation as vef-analyze explain prints it.
func (e *Explanation) String() string { return document.Text(e.Sections()...) }

// Sections returns the explanation as the parts of a document that String and the package report print. The first
// section has the findings, and the others have the tables.
func (e *Explanation) Sections() []document.Section {
	return append([]document.Section{e.findingsSection()}, e.detailSections()...)
}

func (e *Explanation) findingsSection() document.Section {
	section := document.Section{Sentences: e.Findings}
	if why := e.Deadlock + e.Undelivered + e.Fault; why != "" {
		section.Verbatim = why + "\n"
	}
	return section
}

func (e *Explanation) detailSections() (sections []document.Section) {
	for _, job := range e.toldJobs() {
		t := e.taskTimeOf(job)
		if t == nil {
			continue
		}
		trace := words.FileName(e.manifest.Jobs[t.Job].Trace)
		heading := fmt.Sprintf("Where the tasks' time went in job %d (%s)", t.Job, trace)
		sections = append(sections, document.Section{Heading: heading, Tables: t.tables(e.top)})
	}
	if t := e.Time; t != nil && t.Total > 0 {
		parts := document.Table{Header: []string{"part", "share", "mean"}, Labels: 1}
		add := func(part string, time float64) {
			parts.Add(part, words.Percent(time/t.Total), words.Duration(time/float64(t.Messages)))
		}
		for i, time := range []float64{t.Transfer - t.Cost, t.AtSource(), t.NetworkWait, t.Recovery} {
			add(delayParts[i], time)
		}
		if t.Cost > 0 {
			add("host costs", t.InHosts())
		}
		if t.ReceiverWait > 0 {
			add("waiting for late receivers", t.ReceiverWait)
		}
		heading := "Where the time of " + wording.Count(t.Messages, "message", "messages") + " went"
		sections = append(sections, document.Section{Heading: heading, Tables: []document.Table{parts}})
	}
	if p := e.CriticalPath; p != nil && p.Length > 0 {
		heading := fmt.Sprintf("The critical path, in job %d (%s)", p.Job, words.FileName(e.manifest.Jobs[p.Job].Trace))
		sections = append(sections, document.Section{Heading: heading, Tables: p.tables()})
	}
	if len(e.Links) > 0 {
		tables := []document.Table{e.linkTable()}
		sections = append(sections, document.Section{Heading: "What link events cost", Tables: tables})
	}
	if len(e.Roots) > 0 {
		sections = append(sections, document.Section{Heading: "Congestion trees", Tables: e.rootTables()})
	}
	return sections
}

// delayParts names the four parts that add up to a message's duration.
var delayParts = [...]string{"bare transfer", "waiting at the source", "waiting in the network", "recovery from loss"}

// cutNote returns the end of a caption, such as ", the 10 longest of 250", or "" if the whole list is shown.
func cutNote(shown int, all int64, which string) string {
	if int64(shown) == all {
		return ""
	}
	return fmt.Sprintf(", the %d %s of %s", shown, which, words.Whole(all))
}

func (p *CriticalPath) tables() []document.Table {
	parts := document.Table{Header: []string{"part", "share", "time"}, Labels: 1}
	names := append([]string{"before the job starts", "host costs", "computation"}, delayParts[:]...)
	times := []unit.Time{
		p.BeforeStart, p.Cost + p.HostWait, p.Computation,
		p.Transfer - p.Cost, p.SourceWait - p.HostWait, p.NetworkWait, p.Recovery,
	}
	for i, time := range times {
		if i > 1 || time > 0 {
			parts.Add(names[i], words.Percent(float64(time)/float64(p.Length)), time.Rounded())
		}
	}
	kinds := document.Table{
		Caption: "Its messages by kind", Labels: 1,
		Header: []string{"kind", "messages", "time", "congestion"},
	}
	for _, k := range p.ByKind {
		kinds.Add(k.Kind, words.Whole(k.Messages), k.Time.Rounded(), k.Congestion.Rounded())
	}
	collectives := document.Table{
		Caption: "Its collectives" + cutNote(len(p.Collectives), p.CollectiveCount, "longest"), Labels: 2,
		Header: []string{"collective", "kind", "from", "messages", "time", "congestion"},
	}
	for _, c := range p.Collectives {
		collectives.Add(fmt.Sprint("G", *c.Collective), c.Kind+c.place(), c.Start.Rounded(),
			words.Whole(c.Messages), c.Time.Rounded(), c.Congestion.Rounded())
	}
	messages := document.Table{
		Caption: "Its messages" + cutNote(len(p.Messages), p.MessageCount, "longest"), Labels: 3,
		Header: []string{"id", "kind", "tasks", "size", "from", "time", "congestion", "worst port"},
	}
	for _, m := range p.Messages {
		kind, worst := m.Kind+m.place(), "-"
		if m.HeldSender {
			kind += ", holding its sender"
		}
		if m.Posted != nil {
			kind += ", received late"
		}
		if m.WorstPort != nil {
			worst = fmt.Sprint(*m.WorstPort)
		}
		messages.Add(fmt.Sprint(m.ID), kind, fmt.Sprint(m.SrcTask, " to ", m.DstTask), m.Bytes.Rounded(),
			m.from().Rounded(), m.Time.Rounded(), m.Congestion.Rounded(), worst)
	}
	return []document.Table{parts, kinds, collectives, messages}
}

// place returns where in the program something lies, as in " in step/halo #12", or "" outside all regions.
func (p *Place) place() string {
	if p.Region == "" {
		return ""
	}
	return fmt.Sprintf(" in %s #%d", document.Shortened(p.Region, maxRegionInTable), p.Occurrence)
}

func (e *Explanation) rootTables() []document.Table {
	tables := []document.Table{{
		Caption: "Roots" + cutNote(len(e.Roots), int64(e.RootCount), "worst"), Labels: 1,
		Header: []string{
			"port", "from", "to", "lasted", "stalled ports", "depth", "causes", "victims", "delay", "of victims",
		},
	}}
	for _, r := range e.Roots {
		tables[0].Add(r.name(), r.Start.Rounded(), r.End.Rounded(), r.Lasted.Rounded(),
			words.Whole(r.StalledPorts), words.Whole(r.Depth), words.Whole(r.CauseFlows), words.Whole(r.VictimFlows),
			words.Duration(r.Delay), words.Duration(r.VictimDelay))
	}
	for _, r := range e.mainRoots() {
		causes := fmt.Sprint("Causes at port ", r.Port, cutNote(len(r.Causes), int64(r.CauseFlows), "largest"))
		victims := fmt.Sprint("Victims of port ", r.Port, cutNote(len(r.Victims), int64(r.VictimFlows), "most delayed"))
		tables = append(tables, flowTable(causes, r.Causes), flowTable(victims, r.Victims))
	}
	return tables
}

func flowTable(caption string, flows []Flow) document.Table {
	t := document.Table{
		Caption: caption, Labels: 4,
		Header: []string{"job", "tasks", "hosts", "component", "messages", "delivered", "delay"},
	}
	for _, f := range flows {
		t.Add(words.Whole(f.Job), fmt.Sprint(f.SrcTask, " to ", f.DstTask), fmt.Sprint(f.SrcHost, " to ", f.DstHost),
			componentName(f.Component), words.Whole(f.Messages), words.Size(f.Bytes), words.Duration(f.Delay))
	}
	return t
}
