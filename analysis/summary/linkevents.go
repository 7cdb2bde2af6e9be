package summary

import (
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// An ImpairedLink is a link that an event took down, slowed or made lossy before the run ended.
type ImpairedLink struct {
	netmodel.LinkHistory
	// Condition says in words what the link was like and when, as in "down from 1 ms to 3 ms".
	Condition string `json:"condition"`
	// Lost counts the packets that it lost in the measured window, in both directions, by being down or to errors while
	// it had a raised error rate. It is nil if the run folder lacks the table ports.
	Lost *int64 `json:"lost_packets"`
}

// maxToldLinks is the most links that get a line of their own in a summary.
const maxToldLinks = 5

// linkEventLines says what the events did to each link, and what it lost.
func (r *Report) linkEventLines() string {
	label := "link events"
	if len(r.ImpairedLinks) == 0 && len(r.Fabric.LinkHistories) > 0 {
		return words.Labelled(label, "none had impaired a link when the run ended")
	}
	var text strings.Builder
	told := min(len(r.ImpairedLinks), maxToldLinks)
	for i, l := range r.ImpairedLinks[:told] {
		text.WriteString(words.Labelled(label, "%s was %s%s", l.Link, l.Condition, lossClause(r.ImpairedLinks[i:i+1])))
		label = ""
	}
	if rest := r.ImpairedLinks[told:]; len(rest) > 0 {
		links := wording.Count(len(rest), "more link was", "more links were")
		text.WriteString(words.Labelled(label, "%s impaired%s", links, lossClause(rest)))
	}
	return text.String()
}

// lossClause says what some links lost, or is "" if that is not known.
func lossClause(links []ImpairedLink) string {
	switch lost := lostOn(links); {
	case links[0].Lost == nil:
		return ""
	case lost == 0:
		return ", and lost no packet"
	default:
		return fmt.Sprint(", and lost ", wording.Count(lost, "packet", "packets"))
	}
}

func lostOn(links []ImpairedLink) (packets int64) {
	for _, l := range links {
		if l.Lost != nil {
			packets += *l.Lost
		}
	}
	return packets
}

// incidentsLabel returns the label of the line that counts drops and timeouts, which link events cause too.
func (r *Report) incidentsLabel() string {
	if len(r.ImpairedLinks) > 0 {
		return "incidents"
	}
	return "congestion"
}
