package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// A Region describes one of the program's regions. Its computation and traffic include those of its inner regions.
type Region struct {
	// Path is the names from the outermost region down, joined by slashes.
	Path string `json:"path"`
	// Count is how often the ranks enter it, summed over them.
	Count int64 `json:"count"`
	// FirstOccurrence and LastOccurrence are the lowest and the highest number that any rank gives an entry. The first
	// is 1, unless the trace was cut from a longer one.
	FirstOccurrence int64 `json:"first_occurrence"`
	LastOccurrence  int64 `json:"last_occurrence"`
	// Compute is the time that a task computes in it, as a mean over all tasks, in picoseconds.
	Compute float64 `json:"compute_ps"`
	// Messages counts the messages that are issued in it, with those of its collectives and the answers to its
	// one-sided calls.
	Messages int64 `json:"messages"`
	// Bytes is the payload of those messages.
	Bytes unit.Size `json:"bytes"`
}

// A regionTotals adds up the rows of a replay by region.
type regionTotals struct {
	tree   []vef.Region
	totals []Region // by the index in tree; the traffic is only each one's own
	byPath map[string]*Region
}

func newRegionTotals(tree []vef.Region) *regionTotals {
	t := &regionTotals{tree: tree, totals: make([]Region, len(tree)), byPath: map[string]*Region{}}
	for i, r := range tree {
		t.totals[i].Path, t.byPath[r.Path] = r.Path, &t.totals[i]
	}
	return t
}

func (t *regionTotals) addVisit(v *replay.Visit) {
	r := t.byPath[v.Region]
	if r.Count == 0 || v.Occurrence < r.FirstOccurrence {
		r.FirstOccurrence = v.Occurrence
	}
	r.Count, r.LastOccurrence, r.Compute = r.Count+1, max(r.LastOccurrence, v.Occurrence), r.Compute+float64(v.Compute)
}

func (t *regionTotals) addMessage(m *replay.Message) {
	if m.Region != "" {
		r := t.byPath[m.Region]
		r.Messages, r.Bytes = r.Messages+1, r.Bytes+m.Bytes
	}
}

// list returns the regions that some rank enters, each followed by those inside it. It must be called only once.
func (t *regionTotals) list(tasks int) []Region {
	inner := map[int][]int{} // by parent, last first
	for i, r := range slices.Backward(t.tree) {
		inner[r.Parent] = append(inner[r.Parent], i)
		t.totals[i].Compute /= float64(tasks)
		if r.Parent != vef.NoRegion {
			t.totals[r.Parent].Messages += t.totals[i].Messages
			t.totals[r.Parent].Bytes += t.totals[i].Bytes
		}
	}
	list := []Region{}
	for next := inner[vef.NoRegion]; len(next) > 0; {
		i := next[len(next)-1]
		list, next = append(list, t.totals[i]), append(next[:len(next)-1], inner[i]...)
	}
	// A part that was cut from a longer trace defines all the regions of the whole.
	return slices.DeleteFunc(list, func(r Region) bool { return r.Count == 0 })
}

// regionsText lists the regions. Their paths come last and whole, since they may be long and users copy them.
func (p *Profile) regionsText() string {
	if len(p.Regions) == 0 {
		return ""
	}
	numbers := document.Table{Header: []string{"count", "occurrences", "computation", "messages", "bytes"}}
	paths := []string{"region"}
	for _, r := range p.Regions {
		occurrences := fmt.Sprint(r.FirstOccurrence)
		if r.LastOccurrence > r.FirstOccurrence {
			occurrences += fmt.Sprint("-", r.LastOccurrence)
		}
		numbers.Add(words.Whole(r.Count), occurrences, words.Duration(r.Compute), words.Whole(r.Messages),
			r.Bytes.Rounded())
		paths = append(paths, document.Printable(r.Path))
	}
	var text strings.Builder
	text.WriteString("By region, with the inner ones; the computation is that of the mean task:\n")
	for line := range strings.Lines(document.Text(document.Section{Tables: []document.Table{numbers}})) {
		fmt.Fprintf(&text, "%s  %s\n", strings.TrimSuffix(line, "\n"), paths[0])
		paths = paths[1:]
	}
	return text.String()
}
