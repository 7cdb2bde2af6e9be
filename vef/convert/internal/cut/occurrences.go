package cut

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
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
	err = p.eachStep(func(rank int, index int64, step *vef.Step) {
		for i, m := range step.Marks {
			if m.Region != region {
				continue
			}
			lowest, highest = min(lowest, m.Occurrence), max(highest, m.Occurrence)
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

// findRegion returns the region whose path is name or, failing that, the only one whose path ends with it. A leading
// slash asks for a whole path.
func findRegion(regions []vef.Region, name string) (int, error) {
	if len(regions) == 0 {
		return 0, errors.New("there are no regions: record the program with them, or cut with --between")
	}
	var found []int
	for i, r := range regions {
		if r.Path == name || "/"+r.Path == name {
			return i, nil
		}
		if r.Name == name || endsWithNames(r.Path, name) {
			found = append(found, i)
		}
	}
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("there is no region %s: did you mean %s?", quote(name), listPaths(regions, near(regions, name)))
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("%d regions are called %s: give more of the path, as in %s",
		len(found), quote(name), listPaths(regions, found))
}

// endsWithNames reports whether a path ends in a slash between two names, and then suffix.
func endsWithNames(path, suffix string) bool {
	outer, found := strings.CutSuffix(path, "/"+suffix)
	backslashes := len(outer) - len(strings.TrimRight(outer, `\`))
	return found && backslashes%2 == 0
}

// near returns the regions that a user may have meant: those whose names contain the last name of the given path, as
// a function's signature does, or else those with the most similar name.
func near(regions []vef.Region, path string) (found []int) {
	path = strings.TrimRight(path, "/")
	name := path[strings.LastIndex(path, "/")+1:]
	var names []string
	for i, r := range regions {
		names = append(names, r.Name)
		if strings.Contains(wording.Fold(r.Name), wording.Fold(name)) {
			found = append(found, i)
		}
	}
	if found != nil {
		return found
	}
	slices.Sort(names)
	nearest := wording.Nearest(name, slices.Compact(names))
	for i, r := range regions {
		if r.Name == nearest {
			found = append(found, i)
		}
	}
	return found
}

// listPaths returns the first few paths as alternatives. They stand between quotes as they must be typed.
func listPaths(regions []vef.Region, indexes []int) string {
	const most = 6
	var paths []string
	for _, i := range indexes[:min(len(indexes), most)] {
		paths = append(paths, quote(regions[i].Path))
	}
	if len(indexes) > most {
		paths = append(paths, fmt.Sprintf("one of %d more", len(indexes)-most))
	}
	return strings.Join(paths, " or ")
}

// quote puts a path between quotes. It escapes what cannot be printed, but leaves the path's own backslashes single.
func quote(path string) string { return strings.ReplaceAll(fmt.Sprintf("%q", path), `\\`, `\`) }
