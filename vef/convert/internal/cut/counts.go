package cut

import (
	"fmt"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// Counts describe a part. Markers and hand-offs are not counted as messages.
type Counts struct {
	// Sends are the messages that are not one-sided. OneSided counts the requests from ranks to agents in a converted
	// trace, with the bytes of those and of their answers.
	Sends, OneSided Traffic
	Collectives     map[vef.Op]int64    // calls, summed over their members
	Regions         []lower.RegionCount // the entries into each, those at the part's start included
	Summary
	Warnings []string
}

// A Summary says which part was kept, and what crosses its edges.
type Summary struct {
	Part string `json:"part"` // in words
	// SentBefore and SentAfter are the messages that the part waited for, but that are sent outside it. They are left
	// out, and so are the waits.
	SentBefore Traffic `json:"sent_before"`
	SentAfter  Traffic `json:"sent_after"`
	// AwaitedOutside are the part's messages that something outside it waits for. Those waits are kept.
	AwaitedOutside Traffic `json:"awaited_outside"`
	// CollectivesLeftOut counts those that some members enter in the part and others before it. CollectivesCompleted
	// counts those that some enter in it and the others after it, which are kept whole.
	CollectivesLeftOut   int64 `json:"collectives_left_out"`
	CollectivesCompleted int64 `json:"collectives_completed"`
	// RanksWithout counts the ranks that have none of the selected occurrences, and RanksWithFewer those that have some
	// but not the last.
	RanksWithout   int `json:"ranks_without"`
	RanksWithFewer int `json:"ranks_with_fewer"`
	// CutByClock counts the ranks and chains that nothing ties to an edge, and that are cut at its time on a network
	// without delay.
	CutByClock int `json:"cut_by_clock"`
}

// Traffic is a number of messages, and their payload.
type Traffic struct {
	Messages int64 `json:"messages"`
	Bytes    int64 `json:"bytes"`
}

func (t *Traffic) add(bytes int64) { t.Messages, t.Bytes = t.Messages+1, t.Bytes+bytes }

// count adds a step of the source to the counts. s is the side of its record.
func (p *part) count(step *vef.Step, s side) {
	n := &p.counts
	switch {
	case step.Collective:
		p.countCollective(step)
	case p.staysOnHost(&step.Record):
	case s == inside:
		p.countMessage(step)
	case !p.awaitedInside.Has(step.ID):
	case s == before:
		n.SentBefore.add(step.Bytes)
	default:
		n.SentAfter.add(step.Bytes)
	}
}

func (p *part) countCollective(step *vef.Step) {
	n, keeps := &p.counts, p.keeps(step)
	if keeps {
		n.Collectives[step.Op]++
	}
	switch {
	case step.Call.Rank > 0:
	case keeps && p.entered[after].Has(step.ID):
		n.CollectivesCompleted++
	case !keeps && p.entered[inside].Has(step.ID):
		n.CollectivesLeftOut++
	}
}

func (p *part) countMessage(step *vef.Step) {
	n, library := &p.counts, p.trace.Library()
	fromAgent, toAgent := step.Task >= p.trace.Ranks(), step.Dst >= p.trace.Ranks()
	switch {
	case fromAgent == toAgent, library != vef.MPI && library != vef.GASNet:
		n.Sends.add(step.Bytes)
	case toAgent:
		n.OneSided.add(step.Bytes)
	default:
		n.OneSided.Bytes += step.Bytes
	}
	if p.awaitedOutside.Has(step.ID) {
		n.AwaitedOutside.add(step.Bytes)
	}
}

// warn adds the warnings for what shows that the part is not the same on all ranks. A message that is merely in flight
// at an edge is usual, and gets none.
func (n *Counts) warn() {
	for _, w := range []struct {
		count int64
		what  string
	}{
		{int64(n.RanksWithout), "ranks that have none of these occurrences, and only receive and join collectives"},
		{int64(n.RanksWithFewer), "ranks that have fewer occurrences, and end with their last"},
		{n.SentAfter.Messages, "messages that the part waits for but that are sent after it, and are left out"},
		{n.CollectivesLeftOut, "collectives that some members enter before the part, and that are left out"},
		{int64(n.CutByClock), "ranks and chains that nothing ties to the cut, and that are cut by their time on a " +
			"network without delay"},
	} {
		if w.count > 0 {
			n.Warnings = append(n.Warnings, fmt.Sprintf("%s: %d", w.what, w.count))
		}
	}
	if n.Sends.Messages == 0 && n.OneSided == (Traffic{}) && len(n.Collectives) == 0 {
		n.Warnings = append(n.Warnings, "the part has no message and no collective, so no fabric changes its time")
	}
}
