package cut

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// anchorOccurrences returns the points at which each rank enters the first of the selected occurrences that it has, and
// leaves the last. A rank with none has both points at its start. It is then past the part, and so joins the
// collectives of the others instead of making them belong to an earlier part.
func (p *part) anchorOccurrences(s *Selection) (start, end anchors, err error) {
	region, err := findRegion(p.trace.Regions(), s.region)
	if err != nil {
		return start, end, err
	}
	start, end = newAnchors(), newAnchors()
	lowest, highest := int64(math.MaxInt64), int64(0) // of all ranks
	reached := make([]int64, p.trace.Ranks())         // by rank: its last selected occurrence, or 0
	totals := map[int]int64{}                         // by rank, for those that enter the region
	err = p.eachStep(func(rank int, index int64, step *vef.Step) {
		for i, m := range step.Marks {
			if m.Region != region {
				continue
			}
			lowest, highest = min(lowest, m.Occurrence), max(highest, m.Occurrence)
			totals[rank] = m.Occurrence
			at := point{step: index, afterDependency: true, offsetPS: m.OffsetPS, events: m.AfterEvents, marks: i}
			switch {
			case m.Occurrence < s.first, s.last != unbounded && m.Occurrence > s.last:
			case m.Enter:
				if reached[rank] == 0 {
					start.points[rank] = at
				}
				reached[rank], end.points[rank] = m.Occurrence, never // unless it is left
			default:
				at.marks++
				end.points[rank] = at
			}
		}
	})
	if err != nil {
		return start, end, err
	}
	path, first, last := quote(p.trace.Regions()[region].Path), s.first, s.last
	if first == unbounded {
		first = lowest
	}
	if last == unbounded {
		last = highest
	}
	if highest == 0 {
		return start, end, fmt.Errorf("no rank enters the region %s: name another", path)
	} else if min(first, last) < lowest || max(first, last) > highest {
		return start, end, fmt.Errorf("the region %s has only %s: keep --occurrences within that",
			path, describeOccurrences(lowest, highest))
	}
	p.counts.Part = fmt.Sprintf("%s of %s", describeOccurrences(first, last), path)
	if fewest := slices.Min(slices.Collect(maps.Values(totals))); fewest < highest && last-first < highest-lowest {
		p.counts.Warnings = append(p.counts.Warnings, fmt.Sprintf("ranks enter %s between %d and %d times, "+
			"so their occurrences may lie in different places of the program", path, fewest, highest))
	}
	for rank, occurrence := range reached {
		if occurrence == 0 {
			start.points[rank], end.points[rank] = point{}, point{}
			p.counts.RanksWithout++
		} else if occurrence < last {
			p.counts.RanksWithFewer++
		}
	}
	return start, end, nil
}

func describeOccurrences(first, last int64) string {
	if first == last {
		return fmt.Sprintf("occurrence %d", first)
	}
	return fmt.Sprintf("occurrences %d to %d", first, last)
}
