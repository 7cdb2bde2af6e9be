package lower

import "github.com/vefkit/vefkit/vef"

// A RegionCount says how often the ranks enter one of the output's regions.
type RegionCount struct {
	All  int64 // summed over the ranks
	Most int64 // on any one rank
}

// RankEntries says how often one rank has entered each region, by the region's number. The zero value is ready for use.
type RankEntries map[int]int64

// Add counts an entry of the rank into a region, both here and in total, which is that region's count over all ranks.
func (e *RankEntries) Add(region int, total *RegionCount) {
	if *e == nil {
		*e = RankEntries{}
	}
	(*e)[region]++
	total.All, total.Most = total.All+1, max(total.Most, (*e)[region])
}

// visits follows a rank through the regions.
type visits struct {
	open    []int // the regions that it is in, outermost first
	entries RankEntries
}

// nextCall returns a rank's next call that is no Enter or Leave, and writes the marks before it. They are no steps of
// their own, so that they cannot change the order in which the ranks run, and with it the outcome of a race.
func (l *lowering) nextCall(r *rank) (*Call, error) {
	for {
		c, err := r.reader.Next()
		if err != nil || c.Kind != Enter && c.Kind != Leave {
			return c, err
		}
		if c.TimePS > 0 {
			l.writePost(r)
			l.compute(r, c.TimePS)
		}
		if l.err == nil {
			l.err = l.writeMark(r, c)
		}
	}
}

// writeMark places a mark at the end of the rank's computation so far.
func (l *lowering) writeMark(r *rank, c *Call) error {
	mark := vef.Mark{Region: vef.NoRegion, Enter: c.Kind == Enter, OffsetPS: r.computePS}
	if len(r.open) > 0 {
		mark.Region = r.open[len(r.open)-1]
	}
	if mark.Enter {
		region, err := l.out.AddRegion(c.Name, mark.Region)
		if err != nil {
			return err
		}
		mark.Region, r.open = region, append(r.open, region)
		if region == len(l.report.Regions) {
			l.report.Regions = append(l.report.Regions, RegionCount{})
		}
		r.entries.Add(region, &l.report.Regions[region])
	} else {
		r.open = r.open[:len(r.open)-1]
	}
	r.hasEvents, r.eventPS = true, r.computePS
	return l.out.AddMark(r.index, mark)
}
